"""Digests that change whenever a cell's input does, and that read no large file."""

import hashlib
import inspect
import os
import re
import sys
from collections.abc import Iterator, Mapping
from functools import partial
from importlib.machinery import PathFinder
from pathlib import Path
from types import FunctionType, MethodType
from typing import Any

import numpy as np

from popgeom.io.formats import split_source

IMPORT_PATH = re.compile(r"([\w.]+?)(\.py)?:[\w.]+")


class Fingerprints:
    """Each path and object is looked at once, however many cells share it."""

    def __init__(self, ignored: Path) -> None:
        self._ignored = ignored.resolve()  # The sweep's own output, which may lie among its inputs.
        self._paths: dict[str, str] = {}
        self._objects: dict[int, tuple[Any, str]] = {}

    def of(self, value: Any) -> str:
        """Text counts with the file, folder or module that it names, if it names one."""
        if isinstance(value, str | os.PathLike):
            return repr(os.fspath(value)) + self._named(os.fspath(value))
        if isinstance(value, Mapping):
            return digest(sorted((str(key), self.of(item)) for key, item in value.items()))
        if isinstance(value, list | tuple):
            return digest([self.of(item) for item in value])
        return self._object(value)

    def _named(self, text: str) -> str:
        if text not in self._paths:
            try:
                path: Path | None = split_source(text)[0]
            except FileNotFoundError:
                path = None
            if match := IMPORT_PATH.fullmatch(text):
                path = _module_file(match[1]) or path
            self._paths[text] = "" if path is None else digest(list(self._stamps(path)))
        return self._paths[text]

    def _stamps(self, path: Path) -> Iterator[tuple[object, ...]]:
        """The time of the last change catches a file that was replaced with its dates kept."""
        if path.is_file():
            status = path.stat()
            yield path.name, status.st_size, status.st_mtime_ns, status.st_ctime_ns
        elif path.is_dir() and path.resolve() != self._ignored:
            for child in sorted(path.iterdir()):
                loops = child.is_symlink() and path.resolve().is_relative_to(child.resolve())
                if not (child.name.startswith((".", "__pycache__")) or loops):
                    yield from ((path.name, *stamp) for stamp in self._stamps(child))

    def _object(self, value: Any) -> str:
        if isinstance(value, str | bytes | int | float | None):
            return repr(value)
        if id(value) not in self._objects:
            self._objects[id(value)] = value, "itself"
            self._objects[id(value)] = value, digest([type(value).__name__, self._parts(value)])
        return self._objects[id(value)][1]

    def _parts(self, value: Any) -> Any:
        if isinstance(value, os.PathLike):
            return self.of(value)
        if isinstance(value, Mapping):
            return [(repr(key), self._object(item)) for key, item in value.items()]
        if isinstance(value, list | tuple):
            return list(map(self._object, value))
        if isinstance(value, set | frozenset):
            return sorted(map(self._object, value))
        torch = sys.modules.get("torch")
        if torch is not None and isinstance(value, torch.Tensor):
            content = value.detach().cpu().contiguous().reshape(-1).view(torch.uint8).numpy()
            return value.shape, value.dtype, self._parts(content)
        if isinstance(value, np.ndarray) and value.dtype.kind in "OT":
            return value.tolist()
        if isinstance(value, np.ndarray):
            return (
                value.shape,
                value.dtype,
                hashlib.sha256(np.ascontiguousarray(value).data).digest(),
            )
        if isinstance(value, partial):
            return self._parts([value.func, value.args, value.keywords])
        if isinstance(value, MethodType):
            return self._parts([value.__func__, value.__self__])
        if isinstance(value, FunctionType):
            seen = inspect.getclosurevars(value)
            held = [value.__defaults__, value.__kwdefaults__, seen.nonlocals]
            own = not value.__module__.startswith(("torch", "transformers", "numpy", "popgeom"))
            return self._parts([value.__code__, *held, seen.globals if own else None])
        if inspect.iscode(value):
            return value.co_code, value.co_names, self._parts(value.co_consts)
        if isinstance(value, type) or inspect.ismodule(value):
            return value.__name__
        methods = [getattr(type(value), name, None) for name in ("forward", "__getitem__")]
        if hasattr(value, "__dict__"):
            return self._parts([vars(value), [getattr(m, "__code__", None) for m in methods]])
        return repr(value)


def digest(parts: Any) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


def _module_file(name: str) -> Path | None:
    """Without importing it."""
    spec, folders = None, [*sys.path, str(Path.cwd())]
    for part in name.split("."):
        if (spec := PathFinder.find_spec(part, folders)) is None:
            return None
        folders = list(spec.submodule_search_locations or ())
    return Path(spec.origin) if spec and spec.origin else None
