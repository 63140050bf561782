"""Extraction from modules, against outputs computed by hand."""

import copy

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from tiny_networks import assert_rows, noise, residual
from torch import nn
from torch.nn.utils.rnn import pack_padded_sequence, pack_sequence, pad_packed_sequence
from torch.utils.data import DataLoader, TensorDataset

import popgeom as pg
from popgeom import nets

IMAGES = noise(12, 3, 8, 8)
LABELS = torch.arange(12) % 3


def test_in_place_layers_do_not_reach_what_was_captured():
    model = residual().eval()
    got = nets.extract(model, IMAGES, ["norm", "blocks.0.conv2", "blocks.0.relu"], batch_size=5)
    block, normed = model.blocks[0], model.norm(model.conv(IMAGES))
    inner = block.conv1(normed.relu()).relu()
    assert list(got) == ["norm", "blocks.0.relu#1", "blocks.0.conv2", "blocks.0.relu#2"]
    assert_rows(got["norm"], normed)
    assert_rows(got["blocks.0.relu#1"], inner)
    assert_rows(got["blocks.0.conv2"], block.conv2(inner))
    assert_rows(got["blocks.0.relu#2"], (block.conv2(inner) + normed.relu()).relu())


def test_the_stimuli_are_not_changed():
    before = IMAGES.clone()
    nets.extract(nn.Sequential(nn.ReLU(inplace=True)), [(IMAGES, LABELS)])
    assert torch.equal(IMAGES, before)


@pytest.mark.parametrize(
    ("layers", "names"),
    [
        (None, ["relu", "blocks.0", "blocks.1", "fc"]),
        (["output", "blocks.*", "input"], ["input", "blocks.0", "blocks.1", "output"]),
        ("**.conv1", ["blocks.0.conv1", "blocks.1.conv1"]),
        ([nn.Linear, ":BatchNorm*"], ["norm", "fc"]),
        ("blocks.*.relu#2", ["blocks.0.relu#2", "blocks.1.relu#2"]),
    ],
)
def test_layers_come_in_the_order_they_run_in(layers, names):
    assert list(nets.extract(residual(), IMAGES, layers)) == names


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"layers": "block.0"}, "no layer block.0. The nearest names are blocks.0"),
        ({"layers": "unused"}, "never run"),
        ({"layers": "fc#2"}, "not run 2 times"),
        ({"layers": []}, "no layers"),
        ({"pool": "median"}, "pool can be"),
        ({"layers": "conv", "pool": "last"}, "has no last step"),
        ({"steps": True}, "axis of time"),
        ({"store": "half"}, "store can be"),
        ({"passes": 3}, "only a feedback network"),
        ({"labels": [1, 2]}, "each of 12 rows"),
        ({"device": "abacus"}, "cannot use the device"),
        ({"project": 0}, "at least 1"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        nets.extract(residual(), IMAGES, **options)


@pytest.mark.parametrize("fails", [False, True])
def test_the_model_and_pytorch_are_left_as_they_were(fails):
    model = residual()
    model.blocks.eval()
    modes, weights = [m.training for m in model.modules()], copy.deepcopy(model.state_dict())
    stream, threads = torch.get_rng_state(), torch.get_num_threads()
    if fails:
        with pytest.raises(ValueError, match="fails on a batch of shape"):
            nets.extract(model, IMAGES[:, :2], threads=threads + 1)
    else:
        loader = DataLoader(TensorDataset(IMAGES, LABELS), 4, shuffle=True)
        nets.extract(model, loader, threads=threads + 1)
    assert [m.training for m in model.modules()] == modes
    assert not any(m._forward_hooks for m in model.modules())
    assert all(torch.equal(weights[name], value) for name, value in model.state_dict().items())
    assert torch.equal(torch.get_rng_state(), stream)
    assert torch.get_num_threads() == threads


def test_a_shuffled_loader_keeps_labels_with_their_rows():
    model = residual().eval()
    loader = DataLoader(TensorDataset(IMAGES, torch.arange(12)), 5, shuffle=True, drop_last=True)
    got = nets.extract(model, loader, "fc")
    assert len(got.labels) == 10
    assert list(got.labels) != sorted(got.labels)
    assert_rows(got["fc"], model(IMAGES[got.labels]))


def test_batches_may_hold_several_inputs_and_label_sets():
    batches = (((x, 2 * x), {"a": y, "b": ["u", "v"] * 3}) for x, y in [(noise(6, 4), LABELS[:6])])
    model = nn.Bilinear(4, 4, 3)
    got = nets.extract(model, batches)
    assert_rows(got["output"], model(noise(6, 4), 2 * noise(6, 4)))
    assert got.by("b").labels.tolist() == ["u", "v"] * 3
    with pytest.raises(ValueError, match=r"label sets.*a, b"):
        _ = got.labels
    with pytest.raises(ValueError, match="used up"):
        nets.extract(model, batches)


def test_items_can_be_sampled():
    items = nets.Items.of(TensorDataset(IMAGES, LABELS), kind=LABELS).sample("kind", 2, 3)
    got = nets.extract(residual(), items, "input")
    assert_rows(got["input"], IMAGES[items.origin["index"]])
    assert got.labels.tolist() == LABELS[items.origin["index"]].tolist()


def test_pooling_finds_the_channels():
    class ChannelsLast(nn.Linear):
        def forward(self, x):
            return super().forward(x.permute(0, 2, 3, 1))

    # Every axis has the same size, so that the shapes tell nothing.
    x, model = noise(4, 4, 4, 4), nn.Sequential(nn.Conv2d(4, 4, 1), ChannelsLast(4, 4))
    means, peaks, grids = (nets.extract(model, x, "*", pool=how) for how in ("mean", "max", 2))
    assert_rows(means["0"], model[0](x).mean((2, 3)))
    assert_rows(means["1"], model(x).mean((1, 2)))
    assert_rows(peaks["1"], model(x).amax((1, 2)))
    assert_rows(grids["0"], nn.functional.avg_pool2d(model[0](x), 2))


class Recurrent(nn.Module):
    def __init__(self, batch_first):
        super().__init__()
        self.rnn, self.head = nn.LSTM(2, 3, batch_first=batch_first), nn.Linear(3, 2)

    def forward(self, x):
        return self.head(self.rnn(x if self.rnn.batch_first else x.transpose(0, 1))[0])


@given(st.booleans(), st.integers(1, 4), st.integers(1, 4))
def test_each_step_of_a_recurrent_network_is_a_layer(batch_first, length, batch_size):
    model, x = Recurrent(batch_first), noise(5, length, 2)
    got = nets.extract(model, x, steps=True, batch_size=batch_size)
    expected = model(x) if batch_first else model(x).transpose(0, 1)
    assert list(got) == [f"{n}@{t + 1}" for n in ("rnn", "head") for t in range(length)]
    for t in range(length):
        assert_rows(got[f"head@{t + 1}"], expected[:, t])


class Packing(Recurrent):
    def forward(self, x, lengths):
        packed = pack_padded_sequence(x, lengths, batch_first=True, enforce_sorted=False)
        return self.head(pad_packed_sequence(self.rnn(packed)[0], batch_first=True)[0])


@pytest.mark.parametrize("options", [{}, {"pool": "last"}, {"steps": 2}])
def test_padding_never_enters(options):
    model, x, lengths = Packing(True), noise(3, 7, 2), torch.tensor([3, 5, 2])
    sequences = [row[:n] for row, n in zip(x, lengths, strict=True)]
    alone = [model.rnn(sequence)[0] for sequence in sequences]
    expected = torch.stack([states[-1] if options else states.mean(0) for states in alone])
    end = "@2" if "steps" in options else ""
    got = nets.extract(model, {"x": x, "lengths": lengths}, **options)
    assert_rows(got["rnn" + end], expected)
    assert_rows(got["head" + end], model.head(expected))
    by_position = nets.extract(model, [((x, lengths.tolist()), LABELS[:3])], **options)
    assert_rows(by_position["head" + end], model.head(expected))
    packed = nets.extract(model.rnn, [pack_sequence(sequences, enforce_sorted=False)], **options)
    assert_rows(packed["output" + end], expected)
    with pytest.raises(ValueError, match="differs in"):
        nets.extract(model, {"x": x, "lengths": lengths}, pool="whole")


def test_a_mask_may_pad_on_the_left():
    class Masked(nn.Module):
        def __init__(self):
            super().__init__()
            layer = nn.TransformerEncoderLayer(4, 2, 8, batch_first=True)
            self.encoder = nn.TransformerEncoder(layer, 2)

        def forward(self, x, attention_mask):
            return self.encoder(x, src_key_padding_mask=~attention_mask)

    model, x = Masked().eval(), noise(2, 5, 4)
    mask = torch.tensor([[0, 0, 1, 1, 1], [1, 1, 0, 0, 0]]).bool()
    got = nets.extract(model, [{"x": x, "attention_mask": mask, "labels": LABELS[:2]}])
    expected = [model.encoder(x[i, mask[i]]).mean(0) for i in range(2)]
    assert_rows(got["encoder.layers.1"], torch.stack(expected))
    assert got.labels.tolist() == [0, 1]


def test_a_cell_gives_a_layer_for_each_call():
    class Unrolled(nn.Module):
        def __init__(self):
            super().__init__()
            self.cell = nn.GRUCell(2, 3)

        def forward(self, x, state=None):
            for step in x.unbind(1):
                state = self.cell(step, state)
            return state

    model, x = Unrolled(), noise(4, 3, 2)
    got = nets.extract(model, x)
    assert list(got) == ["cell#1", "cell#2", "cell#3"]
    assert_rows(got["cell#2"], model(x[:, :2]))
    with pytest.raises(ValueError, match="3 times for one stimulus and 4 for another"):
        nets.extract(model, [x, noise(4, 4, 2)])


def test_every_pass_of_a_feedback_network_comes_from_one_run():
    model, x = nets.Classifier("small-lrm3", 5).eval(), noise(3, 3, 32, 32)
    for parameter in model.lrm.parameters():
        nn.init.constant_(parameter, 0.05)
    layers = ["features.0", "features.8", "output"]
    got = nets.extract(model, x, layers, passes=3)
    expected = model.capture(x, layers, 3)
    assert list(got) == [f"{layer}#{n}" for n in (1, 2, 3) for layer in layers]
    assert not torch.allclose(expected["output"][0], expected["output"][2])
    for name in got:
        assert_rows(got[name], expected[name[:-2]][int(name[-1]) - 1], 1e-4)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float64])
def test_the_precision_is_the_models(dtype):
    model = nn.Linear(4, 3).to(dtype)
    got = nets.extract(model, noise(5, 4))["output"].features
    expected = pg.Population(model(noise(5, 4).to(dtype))).features
    assert (got.dtype, got.tobytes()) == (expected.dtype, expected.tobytes())


def test_projection_keeps_inner_products_and_follows_the_seed():
    def projected(x, size, **options):
        return nets.extract(nn.Identity(), x, "input", project=size, **options)["input"].features

    x = (noise(40, 9000) + 0.3).relu()
    y = projected(x, 1001)
    exact = (x @ x.T).numpy()
    # A Gaussian matrix's error in each product.
    spread = np.sqrt((np.outer(exact.diagonal(), exact.diagonal()) + exact**2) / 1001)
    assert 0.5 < np.sqrt(np.mean(((y @ y.T - exact) / spread) ** 2)) < 1.6
    np.testing.assert_array_equal(y, projected(x, 1001, batch_size=7, threads=1))
    assert not np.allclose(y, projected(x, 1001, seed=1))
    np.testing.assert_array_equal(projected(x, 9000), x)
    for size in (3, 50):
        np.testing.assert_allclose((projected(torch.eye(60), size) ** 2).sum(1), 1, rtol=1e-6)


def test_random_weights_go_into_a_copy_and_follow_the_seed():
    model = residual()
    model.norm.running_mean += 5
    first, again, other = (nets.load_model(model, random_weights=True, seed=s) for s in (1, 1, 2))
    assert torch.equal(model.conv.weight, residual().conv.weight)
    assert torch.equal(first.conv.weight, again.conv.weight)
    assert not torch.equal(first.conv.weight, other.conv.weight)
    assert not first.norm.running_mean.any()
    model.token = nn.Parameter(torch.ones(3))
    with pytest.raises(ValueError, match="draws token anew"):
        nets.load_model(model, random_weights=True)


def test_checkpoints_come_in_numerical_order_on_the_same_stimuli(tmp_path):
    torch.save({"model_state_dict": residual(2).state_dict(), "epoch": 2}, tmp_path / "epoch2.pt")
    torch.save(nn.DataParallel(residual(10)).state_dict(), tmp_path / "epoch10.pt")
    loader = DataLoader(TensorDataset(IMAGES, torch.arange(12)), 5, shuffle=True)
    runs = dict(nets.extract_checkpoints(residual(), tmp_path / "epoch*.pt", loader, "fc"))
    assert list(runs) == ["epoch2", "epoch10"]
    for name, run in runs.items():
        assert_rows(run["fc"], residual(int(name[5:])).eval()(IMAGES[runs["epoch2"].labels]))
    with pytest.raises(ValueError, match="does not fit the model: weight is absent in the file"):
        nets.load_model(nn.Linear(2, 2), tmp_path / "epoch2.pt")


def test_recording_does_not_change_training(tmp_path):
    def train(record):
        torch.manual_seed(0)
        model = residual()
        optimiser = torch.optim.SGD(model.parameters(), 0.1)
        for epoch in range(3):
            optimiser.zero_grad()
            nn.functional.cross_entropy(model(IMAGES), LABELS).backward()
            optimiser.step()
            record(model, epoch)
        return model.eval()(IMAGES)

    loader = DataLoader(TensorDataset(IMAGES, LABELS), 5)
    recorded = train(nets.Recorder(loader, "fc", out=tmp_path))
    assert torch.equal(recorded, train(lambda model, epoch: None))
    assert_rows(pg.Activations(tmp_path / "2")["fc"], recorded)
