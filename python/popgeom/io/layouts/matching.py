"""Seeded cuts to equal classes, samples and units, and pseudo-populations."""

from collections.abc import Hashable, Iterable, Sequence
from typing import TypeVar

import numpy as np

from popgeom import _core
from popgeom._base.arrays import joined
from popgeom._base.labels import Label, Labels
from popgeom._base.population import Population
from popgeom._base.text import some_of
from popgeom.io.layouts.recording import Caution, Vector
from popgeom.io.layouts.session import Indices, Session, Window

Key = TypeVar("Key", bound=Hashable)


def grouped(values: Vector, kept: Indices) -> dict[Label, Indices]:
    """The members of `kept` that have each value, in the values' sorted order."""
    labels = Labels.of(values[kept])
    members = kept[np.argsort(labels.codes, kind="stable")]
    return dict(
        zip(labels.names, np.split(members, np.cumsum(np.bincount(labels.codes))[:-1]), strict=True)
    )


def drawn(members: Indices, count: int, seed: int, purpose: str) -> Indices:
    """`count` of the members, in random order."""
    if not isinstance(seed, int | np.integer) or not 0 <= seed < 2**64:
        raise ValueError(f"seed cannot be {seed!r}")
    return members[_core.random_order(len(members), seed, purpose)[:count]]


def _drawn_from(
    groups: dict[Key, Indices], sizes: dict[Key, int], seed: int, purpose: str
) -> Indices:
    """So many members of each group, one group after another."""
    draws = [drawn(groups[key], sizes[key], seed, f"{purpose} {i}") for i, key in enumerate(sizes)]
    return np.concatenate(draws)


def _shared_keys(groups: Sequence[dict[Key, Indices]], whole: str, notes: list[str]) -> list[Key]:
    keys = dict.fromkeys(key for group in groups for key in group)
    shared = [key for key in keys if all(key in group for group in groups)]
    if len(shared) < min(2, len(keys)):
        raise ValueError(
            f"{len(shared)} of the {len(keys)} classes are in every {whole}: two are needed"
        )
    if left_out := [key for key in keys if key not in shared]:
        notes.append(f"Classes that some {whole} lacks were left out: {some_of(left_out, 10)}.")
    return shared


def equal_rows(
    parts: Iterable[tuple[Vector, Indices]], whole: str, seed: int, notes: list[str]
) -> list[Indices]:
    """For each pair of labels and rows, those that leave all the same classes, all of one size."""
    groups = [grouped(labels, rows) for labels, rows in parts]
    classes = _shared_keys(groups, whole, notes)
    size = min(len(group[name]) for group in groups for name in classes)
    total = sum(len(rows) for group in groups for rows in group.values())
    kept = len(groups) * len(classes) * size
    notes.append(
        f"Each {whole} has {len(classes)} classes of {size} samples"
        + (f", drawn at random to match: {kept} of {total} rows are used." if kept < total else ".")
    )
    sizes = dict.fromkeys(classes, size)
    return [np.sort(_drawn_from(group, sizes, seed, "rows")) for group in groups]


def equal_units(
    groups: Sequence[Indices], labels: Vector, whole: str, seed: int, notes: list[str]
) -> list[Indices]:
    """A group that is too small to be compared keeps its units, and does not cut the others."""
    class_sizes = np.bincount(Labels.of(labels).codes).tolist()
    narrow = _core.too_narrow(class_sizes, [len(units) for units in groups])
    sizes = [len(units) for units, apart in zip(groups, narrow, strict=True) if not apart]
    if min(sizes) < max(sizes):
        which = f"Each {whole}" + " that is large enough to compare" * any(narrow)
        notes.append(f"{which} was cut at random to {min(sizes)} units, from {some_of(sizes, 10)}.")
    places = [np.sort(drawn(np.arange(len(one)), min(sizes), seed, "units")) for one in groups]
    return [units[chosen] for units, chosen in zip(groups, places, strict=True)]


def pseudo_population(sessions: Sequence[Session], seed: int, notes: list[str]) -> Session:
    """All units side by side, with trials of one class and condition paired at random."""
    if len(sessions) < 2:
        raise ValueError(
            "a pseudo-population is made from two or more recordings, "
            "or from units that lack different trials"
        )
    for session in sessions:
        if session.blocks is not None:
            raise ValueError("a pseudo-population pairs trials at random, so it has no blocks")
        if isinstance(session.windows[0].values, Population):
            raise ValueError(f"{session.name} holds only inner products, so it cannot be merged")
        if [w.name for w in session.windows] != [w.name for w in sessions[0].windows]:
            raise ValueError(f"{sessions[0].name} and {session.name} have different time bins")
    sessions, cells = _with_enough_trials(sessions, notes)
    keys = _shared_keys(cells, "recording", notes)
    sizes = {key: min(len(cell[key]) for cell in cells) for key in keys}
    rows = [_drawn_from(cell, sizes, seed, f"pairing {i}") for i, cell in enumerate(cells)]
    picks = [np.ix_(kept, session.units) for kept, session in zip(rows, sessions, strict=True)]
    windows = []
    for moment in zip(*(session.windows for session in sessions), strict=True):
        blocks = [window.values[pick] for window, pick in zip(moment, picks, strict=True)]
        windows.append(Window(joined(blocks, axis=1), moment[0].name, moment[0].time))
    samples, units = windows[0].values.shape
    notes.append(
        f"{len(sessions)} recordings were merged into a pseudo-population of {units} units and "
        f"{samples} trials, as many of each class as the recording with the fewest has. Trials "
        "were paired at random within a class, so noise correlations across them are not real."
    )
    first = sessions[0]
    groups = [s.unit_groups[s.units] for s in sessions if s.unit_groups is not None]
    return Session(
        name="pseudo-population",
        values=windows[0].values,
        windows=windows,
        rows=np.arange(samples),
        units=np.arange(units),
        labels=first.labels[rows[0]],
        split_by=None if first.split_by is None else first.split_by[rows[0]],
        unit_groups=np.concatenate(groups) if groups else None,
        independent=True,
        time_unit=first.time_unit,
    )


def _with_enough_trials(
    sessions: Sequence[Session], notes: list[str]
) -> tuple[list[Session], list[dict[Hashable, Indices]]]:
    """A lone unit with under half the usual trials of a class would cost all others theirs."""
    cells = [_cells(session) for session in sessions]
    keys = dict.fromkeys(key for cell in cells for key in cell)
    counts = np.array([[len(cell.get(key, ())) for key in keys] for cell in cells])
    usual = np.sort(counts, axis=0)[(len(counts) - 1) // 2]
    short = (2 * counts < usual).any(axis=1) & [len(session.units) == 1 for session in sessions]
    if 2 * short.sum() >= len(sessions):
        short[:] = False
    if short.any():
        names = some_of([sessions[i].name for i in np.flatnonzero(short).tolist()], 10)
        notes.append(
            Caution(
                f"{short.sum()} of the {len(sessions)} units have under half the usual trials of "
                f"some class, and were left out: {names}."
            )
        )
    kept = np.flatnonzero(~short).tolist()
    return [sessions[i] for i in kept], [cells[i] for i in kept]


def _cells(session: Session) -> dict[Hashable, Indices]:
    if len(session.rows) == 0:
        return {}
    classes = grouped(session.labels, session.rows)
    if session.split_by is None:
        return dict(classes.items())
    return {
        (name, condition): rows
        for name, members in classes.items()
        for condition, rows in grouped(session.split_by, members).items()
    }
