"""Results of joint and mean-field capacity. docs/reference.md describes each field."""

import math
from dataclasses import replace
from functools import partial
from typing import Any, Self

from popgeom._base.labels import Label
from popgeom._base.record import Record
from popgeom._base.text import printable, some_of
from popgeom._base.wording import counted, digits
from popgeom.measures.capacity import plots
from popgeom.measures.capacity.errors import Errors, errors_in
from popgeom.measures.capacity.methods import joint_methods, mean_field_methods
from popgeom.report.document import Block, Document, Plot, Table
from popgeom.report.result import Result

CONVENTIONS = (
    "Rows are samples. The unweighted mean of the class centres is subtracted, and hyperplanes "
    "pass through that point. Dichotomies are balanced."
)


class JointEstimate(Result):
    """Where most dichotomies are inseparable, `capacity` is NaN and only its bound is known."""

    capacity: float
    capacity_mc_se: float
    critical_dimension: float
    separable: bool
    capacity_upper_bound: float
    conflicting_rows: list[list[int]]
    conventions: str = CONVENTIONS

    def brief(self) -> str:
        return errors_in(self).joint_cell(self).text

    def finding(self, name: str = "Joint capacity") -> str:
        if not self.separable:
            below = f" It is below {digits(self.capacity_upper_bound)}."
            return (
                f"{name} cannot be measured: even with all features, a linear readout cannot make "
                f"most two-way splits of the classes.{below * (self.capacity_upper_bound > 0)}"
            )
        return (
            f"{name} is {self.brief()} classes per feature: a linear readout needs about "
            f"{self.critical_dimension:,.{int(self.critical_dimension < 10)}f} dimensions to make "
            "a typical two-way split of the classes."
        )

    def remarks(self) -> list[str]:
        if not self.conflicting_rows:
            return []
        groups = [some_of(rows, 4) for rows in self.conflicting_rows]
        return [
            "Identical rows with different labels were left out of joint capacity "
            f"(counting from 0): {some_of(groups, 5, '; ')}."
        ]


class Capacity(JointEstimate):
    capacity_se: float = math.nan  # With sampling error, which only an analysis gives.
    separable_fraction: float
    rank: int
    draws: int

    def describe(self) -> Document:
        errors = errors_in(self)
        caption = f"The critical dimension beside the rank of the data. Bar: {errors.bars}."
        shown = {
            "Joint capacity": errors.joint_cell(self),
            "Critical dimension": self.critical_dimension,
            "Rank": self.rank,
            "Share separable": self.separable_fraction,
            "Draws": self.draws,
        }
        blocks: list[Block] = [
            Plot("capacity", caption, partial(plots.joint, result=self, errors=errors)),
            Table("capacity", errors.footnote, self.rows(), [shown]),
        ]
        methods = joint_methods(self.options)
        return self.page("Joint capacity", self.finding(), blocks, methods, notes=self.remarks())


class Geometry(Record):
    capacity: float
    capacity_mc_se: float
    radius: float
    radius_mc_se: float
    dimension: float
    dimension_mc_se: float
    # With sampling error, which only an analysis gives.
    capacity_se: float = math.nan
    radius_se: float = math.nan
    dimension_se: float = math.nan

    def cells(self, errors: Errors) -> dict[str, Any]:
        names = {"Radius": "radius", "Dimension": "dimension", "Mean-field capacity": "capacity"}
        return {title: errors.cell(self, field) for title, field in names.items()}


class ClassGeometry(Geometry):
    label: Label = ""
    samples: int
    undefined_reason: str


class MeanField(Result, Geometry):
    center_correlation: float
    center_correlation_abs: float
    center_correlation_uncentered: float
    center_correlation_se: float = math.nan
    center_correlation_abs_se: float = math.nan
    rank: int
    ball_capacity: float
    per_class: list[ClassGeometry]
    conventions: str = CONVENTIONS

    def named(self, labels: list[Label]) -> Self:
        pairs = zip(self.per_class, labels, strict=True)
        return replace(self, per_class=[replace(one, label=label) for one, label in pairs])

    def remarks(self) -> list[str]:
        by_reason: dict[str, list[str]] = {}
        for one in self.per_class:
            if one.undefined_reason:
                by_reason.setdefault(one.undefined_reason, []).append(printable(one.label))
        return [
            f"Mean-field values are undefined for class {some_of(names, 5)}, "
            f"which the pooled values leave out: {reason}."
            for reason, names in by_reason.items()
        ]

    def rows(self) -> list[dict[str, Any]]:
        return [{"label": one.label, "samples": one.samples} | vars(one) for one in self.per_class]

    def finding(self) -> str:
        if math.isnan(self.capacity):
            return "Mean-field capacity, radius and dimension are undefined for every class."
        text = partial(errors_in(self).text, self)
        return (
            f"The classes have a mean radius of {text('radius')} and dimension of "
            f"{text('dimension')}, for a mean-field capacity of {text('capacity')}."
        )

    def describe(self) -> Document:
        errors = errors_in(self)
        centres = (
            f"Their centres' mean absolute cosine is {digits(self.center_correlation_abs)}, and "
            f"the subspace that they share has rank {self.rank}."
        )
        return Document(
            "Mean-field capacity and geometry",
            [self.class_plot(errors), replace(self.class_table(errors), printed=False)],
            [mean_field_methods(self.options), self.software()],
            subtitle=f"{counted(len(self.per_class), 'class', 'classes')}.",
            findings=[self.finding(), centres, errors.footnote],
            notes=self.remarks(),
        )

    def class_plot(self, errors: Errors, where: str = "") -> Plot:
        caption = (
            f"The classes one by one{where}. Smaller and lower-dimensional classes are easier to "
            f"separate. Bars and bands: {errors.bars}."
        )
        return Plot("classes", caption, partial(plots.classes, result=self, errors=errors))

    def class_table(self, errors: Errors) -> Table:
        shown = [
            {"Class": str(one.label), "Samples": one.samples} | one.cells(errors)
            for one in self.per_class
        ]
        return Table("classes", f"Each class, {errors.bars}.", self.rows(), shown)
