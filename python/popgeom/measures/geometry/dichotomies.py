"""Joint capacity of chosen two-way splits of the classes."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal, Self

import numpy as np

from popgeom import _core
from popgeom._base.job import Progress, fill, job
from popgeom._base.labels import Label, Labels
from popgeom._base.options import documented
from popgeom._base.record import Record
from popgeom._base.text import with_error
from popgeom.io.inputs import labelled
from popgeom.measures.calls import Analysed, Further
from popgeom.measures.capacity.errors import MONTE_CARLO
from popgeom.measures.capacity.methods import margin_methods
from popgeom.measures.capacity.plots import ranked, ranked_height
from popgeom.measures.options import MARGIN, PRECISION
from popgeom.report import style
from popgeom.report.chart import heat_map
from popgeom.report.document import Block, Document, Plot, Table
from popgeom.report.result import Result

Sides = tuple[Sequence[Label], Sequence[Label]]

_DEFAULTS = _core.DichotomyOptions()


@documented(
    PRECISION,
    MARGIN,
    dichotomies=(
        '"one_versus_rest", "pairwise", or a list of splits, each a pair of lists of labels.'
    ),
)
def dichotomy_capacity(
    X: Any,
    labels: Any = None,
    dichotomies: Literal["one_versus_rest", "pairwise"] | Sequence[Sides] = "one_versus_rest",
    seed: int = _DEFAULTS.seed,
    *,
    precision: float = _DEFAULTS.precision,
    kappa: float = _DEFAULTS.kappa,
    threads: int | None = None,
    progress: Progress = True,
) -> Dichotomies:
    """Measure how easily particular classes are told from particular others.

    Returns
    -------
    Dichotomies
        In `dichotomies`, the two sides and the joint capacity of each split.

    Examples
    --------
    >>> len(pg.dichotomy_capacity(X, labels, [([0, 1], [2, 3])]).dichotomies)
    1
    """
    population, named = labelled(X, labels)
    sides = class_numbers(dichotomies, named)
    options = fill(_core.DichotomyOptions(), seed=seed, precision=precision, kappa=kappa)
    with job(threads, progress, "Dichotomies") as work:
        native = _core.dichotomy_capacity(population, named.classes, sides, options, work)
    return Dichotomies.build(native, labels=named.names)


def class_numbers(dichotomies: Any, named: Labels) -> list[tuple[list[int], list[int]]]:
    families = {"one_versus_rest": _core.each_against_rest, "pairwise": _core.every_pair}
    if isinstance(dichotomies, str) and dichotomies in families:
        return families[dichotomies](len(named.names))
    number_of = {label: number for number, label in enumerate(named.names)}
    try:
        return [
            ([number_of[a] for a in one], [number_of[b] for b in other])
            for one, other in dichotomies
        ]
    except KeyError as error:
        raise ValueError(f"a dichotomy names {error}, which is not among the labels") from None
    except (TypeError, ValueError):
        raise ValueError(
            'dichotomies must be "one_versus_rest", "pairwise" or pairs of lists of labels'
        ) from None


class Dichotomy(Record):
    positive: list[Label]
    negative: list[Label]
    capacity: float
    capacity_mc_se: float
    critical_dimension: float
    separable: bool
    capacity_upper_bound: float
    draws: int


class Dichotomies(Result):
    labels: list[Label]
    dichotomies: list[Dichotomy]

    def named(self, labels: list[Label]) -> Self:
        def side(numbers: list[Label]) -> list[Label]:
            return [labels[int(number)] for number in numbers]

        named = [
            replace(one, positive=side(one.positive), negative=side(one.negative))
            for one in self.dichotomies
        ]
        return replace(self, dichotomies=named)

    def rows(self) -> list[dict[str, Any]]:
        return [vars(one) | self._sides(one) for one in self.dichotomies]

    def _sides(self, one: Dichotomy) -> dict[str, str]:
        rest = len(one.positive) == 1 and len(one.negative) == len(self.labels) - 1 > 1
        return {
            "positive": ", ".join(map(str, one.positive)),
            "negative": "the rest" if rest else ", ".join(map(str, one.negative)),
        }

    def describe(self) -> Document:
        rows = self.rows()
        title, name = "Chosen dichotomies", "dichotomies"
        if _is_pairwise(self):
            title, name = "Each pair of classes", "pairwise"
        elif all(row["negative"] == "the rest" for row in rows):
            title, name = "Each class against the rest", "one-versus-rest"
        measured = sorted(
            (row for row in rows if row["separable"]), key=lambda row: row["capacity"]
        )
        ends = [
            f"{with_error(row['capacity'], row['capacity_mc_se'])} for {row['positive']} against "
            f"{row['negative']}"
            for row in measured[:1] + measured[1:][-1:]
        ]
        verb = "ranges from" if len(ends) > 1 else "is"
        sentences = [f"Capacity {verb} {' to '.join(ends)} (Monte Carlo errors)."] if ends else []
        if len(measured) < len(rows):
            sentences.append(
                f"Inseparable: {len(rows) - len(measured):,} of {len(rows):,} dichotomies."
            )
        shown = [
            {
                "Classes": row["positive"],
                "Against": row["negative"],
                "Joint capacity": MONTE_CARLO.joint_cell(one),
            }
            for row, one in zip(rows, self.dichotomies, strict=True)
        ]
        blocks: list[Block] = [
            *([_plot(self, name)] if measured else []),
            Table(name, f"Each dichotomy, {MONTE_CARLO.bars}.", rows, shown),
        ]
        methods = (
            "For chosen dichotomies, the hyperplane passed midway between the means of the two "
            "sides, and capacity is the number of classes taking part over the critical dimension."
        ) + margin_methods(self.options)
        return self.page(title, " ".join(sentences), blocks, methods)


def _is_pairwise(result: Dichotomies) -> bool:
    single = all(len(one.positive) == len(one.negative) == 1 for one in result.dichotomies)
    return single and len(result.dichotomies) == math.comb(len(result.labels), 2) > 1


def _plot(result: Dichotomies, name: str) -> Plot:
    if not _is_pairwise(result):
        caption = f"The capacity of each dichotomy. Bars and bands: {MONTE_CARLO.bars}."
        return Plot(name, caption, partial(_draw_ranked, rows=result.rows()))
    place = {label: index for index, label in enumerate(result.labels)}
    table = np.full((len(place), len(place)), math.nan)
    for one in result.dichotomies:
        a, b = place[one.positive[0]], place[one.negative[0]]
        table[a, b] = table[b, a] = one.capacity
    caption = "The capacity of each pair of classes. Grey off the diagonal is inseparable."
    return heat_map(name, caption, table, result.labels, "Capacity of the pair")


def _draw_ranked(figure: style.Figure, rows: list[dict[str, Any]]) -> None:
    names = [
        row["positive"] + ("" if row["negative"] == "the rest" else f" | {row['negative']}")
        for row in rows
    ]
    (ax,) = style.panels(figure, 1, 1, ranked_height(len(names)) - 0.3)
    values, errors = np.array([(row["capacity"], row["capacity_mc_se"]) for row in rows]).T
    ranked(ax, names, values, errors, missing="inseparable")
    ax.set_xlabel("Joint capacity")


def _at_size(family: str, one: Analysed) -> Any:
    """All classes take part, each with as many samples as in a draw of the analysis."""
    labels, options = one.arranged.labels, one.options(_core.DichotomyOptions, *MARGIN)
    rows = np.array(labels.classes.sample_rows(one.found.samples_per_class, options.seed))
    classes, sides = _core.Classes(labels.codes[rows]), class_numbers(family, labels)
    return _core.dichotomy_capacity(one.condensed.subset(rows), classes, sides, options, one.work)


ONE_VERSUS_REST = Further(Dichotomies, partial(_at_size, "one_versus_rest"))
PAIRWISE = Further(Dichotomies, partial(_at_size, "pairwise"), effort=5)
