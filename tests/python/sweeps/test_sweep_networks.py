"""Cells that extract from a network, analyse and discard."""

import tempfile

import numpy as np
import pytest

import popgeom as pg

torch = pytest.importorskip("torch")

QUICK = {"draws": 20, "precision": 0.2, "shuffled": False}
MODULE = """
import numpy as np
from torch import nn

def network():
    return nn.Sequential(nn.Flatten(), nn.Linear(48, 64), nn.Tanh(), nn.Linear(64, 40))

def pixels(image):
    return np.asarray(image, np.float32) / 255
"""


def network():
    return torch.nn.Sequential(torch.nn.Linear(30, 60), torch.nn.Tanh(), torch.nn.Linear(60, 30))


@pytest.fixture
def items():
    inputs = torch.randn(24, 30, generator=torch.Generator().manual_seed(0))
    some = [None if i < 8 else i % 4 for i in range(24)]
    return pg.nets.Items.of(inputs, every=np.arange(24) // 4, some=some)


@pytest.fixture
def extractions(monkeypatch):
    calls, extract = [], pg.nets.extract
    monkeypatch.setattr(pg.nets, "extract", lambda *a, **k: calls.append(k) or extract(*a, **k))
    return calls


def test_each_checkpoint_runs_once_and_leaves_nothing(tmp_path, monkeypatch, items, extractions):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    for epoch in (2, 10):
        torch.manual_seed(epoch)
        torch.save(network().state_dict(), tmp_path / f"epoch{epoch}.pt")
    config = {
        "model": network(),
        "checkpoints": tmp_path / "epoch{epoch}.pt",
        "stimuli": items,
        "layers": ["1", "2"],
        "labels": ["every", "some"],
        "seeds": [0, 1],
        "analysis": QUICK,
        "out": tmp_path / "out",
    }
    result = pg.sweep(config)
    frame = result.to_frame()
    assert len(extractions) == 2
    assert not list(scratch.glob("popgeom-*"))
    assert list(frame.epoch) == [2] * 8 + [10] * 8
    assert list(frame.kind[:2]) == ["Tanh", "Linear"]
    assert pg.sweep(config).computed == 0

    direct = pg.nets.extract(network(), items, ["1", "2"], checkpoint=tmp_path / "epoch10.pt")
    for labels in ("every", "some"):
        expected = pg.analyze(direct, labels, seed=1, **QUICK).to_frame()
        found = result.analysis(epoch=10, labels=labels, seed=1).to_frame()
        for column in ("capacity", "radius", "samples_per_class"):
            np.testing.assert_allclose(found[column], expected[column], rtol=1e-4)


def test_objects_are_keyed_by_what_they_hold(tmp_path, items):
    def computed(model, stimuli, scale):
        config = {"model": model, "stimuli": stimuli, "transform": lambda x: scale * x}
        return pg.sweep(config | {"labels": "every", "analysis": QUICK}, out=tmp_path).computed

    def built(seed):
        torch.manual_seed(seed)
        return network()

    assert computed(built(0), items, 1) == 1
    assert computed(built(0), items.subset(slice(None)), 1) == 0
    assert computed(built(1), items, 1) == 1
    assert computed(built(0), items, 2) == 1
    assert computed(built(0), items.with_labels(every=np.arange(24) % 6), 1) == 1
    items.items[0, 0] += 1
    assert computed(built(0), items, 1) == 1


def test_a_toml_file_with_images_random_weights_and_a_bad_label_set(tmp_path):
    from PIL import Image

    rng = np.random.default_rng(0)
    for name in "abcd":
        (tmp_path / "images" / name).mkdir(parents=True)
        for i in range(5):
            image = Image.fromarray(rng.integers(256, size=(4, 4, 3), dtype="u1"))
            image.save(tmp_path / "images" / name / f"{i}.png")
    (tmp_path / "swept_model.py").write_text(MODULE)
    (grid := tmp_path / "grid.toml").write_text("""
        model = "swept_model:network"
        transform = "swept_model:pixels"
        random_weights = true
        stimuli = { path = "images", per_class = 3 }
        labels = ["folder", "colour"]
        seeds = [0, 1]
        analysis = { draws = 20, precision = 0.2 }
    """)

    def run():
        with pytest.warns(UserWarning, match="no label set colour"):
            return pg.sweep(grid)

    result = run()
    assert [cell.labels for cell in result.failed] == ["colour", "colour"]
    assert set(result.to_frame().samples_per_class) == {3}
    assert run().computed == 0
    (tmp_path / "swept_model.py").write_text(MODULE.replace("40", "100"))
    assert (result.cells[0].analysis[-1].features, run().cells[0].analysis[-1].features) == (
        40,
        100,
    )
    image.save(tmp_path / "images/a/5.png")
    assert run().computed == 2


@pytest.mark.parametrize("opened", [False, True])
def test_a_change_to_a_file_that_a_manifest_lists_is_seen(tmp_path, opened):
    from PIL import Image

    def save(index, seed):
        pixels = np.random.default_rng(seed).integers(256, size=(2, 5, 3), dtype="u1")
        Image.fromarray(pixels).save(tmp_path / f"{index}.png")

    def computed():
        stimuli = pg.nets.Images.open(manifest) if opened else manifest
        return pg.sweep(config | {"stimuli": stimuli}, out=tmp_path).computed

    for index in range(8):
        save(index, index)
    manifest = tmp_path / "list.csv"
    manifest.write_text("file,kind\n" + "".join(f"{i}.png,{i % 4}\n" for i in range(8)))
    config = {"model": network(), "transform": lambda image: np.float32(image).ravel() / 255}
    config["analysis"] = QUICK
    assert (computed(), computed()) == (1, 0)
    save(0, 99)
    assert computed() == 1


def test_workers_are_sent_no_network_or_tensors(tmp_path, items):
    for model, key in (network(), "model"), ("some:factory", "stimuli"):
        with pytest.raises(ValueError, match=f"paths, not arrays: give {key}"):
            pg.sweep({"model": model, "stimuli": items}, out=tmp_path, scheduler=object())
