"""Sentences and their labels from a CSV, TSV or JSON Lines file."""

import csv
import io
import json
from pathlib import Path
from typing import Any

from popgeom._base.files import read_text
from popgeom._base.options import option

from .file_labels import records_of, split_column

JSON_LINES_SUFFIXES = frozenset({".jsonl", ".ndjson"})
_TEXT_COLUMNS = ("text", "sentence", "prompt", "question", "utterance", "query")


def read_sentences(path: Path, text_column: str | None) -> tuple[list[Any], dict[str, list[Any]]]:
    """The column of sentences, and each other column as a label set."""
    text = read_text(path)
    is_json = path.suffix.lower() in JSON_LINES_SUFFIXES
    records = _json_records(text, path) if is_json else _csv_records(text, path)
    if not records:
        raise ValueError(f"{path} holds no sentences")
    names = list(dict.fromkeys(name for record in records for name in record))
    usual = [name for name in names if name.lower() in _TEXT_COLUMNS]
    if text_column is None and len(usual) == 1:
        text_column = usual[0]
    if text_column not in names:
        lacks = f" has no column {text_column}" if text_column else ""
        files = "" if text_column or is_json else ", or call a column of images or sounds file"
        raise ValueError(
            f"{path}{lacks}: name the column of sentences with {option('text_column', ...)}"
            f"{files}. It has {', '.join(names)}"
        )
    return split_column(records, text_column, path)


def _json_records(text: str, path: Path) -> list[dict[str, Any]]:
    records = []
    # Not splitlines, which also cuts at separators that JSON allows inside a string.
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            try:
                records.append(json.loads(line))
            except ValueError as error:
                raise ValueError(f"{path}, line {number}, is not JSON: {error}") from None
            if not isinstance(records[-1], dict):
                raise ValueError(f'{path}, line {number}, is no object such as {{"text": "Hi"}}')
    return records


def _csv_records(text: str, path: Path) -> list[dict[str, Any]]:
    """Only the header tells the separator, since sentences are full of commas."""
    separator = max(",\t;|", key=text.lstrip().partition("\n")[0].count)
    try:
        rows = _rows(text, separator, csv.QUOTE_MINIMAL)
    except csv.Error as error:
        if separator != "\t":
            raise ValueError(f"{path} cannot be read as CSV: {error}") from None
        # Most corpora with tabs quote nothing, so a sentence may start with a quotation mark.
        rows = _rows(text, separator, csv.QUOTE_NONE)
    return records_of(rows, separator, path)


def _rows(text: str, separator: str, quoting: Any) -> list[list[str]]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, quoting=quoting, strict=True)
    rows = [row for row in reader if any(map(str.strip, row))]
    if any("\t" in cell and "\n" in cell for row in rows for cell in row if separator == "\t"):
        raise csv.Error("a quotation mark has swallowed whole rows")
    return rows
