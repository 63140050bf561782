"""Reading the files that labs have. A source is a path, or FILE:KEY for one array in a file."""

from typing import Any, NamedTuple

from numpy.typing import NDArray

from popgeom._files import PathLike
from popgeom._labels import Labels
from popgeom.io.container import Container, Request
from popgeom.io.formats import open_source
from popgeom.io.gather import gather
from popgeom.layouts.axes import oriented
from popgeom.layouts.options import Layout
from popgeom.layouts.recording import require_same_labels

__all__ = ["Container", "Layout", "Pair", "open", "read_pair"]


class Pair(NamedTuple):
    before: Any  # Samples × features, or a Population that holds only inner products.
    after: Any
    labels: NDArray[Any]
    names: tuple[str, str]
    notes: list[str]  # What was done to the data, in sentences.


def open(path: PathLike, **layout: Any) -> Container:
    """What a file holds: a mapping from key to array, which prints as a list with shapes."""
    return open_source(path, Request(Layout.of(layout)))[0]


def read_pair(before: Any, after: Any, labels: Any = None, **layout: Any) -> Pair:
    """Two representations of the same samples, from files that must agree on the labels."""
    options, notes = Layout.of(layout), list[str]()
    recordings = [
        oriented(r, options, notes) for r in gather([before, after], labels, options, notes)
    ]
    if len(recordings) != 2:
        names = ", ".join(recording.name for recording in recordings)
        raise ValueError(f"two arrays are needed, not {names}: name each as FILE:KEY")
    first, second = recordings
    known = Labels.of(first.labels)
    hint = "They need the same samples in the same order"
    require_same_labels(first.name, known, second.name, Labels.of(second.labels), hint)
    return Pair(first.values, second.values, known.values, (first.name, second.name), notes)
