"""Where the values would fall with other classes, samples or neurons."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from popgeom import _core
from popgeom._base.job import Progress, fill
from popgeom._base.options import documented
from popgeom._base.record import Record
from popgeom._base.wording import digits, listing, share
from popgeom.measures.calls import Further, Track, measured
from popgeom.measures.capacity.estimates import MAIN, MEASURES
from popgeom.measures.options import BLOCKS, ESTIMATORS
from popgeom.report import style
from popgeom.report.document import Block, Cell, Document, Plot, Table
from popgeom.report.result import Result

SOURCES = ("classes", "samples", "neurons")
_DEFAULTS = _core.IntervalOptions()


@documented(
    BLOCKS,
    ESTIMATORS,
    defaults=_DEFAULTS,
    fraction="The share of the classes, samples or neurons that a subsample keeps.",
    subsamples="How many subsamples of each kind are analysed.",
    level="The share of experiments that an interval should cover.",
)
def intervals(
    X: Any,
    labels: Any = None,
    *,
    fraction: float = _DEFAULTS.fraction,
    subsamples: int = _DEFAULTS.subsamples,
    level: float = _DEFAULTS.level,
    blocks: Any = None,
    seed: int = _DEFAULTS.seed,
    threads: int | None = None,
    progress: Progress = True,
    **estimators: Any,
) -> Intervals:
    """Give intervals for the values of `analyze`, had other classes or neurons been recorded.

    Returns
    -------
    Intervals
        Under `classes`, `samples` and `neurons`: each measure's `value`, `se`, `low` and `high`.

    Examples
    --------
    >>> pg.intervals(X, labels, subsamples=5).neurons.capacity.se > 0
    True
    """
    options = fill(_core.IntervalOptions(), fraction=fraction, subsamples=subsamples, level=level)
    fill(options, seed=seed, **estimators)
    return measured(Intervals, _core.intervals, options, X, labels, threads, progress, blocks)


def span(one: Any) -> Cell:
    return Cell(f"{digits(one.low)} to {digits(one.high)}" if one.se >= 0 else "undefined", one.low)


class Interval(Record):
    value: float
    se: float
    low: float
    high: float


class SamplingInterval(Record):
    """From subsamples that keep `kept` of the `total` classes, samples a class or neurons."""

    capacity: Interval
    mean_field_capacity: Interval
    radius: Interval
    dimension: Interval
    kept: int
    total: int
    undefined_reason: str


class Intervals(Result):
    classes: SamplingInterval
    samples: SamplingInterval
    neurons: SamplingInterval
    classes_per_draw: int | None = None
    samples_per_class: int | None = None

    def sources(self) -> dict[str, SamplingInterval]:
        return {name: getattr(self, name) for name in SOURCES}

    def rows(self) -> list[dict[str, Any]]:
        return [
            {"over": name, "kept": source.kept, "total": source.total, "measure": measure}
            | vars(getattr(source, measure))
            for name, source in self.sources().items()
            for measure in MAIN
        ]

    def describe(self) -> Document:
        sources, level = self.sources(), share(self.options["level"])
        measure = MAIN[0 if any(source.capacity.se >= 0 for source in sources.values()) else 1]
        spans = [f"{span(getattr(s, measure)).text} over {name}" for name, s in sources.items()]
        finding = f"The {level} interval of {MEASURES[measure][0].lower()} is {listing(spans)}."
        shown = [
            {"Measure": MEASURES[measure][0], "Value": getattr(self.classes, measure).value}
            | {f"Over {name}": span(getattr(source, measure)) for name, source in sources.items()}
            for measure in MAIN
        ]
        reasons = "".join(
            f" Over {name}: {s.undefined_reason}."
            for name, s in sources.items()
            if s.undefined_reason
        )
        caption = (
            f"How far each measure might move in another experiment. Lines: {level} intervals."
        )
        blocks: list[Block] = [
            Plot("intervals", caption, partial(_draw, result=self)),
            Table("intervals", f"{level} sampling intervals.{reasons}", self.rows(), shown),
        ]
        methods = (
            f"Sampling intervals ({level}) used {self.options['subsamples']} subsamples, without "
            f"replacement, of {share(self.options['fraction'])} of the classes, of the samples "
            "or of the features, scaled to the full size as in the delete-d jackknife (Shao and "
            "Wu, 1989)."
        )
        return self.page("Sampling error", finding, blocks, methods)


def _draw(figure: style.Figure, result: Intervals) -> None:
    axes = style.panels(figure, 1, 4, 1.5, sharey=True)
    style.letter(axes, ["Joint capacity", "Mean-field", "Radius", "Dimension"])
    sources = result.sources()
    for ax, measure in zip(axes, MAIN, strict=True):
        for place, source in enumerate(sources.values()):
            one = getattr(source, measure)
            ax.plot([one.low, one.high], [place, place], color=style.BLUE, linewidth=2)
            ax.plot(one.value, place, "o", color=style.INK)
        ax.set_yticks(range(len(sources)), [f"Over {name}" for name in sources])
        ax.set_ylim(len(sources) - 0.5, -0.5)
        ax.locator_params(axis="x", nbins=3)
        if np.isnan(getattr(result.samples, measure).value):
            ax.text(0.5, 0.5, "undefined", ha="center", color=style.GREY, transform=ax.transAxes)
            ax.set_xticks([])


def _over(source: str, result: Intervals) -> tuple[float, float]:
    return result.sources()[source].capacity.value, result.sources()[source].capacity.se


ALSO = Further(
    Intervals,
    lambda one: one.run(_core.intervals, _core.IntervalOptions, *ESTIMATORS, whole=True),
    [Track(f"Over {source}", "Joint capacity", partial(_over, source)) for source in SOURCES],
    "Joint capacity, ±1 standard error of each kind.",
    effort=5,
)
