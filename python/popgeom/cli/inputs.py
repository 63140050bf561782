"""The flags that say what to read from a file. Each is a field of `popgeom.io.Layout`."""

from dataclasses import fields
from typing import Annotated, Any

import typer

from popgeom.layouts.options import Layout


def layout_among(arguments: dict[str, Any]) -> dict[str, Any]:
    """Of a command's arguments, the layout's that were given."""
    names = [field.name for field in fields(Layout)]
    return {name: arguments[name] for name in names if arguments.get(name) is not None}


def as_flags(layout: dict[str, Any]) -> list[str]:
    words = []
    for name, value in layout.items():
        flag = f"--{'no-' * (value is False)}{name.replace('_', '-')}"
        words += [flag] if isinstance(value, bool) else [flag, str(value)]
    return words


def _text(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help, show_default=False)


Data = Annotated[
    list[str] | None,
    _text(
        "KEY", "The arrays to read, or a table's feature columns: names or patterns, 'conv*,fc'."
    ),
]
LabelSource = Annotated[
    str | None, _text("KEY_OR_FILE", "The labels: a key, a column, a file or FILE:KEY.")
]
LabelSources = Annotated[
    list[str] | None,
    _text(
        "KEY_OR_FILE", "The labels: a key, a column, a file or FILE:KEY. Once, or for each file."
    ),
]
Rows = Annotated[
    list[str] | None, _text("CONDITION", "Keep only these rows: correct=1, 'rt<0.8', side!=left.")
]
Units = Annotated[
    list[str] | None, _text("CONDITION", "Keep only these units: quality=good, area=V4,IT.")
]
Transpose = Annotated[
    bool, typer.Option("--transpose", help="A square array is features × samples.")
]
Flatten = Annotated[
    bool, typer.Option("--flatten", help="Of three axes, both beside the samples' hold features.")
]
ClassAxis = Annotated[
    int | None, _text("AXIS", "The axis of classes: 2 for features × samples × classes.")
]
TimeAxis = Annotated[
    int | None, _text("AXIS", "The axis of time, counting from 0: 2 for trials × units × time.")
]
Window = Annotated[int | None, _text("BINS", "Sum this many time bins.  [default: 1]")]
Step = Annotated[int | None, _text("BINS", "From one window to the next.  [default: the window]")]
Times = Annotated[str | None, _text("KEY_OR_FILE", "The time of each bin.")]
TimeRange = Annotated[
    tuple[float, float] | None,
    _text("START STOP", "Use only this stretch of time. For spike times, seconds after --align."),
]
UnitGroups = Annotated[
    str | None, _text("KEY_OR_FILE", "Analyse each group of units, such as an area, at equal size.")
]
SplitBy = Annotated[
    str | None, _text("KEY_OR_FILE", "Analyse each condition of the rows, at equal size.")
]
PseudoPopulation = Annotated[
    bool,
    typer.Option("--pseudo-population", help="Merge the files' units, pairing trials by class."),
]
Unpaired = Annotated[
    bool,
    typer.Option("--unpaired", help="The files have different trials: cut them to equal size."),
]
Zscore = Annotated[bool, typer.Option("--zscore", help="Give each feature mean 0 and variance 1.")]
DropNan = Annotated[str | None, _text("rows|features", "Drop those that hold NaN or infinity.")]
Trials = Annotated[str | None, _text("TABLE", "NWB: the table of trials.  [default: trials]")]
Align = Annotated[str | None, _text("COLUMN", "NWB: a trial's time zero.  [default: start_time]")]
BinWidth = Annotated[float | None, _text("SECONDS", "NWB: count spikes over time, in such bins.")]
Header = Annotated[
    bool | None,
    typer.Option("--header/--no-header", help="CSV: whether it has one.", show_default=False),
]
Decimal = Annotated[str | None, _text(".|,", "CSV: the decimal mark.")]
SimilarLabels = Annotated[str | None, _text("merge|keep", "CSV: labels such as Face and face.")]
Encoding = Annotated[str | None, _text("NAME", "CSV: the text encoding.  [default: utf-8]")]
