"""The dimension of all samples together, whatever their labels."""

from __future__ import annotations

import math
from functools import partial
from typing import Any

import numpy as np

from popgeom import _core
from popgeom._base.job import Progress, fill, job
from popgeom._base.options import documented
from popgeom._base.record import FloatArray
from popgeom._base.wording import counted, digits, share
from popgeom.io.inputs import as_population
from popgeom.measures.calls import Further, Track
from popgeom.report.chart import Chart, Line, Panel
from popgeom.report.document import Block, Document, Table
from popgeom.report.result import Result

_DEFAULTS = _core.GlobalDimensionOptions()


@documented(variance_share="The share of the variance that the counted components must hold.")
def global_dimension(
    X: Any,
    variance_share: float = _DEFAULTS.variance_share,
    *,
    threads: int | None = None,
    progress: Progress = True,
) -> GlobalDimension:
    """Measure how many directions the samples spread along.

    Returns
    -------
    GlobalDimension
        `participation_ratio`, which does not grow with the number of samples; the number of
        principal `components`; and their `variances`.

    Examples
    --------
    >>> pg.global_dimension(X).components < 48
    True
    """
    options = fill(_core.GlobalDimensionOptions(), variance_share=variance_share)
    with job(threads, progress, "Global dimension") as work:
        return GlobalDimension.build(_core.global_dimension(as_population(X), options, work))


class GlobalDimension(Result):
    participation_ratio: float
    # Of the sample's own eigenvalues. Results of popgeom 0.1 have that as `participation_ratio`.
    sample_participation_ratio: float | None = None
    population_participation_ratio: float = math.nan  # As very many such units would give it.
    components: int
    variances: FloatArray

    def describe(self) -> Document:
        held = share(self.options["variance_share"])
        value = self.participation_ratio
        ratio = f"All samples together have a participation ratio of {digits(value)}"
        if math.isnan(value):
            ratio = "Fewer than four samples have no participation ratio"
        finding = (
            f"{ratio}; {held} of their variance lies in {counted(self.components, 'component')}."
        )
        caption = "The principal components of all samples."
        shown = {
            "Participation ratio": self.participation_ratio,
            f"Components for {held}": self.components,
        }
        bias = "The ratio was not corrected for the number of samples."
        if self.sample_participation_ratio is not None:
            shown["Ratio of the sample alone"] = self.sample_participation_ratio
            shown["Ratio with unlimited units"] = self.population_participation_ratio
            bias = "Both sums were estimated without the bias of few samples (Chun et al., 2026)."
        blocks: list[Block] = [
            Chart(name="global-dimension", caption=caption, panels=self._panels()).plot(),
            Table("global-dimension", "Global dimension.", self.rows(), [shown]),
        ]
        methods = (
            "Global dimension is the participation ratio of the covariance's eigenvalues (their "
            "squared sum over their sum of squares), and the number of components holding "
            f"{held} of the variance. {bias}"
        )
        return self.page("Global dimension", finding, blocks, methods)

    def _panels(self) -> list[Panel]:
        variances = self.variances[self.variances > 0]
        shares, x = 100 * variances / variances.sum(), np.arange(1.0, len(variances) + 1)
        panel = partial(Panel, x_label="Principal component", y_label="Share of variance (%)")
        return [
            panel(title=title, lines=[Line(name="", x=x, y=y)], log="x")
            for title, y in (("Each component", shares), ("Cumulative", shares.cumsum()))
        ]


ALSO = Further(
    GlobalDimension,
    lambda one: _core.global_dimension(one.population, _DEFAULTS, one.work),
    [
        Track("Participation ratio", "Dimensions", "participation_ratio"),
        Track("Principal components", "To hold the stated variance", "components"),
    ],
    "The dimension of all samples together.",
    effort=0.1,
)
