"""The whole analysis of one or more representations."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from popgeom import _core
from popgeom._capacity import Rank, native_rank
from popgeom._job import Progress, fill, job
from popgeom.io.gather import gather
from popgeom.layouts.arrange import Representation, arrange
from popgeom.layouts.missing import suggesting_drop_nan
from popgeom.layouts.options import Layout
from popgeom.layouts.recording import Recording
from popgeom.results.analysis import FURTHER_MEASURES, Analysis

_DEFAULTS = _core.AnalysisOptions()


def analyze(
    representations: Any,
    labels: Any = None,
    *,
    samples_per_class: int | None = None,
    also: str | Sequence[str] = (),
    shuffled: bool = _DEFAULTS.shuffled,
    precision: float = _DEFAULTS.precision,
    kappa: float = _DEFAULTS.kappa,
    draws: int = _DEFAULTS.draws,
    rank: Rank = "auto",
    seed: int = _DEFAULTS.seed,
    threads: int | None = None,
    progress: Progress = True,
    **layout: Any,
) -> Analysis:
    """Joint capacity, mean-field geometry and the shuffled control, for each representation.

    `representations` is an array, a data frame, a Population or a file, or a list or mapping of
    several with the same rows. If one is inseparable, classes are cut to the largest size at which
    all are separable. `layout` takes the fields of `pg.io.Layout`, among them `data`, `time_axis`
    with `window` and `step`, `unit_groups`, `split_by`, `zscore` and `drop_nan`.

    `also` names costlier measures to add, or "all": simulated, intervals, permutation,
    joint_geometry, capacity_by_size, global_dimension, few_shot, one_versus_rest, pairwise.
    """
    options = analysis_options(
        samples_per_class=samples_per_class,
        also=also,
        shuffled=shuffled,
        precision=precision,
        kappa=kappa,
        draws=draws,
        rank=rank,
        seed=seed,
    )
    arrangement, notes = Layout.of(layout), list[str]()
    recordings = gather(representations, labels, arrangement, notes)
    with job(threads, progress, "Analysing") as work:
        return analyze_recordings(recordings, arrangement, options, notes, work)


def analysis_options(
    also: str | Sequence[str] = (), rank: Rank = "auto", **plain: Any
) -> _core.AnalysisOptions:
    further = dict.fromkeys(_further_measures(also), True)
    return fill(_core.AnalysisOptions(), rank=native_rank(rank), **plain, **further)


def analyze_recordings(
    recordings: Sequence[Recording],
    layout: Layout,
    options: _core.AnalysisOptions,
    notes: list[str],
    work: _core.Job,
    read: Callable[[Representation, _core.Job], _core.Population] = Representation.population,
) -> Analysis:
    """`read` may keep what it has read for the next call."""
    arranged = arrange(recordings, layout, options.seed, work, notes)
    share = 0.5 if layout.zscore else 0
    with suggesting_drop_nan():
        inputs = [
            _core.Representation(
                one.name, read(one, work.part(share / len(arranged))), one.labels.classes
            )
            for one in arranged
        ]
        found = _core.analyze(inputs, options, work.part(1 - share))
    result = Analysis.build(found, labels=arranged[0].labels.names)
    placed = [
        replace(estimates, time=one.time, group=one.group)
        for estimates, one in zip(result.representations, arranged, strict=True)
    ]
    return replace(result, representations=placed, notes=list(dict.fromkeys(map(str, notes))))


def _further_measures(also: str | Sequence[str]) -> Sequence[str]:
    words = ",".join([also] if isinstance(also, str) else also).replace("-", "_")
    names = words.replace(",", " ").split()
    if unknown := [name for name in names if name not in (*FURTHER_MEASURES, "all")]:
        raise ValueError(
            f"also takes all or any of {', '.join(FURTHER_MEASURES)}; not {unknown[0]}"
        )
    return FURTHER_MEASURES if "all" in names else names
