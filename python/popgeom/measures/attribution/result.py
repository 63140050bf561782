"""The result of `attribution`, and its description."""

from __future__ import annotations

from dataclasses import field
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from popgeom._base.labels import Label
from popgeom._base.record import FloatArray
from popgeom._base.text import short, with_error
from popgeom._base.wording import digits, listing, minus
from popgeom.measures.capacity.plots import ranked, ranked_height
from popgeom.report import style
from popgeom.report.document import Block, Cell, Document, Plot, Table
from popgeom.report.result import Result

_MOST_DRAWN = 15
_MOST_SHOWN = 5
_METHODS = (
    "Attribution used the projections that give joint capacity, at no margin. A unit's score is "
    "the derivative of log capacity in the logarithm of its gain, a sample's is the rise in log "
    "capacity without it, to first order, and a class's is its share of the critical dimension. "
    "The errors of units and classes include sampling error over trials, to first order; those of "
    "samples are Monte Carlo errors."
)


class Scores(NamedTuple):
    kind: str
    title: str
    axis: str
    names: list[Label]
    values: FloatArray
    errors: FloatArray
    belongs_to: list[Label]  # A unit's group or a sample's class, if there is one.

    def highest(self, count: int) -> list[int]:
        order = np.argsort(-self.values, kind="stable")[:count]
        return [int(k) for k in order if not np.isnan(self.values[k])]

    def leaders(self, count: int) -> str:
        scores = [(k, with_error(self.values[k], self.errors[k])) for k in self.highest(count)]
        return listing([f"{self.names[k]} ({minus(score)})" for k, score in scores])


class Attribution(Result):
    """Each array of scores is in the order of its names, and NaN for inseparable data."""

    capacity: float
    capacity_mc_se: float
    separable: bool
    draws: int
    classes_per_draw: int
    samples_per_class: int
    unit_names: list[Label]
    units: FloatArray  # d log capacity / d log gain. Empty with only inner products.
    units_se: FloatArray
    unit_groups: list[Label] = field(default_factory=list)
    group_names: list[Label] = field(default_factory=list)
    groups: FloatArray  # The sums of `units`.
    groups_se: FloatArray
    sample_names: list[Label]
    sample_labels: list[Label]
    samples: FloatArray  # The rise in log capacity without each.
    samples_se: FloatArray
    labels: list[Label]
    classes: FloatArray  # Shares of the critical dimension.
    classes_se: FloatArray
    class_capacity: FloatArray

    def _scores(self) -> dict[str, Scores]:
        gain = "Rise in log capacity\nper rise in log gain"
        every = [
            Scores(
                "unit", "Units", gain, self.unit_names, self.units, self.units_se, self.unit_groups
            ),
            Scores("group", "Groups", gain, self.group_names, self.groups, self.groups_se, []),
            Scores(
                "sample", "Samples", "Rise in log capacity\nwithout it", self.sample_names,
                self.samples, self.samples_se, self.sample_labels,
            ),
            Scores(
                "class", "Classes", "Share of the\ndimensions needed", self.labels, self.classes,
                self.classes_se, [],
            ),
        ]  # fmt: skip
        return {one.kind: one for one in every if len(one.values)}

    def rows(self) -> list[dict[str, Any]]:
        """One for each unit, group, sample and class, which the column `kind` tells apart."""
        return [
            {"kind": one.kind, "name": name}
            | {"score": float(one.values[k]), "se": float(one.errors[k])}
            | {"belongs_to": one.belongs_to[k] if one.belongs_to else None}
            for one in self._scores().values()
            for k, name in enumerate(one.names)
        ]

    def describe(self) -> Document:
        title, scores = "What drives capacity", self._scores()
        shown = [
            {
                "Kind": one.kind,
                "Name": str(one.names[k]) + (f" ({one.belongs_to[k]})" if one.belongs_to else ""),
                "Score": Cell.of(one.values[k], one.errors[k]),
            }
            for one in scores.values()
            for k in one.highest(_MOST_SHOWN)
        ]
        caption = "The highest scores of each kind, ± their standard error."
        table = Table("attribution", caption, self.rows(), shown or [{"Separable": False}])
        if not self.separable:
            finding = "There are no scores, since most dichotomies are inseparable."
            return self.page(title, finding, [table], _METHODS)
        caption = (
            "The units whose gain helps capacity most, the samples that cost it most, and the "
            "classes that take most dimensions. Bars: ±1 standard error."
        )
        blocks: list[Block] = [Plot("attribution", caption, partial(_draw, scores=scores)), table]
        subtitle = (
            f"Joint capacity is {digits(self.capacity)}, in {self.draws:,} draws of "
            f"{self.classes_per_draw} classes with up to {self.samples_per_class} samples."
        )
        return self.page(title, self._finding(scores), blocks, _METHODS, subtitle=subtitle)

    def _finding(self, scores: dict[str, Scores]) -> str:
        units = "Units have no scores, since only the samples' inner products were kept."
        if "unit" in scores:
            units = f"The units with the highest scores are {scores['unit'].leaders(3)}."
        return (
            f"{units} Capacity would gain most from leaving out samples "
            f"{scores['sample'].leaders(3)}. Class {scores['class'].leaders(1)} has the largest "
            f"share of the dimensions, where an equal share is {digits(1 / len(self.labels))}. "
            "These are ranks, not tests: noise has highest scores too."
        )


def _draw(figure: style.Figure, scores: dict[str, Scores]) -> None:
    axes = style.panels(figure, 1, len(scores), ranked_height(_MOST_DRAWN) + 0.2)
    style.letter(axes, [one.title for one in scores.values()])
    for ax, one in zip(axes, scores.values(), strict=True):
        top = one.highest(_MOST_DRAWN)
        ranked(ax, [short(one.names[k], 14) for k in top], one.values[top], one.errors[top])
        level = 1 / len(one.names) if one.kind == "class" else 0
        ax.axvline(level, color=style.GREY, linewidth=0.6)
        ax.locator_params(axis="x", nbins=3)
        ax.set_xlabel(one.axis)
