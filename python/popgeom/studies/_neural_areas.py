"""Two areas of one recording, at the same number of units."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from popgeom import _core
from popgeom._base.files import PathLike
from popgeom._base.job import job
from popgeom._base.options import option
from popgeom.io.gather import gather
from popgeom.io.layouts.arrange import Arranged
from popgeom.io.layouts.matching import drawn
from popgeom.io.layouts.options import Layout
from popgeom.measures.analysis.analyze import analysis_options, analyze_recordings
from popgeom.measures.analysis.result import Analysis
from popgeom.studies import _depth as depth
from popgeom.studies._networks import Run


def pair_in(found: Analysis, between: Sequence[str]) -> depth.Pair:
    areas = {one.group or one.name: one for one in found.representations}
    if len(between) != 2 or len(set(between) & set(areas)) != 2:
        raise ValueError(f"{option('between', ...)} must name two of: {'; '.join(areas)}")
    return areas[between[0]], areas[between[1]]


def matched(
    recording: PathLike, labels: str | None, layout: dict[str, Any], units: int, run: Run
) -> Analysis:
    """`analyze` matches the groups of one array, but takes separate arrays whole."""

    def cut(one: Arranged, work: _core.Job) -> _core.Population:
        kept = drawn(np.arange(len(one.units)), units, run.seed, "matched units")
        return one.population(work).select_features(np.sort(kept))

    reading, notes = Layout.of(layout | {"sampled_units": True}), list[str]()
    with job(run.threads, run.progress, "Matching units") as work:
        recordings = gather(recording, labels, reading, notes)
        options, also = analysis_options(seed=run.seed)
        return analyze_recordings(recordings, reading, options, also, notes, work, cut)
