"""From tables of options to flags, and how a command prints its result and writes its report."""

import inspect
import json
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar, get_args

import typer

from popgeom._base.options import RUN, Option, Options, flag_words
from popgeom._base.text import printable

if TYPE_CHECKING:
    from popgeom.report.result import Result

Command = TypeVar("Command", bound=Callable[..., None])

_SHORT = {"k": "-k"}
_NUMBERS_OR_WORDS = ("rank", "samples_per_class")
_WITH_COMMAS = ("layers", "pool", "segments", "columns")


def flag(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text)


def _annotation(name: str, option: Option) -> Any:
    [long] = flag_words(option.flag or name)
    names = [f"{long}/--no-{long[2:]}" if option.kind == bool | None else long]
    names += [_SHORT[name]] if name in _SHORT else []
    default = option.default.strip('"') or False
    details = typer.Option(*names, metavar=option.metavar, help=option.help, show_default=default)
    return Annotated[option.kind if option.kind is bool else option.kind | None, details]


def claimed(out: Path | None) -> Path | None:
    """Comes before the work, so that a bad folder for the report costs no computation."""
    if out is not None:
        from popgeom.report.folder import claim

        claim(out)
    return out


Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON, and nothing else.")]
Out = Annotated[
    Path | None,
    typer.Option(
        metavar="DIR",
        help="Write a report here: a page, figures, tables and result.json.",
        callback=claimed,
    ),
]
_LABELS = "The labels: a key, a column, a file or FILE:KEY."
LabelSource = Annotated[str | None, flag("KEY_OR_FILE", _LABELS)]
LabelSources = Annotated[
    list[str] | None, flag("KEY_OR_FILE", f"{_LABELS} Once, or for each file.")
]
Threads = Annotated[
    int | None, typer.Option(help=RUN["threads"].help, show_default=RUN["threads"].default)
]
# What every command that gives a result takes, and `run` sees to.
RESULT: Mapping[str, Any] = {"out": Out, "as_json": Json, **RUN}


def with_flags(flags: Options | Mapping[str, Any], *but: str) -> Callable[[Command], Command]:
    """Adds flags, each an Option or an annotation, which reach the command as its ** keywords."""

    def attach(command: Command) -> Command:
        parameters = inspect.signature(command).parameters.values()
        own = [one for one in parameters if one.kind != one.VAR_KEYWORD]
        for name, entry in flags.items():
            if name not in but and not (isinstance(entry, Option) and entry.kind is None):
                annotation = _annotation(name, entry) if isinstance(entry, Option) else entry
                default = False if get_args(annotation)[0] is bool else None
                kind = inspect.Parameter.KEYWORD_ONLY
                own.append(inspect.Parameter(name, kind, default=default, annotation=annotation))
        command.__signature__ = inspect.Signature(own)  # type: ignore[attr-defined]
        return command

    return attach


def given(flags: Mapping[str, Any]) -> dict[str, Any]:
    """What was left out takes the library's default."""
    return {name: _parsed(name, value) for name, value in flags.items() if value is not None}


def _parsed(name: str, value: Any) -> Any:
    if name in _WITH_COMMAS:
        return listed(value)
    return int(value) if name in _NUMBERS_OR_WORDS and value.isdecimal() else value


def listed(values: list[str] | None) -> list[str] | None:
    """A flag that was repeated, or given a list with commas."""
    return [item.strip() for value in values for item in value.split(",")] if values else None


def run(function: Callable[..., "Result"], *arguments: Any, **flags: Any) -> None:
    """Calls the function with the flags that were given, those of RESULT among them."""
    out, as_json = flags.pop("out"), flags.pop("as_json")
    result = function(*arguments, **given(flags))
    show(result, as_json)
    write(result, out)


def show(result: "Result", as_json: bool) -> None:
    print(json.dumps(result.to_dict(), allow_nan=False) if as_json else result.summary())


def print_epoch(record: dict[str, Any]) -> None:
    line = "epoch {epoch}: loss {loss:.3f}, training accuracy {train_accuracy:.1%}".format(**record)
    if "test_accuracy" in record:
        line += ", held-out by pass " + ", ".join(f"{a:.1%}" for a in record["test_accuracy"])
    print(line, file=sys.stderr, flush=True)


def write(result: "Result", out: Path | None) -> None:
    """Says where on standard error, which leaves standard output to the result."""
    if out is not None:
        print("Report:", printable(result.report(out)), file=sys.stderr)
