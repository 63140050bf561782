"""Representations that have the same features keep the same ones, in the same order."""

from collections.abc import Hashable, Sequence

import numpy as np

from popgeom._base.text import some_of
from popgeom.io.layouts.recording import Vector
from popgeom.io.layouts.session import Session


def identify_features(sessions: Sequence[Session], notes: list[str]) -> None:
    """Gives each session its `feature_ids`, and puts named features in the first one's order.

    Two sessions have the same features if they have the same names, or equally many features and
    no name in common.
    """
    # The first session with each set of features, their names, and their ids.
    firsts: list[tuple[str, Vector | None, Vector]] = []
    for session in sessions:
        names, width = session.feature_names, session.windows[0].values.shape[1]
        names = names if names is not None and len(names) == width else None
        for first, first_names, ids in firsts:
            if width == len(ids) and (places := _places(names, first_names, width)) is not None:
                session.feature_ids = ids[places]
                if np.any(np.diff(places) < 0):
                    session.units = session.units[np.argsort(places[session.units])]
                    notes.append(f"The features of {session.name} were ordered as in {first}.")
                break
        else:
            session.feature_ids = np.arange(width) + sum(len(ids) for _, _, ids in firsts)
            firsts.append((session.name, names, session.feature_ids))


def _places(names: Vector | None, others: Vector | None, width: int) -> Vector | None:
    if names is None or others is None or set(names.tolist()).isdisjoint(others.tolist()):
        return np.arange(width)
    return places_in(names, others)


def places_in(names: Vector, others: Vector) -> Vector | None:
    """Where each name stands among `others`, or None unless both have the same names once each."""
    place: dict[Hashable, int] = {name: i for i, name in enumerate(others.tolist())}
    if not len(names) == len(others) == len(place) or place.keys() != set(names.tolist()):
        return None
    return np.array([place[name] for name in names.tolist()], dtype=np.intp)


def drop_from_all(sessions: Sequence[Session], before: Sequence[Vector], notes: list[str]) -> None:
    """A unit that a session had `before` and has lost is dropped from the others that have it."""
    pairs = zip(sessions, before, strict=True)
    lost = np.concatenate([s.feature_ids[np.setdiff1d(had, s.units)] for s, had in pairs])
    for session in sessions:
        kept = session.units[~np.isin(session.feature_ids[session.units], lost)]
        if len(kept) == 0:
            raise ValueError(f"each feature of {session.name} is missing in some representation")
        if len(kept) < len(session.units):
            notes.append(
                f"{session.name} was cut to the {len(kept)} features that are left in each "
                "representation with the same features."
            )
        session.units = kept


def in_first_order(
    classes: Sequence[Vector], columns: Sequence[Vector | None], names: Sequence[object]
) -> list[Vector]:
    """The classes' samples × features, with named columns in the order of the first class."""
    ordered = list(classes)
    for i, own in enumerate(columns):
        if columns[0] is None or own is None or np.array_equal(own, columns[0]):
            continue
        if (places := places_in(columns[0], own)) is not None:
            ordered[i] = classes[i][:, places]
        elif len(own) == len(columns[0]) and np.isin(own, columns[0]).any():
            odd = some_of(np.setxor1d(own, columns[0]).tolist(), 5)
            raise ValueError(
                f"every class needs the same features, but only one of {names[0]} and {names[i]} "
                f"has {odd}"
            )
    return ordered
