"""popgeom analyze."""

from typing import Annotated, Any

import typer

from popgeom.cli import inputs
from popgeom.cli.common import Json, Seed, Threads, show
from popgeom.cli.report import Out, write


def analyze(
    files: Annotated[
        list[str],
        typer.Argument(metavar="FILE...", help="Files or folders. FILE:KEY is one array."),
    ],
    data: inputs.Data = None,
    labels: inputs.LabelSources = None,
    as_json: Json = False,
    out: Out = None,
    samples_per_class: Annotated[
        int | None, typer.Option(metavar="M", help="Cut every class to at most this many rows.")
    ] = None,
    also: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME,...",
            help="Costlier measures to add: simulated, intervals, permutation, joint-geometry, "
            "capacity-by-size, global-dimension, few-shot, one-versus-rest, pairwise, or all.",
        ),
    ] = None,
    shuffled: Annotated[
        bool | None,
        typer.Option(
            "--shuffled/--no-shuffled", help="The control on permuted labels, on by default."
        ),
    ] = None,
    precision: Annotated[
        float | None, typer.Option(help="Joint capacity's Monte Carlo error, as a share of it.")
    ] = None,
    kappa: Annotated[float | None, typer.Option(help="The mean-field margin.")] = None,
    draws: Annotated[int | None, typer.Option(help="Mean-field draws for each class.")] = None,
    rank: Annotated[
        str, typer.Option(metavar="K|auto", help="Shared directions that mean-field removes.")
    ] = "auto",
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
    unit_groups: inputs.UnitGroups = None,
    split_by: inputs.SplitBy = None,
    pseudo_population: inputs.PseudoPopulation = False,
    unpaired: inputs.Unpaired = False,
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
    """Capacity, radius, dimension and correlation of the classes in each representation."""
    layout = inputs.layout_among(locals())
    import popgeom as pg

    # What is not given takes the library's default.
    options: dict[str, Any] = {
        "samples_per_class": samples_per_class,
        "also": also,
        "shuffled": shuffled,
        "precision": precision,
        "kappa": kappa,
        "draws": draws,
        "rank": int(rank) if rank.isdecimal() else rank,
    }
    given = {name: value for name, value in options.items() if value is not None}
    if labels and len(labels) not in (1, len(files)):
        raise ValueError("give --labels once, or once for each file")
    sources = labels[0] if labels and len(labels) == 1 else labels or None
    result = pg.analyze(files, sources, seed=seed, threads=threads, **given, **layout)
    show(result, as_json)
    write(result, out)
