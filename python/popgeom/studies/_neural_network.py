"""A recording beside a network's layers, at the same numbers of classes, samples and features."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from popgeom import nets, stats
from popgeom._base.files import PathLike
from popgeom._base.record import FloatArray
from popgeom._base.wording import digits, signed
from popgeom.measures.analysis.result import Analysis, Representation
from popgeom.measures.capacity.estimates import MEASURES
from popgeom.report.chart import Chart, Line, Panel
from popgeom.studies import _depth, _networks
from popgeom.studies.result import Claim, rise_claim
from popgeom.sweeps.result import Sweep

RULES = (
    "For the network, a change is from its first layer to its last, and ± is the standard error "
    "over draws of classes and images. Against the recording it also takes in the recording's "
    "sampling error over classes."
)
OTHER_STIMULI = (
    "The network and the animal saw different stimuli, so the recording's place among the layers "
    "depends on how hard each set is, and is no measure of how alike the two are."
)


@dataclass(frozen=True)
class RecordingAndNetwork:
    sweep: Sweep
    recording: Analysis
    draws: list[Analysis]

    def values(self, measure: str, shuffled: bool = False) -> FloatArray:
        """Draws × layers."""
        column = "shuffled_" * shuffled + measure
        return np.array([[row[column] for row in draw.rows()] for draw in self.draws])

    def design(self, model: str) -> str:
        first = self.draws[0]
        return (
            f"Beside it, {len(first.representations)} layers of {model} on "
            f"{len(self.draws)} draws of images, each projected at random to the recording's "
            f"{self.recording[0].features} features. Both were cut to {_depth.size(first)} samples."
        )

    def notes(self) -> list[str]:
        units = self.recording[0].features
        narrow = [one.name for one in self.draws[0].representations if one.features < units]
        return _networks.notes_of(self.sweep) + [
            f"The layer {name} has fewer features than the recording." for name in narrow
        ]

    def claims(self) -> list[Claim]:
        claims, freedom = [], len(self.draws) - 1
        for change, (sign, measure) in _depth.UNTANGLING.items():
            ends = self.values(measure)[:, [0, -1]]
            moved = stats.mean(ends[:, 1] - ends[:, 0])
            text = f"The network's {change} with depth"
            here = _depth.moved_by(ends[:, 0].mean(), ends[:, 1].mean(), moved)
            shuffled = _depth.arrow(*self.values(measure, True).mean(axis=0)[[0, -1]])
            claims.append(rise_claim(text, here, moved, freedom, shuffled, sign))
        values, control = self.values("capacity"), self.values("capacity", True).mean(axis=0)
        for one in self.recording.representations:
            assert one.intervals is not None
            own = stats.Mean(value=one.capacity.capacity, se=one.intervals.classes.capacity.se)
            level = (one.shuffled or one).value("capacity")
            for index, sign, place in (0, 1, "above the first"), (-1, -1, "below the last"):
                layer = stats.mean(values[:, index])
                lead = stats.weighted_sum([1, -1], [own, layer])
                text = f"Capacity in {self._name(one, 'the recording')} is {place} layer's"
                here = f"{_against(own.value, layer.value)} ({signed(lead.value, lead.se)})"
                shuffled = _against(level, control[index])
                claims.append(rise_claim(text, here, lead, freedom, shuffled, sign))
        return claims

    def chart(self) -> Chart:
        x = np.arange(1.0, len(self.draws[0].representations) + 1)
        panels = []
        for measure, (title, unit) in MEASURES.items():
            lines = []
            for shuffled in True, False:
                means = [(at.mean(), stats.mean(at).se) for at in self.values(measure, shuffled).T]
                lines.append(Line.of("Network", means, "shuffled" if shuffled else "marked"))
                lines += [
                    self._level(one, x, measure, shuffled) for one in self.recording.representations
                ]
            log = "y" if measure in ("capacity", "mean_field_capacity") else ""
            panels.append(Panel(title=title, x_label="Layer", y_label=unit, lines=lines, log=log))
        caption = (
            f"The recording beside the network, {_depth.span(self.draws[0])}, on different "
            "stimuli. Bands: ±1 standard error, over draws of images for the network and over "
            "classes for the recording. Dashed: shuffled labels."
        )
        return Chart(name="network", caption=caption, panels=panels)

    def _name(self, one: Representation, if_alone: str) -> str:
        return (one.group or one.name) if len(self.recording.representations) > 1 else if_alone

    def _level(self, one: Representation, x: FloatArray, measure: str, shuffled: bool) -> Line:
        assert one.intervals is not None
        interval = None if shuffled else getattr(one.intervals.classes, measure, None)
        value = (one.shuffled if shuffled and one.shuffled else one).value(measure)
        ends = [(value, interval.se if interval else math.nan)] * 2
        look = "shuffled" if shuffled else "smooth"
        return Line.of(self._name(one, "Recording"), ends, look, x[[0, -1]])


def _against(recording: float, layer: float) -> str:
    return f"{digits(recording)} against {digits(layer)}"


def measure(
    run: _networks.Run, source: dict[str, Any], response: Analysis, images: PathLike, sets: int
) -> RecordingAndNetwork:
    """`source` is the recording as a sweep reads it. The network sees so many `sets` of images."""
    stimuli = nets.Images.open(images)
    largest = list(stimuli.counts().values())[: len(response.labels)]
    size = min(*largest, *(one.samples for one in response[0].mean_field.per_class))
    # The recording's own size, unless there are fewer images of a class than that.
    shared = {
        "samples_per_class": min(size, response.samples_per_class),
        "classes_per_draw": response.classes_per_draw,
    }
    analysis = source["analysis"] | shared | {"also": "intervals"}
    sources = [source | {"name": "recording", "analysis": analysis}]
    for draw in (seeds := range(run.seed * sets, (run.seed + 1) * sets)):
        chosen = stimuli.sample(None, len(response.labels), size, seed=draw)
        sources.append({"name": "network", "stimuli": chosen, "seeds": draw, "analysis": shared})
    layers = run.layers or run.hidden_layers(stimuli)
    found = run.sweep(sources, layers=layers, project=response[0].features)
    draws = [found.analysis(source="network", seed=draw) for draw in seeds]
    return RecordingAndNetwork(found, found.analysis(source="recording"), draws)
