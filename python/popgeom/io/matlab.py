"""MATLAB files up to version 7, which SciPy reads."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
from scipy.io import matlab

from popgeom._arrays import as_array
from popgeom.io.container import Container, Entry, Request
from popgeom.io.nested import MATLAB_OBJECT, entries_of


def open_matlab(path: Path, request: Request) -> Container:
    with path.open("rb") as file:
        if matlab.matfile_version(file)[0] == 2:
            from popgeom.io.matlab_hdf5 import variables_in

            return Container(entries_of(variables_in(path), ""))
        with warnings.catch_warnings():
            # SciPy gives all of MATLAB's own objects one name, and warns of the duplicates.
            warnings.simplefilter("ignore", matlab.MatReadWarning)
            variables = matlab.loadmat(file)
    named = {name: _plain(v) for name, v in variables.items() if not name.startswith("__")}
    return Container(entries_of(named, ""))


def _plain(value: Any) -> Any:
    """Structs become dictionaries, and cell and struct arrays lists."""
    if isinstance(value, matlab.MatlabOpaque | matlab.MatlabFunction):
        return Entry.unreadable((), MATLAB_OBJECT)
    if hasattr(value, "toarray") and value.dtype.kind != "c":
        return Entry(value.shape, value.dtype.name, lambda: as_array(value))
    if not isinstance(value, np.ndarray):
        return None
    if value.dtype.names:
        fields = {name: [_plain(x) for x in value[name].ravel("F")] for name in value.dtype.names}
        return {name: items[0] for name, items in fields.items()} if value.size == 1 else fields
    if value.dtype.kind == "O":
        return [_plain(item) for item in value.ravel("F")]
    # The rows of a character matrix are padded with spaces.
    return np.char.rstrip(value, " ") if value.dtype.kind == "U" and value.size > 1 else value
