"""Two files that hold the same samples."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import popgeom as pg
from planted import clouds

X, Y = clouds(3, 4, 5)


def test_keys_of_one_file(tmp_path):
    path = tmp_path / "passes.npz"
    np.savez_compressed(path, first=X, third=np.asfortranarray(2 * X), labels=Y)
    pair = pg.io.read_pair(f"{path}:first", f"{path}:third")
    assert_array_equal(pair.before, X)
    assert_array_equal(pair.after, 2 * X)
    assert_array_equal(pair.labels, Y)
    assert (pair.names, pair.notes) == (("first", "third"), [])


@pytest.mark.parametrize("labels", [None, "digit", "y.npy", "a.npz:digit"])
def test_a_file_without_labels_takes_the_others(tmp_path, monkeypatch, labels):
    monkeypatch.chdir(tmp_path)
    np.savez("a.npz", X=X, digit=Y)
    np.save("b.npy", X.T)
    np.save("y.npy", Y[:, None].astype(float))
    pair = pg.io.read_pair("a.npz", "b.npy", labels)
    assert_array_equal(pair.after, X)
    assert_array_equal(pair.labels, Y)
    assert pair.names == ("a", "b")
    assert "transposed" in pair.notes[-1]


def test_files_must_agree_on_the_labels(tmp_path):
    np.savez(tmp_path / "a.npz", X=X, labels=Y)
    np.savez(tmp_path / "b.npz", X=X, labels=Y[::-1])
    with pytest.raises(ValueError, match=r"a and b disagree on the labels: 8 differ.* row 0"):
        pg.io.read_pair(tmp_path / "a.npz", tmp_path / "b.npz")
