"""A sweep's heat maps: layers against epochs, or against whatever else varies."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from popgeom._base.record import FloatArray
from popgeom.report import style

MEASURES = {
    "capacity": "Joint capacity",
    "mean_field_capacity": "Mean-field capacity",
    "shuffled_capacity": "Joint capacity, shuffled",
    "radius": "Radius",
    "dimension": "Dimension",
    "center_correlation_abs": "Centre |cosine|",
}
_CAPACITIES = list(MEASURES)[:3]

Row = Mapping[str, Any]


@dataclass(frozen=True)
class Grid:
    """Each measure as layers × steps, with the mean of rows that share a place."""

    across: str
    layers: list[Any]
    steps: list[Any]
    values: dict[str, FloatArray]

    @classmethod
    def of(cls, rows: Sequence[Row], across: str) -> Grid:
        layers = list(dict.fromkeys(row["layer"] for row in rows))
        steps = list(dict.fromkeys(row[across] for row in rows))
        if all(isinstance(step, int | float) for step in steps):
            steps.sort()
        up, along = ({name: i for i, name in enumerate(names)} for names in (layers, steps))
        places = tuple(np.array([(up[row["layer"]], along[row[across]]) for row in rows]).T)
        counts = np.zeros((len(layers), len(steps)))
        np.add.at(counts, places, 1)
        values = {}
        for measure in MEASURES:
            if any(row.get(measure) is not None for row in rows):
                sums = np.zeros_like(counts)
                np.add.at(sums, places, np.array([row[measure] for row in rows], dtype=float))
                values[measure] = np.where(counts > 0, sums / np.maximum(counts, 1), math.nan)
        return cls(across, layers, steps, values)


def limits_of(grids: Sequence[Grid]) -> dict[str, tuple[float, float]]:
    """One scale for each measure in all the grids, which the three capacities share."""
    limits = {}
    for measure in MEASURES:
        alike = _CAPACITIES if measure in _CAPACITIES else [measure]
        found = [one.values[name].ravel() for one in grids for name in alike if name in one.values]
        finite = np.concatenate([values[np.isfinite(values)] for values in found] or [np.empty(0)])
        limits[measure] = (finite.min(), finite.max()) if len(finite) else (0, 1)
    return limits


def heat_maps(figure: style.Figure, grid: Grid, limits: Mapping[str, tuple[float, float]]) -> None:
    tall = float(np.clip(0.125 * len(grid.layers), 1.0, 3.2))
    height = 2 * (tall + 0.65 + style.height_of_names(grid.steps))
    axes = style.panels(figure, 2, 3, height, sharey=True)
    style.letter(axes, list(MEASURES.values()))
    for ax, measure in zip(axes, MEASURES, strict=True):
        ax.spines[:].set_visible(False)
        if measure not in grid.values:
            ax.text(0.5, 0.5, "Not computed", ha="center", transform=ax.transAxes)
            ax.set_axis_off()
            continue
        low, high = limits[measure]
        colours = "viridis" if measure in _CAPACITIES else "cividis"
        ax.set_facecolor(style.PALE)
        look: dict[str, Any] = {"aspect": "auto", "origin": "lower", "interpolation": "none"}
        image = ax.imshow(grid.values[measure], colours, vmin=low, vmax=high, **look)
        style.name_ticks(ax, ["" if step is None else step for step in grid.steps], 1.5, "x")
        ax.set_xlabel(style.short(grid.across))
        bar = figure.colorbar(image, ax=ax, aspect=14 * tall, pad=0.02)
        bar.ax.spines[:].set_visible(False)
    style.name_ticks(axes[0], grid.layers, tall, "y")
