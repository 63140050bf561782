"""netCDF-4 files, as xarray and Brain-Score write them: named axes with coordinates."""

from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from popgeom.io import hdf5
from popgeom.io.container import Container, ContentError, Entry, Request, room_for

_SAMPLE_AXES = ("presentation", "trial", "trials", "sample", "samples")
_TIME_AXES = ("time", "time_bin")


def open_netcdf(path: Path, request: Request) -> Container:
    with path.open("rb") as file:
        if file.read(3) == b"CDF":
            raise ContentError("this is netCDF-3. Save it with to_netcdf(format='NETCDF4')")
    entries = {
        key: _entry(dataset)
        for key, dataset in hdf5.datasets(h5py.File(path, "r"))
        if not hdf5.text_attribute(dataset, "NAME").startswith("This is a netCDF dimension but not")
    }
    container = Container(entries)
    if any(entry.axes == ("event",) for entry in entries.values()):
        container.lacks = (
            "It lists single events, with no trials and no labels for them: count the events into "
            "an assembly of presentation × neuroid first"
        )
    return container


def _entry(dataset: h5py.Dataset) -> Entry:
    if dataset.is_scale and dataset.ndim == 1:
        axes: tuple[str, ...] = (dataset.name,)
    else:
        axes = tuple(axis[0].name if len(axis) else "" for axis in dataset.dims)
    axes = tuple(name.rpartition("/")[2] for name in axes)
    if dataset.dtype == "S1" and dataset.ndim == 2:
        return Entry(dataset.shape[:1], "text", partial(_joined_characters, dataset), axes[:1])
    stored = hdf5.entry_of(dataset)
    if stored.type in ("text", "object"):
        return Entry(stored.shape, stored.type, stored.load, axes, problem=stored.problem)
    return Entry(
        stored.shape,
        stored.type,
        partial(_decoded, dataset),
        axes,
        sample_axis=_place(axes, _SAMPLE_AXES),
        time_axis=_place(axes, _TIME_AXES) if len(axes) > 2 else None,
    )


def _place(axes: tuple[str, ...], names: tuple[str, ...]) -> int | None:
    return next((i for i, axis in enumerate(axes) if axis in names), None)


def _joined_characters(dataset: h5py.Dataset) -> NDArray[np.str_]:
    return np.array([b"".join(row).decode() for row in dataset[()]])


def _decoded(dataset: h5py.Dataset) -> NDArray[Any]:
    """By the CF conventions: fill values are NaN, and packed integers are scaled."""
    stored, attributes = hdf5.read(dataset), dataset.attrs
    fills = [
        fill
        for name in ("_FillValue", "missing_value")
        for fill in np.ravel(attributes.get(name, []))
    ]
    fills = [fill for fill in fills if not np.isnan(fill)]
    unsigned = hdf5.text_attribute(dataset, "_Unsigned") == "true" and stored.dtype.kind == "i"
    values = stored.view(stored.dtype.str.replace("i", "u")) if unsigned else stored
    if not (fills or "scale_factor" in attributes or "add_offset" in attributes):
        return values
    scale = float(np.ravel(attributes.get("scale_factor", 1))[0])
    offset = float(np.ravel(attributes.get("add_offset", 0))[0])
    decoded = room_for(stored.shape, stored.dtype if stored.dtype.kind == "f" else np.dtype(float))
    for rows in np.array_split(np.arange(len(stored)), 1 + stored.size // 4_000_000):
        decoded[rows] = np.where(
            np.isin(stored[rows], fills), np.nan, values[rows] * scale + offset
        )
    return decoded
