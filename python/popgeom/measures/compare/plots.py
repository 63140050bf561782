"""What changed between two representations, and along a sequence of them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from popgeom.report import style
from popgeom.report.chart import Line, Panel, heat_map
from popgeom.report.document import Plot

if TYPE_CHECKING:
    from popgeom.measures.compare.result import Comparison

BEFORE, AFTER = style.BLUE, style.RED
_MOST_ERROR_BARS = 300
_MOST_VECTOR_POINTS = 1000


def overview(figure: style.Figure, result: Comparison) -> None:
    """The panels that the data allow, of the four."""
    parts = {"Compaction": _compaction, "Neighbour purity": _purity}
    if result.pca is not None:
        parts["Prototype shifts"] = _prototypes
    if result.local_global is not None:
        parts["Local against global"] = _local_global
    rows, columns = (2, 2) if len(parts) == 4 else (1, len(parts))
    axes = style.panels(figure, rows, columns, 2.7 * rows)
    style.letter(axes, list(parts))
    for ax, draw in zip(axes, parts.values(), strict=True):
        draw(ax, result)
    before = style.short(result.before_name, 36), {"color": BEFORE, "marker": "o"}
    after = style.short(result.after_name, 36), {"color": AFTER, "marker": "^"}
    style.key(figure, [before, after])


def _edges(values: Any, reach: float) -> Any:
    """Bins over the values and 0. `reach` is their scale, for when all are 0."""
    low, high = min(values.min(), 0), max(values.max(), 0)
    if high - low <= 1e-9 * reach:
        return np.linspace(-0.05, 0.05, 42) * (reach or 1)
    return np.linspace(low, high, int(np.clip(1.5 * math.sqrt(len(values)), 12, 80)))


def _compaction(ax: style.Axes, result: Comparison) -> None:
    fit = result.compaction
    counts, edges = np.histogram(fit.changes, _edges(fit.changes, fit.distance_before))
    ax.stairs(counts, edges, fill=True, color="#a9b4c2")
    ax.axvline(0, color=style.GREY, linewidth=0.7, linestyle=style.DASHED, label="No change")
    ax.axvline(fit.mean, color=style.INK, linewidth=1, label="Mean")
    ax.set(xlabel="Change in distance to own prototype", ylabel="Samples")
    ax.locator_params(axis="x", nbins=5)
    ax.locator_params(axis="y", integer=True)
    ax.margins(y=0.22)  # Room for the legend.
    ax.legend(loc="upper left" if -edges[0] > edges[-1] else "upper right", handlelength=1.4)


def _purity(ax: style.Axes, result: Comparison) -> None:
    k = np.arange(1, len(result.purity_before) + 1)
    guide: dict[str, Any] = {"color": style.GREY, "linewidth": 0.8}
    ax.plot(k, result.purity_ceiling, linestyle=(0, (1, 1.5)), label="Ceiling", **guide)
    ax.axhline(result.purity_chance, linestyle=style.DASHED, label="Chance", **guide)
    every = max(1, len(k) // 8)
    ax.plot(k, result.purity_before, "o-", color=BEFORE, ms=3, markevery=every)
    ax.plot(k, result.purity_after, "^-", color=AFTER, ms=3, markevery=every)
    ax.set(xlabel="Neighbours, k", ylabel="Share of the same class", ylim=(0, 1.04))
    ax.locator_params(axis="x", integer=True)
    ax.legend(loc="best", handlelength=1.6)


def _prototypes(ax: style.Axes, result: Comparison) -> None:
    view = result.pca
    assert view is not None
    gap = np.full_like(view.before, math.nan)
    paths = np.stack([view.before, view.after, gap], axis=1).reshape(-1, 2)
    ax.plot(*paths.T, color=style.GREY, linewidth=0.6, linestyle=style.DASHED, zorder=1)
    size = style.dot_size(len(result.labels))
    for points, colour, marker in (view.before, BEFORE, "o"), (view.after, AFTER, "^"):
        ax.scatter(points[:, 0], points[:, 1], size, colour, marker=marker, linewidths=0, alpha=0.9)
    first, second = np.nan_to_num(view.explained_variance_ratio)
    ax.set(xlabel=f"PC 1 ({first:.0%} of variance)", ylabel=f"PC 2 ({second:.0%})")
    ax.margins(0.08)
    style.name_points(ax, view.before[:, 0], view.before[:, 1], result.labels, obstacles=view.after)


def _local_global(ax: style.Axes, result: Comparison) -> None:
    local = result.local_global
    assert local is not None
    x, y = local.global_shift, local.local_change
    crowded = len(x) > _MOST_ERROR_BARS
    errors = local.local_change_se, local.global_shift_se
    ax.errorbar(x, y, *errors, fmt="none", color=style.PALE, elinewidth=0.7, rasterized=crowded)
    ax.scatter(x, y, style.dot_size(len(x)), style.INK, alpha=0.8, linewidths=0, zorder=3)
    ax.set(xlabel="Prototype shift (training samples)", ylabel="Change in distance (test samples)")
    ax.set_title(f"r = {local.r:.2f}".replace("-", "−"), loc="right", fontweight="normal", size=8)
    ax.locator_params(axis="x", nbins=5)
    ax.margins(0.08)
    style.name_points(ax, x, y, result.labels)


def neighbors(result: Comparison) -> list[Panel]:
    k = np.arange(1.0, len(result.purity_before) + 1)
    curve = partial(Line, x=k, look="smooth")
    change = curve(name="Change in purity", y=result.purity_change, error=result.purity_change_se)
    kept = [
        curve(name="Share that stayed", y=result.neighbor_overlap),
        curve(name="Their purity", y=result.overlap_purity),
    ]
    panel = partial(Panel, x_label="Neighbours, k")
    return [
        panel(title="Change in purity", y_label="Δ share of the same class", lines=[change]),
        panel(title="Neighbours that stayed", y_label="Share", lines=kept),
    ]


def distance_change(result: Comparison, caption: str) -> Plot:
    legend = f"Mean change in {distance_name(result)} distance"
    table = result.distance_change
    # The floor keeps rounding errors white.
    reach = np.abs(np.nan_to_num(table)).max(initial=1e-4 * result.separation) or 1
    scale: dict[str, Any] = {"cmap": "RdBu_r", "vmin": -reach, "vmax": reach}
    return heat_map("distance-change", caption, table, result.labels, legend, **scale)


def shift_and_separation(figure: style.Figure, result: Comparison) -> None:
    pairs = np.triu_indices(len(result.labels), 1)
    before = result.prototype_distances_before[pairs]
    after = result.prototype_distances_after[pairs]
    axes = style.panels(figure, 1, 1 if result.prototype_shift is None else 3, 2.5)
    if result.prototype_shift is not None:
        style.letter(axes, ["Shift and separation", "For each class", "For each pair"])
        _shifts(axes[0], axes[1], result, before)
    else:
        axes[0].set_aspect("equal")
    many = len(before) > _MOST_VECTOR_POINTS
    look: dict[str, Any] = {"ms": 1.2, "alpha": 0.3} if many else {"ms": 3.5, "alpha": 0.7}
    axes[-1].plot(before, after, "o", color=style.INK, mew=0, rasterized=many, **look)
    reach = 1.06 * max(before.max(), after.max()) or 1
    axes[-1].plot([0, reach], [0, reach], color=style.SKY, linewidth=0.8, zorder=1)
    axes[-1].set(
        xlabel=f"Separation, {style.short(result.before_name, 18)}",
        ylabel=f"Separation, {style.short(result.after_name, 18)}",
        xlim=(0, reach),
        ylim=(0, reach),
    )


def _shifts(spread: style.Axes, by_class: style.Axes, result: Comparison, separations: Any) -> None:
    shifts = result.per_class.prototype_shift
    edges = np.linspace(0, max(shifts.max(), separations.max()) * 1.02 or 1, 41)
    for values, name, colour in (
        (shifts, "Shift", style.ORANGE),
        (separations, "Separation", BEFORE),
    ):
        share = np.histogram(values.clip(min=0), edges)[0] / len(values)
        spread.stairs(share, edges, fill=True, color=colour, alpha=0.8, label=name)
    spread.set(
        xlabel=f"{result.distance.capitalize()} distance", ylabel="Share of classes or pairs"
    )
    spread.legend(loc="best", handlelength=1)
    spread.margins(x=0.02, y=0.25)
    x = result.per_class.separation
    by_class.scatter(x, shifts, style.dot_size(len(x)), style.INK, alpha=0.8, linewidths=0)
    by_class.set(xlabel="Mean separation from the others", ylabel="Prototype shift")
    by_class.margins(x=0.08)
    style.from_zero(by_class)
    style.name_points(by_class, x, shifts, result.labels, letter_width=0.033)


def distance_name(result: Comparison) -> str:
    return result.distance.replace("euclidean", "Euclidean")


def sequence(steps: Sequence[Comparison]) -> list[Panel]:
    """The measures that the data allow. The first place is the baseline against itself."""
    names = [steps[0].before_name, *(step.after_name for step in steps)]
    k, panels = steps[0].quoted_neighbors, []

    def add(title: str, unit: str, pairs: list[tuple[Any, Any]], start: int = 0) -> None:
        line = Line.of("", [(start, 0), *pairs], x=0)
        if not np.isnan(line.y[1:]).all():
            panels.append(Panel(title=title, x_label="", y_label=unit, lines=[line], ticks=names))

    compaction = [(s.compaction.mean, s.compaction.se) for s in steps]
    purity = [(s.purity_change[k - 1], s.purity_change_se[k - 1]) for s in steps]
    separation = [(s.separation_change, s.separation_change_se) for s in steps]
    add("Compaction", "Δ distance to prototype", compaction)
    add("Neighbour purity", f"Δ share of {k} nearest", purity)
    add("Separation", "Δ distance of prototypes", separation)
    add("Prototype shift", "Distance", [(s.prototype_shift, s.prototype_shift_se) for s in steps])
    add("Layout kept", "RSA, Spearman's ρ", [(s.rsa and s.rsa.rho, None) for s in steps], start=1)
    add("Similarity", "Linear CKA", [(s.cka, None) for s in steps], start=1)
    return panels
