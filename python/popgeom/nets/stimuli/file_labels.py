"""Labels for files, from their folders, a pattern for their names, or a table."""

import json
import re
from collections import Counter
from itertools import zip_longest
from pathlib import Path, PurePosixPath
from typing import Any

from popgeom._base.files import PathLike, read_text
from popgeom._base.patterns import expression_of
from popgeom.io.formats.dialect import rows_of
from popgeom.io.layouts.spelling import differ_in_typing, look_alikes

from ..images import list_files

TABLE_SUFFIXES = frozenset({".csv", ".tsv"})
_FILE_COLUMNS = ("file", "path", "filename", "file_name", "filepath", "file_path")


def labelled_files(
    source: PathLike, kind: str, pattern: str | None, manifest: PathLike | None
) -> tuple[Path, list[str], dict[str, list[Any]]]:
    """The root, the files' paths from it, and their label sets. `source` may be the manifest."""
    root = Path(source)
    if manifest is None and root.suffix.lower() in TABLE_SUFFIXES and not root.is_dir():
        root, manifest = root.parent, root
    if manifest is None:
        files = [path.relative_to(root).as_posix() for path in list_files(root, kind)]
        labels = _from_folders(files)
    else:
        files, labels = read_manifest(Path(manifest))
        if absent := next((file for file in files if not (root / file).is_file()), None):
            raise ValueError(f"{manifest} lists {absent}, and there is no file {root / absent}")
    if pattern is not None:
        labels |= _from_pattern(files, pattern)
    return root, files, labels


def _from_folders(files: list[str]) -> dict[str, list[Any]]:
    """The sets folder, folder2 and so on, from the top, where they tell any files apart."""
    folders = [PurePosixPath(file).parts[:-1] for file in files]
    levels: list[list[Any]] = []
    for depth in range(max(map(len, folders))):
        if len({parts[depth : depth + 1] for parts in folders} - {()}) > 1:
            levels.append([parts[depth] if depth < len(parts) else None for parts in folders])
    if levels and None in levels[0]:
        loose = files[levels[0].index(None)]
        raise ValueError(f"{loose} is in no class: put the files in one subfolder a class")
    return {f"folder{i + 1 if i else ''}": level for i, level in enumerate(levels)}


def _from_pattern(files: list[str], pattern: str) -> dict[str, list[Any]]:
    """A template such as {digit}_{speaker}_*, or a regular expression with named groups."""
    template = "" if "(?P<" in pattern else expression_of(pattern, {"*": "[^/]*?"})
    try:
        expression = re.compile(rf"(^|/){template}(\.\w+)?$" if template else pattern)
    except re.error as error:
        raise ValueError(f"cannot use the pattern {pattern}: {error}") from None
    if not expression.groupindex:
        raise ValueError(f"the pattern {pattern} names no label: write it as {{word}}_{{speaker}}")
    labels: dict[str, list[Any]] = {name: [] for name in expression.groupindex}
    for file in files:
        if (match := expression.search(file)) is None:
            raise ValueError(f"{file} does not match the pattern {pattern}")
        for name, value in match.groupdict().items():
            labels[name].append(value)
    return labels


def is_manifest(path: Path) -> bool:
    """Whether it is a table with a column of files."""
    is_table = path.suffix.lower() in TABLE_SUFFIXES
    return is_table and bool(_header(read_text(path).splitlines(keepends=True))[1])


def _header(lines: list[str]) -> tuple[int, str, int]:
    """The first line with a cell that names the column of files, its separator, and that column."""
    headers = (
        (row.line, separator, column)
        for separator in ",\t;|"
        for row in rows_of(lines[:50], separator)
        for column, cell in enumerate(row.cells)
        if cell.strip().lower().replace(" ", "_") in _FILE_COLUMNS
    )
    return min(headers, default=(0, "", 0))


def read_manifest(path: Path) -> tuple[list[str], dict[str, list[Any]]]:
    """The column of files, and each other column as a label set."""
    lines = read_text(path).splitlines(keepends=True)
    first, separator, file_column = _header(lines)
    if not separator:
        raise ValueError(f"{path} needs a column named file or path, and one for each label set")
    rows = [row.cells for row in rows_of(lines[first:], separator)]
    if not (records := records_of(rows, separator, path)):
        raise ValueError(f"{path} lists no files")
    files, labels = split_column(records, rows[0][file_column], path)
    return [(file or "").replace("\\", "/") for file in files], labels


def records_of(rows: list[list[str]], separator: str, path: Path) -> list[dict[str, Any]]:
    """Each row under the names in the first. A column with no name is left out."""
    header = [name.strip() for name in rows[0]] if rows else []
    if len(set(named := list(filter(None, header)))) < len(named):
        raise ValueError(f"{path} has two columns of one name")
    for number, row in enumerate(rows[1:], 1):
        if any(row[len(header) :]):
            raise ValueError(
                f"{path}: row {number} has more cells than the header. Put a cell that holds "
                f"{separator!r} in double quotes"
            )
    return [{n: cell for n, cell in zip_longest(header, row) if n} for row in rows[1:]]


def split_column(
    records: list[dict[str, Any]], column: str, path: Path
) -> tuple[list[Any], dict[str, list[Any]]]:
    """One column as it is, and each other as a label set."""
    names = dict.fromkeys(name for record in records for name in record if name != column)
    labels = {name: [_as_label(record.get(name)) for record in records] for name in names}
    for name, values in labels.items():
        if all(isinstance(value, str | None) for value in values):
            _refuse_slips(values, f"{path}, column {name}")
        elif any(isinstance(value, str) for value in values):
            labels[name] = [None if value is None else str(value) for value in values]
    return [record.get(column) for record in records], labels


def _as_label(value: Any) -> Any:
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False)
    return value.strip() or None if isinstance(value, str) else value


def _refuse_slips(labels: list[Any], source: str) -> None:
    """One Face among many face is caught before the network runs and classes are sampled.

    Letters, captions and spellings that are both common may be meant, and the analysis asks.
    """
    counts = Counter(label for label in labels if label is not None)
    if 2 * len(counts) > counts.total():
        return
    for group in look_alikes(labels):
        if len(group[0]) > 1 and 2 * counts[group[-1]] < counts[group[0]]:
            raise ValueError(
                f"{source}: {differ_in_typing([group[0], group[-1]])}. Spell them alike if they "
                "are one class, and rename one if they are two"
            )
