"""An input that is read once, however many label sets and seeds it is analysed with."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import numpy as np

from popgeom import _core
from popgeom._job import job
from popgeom._label_sets import labelled_rows
from popgeom._population import Population
from popgeom.activations import INDEX_FILE, Activations
from popgeom.io.container import Request
from popgeom.io.formats import open_source, split_source
from popgeom.io.gather import gather
from popgeom.io.source import Source, label_words
from popgeom.layouts.arrange import Representation
from popgeom.layouts.options import Layout
from popgeom.layouts.recording import Recording
from popgeom.sweeps.config import Input

# Past this, all the inner products cost more than those of a few small subsets.
_MOST_ROWS_KEPT = 10_000


@dataclass
class Opened:
    layout: Layout
    recordings: Callable[[str | None, list[str]], list[Recording]]  # Of a label set; adds notes.
    kinds: dict[str, str]
    read: Callable[[Representation, _core.Job], _core.Population]


@dataclass
class _Products:
    """Keeps the inner products of each wide array, which stand in for it from then on."""

    _kept: dict[tuple[str, bytes, bytes], _core.Population] = field(default_factory=dict)

    def __call__(self, one: Representation, work: _core.Job) -> _core.Population:
        if isinstance(one.values, Population) or not _is_wide(len(one.rows), len(one.units)):
            return one.population(work)
        key = one.name, one.rows.tobytes(), one.units.tobytes()
        if key not in self._kept:
            self._kept[key] = one.population(work).condensed(work)
        return self._kept[key]


def _is_wide(rows: int, features: int) -> bool:
    return rows <= min(features, _MOST_ROWS_KEPT)


def needs_features(layout: Layout) -> bool:
    by_feature = (layout.units, layout.unit_groups, layout.drop_nan)
    return layout.zscore or any(option is not None for option in by_feature)


def open_file(
    source: Input, wanted: Sequence[str | None], layout: Layout, threads: int | None
) -> Opened:
    assert source.file is not None
    if (split_source(source.file)[0] / INDEX_FILE).is_file():
        return open_activations(Activations(source.file), wanted, layout, threads)
    words = label_words(source.labels, layout)
    container, _ = open_source(source.file, Request(layout, words))
    container.entries = {k: replace(e, load=cache(e.load)) for k, e in container.entries.items()}

    def recordings(labels: str | None, notes: list[str]) -> list[Recording]:
        labelled = Source(container, labels, layout, words)
        found = labelled.recordings(None)
        notes += labelled.container.notes
        return found

    return Opened(layout, recordings, {}, _Products())


def open_activations(
    stored: Activations, wanted: Sequence[str | None], layout: Layout, threads: int | None
) -> Opened:
    """Each label set has rows of its own here, so what is kept is the products of all of them."""
    sets = [stored.label_sets.get(name or stored.label or "") for name in wanted]
    rows = [stored.rows if values is None else labelled_rows(values) for values in sets]
    used = np.unique(np.concatenate(rows))
    held = stored if needs_features(layout) else _Held(stored, used, threads)

    def recordings(labels: str | None, notes: list[str]) -> list[Recording]:
        return gather(held, labels, layout, notes)

    return Opened(layout, recordings, stored.kinds, Representation.population)


class _Held(Activations):
    """Some rows of stored activations. Its views share the layers that any of them has read."""

    def __init__(self, stored: Activations, rows: Any, threads: int | None) -> None:
        view = stored.subset(rows)
        vars(self).update(vars(view))
        self.rows, self._stored_rows = np.arange(len(rows)), len(rows)

        @cache
        def layer(name: str) -> Population:
            population = view[name]
            if not _is_wide(*population.shape):
                return population
            with job(threads, False, "Reading") as work:
                return Population._of(population.native.condensed(work))

        self._layer = layer

    def _stored(self, name: str) -> Population:
        return self._layer(name)
