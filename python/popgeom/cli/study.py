"""popgeom study: rerun a published finding. Each study is a subcommand."""

from pathlib import Path
from typing import Annotated, Any

import typer

from popgeom import studies
from popgeom._base.options import Options
from popgeom.cli.common import RESULT, LabelSource, print_epoch, run, with_flags
from popgeom.io.layouts.options import LAYOUT
from popgeom.studies import options

study = typer.Typer(no_args_is_help=True, help="Rerun a published finding, claim by claim.")
_NOT_FOR_NEURAL = ("split_by", "pseudo_population", "unpaired")


def _argument(table: Options) -> Any:
    """A table's first entry is its command's argument."""
    return typer.Argument(help=next(iter(table.values())).help)


def _work(flags: dict[str, Any], *inside: str) -> Path | None:
    """A study's finished parts are kept beside its report."""
    return flags["out"] and Path(flags["out"], *inside).expanduser()


@study.command()
@with_flags({**RESULT, **options.FEEDBACK})
def feedback(data: Annotated[Path, _argument(options.FEEDBACK)], **flags: Any) -> None:
    """What feedback does to class geometry, accuracy and capacity (Luo, Alvarez and Konkle)."""
    run(studies.feedback, data, runs=_work(flags, "networks"), on_epoch=print_epoch, **flags)


@study.command()
@with_flags({**RESULT, **options.VISION, **options.SETTINGS})
def vision(data: Annotated[Path, _argument(options.VISION)], **flags: Any) -> None:
    """Object manifolds through a vision network, trained and untrained (Cohen et al.)."""
    run(studies.vision, data, work=_work(flags), **flags)


@study.command()
@with_flags({**RESULT, **options.SPEECH, **options.SETTINGS})
def speech(
    sentences: Annotated[Path | None, _argument(options.SPEECH)] = None, **flags: Any
) -> None:
    """Phonemes, words and speakers through speech networks (Stephenson et al.)."""
    run(studies.speech, sentences, work=_work(flags), **flags)


@study.command()
@with_flags({**RESULT, **options.LANGUAGE, **options.SETTINGS})
def language(treebank: Annotated[Path, _argument(options.LANGUAGE)], **flags: Any) -> None:
    """Words and their grammar through a masked language model (Mamou et al.)."""
    run(studies.language, treebank, work=_work(flags), **flags)


@study.command()
@with_flags({**RESULT, **options.MEMORIZATION, **options.FOR_EPOCHS})
def memorization(data: Annotated[Path, _argument(options.MEMORIZATION)], **flags: Any) -> None:
    """Where and when a network memorises wrong labels (Stephenson et al.)."""
    run(studies.memorization, data, work=_work(flags), on_epoch=print_epoch, **flags)


@study.command()
@with_flags({**RESULT, **options.BALLS})
def balls(**flags: Any) -> None:
    """The theory of balls against simulation, and against sampled points (Chung et al.)."""
    run(studies.balls, **flags)


@study.command()
@with_flags({**RESULT, **options.NEURAL, **options.SETTINGS, **LAYOUT}, *_NOT_FOR_NEURAL)
def neural(
    recording: Annotated[str, _argument(options.NEURAL)], labels: LabelSource = None, **flags: Any
) -> None:
    """Manifolds in a recording: over time, by area, and beside a network's layers."""
    run(studies.neural, recording, labels, work=_work(flags), **flags)
