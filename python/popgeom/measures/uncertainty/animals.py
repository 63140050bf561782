"""Areas over time in several animals: from their recordings to the populations that C++ takes."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np

from popgeom import _core
from popgeom._base.arrays import borrow
from popgeom._base.job import Progress, fill, job
from popgeom._base.labels import Label, Labels, as_vector, require_classes
from popgeom._base.options import documented, option, taken
from popgeom._base.population import Population
from popgeom._base.text import some_of
from popgeom.io.gather import gather
from popgeom.io.layouts.matching import grouped
from popgeom.io.layouts.missing import settle_missing, suggesting_drop_nan
from popgeom.io.layouts.options import Layout
from popgeom.io.layouts.recording import Caution, Recording
from popgeom.io.layouts.session import Indices, Session
from popgeom.measures.calls import each_once
from popgeom.measures.options import ANIMALS, NOT_FOR_ANIMALS
from popgeom.measures.uncertainty.animals_result import AcrossAnimals, LeftOut, left_out_notes

_DEFAULTS = _core.AnimalsOptions()
_MOST_UNCHOSEN_AREAS = 8
# Arrays have no keys, so these fields of a layout also take a vector for each recording.
_OWN = ("unit_groups", "blocks")


@documented(
    ANIMALS,
    defaults=_DEFAULTS,
    recordings="A list or mapping of files or arrays, each a recording with trials and units of "
    "its own. Or one folder that holds such files and nothing else.",
    labels="The key or column that holds each trial's class, or a list of labels for each "
    "recording.",
    settings="How to read each recording: fields of `pg.io.Layout`, such as `unit_groups` (the "
    "area of each unit), `time_axis`, `window`, `rows` or `blocks`. With arrays, `unit_groups` "
    "and `blocks` take a list with a vector for each recording.",
)
def across_animals(
    recordings: Any,
    labels: Any = None,
    *,
    animals: str | Sequence[Label],
    areas: str | Sequence[Label] | None = None,
    seed: int = _DEFAULTS.seed,
    threads: int | None = None,
    progress: Progress = True,
    **settings: Any,
) -> AcrossAnimals:
    """Follow the capacity of brain areas over time, with the animal as the replicate.

    Every area of every recording is measured on equally many units and trials, and divided by its
    capacity with shuffled labels. A recording that is too small is named and left out.

    Returns
    -------
    AcrossAnimals
        `result["name"]` holds an area's mean over animals in each time bin, with its tests and
        onset. `recordings` and `animals` hold the points behind it, and `left_out` the rest.

    Examples
    --------
    >>> days = [X[:, :20], X[:, 10:30], X[:, 20:]]
    >>> result = pg.across_animals(days, labels, animals=["Ann", "Ann", "Bo"])
    >>> len(result.recordings), len(result.animals), result.areas[0].overall.times_shuffled > 1
    (3, 2, True)
    """
    options = fill(_core.AnimalsOptions(), seed=seed, **taken(settings, ANIMALS))
    if unfit := [name for name in NOT_FOR_ANIMALS if name in settings]:
        raise TypeError(f"across_animals takes each recording by itself, and has no {unfit[0]}")
    lists = {name: settings.pop(name) for name in _OWN if _is_list_of_vectors(settings.get(name))}
    layout, notes, reading = Layout.of(settings | {"unpaired": True}), list[str](), list[str]()
    with job(threads, progress, "Analysing") as work:
        found = _with_own(gather(_unfolded(recordings), labels, layout, notes), lists)
        _require_own_trials(found)
        animal_of = _animal_of(found, animals)
        sessions = [_session(one, layout, work, reading) for one in found if _has_choice(one)]
        left_out = [LeftOut(recording=r.name, reason="choice") for r in found if not _has_choice(r)]
        classes, sessions = _with_usual_classes(sessions, left_out, notes)
        _require_same_bins(sessions)
        units_of = {one.name: _units_by_area(one) for one in sessions}
        chosen = _chosen_areas(areas, units_of, animal_of)
        with suggesting_drop_nan(sessions):
            inputs = []
            for one in sessions:
                own = units_of[one.name]
                lacking = [area for area in chosen if area not in own]
                left_out += [
                    LeftOut(recording=one.name, area=area, reason="area") for area in lacking
                ]
                if held := {area: own[area] for area in chosen if area in own}:
                    inputs.append(_native(one, animal_of[one.name], held, layout.zscore, work))
            native = _core.across_animals(inputs, chosen, options, work)
    result = AcrossAnimals.build(native, labels=classes)
    left_out += result.left_out
    if not result.areas:
        raise ValueError(" ".join(["no recording is left.", *left_out_notes(left_out, result)]))
    notes += [note for note in reading if isinstance(note, Caution)]
    notes += ["Each unit was z-scored within each time bin."] * layout.zscore
    return replace(
        result.worded(),
        times=[w.time for w in sessions[0].windows if w.time is not None],
        time_unit=sessions[0].time_unit,
        left_out=left_out,
        notes=each_once(notes),
        reading=[note for note in reading if not isinstance(note, Caution)],
    )


def _unfolded(recordings: Any) -> Any:
    """Elsewhere a folder is one recording. By itself here, it can only mean several."""
    only = recordings[0] if isinstance(recordings, list) and len(recordings) == 1 else recordings
    if isinstance(only, str | Path) and (folder := Path(only).expanduser()).is_dir():
        return sorted(folder.glob("[!.]*"))
    return recordings


def _is_list_of_vectors(value: Any) -> bool:
    return isinstance(value, list | tuple) and all(np.ndim(one) > 0 for one in value)


def _with_own(recordings: list[Recording], lists: dict[str, Any]) -> list[Recording]:
    for name, vectors in lists.items():
        if len(vectors) != len(recordings):
            raise ValueError(f"{name} has {len(vectors)} vectors for {len(recordings)} recordings")
        own: list[dict[str, Any]] = [{name: as_vector(vector)} for vector in vectors]
        recordings = [replace(one, **new) for one, new in zip(recordings, own, strict=True)]
    return recordings


def _require_own_trials(recordings: Sequence[Recording]) -> None:
    """Two arrays of the same trials would be shuffled apart, and count as two experiments."""
    for one, other in combinations(recordings, 2):
        same_file = one.file and one.file == other.file
        if same_file and np.array_equal(as_vector(one.labels), as_vector(other.labels)):
            raise ValueError(
                f"{one.name} and {other.name} hold the same trials, so they are one recording. "
                f"Give each file once, and choose one of its arrays with {option('data', ...)}"
            )


def _listed(names: str | Sequence[Label]) -> list[str]:
    return [str(one).strip() for one in (names.split(",") if isinstance(names, str) else names)]


def _animal_of(recordings: Sequence[Recording], animals: str | Sequence[Label]) -> dict[str, str]:
    names = _listed(animals)
    if not isinstance(animals, str):
        if len(names) != len(recordings):
            raise ValueError(f"animals has {len(names)} names for {len(recordings)} recordings")
        return {one.name: name for one, name in zip(recordings, names, strict=True)}
    # Whole words only, so that m1 is not found in m12.
    words = {name: re.compile(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])") for name in names if name}
    animal_of = {}
    for one in recordings:
        found = [name for name, word in words.items() if word.search(one.name)]
        found = found or [name for name, word in words.items() if word.search(one.file)]
        if len(found) != 1:
            raise ValueError(
                f"the name or folder of {one.file or one.name} must hold one of the animals as a "
                f"word of its own, and holds {' and '.join(found) or 'none'}: "
                f"{option('animals', ...)} lists {some_of(names, 20)}"
            )
        animal_of[one.name] = found[0]
    return animal_of


def _has_choice(recording: Recording) -> bool:
    """False if the user's conditions leave it no row or no unit."""
    choices = [np.asarray(one) for one in (recording.rows, recording.units)]
    return all(one.any() for one in choices if one.dtype == np.bool_)


def _session(recording: Recording, layout: Layout, work: _core.Job, notes: list[str]) -> Session:
    session = Session.of(recording, layout, work, notes)
    if isinstance(session.windows[0].values, Population):
        raise ValueError(f"{session.name} holds only inner products, so no units can be drawn")
    settle_missing(session, layout, work, notes)
    require_classes(session.labels[session.rows], session.name)
    return session


def _with_usual_classes(
    sessions: Sequence[Session], left_out: list[LeftOut], notes: list[str]
) -> tuple[list[Label], list[Session]]:
    """The classes that most recordings have, and the recordings that have them all."""
    rows = [grouped(one.labels, one.rows) for one in sessions]
    seen = Counter(name for own in rows for name in own)
    usual = [name for name, count in seen.items() if 2 * count > len(sessions)]
    if rare := [name for name in seen if name not in usual]:
        notes.append(f"Classes that half the recordings lack were left out: {some_of(rare, 10)}.")
    kept = []
    for one, own in zip(sessions, rows, strict=True):
        if any(name not in own for name in usual):
            left_out.append(LeftOut(recording=one.name, reason="class"))
        elif len(usual) > 1:
            kept.append(replace(one, rows=np.sort(np.concatenate([own[name] for name in usual]))))
    if not kept:
        raise ValueError(
            "two or more classes are needed that most recordings share, and among the chosen "
            f"trials and units they share {some_of(usual, 10) or 'none'}"
        )
    return Labels.of(usual).names, kept


def _require_same_bins(sessions: Sequence[Session]) -> None:
    first, *others = ([w.time or 0 for w in one.windows] for one in sessions)
    for one, times in zip(sessions[1:], others, strict=True):
        if len(times) != len(first) or not np.allclose(times, first, 0, 1e-6 * np.ptp(first)):
            raise ValueError(
                f"{sessions[0].name} and {one.name} have different time bins: {some_of(first, 4)}, "
                f"and {some_of(times, 4)}. {option('time_range', ...)} keeps a stretch of both"
            )


def _units_by_area(session: Session) -> dict[str, Indices]:
    if session.unit_groups is None:
        return {"all units": session.units}
    return {str(name): units for name, units in grouped(session.unit_groups, session.units).items()}


def _chosen_areas(
    areas: str | Sequence[Label] | None,
    units_of: dict[str, dict[str, Indices]],
    animal_of: dict[str, str],
) -> list[str]:
    pairs = {(area, animal_of[name]) for name, own in units_of.items() for area in own}
    animals = Counter(area for area, _ in sorted(pairs))
    if areas is None and len(animals) <= _MOST_UNCHOSEN_AREAS:
        return list(animals)
    chosen = list(dict.fromkeys(_listed([] if areas is None else areas)))
    unknown = [area for area in chosen if area not in animals]
    if chosen and not unknown:
        return chosen
    if list(animals) == ["all units"]:
        raise ValueError(f"choosing areas needs each unit's: give {option('unit_groups', ...)}")
    known = some_of([f"{area} ({count})" for area, count in animals.most_common()], 100)
    problem = f"no recording has the area {unknown[0]}" if unknown else "there are many areas"
    raise ValueError(
        f"{problem}. Choose with {option('areas', ...)} among these, each with its number of "
        f"animals: {known}"
    )


def _native(
    session: Session, animal: str, areas: dict[str, Indices], zscore: bool, work: _core.Job
) -> _core.AnimalRecording:
    rows, populations = session.rows, []
    for area, units in areas.items():
        bins = [borrow(w.values).subset(rows).select_features(units) for w in session.windows]
        scaled = [_core.zscored(one, work.part(0)) for one in bins] if zscore else bins
        populations.append(_core.AreaPopulation(area, scaled))
    classes, design = Labels.of(session.labels[rows]).classes, session.blocks_of(rows)
    return _core.AnimalRecording(session.name, animal, classes, design, populations)
