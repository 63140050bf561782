"""Scores for units, samples and classes."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import nnls
from sklearn.metrics import roc_auc_score

import popgeom as pg
from planted import clouds, labels_for

SHAPES = {"whole": (5, 20, 100), "wide": (8, 12, 300), "subsets": (8, 60, 60)}
each_shape = pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)


def ten_tuned_units(classes, per_class, features, seed=0):
    labels = labels_for(classes, per_class)
    X = np.random.default_rng(seed).standard_normal((len(labels), features))
    X[:, :10] += np.random.default_rng(99).standard_normal((classes, 10))[labels]
    return X, labels


@each_shape
def test_tuned_units_rank_first(shape):
    found = pg.attribution(*ten_tuned_units(*shape))
    assert roc_auc_score(np.arange(shape[2]) < 10, found.units) > 0.95
    assert found.units.sum() == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("scale", [1, 1e-40, 1e40])
def test_a_layer_wide_enough_for_float32_gets_the_scores_of_float64(scale):
    X, labels = ten_tuned_units(5, 12, 1000)
    exact = pg.attribution(X, labels)
    found = pg.attribution(scale * np.c_[X + 1e4, np.ones((len(X), 100))], labels)
    np.testing.assert_allclose(found.units[:1000], exact.units, atol=1e-4 * exact.units.std())
    np.testing.assert_allclose(found.units_se[:1000], exact.units_se, rtol=1e-3)


@each_shape
def test_mislabelled_samples_rank_first(shape):
    X, labels = clouds(*shape, 2)
    wrong = np.arange(len(X)) % 19 == 0
    found = pg.attribution(X, (labels + wrong) % shape[0])
    assert roc_auc_score(wrong, found.samples) > 0.95


@pytest.mark.parametrize("case", ["wide", "tall", "dependent"])
def test_a_group_has_the_slope_that_scaling_it_gives(case):
    X, labels = ten_tuned_units(4, 8, 40 if case == "wide" else 26)
    if case == "dependent":
        X = np.c_[X, X[:, 8:12] - X[:, :4], np.ones(len(X))]
    tuned = np.arange(X.shape[1]) < 10
    found = pg.attribution(X, labels, unit_groups=tuned, precision=0.003)
    down, up = (pg.capacity(X * np.exp(s * tuned), labels, precision=0.003) for s in (-0.2, 0.2))
    assert found.group_names == [False, True]
    assert found.groups[1] == pytest.approx(np.log(up.capacity / down.capacity) / 0.4, rel=0.1)
    assert found.groups[1] == pytest.approx(found.units[tuned].sum())


@pytest.mark.parametrize("size", [{}, {"samples_per_class": 6}], ids=["whole", "subsets"])
def test_a_samples_score_is_what_leaving_it_out_does(size):
    X, labels = clouds(4, 10, 60, 2)
    labels[[0, 15]] = labels[[15, 0]]
    found = pg.attribution(X, labels, precision=0.003, **size)
    rows = np.argsort(found.samples)[[0, 5, 10, 20, 30, 35, 38, 39]]
    others = [
        pg.attribution(np.delete(X, row, 0), np.delete(labels, row), precision=0.003, **size)
        for row in rows
    ]
    rises = np.log([one.capacity / found.capacity for one in others])
    np.testing.assert_allclose(found.samples[rows], rises, rtol=0.25, atol=0.012)
    assert np.corrcoef(found.samples[rows], rises)[0, 1] > 0.95


def test_the_widest_class_takes_most_dimensions():
    X, labels = clouds(6, 12, 150, 0.3)
    X[labels == 4] += 2 * np.random.default_rng(1).standard_normal((12, 150))
    found = pg.attribution(X, labels)
    assert found.classes[4] - 3 * found.classes_se[4] > np.delete(found.classes, 4).max()
    assert found.classes.sum() == pytest.approx(1)
    assert 1 / np.mean(1 / found.class_capacity) == pytest.approx(found.capacity)
    assert found.capacity == pg.capacity(X, labels).capacity


def test_a_classs_share_is_its_part_of_the_projection():
    X, labels = clouds(2, [3, 14], 25, 2)
    signs = np.where(labels == 0, 1, -1)[:, None]
    signed = signs * (X - (X[:3].mean(0) + X[3:].mean(0)) / 2)
    targets = np.random.default_rng(0).standard_normal((4000, 25))
    parts = np.mean([nnls(signed.T, t)[0] * (signed @ t) for t in targets], 0)
    found = pg.attribution(X, labels)
    assert found.classes[0] == pytest.approx(parts[:3].sum() / parts.sum(), abs=0.02)
    X[3] = X[0] + 1e-4 * X[1]  # The weights of these two are huge, and cancel.
    assert 0 < pg.attribution(X, labels).classes[0] < 0.5


def test_the_errors_are_those_of_other_trials():
    runs = [pg.attribution(*ten_tuned_units(6, 14, 120, seed), seed=seed) for seed in range(30)]
    for name, which in ("units", slice(10)), ("units", slice(10, None)), ("classes", slice(None)):
        spread = np.var([getattr(one, name)[which] for one in runs], 0, ddof=1).mean()
        stated = np.mean([getattr(one, f"{name}_se")[which] ** 2 for one in runs])
        assert 0.8 < np.sqrt(stated / spread) < 1.6


def test_scores_keep_the_users_names_when_rows_and_units_are_dropped():
    X, labels = clouds(3, 8, 30)
    labels[5] = 2
    frame = pd.DataFrame(X, [f"trial {i}" for i in range(24)], [f"cell {j}" for j in range(30)])
    areas = np.repeat(["V4", "IT"], 15)
    chosen = {"rows": np.arange(2, 24), "units": np.arange(1, 30)}
    found = pg.attribution(frame, labels, unit_groups=areas, **chosen)
    assert found.sample_names[found.samples.argmax()] == "trial 5"
    assert found.sample_labels[found.samples.argmax()] == 2
    assert found.unit_names == list(frame.columns[1:])
    sums = found.to_frame().query("kind == 'unit'").groupby("belongs_to").score.sum()
    np.testing.assert_allclose(sums[found.group_names], found.groups)
    beside = pg.analyze(frame, labels, also="attribution", **chosen)[0].attribution
    assert beside.unit_names == found.unit_names
    assert beside.sample_names[beside.samples.argmax()] == 5
    with pytest.raises(ValueError, match="unit_names has 2 values for the 30 units"):
        pg.attribution(frame, labels, unit_names=["a", "b"])


def test_a_copy_costs_nothing_and_a_conflict_has_no_score():
    X, labels = clouds(3, 6, 40)
    X[1], X[7] = X[0], X[13]
    found = pg.attribution(X, labels)
    assert found.samples[:2].tolist() == [0, 0]
    assert np.flatnonzero(np.isnan(found.samples)).tolist() == [7, 13]


def test_what_cannot_be_scored_is_said():
    X, labels = clouds(3, 6, 40)
    products = pg.attribution(pg.Population(X), labels)
    assert len(products.units) == 0
    assert "inner products" in " ".join(str(products).split())
    np.testing.assert_allclose(products.samples, pg.attribution(X, labels).samples)
    tangled = pg.attribution(*clouds(10, 30, 5, 9), samples_per_class="all")
    assert np.isnan(np.r_[tangled.units, tangled.samples, tangled.classes]).all()
    assert "inseparable" in str(tangled)
