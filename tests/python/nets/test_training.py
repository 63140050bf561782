"""Training a tiny network for a few steps."""

import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from coloured_images import COLOURS, write_coloured_images

from popgeom.nets import TrainingOptions, load_network, train
from popgeom.nets.stimuli.images import ImageClasses
from popgeom.nets.training import data, examples
from popgeom.nets.training.examples import noisy_labels

OPTIONS = TrainingOptions(epochs=4, batch_size=16, learning_rate=1e-3)


@pytest.fixture(scope="module")
def images(tmp_path_factory):
    return write_coloured_images(tmp_path_factory.mktemp("images"))


@pytest.fixture(scope="module")
def run(images, tmp_path_factory):
    out = tmp_path_factory.mktemp("run")
    return out, train(images, out, OPTIONS, keep_epochs=True)


def test_learns_and_moves_every_feedback_weight(run):
    out, history = run
    assert history[-1]["loss"] < 0.7 * history[0]["loss"]
    assert min(history[-1]["test_accuracy"]) >= 0.75
    epochs = [f"epoch-000{epoch}.safetensors" for epoch in (1, 2, 3, 4)]
    assert sorted(path.name for path in out.iterdir()) == [*epochs, "model.safetensors"]
    first, last = load_network(out / epochs[0]), load_network(out)
    assert last.classes == list(COLOURS)
    assert not any(map(torch.equal, first.parameters(), last.parameters()))


def test_an_interrupted_run_ends_as_an_unbroken_one(images, run, tmp_path, monkeypatch):
    def interrupt(record):
        if record["epoch"] == 2:
            raise KeyboardInterrupt

    state = torch.get_rng_state()
    with pytest.raises(KeyboardInterrupt):
        train(images, tmp_path, OPTIONS, on_epoch=interrupt)
    monkeypatch.setattr(examples, "HELD_BYTES", 0)  # and decoding batch by batch changes nothing
    resumed = []
    assert train(images, tmp_path, OPTIONS, on_epoch=resumed.append) == run[1]
    assert [record["epoch"] for record in resumed] == [3, 4]
    model = "model.safetensors"
    assert (tmp_path / model).read_bytes() == (run[0] / model).read_bytes()
    assert torch.equal(torch.get_rng_state(), state)


def test_another_run_is_never_overwritten(images, run):
    out, history = run
    assert train(images, out, OPTIONS, on_epoch=pytest.fail) == history
    with pytest.raises(ValueError, match="seed 0, not 1"):
        train(images, out, replace(OPTIONS, seed=1))
    with pytest.raises(ValueError, match="not from a run on these images"):
        train(images / "test", out, OPTIONS)


def test_without_feedback_it_learns_the_labels_it_is_given(images, tmp_path):
    options = TrainingOptions("small", 1, augment=False, label_noise=0.5)
    assert "test_accuracy" not in train(images / "train", tmp_path / "noisy", options)[0]
    train(images / "train", tmp_path / "clean", replace(options, label_noise=0))
    noisy, clean = load_network(tmp_path / "noisy"), load_network(tmp_path / "clean")
    assert not noisy.connections
    assert not any(map(torch.equal, noisy.parameters(), clean.parameters()))
    with np.load(tmp_path / "noisy/labels.npz") as labels:
        assert labels["true"].tolist() == [path.split("/")[0] for path in labels["paths"]]
        assert 0 < np.sum(labels["true"] != labels["given"]) <= 24


def test_label_noise_redraws_the_stated_share():
    origin = {"file": np.full(40_000, ""), "class": np.arange(40_000) % 4}
    folder = ImageClasses(origin, {}, root=None, classes=list("abcd"))
    changed = noisy_labels(folder, 0.4, seed=0) != folder.labels
    assert changed.mean() == pytest.approx(0.4 * 3 / 4, abs=0.005)
    assert np.array_equal(noisy_labels(folder, 0, seed=0), folder.labels)


def test_augmentation_gives_every_shift_and_mirror_and_nothing_else():
    torch.manual_seed(0)
    image = np.arange(192, dtype="u1").reshape(8, 8, 3)
    padded = np.pad(image, ((1, 1), (1, 1), (0, 0)), "reflect")
    crops = [padded[y : y + 8, x : x + 8] for y in range(3) for x in range(3)]
    found = data.flip_and_shift(torch.tensor(image).repeat(400, 1, 1, 1)).numpy()
    assert {x.tobytes() for x in found} == {c[:, ::s].tobytes() for c in crops for s in (1, -1)}


@pytest.mark.parametrize(
    "bad", [{"epochs": 0}, {"label_noise": 50}, {"learning_rate": np.nan}, {"model": "lrm4"}]
)
def test_bad_options_are_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad)).replace("_", " ")):
        TrainingOptions(**bad)


def test_a_folder_takes_one_run_at_a_time(tmp_path):
    images = write_coloured_images(tmp_path / "images", train=2, test=1)
    options = TrainingOptions("small", epochs=1)

    def second_run(record):
        with pytest.raises(ValueError, match="another run is writing"):
            train(images, tmp_path / "run", options)

    assert len(train(images, tmp_path / "run", options, on_epoch=second_run)) == 1


def test_the_command_trains_without_feedback_and_names_a_broken_image(cli, tmp_path):
    images = write_coloured_images(tmp_path / "images", train=2, test=1)
    flags = ["--no-feedback", "--epochs", 1, "--threads", 1, "--json"]
    printed = json.loads(cli("train", images, "--out", tmp_path / "run", *flags).stdout)
    assert load_network(printed["model"]).name == "small"
    assert [record["epoch"] for record in printed["epochs"]] == [1]
    (images / "train/red/00.png").write_text("no image")
    refused = cli("train", images, "--out", tmp_path / "other", *flags, status=2)
    assert "red/00.png" in refused.stderr
    assert not (tmp_path / "other").exists()
