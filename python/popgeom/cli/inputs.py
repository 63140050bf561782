"""The flags that say what to read from a file. Each is a field of `popgeom.io.Layout`."""

from typing import Annotated

import typer

Data = Annotated[
    list[str] | None,
    typer.Option(
        metavar="KEY",
        help="The arrays to read, or a table's feature columns: names or patterns, as 'conv*,fc'.",
    ),
]
LabelSource = Annotated[
    str | None,
    typer.Option(metavar="KEY_OR_FILE", help="The labels: a key, a column, a file or FILE:KEY."),
]
Transpose = Annotated[
    bool, typer.Option("--transpose", help="A square array is features × samples.")
]
Flatten = Annotated[
    bool, typer.Option("--flatten", help="Of three axes, both beside the samples' hold features.")
]
