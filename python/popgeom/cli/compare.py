"""popgeom compare."""

from typing import Annotated, Any

import typer

from popgeom.cli import inputs
from popgeom.cli.common import Json, Seed, Threads, show
from popgeom.cli.report import Out, write


def compare(
    files: Annotated[
        list[str],
        typer.Argument(
            metavar="BEFORE AFTER...",
            help="Files with the same rows. FILE:KEY is one array. The first is the baseline.",
        ),
    ],
    data: inputs.Data = None,
    labels: inputs.LabelSource = None,
    as_json: Json = False,
    out: Out = None,
    k: Annotated[
        int | None, typer.Option("--k", "-k", help="The longest list of neighbours.")
    ] = None,
    distance: Annotated[
        str | None, typer.Option(metavar="cosine|euclidean", help="Cosine, unless given.")
    ] = None,
    folds: Annotated[int | None, typer.Option(help="Folds of local against global.")] = None,
    permutations: Annotated[int | None, typer.Option(help="Permutations for RSA's p.")] = None,
    capacity: Annotated[
        bool | None,
        typer.Option(
            "--capacity/--no-capacity",
            help="The change in capacity, radius and dimension, on by default.",
        ),
    ] = None,
    samples_per_class: Annotated[
        int | None, typer.Option(metavar="M", help="For capacity, cut each class to this size.")
    ] = None,
    seed: Seed = 0,
    threads: Threads = None,
    time_axis: inputs.TimeAxis = None,
    window: inputs.Window = None,
    step: inputs.Step = None,
    times: inputs.Times = None,
    time_range: inputs.TimeRange = None,
    flatten: inputs.Flatten = False,
    transpose: inputs.Transpose = False,
    class_axis: inputs.ClassAxis = None,
    rows: inputs.Rows = None,
    units: inputs.Units = None,
    zscore: inputs.Zscore = False,
    drop_nan: inputs.DropNan = None,
    trials: inputs.Trials = None,
    align: inputs.Align = None,
    bin_width: inputs.BinWidth = None,
    header: inputs.Header = None,
    decimal: inputs.Decimal = None,
    similar_labels: inputs.SimilarLabels = None,
    encoding: inputs.Encoding = None,
) -> None:
    """What changed between representations of the same stimuli: passes, layers or epochs."""
    layout = inputs.layout_among(locals())
    import popgeom as pg

    # What is not given takes the library's default.
    options: dict[str, Any] = {
        "k": k,
        "distance": distance,
        "folds": folds,
        "permutations": permutations,
        "capacity": capacity,
        "samples_per_class": samples_per_class,
    }
    given = {name: value for name, value in options.items() if value is not None}
    sequence = pg.compare_sequence(files, labels, seed=seed, threads=threads, **given, **layout)
    result = sequence if len(sequence.comparisons) > 1 else sequence.comparisons[0]
    show(result, as_json)
    write(result, out)
