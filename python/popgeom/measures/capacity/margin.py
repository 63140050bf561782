"""Capacity against the margin that the readout must keep."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from popgeom import _core
from popgeom._base.job import Progress, fill
from popgeom._base.options import documented
from popgeom._base.record import FloatArray
from popgeom._base.text import with_error
from popgeom.measures.calls import Further, measured
from popgeom.measures.capacity.errors import SAMPLING
from popgeom.measures.capacity.estimates import MEASURES
from popgeom.measures.capacity.methods import MARGIN_UNIT
from popgeom.measures.options import BLOCKS, PRECISION, SIZE
from popgeom.report.chart import Chart, Line, Panel
from popgeom.report.document import Block, Cell, Document, Table, rows_of
from popgeom.report.result import Result

_DEFAULTS = _core.MarginOptions()


@documented(
    BLOCKS,
    SIZE,
    PRECISION,
    defaults=_DEFAULTS,
    kappas="The margins to try, each as a multiple of the length of a class's centre.",
)
def capacity_by_margin(
    X: Any,
    labels: Any = None,
    kappas: Sequence[float] = tuple(_DEFAULTS.kappas),
    *,
    blocks: Any = None,
    seed: int = _DEFAULTS.seed,
    threads: int | None = None,
    progress: Progress = True,
    **estimators: Any,
) -> CapacityByMargin:
    """Show how capacity falls as the readout must keep further clear of every class.

    A margin is room for noise that the samples do not show.

    Returns
    -------
    CapacityByMargin
        `capacity` and `capacity_se` hold one value for each of `kappas`, at the size of `analyze`.

    Examples
    --------
    >>> none, wide = pg.capacity_by_margin(X, labels, [0, 1]).capacity
    >>> bool(wide < none)
    True
    """
    options = fill(_core.MarginOptions(), kappas=list(kappas), seed=seed, **estimators)
    return measured(
        CapacityByMargin, _core.capacity_by_margin, options, X, labels, threads, progress, blocks
    )


class CapacityByMargin(Result):
    classes_per_draw: int
    samples_per_class: int
    capacity: FloatArray
    capacity_se: FloatArray
    capacity_mc_se: FloatArray

    @property
    def kappas(self) -> FloatArray:
        return np.array(self.options["kappas"], dtype=float)

    def rows(self) -> list[dict[str, Any]]:
        names = ("capacity", "capacity_se", "capacity_mc_se")
        rows = rows_of({"kappa": self.kappas} | {name: getattr(self, name) for name in names})
        return sorted(rows, key=lambda row: row["kappa"])

    def describe(self) -> Document:
        rows = self.rows()
        kappas, values, errors, _ = np.array([list(row.values()) for row in rows]).T
        known = np.flatnonzero(values > 0)
        ends = [
            f"{with_error(values[k], errors[k])} at a margin of {kappas[k]:g}"
            for k in [*known[:1], *known[1:][-1:]]
        ]
        finding = (
            f"Joint capacity is {', and '.join(ends)}, in draws of {self.classes_per_draw} classes "
            f"with up to {self.samples_per_class} samples."
            if ends
            else "There is no capacity at any margin, since most dichotomies are inseparable."
        )
        title, unit = MEASURES["capacity"]
        line = Line(name="", x=kappas, y=values, error=errors)
        panel = Panel(title=title, x_label="Margin κ", y_label=unit, lines=[line])
        caption = f"Capacity against the margin, {MARGIN_UNIT}. Band: {SAMPLING.bars}."
        shown = [
            {"Margin": f"{kappa:g}", "Joint capacity": Cell.of(value, error)}
            for kappa, value, error in zip(kappas, values, errors, strict=True)
        ]
        blocks: list[Block] = [
            Chart(name="capacity-by-margin", caption=caption, panels=[panel]).plot(),
            Table("capacity-by-margin", SAMPLING.footnote, rows, shown),
        ]
        methods = f"Joint capacity was found at each margin, {MARGIN_UNIT}, on the same subsets."
        return self.page("Capacity against margin", finding, blocks, methods)


ALSO = Further(
    CapacityByMargin,
    lambda one: one.run(_core.capacity_by_margin, _core.MarginOptions, *PRECISION, *SIZE),
    effort=5,
)
