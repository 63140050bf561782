"""How representations lie along an axis: layers in order, areas side by side, or time courses."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from dataclasses import field
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

import numpy as np

from popgeom._base.record import FloatArray
from popgeom._base.text import readable, some_of
from popgeom.measures.capacity.findings import Finding
from popgeom.report.chart import Line, Panel, time_axis
from popgeom.report.result import Result

if TYPE_CHECKING:
    from popgeom.measures.analysis.result import Representation
    from popgeom.measures.readout.series import Member

One = TypeVar("One", bound="Representation | Member")
Read = Callable[["Representation"], tuple[float, float]]


class Along(Result, Generic[One]):
    """A result whose representations each have a `name`, `time`, `group` and `apart`."""

    representations: Sequence[One]
    findings: list[Finding] = field(default_factory=list)
    time_unit: str | None = None
    notes: list[str] = field(default_factory=list)  # What was done to the data on the way in.

    def __getitem__(self, key: str | int) -> One:
        """One representation, by name or by position."""
        if not isinstance(key, str):
            return self.representations[operator.index(key)]
        named = {one.name: one for one in self.representations}
        if key not in named:
            choices = some_of(list(named), 20)
            raise KeyError(f"there is no representation {key}: choose from {choices}")
        return named[key]


class Curve(NamedTuple):
    name: str
    x: FloatArray
    members: list[Representation]

    def line(self, read: Read, look: str, apart: bool | None = None) -> Line:
        """Of those that are `apart`, or are not, or of all. `read` gives a value and its error."""
        pairs = [
            read(one) if apart in (None, one.apart) else (np.nan, np.nan) for one in self.members
        ]
        return Line.of(self.name, pairs, look, self.x)


class Course(NamedTuple):
    curves: list[Curve]
    ticks: list[str] | None  # The names of the places 0, 1, 2, …; None on an axis of time.
    x_label: str
    joined: bool  # Files, areas and conditions have no order, so no line joins them.

    @classmethod
    def of(cls, result: Along[Any]) -> Course:
        every = list(result.representations)
        groups: dict[str, list[Representation]] = {}
        for one in sorted(every, key=lambda one: one.time or 0):
            groups.setdefault(one.group or "True labels", []).append(one)
        if len(every) > 1 and all(one.time is not None for one in every):
            curves = [
                Curve(n, np.array([one.time for one in some]), some) for n, some in groups.items()
            ]
            return cls(curves, None, time_axis(result.time_unit), True)
        layers = {tuple(_without(one.group, one.name) for one in some) for some in groups.values()}
        if len(layers) == 1 and len(groups) < len(every):
            names, joined = layers.pop(), len(groups) > 1 or result.options.get("ordered", True)
        else:
            names, joined, groups = tuple(one.name for one in every), False, {"True labels": every}
        x = np.arange(float(len(names)))
        ticks = readable(names) if len(every) > 1 else [""]
        return cls(
            [Curve(n, x, some) for n, some in groups.items()], ticks, "", joined and len(x) > 2
        )

    def panel(self, title: str, unit: str, read: Read, more: Sequence[Line] = ()) -> Panel:
        look = "marked" if self.joined else "points"
        lines = [curve.line(read, look, False) for curve in self.curves]
        lines += [curve.line(read, "apart", True) for curve in self.curves]
        return Panel(
            title=title, x_label=self.x_label, y_label=unit, lines=[*more, *lines], ticks=self.ticks
        )


def _without(group: str | None, name: str) -> str:
    return ", ".join(part for part in name.split(", ") if part not in (group or "").split(", "))
