"""From the user's labels to class numbers, and back."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from popgeom import _core

Label = str | int | float


@dataclass(frozen=True)
class Labels:
    """Row i has the label `names[codes[i]]`. Names are sorted, as per-class results are."""

    names: list[Label]
    codes: NDArray[np.intp]

    @classmethod
    def of(cls, labels: Any) -> "Labels":
        if isinstance(labels, Labels):
            return labels
        values = _plain_values(as_vector(labels))
        names, codes = np.unique(values, return_inverse=True)
        return cls(names.tolist(), codes)

    @property
    def values(self) -> NDArray[Any]:
        """The label of each row."""
        return np.array(self.names)[self.codes]

    @property
    def classes(self) -> _core.Classes:
        return _core.Classes(self.codes)


def as_vector(labels: Any) -> NDArray[Any]:
    if labels is None:
        raise ValueError("labels are needed: one for each row of the data")
    if isinstance(labels, Labels):
        return labels.values
    if isinstance(labels, list | tuple) and any(isinstance(item, str) for item in labels):
        # NumPy would spell a NaN among strings as the class "nan".
        labels = np.array(labels, dtype=object)
    values = np.asarray(labels.detach().cpu() if hasattr(labels, "detach") else labels)
    if sum(side > 1 for side in values.shape) > 1:
        raise ValueError(f"labels must be one for each row, not a table of shape {values.shape}")
    return values.ravel()


def _plain_values(values: NDArray[Any]) -> NDArray[Any]:
    """Strings, or numbers with whole floats as integers."""
    if values.dtype.kind == "O":
        known = [isinstance(item, str | bytes | int | float | np.generic) for item in values]
        _require_present(np.array([not ok or x != x for ok, x in zip(known, values, strict=True)]))
        values = np.array(values.tolist())
    if values.dtype.kind == "S":
        return np.char.decode(values, "utf-8")
    if values.dtype.kind == "f":
        _require_present(~np.isfinite(values))
        whole = np.all((values == np.round(values)) & (np.abs(values, dtype=float) < 2**63))
        return values.astype(np.int64) if whole else values
    return values if values.dtype.kind in "biuU" else np.array([str(item) for item in values])


def _require_present(missing: NDArray[np.bool_]) -> None:
    if missing.any():
        raise ValueError(
            f"{missing.sum()} of the labels are missing or neither numbers nor strings, "
            f"the first at row {missing.argmax()} (counting from 0)"
        )
