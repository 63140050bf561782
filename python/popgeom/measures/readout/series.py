"""What decoding and predictivity share: several layers, areas or times, and findings about them."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from dataclasses import field, replace
from typing import Any, ClassVar

import numpy as np

from popgeom import _core
from popgeom._base.text import some_of
from popgeom._base.wording import p_value
from popgeom.io.layouts.arrange import Arranged
from popgeom.measures.analysis.course import Along, Course
from popgeom.measures.calls import each_once
from popgeom.measures.capacity.errors import SAMPLING
from popgeom.measures.capacity.findings import Finding, change_text, findings_section
from popgeom.report.chart import Line, Panel
from popgeom.report.document import Block, Document
from popgeom.report.result import Result

_MOST_CHANGES_IN_HEADLINES = 3


class Member(Result):
    """The result for one representation. A series holds its members' findings and notes."""

    name: str = ""
    time: float | None = None  # Its place in a time course.
    group: str | None = None  # The layer, area or condition whose time course that is.
    findings: list[Finding] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    apart: ClassVar[bool] = False  # A `Course` asks this of each.


class Series(Along[Any]):
    def tests(self) -> list[Finding]:
        """The findings about each representation by itself."""
        return [one for one in self.findings if one.versus not in self._names()]

    def above_chance(self) -> list[Any]:
        return [self[one.subject] for one in self.tests() if one.clear]

    def rows(self) -> list[dict[str, Any]]:
        tests = {one.subject: one for one in self.tests()}
        return [
            {"name": one.name}
            | ({} if one.time is None else {"group": one.group, "time": one.time})
            | one.rows()[0]
            | ({"p_corrected": tests[one.name].p_corrected} if tests else {})
            for one in self.representations
        ]

    def panel(
        self, title: str, unit: str, measure: str, *beneath: tuple[str, Callable[[Any], float]],
        starred: bool = False,
    ) -> Panel:  # fmt: skip
        """`measure` is a field or a path to one. `beneath` names further lines, such as chance."""

        def read(one: Any) -> tuple[float, float]:
            return operator.attrgetter(measure)(one), SAMPLING.of(one, measure)

        course = Course.of(self)
        first, above = course.curves[0], {one.name for one in self.above_chance()}
        alone = len(course.curves) == 1
        course = course._replace(curves=[first._replace(name="")]) if alone else course
        more = [
            Line(name=name, x=first.x, y=np.array(list(map(value, first.members))), look="smooth")
            for name, value in beneath
        ]
        for curve in course.curves if starred else []:
            x = curve.x[[one.name in above for one in curve.members]]
            more.append(Line(name=curve.name, x=x, y=np.zeros(len(x)), look="clear"))
        panel = course.panel(title, unit, read)
        return replace(panel, lines=[*panel.lines, *more])

    def headlines(self, subject: str, claim: str) -> list[str]:
        """Where `subject` is as `claim` says, from when, and the largest clear changes."""
        above, every = self.above_chance(), self.representations
        sentences = []
        if self.tests():
            kind = "representations" if every[0].time is None else "time bins"
            few = 0 < len(above) < len(every) and every[0].time is None
            sentences.append(
                f"{subject} is clearly {claim} in {len(above) or 'none'} of the {len(every)} "
                f"{kind}, after correction"
                + f": {some_of([one.name for one in above], 6)}" * few
                + "."
            )
        latest_first = sorted(
            (one for one in above if one.time is not None), key=lambda one: -one.time
        )
        if onsets := list({one.group: one.name for one in latest_first}.values()):
            first = "bin is" if len(onsets) == 1 else "bins are"
            sentences.append(f"The first such {first} {some_of(onsets[::-1], 8, '; ')}.")
        changes = [one for one in self.findings if one.versus in self._names()]
        clear = sorted((one for one in changes if one.clear), key=lambda one: -abs(one.difference))
        shown = clear[: _MOST_CHANGES_IN_HEADLINES if every[0].time is None else 1]
        return sentences + [one.text for one in (changes if len(changes) == 1 else shown)]

    def _names(self) -> set[str]:
        return {one.name for one in self.representations}


def described(
    title: str, result: Member | Series, best: Any, overview: list[Block], findings: list[str],
    *corrections: str,
) -> Document:  # fmt: skip
    """`best` is the result itself, or the member of a series whose details are shown."""
    if isinstance(result, Series):
        opening = [f"{best.statement(f' in {best.name}')}. No other is higher."]
        details = [*best.sections(f" in {best.name}"), findings_section(result.findings)]
    else:
        opening = [one.text for one in result.findings] or [f"{best.statement()}."]
        details = best.sections()
    return Document(
        title,
        overview + details,
        [best.methods(), *corrections, result.software()],
        subtitle=best.design(),
        findings=opening + findings,
        notes=result.notes,
    )


def place_of(one: Arranged) -> dict[str, Any]:
    """The fields of a `Member` that say which representation it is."""
    return {"name": one.name, "time": one.time, "group": one.group}


def one_or_series(
    kind: type[Series], members: Sequence[Member], first: Arranged, ordered: bool,
    findings: list[Finding], notes: list[str], **more: Any,
) -> Any:  # fmt: skip
    """The only member, or else a series that also has the fields `more`."""
    shared: dict[str, Any] = {"findings": findings, "notes": each_once(notes)}
    if len(members) == 1:
        return replace(members[0], **shared)
    options = members[0].options | {"ordered": ordered}
    return kind(
        options=options,
        representations=members,
        time_unit=first.session.time_unit,
        **shared,
        **more,
    )


def compared_pairs(every: Sequence[Arranged], ordered: bool) -> list[tuple[int, int]]:
    """The same that an analysis compares."""
    return _core.compared_pairs([(one.time, one.group or "") for one in every], ordered)


def worded(
    found: _core.Finding, members: Sequence[Any], null: str, title: str,
    measure: str, spell: Callable[[float], str],
) -> Finding:  # fmt: skip
    """With names for places, and its sentence. `null` is what one member is tested against."""
    one, subject = Finding.build(found), members[found.subject]
    chance = "corrected " * (len(members) > 1) + p_value(one.p_corrected)
    if found.versus is None:
        text = subject.claim(one.clear, chance, f" in {subject.name}" * (len(members) > 1))
        return replace(one, subject=subject.name, versus=null, text=text)
    other = members[found.versus]
    one = replace(one, subject=subject.name, versus=other.name)
    values = getattr(subject, measure), getattr(other, measure)
    return replace(one, text=change_text(one, *values, False, title=title, spell=spell))
