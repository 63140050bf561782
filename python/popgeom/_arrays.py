"""From whatever holds the user's numbers to an array that C++ reads in place."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from popgeom import _core

# NumPy has no bfloat16. This type carries its bits through slicing, saving and memory maps.
BFLOAT16 = np.dtype([("bfloat16", np.uint16)])


def as_array(data: Any) -> NDArray[Any]:
    """Real numbers as a NumPy array, with no copy where C++ can read them as they are."""
    torch = sys.modules.get("torch")
    if torch is not None and isinstance(data, torch.Tensor):
        data = data.detach().cpu()
        if data.dtype == torch.bfloat16:
            data = data.view(torch.uint16).numpy().view(BFLOAT16)
    if np.ma.is_masked(data):
        raise ValueError("the data have masked entries: drop or fill them first")
    array = np.asarray(data)
    if array.dtype == BFLOAT16:
        return array
    if array.dtype.kind == "b":
        return array.view(np.uint8)
    if array.dtype.kind not in "iuf":
        raise ValueError(f"the data must be real numbers, not {array.dtype.name}")
    readable = np.float64 if array.itemsize > 8 else array.dtype.newbyteorder("=")
    return np.require(array, readable, "A")


def as_matrix(data: Any) -> NDArray[Any]:
    """Samples × features."""
    array = as_array(data)
    if array.ndim > 0 and array.size == 0:
        raise ValueError(f"the input is empty: its shape is {array.shape}")
    if array.ndim != 2:
        raise ValueError(f"the data must be samples × features, not of shape {array.shape}")
    return array


def borrow(matrix: NDArray[Any]) -> _core.Population:
    """A population that reads the result of `as_matrix` where it lies."""
    if matrix.dtype == BFLOAT16:
        return _core.Population.borrow(matrix.view(np.uint16), _core.ElementType.bfloat16)
    return _core.Population.borrow(matrix, _core.ElementType[matrix.dtype.name])


def as_indices(selection: Any, count: int) -> NDArray[np.intp]:
    """The positions that a slice, a mask or a list of indices picks out of `count`."""
    try:
        return np.ravel(np.arange(count)[selection])
    except IndexError as error:
        raise ValueError(str(error)) from None
