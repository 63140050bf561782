"""The command line. A command imports what it needs inside its function, to keep --help quick."""

import io
import sys
from contextlib import suppress
from typing import Annotated

import typer

import popgeom
from popgeom._base.options import naming_options_as
from popgeom._base.text import printable
from popgeom.cli import measures
from popgeom.cli.demo import demo
from popgeom.cli.extract import extract
from popgeom.cli.inspect import inspect
from popgeom.cli.report import report
from popgeom.cli.study import study
from popgeom.cli.sweep import sweep
from popgeom.cli.train import train

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (demo, *measures.COMMANDS, inspect, report, extract, train, sweep):
    app.command()(command)
app.add_typer(study, name="study")


def _print_version(wanted: bool) -> None:
    if wanted:
        print(popgeom.__version__)
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Manifold capacity and class geometry of neural populations and network layers."""
    from popgeom import _core

    if _core.is_short_of_address_room():
        # Any other import that brought BLAS in would hang where it finds no room.
        _core.load_blas()


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A locale with no ± must not cost the user a finished analysis.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with naming_options_as("flag"):
            app(prog_name="popgeom")
    except ImportError as error:
        _fail(f"{error}{_on_ulimit()}", status=2)
    except (ValueError, OSError) as error:
        _fail(str(error), status=2)
    except RuntimeError as error:
        _fail(str(error), status=1)
    except MemoryError:
        _fail(f"out of memory: use fewer samples, or a larger machine{_on_ulimit()}", status=1)


def _on_ulimit() -> str:
    """A line for failures that ulimit may have caused, which by themselves do not tell."""
    core = sys.modules.get("popgeom._core")
    with suppress(MemoryError):  # There may be no room even to ask.
        if core is None or not core.is_short_of_address_room():
            return ""
    return "\nulimit -v or -d leaves little memory, and -v counts mapped files too: raise it."


def _fail(message: str, status: int) -> None:
    print("popgeom:", "\n".join(map(printable, message.split("\n"))), file=sys.stderr)
    sys.exit(status)
