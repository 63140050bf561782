"""NWB files: the spikes of the units table, counted in each row of a table of trials."""

import math
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from popgeom import _core
from popgeom._job import job
from popgeom.io import hdf5
from popgeom.io.container import Container, ContentError, Entry, Request
from popgeom.layouts.options import Layout, option

_MOST_BINS = 100_000
_NAN_MEANS = "A count is NaN where a trial lacks its time zero, or a unit was not being observed."


def open_nwb(path: Path, request: Request) -> Container:
    file, layout = h5py.File(path, "r"), request.layout
    units, trials = file.get("units"), file.get(f"intervals/{layout.trials}")
    container = Container({})
    if units is None or "spike_times" not in units:
        container.lacks = "It has no units table with spike times"
        return container
    if trials is not None:
        container.entries |= _columns(trials, "trials")
    container.entries |= _electrode_columns(units) | _columns(units, "units")
    if trials is None:
        container.lacks = (
            f"It has spike times of {len(units['id'])} units, but no table '{layout.trials}' to "
            "say when each trial was and what its label is"
        )
        if others := ", ".join(file.get("intervals", [])):
            container.lacks += (
                f". Its other intervals ({others}) serve with {option('trials', ...)}"
            )
        return container

    if (align := container.find(f"trials.{layout.align}")) is None:
        raise ContentError(
            f"its trials have no column '{layout.align}':\n{container.listing(container)}"
        )
    onsets = np.array(container[align], dtype=float)
    span = layout.time_range or _shared_span(container["trials.stop_time"] - onsets)
    if span is None:
        container.lacks = (
            f"Its trials differ widely in length after {layout.align}: say which seconds to count, "
            "as in --time-range 0 0.5 (time_range=(0, 0.5) in Python)"
        )
        return container
    start, (width, bins) = span[0], _bins(span, layout)
    counts = Entry(
        (len(onsets), len(units["id"]), bins),
        "float64",
        partial(_counts, units, onsets, start, width, bins),
        ("trials", "units", "time"),
        sample_axis=0,
        time_axis=2,
        nan_means=_NAN_MEANS,
    )
    centres = Entry.of(np.round(start + width * (np.arange(bins) + 0.5), 9), axes=("time",))
    container.entries = {"spikes": counts, "bin_centres": centres} | container.entries
    container.data_keys = ["spikes"]
    container.notes.append(
        f"Spikes were counted from {start:g} to {start + width * bins:g} s after {layout.align}"
        + (f", in bins of {width:g} s." if bins > 1 else ".")
    )
    return container


def _shared_span(lengths: NDArray[np.float64]) -> tuple[float, float] | None:
    """The same for all trials, as a class with longer trials would otherwise seem to fire more."""
    lengths = lengths[np.isfinite(lengths)]
    if len(lengths) == 0 or lengths.min() <= max(0, np.median(lengths) / 2):
        return None
    return 0.0, round(float(lengths.min()), 9)


def _bins(span: tuple[float, float], layout: Layout) -> tuple[float, int]:
    length = span[1] - span[0]
    if not 0 < length < math.inf:
        raise ContentError(f"the time range must end after it starts, which {span} does not")
    width = length if layout.bin_width is None else layout.bin_width
    if not length / _MOST_BINS <= width <= length * (1 + 1e-9):
        raise ContentError(
            f"bin_width is in seconds, and must cut the {length:g} s into 1 to {_MOST_BINS} bins"
        )
    return width, math.floor(length / width + 1e-6)


def _columns(table: h5py.Group, axis: str) -> dict[str, Entry]:
    """Those with one value a row. A ragged column has an index beside it."""
    entries = {}
    for name, column in table.items():
        if not isinstance(column, h5py.Dataset) or column.ndim != 1 or "target" in column.attrs:
            continue
        if f"{name}_index" in table:
            continue
        if h5py.check_ref_dtype(column.dtype):
            entry = Entry(column.shape, "text", partial(_referred_names, column), (axis,))
        else:
            entry = hdf5.entry_of(column, axes=(axis,))
        entries[f"{axis}.{name}"] = entry
    return entries


def _referred_names(column: h5py.Dataset) -> NDArray[np.str_]:
    return np.array([column.file[reference].name.rpartition("/")[2] for reference in column[()]])


def _electrode_columns(units: h5py.Group) -> dict[str, Entry]:
    """Each unit takes the values, such as the location, of its first electrode."""
    if "electrodes" not in units:
        return {}
    rows = hdf5.read(units["electrodes"])
    if "electrodes_index" in units:
        lists = _ragged(units, "electrodes")
        if min(map(len, lists), default=0) == 0:
            return {}
        rows = np.array([electrodes[0] for electrodes in lists])
    table = units.file[units["electrodes"].attrs["table"]]
    return {
        key: Entry(rows.shape, entry.type, partial(_picked, entry, rows), entry.axes)
        for key, entry in _columns(table, "units").items()
    }


def _picked(entry: Entry, rows: NDArray[Any]) -> Any:
    return entry.load()[rows]


def _ragged(table: h5py.Group, name: str, dtype: Any = None) -> list[NDArray[Any]]:
    values = np.ascontiguousarray(hdf5.read(table[name]), dtype)
    return np.split(values, hdf5.read(table[f"{name}_index"]).astype(np.intp))[:-1]


def _counts(
    units: h5py.Group, onsets: NDArray[np.float64], start: float, width: float, bins: int
) -> NDArray[np.float64]:
    times = _ragged(units, "spike_times", float)
    observed = [np.empty(0)] * len(times)
    if "obs_intervals" in units:
        observed = [intervals.ravel() for intervals in _ragged(units, "obs_intervals", float)]
    with job(None, False, "Counting spikes") as work:
        try:
            counts = _core.count_spikes(times, observed, onsets, start, width, bins, work)
        except ValueError as error:
            raise ContentError(error) from None
    return counts.reshape(len(onsets), len(times), bins)
