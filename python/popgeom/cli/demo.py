"""popgeom demo: both main reports, on activations inside the package."""

from pathlib import Path
from typing import Annotated

import typer

import popgeom as pg
from popgeom.cli.common import Threads, claimed, show, write

DATA = Path(__file__).parents[1] / "demo_data"


def demo(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the two reports go.")] = Path(
        "popgeom-demo"
    ),
    threads: Threads = None,
) -> None:
    """Analyse the layers of a small feedback network, and compare two of its passes."""
    for name in ("layers", "passes"):
        claimed(out / name)
    print("A small feedback network (LRM3), on CIFAR-100 images that it was not trained on.")

    print("\nHow its layers untangle the classes, as `popgeom analyze` reports it:")
    layers = pg.analyze(DATA / "layers.npz", data="*", threads=threads)
    show(layers, as_json=False)
    write(layers, out / "layers")

    print("\nWhat feedback changes in its layer fc7, as `popgeom compare` reports it:")
    [passes] = pg.compare_sequence(DATA / "passes.npz", k=24, data="*", threads=threads).comparisons
    show(passes, as_json=False)
    write(passes, out / "passes")
