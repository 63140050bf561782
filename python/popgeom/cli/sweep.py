"""popgeom sweep."""

import warnings
from pathlib import Path
from typing import Annotated, Any

import typer

from popgeom.cli.common import Json, Threads, claimed, show, with_flags, write
from popgeom.sweeps.options import SWEEP


@with_flags(SWEEP)
def sweep(
    config: Annotated[Path, typer.Argument(metavar="GRID.toml", help="The sweep's settings.")],
    threads: Threads = None,
    as_json: Json = False,
    **flags: Any,
) -> None:
    """Analyse layers × epochs × seeds × label sets. A rerun computes only what is missing."""
    from popgeom.sweeps import run
    from popgeom.sweeps.config import read

    folder = None if flags["shard"] else claimed(read(config, flags["out"])[2])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", run.FailedCellsWarning)
        result = run.sweep(config, threads=threads, **flags)
    show(result, as_json)
    write(result, folder)
    if failed := result.failed:
        first = result.failures()[0]
        raise RuntimeError(f"{len(failed)} of {len(result.cells)} cells are missing. {first}")
