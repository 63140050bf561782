"""Populations: types, inner products, subsets and the stored format."""

import pickle

import numpy as np
import pytest

import popgeom as pg
from planted import clouds


def centred_gram(population):
    gram = population.__getstate__()["gram"]
    return gram - gram.mean(0) - gram.mean(1, keepdims=True) + gram.mean()


def expected_gram(X):
    centred = X.astype(float) - X.astype(float).mean(0)
    return centred @ centred.T


@pytest.mark.parametrize(
    "dtype",
    ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", ">f4", "longdouble"],
)
@pytest.mark.parametrize("layout", [np.asarray, np.asfortranarray, lambda X: X[::-1, ::-2]])
def test_every_real_type_and_layout_gives_the_same_products(dtype, layout):
    X = layout((np.random.default_rng(0).integers(0, 100, (130, 700)) / 3).astype(dtype))
    np.testing.assert_allclose(centred_gram(pg.Population(X)), expected_gram(X), atol=1e-8)


def test_every_finite_float16_is_read_exactly():
    values = np.arange(2**16, dtype=np.uint16).view(np.float16)
    X = np.sort(values[np.isfinite(values)]).reshape(-1, 32)
    for rows in np.split(X, 124):
        expected = expected_gram(rows)
        tolerance = 1e-12 * expected.max()
        np.testing.assert_allclose(centred_gram(pg.Population(rows)), expected, atol=tolerance)


def test_blocks_subsets_and_saving_keep_the_products(tmp_path):
    X, _ = clouds(4, 10, 5000)
    X += 1e6
    rows = [7, 3, 30, 31]
    pg.Population.from_blocks(np.array_split(X, 3, axis=1)).subset(rows).save(tmp_path / "p")
    loaded = pickle.loads(pickle.dumps(pg.Population.load(tmp_path / "p")))
    assert loaded.shape == (4, 5000)
    np.testing.assert_allclose(centred_gram(loaded), expected_gram(X[rows]), atol=1e-6)


def test_a_tall_array_is_held_without_a_copy(tmp_path):
    X = clouds(4, 10, 5)[0].astype(np.float32)
    population = pg.Population(X)
    assert np.shares_memory(population.features, X)
    population.subset(slice(3, 9)).save(tmp_path / "p.npz")
    np.testing.assert_array_equal(pg.Population.load(tmp_path / "p.npz").features, X[3:9])


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
def test_the_first_bad_value_and_the_count_are_named(dtype):
    X = np.ones((5, 9), dtype)
    X[1, 7], X[4, 2], X[4, 3] = np.inf, np.nan, -np.inf
    with pytest.raises(ValueError, match="3 NaN or infinite values, the first at row 1, column 7"):
        pg.Population(X)


def test_damaged_and_newer_files_are_refused(tmp_path):
    path = tmp_path / "p.npz"
    state = pg.Population(np.eye(3, 5)).__getstate__()
    for change, cause in [({"popgeom_population": 2}, "newer"), ({"offset": [1.0]}, "damaged")]:
        np.savez(path, **state | change)
        with pytest.raises(ValueError, match=rf"p\.npz.*{cause}"):
            pg.Population.load(path)
