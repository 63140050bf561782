"""Frozen dataclasses that are filled from a C++ struct or from JSON, field by field name."""

import math
from collections.abc import Callable, Mapping
from dataclasses import MISSING, dataclass, fields
from enum import Enum
from functools import cache, partial
from inspect import getmembers, isdatadescriptor
from types import NoneType, UnionType
from typing import (
    Any,
    ClassVar,
    Self,
    Union,
    dataclass_transform,
    get_args,
    get_origin,
    get_type_hints,
)

import numpy as np
from numpy.typing import NDArray

FloatArray = NDArray[np.float64]
IntArray = NDArray[np.int64]

_type_hints: Callable[[Any], dict[str, Any]] = cache(get_type_hints)


@dataclass_transform(frozen_default=True, eq_default=False, kw_only_default=True)
class Record:
    """Each subclass is a frozen dataclass, whose fields are given by keyword."""

    __dataclass_fields__: ClassVar[dict[str, Any]]

    def __init_subclass__(cls, kw_only: bool = True) -> None:
        super().__init_subclass__()
        dataclass(frozen=True, eq=False, kw_only=kw_only, repr=not hasattr(cls, "summary"))(cls)

    @classmethod
    def build(cls, source: Any, **given: Any) -> Self:
        """From a C++ struct, or from the result of `to_dict`.

        `given` supplies what the source lacks, such as `labels`, to every field of that name here
        and in nested records.
        """
        read = source.get if isinstance(source, Mapping) else partial(getattr, source)
        values = {}
        for name, hint in _field_types(cls).items():
            if (value := read(name, MISSING)) is not MISSING:
                values[name] = _convert(hint, value, given)
            elif name in given:
                values[name] = given[name]
        record = cls(**values)
        return record.named(given["labels"]) if "labels" in given else record

    def named(self, labels: list[Any]) -> Self:
        """With these in place of the numbers by which C++ knows the classes."""
        return self

    def to_dict(self) -> dict[str, Any]:
        """Plain values for strict JSON: a number that does not exist is None."""
        return {field.name: plain(getattr(self, field.name)) for field in fields(self)}


def _field_types(record: type[Record]) -> dict[str, Any]:
    hints = _type_hints(record)
    return {field.name: hints[field.name] for field in fields(record)}


def _convert(hint: Any, value: Any, given: dict[str, Any]) -> Any:
    if hint is float:
        return math.nan if value is None else float(value)
    if hint is type(value):
        return value
    origin, arguments = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        kinds = [kind for kind in arguments if kind is not NoneType]
        return value if value is None or len(kinds) > 1 else _convert(kinds[0], value, given)
    if hint in (FloatArray, IntArray):
        return np.array(value, dtype=np.float64 if hint == FloatArray else np.int64)
    if origin is list:
        return [_convert(arguments[0], item, given) for item in value]
    if origin is dict:
        items = value if isinstance(value, Mapping) else _struct_fields(value)
        return {key: _convert(arguments[1], item, given) for key, item in items.items()}
    if isinstance(hint, type) and issubclass(hint, Record):
        return value if isinstance(value, hint) else hint.build(value, **given)
    return plain(value)


def _struct_fields(struct: Any) -> dict[str, Any]:
    members = getmembers(type(struct), isdatadescriptor)
    return {name: getattr(struct, name) for name, _ in members if not name.startswith("_")}


def plain(value: Any) -> Any:
    """Lists, dictionaries, strings, finite numbers and None."""
    if isinstance(value, Record):
        return value.to_dict()
    if isinstance(value, Enum):
        return value.name
    if isinstance(value, np.ndarray) and value.dtype.kind == "f":
        return np.where(np.isfinite(value), value, np.array(None)).tolist()
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist())
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    return plain(_struct_fields(value)) if type(value).__module__ == "popgeom._core" else value
