"""popgeom extract: a network's activations for labelled images, sounds, words or sentences."""

import json
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any
from urllib.parse import quote

import typer

from popgeom._base.network_options import (
    EXTRACTION,
    GLOSSARY,
    OPENING,
    PRESENTING,
    SAMPLING,
    STORAGE,
)
from popgeom._base.options import RUN, Option, taken
from popgeom._base.text import printable, table
from popgeom.cli.common import Json, claimed, flag, given, listed, with_flags, write

if TYPE_CHECKING:
    from popgeom.io.activations import Activations
    from popgeom.measures.analysis.result import Analysis


_CHECKPOINT = Option(
    "A file of weights to load into the model. A pattern such as 'run/epoch*.pt' gives a subfolder "
    "for each match.",
    str,
    "GLOB",
)
_STORE = STORAGE["store"]._replace(default="features with --out, or else gram")
_FOR_LISTING = ("random_weights", "passes", "transform", "device", "threads")


@with_flags(
    {
        **STORAGE,
        **EXTRACTION,
        "checkpoint": _CHECKPOINT,
        "store": _STORE,
        **OPENING,
        **PRESENTING,
        **SAMPLING,
        **RUN,
    }
)
def extract(
    data: Annotated[
        Path,
        typer.Argument(
            help="A folder of images or sounds, a CSV table that lists such files, a CSV or JSON "
            "Lines table of sentences, or CoNLL(-U) text."
        ),
    ],
    model: Annotated[str, flag("NAME", GLOSSARY["model"].help)],
    report: Annotated[
        Path | None, flag("DIR", "Analyse the layers, and write the report into this folder.")
    ] = None,
    list_layers: Annotated[
        bool, typer.Option("--list-layers", help="List the model's layers, and extract nothing.")
    ] = False,
    labels: Annotated[
        list[str] | None,
        flag(
            "SETS",
            "The labels that define the classes: a column's name, or another set's, such as "
            "folder or upos. Several, with commas, each get a report.",
        ),
    ] = None,
    as_json: Json = False,
    **flags: Any,
) -> None:
    """Run a network on labelled images, sounds or text; store or analyse its layers."""
    options, labels = given(flags), listed(labels)
    if "out" not in options and report is None and not list_layers:
        raise ValueError("give --out DIR for the activations, --report DIR for a report, or both")
    options |= {"steps": _steps(options.get("steps", "0")), "pool": _pools(options.get("pool"))}
    options.setdefault("store", "features" if "out" in options else "gram")
    import popgeom as pg
    from popgeom import nets
    from popgeom._base.label_sets import choose_set
    from popgeom.nets.extraction.models import find_checkpoints

    stimuli, checkpoint = _stimuli(data, labels, options), options.pop("checkpoint", None)
    if list_layers:
        weights = checkpoint and find_checkpoints(checkpoint)[0]
        same = {name: options[name] for name in _FOR_LISTING if name in options}
        _show_layers(nets.list_layers(model, stimuli, checkpoint=weights, **same), as_json)
        return
    sets: list[str] = []
    if report is not None:
        sets = labels or [choose_set(stimuli.label_sets, stimuli.label)]
        claimed(report)
    runs: Iterable[tuple[str, Activations]]
    if checkpoint is not None and not Path(checkpoint).exists():
        runs = nets.extract_checkpoints(model, checkpoint, stimuli, **options)
    else:
        runs = [("", nets.extract(model, stimuli, checkpoint=checkpoint, **options))]
    described, shared = [], {name: options[name] for name in RUN if name in options}
    for name, run in runs:
        with run:
            results = {label: pg.analyze(run, label, **shared) for label in sets}
        for label, result in results.items():
            write(result, Path(report or "", name, _as_folder(label) if len(sets) > 1 else ""))
        described.append(_described(name, run, results))
        if not as_json:
            _show_run(run, results)
    if as_json:
        print(json.dumps({"runs": described}, allow_nan=False))


def _stimuli(data: Path, labels: list[str] | None, options: dict[str, Any]) -> Any:
    """Removes the options that it uses."""
    from popgeom.nets.stimuli.opening import open_stimuli, presented

    opening, prompt, sample = (taken(options, one) for one in (OPENING, PRESENTING, SAMPLING))
    opening["columns"] = _columns(opening.get("columns"))
    prompt["template"] = _templates(prompt.get("template"))
    stimuli = presented(open_stimuli(data, **opening), **prompt)
    if sample["commonest"] and "classes" not in sample:
        raise ValueError("--commonest needs --classes")
    if labels or sample.keys() - {"commonest"}:
        return stimuli.sample(labels, **sample, seed=options.get("seed", 0))
    return stimuli


def _steps(text: str) -> bool | int:
    if text != "all" and not text.isdecimal():
        raise ValueError(f"--steps can be all or a number, not {text}")
    return text == "all" or int(text) or False


def _pools(words: list[str] | None) -> list[str | int] | None:
    return [int(how) if how.isdecimal() else how for how in words or ()] or None


def _columns(words: list[str] | None) -> dict[str, int] | None:
    pairs = [text.partition("=") for text in words or ()]
    if not all(name and number.isdecimal() for name, _, number in pairs):
        raise ValueError("--column takes a name and a column's number, as semtag=4")
    return {name: int(number) for name, _, number in pairs} or None


def _templates(words: list[str] | None) -> str | dict[str, str] | None:
    if not words or len(words) == 1:
        return words[0] if words else None
    named = {name: template for name, _, template in (text.partition("=") for text in words)}
    if len(named) < len(words) or not all(named.values()):
        raise ValueError(
            "several templates each need a name of their own, as in --template 'plain={text}' "
            "--template 'asked=Name the topic: {text}'"
        )
    return named


def _show_layers(layers: list[tuple[str, str, tuple[int, ...], bool]], as_json: bool) -> None:
    header = ("layer", "type", "shape", "default")
    if as_json:
        print(json.dumps({"layers": [dict(zip(header, row, strict=True)) for row in layers]}))
        return
    rows = [(n, kind, " × ".join(map(str, shape)), "yes" * on) for n, kind, shape, on in layers]
    print(table([header, *rows]))


def _as_folder(label: str) -> str:
    """A label set's name is the user's text, which must not lead out of the report's folder."""
    return quote(label, safe=" ").replace(".", "%2E")


def _described(name: str, run: "Activations", results: dict[str, "Analysis"]) -> dict[str, Any]:
    return {
        "checkpoint": name or None,
        "folder": None if run.scratch else str(run.folder),
        "rows": len(run.rows),
        "layers": [
            {"name": n, "type": k, "features": run.shape(n)[1]} for n, k in run.kinds.items()
        ],
        "label_sets": list(run.label_sets),
        "notes": run.notes,
        "analyses": {label: result.to_dict() for label, result in results.items()},
    }


def _show_run(run: "Activations", results: dict[str, "Analysis"]) -> None:
    for label, result in results.items():
        print(printable(f"{run.model}, by {label}"), result.summary(), "", sep="\n")
    if not results:
        print(run, *map(printable, run.notes), sep="\n")
    if run.scratch is None:
        print("Activations:", printable(run.folder), file=sys.stderr)
