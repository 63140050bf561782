"""A figure as data: panels of lines, with one key. Most figures are of this kind."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from popgeom._base.record import FloatArray, Record
from popgeom.report import style
from popgeom.report.document import Plot

_LOOKS: dict[str, dict[str, Any]] = {
    "marked": {"marker": "o"},
    "smooth": {"marker": "none"},
    "points": {"marker": "o", "linestyle": "none", "ms": 3.5},
    "shuffled": {"marker": "none", "linestyle": style.DASHED, "linewidth": 0.9},
    "level": {"marker": "_", "linestyle": "none", "ms": 13, "mew": 1.4},
    "apart": {"marker": "o", "linestyle": "none", "ms": 4, "mfc": "white"},
    "bound": style.BOUND,
    "clear": {"marker": "*", "linestyle": "none", "ms": 5, "mew": 0},
    "onset": {"linestyle": (0, (1, 1.5)), "linewidth": 1},
}
# These say something about the line of their name, and have one entry in the key between them.
_REMARKS = {
    "shuffled": "Shuffled labels",
    "level": "Shuffled labels",
    "apart": "At a size of its own",
    "bound": "Inseparable: upper bound",
    "clear": "Clear, after correction",
    "onset": "Onset",
}
_MOST_IN_KEY = 12


class Line(Record):
    """Lines of one name have one colour throughout a chart. `x` and `y` may hold NaN."""

    name: str
    x: FloatArray
    y: FloatArray
    error: FloatArray | None = None
    look: str = "marked"  # Or another of `_LOOKS`. "clear" and "onset" use only `x`.

    @classmethod
    def of(cls, name: str, pairs: Iterable[Any], look: str = "marked", x: Any = 1) -> Line:
        """From values with their errors. `x` is their places, or the first place of a count."""
        y, error = np.array(list(pairs), dtype=float).reshape(-1, 2).T
        places = np.array(x, dtype=float) if np.ndim(x) else x + np.arange(float(len(y)))
        return cls(name=name, x=places, y=y, error=error, look=look)


class Panel(Record):
    title: str
    x_label: str
    y_label: str
    lines: list[Line]
    ticks: list[str] | None = None  # Names for x = 0, 1, 2, …
    log: str = ""  # "x", "y" or "xy".


class Chart(Record):
    """A figure as data. Its numbers go to the report's tables/NAME.csv."""

    name: str
    caption: str
    panels: list[Panel]
    columns: int = 3

    def rows(self) -> list[dict[str, Any]]:
        return [
            {"panel": panel.title, "line": line.name, "shuffled": line.look == "shuffled"}
            | {"x": panel.ticks[int(x)] if panel.ticks else float(x), "y": float(line.y[index])}
            | {"error": None if line.error is None else float(line.error[index])}
            for panel in self.panels
            for line in panel.lines
            for index, x in enumerate(line.x)
        ]

    def plot(self) -> Plot:
        return Plot(self.name, self.caption, lambda figure: _draw(figure, self))


def heat_map(
    name: str, caption: str, values: FloatArray, names: Sequence[object], legend: str,
    x_label: str = "", y_label: str = "", **scale: Any,
) -> Plot:  # fmt: skip
    """The figure of a square table. `scale` takes a colour map and its limits, as `imshow` does."""

    def draw(figure: style.Figure) -> None:
        inches = float(np.clip(1.2 + 0.11 * len(names), 2.0, 4.7))
        (ax,) = style.panels(figure, 1, 1, inches + 0.3 + 1.4 * style.height_of_names(names))
        figure.set_layout_engine("compressed")
        ax.set(facecolor=style.PALE, xlabel=x_label, ylabel=y_label)
        image = ax.imshow(values, interpolation="none", **scale)
        style.name_ticks(ax, names, inches, "x", slant=90)
        style.name_ticks(ax, names, inches, "y")
        ax.spines[:].set_visible(False)
        bar = figure.colorbar(image, ax=ax, label=legend, shrink=0.7, aspect=7 * inches)
        bar.ax.spines[:].set_visible(False)

    return Plot(name, caption, draw)


def time_axis(unit: str | None) -> str:
    return {None: "Time", "bins": "Time bin", "step": "Training step"}.get(unit, f"Time ({unit})")


def _draw(figure: style.Figure, chart: Chart) -> None:
    count = len(chart.panels)
    columns = 2 if count == 4 == chart.columns + 1 else min(chart.columns, count)
    rows = math.ceil(count / columns)
    slanted = max(style.height_of_names(panel.ticks or []) for panel in chart.panels)
    axes = style.grid(figure, count, columns, rows * (2.1 - 0.1 * columns + slanted) + 0.2)
    style.letter(axes, [style.short(panel.title, 110 // columns) for panel in chart.panels])
    lines = [line for panel in chart.panels for line in panel.lines]
    looks = {line.name: _LOOKS[line.look] for line in lines if line.look not in _REMARKS}
    colours = dict(zip(looks, style.colours(len(looks)), strict=True))
    for ax, panel in zip(axes, chart.panels, strict=True):
        for line in panel.lines:
            plain = len(looks) == 1 and line.look in ("shuffled", "level", "onset")
            height = 0.98 - 0.035 * (list(looks).index(line.name) % 8 if line.name in looks else 0)
            _line(ax, line, style.GREY if plain else colours.get(line.name, style.GREY), height)
        _label(ax, panel, style.WIDTH / columns - 0.6)
    shown = list(looks)[:: math.ceil(len(looks) / _MOST_IN_KEY) or 1]
    key = {style.short(name, 40): looks[name] | {"color": colours[name]} for name in shown if name}
    for line in lines:
        if line.look in _REMARKS and np.isfinite(line.y).any():
            key[_REMARKS[line.look]] = _LOOKS[line.look] | {"color": style.GREY}
    if key:
        style.key(figure, list(key.items()))


def _line(ax: style.Axes, line: Line, colour: Any, height: float) -> None:
    """Marks that have only a place go at `height`, as a share of the panel's."""
    error = np.full(len(line.x), math.nan) if line.error is None else line.error
    look = _LOOKS[line.look] | {"color": colour}
    if line.look in ("clear", "onset"):
        y = np.full(len(line.x), height) if line.look == "clear" else [0, 1]
        ax.plot(line.x, y, transform=ax.get_xaxis_transform(), scaley=False, **look)
    elif look.get("linestyle") == "none":
        ax.errorbar(line.x, line.y, error, elinewidth=0.8, **look)
    else:
        style.series(ax, line.x, line.y, error, **look)


def _label(ax: style.Axes, panel: Panel, inches: float) -> None:
    from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

    ax.set(xlabel=panel.x_label, ylabel=panel.y_label)
    for name in panel.log:
        low, high = getattr(ax.dataLim, f"interval{name}")
        if not 0 < high < math.inf or high < 5 * low:  # So short a range would have no ticks.
            continue
        ax.set(**{f"{name}scale": "log"})
        # Matplotlib writes powers as mathematics, which the house style does not parse.
        axis = getattr(ax, f"{name}axis")
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 100 * low else (1,)))
        axis.set_major_formatter(StrMethodFormatter("{x:g}"))
        axis.set_minor_formatter(NullFormatter())
    if panel.ticks:
        style.name_ticks(ax, panel.ticks, inches, "x")
        margin = max(0.4, 0.03 * len(panel.ticks))
        ax.set_xlim(-margin, len(panel.ticks) - 1 + margin)
    elif "x" not in panel.log and all((one.x % 1 == 0).all() for one in panel.lines):
        ax.locator_params(axis="x", integer=True, nbins=max(3, int(3.3 * inches)))
    if "y" not in panel.log and all(not (np.asarray(one.y) < 0).any() for one in panel.lines):
        style.from_zero(ax, 1.22 if any(one.look == "clear" for one in panel.lines) else 1.1)
    elif "y" not in panel.log:
        ax.axhline(0, color=style.PALE, linewidth=0.6, zorder=0)
