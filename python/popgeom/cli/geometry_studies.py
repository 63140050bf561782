"""popgeom study balls and neural."""

from pathlib import Path
from typing import Annotated, Any

import typer

from popgeom.cli import inputs
from popgeom.cli.common import Json, Seed, Threads, show
from popgeom.cli.network_studies import Bfloat16, Checkpoint, Layers, Model, Transform
from popgeom.cli.report import Out, write
from popgeom.cli.train import Device


def balls(
    out: Out = None,
    radius: Annotated[list[float] | None, typer.Option(help="Of exact balls. Repeatable.")] = None,
    dimension: Annotated[list[int] | None, typer.Option(help="Likewise.")] = None,
    kappa: Annotated[list[float] | None, typer.Option(help="The margin, likewise.")] = None,
    per_class: Annotated[
        list[int] | None, typer.Option(metavar="M", help="Points on each sampled ball, likewise.")
    ] = None,
    classes: Annotated[int | None, typer.Option(metavar="P", help="Balls at a time.")] = None,
    seed: Seed = 0,
    threads: Threads = None,
    as_json: Json = False,
) -> None:
    """The theory of balls against simulation, and against sampled points (Chung et al.)."""
    from popgeom import studies

    flags: dict[str, Any] = {"radii": radius, "dimensions": dimension, "margins": kappa}
    flags |= {"sizes": per_class, "classes": classes}
    given = {name: value for name, value in flags.items() if value is not None}
    result = studies.balls(**given, seed=seed, threads=threads)
    show(result, as_json)
    write(result, out)


def neural(
    recording: Annotated[str, typer.Argument(metavar="FILE", help="Any that analyze reads.")],
    data: inputs.Data = None,
    labels: inputs.LabelSource = None,
    out: Out = None,
    onset: Annotated[float, typer.Option(help="The time at which the response may start.")] = 0,
    images: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Set a network's layers beside it, on these images."),
    ] = None,
    image_sets: Annotated[int, typer.Option(help="Draws of classes and images.")] = 5,
    model: Model = "microsoft/resnet-50",
    checkpoint: Checkpoint = None,
    transform: Transform = None,
    layers: Layers = None,
    bfloat16: Bfloat16 = False,
    time_axis: inputs.TimeAxis = None,
    window: inputs.Window = None,
    step: inputs.Step = None,
    times: inputs.Times = None,
    time_range: inputs.TimeRange = None,
    rows: inputs.Rows = None,
    units: inputs.Units = None,
    unit_groups: inputs.UnitGroups = None,
    zscore: inputs.Zscore = False,
    drop_nan: inputs.DropNan = None,
    trials: inputs.Trials = None,
    align: inputs.Align = None,
    bin_width: inputs.BinWidth = None,
    seed: Seed = 0,
    device: Device = None,
    threads: Threads = None,
    as_json: Json = False,
) -> None:
    """Manifolds in a recording: over time, by area, and beside a network's layers."""
    layout = inputs.layout_among(locals())
    from popgeom import studies

    result = studies.neural(
        recording,
        labels,
        onset=onset,
        images=images,
        model=model,
        checkpoint=checkpoint,
        transform=transform,
        layers=[layer.strip() for layer in layers.split(",")] if layers else None,
        image_sets=image_sets,
        bfloat16=bfloat16,
        work=out and out.expanduser(),
        seed=seed,
        device=device,
        threads=threads,
        **layout,
    )
    show(result, as_json)
    write(result, out)
