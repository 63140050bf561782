"""Data that have broken other implementations, from a file through `analyze`."""

import math

import numpy as np
import pytest

import popgeom as pg
from planted import clouds

X, Y = clouds(6, 8, 80)
QUICK = {"shuffled": False, "precision": 0.03, "draws": 50}


@pytest.fixture
def analyze(tmp_path):
    def run(values, labels, **options):
        np.savez(tmp_path / "data.npz", X=values, labels=labels)
        return pg.analyze(tmp_path / "data.npz", **(QUICK | options))[0]

    return run


def numbers(found):
    theory = found.mean_field
    return [found.capacity.capacity, theory.capacity, theory.radius, theory.dimension]


def test_two_points_have_capacity_four(analyze):
    found = analyze(X[[0, 8]], ["a", "b"], precision=0.01)
    assert found.capacity.capacity == pytest.approx(4, rel=0.04)
    assert (found.mean_field.radius, found.mean_field.dimension) == (0, 0)


@pytest.mark.parametrize(
    ("sizes", "features"),
    [([8, 8], 80), ([8, 8, 8], 80), ([1, 3, 20, 8], 80), ([40, 40, 40, 40], 30)],
    ids=["two", "three", "unequal with a class of one", "more samples than features"],
)
def test_few_or_unequal_classes_agree_with_simulation(analyze, sizes, features):
    values, labels = clouds(len(sizes), sizes, features, spread=0.7)
    # Where samples outnumber features, an analysis would draw fewer than the simulation takes.
    found = analyze(values, labels, **{"samples_per_class": "all"} if sum(sizes) > features else {})
    assert all(map(math.isfinite, numbers(found)))
    simulated = pg.simulated_capacity(values, labels).capacity
    assert found.capacity.capacity == pytest.approx(simulated, rel=0.25)


def test_one_class(analyze):
    with pytest.raises(ValueError, match="relative to other classes"):
        analyze(X, ["cat"] * len(X))


def test_duplicate_rows_leave_the_hulls_unchanged(analyze):
    twice = analyze(np.r_[X, X], np.r_[Y, Y], draws=400)
    assert numbers(twice) == pytest.approx(numbers(analyze(X, Y, draws=400)), rel=0.1)


def test_constant_and_silent_features_change_nothing(analyze):
    padded = np.c_[X, np.zeros(len(X)), np.full(len(X), 7.0)]
    assert numbers(analyze(padded, Y)) == pytest.approx(numbers(analyze(X, Y)), rel=1e-6)


def test_segments_have_dimension_one(analyze):
    along = np.tile(np.linspace(-1, 1, 8), 6)[:, None]
    found = analyze(X[8 * Y] + along * X[8 * Y + 1], Y)
    assert found.mean_field.dimension == pytest.approx(1)


def test_a_class_at_the_global_mean(analyze):
    centres = X.reshape(6, 8, -1).mean(axis=1)
    moved = X - (Y == 2)[:, None] * (centres[2] - np.delete(centres, 2, axis=0).mean(axis=0))
    found = analyze(moved, np.array(list("abcdef"))[Y])
    undefined = [one.label for one in found.mean_field.per_class if math.isnan(one.radius)]
    assert undefined == ["c"]
    assert "mean" in " ".join(found.mean_field.remarks())
    assert found.capacity.capacity > 0


@pytest.mark.parametrize(("bad", "large"), [(np.nan, False), (np.inf, False), (np.nan, True)])
def test_nan_or_infinity(analyze, monkeypatch, bad, large):
    if large:
        monkeypatch.setattr("popgeom._base.arrays.LARGE_BYTES", 100)
    holed = X.copy()
    holed[[5, 9], 3] = bad
    with pytest.raises(
        ValueError, match=r"2 NaN or infinite values, .* row 5, column 3 .*drop-nan"
    ):
        analyze(holed, Y)
    rows = analyze(np.delete(X, [5, 9], 0), np.delete(Y, [5, 9]))
    assert numbers(analyze(holed, Y, drop_nan="rows")) == numbers(rows)
    features = analyze(np.delete(X, 3, 1), Y)
    assert numbers(analyze(holed, Y, drop_nan="features")) == numbers(features)


@pytest.mark.parametrize("features", [80, 40], ids=["wide", "tall"])
@pytest.mark.parametrize(("scale", "offset"), [(1e-20, 0), (1e20, 0), (1, 1e6)])
def test_scale_and_offset(analyze, features, scale, offset):
    plain = X[:, :features]
    found = analyze(plain * scale + offset, Y)
    assert numbers(found) == pytest.approx(numbers(analyze(plain, Y)), rel=1e-3)


@pytest.mark.parametrize(
    "stored",
    [
        (X * 1e4).astype(np.float16),
        np.clip(128 + 25 * X, 0, 255).astype(np.uint8),
        (X * 1e20).astype(np.float32),
        (X * 1e-20).astype(np.float32),
        (X + 1e6).astype(np.float32),
    ],
    ids=["float16", "uint8", "large float32", "small float32", "offset float32"],
)
def test_narrow_types_give_the_result_for_the_numbers_as_stored(analyze, stored):
    exact = analyze(stored.astype(float), Y)
    assert numbers(analyze(stored, Y)) == pytest.approx(numbers(exact), rel=1e-3)


def test_a_silent_time_bin_leaves_the_others_standing():
    binned = np.stack([np.zeros_like(X), X], axis=2)
    silent, active = pg.analyze(binned, Y, time_axis=2, **QUICK).representations
    assert math.isnan(silent.capacity.capacity)
    assert numbers(active) == numbers(pg.analyze(X, Y, **QUICK)[0])


def test_a_job_too_large_for_memory_is_refused_at_once(monkeypatch):
    monkeypatch.setattr(pg._core, "find_missing", lambda *_: pytest.fail("the values were read"))
    vast = np.broadcast_to(np.float32(1), (400_000, 500_000))
    with pytest.raises(ValueError, match=r"GB of memory.*samples_per_class"):
        pg.analyze(vast, np.arange(400_000) % 4)
