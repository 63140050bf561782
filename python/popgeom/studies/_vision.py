"""Object manifolds through the depth of a vision network (Cohen, Chung, Lee and Sompolinsky)."""

import re
from dataclasses import astuple
from typing import Any

import numpy as np

from popgeom import nets, stats
from popgeom._base.files import PathLike
from popgeom._base.label_sets import choose_set
from popgeom._base.options import documented
from popgeom.measures.analysis.result import Analysis
from popgeom.measures.capacity.estimates import MEASURES
from popgeom.nets.extraction.models import Model
from popgeom.report.chart import Chart, Line, Panel
from popgeom.studies import _depth as depth
from popgeom.studies._networks import Run, with_weights
from popgeom.studies.options import SETTINGS, VISION
from popgeom.studies.result import Claim, Study

DETAIL_CLASSES, DETAIL_PER_CLASS = 20, 10
_KINDS = {
    "Convolution": "Conv",
    "Linear": "Linear",
    "Normalisation": "Norm",
    "Nonlinearity": "LU|Tanh|Sigmoid|Mish|wish|Activation",
    "Pooling": "Pool",
}
_METHODS = (
    "Following Cohen et al., 2020, each class's images were a manifold in the input and in each "
    "block of the network, trained and with random weights."
)


@documented(VISION, SETTINGS, defaults=Run)
def vision(
    data: PathLike,
    model: Model = "microsoft/resnet-50",
    *,
    pattern: str | None = None,
    labels: str | None = None,
    classes: int = 50,
    per_class: int = 40,
    project: int | None = 5000,
    detail: bool = True,
    **settings: Any,
) -> Study:
    """Follow object classes through the layers of a vision network, trained and untrained.

    Returns
    -------
    Study
        `claims` has the verdict on each claim. `.plot()` draws it, and `.report()` writes a page.

    Examples
    --------
    >>> print(pg.studies.vision("caltech101", classes=20))
    """
    run, project = Run(model, **settings), project or None
    everything = nets.Images.open(data, pattern=pattern)
    named = [name for name in everything.label_sets if not (pattern and name.startswith("folder"))]
    labels = choose_set(everything.label_sets, labels or next(iter(named), None))
    images = run.sample(everything, [labels], classes, per_class)
    layers = run.layers or ["input", *run.hidden_layers(images)]
    whole = {"name": "depth", "stimuli": images, "layers": layers}
    sources = with_weights(whole)
    operations = []
    if detail:
        few = min(classes, DETAIL_CLASSES), min(per_class, DETAIL_PER_CLASS)
        listed = nets.list_operations(
            model, images, transform=run.transform, checkpoint=run.checkpoint
        )
        operations = [(a, b, kind) for a, b, type_ in listed if (kind := _kind_of(type_))]
        small, plain = {"stimuli": run.sample(images, [labels], *few)}, {"shuffled": False}
        every = list(dict.fromkeys(name for *pair, _ in operations for name in pair))
        simulating = plain | {"also": "simulated"}
        sources.append(small | {"name": "simulation", "layers": layers, "analysis": simulating})
        if operations:
            sources.append(small | {"name": "operations", "layers": every, "analysis": plain})
    # Larger batches of whole maps fall out of a processor's caches.
    shared = {"project": project, "labels": labels, "batch_size": 8}
    found = run.sweep(sources, **shared)

    trained, random = (found.analysis(weights=name) for name in ("trained", "random"))
    claims = [
        depth.claim("Object capacity rises with depth", trained),
        run.flat_claim("Object", random, trained, whole | shared),
        *depth.untangling("Object", trained)[1:],
    ]
    both = {"Trained": trained, "Random weights": random}
    charts = [depth.geometry_chart("depth", "Object manifolds", both)]
    design = f"{run.name} on {depth.size(trained)} images"
    balls = [(one.mean_field.ball_capacity, np.nan) for one in trained.representations]
    text = "The {} capacity tracks a ball's"
    beside = [_beside_theories("ball", text, trained, balls)]
    if detail:
        simulated = found.analysis(source="simulation")
        trials = [one.simulated for one in simulated.representations if one.simulated]
        values = [(one.capacity, one.capacity_mc_se) for one in trials]
        text = "The {} theory tracks simulation"
        beside.append(_beside_theories("simulation", text, simulated, values))
        design += f", and on {depth.size(simulated)} for simulation and single operations"
    claims += [claim for some, _ in beside for claim in some]
    charts += [chart for _, chart in beside]
    if operations:
        charts.append(_operations_chart(found.analysis(source="operations"), operations))
    projected = f" Wider layers were projected at random to {project} features." if project else ""
    return run.study(
        found,
        _METHODS + projected,
        {"classes": classes, "per_class": per_class, "project": project},
        title="Object manifolds in a vision network",
        design=f"{design}.{projected}",
        claims=claims,
        rules=f"{depth.RULES} Tracks means a mean gap over layers clearly under a tenth. The "
        "ball is an ideal one with the layer's radius and dimension.",
        charts=charts,
    )


def _kind_of(layer_type: str) -> str | None:
    return next((kind for kind, part in _KINDS.items() if re.search(part, layer_type)), None)


def _beside_theories(
    name: str, text: str, found: Analysis, values: list[tuple[float, float]]
) -> tuple[list[Claim], Chart]:
    """The claims that each theory tracks these values, which have errors, and their chart."""
    lines = [Line.of(name.capitalize(), values, "points")]
    claims = []
    for theory, measure in depth.THEORIES.items():
        lines.append(depth.line(MEASURES[measure][0], found.representations, measure, "smooth"))
        claims.append(depth.tracks(text.format(theory), lines[-1].y, lines[0].y))
    caption = (
        f"The trained network on {depth.size(found)} images, {depth.span(found)}. Bands: ±1 "
        "standard error over samples. Bars: ±1 Monte Carlo standard error."
    )
    title, unit = f"Theory and {name}", "Classes per feature"
    panel = Panel(title=title, x_label="Layer", y_label=unit, lines=lines, log="y")
    return claims, Chart(name=name, caption=caption, panels=[panel])


def _operations_chart(found: Analysis, operations: list[tuple[str, str, str]]) -> Chart:
    by_kind = {kind: [(a, b) for a, b, own in operations if own == kind] for kind in _KINDS}
    by_kind = {kind: pairs for kind, pairs in by_kind.items() if pairs}
    ticks = [f"{kind} ({len(pairs)})" for kind, pairs in by_kind.items()]
    panels = []
    for _, measure in depth.UNTANGLING.values():
        value = {
            one.name: np.nan if one.apart else one.value(measure) for one in found.representations
        }
        changes = [
            stats.mean([100 * (value[b] / value[a] - 1) for a, b in p]) for p in by_kind.values()
        ]
        means = Line.of("Mean over operations", map(astuple, changes), "points", x=0)
        title = MEASURES[measure][0]
        panels.append(
            Panel(title=title, x_label="", y_label="Change, %", lines=[means], ticks=ticks)
        )
    caption = (
        f"What each kind of operation does, from its input to its output, on {depth.size(found)} "
        "images. In brackets: how many there are. Bars: ±1 standard error over them. Operations "
        "that read a skip connection's sum are left out."
    )
    return Chart(name="operations", caption=caption, panels=panels, columns=2)
