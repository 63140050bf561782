"""Numbers in sentences. A difference within its error is never called a change."""

import math
import re
from collections.abc import Sequence

from popgeom.results.text import with_error

MONTE_CARLO = "±1 Monte Carlo standard error"


def beyond(change: float, error: float) -> bool:
    """Whether a change is over twice its error. An unknown error settles nothing."""
    return abs(change) > 2 * error


def signed(value: float, error: float = math.nan) -> str:
    text = with_error(value, error)
    return f"+{text}" if value > 0 else minus(text)


def minus(numbers: str) -> str:
    """With true minus signs."""
    return re.sub(r"(?<!e)-(?=\d)", "−", numbers)


def p_value(p: float) -> str:
    if math.isnan(p):
        return "no p-value"
    return "p < 0.0001" if p < 1e-4 else f"p = {p:.2g}"


def listing(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"
