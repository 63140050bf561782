"""One representation: the dimensions that it needs, and its classes one by one."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from popgeom.report import style

if TYPE_CHECKING:
    from popgeom.measures.capacity.errors import Errors
    from popgeom.measures.capacity.results import Capacity, MeanField

_MOST_NAMED = 40


def joint(figure: style.Figure, result: Capacity, errors: Errors) -> None:
    """The dimensions that a readout needs, beside those that the data have."""
    (ax,) = style.panels(figure, 1, 1, 1.3)
    needed = result.critical_dimension if result.separable else 0
    names = ["Available (rank)", "Needed"]
    ax.barh(names, [result.rank, needed], 0.6, color=[style.PALE, style.BLUE])
    if result.separable:
        error = needed * errors.of(result, "capacity") / result.capacity
        ax.errorbar(needed, 1, xerr=error, color=style.INK, capsize=2.5)
    else:
        ax.annotate(" More than are available: inseparable", (0, 1), va="center")
    ax.set_xlabel("Dimensions")


def ranked_height(count: int) -> float:
    return max(2.7, 0.8 + 0.118 * count) if count <= _MOST_NAMED else 3.0


def ranked(
    ax: style.Axes,
    labels: Sequence[object],
    values: ArrayLike,
    errors: ArrayLike,
    missing: str = "undefined",
) -> None:
    """Classes from the highest value down: by name while there is room, and then by rank."""
    values, errors = np.asarray(values, dtype=float), np.asarray(errors, dtype=float)
    order = np.argsort(-values)
    values, errors, places = values[order], errors[order], np.arange(len(order))
    if len(order) <= _MOST_NAMED:
        ax.errorbar(values, places, xerr=errors, fmt="o", color=style.BLUE, elinewidth=1, ms=3.5)
        ax.set_yticks(places, [style.short(labels[index]) for index in order])
        ax.grid(axis="y", color="#eceef1", linewidth=0.5)
        ax.set_axisbelow(True)
        ax.set_ylim(len(order) - 0.4, -0.6)
        for place in np.flatnonzero(np.isnan(values)).tolist():
            where = ax.get_yaxis_transform()
            ax.text(0.02, place, missing, va="center", color=style.GREY, transform=where)
        return
    band = (values - errors, values + errors)
    ax.fill_betweenx(places + 1, *band, color=style.BLUE, alpha=0.2, linewidth=0)
    ax.plot(values, places + 1, color=style.BLUE)
    ax.set_ylim(1.03 * len(order), -0.03 * len(order))
    ax.set_ylabel("Rank")


def classes(figure: style.Figure, result: MeanField, errors: Errors) -> None:
    def column(field: str) -> Any:
        return np.array([getattr(one, field) for one in result.per_class], dtype=float)

    labels = [one.label for one in result.per_class]
    left, right = style.panels(figure, 1, 2, ranked_height(len(labels)))
    style.letter([left, right], ["Capacity of each class", "Radius and dimension"])
    ranked(left, labels, column("capacity"), column(f"capacity{errors.suffix}"))
    left.set_xlabel("Mean-field capacity")
    x, y = column("dimension"), column("radius")
    if len(labels) <= _MOST_NAMED:
        bars = column(f"radius{errors.suffix}"), column(f"dimension{errors.suffix}")
        right.errorbar(x, y, *bars, fmt="none", color=style.PALE, elinewidth=0.7, zorder=1)
    right.scatter(x, y, style.dot_size(len(x)), style.BLUE, alpha=0.8, linewidths=0)
    right.set(xlabel="Dimension", ylabel="Radius")
    right.margins(0.08)
    style.name_points(right, x, y, labels)
