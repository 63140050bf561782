"""Conditions and poolings reach an analysis as groups of the same layers."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from tiny_transformers import gpt2, tokenizer

import popgeom as pg

WORDS = ["dogs", "rain"], ["bark", "falls"], ["the", "now", "topic"]
TEXTS = [" ".join(words) for words in product(*WORDS)]
TOPICS = [text.split()[0] for text in TEXTS]
CONDITIONS = {"plain": "{text}", "asked": "{text} topic"}
MEASURES = {
    "analyze": pg.analyze,
    "analyze by other labels": lambda layers: pg.analyze(layers, np.arange(12) % 2),
    "decode": lambda layers: pg.decode(layers, folds=2, shuffles=0, capacity=False),
    "predictivity": lambda layers: pg.predictivity(layers, np.arange(12.0) ** 2, folds=2),
}


@pytest.mark.parametrize("measure", MEASURES)
def test_each_condition_is_a_group(measure):
    both = pg.nets.Sentences.of(TEXTS, topic=TOPICS).prompted(CONDITIONS)
    with pg.nets.extract(gpt2(), both, "h.*", transform=tokenizer(wraps=False)) as layers:
        result = MEASURES[measure](layers)
    expected = [(f"{layer}, {name}", name) for name in CONDITIONS for layer in ("h.0", "h.1")]
    assert [(one.name, one.group) for one in result.representations] == expected
    changes = [one for one in result.findings if one.versus not in ("shuffled", "zero")]
    compared = {(one.subject, one.versus) for one in changes}
    within = {(f"h.1, {name}", f"h.0, {name}") for name in CONDITIONS}
    assert compared == within | {(f"{layer}, asked", f"{layer}, plain") for layer in ("h.0", "h.1")}


def test_a_sweep_takes_a_table_of_sentences(tmp_path):
    gpt2().save_pretrained(tmp_path / "model")
    tokenizer(wraps=False).save_pretrained(tmp_path / "model")
    pd.DataFrame({"body": TEXTS, "topic": TOPICS}).to_csv(tmp_path / "a.csv", index=False)
    stimuli = {"path": tmp_path / "a.csv", "text_column": "body", "template": CONDITIONS}
    result = pg.sweep({"model": str(tmp_path / "model"), "stimuli": stimuli, "layers": "h.1"})
    assert set(result.to_frame()["layer"]) == {"h.1, plain", "h.1, asked"}
