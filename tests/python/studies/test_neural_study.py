"""The neural study on a planted recording."""

import json
from functools import partial

import numpy as np
import pytest

import popgeom as pg
from popgeom.studies._neural_bins import Bins
from spike_trains import write_nwb


@pytest.fixture
def recording(tmp_path):
    """Only the area "tuned" responds, and only from time 0 on."""
    random = np.random.default_rng(0)
    labels = np.repeat(np.arange(6), 20)
    X = random.standard_normal((120, 160, 4))
    X[:, :80, 2:] += random.standard_normal((6, 80, 1))[labels]
    area = np.repeat(["tuned", "untuned"], 80)
    np.savez(tmp_path / "session.npz", X=X, labels=labels, area=area, times=[-100, -50, 0, 50])
    return tmp_path / "session.npz"


def test_a_response_is_found_after_onset_in_the_tuned_area(recording, cli):
    flags = "--data X --time-axis 2 --times times --unit-groups area --json"
    study = json.loads(cli("study", "neural", recording, *flags.split()).stdout)
    verdicts = {claim["claim"]: claim["holds"] for claim in study["claims"]}
    for claim in "Classes are more separable than shuffled ones", "Capacity rises after onset":
        assert (verdicts[f"{claim} in tuned"], verdicts[f"{claim} in untuned"]) == (
            "yes",
            "unclear",
        )
    assert [chart["name"] for chart in study["charts"]] == ["time", "response"]
    line = next(one for one in study["charts"][0]["panels"][0]["lines"] if one["look"] == "marked")
    assert (line["name"], line["x"]) == ("tuned", [-100, -50, 0, 50])
    assert min(line["y"][2:]) > 2 * max(line["y"][:2])


def test_two_areas_are_compared_at_the_same_number_of_units(tmp_path, cli):
    random, labels = np.random.default_rng(0), np.tile(np.arange(6), 12)
    areas = {
        name: random.normal(size=(6, units))[labels] + spread * random.normal(size=(72, units))
        for name, units, spread in [("early", 60, 2), ("late", 150, 0.5)]
    }
    np.savez(path := tmp_path / "areas.npz", labels=labels, **areas)
    flags = "--data early --data late --between early late --json"
    study = json.loads(cli("study", "neural", path, *flags.split()).stdout)
    assert [row["features"] for row in study["measurements"]] == [60, 60]
    verdicts = {claim["claim"]: claim["holds"] for claim in study["claims"]}
    assert verdicts["From early to late, capacity rises"] == "yes"
    assert verdicts["From early to late, radius falls"] == "yes"
    backwards = pg.studies.neural(path, data=["early", "late"], between=("late", "early"))
    assert [claim.holds for claim in backwards.claims[-4:-2]] == ["no", "no"]
    with pytest.raises(ValueError, match="must name two of: early; late"):
        pg.studies.neural(path, data=["early", "late"], between=("early", "V4"))


def test_round_clouds_have_the_capacity_of_a_ball_and_two_centres_do_not(tmp_path):
    """Centring makes two classes opposite, which joint capacity sees and the formula does not."""
    found = {}
    for classes in 2, 30:
        random, labels = np.random.default_rng(0), np.tile(np.arange(classes), 10)
        X = random.normal(size=(classes, 300))[labels] + 0.5 * random.normal(
            size=(len(labels), 300)
        )
        np.savez(tmp_path / "balls.npz", X=X, labels=labels)
        found[classes] = pg.studies.neural(tmp_path / "balls.npz", progress=False)
    [row], claim = found[30].measurements, found[30].claims[1]
    assert claim.here.startswith(f"{pg.ball_capacity(0, row['radius'], row['dimension']):.3g} ")
    assert (claim.holds, found[2].claims[1].holds) == ("yes", "no")


@pytest.fixture(scope="module")
def spikes(tmp_path_factory):
    """A file whose units are tuned from the cue on, and its counts in bins of 0.5 s."""
    random, labels = np.random.default_rng(0), np.repeat(np.arange(3), 15)
    counts = random.poisson(4, (45, 50, 3))
    counts[:, :, 1:] += random.poisson(3, (3, 50, 1))[labels]
    path = write_nwb(tmp_path_factory.mktemp("spikes") / "session.nwb", counts, kind=labels)
    return path, counts, labels


@pytest.mark.parametrize(("bin_width", "contrasted"), [(0.5, 1), (0.25, 2), (None, 0)])
def test_the_response_in_nwb_is_the_spikes_from_onset_on(spikes, bin_width, contrasted):
    path, counts, labels = spikes
    study = pg.studies.neural(path, "kind", align="cue", time_range=(-0.5, 1), bin_width=bin_width)
    expected = pg.analyze(counts[:, :, 1:].sum(axis=2), labels)[0].capacity.capacity
    assert study.measurements[0]["capacity"] == pytest.approx(expected, rel=1e-9)
    assert (f"The {contrasted} bins before onset" in study.methods) == bool(contrasted)
    rises = [claim.holds for claim in study.claims if claim.claim == "Capacity rises after onset"]
    assert rises == ["yes"] * bool(contrasted)


def test_a_bin_of_spikes_that_spans_the_onset_is_on_neither_side(spikes):
    path, counts, _ = spikes
    layout = {"align": "cue", "time_range": (-0.5, 1), "bin_width": 0.5}
    sides = Bins.around(0.25, path, "kind", layout, 0, 1).either_side(1)
    before, after = pg.io.read_all(path, "kind", **sides)[0]
    np.testing.assert_array_equal([before.X, after.X], [counts[:, :, 0], counts[:, :, 2]])


def test_a_network_is_cut_to_the_size_of_the_recording(tmp_path):
    torch, Image = pytest.importorskip("torch"), pytest.importorskip("PIL.Image")
    random = np.random.default_rng(0)
    for kind in range(8):
        (folder := tmp_path / "images" / str(kind)).mkdir(parents=True)
        for index in range(7):
            pixels = random.integers(256, size=(4, 4, 3), dtype="u1")
            Image.fromarray(pixels).save(folder / f"{index}.png")
    X, labels = pg.sample_balls(0.2, 3, 6, 8, 40)
    np.savez(tmp_path / "session.npz", X=X, other=X[:, :9], labels=labels)
    torch.manual_seed(0)
    run = partial(
        pg.studies.neural,
        tmp_path / "session.npz:X",
        images=tmp_path / "images",
        model=torch.nn.Sequential(
            torch.nn.Linear(48, 90), torch.nn.Tanh(), torch.nn.Linear(90, 60)
        ),
        transform=lambda image: np.float32(image).ravel() / 255,
        image_sets=3,
        work=tmp_path / "work",
    )
    run(layers=["0", "1"])
    study = run(layers=["0", "2"])  # The stored activations of other layers are replaced.
    rows = [row for row in study.measurements if row["part"] == "beside the network"]
    assert len(rows) == 1 + 3 * 2
    assert {(r["classes"], r["samples_per_class"], r["features"]) for r in rows} == {(6, 7, 40)}
    verdicts = {claim.claim: claim.holds for claim in study.claims}
    assert verdicts["Capacity in the recording is above the first layer's"] == "yes"
    assert verdicts["Capacity in the recording is below the last layer's"] == "no"
    assert "different stimuli" in study.summary()
