"""Sampling intervals, permutation tests and contrasts. docs/uncertainty.md has the methods."""

from dataclasses import dataclass, field
from typing import Any

from popgeom.results.record import FloatArray, Record
from popgeom.results.result import Result
from popgeom.results.text import number, table

MEASURES = {
    "capacity": "joint capacity",
    "mean_field_capacity": "mean-field capacity",
    "radius": "radius",
    "dimension": "dimension",
}
SOURCES = ("classes", "samples", "neurons")


@dataclass(frozen=True, eq=False, kw_only=True)
class Interval(Record):
    value: float
    se: float
    low: float
    high: float

    def brief(self) -> str:
        return f"{number(self.low)} to {number(self.high)}" if self.se >= 0 else "undefined"


@dataclass(frozen=True, eq=False, kw_only=True)
class SamplingInterval(Record):
    """From subsamples that keep `kept` of the `total` classes, samples a class or neurons."""

    capacity: Interval
    mean_field_capacity: Interval
    radius: Interval
    dimension: Interval
    kept: int
    total: int
    undefined_reason: str


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Intervals(Result):
    classes: SamplingInterval
    samples: SamplingInterval
    neurons: SamplingInterval

    def sources(self) -> dict[str, SamplingInterval]:
        return {name: getattr(self, name) for name in SOURCES}

    def summary(self) -> str:
        sources = self.sources()
        rows = [["", "value", *(f"{name} ({s.kept} of {s.total})" for name, s in sources.items())]]
        for measure, title in MEASURES.items():
            found = [getattr(source, measure) for source in sources.values()]
            rows.append([title, number(found[0].value), *(one.brief() for one in found)])
        reasons = [
            f"Over {n}: {s.undefined_reason}." for n, s in sources.items() if s.undefined_reason
        ]
        heading = f"{self.options['level']:.0%} sampling intervals, from subsamples of each kind"
        return "\n".join([heading, table(rows), *reasons])

    def rows(self) -> list[dict[str, Any]]:
        return [
            {"over": name, "kept": source.kept, "total": source.total, "measure": measure}
            | vars(getattr(source, measure))
            for name, source in self.sources().items()
            for measure in MEASURES
        ]


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class PermutationTest(Result):
    """The statistic is mean-field capacity at rank 0."""

    statistic: float
    p: float
    shuffled_statistics: FloatArray

    def summary(self) -> str:
        shuffled = self.shuffled_statistics
        return (
            f"p = {number(self.p)} against {len(shuffled)} shuffles of the labels (mean-field "
            f"capacity at rank 0: {number(self.statistic)}; shuffled, {number(min(shuffled))} to "
            f"{number(max(shuffled))})"
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class Difference(Record):
    """b − a. The interval is for this bin alone; `p_corrected` allows for all bins."""

    a: float
    b: float
    difference: float
    se: float
    low: float
    high: float
    p: float
    p_corrected: float


@dataclass(frozen=True, eq=False, kw_only=True)
class ContrastBin(Record):
    name: str
    time: float | None = None
    capacity: Difference
    mean_field_capacity: Difference
    radius: Difference
    dimension: Difference


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Contrast(Result):
    bins: list[ContrastBin]
    names: list[str]  # Of a and b.
    recordings_are_replicates: bool
    replicates_a: int
    replicates_b: int
    samples_per_class: int
    least_p: float
    notes: list[str] = field(default_factory=list)

    def design(self) -> str:
        kind = "recordings" if self.recordings_are_replicates else "disjoint folds of the trials"
        return (
            f"{self.replicates_a} and {self.replicates_b} {kind}"
            f"{', paired' if self.options['paired'] else ''}, each with {self.samples_per_class} "
            f"samples a class. The least possible p is {number(self.least_p)}."
        )

    def summary(self) -> str:
        several = len(self.bins) > 1
        interval = f"{self.options['level']:.0%} interval"
        rows = [["", *self.names, "difference", interval, "p, corrected" if several else "p"]]
        # Over time, joint capacity alone keeps the table short. to_frame() has all four.
        shown = (
            [(one.name, one.capacity) for one in self.bins]
            if several
            else [(title, getattr(self.bins[0], name)) for name, title in MEASURES.items()]
        )
        for name, one in shown:
            span = f"{number(one.low)} to {number(one.high)}"
            values = map(number, (one.a, one.b, one.difference))
            rows.append([name, *values, span, number(one.p_corrected)])
        rows[0][0] = "joint capacity" if several else ""
        return "\n".join([self.design(), "", table(rows), *self.notes])

    def rows(self) -> list[dict[str, Any]]:
        return [
            {"name": one.name, "time": one.time, "measure": measure} | vars(getattr(one, measure))
            for one in self.bins
            for measure in MEASURES
        ]
