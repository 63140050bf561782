"""From a path to whichever kind of stimuli it holds."""

import os
from inspect import signature
from pathlib import Path
from typing import Any

from popgeom._base.files import PathLike
from popgeom._base.options import option

from ..images import SUFFIXES, list_files
from .base import Stimuli
from .file_labels import TABLE_SUFFIXES, is_manifest, read_manifest
from .images import Images
from .sentences import Sentences
from .sounds import Sounds
from .text_table import JSON_LINES_SUFFIXES
from .words import Words


def open_stimuli(source: PathLike, **options: Any) -> Stimuli:
    """Opens images, sounds, words or sentences, whichever a path holds.

    Parameters
    ----------
    source : path
        A folder of images or sounds, a CSV table that lists such files, a CSV or JSON Lines table
        of sentences, or CoNLL text.
    **options
        Those of `Images.open`, `Sounds.open`, `Words.open` or `Sentences.open`.

    Returns
    -------
    Stimuli

    Examples
    --------
    >>> stimuli = pg.nets.open_stimuli("queries.csv")
    """
    path = Path(source)
    if not path.exists():
        raise ValueError(f"there is no file or folder {os.fspath(source)}")
    options = {name: value for name, value in options.items() if value is not None}
    kind, paths = (Sentences, [path]) if _holds_sentences(path, options) else _kind(path, options)
    if unknown := sorted(set(options) - set(signature(kind.open).parameters)):
        raise ValueError(f"{unknown[0]} is no option for {kind.__name__.lower()}")
    stimuli: Stimuli = kind.open(*paths, **options)
    return stimuli


def presented(stimuli: Any, masked: bool = False, **prompt: Any) -> Any:
    """Words masked, or sentences in a prompt, as flags and a sweep's settings ask for."""
    if masked:
        if not isinstance(stimuli, Words):
            raise ValueError(f"{option('masked')} is for text with a label for each word")
        stimuli = stimuli.masked()
    if prompt := {name: value for name, value in prompt.items() if value not in (None, False)}:
        if not isinstance(stimuli, Sentences):
            raise ValueError(f"{option(next(iter(prompt)), ...)} is for sentences")
        stimuli = stimuli.prompted(**prompt)
    return stimuli


def _holds_sentences(path: Path, options: dict[str, Any]) -> bool:
    suffix = path.suffix.lower()
    if not path.is_file() or {"columns", "manifest"} & options.keys():
        return False
    if "text_column" in options or suffix in JSON_LINES_SUFFIXES:
        return True
    return suffix in TABLE_SUFFIXES and not is_manifest(path)


def _kind(path: Path, options: dict[str, Any]) -> tuple[Any, list[Path]]:
    """Images, Sounds or Words, and the paths to open."""
    is_table = path.is_file() and path.suffix.lower() in TABLE_SUFFIXES
    if manifest := options.get("manifest", path if is_table and "columns" not in options else None):
        files = list(map(Path, read_manifest(Path(manifest))[0]))
    elif path.is_dir():
        files = list_files(path, "stimuli")
    else:
        files = [path]
    suffixes = {file.suffix.lower() for file in files}
    kinds = [kind for kind in (Images, Sounds, Words) if suffixes & SUFFIXES[kind.__name__.lower()]]
    if files == [path] and kinds in ([Images], [Sounds]):
        raise ValueError(f"{path} is one stimulus: give the folder, or a table that lists files")
    kinds = [Words] if files == [path] else kinds
    if len(kinds) != 1:
        held = " and ".join(kind.__name__.lower() for kind in kinds) or "no images or sounds"
        raise ValueError(f"{path} holds {held}: list the files of one kind in a manifest")
    return kinds[0], files if kinds == [Words] else [path]
