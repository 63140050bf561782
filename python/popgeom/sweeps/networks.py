"""Cells whose activations come from a network, and are discarded once they are analysed."""

import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from popgeom import nets
from popgeom._base.network_options import OPENING, PRESENTING, SAMPLING
from popgeom._base.options import taken
from popgeom.io.cached import CachedReader, needs_features, open_activations
from popgeom.io.layouts.options import Layout
from popgeom.io.layouts.recording import Recording
from popgeom.nets.extraction.models import imported
from popgeom.nets.stimuli.opening import presented
from popgeom.sweeps.config import Input
from popgeom.sweeps.stamps import IMPORT_PATH, module_file

_STARTED = time.time_ns()
_changed_when_imported: dict[Path, int] = {}


@contextmanager
def run_network(
    source: Input, wanted: Sequence[str | None], seed: int, layout: Layout, threads: int | None
) -> Iterator[CachedReader]:
    """One run of the network, on the stimuli that any of the `wanted` label sets has."""
    options = dict(source.network)
    given = options.pop("stimuli")
    path = given["path"] if isinstance(given, dict) else None
    for name in options["model"], options.get("transform"), path:
        _forget_if_stale(name)
    stimuli, sample = _opened(given, seed)
    refused: dict[str | None, ValueError] = {}
    for name in wanted:
        try:
            stimuli.sample(name, **sample)
        except ValueError as error:
            refused[name] = error
    if not (usable := [name for name in wanted if name not in refused]):
        raise refused[wanted[0]]
    stimuli = stimuli.sample([name for name in usable if name] or None, **sample)
    store = "features" if needs_features(layout) else "gram"
    with nets.extract(
        loader=stimuli, store=store, seed=seed, threads=threads, progress=False, **options
    ) as activations:
        opened = open_activations(activations, usable, layout, threads)

        def recordings(labels: str | None, notes: list[str]) -> list[Recording]:
            if labels in refused:
                raise refused[labels]
            return opened.recordings(labels, notes)

        yield replace(opened, recordings=recordings)


def _forget_if_stale(name: Any) -> None:
    """A cell is keyed by its module's file, so a worker or notebook must not run an older one."""
    if (file := module_file(name)) is None:
        return
    changed, key = file.stat().st_ctime_ns, name.split(":")[0].removesuffix(".py")
    elsewhere = getattr(sys.modules.get(key), "__file__", None) != str(file)
    if elsewhere or changed > _changed_when_imported.get(file, _STARTED):
        sys.modules.pop(key, None)
    _changed_when_imported[file] = changed


def _opened(given: Any, seed: int) -> tuple[nets.Stimuli, dict[str, Any]]:
    """The stimuli, and how to sample them."""
    stimuli, sample = given, {}
    if isinstance(given, dict):
        path, rest = str(given["path"]), dict(given)
        if IMPORT_PATH.fullmatch(path) and not Path(path).exists():
            stimuli = imported(path)()
        else:
            stimuli = nets.open_stimuli(Path(path).expanduser(), **taken(rest, OPENING))
        stimuli = presented(stimuli, **taken(rest, PRESENTING))
        sample = taken(rest, SAMPLING) | {"seed": given.get("seed", seed)}
    if not isinstance(stimuli, nets.Stimuli):
        raise ValueError(
            f"stimuli must be a path, Images, Sounds, Words, Sentences or Items, "
            f"not {type(stimuli).__name__}"
        )
    return stimuli, sample
