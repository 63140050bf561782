"""The result of `analyze`. docs/reference.md describes each field."""

import math
from dataclasses import field, replace
from typing import Any, Self

from popgeom._base.labels import Label
from popgeom.measures.analysis import page, sentences
from popgeom.measures.analysis.change import Change
from popgeom.measures.analysis.course import Along
from popgeom.measures.analysis.further import further_measure
from popgeom.measures.analysis.picture import Picture
from popgeom.measures.capacity.errors import Errors
from popgeom.measures.capacity.estimates import Estimates, errors_of
from popgeom.measures.capacity.findings import SHUFFLED, Finding
from popgeom.measures.options import FURTHER
from popgeom.report.document import Document

_SIZE_COLUMNS = ("classes_per_draw", "samples_per_class", "features", "apart")
_CONTROL_COLUMNS = ("times_shuffled", "times_shuffled_se", "p")


class Representation(Estimates):
    name: str
    time: float | None = None  # Its place in a time course.
    group: str | None = None  # The layer, area or condition whose time course that is.
    samples: int
    features: int
    classes_per_draw: int
    samples_per_class: int
    seed: int = 0  # That of its draws, which representations of other trials do not share.
    apart: bool = False  # At a size of its own, and so compared with no other.
    # What its rows were taken to be: "independent", "blocks", "stretches" or "drifting".
    dependence: str = "independent"
    blocks: int = 0
    repeated_rows: int = 0
    outlying_rows: list[int] = field(default_factory=list)
    shuffled: Estimates | None
    control_failure: str = ""
    times_shuffled: float = math.nan
    times_shuffled_se: float = math.nan
    p: float = math.nan  # Against the control, for this representation alone.
    change: Change | None  # From the baseline.
    picture: Picture | None = None
    # What `also` asked for. Each is an attribute too, which is None if it was not asked for.
    further: dict[str, Any] = field(default_factory=dict)

    def __getattr__(self, name: str) -> Any:
        if name not in FURTHER:
            raise AttributeError(f"a representation has no {name}")
        return self.further.get(name)

    @classmethod
    def build(cls, source: Any, **given: Any) -> Self:
        stored = source if isinstance(source, dict) else {}
        further = {n: further_measure(n).kind.build(stored[n]) for n in FURTHER if stored.get(n)}
        return replace(super().build(source, **given), further=further)

    def to_dict(self) -> dict[str, Any]:
        values = super().to_dict()
        further: dict[str, Any] = values.pop("further")
        return values | dict.fromkeys(FURTHER) | further


class Analysis(Along[Representation]):
    representations: list[Representation]
    labels: list[Label]
    baseline: int = 0  # The place of the first representation that could be measured.
    classes_per_draw: int
    samples_per_class: int
    samples_per_class_available: int
    subsets: int

    @property
    def errors(self) -> Errors:
        return errors_of(self.representations)

    def finding(
        self, subject: str, versus: str = SHUFFLED, measure: str = "capacity"
    ) -> Finding | None:
        """None where the two were not compared."""
        wanted = subject, versus, measure
        return next((f for f in self.findings if (f.subject, f.versus, f.measure) == wanted), None)

    def above_shuffled(self) -> list[Representation]:
        names = {one.subject for one in self.findings if one.versus == SHUFFLED and one.clear}
        return [one for one in self.representations if one.name in names]

    def onsets(self) -> dict[str | None, float]:
        """For each time course, the first time at which it stands above the control, if any."""
        times = sorted(
            (-one.time, one.group or "") for one in self.above_shuffled() if one.time is not None
        )
        return {group or None: -time for time, group in times}

    def design(self) -> str:
        """The classes and samples that the numbers stand on, as a sentence."""
        return sentences.design(self)

    def remarks(self) -> list[str]:
        return sentences.remarks(self)

    def describe(self) -> Document:
        return page.describe(self)

    def rows(self) -> list[dict[str, Any]]:
        """One for each representation, with its shuffled control beside it."""
        timed = any(one.time is not None for one in self.representations)
        above = self.above_shuffled()
        return [
            {"name": one.name}
            | ({"group": one.group, "time": one.time} if timed else {})
            | {name: getattr(one, name) for name in _SIZE_COLUMNS}
            | one.columns()
            | ({name: getattr(one, name) for name in _CONTROL_COLUMNS} if one.shuffled else {})
            | ({"above_shuffled": one in above} if one.shuffled and self.findings else {})
            | _of_control(one.shuffled.columns() if one.shuffled else {})
            for one in self.representations
        ]


def _of_control(columns: dict[str, Any]) -> dict[str, Any]:
    """The control has no sampling error of its own."""
    sampling = [name for name in columns if name.endswith("_se") and not name.endswith("_mc_se")]
    return {f"shuffled_{name}": value for name, value in columns.items() if name not in sampling}
