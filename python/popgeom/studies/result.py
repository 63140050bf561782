"""What a study returns: its verdict on each published claim, its figures and its numbers."""

from dataclasses import field
from typing import Any

from popgeom import _core
from popgeom._base.record import Record
from popgeom._base.wording import signed
from popgeom.measures.analysis.result import Analysis
from popgeom.measures.capacity.findings import direction
from popgeom.measures.compare.result import Comparison
from popgeom.report.chart import Chart
from popgeom.report.document import Block, Document, Section, Table, embedded
from popgeom.report.result import Result
from popgeom.stats import Mean

_OPENINGS = {"yes": "Holds", "no": "Does not hold", "unclear": "Unclear"}


class Claim(Record, kw_only=False):
    claim: str
    paper: str  # The published figure, or "" where there is none.
    here: str
    holds: str  # "yes", "no" or "unclear".
    shuffled: str = ""  # The same measurement with the labels permuted.


def holds(found: str, sign: int = 1) -> str:
    """From a finding's verdict, on the claim that it is "up" or, with `sign` −1, "down"."""
    return found if found == "unclear" else "yes" if (found == "up") == (sign > 0) else "no"


def verdict_on_rise(change: float, error: float, degrees_of_freedom: float) -> str:
    """On a claim that `change` is positive: unclear while its 95% interval takes in 0."""
    return holds(direction(change, error, degrees_of_freedom))


def holds_at(value: float, p: float) -> str:
    """On a claim that `value` is positive, from a test that gave `p`."""
    return holds(_core.verdict_of(value, p).name)


def near_zero(gap: Mean, tolerance: float, freedom: float) -> str:
    """On a claim that `gap` is smaller than `tolerance`, in either direction."""
    return verdict_on_rise(tolerance - abs(gap.value), gap.se, freedom)


def rise_claim(
    text: str, here: str, change: Mean, freedom: float, shuffled: str = "", sign: int = 1,
    paper: str = "",
) -> Claim:  # fmt: skip
    """That `change` is positive or, with `sign` −1, negative."""
    found = verdict_on_rise(sign * change.value, change.se, freedom)
    return Claim(text, paper, here, found, shuffled)


def points(change: Mean) -> str:
    """A change in a share, in percentage points."""
    return f"{signed(100 * change.value, 100 * change.se)} points"


class Study(Result):
    """`.plot()` draws the first chart, and `.plot(name)` another. `.to_frame()` is the claims."""

    title: str
    design: str  # The model, data and sizes that ran.
    claims: list[Claim]
    rules: str  # How a verdict is reached, and what the errors are.
    charts: list[Chart]
    methods: str
    measurements: list[dict[str, Any]] = field(default_factory=list)  # A tidy table.
    numbers: dict[str, Any] = field(default_factory=dict)  # What fits no table, by name.
    # Whole results by name, each of which is a section of the report.
    comparisons: dict[str, Comparison] = field(default_factory=dict)
    analyses: dict[str, Analysis] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def rows(self) -> list[dict[str, Any]]:
        """The claims, without the columns that are empty throughout."""
        names = ("claim", "paper", "here", "shuffled", "holds")
        used = [name for name in names if any(getattr(claim, name) for claim in self.claims)]
        return [{name: getattr(claim, name) for name in used} for claim in self.claims]

    def describe(self) -> Document:
        numbers: list[Block] = [
            Table(chart.name, f"The numbers of the figure {chart.name}.", chart.rows())
            for chart in self.charts
        ]
        if self.measurements:
            numbers.append(Table("measurements", "Every measurement.", self.measurements))
        sections = [
            Section("Claim by claim", [Table("claims", self.rules, self.rows())]),
            Section("Figures", [chart.plot() for chart in self.charts]),
            Section("Numbers", numbers),
        ]
        for name, whole in [*self.comparisons.items(), *self.analyses.items()]:
            sections.append(embedded(whole.describe(), name.replace(" ", "-"), name.capitalize()))
        texts = {
            opening: [c.claim[0].lower() + c.claim[1:] for c in self.claims if c.holds == found]
            for found, opening in _OPENINGS.items()
        }
        findings = [f"{opening}: {'; '.join(each)}." for opening, each in texts.items() if each]
        methods = [f"{self.methods} {self.software()}"]
        return Document(
            self.title, sections, methods, subtitle=self.design, findings=findings, notes=self.notes
        )
