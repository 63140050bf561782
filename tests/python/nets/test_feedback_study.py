"""The feedback study, end to end on a tiny network."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from coloured_images import write_coloured_images

import popgeom as pg
from popgeom.nets.stimuli.images import ImageClasses
from popgeom.stats import Mean
from popgeom.studies._feedback_claims import Numbers, as_study


@pytest.fixture(scope="module")
def images(tmp_path_factory):
    return write_coloured_images(tmp_path_factory.mktemp("images"), train=12, test=6)


@pytest.fixture(scope="module")
def out(cli, images, tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    flags = ["--epochs", 8, "--threads", 1, "--json", "--out", folder]
    printed = json.loads(cli("study", "feedback", images, *flags).stdout)
    assert printed == pg.load(folder).to_dict()
    return folder


@torch.no_grad()
def outputs(run, root):
    network, folder = pg.nets.load_network(run), ImageClasses.under(root)
    steps = network.preprocessing
    return network(steps.standardize(steps.read(folder.paths)), 3).numpy(), folder.labels


def test_trains_both_networks_and_reports_what_they_do(images, out):
    study = pg.load(out)
    numbers, last = Numbers.build(study.numbers), study.comparisons["last layer"]
    logits, labels = outputs(out / "networks/small-lrm3", images / "train")
    expected = pg.compare(logits[0], logits[2], labels, capacity=False, center=False)
    assert last.compaction.changes == pytest.approx(expected.compaction.changes, abs=1e-5)
    logits, labels = outputs(out / "networks/small-lrm3", images / "test")
    assert [mean.value for mean in numbers.accuracy] == (logits.argmax(2) == labels).mean(
        1
    ).tolist()
    logits, labels = outputs(out / "networks/small", images / "test")
    assert numbers.baseline_accuracy.value == (logits[0].argmax(1) == labels).mean()
    page = (out / "report.html").read_text()
    assert all(claim.claim in page for claim in study.claims)


def test_steering_counts_hits_and_false_alarms(images, out, monkeypatch):
    """A network that says whatever it is steered to is always right, and always fooled."""

    def obedient(self, batch, passes, steering):
        return (steering.template if steering else torch.zeros(len(batch), 4))[None]

    monkeypatch.setattr(pg.nets.Classifier, "forward", obedient)
    study = pg.studies.feedback(images, out / "networks/small-lrm3", threads=1)
    for test in Numbers.build(study.numbers).steering:
        assert (test.target.value, test.target_steered.value) == (0.25, 1)
        assert test.absent_steered.value == 1
    assert {claim.holds for claim in study.claims if "Steering" in claim.claim} == {"unclear"}


def test_unnamed_outputs_are_matched_to_classes_without_a_split(images, out, tmp_path):
    weights = pg.nets.load_network(out / "networks/small-lrm3").state_dict()
    torch.save({"model": weights}, tmp_path / "weights.pth")
    for old, new in {"blue": "9", "green": "10", "red": "<b>"}.items():
        shutil.copytree(images / "train" / old, tmp_path / "images" / new)
    study = pg.studies.feedback(tmp_path / "images", tmp_path / "weights.pth", images_per_class=5)
    last, numbers = study.comparisons["last layer"], Numbers.build(study.numbers)
    assert (len(last.compaction.changes), numbers.held_out) == (15, 9)
    assert numbers.accuracy[0].value == 1
    assert len(study.notes) == 2


@pytest.mark.parametrize(("gain", "holds"), [(0.03, "yes"), (0.01, "unclear"), (-0.03, "no")])
def test_a_claim_holds_only_beyond_its_error(out, gain, holds):
    stored = pg.load(out)
    numbers = replace(Numbers.build(stored.numbers), accuracy_gain=Mean(value=gain, se=0.01))
    study = as_study(numbers, *stored.comparisons.values(), *stored.analyses.values(), options={})
    assert {c.claim: c.holds for c in study.claims}["Pass 3 beats pass 1"] == holds


def test_untrained_feedback_is_measured_on_the_same_backbone(images, out):
    trained = pg.nets.load_network(out / "networks/small-lrm3")
    torch.manual_seed(0)
    fresh = pg.nets.Classifier("small-lrm3", trained.classes)
    fresh.feedforward = trained.feedforward
    pg.nets.save_network(fresh, out / "untrained.safetensors")
    logits, labels = outputs(out / "untrained.safetensors", images / "train")
    expected = pg.compare(logits[0], logits[2], labels, capacity=False, center=False)
    study = pg.load(out)
    numbers = Numbers.build(study.numbers)
    assert numbers.untrained_compaction.value == pytest.approx(expected.compaction.mean, abs=1e-6)
    assert numbers.untrained_local_global.r == pytest.approx(expected.local_global.r, abs=1e-2)
    assert "untrained feedback, r =" in " ".join(claim.here for claim in study.claims)


def test_each_pass_and_the_backbone_predict_responses(images, out):
    """The responses are units of pass 3, which therefore predicts them best."""
    runs, shown = out / "networks", pg.nets.Images.open(images)
    network, rows = pg.nets.load_network(runs / "small-lrm3"), {}
    for name, model, passes in ("lrm", network, 3), ("plain", runs / "small", 1):
        with pg.nets.extract(model, shown, "classifier.2", passes=passes, progress=False) as found:
            rows[name] = [np.array(found.features(layer)) for layer in found]
    responses = rows["lrm"][2] @ np.random.default_rng(0).normal(size=(512, 5))
    study = pg.studies.feedback(
        images, runs / "small-lrm3", baseline=runs / "small", responses=responses, stimuli=images,
        predictor="classifier.2", threads=1, progress=False,
    ).to_dict()  # fmt: skip
    [panel] = study["charts"][1]["panels"]
    assert panel["ticks"] == ["pass 1", "pass 2", "pass 3", "no feedback"]
    expected = [pg.predictivity(X, responses).r for X in rows["lrm"] + rows["plain"]]
    assert panel["lines"][0]["y"] == pytest.approx(expected, abs=1e-4)
    assert np.argmax(expected) == 2
    assert [claim["claim"] for claim in study["claims"][-2:]] == [
        f"Pass 3 predicts the responses better than {name}" for name in ("pass 1", "no feedback")
    ]


def test_bad_requests_are_explained(images, out):
    with_feedback, without = out / "networks/small-lrm3", out / "networks/small"
    for arguments, message in [
        ({}, "give a checkpoint"),
        ({"checkpoint": without}, "has no feedback"),
        ({"checkpoint": with_feedback, "baseline": with_feedback}, "which has feedback"),
        ({"checkpoint": out / "absent.pth"}, "no checkpoint"),
        ({"stimuli": images}, "give both responses"),
        ({"classes": 2}, "3 classes"),
    ]:
        with pytest.raises(ValueError, match=message):
            pg.studies.feedback(images, **arguments)


def test_training_leaves_the_logits_centred_which_changes_no_answer(images, out):
    logits, _ = outputs(out / "networks/small-lrm3", images / "test")
    assert np.abs(logits.mean(2)).max() < 1e-5
    network, batch = pg.nets.Classifier("small-lrm3", 5).eval(), torch.randn(3, 3, 32, 32)
    before = network(batch, 3)
    network.center_outputs()
    torch.testing.assert_close(network(batch, 3), before - before.mean(2, keepdim=True))
