"""Conditions on rows or units, such as "quality=good", "area=V4,IT" and "snr>2"."""

import operator
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_TRUTHS = {"true": "1", "false": "0"}


@dataclass(frozen=True)
class Condition:
    key: str
    relation: str
    value: str

    @classmethod
    def parse(cls, text: str) -> "Condition":
        if not (match := re.fullmatch(r"\s*(.+?)\s*(<=|>=|!=|==?|<|>)\s*(.+?)\s*", text)):
            raise ValueError(f"'{text}' is no condition: write KEY=VALUE, KEY!=VALUE or KEY>NUMBER")
        return cls(*match.groups())

    def holds(self, values: NDArray[Any]) -> NDArray[np.bool_]:
        try:
            if self.relation in _ORDERINGS:
                bound = self._number(self.value, values.dtype)
                return np.asarray(_ORDERINGS[self.relation](values.astype(float), bound))
            wanted: list[Any] = [word.strip() for word in self.value.split(",")]
            if values.dtype.kind in "biuf":
                wanted = [self._number(word, values.dtype) for word in wanted]
            else:
                values = values.astype(str)
        except (TypeError, ValueError):
            raise ValueError(f"{self} compares numbers with text") from None
        if absent := [word for word in wanted if word not in values]:
            some = ", ".join(map(str, np.unique(values)[:20]))
            raise ValueError(f"{self.key} is never {absent[0]}: its values include {some}")
        return np.isin(values, wanted, invert=self.relation == "!=")

    @staticmethod
    def _number(word: str, dtype: np.dtype[Any]) -> float:
        """Rounded as the stored values were, so that 0.1 equals a float32's 0.1."""
        number = float(_TRUTHS.get(word.lower(), word))
        return float(dtype.type(number)) if dtype.kind == "f" else number

    def __str__(self) -> str:
        return f"{self.key}{self.relation}{self.value}"


def conditions_in(selection: Any) -> list[Condition]:
    """None if the selection is a mask or indices."""
    texts = [selection] if isinstance(selection, str) else selection
    if isinstance(texts, Sequence) and all(isinstance(text, str) for text in texts):
        return [Condition.parse(text) for text in texts]
    return []
