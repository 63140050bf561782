"""Held-out accuracy of a linear readout, in one representation or along layers or time."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from popgeom import _core
from popgeom._base.job import Progress, fill, job
from popgeom._base.labels import require_classes
from popgeom._base.options import documented, option
from popgeom.io.layouts.missing import suggesting_drop_nan
from popgeom.io.layouts.options import Layout
from popgeom.measures.capacity.findings import SHUFFLED, dependence_notes
from popgeom.measures.options import DECODE
from popgeom.measures.readout.decoding import Decoding, percent
from popgeom.measures.readout.decoding_series import DecodingSeries, TimeTable
from popgeom.measures.readout.rows import Described, count_or_variable, read_described
from popgeom.measures.readout.series import compared_pairs, one_or_series, place_of, worded

_DEFAULTS = _core.DecodingOptions()


@documented(
    DECODE,
    X="The responses, as samples × features: an array, a file or a Population. Or a list or "
    "mapping of several that have the same samples, such as layers.",
    layout="How to read the data: any field of `pg.io.Layout`, such as `time_axis` or `zscore`. "
    "`blocks` names the run or video of each sample, and none is then split between training and "
    "test.",
)
def decode(
    X: Any,
    labels: Any = None,
    *,
    folds: Any = _DEFAULTS.folds,
    across: Any = None,
    shuffles: int = _DEFAULTS.shuffles,
    shattering: bool = _DEFAULTS.shattering,
    dichotomies: int = _DEFAULTS.dichotomies,
    across_time: bool = False,
    capacity: bool = True,
    seed: int = _DEFAULTS.seed,
    threads: int | None = None,
    progress: Progress = True,
    **layout: Any,
) -> Any:
    """Train a linear readout on some samples, and see how often it names the class of the others.

    Returns
    -------
    Decoding or DecodingSeries
        `accuracy`, `accuracy_se`, `chance`, `p`, `confusion` and `predictions`, with
        `generalisation` and `shattering` if they were asked for. Several layers, areas or time
        bins give a series, in which `result["name"]` or `result[0]` is one of these.

    Examples
    --------
    >>> result = pg.decode(X, labels)
    >>> result.accuracy > result.chance, result.p
    (True, 0.005)
    """
    count, variables = count_or_variable(folds)
    variables |= {} if across is None else {"across": across}
    settings = {"shuffles": shuffles, "shattering": shattering, "dichotomies": dichotomies}
    options, notes = fill(_core.DecodingOptions(), seed=seed, **settings, **count), list[str]()
    with job(threads, progress, "Decoding") as work:
        every, ordered = read_described(X, labels, variables, Layout.of(layout), seed, work, notes)
        arranged = [one.arranged for one in every]
        require_classes(arranged[0].labels, arranged[0].name)
        if across_time and any(one.time is None for one in arranged):
            raise ValueError(
                f"across_time needs several time bins: give {option('time_axis', ...)}"
            )
        with_capacity = capacity and len(every) > 1
        each = work.part((0.8 if with_capacity else 1) / len(every))
        found, kept = [], []
        for one in every:
            classes, own = one.arranged.labels.classes, _for_rows(options, one)
            with suggesting_drop_nan(one.session for one in arranged):
                population = one.arranged.population(work.part(0)).condensed(each.part(0.2))
                found.append(_core.decode(population, classes, own, each.part(0.8)))
            kept += [one.arranged.native(population)] * with_capacity
        members = [_result(native, one) for native, one in zip(found, every, strict=True)]
        members = _with_capacity(members, kept, seed, work.part(0.2)) if kept else members
        tables = _time_tables(every, options, work.part(0)) if across_time else []
    trials = [one.trial_set for one in arranged]
    tested = _core.accuracy_findings(found)
    tested += _core.accuracy_changes(found, trials, compared_pairs(arranged, ordered))
    findings = [worded(f, members, SHUFFLED, "Accuracy", "accuracy", percent) for f in tested]
    notes += [note for one in members for note in dependence_notes(one.dependence, one.blocks)]
    return one_or_series(
        DecodingSeries, members, arranged[0], ordered, findings, notes, across_time=tables
    )


def _for_rows(options: _core.DecodingOptions, one: Described) -> _core.DecodingOptions:
    folds, names = one.codes("folds"), list(map(str, one.arranged.labels.names))
    options.set_rows(folds, one.codes("across"), names)
    options.set_blocks(one.arranged.blocks)
    return fill(options, folds=max(2, max(folds) + 1)) if folds else options


def _result(native: _core.Decoding, one: Described) -> Decoding:
    levels = one.variables["across"].names if "across" in one.variables else []
    built = Decoding.build(native, labels=one.arranged.labels.names, levels=levels)
    return replace(built, row_numbers=one.arranged.rows, **place_of(one.arranged))


def _with_capacity(
    members: Sequence[Decoding], inputs: list[_core.Representation], seed: int, work: _core.Job
) -> list[Decoding]:
    """At the size that `analyze` takes. One that needs a size of its own cannot be set beside."""
    # No difference in capacity is tested here, so none needs its error over units.
    inputs = [fill(one, units=0) for one in inputs]
    found = _core.analyze(inputs, fill(_core.AnalysisOptions(), seed=seed, shuffled=False), work)
    return [
        member
        if own.apart
        else replace(member, capacity=own.capacity.capacity, capacity_se=own.capacity.capacity_se)
        for member, own in zip(members, found.representations, strict=True)
    ]


def _time_tables(
    every: Sequence[Described], options: _core.DecodingOptions, work: _core.Job
) -> list[TimeTable]:
    tables = []
    for group in dict.fromkeys(one.arranged.group for one in every):
        bins = [one for one in every if one.arranged.group == group]
        populations = [one.arranged.population(work) for one in bins]
        classes = bins[0].arranged.labels.classes
        accuracy = _core.decode_across_time(populations, classes, _for_rows(options, bins[0]), work)
        times = [one.arranged.time for one in bins]
        tables.append(TimeTable.build({"group": group, "times": times, "accuracy": accuracy}))
    return tables
