"""Verdicts and charts on how capacity and geometry change from layer to layer."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from popgeom import stats
from popgeom._base.record import FloatArray
from popgeom._base.text import with_error
from popgeom._base.wording import counted, digits, signed
from popgeom.measures.analysis.result import Analysis, Representation
from popgeom.measures.capacity.errors import SAMPLING
from popgeom.measures.capacity.estimates import MEASURES, Estimates
from popgeom.report.chart import Chart, Line, Panel
from popgeom.studies.result import Claim, holds, near_zero, rise_claim

Pair = tuple[Representation, Representation]
UNTANGLING = {
    "capacity rises": (1, "capacity"),
    "radius falls": (-1, "radius"),
    "dimension falls": (-1, "dimension"),
    "correlation falls": (-1, "center_correlation_abs"),
}
THEORIES = {"joint": "capacity", "mean-field": "mean_field_capacity"}
FLAT = 0.2  # Of the change that it is compared with.
ALIKE = 0.1
# Of an error that comes from an analysis's twelve resamples, or from more.
FREEDOM = 11
RULES = (
    "A change is from the first layer to the last, unless stated. Its verdict is the analysis's "
    "own, from paired errors over samples, corrected over layers and measures. Capacity is joint "
    "capacity. Flat means under a fifth of the trained network's change. The shuffled column has "
    "the same values with labels permuted."
)
ERRORS = f"Bands: {SAMPLING.bars}. Dashed: shuffled labels."


def ends(found: Analysis) -> Pair:
    """The first and the last layer that can be compared."""
    return found[found.baseline], [one for one in found.representations if not one.apart][-1]


def arrow(before: float, after: float) -> str:
    return " → ".join("inseparable" if math.isnan(x) else digits(x) for x in (before, after))


def moved_by(before: float, after: float, change: stats.Mean) -> str:
    return f"{arrow(before, after)} ({signed(change.value, change.se)})"


def change(
    found: Analysis, measure: str, pair: Pair | None = None, claimed: int = 1
) -> tuple[stats.Mean, str, str, str]:
    """The change over `pair`, whether it has the `claimed` sign, its text and the control's."""
    first, last = pair or ends(found)
    values = first.value(measure), last.value(measure)
    control = [one.shuffled.value(measure) for one in (first, last) if one.shuffled]
    shuffled = arrow(*control) if len(control) == 2 else ""
    # Areas have no order, so their finding may run either way.
    for sign, subject, versus in (1, last, first), (-1, first, last):
        if one := found.finding(subject.name, versus.name, measure):
            moved = stats.Mean(value=sign * one.difference, se=one.se)
            return moved, holds(one.verdict, sign * claimed), moved_by(*values, moved), shuffled
    return stats.Mean(value=math.nan, se=math.nan), "unclear", arrow(*values), shuffled


def claim(
    text: str, found: Analysis, sign: int = 1, measure: str = "capacity", pair: Pair | None = None
) -> Claim:
    """That a measure rises with depth, or with `sign` −1 that it falls."""
    _, verdict, here, shuffled = change(found, measure, pair, sign)
    return Claim(text, "", here, verdict, shuffled)


def untangling(subject: str, found: Analysis, pair: Pair | None = None) -> list[Claim]:
    return [claim(f"{subject} {text}", found, *of, pair) for text, of in UNTANGLING.items()]


def flat_claim(subject: str, random: Analysis, trained: Analysis) -> Claim:
    (moved, _, here, shuffled), learned = change(random, "capacity"), change(trained, "capacity")[0]
    weights = [math.copysign(FLAT, learned.value), -math.copysign(1, moved.value)]
    margin = stats.weighted_sum(weights, [learned, moved])
    text = f"{subject} capacity stays flat with random weights"
    here += f"; trained, {signed(learned.value, learned.se)}; both on {size(random)}"
    return rise_claim(text, here, margin, FREEDOM, shuffled)


def tracks(text: str, values: FloatArray, reference: FloatArray) -> Claim:
    """That two measures of the same layers differ by under a tenth, on average."""
    gaps = np.abs(values / reference - 1)
    gap, layers = stats.mean(gaps), int(np.isfinite(gaps).sum())
    here = f"mean gap {with_error(100 * gap.value, 100 * gap.se)}% over {counted(layers, 'layer')}"
    return Claim(text, "", here if layers else "inseparable", near_zero(gap, ALIKE, layers - 1))


def line(name: str, layers: Sequence[Estimates | None], measure: str, look: str = "marked") -> Line:
    gap = math.nan, math.nan
    pairs = [one.value_and_error(measure, SAMPLING) if one else gap for one in layers]
    return Line.of(name, pairs, look)


def panel(
    analyses: Mapping[str, Analysis], measure: str, title: str = "", along: str = "Layer"
) -> Panel:
    """A line for each analysis, with its shuffled control. A layer that is apart leaves a gap."""
    lines = []
    for name, found in analyses.items():
        layers = [None if one.apart else one for one in found.representations]
        if found.options["shuffled"]:
            lines.append(line(name, [one and one.shuffled for one in layers], measure, "shuffled"))
        lines.append(line(name, layers, measure))
    name, unit = MEASURES[measure]
    log = "y" * measure.endswith("capacity")
    return Panel(
        title=title or name, x_label=along, y_label=name if title else unit, lines=lines, log=log
    )


def geometry_chart(name: str, subject: str, analyses: Mapping[str, Analysis]) -> Chart:
    caption = f"{subject}, {span(next(iter(analyses.values())))}. {ERRORS}"
    if len(set(map(size, analyses.values()))) > 1:
        sizes = "; ".join(f"{name.lower()}, {size(one)}" for name, one in analyses.items())
        caption += f" Sizes differ, so compare the lines' shapes and not their heights: {sizes}."
    return Chart(name=name, caption=caption, panels=[panel(analyses, one) for one in MEASURES])


def span(found: Analysis) -> str:
    return f"from {found[0].name} (layer 1) to {found[-1].name} ({len(found.representations)})"


def size(found: Analysis) -> str:
    drawn = f" ({found.classes_per_draw} at a time)" * (found.classes_per_draw < len(found.labels))
    return f"{len(found.labels)}{drawn} × {found.samples_per_class}"
