"""Manifolds of words, phonemes and speakers in speech networks (Stephenson and colleagues)."""

from collections import Counter
from typing import Any

import numpy as np

from popgeom import nets
from popgeom._base.files import PathLike
from popgeom._base.options import documented
from popgeom.measures.capacity.estimates import MEASURES
from popgeom.nets.extraction.models import Model
from popgeom.report.chart import Chart
from popgeom.studies import _depth as depth
from popgeom.studies._networks import Run, with_weights
from popgeom.studies.options import SETTINGS, SPEECH
from popgeom.studies.result import Study

STEPS = 10
_SILENCES = ("h#", "pau", "epi", "sil", "sp")
_SUBJECTS = {
    ("sentences", "phone"): "Phoneme",
    ("sentences", "word"): "Word",
    ("sentences", "upos"): "Part-of-speech",
    ("sentences", "speaker"): "Speaker",
    ("isolated", "word"): "Isolated-word",
    ("isolated", "speaker"): "Isolated-word speaker",
}
_METHODS = (
    "Following Stephenson et al., 2019, the tokens of each phoneme, word, part of speech and "
    "speaker were a manifold. The network heard whole recordings, trained and with random weights, "
    "and a token's vector was the mean over its frames."
)


@documented(SPEECH, SETTINGS, defaults=Run)
def speech(
    sentences: PathLike | None = None,
    model: Model = "facebook/wav2vec2-base-960h",
    *,
    treebank: PathLike | None = None,
    isolated: PathLike | None = None,
    pattern: str = "{word}_{speaker}_*",
    classes: int = 50,
    per_class: int = 16,
    isolated_per_class: int = 40,
    epochs: int = 25,
    rate: int | None = None,
    **settings: Any,
) -> Study:
    """Follow phonemes, words and speakers through speech networks, trained and untrained.

    Returns
    -------
    Study
        `claims` has the verdict on each claim. `.plot()` draws it, and `.report()` writes a page.

    Examples
    --------
    >>> print(pg.studies.speech(isolated="spoken_digits"))
    """
    if sentences is None and isolated is None:
        raise ValueError("give aligned sentences, isolated words, or both")
    run, heard, spare, notes = Run(model, **settings), {}, None, []
    if sentences is not None:
        segments, sets = _segments(sentences, treebank, rate)
        heard["sentences"] = run.sample(segments, sets, classes, per_class), sets
    if isolated is not None:
        whole, sets = nets.Sounds.open(isolated, pattern=pattern, rate=rate), ["word", "speaker"]
        drawn = run.sample(whole, sets, classes, isolated_per_class)
        heard["isolated"] = drawn, sets
        unused = ~np.isin(whole.origin["file"], drawn.origin["file"])
        if len(set(whole.label_sets["word"][unused])) < len(whole.counts("word")):
            raise ValueError("too few isolated words are left to train on: draw fewer of each")
        spare = whole.subset(unused)
    layers, sources = run.layers or run.hidden_layers(next(iter(heard.values()))[0]), []
    for name, (sounds, sets) in heard.items():
        sources += with_weights({"name": name, "stimuli": sounds, "labels": sets, "layers": layers})
    if spare is not None:
        listener = nets.train_listener(
            spare, "word", epochs=epochs, seed=run.seed, threads=run.threads
        )
        own = {"model": listener, "transform": None, "checkpoints": None, "bfloat16": False}
        steps = {"name": "steps", "stimuli": drawn, "labels": "word", "layers": "rnn"}
        sources += with_weights(own | steps | {"steps": STEPS})
        notes.append(
            f"The recurrent network was trained on {len(spare)} recordings, and names "
            f"{_accuracy(listener, drawn, run.threads):.1%} of the analysed ones, which are others."
        )
    if sentences is not None and treebank is not None:
        notes.append(
            "Parts of speech are model-labelled: each word's commonest tag in the treebank."
        )
    found = run.sweep(sources)

    trained, random = (
        {
            subject: found.analysis(source=source, labels=labels, weights=weights)
            for (source, labels), subject in _SUBJECTS.items()
            if source in heard and labels in heard[source][1]
        }
        for weights in ("trained", "random")
    )
    claims = []
    for (name, labels), subject in _SUBJECTS.items():
        if subject in trained and labels == "speaker":
            claims.append(depth.claim(f"{subject} capacity falls", trained[subject], -1))
        elif subject in trained:
            source = {"stimuli": heard[name][0], "labels": labels, "layers": layers}
            claims += depth.untangling(subject, trained[subject])
            claims.append(run.flat_claim(subject, random[subject], trained[subject], source))
    joint, mean_field = (
        [
            depth.panel({"Trained": one, "Random weights": random[subject]}, measure, subject)
            for subject, one in trained.items()
        ]
        for measure in ("capacity", "mean_field_capacity")
    )
    caption = f"Capacity {depth.span(next(iter(trained.values())))}. {depth.ERRORS}"
    charts = [
        Chart(name="capacity", caption=caption, panels=joint, columns=2),
        Chart(name="mean-field", caption=caption, panels=mean_field, columns=2),
        depth.geometry_chart("trained", "The trained network", trained),
        depth.geometry_chart("random", "With random weights", random),
    ]
    if spare is not None:
        over_time = found.analysis(source="steps", weights="trained")
        text = "Words untangle from the first recurrent step to the last"
        claims.append(depth.claim(text, over_time))
        untrained = found.analysis(source="steps", weights="random")
        both = {"Trained": over_time, "Random weights": untrained}
        panels = [depth.panel(both, measure, along="Step") for measure in MEASURES]
        caption = f"Words in the recurrent network, at {STEPS} even steps through each recording."
        charts.append(Chart(name="steps", caption=f"{caption} {depth.ERRORS}", panels=panels))
    sizes = ", ".join(f"{subject.lower()} {depth.size(one)}" for subject, one in trained.items())
    return run.study(
        found,
        _METHODS,
        {"classes": classes, "per_class": per_class, "epochs": epochs}
        | {"isolated_per_class": isolated_per_class},
        notes,
        title="Speech manifolds",
        design=f"{run.name}. Classes × tokens: {sizes}.",
        claims=claims,
        rules=depth.RULES,
        charts=charts,
    )


def _segments(
    folder: PathLike, treebank: PathLike | None, rate: int | None
) -> tuple[nets.Sounds, list[str]]:
    """Words and phonemes. A speaker's manifold is made of that speaker's words."""
    sounds = nets.Sounds.open(folder, segments=["word", "phone"], rate=rate)
    words, phones = sounds.label_sets["word"], sounds.label_sets["phone"]
    folders = [file.rpartition("/")[0] for file in sounds.origin["file"]]
    labels: dict[str, Any] = {
        "phone": [None if phone in _SILENCES else phone for phone in phones],
        "word": words,
        "speaker": [None if w is None else f for w, f in zip(words, folders, strict=True)],
    }
    if treebank is not None:
        text = nets.Words.open(treebank)
        if "upos" not in text.label_sets:
            raise ValueError(f"{treebank} has no parts of speech: give a CoNLL-U file")
        spellings = [str(word).lower() for word in text.label_sets["word"]]
        uses = Counter(zip(spellings, text.label_sets["upos"], strict=True))
        tags = dict(pair for pair, _ in reversed(uses.most_common()))
        labels["upos"] = [word and tags.get(word.lower()) for word in words]
    return sounds.with_labels(**labels), list(labels)


def _accuracy(listener: nets.Listener, sounds: nets.Sounds, threads: int | None) -> float:
    # A recording that was drawn for its speaker alone has no word among its labels.
    words = sounds.subset([word is not None for word in sounds.label_sets["word"]])
    with nets.extract(
        listener, words, "output", pool="last", threads=threads, progress=False
    ) as got:
        answers = np.array(listener.classes)[got.features("output").argmax(1)]
    return float(np.mean(answers == words.label_sets["word"]))
