"""Wide layers, whose inner products come from 16-bit integers where those are enough."""

import numpy as np
import pytest
from scipy.linalg import eigvalsh

import popgeom as pg
from popgeom import _core

ROWS, FEATURES = 512, 7000
LABELS = np.arange(ROWS) % 16


def rectified():
    rng = np.random.default_rng(0)
    hidden = rng.standard_normal((ROWS, 200)) + rng.standard_normal((16, 200))[LABELS]
    return np.maximum(hidden @ rng.standard_normal((200, FEATURES)), 0).astype(np.float32)


def centred_products(X):
    held = pg.Population(X).native.inner_products(_core.Job(1, lambda _: None)).gram
    exact = X - X.mean(0, dtype=float)
    means = held.mean(0)
    return held - means - means[:, None] + means.mean(), exact @ exact.T


def worst_stretch(X):
    """The most that the squared length of any mixture of the rows is off, as a share of it."""
    held, exact = centred_products(X)
    return np.abs(eigvalsh(held[1:, 1:], exact[1:, 1:]) - 1).max()


KINDS = {
    "rectified": lambda X: X,
    "offset": lambda X: X + np.float32(1000),
    "sparse": lambda X: np.maximum(X - 40, 0),
    "binary": lambda X: (X > 10).astype(np.uint8),
    "a few large features": lambda X: X * np.where(np.arange(FEATURES) < 5, 300, 1),
    "rows of all lengths": lambda X: (X - X.mean(0)) * np.geomspace(1, 1e3, ROWS)[:, None],
    "tiny": lambda X: X * np.float32(1e-16),
    "huge": lambda X: X.astype(float) * 1e40,
    "tight classes": lambda X: X[LABELS] + X / 1000,
}


@pytest.mark.parametrize("kind", KINDS)
def test_no_direction_is_stretched_by_a_thousandth(kind):
    assert worst_stretch(KINDS[kind](rectified())) < 1e-3


def test_rows_of_low_rank_keep_their_rank():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((ROWS, 400)) @ rng.standard_normal((400, FEATURES))
    assert pg.capacity(X, LABELS, precision=1).rank == 400


def test_a_repeated_image_is_still_the_same_row():
    X = rectified()
    X[41] = X[8]
    assert pg.capacity(X, LABELS, precision=1).conflicting_rows == [[8, 41]]


def test_capacity_is_that_of_exact_products():
    X = rectified()
    exact = pg.Population.from_blocks(np.array_split(X, 4, axis=1))  # Too narrow to be rounded.
    assert pg.capacity(X, LABELS).capacity == pytest.approx(
        pg.capacity(exact, LABELS).capacity, rel=1e-4
    )


def test_centred_rows_keep_their_neighbours_in_their_inner_products():
    X = rectified()
    X -= X.mean(0)
    from_products = pg.nearest_neighbors(pg.Population(X), 3)
    assert np.mean(from_products == pg.nearest_neighbors(X, 3)) > 0.99
