"""How well a class could be learned from a few examples."""

from __future__ import annotations

import math
from itertools import permutations
from typing import Any

import numpy as np

from popgeom import _core
from popgeom._base.job import Progress, fill
from popgeom._base.labels import Label
from popgeom._base.options import documented
from popgeom._base.record import FloatArray
from popgeom._base.wording import counted
from popgeom.measures.calls import Further, Track, measured
from popgeom.report.chart import heat_map
from popgeom.report.document import Block, Document, Table
from popgeom.report.result import Result

_DEFAULTS = _core.FewShotOptions()


@documented(shots="How many examples of each class the learner sees.")
def few_shot(
    X: Any,
    labels: Any = None,
    shots: int = _DEFAULTS.shots,
    *,
    threads: int | None = None,
    progress: Progress = True,
) -> FewShot:
    """Predict the errors of a learner that picks the class whose examples' mean is nearest.

    Returns
    -------
    FewShot
        `error` and `snr` for each pair of classes, and their means.

    Examples
    --------
    >>> pg.few_shot(X, labels).error.shape
    (4, 4)
    """
    options = fill(_core.FewShotOptions(), shots=shots)
    return measured(FewShot, _core.few_shot, options, X, labels, threads, progress)


class FewShot(Result):
    """Entry [a, b] of a table is about a new sample of class a, set against class b."""

    labels: list[Label]
    snr: FloatArray
    error: FloatArray
    signal: FloatArray
    dimension: FloatArray
    mean_snr: float
    mean_error: float

    def rows(self) -> list[dict[str, Any]]:
        tables = {"snr": self.snr, "error": self.error, "signal": self.signal}
        return [
            {"label": self.labels[a], "against": self.labels[b]}
            | {name: float(values[a, b]) for name, values in tables.items()}
            for a, b in permutations(range(len(self.labels)), 2)
        ]

    def describe(self) -> Document:
        examples = counted(self.options["shots"], "example")
        finding = (
            f"With {examples} of each class, a nearest-prototype learner is predicted to err on "
            f"{self.mean_error:.1%} of samples in a choice between two classes (chance is 50%)."
        )
        if math.isnan(self.mean_error):
            finding = "Few-shot error is undefined for these classes."
        caption = "The predicted error on a new sample of the row's class, against the column's."
        legend = f"Predicted {self.options['shots']}-shot error"
        worst = np.nan_to_num(self.error).max(initial=0.01)
        blocks: list[Block] = [
            heat_map("few-shot", caption, self.error, self.labels, legend, vmin=0, vmax=worst),
            Table("few-shot", "Each ordered pair of classes.", self.rows(), printed=False),
        ]
        methods = (
            f"The error of a nearest-prototype learner with {examples} per class was predicted "
            "from the geometric signal-to-noise ratio of each pair of classes (Sorscher et al., "
            "2022)."
        )
        return self.page("Few-shot learning", finding, blocks, methods)


ALSO = Further(
    FewShot,
    lambda one: one.run(_core.few_shot, _core.FewShotOptions),
    [
        Track("Error", "Share of samples", "mean_error"),
        Track("Signal-to-noise ratio", "Mean over pairs", "mean_snr"),
    ],
    "Predicted few-shot learning, as the mean over pairs of classes.",
    effort=0.1,
)
