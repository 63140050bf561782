"""Manifolds in a recording: over time, by area, and beside the layers of a network."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import popgeom as pg
from popgeom._base.files import PathLike
from popgeom._base.options import documented, taken
from popgeom._base.wording import digits, listing, p_value, signed
from popgeom.measures.analysis.page import overview_panels
from popgeom.measures.analysis.result import Analysis, Representation
from popgeom.measures.capacity.errors import SAMPLING
from popgeom.report.chart import Chart
from popgeom.report.result import Result
from popgeom.stats import Mean
from popgeom.studies import _depth, _neural_areas
from popgeom.studies._networks import Run
from popgeom.studies._neural_bins import Bins
from popgeom.studies.options import NEURAL, SETTINGS
from popgeom.studies.result import Claim, Study, holds, near_zero

if TYPE_CHECKING:
    from popgeom.nets.extraction.models import Model

_RULES = (
    "Capacity is joint capacity. Each verdict is the analysis's own, and ± is its standard error "
    "over trials. A capacity is a ball's if that of an ideal ball with the measured radius and "
    "dimension is within a tenth of it, by the capacity's own error."
)


@documented(
    NEURAL,
    SETTINGS,
    defaults=Run,
    layout="How to read the recording: any field of `pg.io.Layout`, such as `time_axis`.",
)
def neural(
    recording: PathLike,
    labels: str | None = None,
    *,
    onset: float = 0,
    between: Sequence[str] | None = None,
    images: PathLike | None = None,
    model: "Model" = "microsoft/resnet-50",
    image_sets: int = 5,
    **layout: Any,
) -> Study:
    """Follow the classes of a recording over time and by area, and set them beside a network.

    Returns
    -------
    Study
        `claims` has the verdict on each claim. `.plot()` draws it, and `.report()` writes a page.

    Examples
    --------
    >>> print(pg.studies.neural("session.npz", "object", time_axis=2))
    """
    if images is not None and image_sets < 2:
        raise ValueError("image_sets must be at least 2, to give an error")
    run = Run(model, **taken(layout, SETTINGS))
    job: dict[str, Any] = {"seed": run.seed, "threads": run.threads, "progress": run.progress}
    bins = Bins.around(onset, recording, labels, layout, run.seed, run.threads)
    summed = bins.response()
    response = pg.analyze(recording, labels, **job, **summed)
    if between is not None:
        units = min(one.features for one in _neural_areas.pair_in(response, between))
        response = _neural_areas.matched(recording, labels, summed, units, run)
    claims = [claim for one in response.representations for claim in _of_response(one, response)]
    if between is not None:
        pair = _neural_areas.pair_in(response, between)
        claims += _depth.untangling("From {} to {},".format(*between), response, pair)
    charts, rows, notes = [], _rows("response", response), list(response.notes)
    widths = dict.fromkeys(str(one.features) for one in response.representations)
    design = f"Responses of {listing(list(widths))} units. {response.design()}"
    rules, methods = _RULES, "Joint and mean-field capacity were measured on the summed response."

    if len(bins.times) > 1:
        course = pg.analyze(recording, labels, **job, **layout)
        charts.append(_chart("time", "Over time.", course))
        rows += _rows("time course", course)
    if count := min(len(bins.before), len(bins.after)):
        sides = pg.analyze(recording, labels, **job, **bins.either_side(count))
        for pair in zip(sides.representations[::2], sides.representations[1::2], strict=True):
            ending = " after onset" + f" in {pair[0].group}" * bool(pair[0].group)
            for text, of in list(_depth.UNTANGLING.items())[:3]:
                claims.append(_depth.claim(text.capitalize() + ending, sides, *of, pair))
        methods += f" The {count} bins before onset were contrasted with the {count} after it."
    if images is not None:
        from popgeom.studies import _neural_network as beside

        source = {"files": recording, "labels": labels, "analysis": summed}
        found = beside.measure(run, source, response, images, image_sets)
        claims += found.claims()
        charts.append(found.chart())
        rows += _rows("beside the network", found.sweep)
        design, rules = f"{design} {found.design(run.name)}", f"{rules} {beside.RULES}"
        notes += [beside.OTHER_STIMULI, *found.notes()]
    if len(response.representations) > 1 or not charts:
        charts.append(_chart("response", "The summed response.", response))
    return Study(
        title="Manifolds in a neural population",
        design=design,
        claims=claims,
        rules=rules,
        charts=charts,
        methods=methods,
        measurements=rows,
        notes=list(dict.fromkeys(notes)),
        options={"onset": onset, "seed": run.seed},
    )


def _rows(part: str, found: Result) -> list[dict[str, Any]]:
    return [{"part": part} | row for row in found.rows()]


def _of_response(one: Representation, response: Analysis) -> list[Claim]:
    where = f" in {one.group or one.name}" * (len(response.representations) > 1)
    found, level = response.finding(one.name), one.shuffled.capacity.brief() if one.shuffled else ""
    here = one.capacity.brief() + (f"; {p_value(found.p_corrected)}" if found else "")
    text = f"Classes are more separable than shuffled ones{where}"
    claims = [Claim(text, "", here, holds(found.verdict if found else "unclear"), level)]
    ball = one.mean_field.ball_capacity
    for theory, measure in _depth.THEORIES.items():
        value, error = one.value_and_error(measure, SAMPLING)
        gap = Mean(value=ball / value - 1, se=error / value)
        text = f"{theory.capitalize()} capacity is a ball's{where}"
        here = f"{digits(ball)} against {digits(value)} ({signed(100 * gap.value, 100 * gap.se)}%)"
        claims.append(Claim(text, "", here, near_zero(gap, _depth.ALIKE, _depth.FREEDOM)))
    return claims


def _chart(name: str, opening: str, found: Analysis) -> Chart:
    caption = f"{opening} {found.design()} {_depth.ERRORS}"
    return Chart(name=name, caption=caption, panels=overview_panels(found))
