"""The one path from what the user passes, files or arrays, to recordings with their labels."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from popgeom._arrays import as_array
from popgeom._labels import as_vector
from popgeom._population import Population
from popgeom.io import guess
from popgeom.io.conditions import conditions_in
from popgeom.io.container import Container, Entry, Request
from popgeom.io.formats import open_container, open_source, split_source
from popgeom.layouts.manifolds import stack_classes
from popgeom.layouts.options import Layout
from popgeom.layouts.recording import Recording, Vector


def is_path(value: Any) -> bool:
    return isinstance(value, str | os.PathLike)


def gather(data: Any, labels: Any, layout: Layout, notes: list[str]) -> list[Recording]:
    """`data` is one source, or a list or mapping of them. Labels may be a like list or mapping."""
    labels = getattr(data, "labels", None) if labels is None and _is_mapping(data) else labels
    if _is_mapping(data) and labels is None and not any(map(is_path, data.values())):
        data, labels = stack_classes([as_array(x) for x in data.values()], as_vector(list(data)))
        notes.append("With no labels given, each array of the mapping was taken as one class.")
    items = _items(data)
    if not items:
        raise ValueError("the input is empty: there are no representations")
    own_labels = _labels_of_each(labels, data, len(items))
    sources = [_Source(x, y, layout) for (_, x), y in zip(items, own_labels, strict=True)]
    # A file without labels takes those of the files beside it, which hold the same samples.
    lender = next((source for source in sources if source.has_labels()), None)
    if layout.pseudo_population or layout.unpaired:
        lender = None
    found = [
        (given, source, recording)
        for (given, _), source in zip(items, sources, strict=True)
        for recording in source.recordings(lender)
    ]
    notes += [note for source in sources for note in source.container.notes]
    return [replace(r, name=name) for (_, _, r), name in zip(found, _names(found), strict=True)]


def _is_mapping(data: Any) -> bool:
    return isinstance(data, Mapping) and not isinstance(data, Container)


def _is_list_of_sources(data: Any) -> bool:
    return isinstance(data, list | tuple) and all(
        is_path(item) or len(getattr(item, "shape", ())) > 1 for item in data
    )


def _items(data: Any) -> list[tuple[str | None, Any]]:
    if _is_mapping(data):
        return [(str(name), item) for name, item in data.items()]
    return [(None, item) for item in (data if _is_list_of_sources(data) else [data])]


def _labels_of_each(labels: Any, data: Any, count: int) -> list[Any]:
    if isinstance(labels, Mapping):
        if not _is_mapping(data) or set(labels) != set(data):
            raise ValueError("a mapping of labels needs the same keys as the mapping of data")
        return [labels[name] for name in data]
    if isinstance(labels, list | tuple) and len(labels) == count and _is_list_of_sources(data):
        files = all(map(is_path, data)) and all(map(is_path, labels))
        if files or all(np.ndim(item) > 0 for item in labels):
            return list(labels)
    return [labels] * count


def _names(found: Sequence[tuple[str | None, "_Source", Recording]]) -> list[str]:
    """The shortest that tell the recordings apart."""
    given = [name for name, _, _ in found]
    paths = [source.container.name for _, source, _ in found]
    keys = [recording.name for _, _, recording in found]
    stems = [name or Path(path).stem for name, path in zip(given, paths, strict=True)]
    choices = [stems, [f"{stem}:{key}" for stem, key in zip(stems, keys, strict=True)]]
    if not any(given):
        in_files = all(source.in_file for _, source, _ in found)
        choices = [keys] * (len(set(paths)) == 1) + [*choices, paths] * in_files
        choices += [[f"{path}:{key}" for path, key in zip(paths, keys, strict=True)]] * in_files
    unique = (names for names in choices if len(set(names)) == len(names))
    return next(unique, [f"{key} {i + 1}" for i, key in enumerate(keys)])


class _Source:
    """One file, data frame or array, and the user's words resolved against it."""

    def __init__(self, source: Any, labels: Any, layout: Layout) -> None:
        self.layout, self.labels, self.in_file = layout, labels, is_path(source)
        words = [w for w in (labels, layout.split_by, layout.unit_groups) if isinstance(w, str)]
        words += [condition.key for condition in conditions_in(layout.rows)]
        self.container, key = _open(source, Request(layout, words))
        patterns = [layout.data] if isinstance(layout.data, str) else list(layout.data or ())
        self.reserved = [found for word in words if (found := self.container.find(word))]
        self.label_key = self.container.find(labels) if isinstance(labels, str) else None
        self.keys = self.container.pick([key] if key else patterns, self.reserved)
        if not self.keys:
            self.keys = [guess.data_key(self.container, layout, self._label_count())]
        if labels is None:
            self._guess_labels()

    def _label_count(self) -> int | None:
        if self.label_key is not None:
            return int(np.prod(self.container.entries[self.label_key].shape))
        return None if self.labels is None or is_path(self.labels) else len(as_vector(self.labels))

    def _guess_labels(self) -> None:
        entry = self.container.entries[self.keys[0]]
        axis = entry.sample_axis if self.layout.class_axis is None else self.layout.class_axis
        counts = entry.shape if axis is None else entry.shape[axis:][:1]
        self.label_key = guess.label_key(self.container, counts, [*self.reserved, *self.keys])
        if self.label_key not in (None, self.container.label_key, "labels", "label"):
            self.container.notes.append(f"The labels are '{self.label_key}'.")

    def has_labels(self) -> bool:
        if self.label_key is not None:
            return True
        return self.labels is not None and (not is_path(self.labels) or _exists(self.labels))

    def recordings(self, lender: "_Source | None") -> list[Recording]:
        owner = self if self.has_labels() or lender is None else lender
        return [self._recording(key, owner) for key in self.keys]

    def _recording(self, key: str, owner: "_Source") -> Recording:
        layout, entry = self.layout, self.container.entries[key]
        time_axis = entry.time_axis if layout.time_axis is None else layout.time_axis
        times = layout.times
        if times is None and time_axis is not None:
            times = guess.time_key(self.container, entry, time_axis)
            if times is not None and entry.time_axis is None:
                self.container.notes.append(f"The bins' times are '{times}'.")
        return Recording(
            name=key,
            labels=owner._vector(owner.label_key or owner.labels, entry.shape),
            split_by=self._vector(layout.split_by, entry.shape),
            rows=self._selection(layout.rows, entry.shape),
            unit_groups=self._vector(layout.unit_groups, entry.shape),
            units=self._selection(layout.units, entry.shape),
            times=self._vector(times, entry.shape),
            sample_axis=self._sample_axis(entry),
            time_axis=entry.time_axis,
            values=self.container[key],
        )

    def _sample_axis(self, data: Entry) -> int | None:
        along = self.container.entries[self.label_key].axes if self.label_key else ()
        named = len(along) == 1 and along[0] in data.axes
        return data.axes.index(along[0]) if named else data.sample_axis

    def _vector(self, given: Any, counts: Sequence[int]) -> Vector | None:
        """Values as they are, those under a key, or those in a file of their own."""
        if not is_path(given):
            return None if given is None else as_vector(given)
        if not (isinstance(given, str) and given in self.container) and _exists(given):
            return _vector_in_file(given, self.layout, counts)
        return as_vector(self.container[str(given)])

    def _selection(self, given: Any, counts: Sequence[int]) -> Any:
        masks = [
            condition.holds(as_vector(self._vector(condition.key, counts)))
            for condition in conditions_in(given)
        ]
        if len({len(mask) for mask in masks}) > 1:
            raise ValueError(f"the conditions {given} are on arrays of different lengths")
        return np.all(masks, axis=0) if masks else given


def _open(source: Any, request: Request) -> tuple[Container, str | None]:
    if is_path(source):
        return open_source(source, request)
    if isinstance(source, Container):
        return source, None
    values = source if isinstance(source, Population) else as_array(source)
    return Container({"X": Entry(values.shape, "numbers", lambda: values)}, data_keys=["X"]), None


def _exists(source: Any) -> bool:
    try:
        split_source(source)
    except FileNotFoundError:
        return False
    return True


def _vector_in_file(source: Any, layout: Layout, counts: Sequence[int]) -> Vector:
    path, key = split_source(source)
    wanted = Layout(encoding=layout.encoding)
    container = open_container(path, Request(wanted, [key] if key else [], counts))
    if key is None:
        key = next(iter(container)) if len(container) == 1 else guess.label_key(container, counts)
    if key is None:
        raise ValueError(
            f"{path} has no array with one label for each sample. Name one as FILE:KEY:\n"
            + container.listing(container)
        )
    return as_vector(container[key])
