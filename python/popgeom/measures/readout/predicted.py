"""The results of `predictivity`, and their pages."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from popgeom._base.record import FloatArray, IntArray
from popgeom._base.text import with_error
from popgeom._base.wording import counted, digits, minus
from popgeom.measures.readout.series import Member, Series, described
from popgeom.report.chart import Chart, Line, Panel
from popgeom.report.document import Block, Cell, Document, Section, Table, rows_of

_KEY = "r is the median over units of the correlation on held-out stimuli, ± its standard error."


class Predictivity(Member):
    r: float  # The median of `per_unit`.
    r_se: float
    per_unit: FloatArray  # NaN for a unit that never varies.
    ceiling: float  # The median of `ceiling_per_unit`. NaN without repeats.
    ceiling_per_unit: FloatArray
    score: float  # r squared over the ceiling.
    predictions: FloatArray | None = None  # Stimuli × units. A report does not store them.
    fold_of_row: IntArray
    r_by_fold: FloatArray
    penalties: FloatArray  # Ridge's alpha in each fold.

    def to_dict(self) -> dict[str, Any]:
        return Member.to_dict(replace(self, predictions=None))

    def rows(self) -> list[dict[str, Any]]:
        return [{name: getattr(self, name) for name in ("r", "r_se", "ceiling", "score")}]

    def shown(self) -> dict[str, Any]:
        scored = {} if math.isnan(self.score) else {"Score": self.score, "Ceiling": self.ceiling}
        return {"r": Cell.of(self.r, self.r_se)} | scored

    def statement(self, where: str = "") -> str:
        return f"Predictivity{where} is r = {minus(with_error(self.r, self.r_se))}"

    def claim(self, clear: bool, chance: str, where: str) -> str:
        return f"{self.statement(where)}, {'' if clear else 'not clearly '}above 0 ({chance})."

    def on_ceiling(self, where: str = "") -> list[str]:
        if math.isnan(self.score):
            return []
        return [
            f"The responses' reliability is {digits(self.ceiling)}, so their noise allows an r of "
            f"about {digits(math.sqrt(self.ceiling))}. The score{where}, r² over that reliability, "
            f"is {digits(self.score)}."
        ]

    def design(self) -> str:
        method = (
            "ridge regression" if self.options["method"] == "ridge" else "partial least squares"
        )
        return (
            f"{counted(len(self.per_unit), 'unit')} and {len(self.fold_of_row):,} stimuli, held "
            f"out in {len(self.r_by_fold)} folds and predicted by {method}."
        )

    def sections(self, where: str = "") -> list[Block]:
        order = np.argsort(-self.per_unit)
        x = np.arange(1.0, len(order) + 1)
        lines = [Line(name="Predicted", x=x, y=self.per_unit[order], look="points")]
        if not math.isnan(self.ceiling):
            most = np.sqrt(self.ceiling_per_unit[order].clip(0))
            lines.append(Line(name="Most that noise allows", x=x, y=most, look="points"))
        panel = Panel(title="Each unit", x_label="Unit, by rank", y_label="r", lines=lines)
        caption = f"Each unit's correlation with its prediction on held-out stimuli{where}."
        units = range(len(order))
        rows = rows_of({"unit": units, "r": self.per_unit, "ceiling": self.ceiling_per_unit})
        chart = Chart(name="units", caption=caption, panels=[panel])
        return [Section("Units", [chart.plot(), Table("units", caption, rows)])]

    def methods(self) -> str:
        fit = (
            "ridge regression, with one penalty chosen by leave-one-out error within the training "
            "stimuli"
            if self.options["method"] == "ridge"
            else f"partial least squares with {self.options['components']} components"
        )
        ceiling = (
            " The ceiling is the median split-half reliability with the Spearman–Brown correction, "
            "and the score is r² over it (Schrimpf et al., 2018)."
        )
        return (
            f"Mean responses were predicted by {fit}, in {len(self.r_by_fold)}-fold "
            "cross-validation. Each unit's Pearson correlation was averaged over folds, and the "
            "median was taken over units. Its error over folds allows for their shared training "
            "stimuli (Nadeau and Bengio, 2003)." + ceiling * (not math.isnan(self.ceiling))
        )

    def describe(self) -> Document:
        table = Table("predictivity", _KEY, self.rows(), [self.shown()])
        return described("Neural predictivity", self, self, [table], self.on_ceiling())


class PredictivitySeries(Series):
    representations: list[Predictivity]

    def describe(self) -> Document:
        best = max(self.representations, key=lambda one: one.r)
        most = ("Most that noise allows", lambda one: math.sqrt(one.ceiling))
        beneath = [most] * (not math.isnan(best.score))
        panel = self.panel("Predictivity", "Median r", "r", *beneath)
        shown = [{"Name": one.name} | one.shown() for one in self.representations]
        overview: list[Block] = [
            Chart(name="predictivity", caption=_KEY, panels=[panel]).plot(),
            Table("predictivity", _KEY, self.rows(), shown),
        ]
        sections: list[Block] = [Section("Predictivity", overview)]
        findings = best.on_ceiling(f" in {best.name}") + self.headlines("Predictivity", "above 0")
        corrections = "Tests were corrected by Holm's method (Holm, 1979)."
        return described("Neural predictivity", self, best, sections, findings, corrections)
