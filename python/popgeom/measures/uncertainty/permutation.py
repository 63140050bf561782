"""A permutation test on mean-field capacity itself."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from popgeom import _core
from popgeom._base.job import Progress, fill
from popgeom._base.options import documented
from popgeom._base.record import FloatArray
from popgeom._base.wording import p_value
from popgeom.measures.calls import Further, measured
from popgeom.measures.capacity.findings import dependence_notes, is_clear
from popgeom.measures.options import BLOCKS
from popgeom.report import style
from popgeom.report.document import Block, Document, Plot, Table
from popgeom.report.result import Result

_DEFAULTS = _core.PermutationOptions()


@documented(BLOCKS, permutations="How many shuffles. The least p is one over this plus one.")
def permutation_test(
    X: Any,
    labels: Any = None,
    permutations: int = _DEFAULTS.permutations,
    seed: int = _DEFAULTS.seed,
    *,
    blocks: Any = None,
    threads: int | None = None,
    progress: Progress = True,
) -> PermutationTest:
    """Give the chance of a capacity this high if the labels meant nothing.

    Returns
    -------
    PermutationTest
        `p`, the true labels' `statistic`, and the `shuffled_statistics`.

    Examples
    --------
    >>> pg.permutation_test(X, labels, 19).p
    0.05
    """
    options = fill(_core.PermutationOptions(), permutations=permutations, seed=seed)
    return measured(
        PermutationTest, _core.permutation_test, options, X, labels, threads, progress, blocks
    )


class PermutationTest(Result):
    """The statistic is mean-field capacity at rank 0."""

    statistic: float
    p: float
    shuffled_statistics: FloatArray
    dependence: str = "independent"  # What the rows were taken to be, as in an analysis.

    def describe(self) -> Document:
        count = len(self.shuffled_statistics)
        verdict = "exceeds" if is_clear(self.p) else "does not clearly exceed"
        finding = (
            f"Capacity {verdict} that of shuffled labels ({p_value(self.p)} from {count:,} "
            f"shuffles, which allow no p below {1 / (count + 1):.2g})."
        )
        finding = " ".join([finding, *dependence_notes(self.dependence, "several")])
        shown = {
            "Mean-field capacity at rank 0": self.statistic,
            "Shuffled, lowest": min(self.shuffled_statistics),
            "Shuffled, highest": max(self.shuffled_statistics),
            "p": self.p,
        }
        caption = "Capacity with the true labels, and with each shuffle of them."
        blocks: list[Block] = [
            Plot("permutation", caption, partial(_draw_permutation, result=self)),
            Table("permutation", "One-sided permutation test, uncorrected.", self.rows(), [shown]),
        ]
        methods = (
            "Mean-field capacity with no shared subspace removed was tested one-sided against "
            f"{count:,} permutations of the labels."
        )
        return self.page("Against shuffled labels", finding, blocks, methods)


def _draw_permutation(figure: style.Figure, result: PermutationTest) -> None:
    (ax,) = style.panels(figure, 1, 1, 2.0)
    shuffled = result.shuffled_statistics[np.isfinite(result.shuffled_statistics)]
    ax.stairs(*np.histogram(shuffled, 16), fill=True, color=style.GREY, label="Shuffled labels")
    ax.axvline(result.statistic, color=style.BLUE, label="True labels")
    ax.set(xlabel="Mean-field capacity, with no shared subspace removed", ylabel="Shuffles")
    ax.locator_params(axis="y", integer=True)
    figure.legend(loc="outside lower center", ncols=2)


ALSO = Further(
    PermutationTest, lambda one: one.run(_core.permutation_test, _core.PermutationOptions)
)
