"""Colours, sizes and the marks that every figure shares."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from popgeom._base.text import short as short

# For the annotations of all that draw. Matplotlib itself loads only when a figure is made.
if TYPE_CHECKING:
    from matplotlib.axes import Axes as Axes
    from matplotlib.figure import Figure as Figure

WIDTH = 7.2  # Inches: two columns of a journal.
INK, GREY, PALE = "#1c2430", "#7b8491", "#c9ced6"
# Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
PALETTE = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"]
BLUE, RED, GREEN, PURPLE, ORANGE, SKY, _ = PALETTE
MARKERS = "os^Dv<>"
BOUND: dict[str, Any] = {"marker": "v", "linestyle": "none", "mfc": "white", "mew": 0.8}
PATCH: dict[str, Any] = {"marker": "s", "ms": 7, "linestyle": "none"}
DASHED = (0, (3, 2))
_MOST_MARKERS = 25


def panels(figure: Figure, rows: int, columns: int, height: float, **shared: Any) -> list[Axes]:
    figure.set_size_inches(WIDTH, height)
    return list(figure.subplots(rows, columns, squeeze=False, **shared).flat)


def grid(figure: Figure, count: int, columns: int, height: float, **shared: Any) -> list[Axes]:
    """`count` panels, row by row. The last row may be short."""
    axes = panels(figure, math.ceil(count / columns), columns, height, **shared)
    for ax in axes[count:]:
        ax.remove()
    return axes[:count]


def letter(axes: Sequence[Axes], titles: Sequence[str]) -> None:
    for index, (ax, title) in enumerate(zip(axes, titles, strict=True)):
        ax.set_title(f"({chr(ord('a') + index)}) {title}")


def colours(count: int) -> list[Any]:
    """Distinct ones while they last, and then an ordered scale."""
    if count <= len(PALETTE):
        return PALETTE[:count]
    from matplotlib import colormaps

    return [tuple(colour) for colour in colormaps["viridis"](np.linspace(0, 0.92, count))]


def name_ticks(
    ax: Axes, names: Sequence[object], inches: float, axis: Literal["x", "y"], slant: int = 50
) -> None:
    """Names at 0, 1, 2, …: as many as stay legible along an axis this long."""
    pitch = 0.19 if axis == "x" and slant < 90 else 0.115
    step = math.ceil(len(names) / max(1, int(inches / pitch)))
    if step > 1 and pitch < 0.19:
        step *= 2  # Names that only mark places need not fill the axis.
    places = range(0, len(names), step)
    texts = [short(names[place]) for place in places]
    if axis == "y":
        ax.set_yticks(places, texts)
    elif (max(map(len, texts)) + 1) * 0.062 * len(texts) <= inches:
        ax.set_xticks(places, texts)
    else:
        ax.set_xticks(
            places, texts, rotation=slant, ha="right", va="center", rotation_mode="anchor"
        )
        ax.tick_params(axis="x", pad=4)


def height_of_names(names: Sequence[object]) -> float:
    """Inches that slanted names may take under a row of panels."""
    return 0.04 * max(len(short(name)) for name in names) if len(names) > 1 else 0


def series(ax: Axes, x: ArrayLike, y: ArrayLike, error: ArrayLike, **look: Any) -> None:
    """A line in a band of ± `error`, or of its two rows below and above.

    A value between two gaps gets a mark and a bar.
    """
    x, y = np.asarray(x, dtype=float), np.asarray(y, dtype=float)
    error = np.broadcast_to(np.asarray(error, dtype=float), (2, len(y)))
    defaults: dict[str, Any] = {"marker": "o", "color": BLUE, "ms": 3.5 if len(x) < 12 else 2.2}
    look = defaults | look
    present = np.pad(np.isfinite(y), 1)
    alone = present[1:-1] & ~present[:-2] & ~present[2:]
    ax.fill_between(x, y - error[0], y + error[1], color=look["color"], alpha=0.2, linewidth=0)
    if alone.any():
        ax.errorbar(x[alone], y[alone], error[:, alone], fmt="o", color=look["color"], ms=3, lw=1)
    if len(x) > _MOST_MARKERS:
        look["marker"] = "none"
    ax.plot(x, y, **look)


def from_zero(ax: Axes, headroom: float = 1.1) -> None:
    """So that a small difference looks small."""
    top = ax.dataLim.y1
    ax.set_ylim(0, headroom * top if math.isfinite(top) and top > 0 else 1)


def key(figure: Figure, entries: Sequence[tuple[str, dict[str, Any]]]) -> None:
    """One legend under all panels, from names and line properties."""
    from matplotlib.lines import Line2D

    handles = [Line2D([], [], **look) for _, look in entries]
    names = [name for name, _ in entries]
    columns = max(1, min(len(names), 135 // (max(map(len, names)) + 8)))
    legend = figure.legend(handles, ["."] * len(names), loc="outside lower center", ncols=columns)
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set_text(name)  # Passed as labels, names that start with "_" would be dropped.
    width, height = figure.get_size_inches()
    figure.set_size_inches(width, height + 0.16 * math.ceil(len(names) / columns))


def say(ax: Axes, text: str) -> None:
    """In place of a panel that the data do not allow."""
    ax.text(0.5, 0.5, text, ha="center", va="center", transform=ax.transAxes)
    ax.set(xticks=[], yticks=[])
    ax.spines[:].set_visible(False)


def dot_size(count: int) -> float:
    return float(np.clip(160 / math.sqrt(max(count, 1)), 5, 26))


def name_points(
    ax: Axes,
    x: ArrayLike,
    y: ArrayLike,
    names: Sequence[object],
    letter_width: float = 0.02,
    obstacles: ArrayLike = (),
) -> None:
    """Names the outermost points first, and leaves out a name that would cover anything."""
    points = np.c_[np.asarray(x, dtype=float), np.asarray(y, dtype=float)]
    ax.autoscale_view()
    places = (ax.transScale + ax.transLimits).transform(points)
    shown = np.flatnonzero(np.isfinite(places).all(axis=1))
    if len(shown) == 0:
        return
    across, up = places[shown].T
    others = (ax.transScale + ax.transLimits).transform(np.reshape(obstacles, (-1, 2)))
    marks_x, marks_y = np.r_[places[shown], others].T
    extremes = [pick(along) for along in (up, across) for pick in (np.argmax, np.argmin)]
    outlying = np.argsort(-np.linalg.norm(places[shown] - np.median(places[shown], axis=0), axis=1))
    chosen = dict.fromkeys([*extremes, *outlying[: 12 if len(names) <= 12 else 8]])
    taken: list[tuple[float, float, float]] = []
    for index in list(chosen):
        text = short(names[shown[index]], 16)
        for side, lift in (1, 1), (-1, 1), (1, -1), (-1, -1):
            start, end = sorted(
                across[index] + side * letter_width * np.array([0.6, len(text) + 1])
            )
            level = up[index] + 0.035 * lift
            covered = (start < marks_x) & (marks_x < end) & (np.abs(marks_y - level) < 0.04)
            clash = any(abs(level - at) < 0.06 and start < b and a < end for a, b, at in taken)
            if clash or covered.any() or start < 0 or end > 1.03 or not 0.02 < level < 1:
                continue
            taken.append((start, end, level))
            ax.annotate(
                text,
                tuple(points[shown[index]]),
                xytext=(3 * side, 4.5 * lift),
                textcoords="offset points",
                ha="left" if side > 0 else "right",
                va="center",
                fontsize=7,
                in_layout=False,
            )
            break
