"""CSV and TSV files, as spreadsheets, pandas, R and NumPy save them."""

import math
from collections.abc import Collection, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

import numpy as np
from numpy.typing import NDArray

from popgeom.io.container import Container, ContentError, Request
from popgeom.io.dialect import MISSING, Dialect, dialect_of, is_number, rows_of
from popgeom.io.table import Table, names_labels, unique_names
from popgeom.layouts.options import option
from popgeom.layouts.recording import Caution

Column = NDArray[Any]  # Of float64, or of Python strings.

_LINES_SAMPLED = 60
_SUMMARY_WORDS = ("total", "totals", "grand total", "sum", "mean", "average")


def open_delimited(path: Path, request: Request) -> Container:
    if request.layout.decimal not in (None, ".", ","):
        raise ContentError(f"decimal must be '.' or ',', not {request.layout.decimal!r}")
    try:
        with path.open(encoding=request.layout.encoding) as file:
            return _read(file, path, request)
    except UnicodeError:
        raise ContentError(
            f"it is not {request.layout.encoding.removesuffix('-sig').upper()} text. Save it as "
            f"CSV UTF-8, or name its encoding, as in {option('encoding', 'cp1252')} or utf-16"
        ) from None


def _read(file: TextIO, path: Path, request: Request) -> Table:
    lines = list(islice(file, _LINES_SAMPLED))
    dialect = dialect_of(lines, request.layout)
    if request.label_counts and dialect.header is None and len(list(rows_of(lines, None))) == 1:
        row = np.array(dialect.first.cells, dtype=object)
        return Table({}, columns={path.stem: _typed(row, dialect)}, holds_only_labels=True)
    names = dialect.header or dialect.first.cells
    keys = {key.casefold() for key in request.label_keys}
    named = {j for j, name in enumerate(names) if names_labels(name) or name.casefold() in keys}
    # Labels are read as text, so that NA stays a name and 01 differs from 1.
    as_text = named | {j for j, numeric in enumerate(dialect.numeric) if not numeric}
    if request.label_counts:
        as_text = set(range(len(names)))
    columns = _without_empty_rows(_parse(file, dialect, as_text))

    notes: list[str] = []
    if dialect.titles:
        notes.append(
            f"The first {dialect.titles} of the rows of {path.name} were taken as a title."
        )
    header = dialect.header
    undecided = header is None and request.layout.header is None
    if undecided and _starts_with_names(columns, dialect, named, request.label_counts):
        header, columns = names, [column[1:] for column in columns]
    columns = _without_summary_row(columns, notes)
    return Table(
        {},
        columns=_by_name(columns, header, dialect),
        index=["index"] if header and not header[0] else [],
        data_name=path.stem,
        holds_only_labels=bool(request.label_counts),
        notes=notes,
    )


def _by_name(
    columns: list[Column], header: list[str] | None, dialect: Dialect
) -> dict[str, Column]:
    """A column with no name goes by its number, or is left out if it is empty."""
    names = [""] * len(columns)
    if header is not None:
        if any(header[len(columns) :]):
            raise ContentError(
                f"its header has {len(header)} cells, and line {dialect.first.line + 1} has "
                f"{len(columns)}"
            )
        names = [header[0] or "index", *header[1:], *names][: len(columns)]
    kept = [j for j, column in enumerate(columns) if names[j] or not _is_empty(column).all()]
    keys = unique_names([names[j] or str(j) for j in kept])
    return {
        key: columns[j] if columns[j].dtype == float else _typed(columns[j], dialect)
        for key, j in zip(keys, kept, strict=True)
    }


def _parse(file: TextIO, dialect: Dialect, as_text: set[int]) -> list[Column]:
    """Most tables have a number in every cell, and are read faster on that assumption."""
    for missing in (frozenset[str](), MISSING):
        with suppress(ValueError):
            return _parse_with_pandas(file, dialect, as_text, missing)
    return _parse_with_pandas(file, dialect, as_text | _columns_with_words(file, dialect), MISSING)


def _parse_with_pandas(
    file: TextIO, dialect: Dialect, as_text: set[int], missing: frozenset[str]
) -> list[Column]:
    import pandas as pd

    width = len(dialect.first.cells)
    _rewind(file, dialect)
    frame = pd.read_csv(
        file,
        sep={" ": r"\s+", None: "\x1f"}.get(dialect.separator, dialect.separator),
        header=None,
        decimal=dialect.decimal,
        skipinitialspace=dialect.separator != "\t",
        dtype={j: object if j in as_text else float for j in range(width)},
        na_filter=bool(missing),
        na_values={j: missing for j in range(width) if j not in as_text} if missing else None,
        keep_default_na=False,
    )
    texts = {
        j: frame.pop(j).fillna("").str.strip().to_numpy(object)
        for j in sorted(as_text)
        if j < width
    }
    numbers = iter(frame.to_numpy(float).T)
    return [texts[j] if j in texts else next(numbers) for j in range(width)]


def _rewind(file: TextIO, dialect: Dialect) -> None:
    file.seek(0)
    for _ in range(dialect.first.line):
        file.readline()


def _columns_with_words(file: TextIO, dialect: Dialect) -> set[int]:
    """Why pandas failed: a row that is too long is an error, and a stray word is met later."""
    width, columns = len(dialect.first.cells), set()
    _rewind(file, dialect)
    for line, cells in rows_of(file, dialect.separator):
        if len(cells) > width:
            raise ContentError(
                f"line {dialect.first.line + line + 1} has {len(cells)} cells, and line "
                f"{dialect.first.line + 1} has {width}"
            )
        columns |= {j for j, cell in enumerate(cells) if _number(cell, dialect) is None}
    return columns


def _number(cell: str, dialect: Dialect) -> float | None:
    if cell in MISSING:
        return math.nan
    other_mark = "," if dialect.decimal == "." else "."
    return float(cell.replace(",", ".")) if is_number(cell) and other_mark not in cell else None


def _typed(column: Column, dialect: Dialect) -> Column:
    """Numbers if all cells are, unless that would strip a leading zero or round a long one."""
    numbers = {cell: _number(cell, dialect) for cell in set(column)}
    present = {cell: value for cell, value in numbers.items() if cell not in MISSING}
    padded = any(cell[0] == "0" and cell[1:2].isdigit() for cell in present)
    if None in present.values() or (not present and set(numbers) != {""}):
        return column.astype(str)
    if padded or any(abs(value or 0) > 2**53 and cell.isdigit() for cell, value in present.items()):
        return column.astype(str)
    return np.array([numbers[cell] for cell in column])


def _is_empty(column: Column) -> NDArray[np.bool_]:
    return np.asarray(np.isnan(column) if column.dtype == float else column == "")


def _without_empty_rows(columns: list[Column]) -> list[Column]:
    empty = np.ones(len(columns[0]), bool)
    for column in columns:
        empty &= _is_empty(column)
        if not empty.any():
            return columns
    return [column[~empty] for column in columns]


def _without_summary_row(columns: list[Column], notes: list[str]) -> list[Column]:
    for column in columns:
        last = column[-1] if len(column) else None
        is_summary = isinstance(last, str) and last.lower().rstrip(":") in _SUMMARY_WORDS
        if is_summary and last not in column[:-1]:
            notes.append(Caution(f"The last row, '{last}', was left out."))
            return [column[:-1] for column in columns]
    return columns


def _starts_with_names(
    columns: Sequence[Column], dialect: Dialect, named: set[int], label_counts: Collection[int]
) -> bool:
    """For a first row that could be data: pandas numbers columns, and labs name units by number."""
    cells, rows = dialect.first.cells, len(columns[0])
    words = [
        j for j, cell in enumerate(cells) if cell and not is_number(cell) and cell not in MISSING
    ]
    if any(cells[j] in columns[j][1:] for j in words):
        return False
    if named.intersection(words):
        return True
    if label_counts:
        return (
            rows - 1 in label_counts and rows not in label_counts and (bool(words) or not cells[0])
        )
    numbers = [float(cell.replace(",", ".")) for cell in cells if is_number(cell)]
    if len(numbers) < 2 or not np.all(np.diff(numbers) > 0):
        return False
    counting = numbers[0] in (0, 1) and numbers[-1] - numbers[0] == len(numbers) - 1
    if (
        counting
        and all(map(float.is_integer, numbers))
        and (len(numbers) >= 6 or words or not cells[0])
    ):
        return True
    if counting or len(numbers) >= 8 or (words and all(map(float.is_integer, numbers))):
        raise ContentError(
            f"line {dialect.first.line + 1} could be a header or data. Say which with "
            f"{option('header')} or --no-header"
        )
    return False
