"""Intervals, contrasts and permutation tests. benchmarks/calibration_tables.py repeats more."""

import json

import numpy as np
import pytest
from scipy import stats

import popgeom as pg
from calibration import QUICK, experiment, false_alarms
from planted import clouds


@pytest.mark.parametrize("varied", ["classes", "samples", "neurons"])
def test_intervals_are_as_wide_as_the_true_spread(varied):
    truth = [
        pg.capacity(*experiment(varied, k), seed=k, precision=0.02).capacity for k in range(100)
    ]
    found = [
        pg.intervals(*experiment(varied, k), subsamples=12, seed=k, **QUICK) for k in range(12)
    ]
    errors = [getattr(one, varied).capacity.se for one in found]
    assert 0.8 <= np.sqrt(np.mean(np.square(errors))) / np.std(truth, ddof=1) <= 1.4


def test_intervals_that_cannot_be_had_say_why():
    X, labels = clouds(2, 10, 50)
    found = pg.intervals(pg.Population(X), labels, subsamples=5, **QUICK)
    assert "two classes" in found.classes.undefined_reason
    assert "inner products" in found.neurons.undefined_reason
    assert found.samples.radius.low < found.samples.radius.value < found.samples.radius.high
    assert (found.samples.kept, found.samples.total) == (8, 10)


@pytest.mark.parametrize("design", ["trials", "paired trials", "recordings", "paired recordings"])
def test_contrasts_rarely_raise_false_alarms(design):
    alarms, misses = false_alarms(design, 20)
    assert alarms <= 0.15
    assert misses <= 0.12


def test_a_contrast_finds_the_bin_that_differs():
    X, labels = clouds(6, 40, 60)
    noise = np.random.default_rng(1).standard_normal((2, *X.shape, 3))
    a, b = X[..., None] + noise[0], X[..., None] + noise[1] * [1, 0.2, 1]
    result = pg.contrast(a, b, labels, time_axis=2, paired=True)
    assert [one.capacity.p_corrected < 0.05 for one in result.bins] == [False, True, False]
    assert result.bins[1].radius.high < 0 < result.bins[1].capacity.low
    alone = pg.analyze(b[..., 1], labels, shuffled=False)
    assert (result.classes_per_draw, result.samples_per_class) == (alone.classes_per_draw, 40)
    assert result.bins[1].capacity.b == alone[0].capacity.capacity


def test_a_contrast_matches_the_units_of_its_two_sides_alone():
    X, labels = clouds(2, 60, 143, 2)
    areas = np.repeat(["A", "B", "C"], [70, 70, 3])
    whole, two = (
        pg.contrast(
            X[:, :count], labels=labels, unit_groups=areas[:count], between=("A", "B"), **QUICK
        )
        for count in (143, 140)
    )
    assert whole.to_frame().equals(two.to_frame())
    noise = np.random.default_rng(0).standard_normal((10, 80, 120))
    unequal = [pg.contrast(X[:, :30], X[:, 30:], np.arange(80) % 4, **QUICK) for X in noise]
    assert {one.features for one in unequal} == {30}
    assert sum(any(found.clear for found in one.findings) for one in unequal) <= 2


@pytest.mark.parametrize("paired", [False, True])
def test_the_interval_and_p_belong_together_as_in_scipy(paired):
    a = [clouds(4, 5, 30, 1.0, seed)[0] for seed in range(6)]
    b = [clouds(4, 5, 30, 1.1, seed + 9)[0] for seed in range(6)]
    labels = clouds(4, 5, 30)[1]
    found = pg.contrast(a, b, labels, paired=paired, draws=20_000, rank=0).bins[0].radius
    x, y = (
        [pg.mean_field(X, labels, draws=20_000, rank=0).radius for X in side] for side in (b, a)
    )
    test = stats.ttest_rel(x, y) if paired else stats.ttest_ind(x, y, equal_var=False)
    assert (found.low, found.high) == pytest.approx(tuple(test.confidence_interval()), abs=0.005)
    kind = "samples" if paired else "independent"
    exact = stats.permutation_test(
        (x, y), lambda x, y: np.mean(x) - np.mean(y), permutation_type=kind
    )
    assert found.p == pytest.approx(exact.pvalue, abs=0.04)


def test_identical_sides_do_not_differ():
    X, labels = clouds(4, 12, 30)
    found = pg.contrast(X, X, labels, paired=True).bins[0].capacity
    assert (found.difference, found.low, found.high, found.p) == (0, 0, 0, 1)


def test_groups_within_a_file_from_the_command_line(tmp_path, cli):
    X, labels = clouds(4, 30, 40, 0.5)
    X = np.c_[X, clouds(4, 30, 40, 3)[0]]
    np.savez(tmp_path / "two.npz", X=X, labels=labels, area=["IT"] * 40 + ["V4"] * 40)
    flags = ["--labels", "labels", "--unit-groups", "area", "--between", "V4", "IT", "--paired"]
    result = json.loads(cli("contrast", tmp_path / "two.npz", *flags, "--json").stdout)
    assert result["names"] == ["V4", "IT"]
    assert result["bins"][0]["capacity"]["low"] > 0


def test_contrasts_that_cannot_be_made_are_refused():
    X, labels = clouds(4, 12, 30)
    for arguments, options, message in [
        ((X, X, labels), {"folds": 2}, "folds must be"),
        ((X, [X, X], labels), {}, "one recording on each side"),
        ((X, X, labels, labels[::-1]), {"paired": True}, "same trials"),
        ((X, X[:36], labels, labels[:36]), {}, "equal numbers of classes"),
        ((X, None, labels), {}, "second input"),
    ]:
        with pytest.raises(ValueError, match=message):
            pg.contrast(*arguments, **options)


def test_permutation_p_is_uniform_without_structure_and_least_with_it():
    nulls = [pg.permutation_test(*clouds(4, 5, 20, 1e6, seed), 19, seed).p for seed in range(100)]
    assert np.mean(nulls) == pytest.approx(0.525, abs=0.09)
    assert np.mean(np.less_equal(nulls, 0.05)) <= 0.12
    assert pg.permutation_test(*clouds(4, 10, 20), 99).p == 1 / 100


def test_capacity_of_unstructured_clouds_falls_as_two_over_their_size():
    curve = pg.capacity_by_size(*clouds(30, 6, 2000, 1e6)).to_frame()
    assert curve["samples_per_class"].tolist() == [1, 2, 4, 6]
    np.testing.assert_allclose(curve["capacity"], 2 / curve["samples_per_class"], rtol=0.07)


@pytest.mark.parametrize("shape", [(3, 25, 40, 1), (40, 4, 60, 0.3), (6, 60, 8, 1)])
def test_the_permutation_statistic_is_mean_field_capacity_at_rank_0(shape):
    X, labels = clouds(*shape)
    counted = [pg.permutation_test(X, labels, 1, seed).statistic for seed in range(40)]
    expected = pg.mean_field(X, labels, rank=0, draws=5000).capacity
    assert np.mean(counted) == pytest.approx(expected, rel=0.025)
