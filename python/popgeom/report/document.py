"""What a report is made of. The terminal, the notebook, the page and CSV all show this."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

from popgeom._base.record import plain
from popgeom._base.text import with_error
from popgeom._base.wording import digits, minus

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Rows = Sequence[dict[str, Any]]
_MOST_STACKED_ROWS = 3000


class Cell(NamedTuple):
    """A table's cell that reads as `text` and sorts as `value`."""

    text: str
    value: float

    @classmethod
    def of(cls, value: float, error: float) -> "Cell":
        return cls(with_error(value, error), value)


@dataclass(frozen=True)
class Table:
    """`rows` go to tables/NAME.csv. The page shows them too, unless it is given `shown`."""

    name: str
    caption: str
    rows: Rows
    shown: Rows | None = None
    printed: bool = True  # The terminal may show it.

    @property
    def visible(self) -> Rows:
        return self.rows if self.shown is None else self.shown


@dataclass(frozen=True)
class Plot:
    """`draw` fills an empty figure, which goes to figures/NAME.svg and NAME.png."""

    name: str
    caption: str
    draw: Callable[["Figure"], None]


@dataclass(frozen=True)
class Points:
    """A list of sentences."""

    sentences: Sequence[str]


@dataclass(frozen=True)
class Section:
    """A string is a paragraph. All text is plain: the page escapes it.

    The `methods` of all sections are gathered at the end, with the works that they cite.
    """

    title: str
    blocks: Sequence["Block"]
    methods: Sequence[str] = ()
    printed: bool = False  # The terminal shows its paragraphs and its first table.

    def walk(self) -> Iterator["Block"]:
        yield self
        for block in self.blocks:
            yield from block.walk() if isinstance(block, Section) else [block]


Block = str | Points | Table | Plot | Section


@dataclass(frozen=True, kw_only=True)
class Document(Section):
    """Its first plot is what `.plot()` draws, and its first table what a terminal shows."""

    subtitle: str = ""
    findings: Sequence[str] = ()
    notes: Sequence[str] = ()  # On the data, and on what was done to them.

    def plots(self) -> list[Plot]:
        return [block for block in self.walk() if isinstance(block, Plot)]

    def tables(self) -> list[Table]:
        return [block for block in self.walk() if isinstance(block, Table)]


def rows_of(columns: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Rows of plain values, from lists or arrays of one length."""
    lists = [one.tolist() if hasattr(one, "tolist") else one for one in columns.values()]
    return [dict(zip(columns, row, strict=True)) for row in zip(*lists, strict=True)]


def columns_of(rows: Rows) -> list[str]:
    return list(dict.fromkeys(name for row in rows for name in row))


def cell_text(value: Any) -> str:
    if isinstance(value, Cell):
        return minus(value.text)
    value = plain(value)
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "–" if value is None else digits(value) if isinstance(value, float) else str(value)


def stacked(tables: Mapping[str, Table], best: str) -> Table:
    """One table of all representations. Where that is long, the page shows only the best's."""
    if len(tables) == 1:
        return tables[best]
    rows = [{"representation": name} | row for name, table in tables.items() for row in table.rows]
    whole = len(rows) <= _MOST_STACKED_ROWS
    shown = [
        {"Representation": name} | row
        for name in (tables if whole else [best])
        for row in tables[name].visible
    ]
    partly = "" if whole else f" Only {best} is shown; the file has all."
    return replace(tables[best], caption=tables[best].caption + partly, rows=rows, shown=shown)


def embedded(whole: Document, name: str, title: str) -> Section:
    """A whole report as a section of another. Its files' names start with `name`."""
    opening: list[Block] = [whole.subtitle, Points([*whole.findings, *whole.notes])]
    return Section(title, opening + [_renamed(one, name) for one in whole.blocks], whole.methods)


def _renamed(block: Block, prefix: str) -> Block:
    if isinstance(block, Section):
        return replace(block, blocks=[_renamed(inner, prefix) for inner in block.blocks])
    if isinstance(block, Table | Plot):
        return replace(block, name=f"{prefix}-{block.name}")
    return block
