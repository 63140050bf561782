"""The whole analysis of one or more representations."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from popgeom import _core
from popgeom._base.job import Progress, fill, job
from popgeom._base.labels import require_classes
from popgeom._base.options import documented, option, taken
from popgeom.io.gather import gather
from popgeom.io.layouts.arrange import Arranged, arrange
from popgeom.io.layouts.missing import suggesting_drop_nan
from popgeom.io.layouts.options import Layout
from popgeom.io.layouts.recording import Recording
from popgeom.measures.analysis.change import with_exact_causes
from popgeom.measures.analysis.further import further_measure, further_names
from popgeom.measures.analysis.result import Analysis, Representation
from popgeom.measures.calls import Analysed, each_once, have_order, same_trials_and_units
from popgeom.measures.options import ANALYSIS

_DEFAULTS = _core.AnalysisOptions()


@documented(
    ANALYSIS,
    defaults=_DEFAULTS,
    representations="An array, a data frame, a Population or a file; or a list or mapping of "
    "several that have the same samples, such as layers or passes.",
    settings="How to read the data: any field of `pg.io.Layout`, such as `data`, `time_axis`, "
    "`unit_groups`, `split_by`, `blocks` or `zscore`.",
)
def analyze(
    representations: Any,
    labels: Any = None,
    *,
    seed: int = _DEFAULTS.seed,
    threads: int | None = None,
    progress: Progress = True,
    **settings: Any,
) -> Analysis:
    """Measure capacity, radius and dimension with their errors, and say what stands out.

    Returns
    -------
    Analysis
        `findings` lists what differs from shuffled labels and between the representations.
        `result["name"]` or `result[0]` holds the numbers of one representation.

    Examples
    --------
    >>> result = pg.analyze(X, labels)
    >>> result.findings[0].verdict, result[0].times_shuffled > 1
    ('up', True)
    """
    options, also = analysis_options(seed=seed, **taken(settings, ANALYSIS))
    layout, notes = Layout.of(settings), list[str]()
    with job(threads, progress, "Analysing") as work:
        recordings = gather(representations, labels, layout, notes)
        return analyze_recordings(recordings, layout, options, also, notes, work)


def analysis_options(
    also: str | Sequence[str] = (), **given: Any
) -> tuple[_core.AnalysisOptions, list[str]]:
    """What C++ takes, and the names of the further measures."""
    return fill(_core.AnalysisOptions(), **given), further_names(also)


def analyze_recordings(
    recordings: Sequence[Recording],
    layout: Layout,
    options: _core.AnalysisOptions,
    also: Sequence[str],
    notes: list[str],
    work: _core.Job,
    read: Callable[[Arranged, _core.Job], _core.Population] = Arranged.population,
) -> Analysis:
    """`read` may keep what it has read for the next call."""
    arranged = arrange(recordings, layout, options.seed, work, notes)
    require_classes(arranged[0].labels, arranged[0].name)
    options.ordered = have_order(recordings, arranged)
    measures = {name: further_measure(name) for name in also}
    effort = 1 + sum(measure.effort for measure in measures.values())
    with suggesting_drop_nan(one.session for one in arranged):
        given = [read(one, work.part(0)) for one in arranged]
        notes[:0] = [] if layout.zscore else _on_scales(arranged, work.part(0))
        # Further measures share one reading of a wide layer, unless errors over units need its
        # features.
        share = also and same_trials_and_units(arranged)
        reading = given[0].reading_share() / effort if share else 0
        held = [one.condensed(work.part(reading / len(given))) for one in given] if share else given
        each = work.part((1 - reading) / effort / len(arranged))
        inputs = [one.native(population) for one, population in zip(arranged, held, strict=True)]
        found = _core.analyze(inputs, options, each.part(len(arranged)))
    result = Analysis.build(found, labels=arranged[0].labels.names)
    placed = []
    for own, one, whole, condensed in zip(
        result.representations, arranged, given, held, strict=True
    ):
        further = {}
        for name, measure in measures.items():
            analysed = Analysed(whole, condensed, one, own, options, each.part(measure.effort))
            further[name] = measure.kind.build(measure.run(analysed), labels=one.labels.names)
        placed.append(replace(_placed(own, one), further=further))
    if "joint_geometry" in also and options.kappa == 0:
        placed = [with_exact_causes(one, placed[result.baseline]) for one in placed]
    names, units = [one.name for one in arranged], [one.unit_set for one in arranged]
    return replace(
        result,
        options=result.options | {"also": list(also)},
        representations=placed,
        findings=[one.between(names, placed, units) for one in result.findings],
        time_unit=arranged[0].session.time_unit if arranged[0].time is not None else None,
        notes=each_once(notes),
    )


def _on_scales(arranged: Sequence[Arranged], work: _core.Job) -> list[str]:
    whole = ((one.name, one.in_place()) for one in arranged)
    scales = ((name, _core.feature_scales(held, work)) for name, held in whole if held.has_features)
    return [
        f"{one.too_small} of the {one.varying} varying features of {name} are under a millionth of "
        "the largest, and do not count. If their units differ, z-score them with "
        f"{option('zscore')}."
        for name, one in scales
        if one.too_small
    ]


def _placed(found: Representation, one: Arranged) -> Representation:
    """With its place in time, and its rows numbered as in the user's data."""
    conflicts = [one.rows[group].tolist() for group in found.capacity.conflicting_rows]
    return replace(
        found,
        time=one.time,
        group=one.group,
        outlying_rows=one.rows[found.outlying_rows].tolist(),
        capacity=replace(found.capacity, conflicting_rows=conflicts),
    )
