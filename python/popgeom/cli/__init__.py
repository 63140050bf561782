"""The command line. A command imports what it needs inside its function, to keep --help quick."""

import io
import sys
from typing import Annotated

import typer

import popgeom
from popgeom.cli.analyze import analyze
from popgeom.cli.compare import compare
from popgeom.cli.contrast import contrast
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
app.command()(demo)
app.command()(analyze)
app.command()(compare)
app.command()(contrast)
app.command()(inspect)
app.command()(report)
app.command()(extract)
app.command()(train)
app.add_typer(study, name="study")
app.command()(sweep)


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


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A locale with no ± must not cost the user a finished analysis.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="popgeom")
    except (ValueError, OSError, ImportError) as error:
        _fail(str(error), status=2)
    except RuntimeError as error:
        _fail(str(error), status=1)
    except MemoryError:
        _fail("out of memory: use fewer samples, or a larger machine", status=1)


def _fail(message: str, status: int) -> None:
    from popgeom.results.text import printable

    print("popgeom:", "\n".join(map(printable, message.split("\n"))), file=sys.stderr)
    sys.exit(status)
