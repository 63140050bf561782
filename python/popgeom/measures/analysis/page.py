"""The description of an analysis."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from popgeom._base.wording import counted, listing
from popgeom.measures.analysis import sentences
from popgeom.measures.analysis.change import Steps, change_section
from popgeom.measures.analysis.course import Course, Read
from popgeom.measures.analysis.further import further_section
from popgeom.measures.analysis.picture import picture_sections
from popgeom.measures.capacity.errors import SAMPLING
from popgeom.measures.capacity.estimates import MEASURES
from popgeom.measures.capacity.findings import findings_section
from popgeom.measures.capacity.methods import joint_methods, mean_field_methods, sampling_methods
from popgeom.report.chart import Chart, Line, Panel
from popgeom.report.document import Block, Cell, Document, Section, Table, stacked

if TYPE_CHECKING:
    from popgeom.measures.analysis.result import Analysis, Representation


def describe(result: Analysis) -> Document:
    every, course, errors = result.representations, Course.of(result), result.errors
    best = max(every, key=lambda one: (not one.apart, np.nan_to_num(one.capacity.capacity)))
    sections, findings = [_overview(result, course)], sentences.headlines(result)
    sections += picture_sections(course, result.labels)
    if changed := [one for one in every if one.change]:
        first = result[result.baseline].name
        clear = {
            f.subject
            for f in result.findings
            if (f.versus, f.measure, f.clear) == (first, "capacity", True)
        }
        steps = [
            Steps(c.name, c.x, [(one.name, one.change) for one in c.members]) for c in course.curves
        ]
        if len(changed) == len(every) - 1 or course.ticks or len(steps) == 1:
            sections.append(
                change_section(first, steps, clear, errors, course.ticks, course.x_label)
            )
    where = f" in {best.name}, where capacity is highest" * (len(every) > 1)
    classes = stacked({one.name: one.mean_field.class_table(errors) for one in every}, best.name)
    sections.append(Section("Class by class", [best.mean_field.class_plot(errors, where), classes]))
    if result.findings:
        sections.append(findings_section(result.findings))
    for name in best.further:
        section, own = further_section(name, result, best)
        sections.append(section)
        findings += own
    return Document(
        "Manifold capacity and geometry",
        sections,
        [_methods(result)],
        subtitle=f"{_subject(every, course)}. {result.design()}",
        findings=findings,
        notes=result.remarks(),
    )


def _subject(every: list[Representation], course: Course) -> str:
    widths = sorted({one.features for one in every})
    features = (f"{widths[0]:,} to " if len(widths) > 1 else "") + counted(widths[-1], "feature")
    if course.ticks is None:
        groups = f" in {len(course.curves)} groups" if len(course.curves) > 1 else ""
        return f"{counted(len({one.time for one in every}), 'time point')}{groups}, with {features}"
    names = (
        listing([one.name for one in every]) if len(every) <= 4 else f"{len(every)} representations"
    )
    return f"{names}, with {features}"


def _overview(result: Analysis, course: Course) -> Section:
    every, errors, above = result.representations, result.errors, result.above_shuffled()
    caption = (
        "Joint capacity takes in all correlations between classes; radius and dimension explain it "
        f"by their size and shape. {'Bands' if course.joined else 'Bars'}: {errors.bars}."
        + " Stars mark capacity above that of shuffled labels."
        * bool(above)
    )
    key = " * is above shuffled labels, corrected over all rows." * bool(above)
    if any(one.apart for one in every):
        key += " † is at a size of its own, and compared with no other."
    if not all(each.capacity.separable for one in every for each in (one, one.shuffled) if each):
        key += " < marks inseparable data, whose capacity is known only to lie below that bound."
    shown = [_row(one, result, one in above) for one in sorted(every, key=lambda one: one.apart)]
    blocks: list[Block] = [
        "Capacity is how many classes a linear readout can tell apart for each neuron or feature: "
        "the higher, the more untangled the classes. It depends on the numbers of classes and "
        "samples in a draw, so compare it only between analyses in which both are equal.",
        Chart(name="overview", caption=caption, panels=overview_panels(result)).plot(),
        Table("representations", errors.footnote + key, result.rows(), shown),
    ]
    return Section("Capacity and geometry" if course.ticks else "Capacity over time", blocks)


def overview_panels(result: Analysis) -> list[Panel]:
    every, course = result.representations, Course.of(result)
    # Two centres are opposite by construction, and single points have no size or shape.
    constant = ["center_correlation_abs"] * (len(result.labels) == 2)
    constant += ["radius", "dimension", "mean_field_capacity"] * (result.samples_per_class == 1)
    measures = ["capacity", "radius", "dimension", "mean_field_capacity", "center_correlation_abs"]
    panels = [_panel(result, course, measure) for measure in measures if measure not in constant]
    if any(one.times_shuffled > 0 for one in every):
        level = [
            c.line(lambda _: (1, math.nan), "shuffled" if course.joined else "level")
            for c in course.curves[:1]
        ]
        panels.insert(1, course.panel("Over shuffled", "Times its capacity", _multiple, level))
    return panels


def _multiple(one: Representation) -> tuple[float, float]:
    return one.times_shuffled, one.times_shuffled_se


def _panel(result: Analysis, course: Course, measure: str) -> Panel:
    def control(one: Representation) -> tuple[float, float]:
        return one.shuffled.value(measure) if one.shuffled else math.nan, math.nan

    read: Read = lambda one: one.value_and_error(measure, result.errors)  # noqa: E731
    look = "shuffled" if course.joined else "level"
    lines = [curve.line(control, look, False if course.joined else None) for curve in course.curves]
    above, onsets = result.above_shuffled(), result.onsets()
    for curve in course.curves if measure == "capacity" else ():
        lines.append(curve.line(lambda one: (one.capacity.capacity_upper_bound, math.nan), "bound"))
        marked = curve.x[[one in above for one in curve.members]]
        lines.append(Line(name=curve.name, x=marked, y=0 * marked, look="clear"))
        if (onset := onsets.get(curve.members[0].group)) is not None:
            lines.append(Line(name=curve.name, x=np.full(2, onset), y=np.zeros(2), look="onset"))
    return course.panel(*MEASURES[measure], read, lines)


def _row(one: Representation, result: Analysis, above: bool) -> dict[str, Any]:
    errors = result.errors
    joint, *theory = one.cells(errors).items()
    row: dict[str, Any] = dict([("Name", one.name + " †" * one.apart), joint])
    if one.times_shuffled > 0:
        text, value = errors.cell(one, "times_shuffled")
        row["× shuffled"] = Cell(text + " *" * above, value)
    row |= theory
    if len(result.labels) > 2:
        row["Centre correlation"] = errors.cell(one.mean_field, "center_correlation_abs")
    if one.shuffled is not None:
        row["Shuffled joint"] = errors.joint_cell(one.shuffled.capacity)
    return row | {"Features": one.features}


def _methods(result: Analysis) -> str:
    size = (
        "The size of a draw followed from the shape of the data, at no more than 1.5 samples a "
        "feature."
    )
    control = (
        "As a control, the analysis was repeated with shuffled labels. Capacity counted as "
        "above it where it exceeded that level beyond Monte Carlo error, and the labels' fit to "
        "a ridge readout exceeded that of 199 shuffles, corrected over representations "
        "(Westfall and Young, 1993)."
    )
    current = result.errors is SAMPLING
    chosen = result.options["samples_per_class"] or result.options.get("classes_per_draw")
    parts = [
        f"We analysed {result.design()}",
        *[size] * (current and not chosen and result.subsets > 1),
        *result.notes,
        *dict.fromkeys(text for one in result.representations for text in sentences.on_design(one)),
        joint_methods(result.options),
        mean_field_methods(result.options),
        sampling_methods() if current else "Errors are Monte Carlo standard errors.",
        *[control] * (current and result.options["shuffled"]),
        result.software(),
    ]
    return " ".join(parts)
