"""The steps that every measure's function takes on its way into C++ and back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from popgeom import _core
from popgeom._base.job import Progress, job
from popgeom.io.inputs import labelled
from popgeom.io.layouts.arrange import Arranged
from popgeom.io.layouts.recording import Recording
from popgeom.io.reading import read_one
from popgeom.measures.options import SIZE
from popgeom.report.document import Section
from popgeom.report.result import Result

if TYPE_CHECKING:
    from popgeom.measures.analysis.result import Representation

Kind = TypeVar("Kind", bound=Result)
Native = Callable[[_core.Population, _core.Classes, Any, _core.Job], Any]


def measured(
    kind: type[Kind], native: Native, options: Any, X: Any, labels: Any, threads: int | None,
    progress: Progress, blocks: Any = None,
) -> Kind:  # fmt: skip
    """Reads the data and calls `native`. Options that take blocks get those of the rows."""
    with job(threads, progress, "Measuring") as work:
        if hasattr(options, "set_blocks"):
            one = read_one(X, labels, blocks=blocks)
            population, named = one.population(work.part(0)), one.labels
            options.set_blocks(one.blocks)
        else:
            population, named = labelled(X, labels)
        return kind.build(native(population, named.classes, options, work), labels=named.names)


def same_trials_and_units(arranged: Sequence[Arranged]) -> bool:
    return len({(one.trial_set, one.unit_set) for one in arranged}) == 1


def have_order(recordings: Sequence[Recording], arranged: Sequence[Arranged]) -> bool:
    """Arrays of one file or list may be layers. Files, areas and conditions have no order."""
    return same_trials_and_units(arranged) and len({one.file for one in recordings}) == 1


def each_once(notes: Sequence[str]) -> list[str]:
    """As plain strings, which a result can store."""
    return list(dict.fromkeys(map(str, notes)))


@dataclass(frozen=True)
class Analysed:
    """One representation of an analysis, for a further measure to work on."""

    population: _core.Population  # As it was given.
    condensed: _core.Population  # The same, with a wide layer read into its inner products.
    arranged: Arranged  # Its labels and blocks, and where it lies in the user's data.
    found: "Representation"  # What the analysis has measured in it.
    analysis: _core.AnalysisOptions
    work: _core.Job

    def options(self, kind: Callable[[], Any], *shared: str) -> Any:
        """With the seed and blocks of its analysis, where they fit, and the `shared` options."""
        options = kind()
        for name in [*shared, "seed"] if hasattr(options, "seed") else shared:
            own = name in ("seed", *SIZE)
            setattr(options, name, getattr(self.found if own else self.analysis, name))
        if hasattr(options, "set_blocks"):
            options.set_blocks(self.arranged.blocks)
        return options

    def run(
        self, native: Native, kind: Callable[[], Any], *shared: str, whole: bool = False
    ) -> Any:
        """`whole` is for a measure that needs the features."""
        population = self.population if whole else self.condensed
        options = self.options(kind, *shared)
        return native(population, self.arranged.labels.classes, options, self.work)


class Track(NamedTuple):
    """A number to follow across layers or time: a field, or a function to a value and its error."""

    title: str
    unit: str
    read: str | Callable[[Any], tuple[float, float]]


class Further(NamedTuple):
    """A measure that `analyze` adds on request, under its name in `options.FURTHER`."""

    kind: type[Result]
    run: Callable[[Analysed], Any]  # Gives the C++ struct.
    tracks: Sequence[Track] = ()
    caption: str = ""  # Of the figure of the tracks.
    # In place of the section made from the measure's own page, and with findings of its own.
    section: Callable[[Sequence[Any]], tuple[Section, list[str]]] | None = None
    effort: float = 1  # For the progress bar: about how many times the analysis it takes.
