"""From recordings to one representation for each array, group of units, condition and window."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np

from popgeom import _core
from popgeom._base.arrays import borrow
from popgeom._base.job import fill
from popgeom._base.labels import Labels
from popgeom._base.options import option
from popgeom._base.population import Population
from popgeom.io.layouts.features import drop_from_all, identify_features
from popgeom.io.layouts.matching import equal_rows, equal_units, grouped, pseudo_population
from popgeom.io.layouts.missing import settle_missing, split_at_gaps
from popgeom.io.layouts.options import Layout
from popgeom.io.layouts.recording import Recording, require_same_labels
from popgeom.io.layouts.session import Indices, Session


@dataclass(frozen=True)
class Arranged:
    name: str
    labels: Labels
    time: float | None  # Halfway between the times of the window's first and last bin.
    group: str | None  # Shared by the representations that make one curve.
    values: Any
    rows: Indices
    units: Indices
    zscore: bool
    session: Session  # What it was cut from.
    blocks: _core.Blocks
    # Equal numbers mean the same trials, and the same sample of units.
    trial_set: int
    unit_set: int

    def native(self, population: _core.Population) -> _core.Representation:
        one = _core.Representation(self.name, population, self.labels.classes, self.blocks)
        return fill(
            one, trials=self.trial_set, units=self.unit_set, time=self.time, group=self.group or ""
        )

    def population(self, job: _core.Job) -> _core.Population:
        return _core.zscored(self.in_place(), job) if self.zscore else self.in_place()

    def in_place(self) -> _core.Population:
        """Reads the values where they lie, and so without z-scoring."""
        held = self.values
        population = held.native if isinstance(held, Population) else borrow(held)
        if len(self.rows) < population.rows:
            population = population.subset(self.rows)
        if not self._has_units_as_stored():
            population = population.select_features(self.units)
        return population

    def array(self, job: _core.Job) -> Any:
        """Samples × features, or a Population where only inner products are at hand."""
        if not self.zscore and len(self.rows) == len(self.values) and self._has_units_as_stored():
            return self.values
        if not self.zscore and not isinstance(self.values, Population):
            return self.values[np.ix_(self.rows, self.units)]
        population = self.population(job)
        if population.has_features:
            return _core.to_matrix(population, job).copy()
        return Population._of(population)

    def has_features_of(self, other: "Arranged") -> bool:
        """True if one may be subtracted from the other. Both must be of the same samples."""
        ours, theirs = (one.session.feature_ids[one.units] for one in (self, other))
        return np.array_equal(ours, theirs)

    def _has_units_as_stored(self) -> bool:
        return np.array_equal(self.units, np.arange(self.values.shape[1]))


@dataclass(frozen=True)
class _Part:
    """Some of a session's rows or units."""

    session: Session
    name: str | None
    members: Indices


def arrange(
    recordings: Sequence[Recording],
    layout: Layout,
    seed: int,
    job: _core.Job,
    notes: list[str],
    only: Sequence[str] = (),
) -> list[Arranged]:
    """With `only`, the groups and conditions that it does not name are left out before any cut."""
    sessions = _sessions(recordings, layout, job, notes)
    if layout.pseudo_population and layout.drop_nan is None:
        sessions = [part for one in sessions for part in split_at_gaps(one, job, notes)]
    paired = not (layout.pseudo_population or layout.unpaired)
    if paired:
        _require_same_samples(sessions)
        identify_features(sessions, notes)
    chosen = [session.units for session in sessions]
    for session in sessions:
        settle_missing(session, layout, job, notes)
    if paired and layout.drop_nan == "features":
        drop_from_all(sessions, chosen, notes)
    if layout.pseudo_population:
        sessions = [pseudo_population(sessions, seed, notes)]
    elif paired:
        _keep_shared_rows(sessions, notes)
    if layout.zscore:
        notes.append("Each feature was z-scored over the samples of its representation.")

    # Paired sessions have the same labels, and so are cut to the same rows.
    row_parts = _row_parts(sessions[:1] if paired else sessions, only, seed, notes)
    together = [[session] for session in sessions] if paired else [sessions]
    unit_sets: dict[tuple[int, str | None], int] = {}
    arranged = []
    for some in together:
        for units in _unit_parts(some, row_parts[0], only, seed, notes):
            own_units = layout.sampled_units or not paired
            key = (id(units.session) if own_units else 0, units.name)
            unit_set = unit_sets.setdefault(key, len(unit_sets))
            for trial_set, rows in enumerate(row_parts):
                if paired or rows.session is units.session:
                    sets = {"trial_set": trial_set, "unit_set": unit_set}
                    arranged += _over_time(units, rows, len(sessions) > 1, layout.zscore, sets)
    return arranged


def _sessions(
    recordings: Sequence[Recording], layout: Layout, job: _core.Job, notes: list[str]
) -> list[Session]:
    """What holds for all of a pseudo-population's many recordings is said once."""
    said: list[list[str]] = [[] for _ in recordings]
    pairs = list(zip(recordings, said, strict=True))
    sessions = [Session.of(r, layout, job, own) for r, own in pairs]
    general = {tuple(note.replace(r.name, "each recording", 1) for note in own) for r, own in pairs}
    if layout.pseudo_population and len(recordings) > 2 and len(general) == 1:
        notes += [
            type(old)(new[0].upper() + new[1:])
            for old, new in zip(said[0], general.pop(), strict=True)
        ]
    else:
        notes += [note for own in said for note in own]
    return sessions


def _require_same_samples(sessions: Sequence[Session]) -> None:
    first = sessions[0]
    hint = (
        "They need the same samples in the same order. Recordings with trials of their own can be "
        f"cut to equal sizes with {option('unpaired')}, or merged with "
        + option("pseudo_population")
    )
    for other in sessions[1:]:
        require_same_labels(first.name, first.labels, other.name, other.labels, hint)
        if first.split_by is not None and other.split_by is not None:
            names = f"the conditions of {first.name}", f"those of {other.name}"
            require_same_labels(names[0], first.split_by, names[1], other.split_by, hint)


def _keep_shared_rows(sessions: Sequence[Session], notes: list[str]) -> None:
    rows = reduce(np.intersect1d, [session.rows for session in sessions])
    if len(rows) == 0:
        raise ValueError("no row is left in every representation")
    if any(len(session.rows) > len(rows) for session in sessions):
        notes.append(f"All representations were cut to the {len(rows)} rows that each has left.")
    for session in sessions:
        session.rows = rows


def _split(session: Session, values: Any, kept: Indices) -> list[_Part]:
    if values is None:
        return [_Part(session, None, kept)]
    return [_Part(session, str(name), members) for name, members in grouped(values, kept).items()]


def _named_in(only: Sequence[str], parts: list[_Part]) -> list[_Part]:
    """All of them, unless `only` names no others, so that a wrong name gets the whole list."""
    names = {*only, *(word for name in only for word in name.split(", "))}
    named = [part for part in parts if part.name in names]
    known = all(any(part.name in (name, *name.split(", ")) for part in named) for name in only)
    return named if named and known else parts


def _row_parts(
    sessions: Sequence[Session], only: Sequence[str], seed: int, notes: list[str]
) -> list[_Part]:
    parts = _named_in(only, [part for s in sessions for part in _split(s, s.split_by, s.rows)])
    if len(parts) == 1:
        return parts
    whole = "recording" if parts[0].name is None else "condition"
    cut = equal_rows([(part.session.labels, part.members) for part in parts], whole, seed, notes)
    return [replace(part, members=rows) for part, rows in zip(parts, cut, strict=True)]


def _unit_parts(
    sessions: Sequence[Session], rows: _Part, only: Sequence[str], seed: int, notes: list[str]
) -> list[_Part]:
    parts = _named_in(only, [part for s in sessions for part in _split(s, s.unit_groups, s.units)])
    if len(parts) == 1:
        return parts
    whole = "recording" if parts[0].name is None else "group"
    cut = equal_units(
        [part.members for part in parts], rows.session.labels[rows.members], whole, seed, notes
    )
    return [replace(part, members=units) for part, units in zip(parts, cut, strict=True)]


def _over_time(
    units: _Part, rows: _Part, several: bool, zscore: bool, sets: dict[str, int]
) -> list[Arranged]:
    session = units.session
    labels = Labels.of(session.labels[rows.members])
    blocks = rows.session.blocks_of(rows.members)
    source = session.name if several else None
    return [
        Arranged(
            name=_joined(source, units.name, rows.name, window.name) or session.name,
            labels=labels,
            time=window.time,
            group=_joined(source if window.name else session.group, units.name, rows.name) or None,
            values=window.values,
            rows=rows.members,
            units=units.members,
            zscore=zscore,
            blocks=blocks,
            session=session,
            **sets,
        )
        for window in session.windows
    ]


def _joined(*names: str | None) -> str:
    return ", ".join(name for name in names if name is not None)
