"""A tiny run of each study of a network, and the verdicts on planted changes."""

import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers
from PIL import Image
from torch import nn
from typer.testing import CliRunner

import popgeom as pg
from popgeom import nets
from popgeom.cli import app
from popgeom.nets.devices import has_bfloat16
from popgeom.studies import _depth as depth
from popgeom.studies._networks import Run

QUIET = {"threads": 1, "progress": False}


def study(*arguments):
    done = CliRunner().invoke(
        app, ["study", *map(str, arguments), "--threads", "1", "--json"], catch_exceptions=False
    )
    assert done.exit_code == 0, done.output
    return json.loads(done.stdout)


def verdicts(result):
    return {claim["claim"]: claim["holds"] for claim in result["claims"]}


def write_images(root, count, seed=0):
    """Four classes, each a faint pattern of its own under noise."""
    patterns = np.random.default_rng(1).normal(size=(4, 4, 4, 3)).repeat(8, 1).repeat(8, 2)
    random = np.random.default_rng(seed)
    for name, pattern in zip("abcd", patterns, strict=True):
        (root / name).mkdir(parents=True)
        for index in range(count):
            pixels = 128 + 30 * pattern + random.normal(0, 40, pattern.shape)
            Image.fromarray(pixels.clip(0, 255).astype("u1")).save(root / name / f"{index}.png")


def to_tensor(image):
    return torch.tensor(np.array(image) / 255 - 0.5, dtype=torch.float32).permute(2, 0, 1)


def smoothing_network():
    torch.manual_seed(0)
    return nn.Sequential(nn.Conv2d(3, 8, 1), nn.BatchNorm2d(8), nn.ReLU(), nn.AvgPool2d(8))


@pytest.fixture(scope="module")
def spreads():
    """The same twelve classes at three radii."""
    random, labels = np.random.default_rng(0), np.repeat(np.arange(12), 10)
    centres, noise = random.normal(size=(12, 200))[labels], random.normal(size=(120, 200))
    layers = {str(radius): centres + radius * noise for radius in (2, 1.99, 0.3)}
    return {
        names: pg.analyze({name: layers[name] for name in names}, labels, **QUIET)
        for names in [("2", "0.3"), ("2", "1.99")]
    }.values()


def test_verdicts_on_planted_changes(spreads):
    shrinks, stays = spreads
    assert depth.claim("", shrinks).holds == "yes"
    assert depth.claim("", shrinks, -1).holds == "no"
    assert depth.claim("", shrinks, -1, "radius").holds == "yes"
    assert depth.untangling("", shrinks)[1].holds == "yes"
    assert depth.flat_claim("", stays, shrinks).holds == "yes"
    assert depth.flat_claim("", shrinks, shrinks).holds == "no"


def test_a_figure_says_when_its_lines_are_of_different_sizes(spreads):
    whole, other = spreads
    fewer = replace(other, classes_per_draw=4)
    assert "Sizes" not in depth.geometry_chart("", "", {"A": whole, "B": other}).caption
    caption = depth.geometry_chart("", "", {"A": whole, "B": fewer}).caption
    assert caption.endswith("a, 12 × 10; b, 12 (4 at a time) × 10.")


@pytest.mark.parametrize(
    ("gaps", "holds"),
    [
        ([2, -3, 1], "yes"),
        ([30, -31, 29], "no"),
        ([1, 15, 9], "unclear"),
        ([np.nan] * 3, "unclear"),
    ],
)
def test_tracking_needs_a_gap_that_is_clearly_under_a_tenth(gaps, holds):
    assert depth.tracks("", 100.0 + np.array(gaps), np.full(3, 100.0)).holds == holds


@pytest.mark.parametrize("measure", ["capacity", "radius", "dimension"])
def test_the_error_over_classes_is_the_jackknife_one(spreads, measure):
    def pooled(one, without=None):
        classes = [c for i, c in enumerate(one.mean_field.per_class) if i != without]
        values = np.array([getattr(c, measure) for c in classes])
        return 1 / np.mean(1 / values) if measure == "capacity" else values.mean()

    before, after = next(iter(spreads)).representations
    left_out = [pooled(after, i) - pooled(before, i) for i in range(12)]
    error = pg.stats.error_over_classes(after.mean_field, measure, before.mean_field)
    assert error == pytest.approx(np.sqrt(11) * np.std(left_out), rel=0.05)


def test_vision(tmp_path):
    write_images(tmp_path / "images", 8)
    model, out = f"{__name__}:smoothing_network", tmp_path / "out"
    own = ["--model", model, "--transform", f"{__name__}:to_tensor"]
    result = study("vision", tmp_path / "images", *own, "--per-class", 8, "--out", out)
    assert verdicts(result)["Object capacity rises with depth"] == "yes"
    assert verdicts(result)["Object capacity stays flat with random weights"] == "no"
    direct = nets.analyze(model, tmp_path / "images", "3", transform=to_tensor, **QUIET)[0]
    last = [row for row in result["measurements"] if row["weights"] == "trained"][-1]
    assert last["radius"] == pytest.approx(direct.mean_field.radius, rel=1e-4)
    ball = pg.load(out).charts[1].panels[0].lines[0]
    assert ball.y[-1] == pytest.approx(pg.ball_capacity(0, last["radius"], last["dimension"]))
    radius = pg.load(out).charts[-1].panels[1]
    assert radius.ticks == ["Normalisation (1)", "Nonlinearity (1)", "Pooling (1)"]
    # An untrained normalisation only rescales, and pooling averages the noise away.
    assert radius.lines[0].y[0] == pytest.approx(0, abs=0.1)
    assert radius.lines[0].y[2] < -30
    with pytest.raises(ValueError, match="0 classes with 9 examples"):
        pg.studies.vision(tmp_path / "images", model, per_class=9, transform=to_tensor)


def test_flatness_is_judged_at_the_size_of_the_random_network(tmp_path):
    write_images(tmp_path, 8)
    model, layers = f"{__name__}:smoothing_network", ["input", "3"]
    whole, pairs = (
        nets.analyze(model, tmp_path, layers, transform=to_tensor, analysis=size, **QUIET)
        for size in ({}, {"classes_per_draw": 2})
    )
    source = {"stimuli": nets.Images.open(tmp_path), "layers": layers}
    found = Run(model, transform=to_tensor, **QUIET).flat_claim("", pairs, whole, source)
    assert found.here == depth.flat_claim("", pairs, pairs).here
    assert found.here != depth.flat_claim("", pairs, whole).here


def test_memorization_of_a_run_and_of_its_checkpoints(tmp_path):
    data, out = tmp_path / "images", tmp_path / "out"
    write_images(data / "train", 40)
    write_images(data / "test", 10, seed=2)
    sizes = ["--per-class", 4]
    result = study("memorization", data, *sizes, "--train-classes", 3, "--epochs", 3, "--out", out)
    assert "on 120 images of 3 classes" in result["design"]

    with np.load(out / "network/labels.npz") as stored:
        files, true, given = stored["paths"], stored["true"], stored["given"]
    network = nets.load_network(out / "network")
    pixels = network.preprocessing.read([data / "train" / file for file in files])
    logits = network(network.preprocessing.standardize(pixels), 1)[0]
    answers, wrong = np.array(network.classes)[logits.argmax(1)], given != true
    found = {line["name"]: line["y"][-1] for line in result["charts"][0]["panels"][0]["lines"]}
    assert found["unpermuted"] == pytest.approx((answers == true)[~wrong].mean())
    assert found["permuted"] == pytest.approx((answers == given)[wrong].mean())
    assert found["restored"] == pytest.approx((answers == true)[wrong].mean())

    table = tmp_path / "given.csv"
    table.write_text("\n".join(["file,given", *map(",".join, zip(files, given, strict=True))]))
    own = ["--checkpoints", out / "network/epoch-*.safetensors", "--given", table]
    assert study("memorization", data, *sizes, *own)["claims"] == result["claims"]
    with pytest.raises(ValueError, match="give both checkpoints"):
        pg.studies.memorization(data, given=table)


@pytest.fixture(scope="module")
def unpacked(shared, tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    sets = ["fsdd", "timit_sample", "ud_english_ewt", "uner_english_ewt", "pmb_semtags"]
    subprocess.run([sys.executable, shared / "data/unpack.py", folder, *sets], check=True)
    return folder


class Ear(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.second = nn.Conv1d(1, 48, 160, 160), nn.Conv1d(48, 48, 1)

    def forward(self, wave):
        return self.second(self.first(wave[:, None]).abs())


def test_speech(unpacked):
    result = study(
        *["speech", unpacked / "timit_sample", "--model", f"{__name__}:Ear", "--rate", 8000],
        *["--treebank", unpacked / "ud_english_ewt/en_ewt-ud-dev.conllu"],
        *["--isolated", unpacked / "fsdd", "--isolated-per-class", 8, "--epochs", 2],
        *["--classes", 4, "--per-class", 4],
    )
    assert "phoneme 4 × 4, word 4 × 4, part-of-speech 4 × 4, speaker 4 × 4" in result["design"]
    assert verdicts(result)["Words untangle from the first recurrent step to the last"] == "yes"
    assert "model-labelled" in " ".join(result["notes"])


def test_language(unpacked):
    name = "google-bert/bert-base-cased"
    try:
        transformers.AutoConfig.from_pretrained(name)
    except OSError:
        pytest.skip(f"needs {name} from a model hub")
    result = study(
        *["language", unpacked / "ud_english_ewt/en_ewt-ud-dev.conllu"],
        *["--entities", unpacked / "uner_english_ewt/en_ewt-ud-dev.iob2"],
        *["--semtags", unpacked / "pmb_semtags/train.conll", "--classes", 3, "--per-class", 4],
    )
    words = {
        (row["tokens"], row["layer"]): row["radius"]
        for row in result["measurements"]
        if row["labels"] == "word"
    }
    assert len(result["measurements"]) == 5 * 2 * 12
    # The first layer sees the word itself only where it is not masked.
    first = "bert.encoder.layer.0"
    assert words["unmasked", first] < words["masked", first] / 2


def test_operations_leave_out_what_reads_a_sum():
    class Block(nn.Module):
        def __init__(self):
            super().__init__()
            self.a, self.b, self.relu = nn.Linear(3, 3), nn.Linear(3, 3), nn.ReLU(inplace=True)

        def forward(self, x):
            y = self.b(self.relu(self.a(x)))
            y += x
            return self.relu(y)

    assert nets.list_operations(Block(), torch.ones(2, 3)) == [
        ("a", "relu#1", "ReLU"),
        ("relu#1", "b", "Linear"),
    ]


@pytest.mark.skipif(not has_bfloat16(torch.device("cpu")), reason="needs a processor with bfloat16")
def test_bfloat16_rounds_and_stays_close():
    torch.manual_seed(0)
    model, inputs = nn.Sequential(nn.Linear(30, 20)), torch.randn(5, 30)
    exact, rounded = (
        nets.extract(model, inputs, bfloat16=choice, **QUIET).features("0").astype(float)
        for choice in (False, True)
    )
    assert 1e-4 < np.abs(rounded - exact).max() < 0.03
    assert not torch.is_autocast_enabled("cpu")
