"""The difference between two conditions, areas or layers, with its interval and p."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from popgeom import _core
from popgeom._base.job import Progress, fill, job
from popgeom._base.labels import require_classes
from popgeom._base.options import documented, taken
from popgeom._base.text import some_of
from popgeom.io.gather import gather
from popgeom.io.layouts.arrange import Arranged, arrange
from popgeom.io.layouts.options import Layout
from popgeom.measures.calls import each_once
from popgeom.measures.options import CONTRAST
from popgeom.measures.uncertainty.contrast_result import Contrast

TimeCourse = list[Arranged]

_DEFAULTS = _core.ContrastOptions()


@documented(
    CONTRAST,
    defaults=_DEFAULTS,
    a="One side: an array or a file, or a list of them, one for each recording or animal.",
    b="The other side. Without it, the sides are two of the unit groups or conditions of `a`.",
    labels_b="The labels of `b`, where they are not those of `a`.",
    settings="How to read the data: any field of `pg.io.Layout`.",
)
def contrast(
    a: Any,
    b: Any = None,
    labels: Any = None,
    labels_b: Any = None,
    *,
    between: Sequence[str] | None = None,
    seed: int = _DEFAULTS.seed,
    threads: int | None = None,
    progress: Progress = True,
    **settings: Any,
) -> Contrast:
    """Test whether two conditions, areas or groups of animals differ in capacity or geometry.

    All recordings are cut at random to the fewest units among them. With several on each side, they
    are the replicates, and `labels` may be a like list.

    Returns
    -------
    Contrast
        `findings`, and in `bins` each measure of `b` less that of `a`, with its interval and p.

    Examples
    --------
    >>> pg.contrast(X, X, labels, paired=True).findings[0].verdict
    'unclear'
    """
    options = fill(_core.ContrastOptions(), seed=seed, **taken(settings, CONTRAST))
    paired = options.paired
    layout, notes = Layout.of(settings), list[str]()
    wanted = list(map(str, between or ()))
    with job(threads, progress, "Contrasting") as work:

        def recordings(side: Any, known: Any) -> list[TimeCourse]:
            found = gather(side, known, replace(layout, unpaired=True), notes)
            return [arrange([one], layout, options.seed, work, notes, wanted) for one in found]

        if b is None:
            names, sides = _two_groups(recordings(a, labels), wanted)
            # Groups of units were recorded on the same trials.
            same_trials = sides[0][0][0].trial_set == sides[1][0][0].trial_set
            options.paired = paired or same_trials
        else:
            sides = [recordings(a, labels), recordings(b, labels if labels_b is None else labels_b)]
            names = _names_of(sides, between)
            if layout.sampled_units or not paired:
                sides[1] = [[replace(one, unit_set=1) for one in whole] for whole in sides[1]]
        for whole in sides[0] + sides[1]:
            require_classes(whole[0].labels, whole[0].name)
        first, second = (
            [[one.native(one.population(work.part(0))) for one in whole] for whole in side]
            for side in sides
        )
        result = Contrast.build(_core.contrast(first, second, options, work), names=names)
    widths = sorted({len(whole[0].units) for side in sides for whole in side})
    if len(widths) > 1:
        notes.append(
            f"Each recording was cut at random to {widths[0]} units, from {some_of(widths, 10)}."
        )
    bins = [
        replace(found, time=one.time, name=found.name if one.time is None else f"{one.time:g}")
        for found, one in zip(result.bins, sides[0][0], strict=True)
    ]
    unit = sides[0][0][0].session.time_unit
    return replace(result, bins=bins, time_unit=unit, notes=each_once(notes))


def _names_of(sides: list[list[TimeCourse]], between: Sequence[str] | None) -> list[str]:
    if between or any(len({one.group for one in whole}) > 1 for side in sides for whole in side):
        raise ValueError("groups and conditions are contrasted within one input: leave out b")
    names = [side[0][0].name for side in sides]
    plain = all(len(side) == len(side[0]) == 1 for side in sides) and names[0] != names[1]
    return names if plain else ["a", "b"]


def _two_groups(
    recordings: list[TimeCourse], between: list[str]
) -> tuple[list[str], list[list[TimeCourse]]]:
    groups = list(dict.fromkeys(one.group for whole in recordings for one in whole if one.group))
    if not groups:
        raise ValueError("a contrast needs a second input, or unit_groups or split_by")
    names = between or groups
    if len(set(names)) != 2 or len(names) != 2 or not set(names) <= set(groups):
        raise ValueError(f"between must name two of: {'; '.join(groups)}")
    sides = [
        [[one for one in whole if one.group == name] for whole in recordings] for name in names
    ]
    if not all(map(all, sides)):
        raise ValueError(f"every recording needs both {names[0]} and {names[1]}")
    return names, sides
