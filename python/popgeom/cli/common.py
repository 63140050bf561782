"""Flags that several commands share, and how a command prints its result."""

import json
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from popgeom.results.result import Result

Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON, and nothing else.")]
Seed = Annotated[int, typer.Option(help="Everything random follows from this.")]
Threads = Annotated[
    int | None, typer.Option(help="Threads to use.", show_default="the CPUs this process may use")
]


def show(result: "Result", as_json: bool) -> None:
    print(json.dumps(result.to_dict(), allow_nan=False) if as_json else result.summary())
