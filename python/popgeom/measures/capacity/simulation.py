"""Capacity by simulation, which checks both theories."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from popgeom import _core
from popgeom._base.job import Progress, fill, job
from popgeom._base.options import documented
from popgeom._base.record import FloatArray, IntArray, Record, plain
from popgeom._base.wording import counted, share
from popgeom.measures.calls import Analysed, Further, measured
from popgeom.measures.capacity.errors import MONTE_CARLO
from popgeom.measures.capacity.estimators import BALL
from popgeom.measures.capacity.methods import margin_methods
from popgeom.measures.capacity.results import JointEstimate
from popgeom.measures.options import MARGIN, PRECISION
from popgeom.report import style
from popgeom.report.document import Block, Document, Plot, Section, Table, rows_of

_DEFAULTS, _BALLS = _core.SimulationOptions(), _core.Balls()
# Each kind of capacity, and the part of a representation that holds it.
_THREE_WAYS = {"joint": "capacity", "mean_field": "mean_field", "simulated": "simulated"}
_THEORY_MARKS = [("capacity", "Joint", "o", style.INK), ("mean_field", "Mean-field", "s", "white")]


@documented(
    PRECISION, MARGIN, sample_neurons="Keep single features, in place of random mixtures of all."
)
def simulated_capacity(
    X: Any,
    labels: Any = None,
    seed: int = _DEFAULTS.seed,
    *,
    precision: float = _DEFAULTS.precision,
    sample_neurons: bool = _DEFAULTS.sample_neurons,
    kappa: float = _DEFAULTS.kappa,
    threads: int | None = None,
    progress: Progress = True,
) -> SimulatedCapacity:
    """Find capacity with no theory, by trying readouts on ever fewer random dimensions.

    Returns
    -------
    SimulatedCapacity
        `capacity` is the classes over the dimensions at which half of the readouts succeed.

    Examples
    --------
    >>> pg.simulated_capacity(X, labels, precision=0.1).separable
    True
    """
    options = fill(
        _core.SimulationOptions(),
        seed=seed,
        precision=precision,
        sample_neurons=sample_neurons,
        kappa=kappa,
    )
    return measured(
        SimulatedCapacity, _core.simulated_capacity, options, X, labels, threads, progress
    )


@documented(BALL, PRECISION)
def simulated_ball_capacity(
    kappa: float,
    radius: float,
    dimension: int,
    classes: int = _BALLS.classes,
    seed: int = _DEFAULTS.seed,
    *,
    precision: float = _DEFAULTS.precision,
    threads: int | None = None,
    progress: Progress = True,
) -> SimulatedCapacity:
    """Simulate exact balls with random centres and axes, as a check on `ball_capacity`.

    Returns
    -------
    SimulatedCapacity
        The same fields as `simulated_capacity` gives.

    Examples
    --------
    >>> round(pg.simulated_ball_capacity(0, 1, 2, precision=0.1).capacity)
    1
    """
    balls = fill(_core.Balls(), kappa=kappa, radius=radius, dimension=dimension, classes=classes)
    options = fill(_core.SimulationOptions(), seed=seed, precision=precision)
    with job(threads, progress, "Simulating balls") as work:
        result = SimulatedCapacity.build(_core.simulated_ball_capacity(balls, options, work))
    conventions = "Centres and axes are Gaussian, and hyperplanes pass through the origin."
    return replace(result, options=result.options | plain(balls), conventions=conventions)


class SeparabilityCurve(Record):
    """The share of trials separable in each number of dimensions, with Wilson's 95% interval."""

    dimensions: IntArray
    separable_fraction: FloatArray
    low: FloatArray
    high: FloatArray


class SimulatedCapacity(JointEstimate):
    curve: SeparabilityCurve
    trials: int
    decisions: int

    def rows(self) -> list[dict[str, Any]]:
        return rows_of(self.curve.to_dict())

    def methods(self) -> str:
        single = self.options["sample_neurons"]
        kept = "randomly chosen features" if single else "random Gaussian projections"
        return (
            f"Simulated capacity is the number of classes divided by the number of {kept} at which "
            "half of the random balanced dichotomies were linearly separable (Cohen et al., 2020) "
            "or, where draws were subsets of the data, by the mean number that each needed. Trials "
            f"continued towards a Monte Carlo standard error of {share(self.options['precision'])}."
        ) + margin_methods(self.options)

    def describe(self) -> Document:
        caption = (
            "The share of dichotomies that a hyperplane separates. Capacity is the number of "
            "classes over the dimension at which it crosses one half. Band: 95% binomial "
            "interval over trials."
        )
        blocks: list[Block] = [
            Plot("separability", caption, partial(_separability, result=self)),
            Table("separability", "The curve, with its 95% interval.", self.rows(), printed=False),
        ]
        finding = f"{self.finding('Simulated capacity')} {MONTE_CARLO.footnote}"
        page = self.page("Simulated capacity", finding, blocks, self.methods())
        return replace(page, subtitle=f"{counted(self.trials, 'trial')}.", notes=self.remarks())


def _at_size(one: Analysed) -> Any:
    classes, options = one.arranged.labels.classes, one.options(_core.SimulationOptions, *MARGIN)
    size = _core.Size(one.found.classes_per_draw, one.found.samples_per_class)
    return _core.simulated_capacity_at(one.condensed, classes, size, options, one.work)


def _beside_theories(every: Sequence[Any]) -> tuple[Section, list[str]]:
    rows = [
        {"representation": one.name}
        | {
            f"{kind}_{field}": getattr(getattr(one, part), field)
            for kind, part in _THREE_WAYS.items()
            for field in ("capacity", "capacity_mc_se")
        }
        for one in every
    ]
    shown = [
        {
            "Representation": one.name,
            "Simulated": MONTE_CARLO.joint_cell(one.simulated),
            "Joint theory": MONTE_CARLO.joint_cell(one.capacity),
            "Mean-field theory": MONTE_CARLO.cell(one.mean_field, "capacity"),
        }
        for one in every
    ]
    caption = (
        f"(a) Each theory's capacity against the simulated one; on the line they agree. Bars: "
        f"{MONTE_CARLO.bars}. (b) The simulation, with 95% binomial intervals over trials. A dot "
        "is where joint theory expects its curve to cross one half."
    )
    blocks: list[Block] = [
        "The simulation trains linear readouts on ever fewer random dimensions, until half of them "
        "fail. It assumes no theory, and so checks both, on the same subsets of the data.",
        Plot("simulation", caption, partial(_theory_against_simulation, every=every)),
        Table("simulation", f"Capacity three ways, {MONTE_CARLO.bars}.", rows, shown),
    ]
    if not any(one.simulated.separable for one in every):
        del blocks[1]
    section = Section("Theory against simulation", blocks, [every[0].simulated.methods()], True)
    gaps = [abs(one.capacity.capacity / one.simulated.capacity - 1) for one in every]
    gaps, most = list(filter(math.isfinite, gaps)), "at most " * (len(every) > 1)
    if not gaps:
        return section, []
    return section, [f"Joint capacity differs from its simulation by {most}{max(gaps):.1%}."]


ALSO = Further(SimulatedCapacity, _at_size, section=_beside_theories, effort=5)


def _curve(ax: style.Axes, result: SimulatedCapacity, colour: Any) -> None:
    curve = result.curve
    ax.fill_between(curve.dimensions, curve.low, curve.high, color=colour, alpha=0.2, linewidth=0)
    ax.plot(curve.dimensions, curve.separable_fraction, color=colour)


def _curve_axes(ax: style.Axes) -> None:
    ax.axhline(0.5, color=style.PALE, linewidth=0.6, zorder=0)
    ax.set(xlabel="Dimensions kept", ylabel="Share of dichotomies separable", ylim=(-0.03, 1.03))
    ax.locator_params(axis="x", integer=True)


def _separability(figure: style.Figure, result: SimulatedCapacity) -> None:
    (ax,) = style.panels(figure, 1, 1, 2.7)
    _curve(ax, result, style.BLUE)
    _curve_axes(ax)
    if result.separable:
        ax.plot(result.critical_dimension, 0.5, "o", color=style.INK)


def _theory_against_simulation(figure: style.Figure, every: Sequence[Any]) -> None:
    def with_errors(part: str) -> Any:
        results = [getattr(one, part) for one in every]
        return np.array([(one.capacity, one.capacity_mc_se) for one in results]).T

    left, right = style.panels(figure, 1, 2, 3.0)
    style.letter([left, right], ["Theory against simulation", "Simulated separability"])
    x, x_error = with_errors("simulated")
    look: dict[str, Any] = {"color": style.INK, "mew": 0.8, "elinewidth": 0.8}
    for part, name, marker, face in _THEORY_MARKS:
        y, y_error = with_errors(part)
        left.errorbar(x, y, y_error, x_error, marker, label=name, mfc=face, **look)
    style.from_zero(left)
    top = max(left.get_ylim()[1], 1.1 * np.nan_to_num(x).max())
    left.plot([0, top], [0, top], color=style.PALE, linewidth=0.8, zorder=0)
    left.set(xlim=(0, top), ylim=(0, top), xlabel="Simulated capacity", ylabel="Theory's capacity")
    left.legend(loc="upper left")

    chosen = np.unique(np.linspace(0, len(every) - 1, 6).round().astype(int))
    entries: list[tuple[str, dict[str, Any]]] = []
    for index, colour in zip(chosen, style.PALETTE, strict=False):
        one = every[index]
        _curve(right, one.simulated, colour)
        if (theory := one.capacity).separable:
            right.plot(theory.critical_dimension, 0.5, "o", color=colour, mec=style.INK, mew=0.8)
        entries.append((style.short(one.name), {"color": colour}))
    _curve_axes(right)
    style.key(figure, entries)
