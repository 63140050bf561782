"""The measures that an analysis adds on request, and their sections of its page."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from importlib import import_module
from typing import TYPE_CHECKING

from popgeom.measures.analysis.course import Course, Read
from popgeom.measures.calls import Further, Track
from popgeom.measures.capacity.errors import MONTE_CARLO, SAMPLING
from popgeom.measures.options import FURTHER
from popgeom.report.chart import Chart
from popgeom.report.document import Block, Plot, Section, stacked

if TYPE_CHECKING:
    from popgeom.measures.analysis.result import Analysis, Representation


def further_names(also: str | Sequence[str]) -> list[str]:
    words = ",".join([also] if isinstance(also, str) else also).replace("-", "_")
    names = words.replace(",", " ").split()
    if unknown := [name for name in names if name not in (*FURTHER, "all")]:
        raise ValueError(f"also takes all or any of {', '.join(FURTHER)}; not {unknown[0]}")
    return [name for name in FURTHER if name in names or "all" in names]


def further_measure(name: str) -> Further:
    module, _, member = FURTHER[name].partition(":")
    found: Further = getattr(import_module(f"popgeom.measures.{module}"), member)
    return found


def further_section(name: str, result: Analysis, best: Representation) -> tuple[Section, list[str]]:
    """Its figures are of `best`, and its table and tracks of all. Also any findings of its own."""
    measure, every, file = further_measure(name), result.representations, name.replace("_", "-")
    if measure.section is not None:
        return measure.section(every)
    own, where = best.further[name].describe(), f"In {best.name}: " * (len(every) > 1)
    blocks: list[Block] = [where + " ".join(own.findings)]
    if len(every) > 1 and any(math.isfinite(_read(name, t)(best)[0]) for t in measure.tracks):
        panels = [Course.of(result).panel(t.title, t.unit, _read(name, t)) for t in measure.tracks]
        blocks.append(Chart(name=f"{file}-across", caption=measure.caption, panels=panels).plot())
    for index, plot in enumerate(own.plots()):
        own_file = f"{file}-{plot.name}" if index else file
        blocks.append(Plot(own_file, where + plot.caption, plot.draw))
    tables = {one.name: one.further[name].describe().tables()[0] for one in every}
    blocks.append(replace(stacked(tables, best.name), name=file))
    return Section(own.title, blocks, own.methods[:1], True), []


def _read(name: str, track: Track) -> Read:
    def read(one: Representation) -> tuple[float, float]:
        found, field = one.further[name], track.read
        if not isinstance(field, str):
            return field(found)
        errors = SAMPLING if hasattr(found, f"{field}_se") else MONTE_CARLO
        return getattr(found, field), errors.of(found, field)

    return read
