"""popgeom study vision, speech, language and memorization."""

from pathlib import Path
from typing import Annotated, Any

import typer

from popgeom.cli.common import Json, Seed, Threads, show
from popgeom.cli.report import Out, write
from popgeom.cli.train import Device, print_epoch


def _flag(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text)


Model = Annotated[str, _flag("NAME", "A Hugging Face name, a folder, or package.module:factory.")]
Checkpoint = Annotated[Path | None, _flag("FILE", "Weights to load into the model.")]
Transform = Annotated[
    str | None, _flag("MODULE:NAME", "From one stimulus to one input, for your own model.")
]
Layers = Annotated[str | None, _flag("NAMES", "As 'input,layer1.*'. By default, every block.")]
Classes = Annotated[int, _flag("P", "At most so many classes, drawn at random.")]
PerClass = Annotated[int, _flag("M", "So many examples of each.")]
Project = Annotated[int, _flag("N", "Project wider layers at random to N. 0 keeps them whole.")]
Bfloat16 = Annotated[
    bool,
    typer.Option("--bfloat16", help="The network's products in bfloat16, which can be quicker."),
]


def _run(name: str, flags: dict[str, Any], **more: Any) -> None:
    """`flags` are a command's arguments. Its finished cells are kept beside the report."""
    from popgeom import studies

    out, as_json = flags.pop("out"), flags.pop("as_json")
    if flags["layers"]:
        flags["layers"] = [layer.strip() for layer in flags["layers"].split(",")]
    if flags.get("project") == 0:
        flags["project"] = None
    result = getattr(studies, name)(**flags | more, work=out and out.expanduser())
    show(result, as_json)
    write(result, out)


def vision(
    data: Annotated[Path, typer.Argument(help="One subfolder a class, or a CSV manifest.")],
    model: Model = "microsoft/resnet-50",
    out: Out = None,
    pattern: Annotated[str | None, _flag("TEXT", "Classes from names, as '{object}-*'.")] = None,
    labels: Annotated[str | None, _flag("SET", "The label set, if there are several.")] = None,
    classes: Classes = 50,
    per_class: PerClass = 40,
    layers: Layers = None,
    project: Project = 5000,
    detail: Annotated[
        bool, typer.Option(help="Also simulate, and measure each operation, on fewer images.")
    ] = True,
    checkpoint: Checkpoint = None,
    transform: Transform = None,
    bfloat16: Bfloat16 = False,
    seed: Seed = 0,
    device: Device = None,
    threads: Threads = None,
    as_json: Json = False,
) -> None:
    """Object manifolds through a vision network, trained and untrained (Cohen et al.)."""
    _run("vision", dict(locals()))


def speech(
    sentences: Annotated[
        Path | None, typer.Argument(help="One subfolder a speaker, with .wrd and .phn alignments.")
    ] = None,
    model: Model = "facebook/wav2vec2-base-960h",
    out: Out = None,
    treebank: Annotated[Path | None, _flag("FILE", "CoNLL-U, to look up parts of speech.")] = None,
    isolated: Annotated[Path | None, _flag("DIR", "Recordings of one word each.")] = None,
    pattern: Annotated[str, _flag("TEXT", "How those are named.")] = "{word}_{speaker}_*",
    classes: Classes = 50,
    per_class: PerClass = 16,
    isolated_per_class: Annotated[int, _flag("M", "Likewise, of the isolated words.")] = 40,
    epochs: Annotated[int, _flag("N", "Of the recurrent network's training.")] = 25,
    layers: Layers = None,
    checkpoint: Checkpoint = None,
    transform: Transform = None,
    rate: Annotated[int | None, _flag("HZ", "The sampling rate that your own model takes.")] = None,
    bfloat16: Bfloat16 = False,
    seed: Seed = 0,
    device: Device = None,
    threads: Threads = None,
    as_json: Json = False,
) -> None:
    """Phonemes, words and speakers through speech networks (Stephenson et al.)."""
    _run("speech", dict(locals()))


def language(
    treebank: Annotated[Path, typer.Argument(help="A CoNLL-U file.")],
    model: Model = "google-bert/bert-base-cased",
    out: Out = None,
    entities: Annotated[list[Path] | None, _flag("FILE", "IOB2 text. May be repeated.")] = None,
    semtags: Annotated[Path | None, _flag("FILE", "Text with a column of semantic tags.")] = None,
    semtag_column: Annotated[int, _flag("N", "That column, from 1.")] = 4,
    classes: Classes = 25,
    per_class: PerClass = 50,
    layers: Layers = None,
    checkpoint: Checkpoint = None,
    transform: Transform = None,
    bfloat16: Bfloat16 = False,
    seed: Seed = 0,
    device: Device = None,
    threads: Threads = None,
    as_json: Json = False,
) -> None:
    """Words and their grammar through a masked language model (Mamou et al.)."""
    _run("language", dict(locals()), entities=entities or ())


def memorization(
    data: Annotated[Path, typer.Argument(help="train/ and val/ or test/, one subfolder a class.")],
    model: Annotated[
        str, _flag("NAME", "small (32 px) or alexnet; with --checkpoints, also your own.")
    ] = "small",
    out: Out = None,
    checkpoints: Annotated[
        str | None, _flag("GLOB", "Your weights, one file an epoch. By default one is trained.")
    ] = None,
    given: Annotated[
        Path | None, _flag("CSV", "With --checkpoints: each training file and its given label.")
    ] = None,
    train_classes: Annotated[int, _flag("N", "Train on at most so many classes.")] = 50,
    epochs: Annotated[int, _flag("N", "Of training.")] = 30,
    classes: Classes = 25,
    per_class: PerClass = 20,
    layers: Layers = None,
    project: Project = 5000,
    transform: Transform = None,
    seed: Seed = 0,
    device: Device = None,
    threads: Threads = None,
    as_json: Json = False,
) -> None:
    """Where and when a network memorises wrong labels (Stephenson et al.)."""
    _run("memorization", dict(locals()), on_epoch=print_epoch)


COMMANDS = (vision, speech, language, memorization)
