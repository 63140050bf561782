"""A document as plain text, at most 100 columns wide."""

import textwrap
from typing import Any

from popgeom._base.text import printable, readable, short, table
from popgeom.report.document import Document, Section, Table, cell_text, columns_of

COLUMNS = 100
_MOST_ROWS = 40
_LEAST_FOR_NAMES = 18


def as_text(document: Document) -> str:
    parts = [
        _wrapped(document.subtitle),
        *(_table(one) for one in document.tables()[:1] if one.printed),
        "\n".join(map(_wrapped, document.findings)),
        "\n".join(map(_wrapped, document.notes)),
    ]
    for section in document.walk():
        if isinstance(section, Section) and section.printed:
            tables = [one for one in section.walk() if isinstance(one, Table) and one.printed]
            sentences = [_wrapped(one) for one in section.blocks if isinstance(one, str)]
            parts.append(
                "\n".join([printable(section.title), *sentences, *map(_table, tables[:1])])
            )
    return "\n\n".join(filter(None, parts))


def _wrapped(text: str) -> str:
    """With a value and its error kept on one line."""
    joined = printable(text).replace(" ± ", "\0±\0")
    lines = textwrap.fill(joined, COLUMNS, subsequent_indent="  ", break_on_hyphens=False)
    return lines.replace("\0", " ")


def _table(block: Table) -> str:
    rows = block.visible
    columns = columns_of(rows)
    cells = [[cell_text(row.get(name)) for name in columns] for row in rows[:_MOST_ROWS]]
    if len(rows) == 1:
        body = table(list(zip(columns, [short(text, 70) for text in cells[0]], strict=True)))
    elif any(len(text) > 40 for row in cells for text in row[1:]):
        body = "\n".join(_in_words(columns, row) for row in cells)
    else:
        body = _fitted(columns, cells)
    more = [f"and {len(rows) - _MOST_ROWS:,} more rows"] * (len(rows) > _MOST_ROWS)
    return "\n".join([body, *more, _wrapped(block.caption)]).rstrip()


def _in_words(columns: list[str], row: list[str]) -> str:
    """With no header above them, the cells must say what they are."""
    named = [f"{name}: {text}" for name, text in zip(columns[1:], row[1:], strict=True) if text]
    return _wrapped(f"{row[0]}. {' | '.join(named)}")


def _fitted(columns: list[str], cells: list[list[Any]]) -> str:
    """Shortens the names in the first column, and leaves out the last columns."""
    names = [row[0] for row in cells]
    names = names if max(map(len, names), default=0) <= _LEAST_FOR_NAMES else readable(names)
    needed = min(_LEAST_FOR_NAMES, max(map(len, [columns[0], *names])))
    for count in range(len(columns), 0, -1):
        rest = [row[1:count] for row in (columns, *cells)]
        room = COLUMNS - 2 - max(map(len, table(rest).splitlines()), default=0)
        if room >= needed:
            break
    named = zip([columns[0], *names], rest, strict=True)
    return table([[short(name, room), *row] for name, row in named])
