"""Our checkpoints and the authors', from a path and from an address."""

import hashlib
import json
import re
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
import torch

from popgeom.nets import Classifier, load_network, load_weights, save_network
from popgeom.nets.feedback import checkpoints, published


def old_spelling(weights):
    def rename(name):
        return "module." + re.sub(r"features_", "features", name.replace("feedforward", "backbone"))

    return {rename(name): tensor for name, tensor in weights.items()}


def assert_same(network, weights):
    torch.testing.assert_close(dict(network.state_dict()), dict(weights), atol=0, rtol=0)


@pytest.mark.parametrize(("entry", "spell"), [("model", old_spelling), ("state_dict", dict)])
def test_loads_the_published_names_and_shapes(shared, tmp_path, entry, spell):
    shapes = json.loads((shared / "reference/lrm_checkpoint_keys.json").read_text())
    # A tensor that repeats one value is stored as that value, which keeps the file small.
    weights = {n: torch.tensor(float(i)).expand(shapes[n]) for i, n in enumerate(shapes)}
    torch.save({entry: spell(weights), "epoch": 100}, tmp_path / "weights.pth")
    network = load_network(tmp_path / "weights.pth")
    assert (network.name, network.training) == ("lrm3", False)
    loaded = network.state_dict()
    assert list(loaded) == list(shapes)
    assert all(torch.equal(loaded[name], weights[name]) for name in shapes)


@pytest.mark.parametrize("name", ["small", "small-lrm1", "small-lrm2", "small-lrm3"])
def test_a_model_is_rebuilt_from_either_kind_of_file(tmp_path, name):
    network = Classifier(name, ["cat", "dög"], dropout=0.1)
    save_network(network, tmp_path / "model.safetensors")
    torch.save(network.state_dict(), tmp_path / "run-1735800000.pt")
    ours, bare = load_network(tmp_path), load_network(tmp_path / "run-1735800000.pt")
    assert (ours.name, ours.classes, ours.dropout) == (name, ["cat", "dög"], 0.1)
    assert (bare.name, bare.classes, bare.outputs) == (name, None, 2)
    assert_same(ours, network.state_dict())
    assert_same(bare, network.state_dict())


def test_a_file_that_does_not_fit_changes_nothing(tmp_path):
    save_network(Classifier("small-lrm1", 3), tmp_path / "a.safetensors")
    network = Classifier("small-lrm1", 2)
    before = {name: tensor.clone() for name, tensor in network.state_dict().items()}
    with pytest.raises(ValueError, match=r"classifier.6.weight is \(3, 512\) in the file"):
        load_weights(network, tmp_path / "a.safetensors")
    assert_same(network, before)


def test_a_newer_format_is_refused(tmp_path):
    checkpoints.write_tensors(tmp_path / "a.safetensors", {}, {"version": checkpoints.VERSION + 1})
    with pytest.raises(ValueError, match="newer popgeom"):
        load_network(tmp_path / "a.safetensors")


def test_code_in_a_checkpoint_is_never_run(tmp_path):
    class Marks:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    torch.save({"model": Marks()}, tmp_path / "a.pth")
    with pytest.raises(ValueError, match="never run"):
        load_network(tmp_path / "a.pth")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("name", ["a.pth", "a.safetensors"])
@pytest.mark.parametrize("keep", [0, 1, 100, 100_000])
def test_a_truncated_file_is_named(tmp_path, name, keep):
    network, path = Classifier("small", 2), tmp_path / name
    torch.save(network.state_dict(), path) if name == "a.pth" else save_network(network, path)
    path.write_bytes(path.read_bytes()[:keep])
    with pytest.raises(ValueError, match=f"cannot read the checkpoint .*{name}"):
        load_network(path)


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A loopback server that holds one network under a right hash and a wrong one."""
    monkeypatch.setenv("TORCH_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    weights = Classifier("small-lrm3", 2).state_dict()
    wrong = tmp_path / "w-abcdef0123.pth"
    torch.save({"model": old_spelling(weights)}, wrong)
    name = f"w-{hashlib.sha256(wrong.read_bytes()).hexdigest()[:10]}.pth"
    (tmp_path / name).hardlink_to(wrong)
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}", name, weights
        server.shutdown()


def test_a_download_is_cached_and_checked_each_time(tmp_path, monkeypatch, served):
    host, name, weights = served
    monkeypatch.setitem(published.PUBLISHED, "lrm3", f"{host}/{name}")
    assert_same(load_network("lrm3"), weights)
    (tmp_path / name).unlink()
    assert_same(load_network("lrm3"), weights)
    with (tmp_path / "cache/hub/checkpoints" / name).open("ab") as file:
        file.write(b"0")
    with pytest.raises(ValueError, match="does not match the hash"):
        load_network("lrm3")


def test_a_wrong_or_missing_hash_is_refused(tmp_path, served):
    host = served[0]
    with pytest.raises(ValueError, match="invalid hash"):
        load_network(f"{host}/w-abcdef0123.pth")
    with pytest.raises(ValueError, match="no hash in its file name"):
        load_network(f"{host}/w.pth")
    with pytest.raises(ValueError, match="404"):
        load_network(f"{host}/absent-abcdef0123.pth")
    assert not list((tmp_path / "cache/hub/checkpoints").iterdir())
    with pytest.raises(ValueError, match="does not match the hash"):
        load_network(tmp_path / "w-abcdef0123.pth")
