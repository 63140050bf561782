"""The difference between two conditions, areas or layers, with its interval and p."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from popgeom import _core
from popgeom._capacity import ESTIMATOR_OPTIONS, estimator_options
from popgeom._job import Progress, fill, job
from popgeom.io.gather import gather
from popgeom.layouts.arrange import Representation, arrange
from popgeom.layouts.options import Layout
from popgeom.results.uncertainty import Contrast

TimeCourse = list[Representation]

_DEFAULTS = _core.ContrastOptions()


def contrast(
    a: Any,
    b: Any = None,
    labels: Any = None,
    labels_b: Any = None,
    *,
    between: Sequence[str] | None = None,
    paired: bool = _DEFAULTS.paired,
    folds: int = _DEFAULTS.folds,
    permutations: int = _DEFAULTS.permutations,
    level: float = _DEFAULTS.level,
    threads: int | None = None,
    progress: Progress = True,
    **settings: Any,
) -> Contrast:
    """Capacity, radius and dimension of `b` less those of `a`, for each time bin.

    Each side is an array or a file, or a list of them: recordings or animals, which are then the
    replicates. `labels` serves both sides unless `labels_b` is given, and may be a like list.
    Without `b`, the sides are two of `a`'s `unit_groups` or `split_by` conditions, which `between`
    names if there are more. `settings` takes the estimator and layout options of `analyze`.
    """
    estimators = {name: settings.pop(name) for name in ESTIMATOR_OPTIONS if name in settings}
    options = estimator_options(_core.ContrastOptions(), estimators)
    fill(options, paired=paired, folds=folds, permutations=permutations, level=level)
    layout, notes = Layout.of(settings), list[str]()
    with job(threads, progress, "Contrasting") as work:

        def recordings(side: Any, known: Any) -> list[TimeCourse]:
            found = gather(side, known, replace(layout, unpaired=True), notes)
            return [arrange([one], layout, options.seed, work, notes) for one in found]

        if b is None:
            names, sides = _two_groups(recordings(a, labels), between)
        else:
            sides = [recordings(a, labels), recordings(b, labels if labels_b is None else labels_b)]
            names = _names_of(sides, between)
        native = [[_native(recording, work.part(0)) for recording in side] for side in sides]
        result = Contrast.build(_core.contrast(native[0], native[1], options, work), names=names)
    bins = [
        replace(found, time=one.time, name=found.name if one.time is None else f"{one.time:g}")
        for found, one in zip(result.bins, sides[0][0], strict=True)
    ]
    return replace(result, bins=bins, notes=list(dict.fromkeys(map(str, notes))))


def _native(recording: TimeCourse, work: _core.Job) -> list[_core.Representation]:
    return [
        _core.Representation(one.name, one.population(work), one.labels.classes)
        for one in recording
    ]


def _names_of(sides: list[list[TimeCourse]], between: Sequence[str] | None) -> list[str]:
    if between or any(len({one.group for one in whole}) > 1 for side in sides for whole in side):
        raise ValueError("groups and conditions are contrasted within one input: leave out b")
    names = [side[0][0].name for side in sides]
    plain = all(len(side) == len(side[0]) == 1 for side in sides) and names[0] != names[1]
    return names if plain else ["a", "b"]


def _two_groups(
    recordings: list[TimeCourse], between: Sequence[str] | None
) -> tuple[list[str], list[list[TimeCourse]]]:
    groups = list(dict.fromkeys(one.group for whole in recordings for one in whole if one.group))
    if not groups:
        raise ValueError("a contrast needs a second input, or unit_groups or split_by")
    names = groups if between is None else list(map(str, between))
    if len(set(names)) != 2 or len(names) != 2 or not set(names) <= set(groups):
        raise ValueError(f"between must name two of: {'; '.join(groups)}")
    sides = [
        [[one for one in whole if one.group == name] for whole in recordings] for name in names
    ]
    if not all(map(all, sides)):
        raise ValueError(f"every recording needs both {names[0]} and {names[1]}")
    return names, sides
