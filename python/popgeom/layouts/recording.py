"""One array, with what is known about its axes."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from popgeom._labels import Labels

Vector = NDArray[Any]


@dataclass(frozen=True, kw_only=True)
class Recording:
    name: str
    values: Any  # An array, or a Population that holds only inner products.
    # One for each sample.
    labels: Vector | None = None
    split_by: Vector | None = None
    rows: Vector | None = None  # Those to keep: a mask or indices.
    # One for each unit.
    unit_groups: Vector | None = None
    units: Vector | None = None
    # One for each time bin.
    times: Vector | None = None
    # Where the format itself tells.
    sample_axis: int | None = None
    time_axis: int | None = None


def require_same_labels(first: str, labels: Labels, second: str, others: Labels, hint: str) -> None:
    """Representations of the same samples have the same label in each row."""
    if len(labels.codes) != len(others.codes):
        difference = f"one has {len(labels.codes)} labels and the other {len(others.codes)}"
    else:
        ours, theirs = labels.values.astype(str), others.values.astype(str)
        differs = ours != theirs
        if not differs.any():
            return
        row = differs.argmax()
        difference = (
            f"{differs.sum()} differ, the first at row {row} (counting from 0), which is "
            f"'{ours[row]}' in one and '{theirs[row]}' in the other"
        )
    raise ValueError(f"{first} and {second} disagree on the labels: {difference}. {hint}")
