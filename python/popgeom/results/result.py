"""What every result can do: print, convert and draw."""

from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any

from popgeom import _core
from popgeom.results.record import Record

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Result(Record):
    """Subclasses are declared with the same dataclass arguments, and define `summary`."""

    options: dict[str, Any]
    version: str = _core.version

    @property
    def seed(self) -> int | None:
        return self.options.get("seed")

    def summary(self) -> str:
        """The findings as a few lines of plain text."""
        raise NotImplementedError

    def rows(self) -> list[dict[str, Any]]:
        """A tidy table. Unless a subclass has a better one, a single row of the numbers."""
        return [self.scalars()]

    def scalars(self) -> dict[str, Any]:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: value for name, value in values.items() if isinstance(value, int | float)}

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.rows())

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        return str(self.to_frame().to_html(index=False, float_format="{:.4g}".format))
