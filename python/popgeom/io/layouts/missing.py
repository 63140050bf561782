"""NaN, infinity and absent labels: an error that says where, or rows or features dropped."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import numpy as np

from popgeom import _core
from popgeom._base import arrays as _arrays
from popgeom._base.arrays import typed
from popgeom._base.job import job, threads_in_use
from popgeom._base.labels import is_missing
from popgeom._base.options import option
from popgeom._base.population import Population
from popgeom._base.text import some_of
from popgeom.io.layouts.options import Layout
from popgeom.io.layouts.session import Indices, Session, Window

_NOT_FINITE = "hold NaN or infinity"
_REFUSED_BY_ESTIMATORS = "NaN or infinite value"


def settle_missing(session: Session, layout: Layout, work: _core.Job, notes: list[str]) -> None:
    """What one window lacks is dropped from all, so that they stay comparable."""
    if layout.drop_nan not in (None, "rows", "features"):
        raise ValueError(f"drop_nan must be 'rows' or 'features', not {layout.drop_nan!r}")
    _settle_unlabelled(session, layout, notes)
    # A large layer is spared a pass of its own: the estimators refuse NaN as they read it.
    _settle_values(session, layout.drop_nan, work, notes, spare_large=layout.drop_nan is None)


def _settle_values(
    session: Session, drop_nan: str | None, work: _core.Job, notes: list[str], spare_large: bool
) -> None:
    arrays = [window for window in session.windows if not isinstance(window.values, Population)]
    found = [
        (window, _core.find_missing(*typed(window.values), session.rows, session.units, work))
        for window in arrays
        if not (spare_large and window.values.nbytes > _arrays.LARGE_BYTES)
    ]
    found = [(window, missing) for window, missing in found if missing.count]
    if not found:
        return
    rows = np.unique(np.concatenate([missing.rows for _, missing in found]))
    units = np.unique(np.concatenate([missing.columns for _, missing in found]))
    if drop_nan is None:
        raise ValueError(_report(session, found, len(rows), len(units))) from None
    if drop_nan == "rows":
        session.rows = _drop(session.rows, rows, f"rows of {session.name}", _NOT_FINITE, notes)
    else:
        what = f"features of {session.name}"
        session.units = _drop(session.units, units, what, _NOT_FINITE, notes)


def split_at_gaps(session: Session, work: _core.Job, notes: list[str]) -> list[Session]:
    """A session for each unit, with the trials that it has, if the units lack different ones."""
    lacking: dict[int, set[int]] = {unit: set() for unit in session.units.tolist()}
    for window in session.windows:
        if not isinstance(window.values, Population):
            search = partial(_core.find_missing, *typed(window.values), session.rows)
            for unit in search(session.units, work).columns:
                lacking[unit].update(search(np.array([unit], np.intp), work).rows)
    if len({frozenset(rows) for rows in lacking.values()}) == 1:
        return [session]
    notes.append(
        f"{sum(map(bool, lacking.values()))} of the {len(lacking)} units of {session.name} lack "
        "some trials, so each unit was taken as a recording, with the trials that it has."
    )
    return [
        replace(
            session,
            name=f"unit {unit} of {session.name}",
            units=np.array([unit], np.intp),
            rows=np.setdiff1d(session.rows, list(rows)).astype(np.intp),
        )
        for unit, rows in lacking.items()
    ]


@contextmanager
def suggesting_drop_nan(sessions: Iterable[Session]) -> Iterator[None]:
    """Once an estimator has refused them, the large layers are searched too."""
    try:
        yield
    except ValueError as error:
        # A search takes as long as reading the layer, which no other refusal should wait for.
        if _REFUSED_BY_ESTIMATORS not in str(error):
            raise
        with job(threads_in_use(), False, "Reading") as work:
            for session in dict.fromkeys(sessions):
                _settle_values(session, None, work, [], spare_large=False)
        raise


def _report(
    data: Session, found: Sequence[tuple[Window, _core.MissingValues]], rows: int, units: int
) -> str:
    count = sum(missing.count for _, missing in found)
    window, first = found[0]
    scattered = units > 1 and count < rows * units * len(found)
    return (
        f"{data.name} holds {count} NaN or infinite value{'s' * (count > 1)}, the first at row "
        f"{first.first_row}, column {first.first_column} (counting from 0)"
        + (f" of {window.name}. " if window.name else ". ")
        + (f"{data.nan_means} " if data.nan_means else "")
        + f"Drop {rows} of {len(data.rows)} rows with {option('drop_nan', 'rows')}, or {units} "
        f"of {len(data.units)} features with {option('drop_nan', 'features')}"
        + f". {option('pseudo_population')} keeps each unit with the trials that it has"
        * scattered
    )


def _settle_unlabelled(session: Session, layout: Layout, notes: list[str]) -> None:
    for name, values in [("label", session.labels), ("condition", session.split_by)]:
        if values is None or not len(absent := session.rows[is_missing(values)[session.rows]]):
            continue
        if layout.drop_nan != "rows":
            raise ValueError(
                f"{len(absent)} of the {name}s of {session.name} are missing, the first at row "
                f"{absent[0]} (counting from 0). Drop those rows with {option('drop_nan', 'rows')}"
            )
        what = f"rows of {session.name}"
        session.rows = _drop(session.rows, absent, what, f"have no {name}", notes)
    if session.unit_groups is not None:
        absent = session.units[is_missing(session.unit_groups)[session.units]]
        if len(absent):
            what = f"units of {session.name}"
            session.units = _drop(session.units, absent, what, "have no group", notes)


def _drop(kept: Indices, dropped: Indices, what: str, why: str, notes: list[str]) -> Indices:
    if len(dropped) == len(kept):
        raise ValueError(f"all {len(kept)} {what} {why}, so none would be left")
    notes.append(
        f"{len(dropped)} of the {len(kept)} {what} {why} and were dropped "
        f"({some_of(dropped.tolist(), 10)}, counting from 0)."
    )
    return kept[~np.isin(kept, dropped)]
