"""A folder with one file for each class, or with a file named "labels" and one for each layer."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from popgeom._base.arrays import as_array, joined
from popgeom.io import guess
from popgeom.io.container import Container, ContentError, Entry, Request, blaming_content
from popgeom.io.formats import SUFFIXES, open_container, stem_of, suffix_of
from popgeom.io.formats.rasters import folder_of_neurons
from popgeom.io.formats.table import Preselected, Table
from popgeom.io.layouts.axes import shape_text
from popgeom.io.layouts.features import in_first_order
from popgeom.io.layouts.manifolds import stack_classes
from popgeom.io.layouts.options import Layout
from popgeom.io.layouts.recording import Caution, Vector

# Beside files of other formats, these describe the data.
_SIDE_FILES = (".xlsx", ".parquet", ".gz", ".nii")


def open_folder(path: Path, request: Request) -> Container:
    listed = sorted(item for item in path.iterdir() if not item.name.startswith((".", "~$")))
    files = [item for item in listed if _is_data_file(item)]
    arrays = [file for file in files if file.suffix.lower() not in _SIDE_FILES]
    if 2 * len(arrays) >= len(files) and not all(map(_is_labels, arrays)):
        files = [file for file in files if file in arrays or _is_labels(file)]
    if not files:
        raise ContentError(f"this folder has no file that ends in {', '.join(SUFFIXES)}")
    name, count = Counter(map(stem_of, files)).most_common(1)[0]
    if count > 1:
        raise ContentError(f"{count} of its files are named {name}: keep one")
    labels = next(filter(_is_labels, files), None)
    with blaming_content():
        if labels is None:
            container = folder_of_neurons(files, request) or _of_classes(files, request.layout)
        else:
            container = _of_layers([f for f in files if f != labels], labels, request.layout)
    if others := [item.name for item in listed if item not in files]:
        container.notes.append(Caution(f"These were passed over in {path}: {', '.join(others)}."))
    return container


def _is_labels(path: Path) -> bool:
    return stem_of(path).lower() == "labels"


def _is_data_file(path: Path) -> bool:
    # A JSON file or a README describes the data, unless it holds the labels.
    about = path.suffix == ".json" or path.stem.lower() in ("readme", "license", "notes")
    return path.is_file() and suffix_of(path) in SUFFIXES and (_is_labels(path) or not about)


def _sole_array(
    file: Path, layout: Layout, patterns: list[str], notes: list[str]
) -> tuple[Entry, Vector | None]:
    """The file's array, and the names of its columns if it is a table."""
    container = open_container(file, Request(layout))
    keys = container.pick(patterns, ()) or [guess.data_key(container, layout, None)]
    if len(keys) > 1:
        raise ValueError(f"one array is needed from each file, not {', '.join(keys)}")
    notes += [note for note in container.notes if isinstance(note, Caution)]
    entry = container.entries[keys[0]]
    columns = np.array(container.features) if isinstance(container, Table) else None
    array = Entry(
        entry.shape, entry.type, lambda: container[keys[0]], sample_axis=entry.sample_axis
    )
    return array, columns


def _of_classes(files: list[Path], layout: Layout) -> Container:
    notes: list[str] = []
    classes, columns = [], []
    for file in files:
        entry, names_in_file = _sole_array(file, layout, layout.data_patterns, notes)
        # A copy, since a memory map holds its file open, and there may be a thousand.
        array = joined([np.atleast_2d(as_array(entry.load()))], axis=0)
        turned = entry.sample_axis and not layout.transpose
        classes.append(np.moveaxis(array, entry.sample_axis or 0, 0) if turned else array)
        columns.append(names_in_file)
    heights, widths = ({array.shape[axis] for array in classes} for axis in (0, -1))
    if layout.transpose or (len(heights) == 1 < len(widths) and classes[0].ndim == 2):
        classes = [np.moveaxis(array, -1, 0) for array in classes]
        notes.append(Caution("The files were read as features × samples, and transposed."))
    else:
        classes = in_first_order(classes, columns, [file.name for file in files])
    names = list(map(stem_of, files))
    numbered = all(name.isdecimal() and str(int(name)) == name for name in names)
    values, labels = stack_classes(classes, np.array(names, dtype=int if numbered else str))
    features = shape_text(values.shape[1:])
    notes.append(f"Each of the {len(files)} files was read as one class, in {features} features.")
    key = files[0].parent.resolve().name
    entries = {key: Entry.of(values, sample_axis=0), f"{key}.labels": Entry.of(labels)}
    return Preselected(entries, [key], f"{key}.labels", notes)


def _of_layers(files: list[Path], labels: Path, layout: Layout) -> Container:
    notes: list[str] = []
    found = {stem_of(file): _sole_array(file, layout, [], notes) for file in files}
    entries = {key: entry for key, (entry, _) in found.items()}
    for key, (_, columns) in found.items():
        if columns is not None:
            entries[key] = replace(entries[key], axes=("", f"{key}.feature"))
            entries[f"{key}.feature"] = Entry.of(columns, axes=(f"{key}.feature",))
    counts = [side for entry, _ in found.values() for side in entry.shape]
    keys = list(found)
    entries["labels"] = Entry.of(guess.labels_in(labels, None, layout, counts)[0])
    return Container(entries, keys, "labels", notes)
