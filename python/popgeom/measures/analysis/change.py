"""A change in capacity and its causes, for analyses and comparisons alike."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from dataclasses import fields, replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from popgeom import _core
from popgeom._base.record import FloatArray, Record
from popgeom.measures.capacity.errors import Errors
from popgeom.report import style
from popgeom.report.document import Block, Plot, Section, Table

if TYPE_CHECKING:
    from popgeom.measures.analysis.result import Representation

CAUSES = [
    ("Radius", "due_to_radius", style.BLUE),
    ("Dimension", "due_to_dimension", style.ORANGE),
    ("Utility", "due_to_utility", style.GREEN),
    ("Correlations and the rest", "due_to_correlation", style.PALE),
]
# What the page says, and what its methods say, by whether the split is exact.
_EXPLANATIONS = {
    False: (
        "Capacity rises when classes shrink, when they flatten into fewer dimensions, or when they "
        "become less alike. The first two parts are what ideal balls would gain from the measured "
        "change in radius and in dimension. The last is the remainder, and not a measurement of "
        "correlations alone.",
        "A change in joint capacity was split into the parts that the ball formula (Chung et al., "
        "2018) assigns to radius and to dimension, and a remainder that includes correlations.",
    ),
    True: (
        "Capacity rises when classes shrink, when they flatten into fewer dimensions, or when the "
        "readout makes more use of their shape (utility). These three are those of joint geometry, "
        "which give capacity exactly, so nothing is left over.",
        "A change in joint capacity was split exactly by the identity capacity = utility × (1 + "
        "1/radius²) / dimension, in proportion to each factor's change in logarithm.",
    ),
}
_MOST_PANELS = 12


class Change(Record):
    """After less before, with the difference's own errors. The `due_to` parts sum to `capacity`."""

    capacity: float
    capacity_se: float = math.nan
    capacity_mc_se: float
    mean_field_capacity: float
    mean_field_capacity_se: float = math.nan
    mean_field_capacity_mc_se: float
    radius: float
    radius_se: float = math.nan
    radius_mc_se: float
    dimension: float
    dimension_se: float = math.nan
    dimension_mc_se: float
    center_correlation_abs: float = math.nan
    center_correlation_abs_se: float = math.nan
    due_to_radius: float
    due_to_dimension: float
    due_to_correlation: float
    due_to_utility: float = 0
    exact: bool = False  # The parts are those of joint geometry, and not those of ideal balls.


def with_exact_causes(one: Representation, baseline: Representation) -> Representation:
    """Both have their joint geometry. Single points have none, and keep the split that they had."""
    shapes = (each.joint_geometry for each in (baseline, one))
    causes = _core.causes_of_change(
        *(_core.JointShape(shape.radius, shape.dimension, shape.utility) for shape in shapes)
    )
    if one.change is None or causes is None:
        return one
    parts = {field: getattr(causes, field, 0.0) for _, field, _ in CAUSES}
    return replace(one, change=replace(one.change, exact=True, **parts))


class Steps(NamedTuple):
    """One panel of changes: each has a place, and a name. The baseline's is None."""

    title: str
    x: FloatArray
    changes: Sequence[tuple[str, Change | None]]


def change_section(
    first: str, panels: Sequence[Steps], clear: Collection[str], errors: Errors,
    ticks: list[str] | None, x_label: str = "",
) -> Section:  # fmt: skip
    """Causes are given only for the changes named in `clear`."""
    steps = [(name, change) for panel in panels for name, change in panel.changes if change]
    kinds = sorted({c.exact for _, c in steps if math.isfinite(c.capacity)}) or [False]
    used = {"due_to_utility": True in kinds, "due_to_correlation": False in kinds}
    causes = [cause for cause in CAUSES if used.get(cause[1], True)]
    rows = [
        {"from": first, "to": name}
        | {one.name: getattr(change, one.name) for one in fields(Change)}
        for name, change in steps
    ]
    shown = [
        {"To": name, "Δ joint capacity": errors.cell(change, "capacity")}
        | {
            f"From {cause.lower()}": getattr(change, field) if name in clear else None
            for cause, field, _ in causes
        }
        | {
            f"Δ {measure}": errors.cell(change, measure)
            for measure in ("radius", "dimension")
            if False in kinds
        }
        for name, change in steps
    ]
    texts, methods = zip(*(_EXPLANATIONS[exact] for exact in kinds), strict=True)
    blocks: list[Block] = [" ".join([*texts, "A change that is not clear is given no causes."])]
    if any(math.isfinite(change.capacity) for _, change in steps):
        caption = (
            f"The change in joint capacity from {first}, and its causes. Bars on the total: "
            f"{errors.bars} of the difference. The parts have no error estimate."
        )
        draw = partial(_draw, panels, causes, clear, errors, ticks, x_label)
        blocks.append(Plot("causes", caption, draw))
    table = Table("causes", f"Changes from {first}, {errors.bars} of the difference.", rows, shown)
    return Section("Causes of the change in capacity", [*blocks, table], methods)


def _draw(
    panels: Sequence[Steps], causes: Sequence[tuple[str, str, str]], clear: Collection[str],
    errors: Errors, ticks: list[str] | None, x_label: str, figure: style.Figure,
) -> None:  # fmt: skip
    drawn = panels[:: math.ceil(len(panels) / _MOST_PANELS)]
    columns = min(len(drawn), 3)
    height = 0.6 + 1.8 * math.ceil(len(drawn) / columns) + style.height_of_names(ticks or [])
    axes = style.grid(figure, len(drawn), columns, height, sharey=True)
    for ax, panel in zip(axes, drawn, strict=True):
        _stack(ax, panel, clear, errors)
        ax.set(xlabel=x_label, title=style.short(panel.title, 28) * (len(panels) > 1))
        if ticks is not None:
            style.name_ticks(ax, ticks, 6.4 / columns, "x")
            ax.set_xlim(-0.6, len(ticks) - 0.4)
    for ax in axes[::columns]:
        ax.set_ylabel("Change in joint capacity")
    entries = [(name, style.PATCH | {"color": colour}) for name, _, colour in causes]
    style.key(figure, [*entries, ("Total", {"marker": "o", "ls": "none", "color": style.INK})])


def _stack(ax: style.Axes, panel: Steps, clear: Collection[str], errors: Errors) -> None:
    def column(field: str) -> Any:
        return np.array([getattr(step, field) if step else math.nan for _, step in panel.changes])

    x, explained = panel.x, [name in clear for name, _ in panel.changes]
    width = (np.diff(x).min() if len(x) > 1 else 1) * (0.55 if len(x) < 8 else 0.85)
    above, below = np.zeros(len(x)), np.zeros(len(x))
    for _, field, colour in CAUSES:
        part = np.nan_to_num(column(field)) * explained
        base = np.where(part >= 0, above, below)
        # One stepped shape with gaps draws far quicker than a rectangle for each bar.
        edges = np.c_[x - width / 2, x + width / 2, x].ravel()
        gaps = np.tile([0, 0, math.nan], len(x))
        low, high = np.repeat(base, 3) + gaps, np.repeat(base + part, 3) + gaps
        ax.fill_between(edges, low, high, color=colour, linewidth=0)
        above, below = above + part.clip(min=0), below + part.clip(max=0)
    total, size = (column("capacity"), column(f"capacity{errors.suffix}")), 4 if len(x) < 12 else 2
    ax.errorbar(x, *total, fmt="o", color=style.INK, ms=size, elinewidth=0.8)
    ax.axhline(0, color=style.GREY, linewidth=0.6)
