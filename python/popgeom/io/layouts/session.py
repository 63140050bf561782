"""A recording on its way to representations: its windows of time, and the rows and units kept."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from popgeom import _core
from popgeom._base.arrays import as_indices, typed
from popgeom._base.labels import Labels, as_vector, is_missing
from popgeom._base.options import option
from popgeom.io.layouts.axes import oriented
from popgeom.io.layouts.options import Layout
from popgeom.io.layouts.recording import Recording, Steps, Vector, require_length

Indices = NDArray[np.intp]


@dataclass(frozen=True)
class Window:
    values: Any  # Samples × features, or a Population that holds only inner products.
    name: str | None = None
    time: float | None = None


@dataclass(eq=False, kw_only=True)
class Session(Recording):
    """Nothing is copied to drop a row or a unit: only `rows` and `units` shrink.

    The vectors that describe rows or units go on describing all of them, kept or not.
    """

    windows: list[Window]
    rows: Indices
    units: Indices
    labels: Vector
    # Among sessions of the same samples, a unit has one id in all that have it.
    feature_ids: Indices = field(default_factory=lambda: np.arange(0))

    @classmethod
    def of(cls, given: Recording, layout: Layout, job: _core.Job, notes: list[str]) -> "Session":
        recording, name = oriented(given, layout, notes), given.name
        samples, features = recording.values.shape[:2]
        require_length(recording.split_by, samples, "split_by", f"samples of {name}")
        require_length(recording.unit_groups, features, "unit_groups", f"units of {name}")
        require_length(recording.blocks, samples, "blocks", f"samples of {name}")
        own: dict[str, Any] = {
            "rows": _kept(recording.rows, samples, "rows", name, layout.rows, notes),
            "units": _kept(recording.units, features, "units", name, layout.units, notes),
            "windows": _windows(recording, layout, job, notes),
        }
        return cls(**vars(recording) | own)

    def blocks_of(self, rows: Indices) -> _core.Blocks:
        if self.blocks is None:
            return _core.Blocks([], self.independent)
        if is_missing(as_vector(self.blocks[rows])).any():
            raise ValueError("every row needs a block, and some of the blocks are missing")
        return _core.Blocks(Labels.of(self.blocks[rows]).codes.tolist(), self.independent)


def _kept(
    selection: Any, count: int, kind: str, name: str, criteria: Any, notes: list[str]
) -> Indices:
    if selection is None:
        return np.arange(count)
    if getattr(selection, "dtype", None) == np.bool_:
        require_length(selection, count, f"the choice of {kind}", f"{kind} of {name}")
    kept = np.unique(as_indices(selection, count))
    if len(kept) == 0:
        raise ValueError(f"none of the {count} {kind} of {name} is chosen")
    words = [criteria] if isinstance(criteria, str) else criteria
    stated = isinstance(words, list | tuple) and isinstance(words[0], str)
    how = f": those with {' and '.join(words)}" if stated else ", by a list that was given"
    notes.append(f"{len(kept)} of the {count} {kind} of {name} were chosen{how}.")
    return kept


def _windows(
    recording: Recording, layout: Layout, job: _core.Job, notes: list[str]
) -> list[Window]:
    if recording.times is None:
        if layout.window != 1 or layout.step is not None:
            raise ValueError(f"window and step need {option('time_axis', ...)}")
        if isinstance(steps := recording.values, Steps):
            return list(map(Window, steps.values, steps.names, steps.times))
        return [Window(recording.values)]
    values, times = recording.values, recording.times.tolist()
    window = layout.window
    step = window if layout.step is None else layout.step
    if not all(isinstance(size, int | np.integer) for size in (window, step)):
        raise ValueError(f"window and step are whole numbers of bins, not {window!r} and {step!r}")
    if window == 1 and step >= 1:
        sums = np.moveaxis(values, 2, 0)[::step]
    else:
        sums = _core.window_sums(*typed(values), window, step, job).reshape(-1, *values.shape[:2])
        left_over = len(times) - window - (len(sums) - 1) * step
        notes.append(
            f"{recording.name} was summed over "
            + (f"windows of {window} bins, {step} apart" if len(sums) > 1 else f"{window} bins")
            + (f"; the last {left_over} fill no window." if left_over else ".")
        )
    if len(sums) == 1:
        return [Window(sums[0])]
    spans = [(times[i * step], times[i * step + window - 1]) for i in range(len(sums))]
    return [
        Window(matrix, f"t={first:.10g}" + f"..{last:.10g}" * (window > 1), (first + last) / 2)
        for matrix, (first, last) in zip(sums, spans, strict=True)
    ]
