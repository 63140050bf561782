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
    (before, after), notes = pg.io.read_all([f"{path}:first", f"{path}:third"])
    assert_array_equal(before.X, X)
    assert_array_equal(after.X, 2 * X)
    assert_array_equal(after.labels, Y)
    assert ((before.name, after.name), notes) == (("first", "third"), [])


@pytest.mark.parametrize("labels", [None, "digit", "y.npy", "a.npz:digit"])
def test_a_file_without_labels_takes_the_others(tmp_path, monkeypatch, labels):
    monkeypatch.chdir(tmp_path)
    np.savez("a.npz", X=X, digit=Y)
    np.save("b.npy", X.T)
    np.save("y.npy", Y[:, None].astype(float))
    (before, after), notes = pg.io.read_all(["a.npz", "b.npy"], labels)
    assert_array_equal(after.X, X)
    assert_array_equal(after.labels, Y)
    assert (before.name, after.name) == ("a", "b")
    assert "transposed" in notes[-1]


def test_files_must_agree_on_the_labels(tmp_path):
    np.savez(tmp_path / "a.npz", X=X, labels=Y)
    np.savez(tmp_path / "b.npz", X=X, labels=Y[::-1])
    with pytest.raises(ValueError, match=r"a and b disagree on the labels: 8 differ.* row 0"):
        pg.io.read_all([tmp_path / "a.npz", tmp_path / "b.npz"])
