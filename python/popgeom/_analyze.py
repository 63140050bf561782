"""The whole analysis of one or more representations."""

from collections.abc import Mapping
from typing import Any

from popgeom import _core
from popgeom._capacity import Rank, native_rank
from popgeom._inputs import as_population
from popgeom._job import Progress, fill, job
from popgeom._labels import Labels
from popgeom.results.analysis import Analysis

_DEFAULTS = _core.AnalysisOptions()


def analyze(
    representations: Any,
    labels: Any = None,
    *,
    samples_per_class: int | None = None,
    shuffled: bool = _DEFAULTS.shuffled,
    precision: float = _DEFAULTS.precision,
    kappa: float = _DEFAULTS.kappa,
    draws: int = _DEFAULTS.draws,
    rank: Rank = "auto",
    seed: int = _DEFAULTS.seed,
    threads: int | None = None,
    progress: Progress = True,
) -> Analysis:
    """Joint capacity, mean-field geometry and the shuffled control, for each representation.

    `representations` is one array or Population, or a mapping from names to several with the same
    rows. If one is inseparable, classes are cut to the largest size at which all are separable.
    """
    if not isinstance(representations, Mapping):
        representations = {"X": representations}
    named = Labels.of(labels)
    inputs = [
        _core.Representation(str(name), as_population(X), named.classes)
        for name, X in representations.items()
    ]
    options = fill(
        _core.AnalysisOptions(),
        samples_per_class=samples_per_class,
        shuffled=shuffled,
        precision=precision,
        kappa=kappa,
        draws=draws,
        rank=native_rank(rank),
        seed=seed,
    )
    with job(threads, progress, "Analysing") as work:
        return Analysis.build(_core.analyze(inputs, options, work), labels=named.names)
