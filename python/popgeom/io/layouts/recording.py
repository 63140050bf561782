"""One array, with what is known about its axes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from popgeom._base.arrays import as_indices
from popgeom._base.labels import Labels, is_missing

Vector = NDArray[Any]


class Caution(str):
    """A note on a change that the user did not ask for. Results with no notes warn of it."""


@dataclass(frozen=True)
class Steps:
    """The same samples and features at each step of training."""

    names: Sequence[str]
    times: Sequence[float | None]
    values: Sequence[Any]  # Each is samples × features, or a Population.

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.values[0].shape)


@dataclass(eq=False, kw_only=True)
class Recording:
    name: str
    values: Any  # An array, Steps, or a Population that holds only inner products.
    file: str = ""
    group: str | None = None  # The condition or pooling that a network's layer belongs to.
    # One for each sample.
    labels: Vector | None = None
    split_by: Vector | None = None
    blocks: Vector | None = None
    variables: Mapping[str, Any] = field(default_factory=dict)  # Such as each row's fold.
    independent: bool = False  # Every row stands alone, so their order means nothing.
    rows: Vector | None = None  # Those to keep: a mask or indices.
    # One for each unit.
    unit_groups: Vector | None = None
    units: Vector | None = None
    feature_names: Vector | None = None
    # One for each time bin.
    times: Vector | None = None
    time_unit: str | None = None
    # Where the format itself tells.
    sample_axis: int | None = None
    time_axis: int | None = None
    nan_means: str = ""
    is_cut: bool = False  # From a continuous recording, which the user's time axis describes.


def in_time_order(recording: Recording, onsets: Vector, notes: list[str]) -> Recording:
    """Blocks are told from the order of the labels, which a table sorted by label would hide."""
    order, timed = np.arange(len(onsets)), np.flatnonzero(np.isfinite(onsets))
    order[timed] = timed[np.argsort(onsets[timed], kind="stable")]
    if np.all(np.diff(order) > 0):
        return recording

    def ordered(name: str, values: Any) -> Any:
        require_length(values, len(order), name, f"trials of {recording.name}")
        return None if values is None else values[order]

    described = ("values", "labels", "split_by", "blocks")
    changes = {name: ordered(name, getattr(recording, name)) for name in described}
    changes["variables"] = {name: ordered(name, own) for name, own in recording.variables.items()}
    if recording.rows is not None:
        changes["rows"] = np.isin(order, as_indices(recording.rows, len(order)))
    notes.append("The trials were put in order of time, and rows are counted in that order.")
    return replace(recording, **changes)


def require_length(values: Vector | None, length: int, name: str, things: str) -> None:
    if values is not None and len(values) != length:
        raise ValueError(f"{name} has {len(values)} values for the {length} {things}")


def require_same_labels(first: str, labels: Vector, second: str, others: Vector, hint: str) -> None:
    """Representations of the same samples have the same label in each row."""
    if len(labels) != len(others):
        difference = f"one has {len(labels)} labels and the other {len(others)}"
    else:
        ours, theirs = _spelled(labels), _spelled(others)
        differs = ours != theirs
        if not differs.any():
            return
        row = differs.argmax()
        difference = (
            f"{differs.sum()} differ, the first at row {row} (counting from 0), which is "
            f"'{ours[row]}' in one and '{theirs[row]}' in the other"
        )
    raise ValueError(f"{first} and {second} disagree on the labels: {difference}. {hint}")


def _spelled(labels: Vector) -> Vector:
    """1, 1.0 and "1" are one label."""
    present = ~is_missing(labels)
    text = np.full(len(labels), "", dtype=object)
    text[present] = Labels.of(labels[present]).values.astype(str)
    return text
