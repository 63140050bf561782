"""Capacity against the number of samples of each class."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from popgeom import _core
from popgeom._base.job import Progress, fill
from popgeom._base.options import documented
from popgeom._base.wording import counted
from popgeom.measures.calls import Further, measured
from popgeom.measures.capacity.estimates import MAIN, MEASURES, Estimates, errors_of
from popgeom.measures.options import BLOCKS, ESTIMATORS, PRECISION, THEORY
from popgeom.report.chart import Chart, Line, Panel
from popgeom.report.document import Block, Document, Table
from popgeom.report.result import Result


@documented(
    BLOCKS,
    ESTIMATORS,
    defaults=_core.SizeOptions(),
    sizes="The samples a class to try. By default 1, 2, 4 and so on.",
)
def capacity_by_size(
    X: Any,
    labels: Any = None,
    sizes: Sequence[int] = (),
    *,
    blocks: Any = None,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress = True,
    **estimators: Any,
) -> CapacityBySize:
    """Show how capacity falls as more samples fill the classes in.

    Returns
    -------
    CapacityBySize
        In `sizes`, both capacities with radius and dimension at each `samples_per_class`.

    Examples
    --------
    >>> [one.samples_per_class for one in pg.capacity_by_size(X, labels).sizes]
    [1, 2, 4, 8, 12]
    """
    options = fill(_core.SizeOptions(), sizes=list(sizes), seed=seed, **estimators)
    return measured(
        CapacityBySize, _core.capacity_by_size, options, X, labels, threads, progress, blocks
    )


class SizeEstimates(Estimates):
    samples_per_class: int


class CapacityBySize(Result):
    sizes: list[SizeEstimates]

    def rows(self) -> list[dict[str, Any]]:
        return [{"samples_per_class": one.samples_per_class} | one.columns() for one in self.sizes]

    def describe(self) -> Document:
        errors = errors_of(self.sizes)
        separable = [one for one in self.sizes if one.capacity.separable]
        ends = [
            f"{errors.text(one.capacity, 'capacity')} with "
            f"{counted(one.samples_per_class, 'sample')} a class"
            for one in separable[:1] + separable[1:][-1:]
        ]
        finding = f"Joint capacity is {', and '.join(ends)}." if ends else "No size is separable."
        caption = (
            "Capacity falls as more samples fill the classes in; a curve that has not levelled off "
            f"would fall further with more data. Bands: {errors.bars}."
        )
        x = [one.samples_per_class for one in self.sizes]
        panels = []
        for measure in MAIN:
            title, unit = MEASURES[measure]
            pairs = [one.value_and_error(measure, errors) for one in self.sizes]
            lines = [Line.of("", pairs, x=x)]
            panels.append(
                Panel(title=title, x_label="Samples per class", y_label=unit, lines=lines, log="x")
            )
        shown = [
            {"Samples per class": one.samples_per_class} | one.cells(errors) for one in self.sizes
        ]
        blocks: list[Block] = [
            Chart(name="capacity-by-size", caption=caption, panels=panels).plot(),
            Table("capacity-by-size", errors.footnote, self.rows(), shown),
        ]
        methods = "Capacity against class size was averaged over random subsets of each size."
        return self.page("Capacity against class size", finding, blocks, methods)


_SHARED = ("classes_per_draw", *PRECISION, *THEORY)
ALSO = Further(
    CapacityBySize,
    lambda one: one.run(_core.capacity_by_size, _core.SizeOptions, *_SHARED),
    effort=5,
)
