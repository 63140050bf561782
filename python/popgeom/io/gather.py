"""The one path from what the user passes, files or arrays, to recordings with their labels."""

from collections.abc import Iterable, Mapping, Sequence, Sized
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from popgeom._base.arrays import as_array, as_matrix
from popgeom._base.extras import is_from
from popgeom._base.labels import as_vector
from popgeom._base.mapped import watching_inputs
from popgeom.io.activations import Activations
from popgeom.io.by_name import require_same_order
from popgeom.io.container import Container, Entry
from popgeom.io.formats import stem_of
from popgeom.io.formats.epochs import is_epochs
from popgeom.io.formats.labelled_array import container_of_xarray
from popgeom.io.formats.nested import entries_of
from popgeom.io.formats.stored_activations import container_of
from popgeom.io.layouts.features import in_first_order
from popgeom.io.layouts.manifolds import stack_classes
from popgeom.io.layouts.options import Layout
from popgeom.io.layouts.recording import Recording
from popgeom.io.layouts.spelling import one_spelling
from popgeom.io.source import Source, is_path


@watching_inputs()
def gather(
    data: Any, labels: Any, layout: Layout, notes: list[str], **variables: Any
) -> list[Recording]:
    """`data` is one source, or a list or mapping of them. Labels may be a like list or mapping."""
    if isinstance(data, Activations) and isinstance(labels, str | None):
        data = container_of(data, [labels] if labels else [])
    if is_from(data, "xarray", "Dataset") and not isinstance(labels, Mapping):
        data = container_of_xarray(data)
    labels = getattr(data, "labels", None) if labels is None and _is_mapping(data) else labels
    if _is_mapping(data) and (labels is None or is_path(labels)):
        data = _container_or_sources(data)
    if labels is None and _is_mapping(data) and _are_bare(data.values(), layout):
        try:
            data, labels = stack_classes(_classes_in(data), as_vector(list(data)))
        except ValueError as error:
            raise ValueError(
                f"labels are needed, unless each array is one class; {error}"
            ) from None
        notes.append("With no labels given, each array of the mapping was taken as one class.")
    if _is_list_of_sources(data) and data and _are_bare(data, layout):
        data = _samples_or_sources(data, labels)
    items = _items(data)
    if not items:
        raise ValueError("the input is empty: there are no representations")
    own_labels = _labels_of_each(labels, data, len(items))
    sources = [
        Source(x, y, layout, (), variables) for (_, x), y in zip(items, own_labels, strict=True)
    ]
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
    named = [replace(r, name=name) for (_, _, r), name in zip(found, _names(found), strict=True)]
    if isinstance(data, Activations):  # With labels from elsewhere, it was read as any mapping.
        named = [replace(one, group=data.groups.get(one.name)) for one in named]
    if len(named) > 1 and (layout.pseudo_population or layout.unpaired):
        return _spelled_alike(named, layout)
    return _with_names(named, [(source, recording.name) for _, source, recording in found])


def _with_names(recordings: list[Recording], origins: list[tuple[Source, str]]) -> list[Recording]:
    """Recordings of the same samples are matched by the names of their rows and features."""
    first, named = origins[0][0], []
    for recording, (source, key) in zip(recordings, origins, strict=True):
        if source is not first:
            rows, others = first.names_of_rows(), source.names_of_rows()
            require_same_order(recordings[0].name, rows, recording.name, others)
        features = next(iter(source.names_of_features(key).values()), None)
        named.append(replace(recording, feature_names=features))
    return named


def _spelled_alike(recordings: list[Recording], layout: Layout) -> list[Recording]:
    """Face in one file and face in another would be two classes, and both be left out."""
    own = [r.labels.astype(object) for r in recordings if r.labels is not None]
    if len(own) < len(recordings) or all(np.array_equal(labels, own[0]) for labels in own):
        return recordings
    merged = one_spelling(np.concatenate(own), layout.similar_labels, "the recordings")
    parts = np.split(merged, np.cumsum([len(labels) for labels in own])[:-1])
    return [
        r if np.array_equal(part, labels) else replace(r, labels=part)
        for r, labels, part in zip(recordings, own, parts, strict=True)
    ]


def _classes_in(mapping: Mapping[Any, Any]) -> list[Any]:
    """Each class as samples × features, by the names of its axes and columns where it has any."""
    items = list(mapping.values())
    arrays = [
        as_matrix(item) if len(getattr(item, "dims", ())) == 2 else as_array(item) for item in items
    ]
    columns = [np.array(item.columns, str) if hasattr(item, "columns") else None for item in items]
    return in_first_order(arrays, columns, list(mapping))


def _has_own_labels(source: Any) -> bool:
    return is_path(source) or is_epochs(source)


def _are_bare(sources: Iterable[Any], layout: Layout) -> bool:
    """Whether they are arrays that get no labels from a file, from epochs or from events."""
    return not layout.is_continuous and not any(map(_has_own_labels, sources))


def _is_mapping(data: Any) -> bool:
    return isinstance(data, Mapping) and not isinstance(data, Container)


def _is_list_of_sources(data: Any) -> bool:
    return isinstance(data, list | tuple) and all(
        _has_own_labels(item) or len(getattr(item, "shape", ())) > 1 for item in data
    )


def _container_or_sources(mapping: Mapping[Any, Any]) -> Any:
    """What np.load or loadmat gives has labels among its arrays, and is read as its file is."""
    values = dict(mapping.items())  # An archive reads its array anew each time that it is asked.
    if all(_has_own_labels(value) or len(np.shape(value)) > 1 for value in values.values()):
        return values
    entries: dict[str, Entry] = {}
    for key, value in values.items():
        if found := entries_of(value, str(key)):
            entries |= found
        elif shape := getattr(value, "shape", ()):  # Tensors, series and the like.
            entries[str(key)] = Entry.of(as_array(value) if len(shape) > 1 else as_vector(value))
    return Container(entries)


def _samples_or_sources(arrays: Sequence[Any], labels: Any) -> Any:
    """A list of arrays is one of representations, unless the labels are one for each array."""
    if labels is None and len(arrays) > 1 and not hasattr(arrays[0], "columns"):
        raise ValueError(
            "labels are needed: one for each row. A list with one features × samples array for "
            "each class goes through pg.from_manifolds"
        )
    one_each = isinstance(labels, Sized) and not is_path(labels) and len(labels) == len(arrays)
    if not one_each or len(arrays) in arrays[0].shape or any(np.ndim(item) for item in labels):
        return arrays
    return stack_classes([as_array(array)[None] for array in arrays], as_vector(labels))[0]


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


def _names(found: Sequence[tuple[str | None, Source, Recording]]) -> list[str]:
    """The shortest that tell the recordings apart."""
    given = [name for name, _, _ in found]
    paths = [source.container.name for _, source, _ in found]
    keys = [recording.name for _, _, recording in found]
    stems = [name or stem_of(Path(path)) for name, path in zip(given, paths, strict=True)]
    choices = [stems, [f"{stem}:{key}" for stem, key in zip(stems, keys, strict=True)]]
    if not any(given):
        in_files = all(source.in_file for _, source, _ in found)
        choices = [keys] * (len(set(paths)) == 1) + [*choices, paths] * in_files
        choices += [[f"{path}:{key}" for path, key in zip(paths, keys, strict=True)]] * in_files
    unique = (names for names in choices if len(set(names)) == len(names))
    return next(unique, [f"{key} {i + 1}" for i, key in enumerate(keys)])
