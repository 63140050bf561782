"""popgeom contrast."""

from typing import Annotated

import typer

from popgeom.cli import inputs
from popgeom.cli.common import Json, Seed, Threads, show
from popgeom.cli.report import Out, write


def contrast(
    files: Annotated[
        list[str],
        typer.Argument(metavar="FILE...", help="Side a: a file or FILE:KEY for each recording."),
    ],
    against: Annotated[
        list[str] | None, typer.Option(metavar="FILE", help="Side b. Repeat it for each recording.")
    ] = None,
    between: Annotated[
        tuple[str, str] | None,
        typer.Option(metavar="A B", help="In place of --against: two groups or conditions."),
    ] = None,
    paired: Annotated[
        bool, typer.Option("--paired", help="The sides hold the same trials, or the same animals.")
    ] = False,
    data: inputs.Data = None,
    labels: inputs.LabelSource = None,
    as_json: Json = False,
    out: Out = None,
    seed: Seed = 0,
    threads: Threads = None,
    time_axis: inputs.TimeAxis = None,
    window: inputs.Window = None,
    step: inputs.Step = None,
    times: inputs.Times = None,
    time_range: inputs.TimeRange = None,
    unit_groups: inputs.UnitGroups = None,
    split_by: inputs.SplitBy = None,
    zscore: inputs.Zscore = False,
) -> None:
    """Test whether two conditions, areas or layers differ in capacity, radius and dimension."""
    layout = inputs.layout_among(locals())
    import popgeom as pg

    result = pg.contrast(
        files, against, labels, between=between, paired=paired, seed=seed, threads=threads, **layout
    )
    show(result, as_json)
    write(result, out)
