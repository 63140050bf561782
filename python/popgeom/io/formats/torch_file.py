"""Tensors that torch.save wrote, alone or in dictionaries and lists."""

import pickle
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from popgeom._base.arrays import as_array
from popgeom._base.extras import require_extra
from popgeom._base.mapped import InputFile, watch
from popgeom.io.container import Container, ContentError, Entry, Request
from popgeom.io.formats.nested import COMPLEX, entries_of


def open_torch(path: Path, request: Request) -> Container:
    require_extra("nets", "reading .pt files", "torch")
    import torch

    mapped = zipfile.is_zipfile(path)
    try:
        content = torch.load(path, "cpu", weights_only=True, mmap=mapped)
    except pickle.UnpicklingError:
        raise ContentError(
            "it holds more than tensors, numbers and strings, and unpickling it could run code. "
            "Save a dictionary of tensors, with torch.from_numpy for NumPy arrays and a list for "
            "string labels"
        ) from None
    if isinstance(content, tuple):
        content = dict(enumerate(content))
    storages: list[Any] = []
    arrays = _plain(content, storages)
    if mapped:
        _watch(path, storages)
    entries = entries_of(arrays, "" if isinstance(content, Mapping) else path.stem)
    return Container(entries, origin=InputFile(path))


def _watch(path: Path, storages: list[Any]) -> None:
    """PyTorch maps the file as a whole, and keeps it so while any of its tensors lives."""
    first = min((storage.data_ptr() for storage in storages), default=0)
    end = max((storage.data_ptr() + storage.nbytes() for storage in storages), default=0)
    if 0 < end - first <= path.stat().st_size:
        watch(path, range(first, end), storages)


def _plain(value: Any, storages: list[Any]) -> Any:
    """With arrays in place of tensors, whose storages are added to the list."""
    import torch

    if isinstance(value, Mapping):
        return {name: _plain(item, storages) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item, storages) for item in value]
    if not isinstance(value, torch.Tensor):
        return value
    if value.layout == torch.strided and value.untyped_storage().nbytes():
        storages.append(value.untyped_storage())
    return Entry.unreadable(tuple(value.shape), COMPLEX) if value.is_complex() else as_array(value)
