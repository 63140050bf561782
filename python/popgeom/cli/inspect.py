"""popgeom inspect."""

import json
from dataclasses import asdict
from typing import Annotated

import typer

from popgeom.cli import inputs
from popgeom.cli.common import Json


def inspect(
    file: Annotated[str, typer.Argument(metavar="FILE", help="A file or a folder.")],
    trials: inputs.Trials = None,
    header: inputs.Header = None,
    decimal: inputs.Decimal = None,
    encoding: inputs.Encoding = None,
    as_json: Json = False,
) -> None:
    """List what a file holds, and suggest the command that analyses it."""
    layout = inputs.layout_among(locals())
    from popgeom import io
    from popgeom.io.survey import survey

    found = survey(io.open(file, **layout), inputs.as_flags(layout))
    print(json.dumps(asdict(found)) if as_json else found)
