"""popgeom extract: a network's activations for labelled images, sounds or words."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from popgeom.cli.common import Json, Seed, Threads
from popgeom.cli.train import Device

if TYPE_CHECKING:
    from popgeom.activations import Activations


def _flag(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text)


def extract(
    data: Annotated[
        Path,
        typer.Argument(help="A folder of images or sounds, a CSV manifest, or CoNLL(-U) text."),
    ],
    model: Annotated[
        str, _flag("NAME", "A Hugging Face name, a folder, or package.module:factory.")
    ],
    out: Annotated[
        Path | None, _flag("DIR", "Where to keep the activations. Repeat the command to resume.")
    ] = None,
    layers: Annotated[
        list[str] | None, _flag("NAMES", "As 'input,layer1.*,:ReLU'. By default, every block.")
    ] = None,
    list_layers: Annotated[
        bool, typer.Option("--list-layers", help="Only list the model's layers.")
    ] = False,
    checkpoint: Annotated[
        str | None, _flag("GLOB", "Weights to load. A pattern gives a subfolder for each match.")
    ] = None,
    random_weights: Annotated[
        bool, typer.Option("--random-weights", help="The model as it is before training.")
    ] = False,
    transform: Annotated[
        str | None, _flag("MODULE:NAME", "From one stimulus to one input, for your own model.")
    ] = None,
    passes: Annotated[int | None, _flag("N", "Of a feedback network. All are captured.")] = None,
    pattern: Annotated[
        str | None, _flag("TEXT", "Labels from file names, as '{digit}_{speaker}_*'.")
    ] = None,
    manifest: Annotated[
        Path | None, _flag("CSV", "A column named file, and one for each label set.")
    ] = None,
    segments: Annotated[
        list[str] | None, _flag("word,phone", "Cut sounds by their .wrd or .phn alignments.")
    ] = None,
    rate: Annotated[int | None, _flag("HZ", "The sampling rate that your own model takes.")] = None,
    column: Annotated[
        list[str] | None, _flag("NAME=N", "A label set from column N of the text, from 1.")
    ] = None,
    word_column: Annotated[int | None, _flag("N", "The text's column of words.")] = None,
    joiner: Annotated[str | None, _flag("CHAR", "Stands for a space inside a word.")] = None,
    masked: Annotated[
        bool, typer.Option("--masked", help="Hide each word from the model.")
    ] = False,
    labels: Annotated[list[str] | None, _flag("SETS", "The label sets to sample by.")] = None,
    classes: Annotated[int | None, _flag("P", "Draw so many classes.")] = None,
    per_class: Annotated[int | None, _flag("M", "Draw so many examples of each.")] = None,
    at_least: Annotated[
        int | None, _flag("N", "Classes with fewer examples take no part. By default M.")
    ] = None,
    commonest: Annotated[
        bool, typer.Option("--commonest", help="Take the P largest classes, not a draw.")
    ] = False,
    store: Annotated[
        str, _flag("features|gram", "gram keeps only the inner products of wide layers.")
    ] = "features",
    pool: Annotated[
        str | None, _flag("HOW", "mean, max, a size, first, middle, last or whole.")
    ] = None,
    steps: Annotated[
        str | None, _flag("all|N", "Each step in time, or N evenly spaced, as a layer.")
    ] = None,
    project: Annotated[int | None, _flag("N", "Project wider layers at random to N.")] = None,
    batch_size: Annotated[int, typer.Option(help="Inputs at a time.")] = 32,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace other activations in --out.")
    ] = False,
    device: Device = None,
    seed: Seed = 0,
    threads: Threads = None,
    as_json: Json = False,
) -> None:
    """Store a network's activations for labelled images, sounds or words."""
    if out is None and not list_layers:
        raise ValueError("give --out DIR for the activations")
    if steps is not None and steps != "all" and not steps.isdecimal():
        raise ValueError(f"--steps can be all or a number, not {steps}")
    from popgeom import nets

    stimuli = nets.open_stimuli(
        data,
        pattern=pattern,
        manifest=manifest,
        segments=_listed(segments),
        rate=rate,
        columns=_columns(_listed(column)),
        word_column=word_column,
        joiner=joiner,
    )
    if masked:
        if not isinstance(stimuli, nets.Words):
            raise ValueError("--masked is for text")
        stimuli = stimuli.masked()
    if labels or (classes, per_class, at_least) != (None, None, None):
        stimuli = stimuli.sample(
            _listed(labels), classes, per_class, at_least=at_least, commonest=commonest, seed=seed
        )
    if list_layers:
        _show_layers(nets.list_layers(model, stimuli, transform=transform), as_json)
        return
    options: dict[str, Any] = {
        "out": out,
        "store": store,
        "pool": int(pool) if pool and pool.isdecimal() else pool,
        "steps": steps == "all" or int(steps or 0) or False,
        "project": project,
        "transform": transform,
        "random_weights": random_weights,
        "passes": passes,
        "batch_size": batch_size,
        "overwrite": overwrite,
        "device": device,
        "seed": seed,
        "threads": threads,
    }
    names = _listed(layers)
    if checkpoint is not None and not Path(checkpoint).exists():
        runs = [
            run for _, run in nets.extract_checkpoints(model, checkpoint, stimuli, names, **options)
        ]
    else:
        runs = [nets.extract(model, stimuli, names, checkpoint=checkpoint, **options)]
    _show_runs(runs, as_json)


def _listed(values: list[str] | None) -> list[str] | None:
    """A flag that was repeated, or given a list with commas."""
    return [item.strip() for value in values for item in value.split(",")] if values else None


def _columns(given: list[str] | None) -> dict[str, int] | None:
    pairs = [text.partition("=") for text in given or ()]
    if not all(name and number.isdecimal() for name, _, number in pairs):
        raise ValueError("--column takes a name and a column's number, as semtag=4")
    return {name: int(number) for name, _, number in pairs} or None


def _show_layers(layers: list[tuple[str, str, tuple[int, ...], bool]], as_json: bool) -> None:
    from popgeom.results.text import table

    header = ("layer", "type", "shape", "default")
    if as_json:
        print(json.dumps({"layers": [dict(zip(header, row, strict=True)) for row in layers]}))
        return
    rows = [(n, kind, " × ".join(map(str, shape)), "yes" * on) for n, kind, shape, on in layers]
    print(table([header, *rows]))


def _show_runs(runs: list["Activations"], as_json: bool) -> None:
    from popgeom.results.text import printable

    first = runs[0]
    for note in first.notes:
        print(printable(note), file=sys.stderr)
    folders = [str(run.folder) for run in runs]
    if not as_json:
        print(first, "", *(f"Activations: {printable(folder)}" for folder in folders), sep="\n")
        return
    layers = [{"name": n, "type": k, "features": first.shape(n)[1]} for n, k in first.kinds.items()]
    described = {"rows": len(first.rows), "layers": layers, "label_sets": list(first.label_sets)}
    print(json.dumps({"folders": folders, **described}))
