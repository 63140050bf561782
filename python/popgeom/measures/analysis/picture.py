"""A few classes' clouds and anchor points, representation by representation."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from popgeom._base.labels import Label
from popgeom._base.record import FloatArray, IntArray, Record
from popgeom._base.text import readable
from popgeom.report import style
from popgeom.report.document import Plot, Section

if TYPE_CHECKING:
    from popgeom.measures.analysis.course import Course

_COLUMNS = 4
_MOST_ROWS = 3


class Picture(Record):
    """Places on a plane that was fitted on other samples. Classes are places in `labels`."""

    points: FloatArray
    point_classes: IntArray
    anchors: FloatArray
    anchor_classes: IntArray


def picture_sections(course: Course, labels: Sequence[Label]) -> list[Section]:
    """None where no representation has a picture, as with one sample a class."""
    curves = [[(one.name, one.picture) for one in c.members if one.picture] for c in course.curves]
    curves = [curve for curve in curves if curve]
    if not curves:
        return []
    most = _COLUMNS * (_MOST_ROWS if len(curves) == 1 else 1)
    drawn = [
        curves[c][k]
        for c in _spaced(len(curves), _MOST_ROWS)
        for k in _spaced(len(curves[c]), most)
    ]
    classes, total = len(set(drawn[0][1].point_classes)), sum(map(len, curves))
    some = f"{classes} of the {len(labels)} classes, picked at random,"
    caption = (
        f"Samples of {some if classes < len(labels) else 'the classes'} on the plane that best "
        "tells them apart. The plane was fitted on other samples than these, so classes that "
        "differ only by chance overlap. Diamonds are anchor points: the places in each class that "
        "hold a readout back, found in all dimensions. Each panel has its own plane and scale."
        + f" {len(drawn)} of the {total} representations are shown."
        * (len(drawn) < total)
    )
    methods = (
        "Classes were drawn on the plane of the two leading ridge discriminants, fitted on other "
        "samples than those drawn."
    )
    plot = Plot("picture", caption, partial(_draw, drawn=drawn, labels=labels))
    return [Section("The classes in a picture", [plot], [methods])]


def _spaced(count: int, most: int) -> list[int]:
    return [round(place) for place in np.linspace(0, count - 1, min(count, most))]


def _draw(
    figure: style.Figure, drawn: Sequence[tuple[str, Picture]], labels: Sequence[Label]
) -> None:
    rows = math.ceil(len(drawn) / _COLUMNS)
    columns = math.ceil(len(drawn) / rows)
    axes = style.grid(figure, len(drawn), columns, rows * min(3.0, style.WIDTH / columns + 0.1))
    classes = sorted({int(c) for _, picture in drawn for c in picture.point_classes})
    colours = dict(zip(classes, style.colours(len(classes)), strict=True))
    names = readable([name for name, _ in drawn])
    for ax, name, (_, picture) in zip(axes, names, drawn, strict=True):
        inks = [colours[c] for c in picture.point_classes]
        x, y = picture.points.T
        ax.scatter(x, y, 11, inks, alpha=0.55, linewidths=0)
        inks = [colours[c] for c in picture.anchor_classes]
        x, y = picture.anchors.reshape(-1, 2).T
        ax.scatter(x, y, 12, inks, marker="D", edgecolors=style.INK, linewidths=0.5)
        low, high = picture.points.min(0), picture.points.max(0)
        across, up = (low + high)[:, None] / 2 + (high - low).max() * np.array([-0.56, 0.56])
        ax.set(xlim=across, ylim=up, xticks=[], yticks=[], aspect="equal")
        ax.set_title(style.short(name, 88 // columns) * (len(drawn) > 1), fontsize=8)
        ax.spines[:].set(visible=True, color=style.PALE)
    dot = {"marker": "o", "linestyle": "none"}
    anchor = dot | {"marker": "D", "mfc": "white", "color": style.INK, "mew": 0.6}
    entries = [(style.short(labels[c]), dot | {"color": colours[c]}) for c in classes]
    style.key(figure, [*entries, ("Anchor point", anchor)])
