"""Entries for the dictionaries and lists of arrays that MATLAB, PyTorch and JSON files hold."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from popgeom._arrays import BFLOAT16
from popgeom.io.container import Entry, room_for, type_name

MATLAB_OBJECT = (
    "a string, categorical or table object can be read by MATLAB alone. Save labels as "
    "cellstr(labels), and a table with writetable"
)
_PADDED = "Its trials differ in length: keep to the time they share with --time-range."


def entries_of(value: Any, key: str) -> dict[str, Entry]:
    """A field's key is "outer.inner". Lone strings and numbers get no entry."""
    if isinstance(value, Entry):
        return {key: value}
    if isinstance(value, np.ndarray):
        return {key: Entry.of(value)}
    if isinstance(value, list) and value:
        if all(isinstance(item, Mapping) and item.keys() == value[0].keys() for item in value):
            value = {name: [item[name] for item in value] for name in value[0]}
        elif (entry := _as_one_array(value)) is not None:
            return {key: entry}
        else:
            value = dict(enumerate(value))
    if not isinstance(value, Mapping):
        return {}
    named = ((f"{key}.{name}" if key else str(name), item) for name, item in value.items())
    return {name: entry for inner, item in named for name, entry in entries_of(item, inner).items()}


def _as_one_array(items: Sequence[Any]) -> Entry | None:
    """The list's items lie along a new first axis."""
    items = [_plain(item) for item in items]
    if all(item is None or isinstance(item, str) for item in items):
        return Entry.of(np.array([item or "" for item in items]))
    if all(item is None or isinstance(item, int | float) for item in items):
        return Entry.of(np.array([np.nan if item is None else item for item in items]))
    if all(item is None or isinstance(item, str | int | float) for item in items):
        return Entry.of(np.array(["" if item is None else _spelled(item) for item in items]))
    if not all(
        isinstance(x, np.ndarray) and type_name(x.dtype) not in ("text", "object") for x in items
    ):
        return None
    if all(item.shape == items[0].shape and item.size == max(item.shape) for item in items):
        items = [item.ravel() for item in items]
    types = {item.dtype for item in items}
    if len({item.ndim for item in items}) > 1 or (BFLOAT16 in types and len(types) > 1):
        return None
    sides = np.array([item.shape for item in items])
    uneven = int(np.count_nonzero(np.ptp(sides, axis=0)))
    if uneven > 1 or (uneven and BFLOAT16 in types):
        return None
    shape = (len(items), *sides.max(axis=0).tolist())
    dtype = np.result_type(*types, np.float32) if uneven else np.result_type(*types)
    load = partial(_stacked, items, shape, dtype)
    return Entry(shape, type_name(dtype), load, listed=True, nan_means=_PADDED if uneven else "")


def _plain(item: Any) -> Any:
    """A cell that holds one value becomes that value, and an empty one None."""
    if isinstance(item, list) and item and (entry := _as_one_array(item)) is not None:
        item = entry.load()
    if (
        isinstance(item, np.ndarray)
        and item.dtype.kind in "biufU"
        and max(item.shape, default=1) <= 1
    ):
        return item.item() if item.size else None
    return item


def _spelled(item: str | float) -> str:
    return item if isinstance(item, str) else f"{item:.15g}"


def _stacked(items: Sequence[NDArray[Any]], shape: tuple[int, ...], dtype: Any) -> NDArray[Any]:
    stack = room_for(shape, dtype)
    for place, item in zip(stack, items, strict=True):
        if item.shape != place.shape:
            place[...] = np.nan
        place[tuple(map(slice, item.shape))] = item
    return stack
