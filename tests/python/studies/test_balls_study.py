"""Sampled balls, and their study at a tiny size."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import popgeom as pg


@given(st.floats(0.1, 5), st.integers(1, 6), st.integers(2, 6), st.integers(0, 99))
def test_points_lie_on_planted_spheres(radius, dimension, classes, seed):
    X, labels = pg.sample_balls(radius, dimension, classes, 40, 12, seed)
    centres = []
    for ball in range(classes):
        points = X[labels == ball]
        assert np.linalg.matrix_rank(points - points[0], 1e-9) == dimension
        # The centre is the point of the ball's plane that is nearest to the origin.
        normal = np.linalg.lstsq(points, np.ones(40), rcond=1e-9)[0]
        centres.append(normal / (normal @ normal))
        np.testing.assert_allclose(np.linalg.norm(points - centres[-1], axis=1), radius)
    np.testing.assert_allclose(np.linalg.norm(centres, axis=1), 1)
    np.testing.assert_allclose(np.sum(centres, axis=0), 0, atol=1e-9)


def test_points_are_uniform_and_extend_a_smaller_sample():
    X, _ = pg.sample_balls(1, 3, 2, 2000, 5)
    np.testing.assert_allclose(pg.sample_balls(1, 3, 2, 10, 5, threads=1)[0][:10], X[:10])
    # On a sphere in three dimensions, the cosine to a fixed point is uniform.
    assert stats.kstest(X[1:2000] @ X[0] - 1, "uniform", (-1, 2)).pvalue > 1e-3


@pytest.mark.parametrize(
    "arguments", [(-1, 2), (np.nan, 2), (1, 0), (1, 200), (1, 2, 1), (1, 2, 2, 0), (1, 2, 9, 2**50)]
)
def test_impossible_balls_are_refused(arguments):
    with pytest.raises(ValueError, match=r"must be|at least two|memory"):
        pg.sample_balls(*arguments)


def test_the_study_finds_the_planted_disc(cli):
    flags = "--radius 0.3 --dimension 2 --kappa 0 --per-class 3 --per-class 60 --classes 8 --json"
    study = json.loads(cli("study", "balls", *flags.split()).stdout)
    exact, _, disc, *_ = study["measurements"]
    assert exact["capacity"] == pytest.approx(pg.ball_capacity(0, 0.3, 2), rel=0.15)
    assert (disc["radius"], disc["dimension"]) == pytest.approx((0.5, 2), rel=0.1)
    assert disc["shuffled_capacity"] < disc["capacity"] / 3
    verdicts = {claim["claim"]: claim["holds"] for claim in study["claims"]}
    assert verdicts["Dimension approaches the ball's as M grows (R = 0.5, D = 2)"] == "yes"
    assert verdicts["Dimension approaches the ball's as M grows (R = 1, D = 10)"] == "no"
