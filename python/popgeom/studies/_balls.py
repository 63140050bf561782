"""The theory of balls against simulation, and mean-field geometry against planted values."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np

import popgeom as pg
from popgeom import _core
from popgeom._base.job import Progress, progress_reporter
from popgeom._base.options import documented
from popgeom._base.text import with_error
from popgeom._base.wording import digits, signed
from popgeom.report.chart import Chart, Line, Panel
from popgeom.stats import Mean
from popgeom.studies._depth import ALIKE, FREEDOM
from popgeom.studies.options import BALLS
from popgeom.studies.result import Claim, Study, near_zero

Row = dict[str, Any]
_AGREES = 0.05
_FEATURES = 50
_CURVE_POINTS = 40
_SHOWN = {"radius": "Radius", "dimension": "Dimension", "capacity": "Mean-field capacity"}
_RULES = (
    "Theory meets simulation if at every point their gap is clearly under 5%, and an estimate "
    "approaches its planted value if at the largest M it is clearly within a tenth. Clearly means "
    "by its 95% interval. ± is the Monte Carlo standard error. Exact balls have no labels."
)


@documented(BALLS)
def balls(
    *,
    radii: Sequence[float] = (0.1, 0.3, 1, 3),
    dimensions: Sequence[int] = (1, 3, 10),
    margins: Sequence[float] = (0, 0.5, 1),
    classes: int = 20,
    planted: Sequence[tuple[float, int]] = ((0.5, 2), (1, 5), (1, 10)),
    sizes: Sequence[int] = (10, 30, 100, 300, 1000),
    precision: float = 0.01,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress = True,
) -> Study:
    """Check the theory of capacity on ideal balls, against simulation and sampled points.

    Returns
    -------
    Study
        `claims` has the verdict on each claim. `.plot()` draws it, and `.report()` writes a page.

    Examples
    --------
    >>> print(pg.studies.balls(radii=[0.3, 1], margins=[0]))
    """
    if not (radii and dimensions and margins and planted) or len(set(sizes)) < 2:
        raise ValueError("give a radius, a dimension, a margin, a planted ball and two sizes")
    if min(radii) <= 0 or min(radius for radius, _ in planted) <= 0 or min(sizes) < 2:
        raise ValueError("radii must be above 0, and sizes at least 2")
    grid = list(product(sorted(margins), sorted(dimensions), sorted(radii)))
    draws = list(product(planted, sorted(sizes)))
    exact: list[Row] = []
    sampled: list[Row] = []
    with progress_reporter(progress, "Balls") as report:
        for (radius, dimension), size in draws:
            sampled.append(_sampled(radius, dimension, size, classes, seed, threads))
            report(len(sampled) / len(grid + draws))
        for kappa, dimension, radius in grid:
            # Each point has draws of its own, so that their errors are independent.
            simulated = pg.simulated_ball_capacity(
                kappa, radius, dimension, classes, seed * len(grid) + len(exact),
                precision=precision, threads=threads, progress=False,
            )  # fmt: skip
            exact.append(
                {"kappa": kappa, "planted_radius": radius, "planted_dimension": dimension}
                | {"planted_capacity": pg.ball_capacity(kappa, radius, dimension)}
                | {"capacity": simulated.capacity, "capacity_mc_se": simulated.capacity_mc_se}
            )
            report(len(sampled + exact) / len(grid + draws))
    by_margin, by_ball = _split(exact, "kappa"), _split(sampled, "ball")
    return Study(
        title="Balls: theory, simulation and sampled points",
        design=f"{classes} exact balls at {len(grid)} combinations of radius R, dimension D and "
        f"margin κ; {classes} sampled ones in {_FEATURES} features, with {min(sizes):,} to "
        f"{max(sizes):,} points each.",
        claims=[_agreement(kappa, rows) for kappa, rows in by_margin.items()]
        + [_approach(rows, measure) for measure in _SHOWN for rows in by_ball.values()],
        rules=_RULES,
        charts=[_chart(by_margin, by_ball)],
        methods="The capacity of balls (Chung, Lee and Sompolinsky 2016) was compared with the "
        "load at which half of random sets of exact balls are separable. Points were then drawn "
        "uniformly on the surfaces of balls, and analysed by the mean-field theory at margin 0, "
        "with no shared directions removed.",
        measurements=exact + sampled,
        options={"classes": classes, "precision": precision, "seed": seed},
    )


def _sampled(
    radius: float, dimension: int, size: int, classes: int, seed: int, threads: int | None
) -> Row:
    X, labels = pg.sample_balls(radius, dimension, classes, size, _FEATURES, seed, threads=threads)
    row: Row = {"ball": f"R = {radius:g}, D = {dimension}", "samples_per_class": size, "kappa": 0}
    row |= {"planted_radius": radius, "planted_dimension": dimension}
    row["planted_capacity"] = pg.ball_capacity(0, radius, dimension)
    shuffled = labels[_core.random_order(len(labels), seed, "shuffled labels")]
    for prefix, given in ("", labels), ("shuffled_", shuffled):
        found = pg.mean_field(X, given, rank=0, seed=seed, threads=threads, progress=False)
        for name in (measure + part for measure in _SHOWN for part in ("", "_mc_se")):
            row[prefix + name] = getattr(found, name)
    return row


def _split(rows: list[Row], column: str) -> dict[Any, list[Row]]:
    return {one[column]: [row for row in rows if row[column] == one[column]] for one in rows}


def _gap(row: Row, measure: str) -> Mean:
    planted = row[f"planted_{measure}"]
    return Mean(value=row[measure] / planted - 1, se=row[f"{measure}_mc_se"] / planted)


def _agreement(kappa: float, rows: list[Row]) -> Claim:
    gaps = [_gap(row, "capacity") for row in rows]
    worst = min(gaps, key=lambda gap: (_AGREES - abs(gap.value)) / max(gap.se, 1e-12))
    mean = pg.stats.mean([gap.value for gap in gaps])
    here = (
        f"simulation is {signed(100 * mean.value, 100 * mean.se)}% off on average, and "
        f"{signed(100 * worst.value, 100 * worst.se)}% at the least sure of {len(rows)} points"
    )
    found = near_zero(worst, _AGREES, FREEDOM)
    return Claim(f"Theory meets simulation at κ = {kappa:g}", "", here, found)


def _approach(rows: list[Row], measure: str) -> Claim:
    first, last = rows[0], rows[-1]
    ends = [with_error(row[measure], row[f"{measure}_mc_se"]) for row in (first, last)]
    return Claim(
        f"{_SHOWN[measure]} approaches the ball's as M grows ({first['ball']})",
        "",
        f"{' → '.join(ends)}, for a true {last[f'planted_{measure}']:.3g}",
        near_zero(_gap(last, measure), ALIKE, FREEDOM),
        " → ".join(digits(row[f"shuffled_{measure}"]) for row in (first, last)),
    )


def _line(name: str, rows: list[Row], x: str, y: str, look: str, over: str = "") -> Line:
    pairs = [np.array([row[y], row[f"{y}_mc_se"]]) / row.get(over, 1) for row in rows]
    return Line.of(name, pairs, look, [row[x] for row in rows])


def _exact_panel(kappa: float, rows: list[Row]) -> Panel:
    lines = []
    for dimension, some in _split(rows, "planted_dimension").items():
        x = np.geomspace(some[0]["planted_radius"], some[-1]["planted_radius"], _CURVE_POINTS)
        y = np.array([pg.ball_capacity(kappa, radius, dimension) for radius in x])
        lines.append(Line(name=f"D = {dimension}", x=x, y=y, look="smooth"))
        lines.append(_line(f"D = {dimension}", some, "planted_radius", "capacity", "points"))
    title = f"Exact balls, κ = {kappa:g}"
    return Panel(title=title, x_label="Radius R", y_label="Capacity", lines=lines, log="xy")


def _chart(by_margin: dict[Any, list[Row]], by_ball: dict[Any, list[Row]]) -> Chart:
    panels = [_exact_panel(kappa, rows) for kappa, rows in by_margin.items()]
    for measure, title in _SHOWN.items():
        lines = [
            _line(name, rows, "samples_per_class", prefix + measure, look, f"planted_{measure}")
            for name, rows in by_ball.items()
            for prefix, look in (("", "marked"), ("shuffled_", "shuffled"))
        ]
        axes = {"x_label": "Points a ball, M", "y_label": "Estimate / true value", "log": "xy"}
        panels.append(Panel(title=title, lines=lines, ticks=None, **axes))
    caption = (
        "First the capacity of exact balls, by theory (lines) and simulation (points); then "
        "mean-field estimates from sampled points. Errors: ±1 Monte Carlo standard error."
    )
    return Chart(name="balls", caption=caption, panels=panels)
