"""The mixed model behind compaction, on changes planted row by row."""

import warnings

import numpy as np
import pytest
from scipy import stats

import popgeom as pg
from planted import labels_for


def fit(half_changes, labels):
    """Each change is given to two rows, on either side of a prototype at zero."""
    assert np.abs(half_changes).max() < 50
    before = np.full(len(labels), 50.0)
    rows = [np.r_[x, -x][:, None] for x in (before, before + half_changes)]
    result = pg.compare(*rows, np.r_[labels, labels], k=1, capacity=False, distance="euclidean")
    return result.compaction, np.r_[labels, labels]


def draw(sizes, class_variance, seed=0):
    rng = np.random.default_rng(seed)
    labels = labels_for(len(sizes), sizes)
    effects = np.sqrt(class_variance) * rng.standard_normal(len(sizes))
    return 0.4 + effects[labels] + rng.standard_normal(len(labels)), labels


@pytest.mark.parametrize("sizes", [[10] * 12, [1, 40, 3, 17, 8, 2, 25, 5, 11]])
def test_agrees_with_statsmodels(sizes):
    from statsmodels.regression.mixed_linear_model import MixedLM

    ours, labels = fit(*draw(sizes, class_variance=0.8))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        theirs = MixedLM(ours.changes, np.ones(len(labels)), labels).fit(reml=True, gtol=1e-8)
    assert ours.mean == pytest.approx(theirs.fe_params[0], rel=1e-4)
    assert ours.class_variance == pytest.approx(theirs.cov_re[0, 0], rel=1e-3)
    assert ours.residual_variance == pytest.approx(theirs.scale, rel=1e-4)
    # Theirs also counts the error of the variances, which is small.
    assert ours.se == pytest.approx(theirs.bse_fe[0], rel=0.01)


def test_equal_classes_have_a_closed_form():
    ours, labels = fit(*draw([10] * 7, class_variance=0.8))
    groups = np.array([ours.changes[labels == c] for c in range(7)])
    means, within = groups.mean(axis=1), groups.var(axis=1, ddof=1).mean()
    assert ours.residual_variance == pytest.approx(within)
    assert ours.class_variance == pytest.approx(means.var(ddof=1) - within / 20)
    assert (ours.mean, ours.se, ours.df) == pytest.approx((means.mean(), stats.sem(means), 6))
    assert ours.p == pytest.approx(stats.ttest_1samp(means, 0).pvalue)


def test_degrees_of_freedom_of_unequal_classes_are_satterthwaites():
    ours, labels = fit(*draw([1, 20, 3, 9, 2], class_variance=0.2))
    parts = [(labels[:, None] == labels).astype(float), np.eye(len(labels))]
    inverse = np.linalg.inv(ours.class_variance * parts[0] + ours.residual_variance * parts[1])
    weights = inverse.sum(axis=1) / inverse.sum()
    residual = inverse - inverse.sum() * np.outer(weights, weights)
    information = [[np.trace(residual @ a @ residual @ b) / 2 for a in parts] for b in parts]
    slopes = np.array([weights @ part @ weights for part in parts])
    assert ours.se**2 == pytest.approx(1 / inverse.sum())
    assert ours.df == pytest.approx(
        2 * ours.se**4 / (slopes @ np.linalg.solve(information, slopes))
    )


@pytest.mark.parametrize("sizes", [[8] * 6, [3, 20, 7, 11]])
def test_no_variance_between_classes(sizes):
    changes, labels = draw(sizes, class_variance=0)
    changes += 0.25 - (np.bincount(labels, changes) / sizes)[labels]
    ours, _ = fit(changes, labels)
    assert ours.class_variance == 0
    assert ours.mean == pytest.approx(0.25)
    assert ours.residual_variance == pytest.approx(ours.changes.var(ddof=1))
    assert ours.se == pytest.approx(stats.sem(ours.changes))


@pytest.mark.parametrize("noise", [0, 1e-13, 1e-7])
def test_next_to_no_variance_within_classes(noise):
    changes, labels = draw([3, 20, 7, 11], class_variance=0)
    means = np.array([1, 2.5, -0.5, 2])
    ours, _ = fit(means[labels] + noise * changes, labels)
    expected = (means.mean(), stats.sem(means), 3)
    assert (ours.mean, ours.se, ours.df) == pytest.approx(expected, rel=1e-5)
