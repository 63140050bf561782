"""What `across_animals` returns, and how it is worded and drawn."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import field, replace
from functools import partial
from typing import Any, Self

import numpy as np

from popgeom._base.labels import Label
from popgeom._base.options import option
from popgeom._base.record import Record
from popgeom._base.text import some_of, with_error
from popgeom._base.wording import counted, digits, listing, minus, p_value, signed
from popgeom.measures.capacity.findings import SHUFFLED, Finding, is_clear
from popgeom.report import style
from popgeom.report.chart import time_axis
from popgeom.report.document import Block, Cell, Document, Plot, Points, Section, Table
from popgeom.report.result import Result

_REASONS = {
    "choice": "having none of the chosen trials or units",
    "class": "lacking a class",
    "area": "lacking the area",
    "units": "having under {units} units",
    "trials": "having under {trials} trials of some class",
    "inseparable": "being inseparable in some time bin, as where few units fire",
    "drift": "drifting while the trials are sorted by class (if their order means nothing, say "
    "{independent})",
}
_ENOUGH_ANIMALS = 6
_MEAN: dict[str, Any] = {"color": style.INK, "linewidth": 1.6, "marker": "none", "zorder": 3}
_SHUFFLED: dict[str, Any] = {"color": style.GREY, "linestyle": style.DASHED, "linewidth": 0.9}
_MARK: dict[str, Any] = {"color": style.INK, "linestyle": "none"}
_ACROSS: dict[str, Any] = _MARK | {"marker": "*", "ms": 7, "mew": 0}
_IN_THESE: dict[str, Any] = _MARK | {"marker": "o", "ms": 3.2, "mfc": "white", "mew": 0.7}
_ONSET: dict[str, Any] = {"color": style.GREY, "linestyle": (0, (1, 1.5)), "linewidth": 1}


class Level(Record):
    capacity: float
    shuffled: float  # The capacity with shuffled labels.
    times_shuffled: float


class LevelCourse(Record):
    """One area in one recording or, where `recording` is empty, the mean of an animal's."""

    area: str
    animal: str
    recording: str
    bins: list[Level]
    overall: Level  # The mean over the bins.
    p: float  # For an animal: of `overall` against shuffled labels, corrected.


class AreaLevel(Level):
    """The mean over animals, its standard errors across them, and two corrected p-values."""

    capacity_se: float
    times_shuffled_se: float
    p_in_these: float  # From shuffling trials. It speaks of these animals alone.
    p_across: float  # With the animal as the replicate.


class AreaCourse(Record):
    area: str
    bins: list[AreaLevel]
    overall: AreaLevel
    onset_in_these: int | None  # The first clear bin, counting from 0.
    onset_across: int | None


class LeftOut(Record):
    recording: str
    area: str = ""  # Empty for the whole recording.
    reason: str  # "choice", "class", "area", "units", "trials", "inseparable" or "drift".
    units: int | None = None
    trials: int | None = None  # Of its smallest class.


class AcrossAnimals(Result):
    """`findings` are of the means over time, with the animal as the replicate."""

    labels: list[Label]
    units_per_area: int
    classes_per_draw: int
    samples_per_class: int
    areas: list[AreaCourse]
    animals: list[LevelCourse]
    recordings: list[LevelCourse]
    left_out: list[LeftOut]
    findings: list[Finding]
    times: list[float] = field(default_factory=list)  # Empty with no time axis.
    time_unit: str | None = None
    notes: list[str] = field(default_factory=list)
    reading: list[str] = field(default_factory=list)  # What was taken from each recording.

    def __getitem__(self, area: str) -> AreaCourse:
        return {one.area: one for one in self.areas}[area]

    def worded(self) -> Self:
        """From C++, where a finding's `subject` and `versus` are places among the areas."""
        findings = []
        for one in self.findings:
            versus = SHUFFLED if one.versus is None else self.areas[int(one.versus)].area
            named = replace(one, subject=self.areas[int(one.subject)].area, versus=versus)
            text = _against_shuffled if one.versus is None else _between_areas
            findings.append(replace(named, text=text(named, self)))
        return replace(self, findings=findings)

    def rows(self) -> list[dict[str, Any]]:
        """One for each recording, area and time bin."""
        return _tidy(self, self.recordings, "area", "animal", "recording")

    def describe(self) -> Document:
        animals = len({one.animal for one in self.animals})
        recordings = len({one.recording for one in self.recordings})
        subtitle = (
            f"{counted(recordings, 'recording')} of {counted(animals, 'animal')}, each area "
            f"measured on {self.units_per_area} units and on {self.classes_per_draw} classes of "
            f"{self.samples_per_class} trials at a time."
        )
        return Document(
            "Capacity across animals",
            _blocks(self),
            [_methods(self), self.software()],
            subtitle=subtitle,
            findings=_sentences(self),
            notes=left_out_notes(self.left_out, self) + self.notes,
        )


def left_out_notes(left_out: Sequence[LeftOut], result: AcrossAnimals) -> list[str]:
    names: dict[tuple[str, str], list[str]] = {}
    for one in sorted(left_out, key=lambda one: (one.reason == "area", one.area)):
        count = {"units": f" ({one.units})", "trials": f" ({one.trials})"}.get(one.reason, "")
        names.setdefault((one.area, one.reason), []).append(one.recording + count)
    words = {"units": result.units_per_area, "trials": result.samples_per_class}
    return [
        f"Left out{f' of {area}' * bool(area)} for "
        f"{_REASONS[reason].format(**words, independent=option('blocks', False))}: "
        f"{some_of(some, 20)}."
        for (area, reason), some in names.items()
    ]


def _of(area: str, courses: Sequence[LevelCourse]) -> list[LevelCourse]:
    return [one for one in courses if one.area == area]


def _against_shuffled(one: Finding, result: AcrossAnimals) -> str:
    level, animals = result[one.subject].overall, _of(one.subject, result.animals)
    multiple = with_error(level.times_shuffled, level.times_shuffled_se)
    what = "mean capacity over time" if len(animals[0].bins) > 1 else "capacity"
    opening = f"In {one.subject}, {what} is {multiple} times that of shuffled labels"
    in_these = f"corrected {p_value(level.p_in_these)}"
    if not is_clear(level.p_in_these):
        return f"{opening}, which is not clearly above them ({in_these})."
    if len(animals) == 1:
        return (
            f"{opening}. That is clear in its one animal ({in_these}), and says nothing of others."
        )
    alone = f"singly in {sum(is_clear(animal.p) for animal in animals)}"
    across = f"with the animal as the replicate (corrected {p_value(level.p_across)})"
    return (
        f"{opening}. That is clear in these {len(animals)} animals together ({in_these}; {alone}), "
        f"{'and' if one.clear else 'but not'} {across}."
    )


def _between_areas(one: Finding, _: AcrossAnimals) -> str:
    animals = f"in the {one.degrees_of_freedom + 1:.0f} animals that have both"
    chance = f"corrected {p_value(one.p_corrected)}"
    if one.clear:
        side = "higher" if one.verdict == "up" else "lower"
        change = f"{signed(one.difference, one.se)} times shuffled, {chance}"
        return f"{one.subject} is {side} than {one.versus} {animals} ({change})."
    return (
        f"{one.subject} and {one.versus} do not clearly differ {animals} "
        f"({signed(one.difference)} times shuffled, 95% interval {digits(one.low)} to "
        f"{digits(one.high)}, {chance})."
    )


def _sentences(result: AcrossAnimals) -> list[str]:
    said = [one.text for one in result.findings if one.versus == SHUFFLED or one.clear]
    unclear = [one.text for one in result.findings if one.text not in said]
    said += (
        unclear if len(unclear) < 2 else [f"{len(unclear)} pairs of areas do not clearly differ."]
    )
    # Here only the number of animals may stand between a result and a claim.
    few = [
        one.area
        for one in result.areas
        if 1 < len(_of(one.area, result.animals)) < _ENOUGH_ANIMALS
        and one.onset_in_these is not None
        and one.onset_across != one.onset_in_these
    ]
    what = "time course and onset" if result.times else "result"
    advice = (
        f"A test across fewer than {_ENOUGH_ANIMALS} animals finds only what is nearly the same in "
        f"each. Report the {what} of {listing(few)} as true of these animals."
    )
    return said + [advice] * bool(few)


def _tidy(result: AcrossAnimals, courses: Sequence[Any], *names: str) -> list[dict[str, Any]]:
    return [
        {name: getattr(one, name) for name in names}
        | ({"time": result.times[k]} if result.times else {})
        | vars(level)
        for one in courses
        for k, level in enumerate(one.bins)
    ]


def _summary_row(result: AcrossAnimals, one: AreaCourse) -> dict[str, Any]:
    unit = "" if result.time_unit in (None, "bins") else f" {result.time_unit}"
    onsets = {"Onset in these": one.onset_in_these, "Onset across": one.onset_across}
    return {
        "Area": one.area,
        "Animals": len(_of(one.area, result.animals)),
        "Recordings": len(_of(one.area, result.recordings)),
        "Capacity": Cell.of(one.overall.capacity, one.overall.capacity_se),
        "× shuffled": Cell.of(one.overall.times_shuffled, one.overall.times_shuffled_se),
    } | {
        name: None if k is None else Cell(minus(f"{result.times[k]:g}{unit}"), result.times[k])
        for name, k in onsets.items()
        if result.times
    }


def _blocks(result: AcrossAnimals) -> list[Block]:
    summary = "The mean over animals ± its standard error across them." + bool(result.times) * (
        " Values are means over time. An onset is the middle of the first bin that is clearly "
        "above shuffled labels, corrected over all areas and bins: in these animals, by shuffling "
        "trials, and across animals, with the animal as the replicate."
    )
    caption = (
        "Joint capacity as a multiple of that with shuffled labels. Each point is a recording, "
        "each colour an animal, and black the mean over animals ± its standard error. A circle "
        "marks what is above shuffled labels in these animals together, and a star what is so "
        "with the animal as the replicate, both after correction."
    )
    means = [
        {"area": one.area}
        | vars(one.overall)
        | {name: _time(result, getattr(one, name)) for name in ("onset_in_these", "onset_across")}
        for one in result.areas
    ]
    animals = [
        {"area": one.area, "animal": one.animal} | vars(one.overall) | {"p": one.p}
        for one in result.animals
    ]
    numbers: list[Block] = [
        Table("areas", "The mean over animals in each bin.", _tidy(result, result.areas, "area")),
        Table("animals", "Each animal's mean over time, and its corrected p.", animals),
        Table("recordings", "Each recording in each bin.", result.rows()),
    ]
    pairs = [one.text for one in result.findings if one.versus != SHUFFLED]
    left_out = [vars(one) for one in result.left_out]
    numbers += [Table("left-out", "What was left out, and why.", left_out)] * bool(left_out)
    return [
        Plot("animals", caption, partial(_draw, result=result)),
        Table("summary", summary, means, [_summary_row(result, one) for one in result.areas]),
        *[Section("Between areas", [Points(pairs)])] * bool(pairs),
        Section("All numbers", numbers),
        *[Section("What was read", [Points(result.reading)])] * bool(result.reading),
    ]


def _time(result: AcrossAnimals, place: int | None) -> float | None:
    return None if place is None or not result.times else result.times[place]


def _methods(result: AcrossAnimals) -> str:
    return (
        "Joint capacity (Wakhloo et al., 2023) was computed for each area of each recording"
        f"{' in each time bin' * bool(result.times)}, over random draws of {result.units_per_area} "
        f"units and of {result.samples_per_class} trials from each of {result.classes_per_draw} "
        "classes, and divided by the same with shuffled labels. These multiples were averaged over "
        "the recordings of an animal, and then over animals. Whether the labels show in these "
        "animals was tested by shuffling them within each recording, keeping any blocks of trials "
        "whole. The statistic was the labels' variance that a ridge readout of all the area's "
        "units explains, as a standard score averaged in the same way, and its maximum corrected "
        "for all areas, bins and single animals (Westfall and Young, 1993); the gain in capacity "
        "also had to exceed its Monte Carlo error. Whether they show across animals was tested, in "
        "addition, by a one-sided t test of the animals' multiples against 1, corrected over all "
        "bins of all areas, and separately over the areas' means over time (Holm, 1979). Areas "
        "were compared by two-sided paired t tests of those means, corrected over the pairs."
    )


def _draw(figure: style.Figure, result: AcrossAnimals) -> None:
    over_time = result.areas if result.times else []
    count = len(over_time) + 1
    columns = count if count <= 4 else 3 if count in (5, 6, 9) else 4
    rows = math.ceil(count / columns)
    axes = style.grid(figure, count, columns, 2.3 * rows + 0.2, sharey=True)
    names = sorted({one.animal for one in result.animals})
    looks = {
        name: {"color": colour, "marker": style.MARKERS[k % len(style.MARKERS)], "ms": 3, "mew": 0}
        for k, (name, colour) in enumerate(zip(names, style.colours(len(names)), strict=True))
    }
    for ax, area in zip(axes, over_time, strict=False):
        _draw_course(ax, result, area, looks)
    _draw_means(axes[-1], result, looks, style.WIDTH / columns - 0.5)
    sizes = {one.area: counted(len(_of(one.area, result.animals)), "animal") for one in over_time}
    titles = [f"{style.short(area, 40 // columns)}, {size}" for area, size in sizes.items()]
    style.letter(axes, [*titles, "Mean over time" if over_time else "Areas"])
    for ax in axes:
        ax.axhline(1, zorder=0, **_SHUFFLED)
    for ax in axes[::columns]:
        ax.set_ylabel("Capacity (× shuffled)")
    low, high = axes[0].get_ylim()
    axes[0].set_ylim(low, high + 0.1 * (high - low))  # Room for the marks.
    key = [(style.short(name), look | {"ms": 4, "linewidth": 0.7}) for name, look in looks.items()]
    key += [("Mean of animals", _MEAN), ("Shuffled labels", _SHUFFLED)]
    key += [("Clear in these animals", _IN_THESE), ("Clear across animals", _ACROSS)]
    style.key(figure, key + [("Onset in these animals", _ONSET)] * bool(over_time))


def _draw_course(
    ax: style.Axes, result: AcrossAnimals, area: AreaCourse, looks: dict[str, dict[str, Any]]
) -> None:
    x = np.array(result.times)
    for one in _of(area.area, result.animals):
        y = [level.times_shuffled for level in one.bins]
        ax.plot(x, y, color=looks[one.animal]["color"], linewidth=0.7)
    for one in _of(area.area, result.recordings):
        y = [level.times_shuffled for level in one.bins]
        ax.plot(x, y, linestyle="none", alpha=0.7, **looks[one.animal])
    mean, error = np.array([(one.times_shuffled, one.times_shuffled_se) for one in area.bins]).T
    style.series(ax, x, mean, error, **_MEAN)
    _mark_clear(ax, result.times, area.bins)
    if area.onset_in_these is not None:
        ax.axvline(x[area.onset_in_these], ymax=0.92, zorder=0, **_ONSET)
    ax.set_xlabel(time_axis(result.time_unit))


def _draw_means(
    ax: style.Axes, result: AcrossAnimals, looks: dict[str, dict[str, Any]], inches: float
) -> None:
    shift = dict(zip(looks, np.linspace(-0.3, 0.1, len(looks)), strict=True))
    for place, area in enumerate(result.areas):
        for one in _of(area.area, result.recordings):
            ax.plot(place + shift[one.animal], one.overall.times_shuffled, **looks[one.animal])
        mean, error = area.overall.times_shuffled, area.overall.times_shuffled_se
        ax.errorbar(place + 0.28, mean, error, fmt="_", color=style.INK, ms=7, mew=1.6, lw=1)
    _mark_clear(ax, range(len(result.areas)), [one.overall for one in result.areas])
    # Areas have no order, so a name that was skipped for room could not be guessed.
    names = [style.short(one.area) for one in result.areas]
    crowded = 0.062 * (max(map(len, names)) + 1) * len(names) > inches
    ax.set_xticks(range(len(names)), names, rotation=90 * crowded)
    ax.set_xlim(-0.6, len(result.areas) - 0.4)


def _mark_clear(ax: style.Axes, places: Sequence[float], levels: Sequence[AreaLevel]) -> None:
    for x, level in zip(places, levels, strict=True):
        if is_clear(level.p_in_these):
            look = _ACROSS if is_clear(level.p_across) else _IN_THESE
            ax.plot(x, 0.96, transform=ax.get_xaxis_transform(), scaley=False, **look)
