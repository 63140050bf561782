"""From the feedback study's numbers to its claims and its figure. This needs no PyTorch."""

import math
from collections.abc import Iterator
from dataclasses import field
from typing import Any

import numpy as np

from popgeom import stats
from popgeom._base.record import FloatArray, Record
from popgeom._base.wording import counted, digits, minus, p_value, signed
from popgeom.measures.analysis.result import Analysis
from popgeom.measures.compare.result import Comparison
from popgeom.measures.readout.predicted import PredictivitySeries
from popgeom.report.chart import Chart, Line, Panel
from popgeom.stats import Correlation, Mean
from popgeom.studies import _depth as depth
from popgeom.studies.result import Claim, Study, holds, holds_at, near_zero, points, rise_claim

_RULES = (
    "Each claim, beside the figures of Luo, Alvarez and Konkle for LRM3 on ImageNet. A claim holds "
    "if its 95% interval leaves out 0. Little and barely mean under a tenth of the separation. "
    "Errors are over classes for geometry, and over images for the rest."
)
_CAPTION = (
    "Held-out images. a: accuracy by pass. b: each class's compaction against its gain in accuracy "
    "from pass 1 to pass 3. c: how often pass 3 names one class of a pair of images, or a class in "
    "neither (a false alarm), without and with steering to that class. d: capacity of the last "
    "hidden layer. Bands and bars: ±1 standard error."
)
_METHODS = (
    "A network with long-range modulatory feedback (Konkle and Alvarez, 2023) ran three passes on "
    "each image, and its last layer was compared between passes 1 and 3 (Luo et al., 2025), less "
    "each image's mean logit, which affects neither the answer nor the feedback. "
    "Accuracy is the share of held-out images whose largest output, among all outputs, is their "
    "class's. For steering, held-out images of two classes were averaged or set side by side, and "
    "the last layer's feedback was replaced by a class's mean output in pass 1, at three times the "
    "learned strength. Steering counts as working if it adds more hits than false alarms."
)


class SteeringTest(Record):
    """How often pass 3 names one class of a pair, or an absent one, without and with steering."""

    composite: str
    pairs: int
    target: Mean
    target_steered: Mean
    absent: Mean
    absent_steered: Mean  # False alarms.


class Numbers(Record):
    """A study's `numbers`. Accuracy and steering are of held-out images, with errors over them."""

    model: str
    held_out: int
    accuracy: list[Mean]  # By pass.
    accuracy_gain: Mean  # Pass 3 less pass 1.
    baseline_accuracy: Mean | None  # The backbone trained without feedback.
    baseline_gain: Mean | None  # Pass 3 less the baseline.
    class_gain: FloatArray  # In accuracy, following the comparison's labels.
    compaction_against_gain: Correlation
    drift: list[Mean]  # The prototypes' mean shift along each component of the PCA view.
    steering: list[SteeringTest]
    # What the same backbone gives with its feedback as it was before training.
    untrained_compaction: Mean | None = None
    untrained_local_global: Correlation | None = None
    # Of recorded responses: by pass, and then by the backbone trained alone and pass 3.
    predictivity: list[PredictivitySeries] = field(default_factory=list)


def as_study(numbers: Numbers, last: Comparison, hidden: Analysis, **fields: Any) -> Study:
    """`last` compares passes 1 and 3 in the last layer. `fields` are the study's other ones."""
    shares = ", ".join(f"{mean.value:.1%}" for mean in numbers.accuracy)
    plain = numbers.baseline_accuracy
    return Study(
        title="What feedback does to class geometry",
        design=f"{numbers.model}, passes 1 and 3: {counted(len(last.compaction.changes), 'image')} "
        f"of {len(last.labels)} classes, and {numbers.held_out:,} held out. Accuracy by pass: "
        + (f"{shares}; trained without feedback, {plain.value:.1%}." if plain else f"{shares}."),
        claims=[
            *_geometry(numbers, last),
            *_behavior(numbers),
            *_capacity(last, hidden),
            *_predictivity(numbers),
        ],
        rules=_RULES,
        charts=[_chart(numbers, last, hidden), *_predictivity_chart(numbers)],
        methods=" ".join([_METHODS, *(one[0].methods() for one in numbers.predictivity[:1])]),
        numbers=numbers.to_dict(),
        comparisons={"last layer": last},
        analyses={"hidden layer": hidden},
        **fields,
    )


def from_first_release(stored: dict[str, Any]) -> Study:
    """Release 0.1.0 stored these numbers as a kind of result of their own, without the claims."""
    whole = Comparison.build(stored["comparison"]), Analysis.build(stored["hidden_capacity"])
    kept = {name: stored[name] for name in ("options", "version", "notes")}
    return as_study(Numbers.build(stored), *whole, **kept)


def _correlation(text: str, paper: str, r: float, p: float, beside: str = "") -> Claim:
    here = "undefined" if math.isnan(r) else minus(f"r = {r:.2f}, {p_value(p)}")
    return Claim(text, paper, here + beside, holds_at(-r, p))


def _geometry(numbers: Numbers, found: Comparison) -> Iterator[Claim]:
    fit, freedom, little = found.compaction, len(found.labels) - 1, found.separation / 10
    text, here = "Images move closer to their prototype", signed(fit.mean, fit.se)
    if untrained := numbers.untrained_compaction:
        here += f"; untrained feedback, {signed(untrained.value, untrained.se)}"
    yield Claim(text, "−0.036 ± 0.002", here, holds_at(-fit.mean, fit.p))
    # What is claimed of every k stands or falls with the k that is least sure.
    purity, error = found.purity_change, found.purity_change_se
    k = np.argmin(purity / np.maximum(error, np.finfo(float).eps))
    least = Mean(value=purity[k], se=error[k])
    here = f"at {(purity > 0).sum()} of {len(purity)} values of k; at {k + 1}, {points(least)}"
    yield rise_claim("More neighbours share the class", here, least, freedom, paper="at every k")
    shift = Mean.build({"value": found.prototype_shift, "se": found.prototype_shift_se})
    here = f"{digits(shift.value)} of {digits(found.separation)}"
    yield Claim("Prototypes move little", "0.012 of 0.964", here, near_zero(shift, little, freedom))
    moved = Mean(value=found.separation_change, se=found.separation_change_se)
    text, here = "Their separation barely changes", signed(moved.value, moved.se)
    yield Claim(text, "+0.0025", here, near_zero(moved, little, freedom))
    if rsa := found.rsa:
        here = minus(f"ρ = {rsa.rho:.3f}, {p_value(rsa.p)}")
        yield Claim("Their arrangement carries over", "ρ = 0.95", here, holds_at(rsa.rho, rsa.p))
    for index, drift in enumerate(numbers.drift, 1):
        text, here = f"They share a drift along component {index}", signed(drift.value, drift.se)
        yield rise_claim(text, here, drift, freedom, sign=np.sign(drift.value), paper="no, by eye")
    if local := found.local_global:
        text, control = "Classes that move more tighten more", numbers.untrained_local_global
        beside = minus(f"; untrained feedback, r = {control.r:.2f}") if control else ""
        yield _correlation(text, "r = −0.80", local.r, local.p, beside)


def _behavior(numbers: Numbers) -> Iterator[Claim]:
    for name, gain in ("pass 1", numbers.accuracy_gain), ("no feedback", numbers.baseline_gain):
        if gain is not None:
            text = f"Pass 3 beats {name}"
            yield rise_claim(text, points(gain), gain, numbers.held_out - 1, paper="yes")
    link = numbers.compaction_against_gain
    yield _correlation("Classes that tighten more gain more", "suggested", link.r, link.p)
    for test in numbers.steering:
        rates = test.target_steered, test.target, test.absent_steered, test.absent
        here = "{:.1%} from {:.1%}; false alarms {:.1%} from {:.1%}".format(
            *(r.value for r in rates)
        )
        net = stats.weighted_sum([1, -1, -1, 1], rates)
        yield rise_claim(f"Steering finds a class, {test.composite}", here, net, test.pairs - 1)


def _capacity(last: Comparison, hidden: Analysis) -> Iterator[Claim]:
    if change := last.capacity:
        ends = change.before.value("capacity"), change.after.value("capacity")
        here = depth.moved_by(*ends, Mean(value=change.capacity, se=change.capacity_se))
        found = next((f.verdict for f in change.findings if f.measure == "capacity"), "unclear")
        yield Claim("Capacity rises in the last layer", "", here, holds(found))
    yield depth.claim("Capacity rises in the hidden layer", hidden)


def _predictivity(numbers: Numbers) -> Iterator[Claim]:
    for series in numbers.predictivity:
        first, last = series[0], series[-1]
        [found] = [f for f in series.findings if (f.subject, f.versus) == (last.name, first.name)]
        moved = depth.moved_by(first.r, last.r, Mean(value=found.difference, se=found.se))
        text = f"Pass 3 predicts the responses better than {first.name}"
        yield Claim(text, "", f"r {moved}", holds(found.verdict))


def _predictivity_chart(numbers: Numbers) -> list[Chart]:
    found = {one.name: one for series in numbers.predictivity for one in series.representations}
    if not found:
        return []
    lines = [Line.of("", [(one.r, one.r_se) for one in found.values()], "points", x=0)]
    panel = Panel(title="Predictivity", x_label="", y_label="Median r", lines=lines, ticks=[*found])
    first = numbers.predictivity[0][0]
    caption = " ".join(
        [first.design(), "Bars: ±1 standard error.", *first.on_ceiling(" of pass 1")]
    )
    return [Chart(name="predictivity", caption=caption, panels=[panel])]


def _percent(name: str, first: int, shares: list[Mean], look: str) -> Line:
    return Line.of(name, [(100 * share.value, 100 * share.se) for share in shares], look, first)


def _chart(numbers: Numbers, last: Comparison, hidden: Analysis) -> Chart:
    accuracy = [_percent("With feedback", 1, numbers.accuracy, "marked")]
    if plain := numbers.baseline_accuracy:
        accuracy.append(_percent("Trained without", 1, [plain] * len(numbers.accuracy), "smooth"))
    compaction, gain, tests = last.per_class.compaction, 100 * numbers.class_gain, numbers.steering
    classes = [Line(name="With feedback", x=compaction, y=gain, look="points")]
    steering = [
        _percent("Not steered", 0, [m for t in tests for m in (t.target, t.absent)], "points"),
        _percent(
            "Steered", 0, [m for t in tests for m in (t.target_steered, t.absent_steered)], "points"
        ),
    ]
    ticks = [f"{kind}, {test.composite}" for test in tests for kind in ("Present", "Absent")]
    closer = {"x_label": "Change in distance to prototype", "y_label": "Gain in accuracy (points)"}
    panels = [
        Panel(title="Accuracy", x_label="Pass", y_label="Correct (%)", lines=accuracy, log="y"),
        Panel(title="Compaction and accuracy", lines=classes, ticks=None, **closer),
        Panel(title="Steering", x_label="", y_label="Named (%)", lines=steering, ticks=ticks),
        depth.panel({"With feedback": hidden}, "capacity", "Hidden-layer capacity", "Pass"),
    ]
    return Chart(name="behavior", caption=_CAPTION, panels=panels)
