"""Cells whose activations come from a network, and are discarded once they are analysed."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from popgeom import nets
from popgeom.layouts.options import Layout
from popgeom.layouts.recording import Recording
from popgeom.nets.extraction.models import imported
from popgeom.sweeps.config import OPEN_KEYS, SAMPLE_KEYS, Input
from popgeom.sweeps.fingerprint import IMPORT_PATH
from popgeom.sweeps.reading import Opened, needs_features, open_activations


@contextmanager
def run_network(
    source: Input, wanted: Sequence[str | None], seed: int, layout: Layout, threads: int | None
) -> Iterator[Opened]:
    """One run of the network, on the stimuli that any of the `wanted` label sets has."""
    options = dict(source.network)
    stimuli, sample = _opened(options.pop("stimuli"), seed)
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


def _opened(given: Any, seed: int) -> tuple[nets.Stimuli, dict[str, Any]]:
    """The stimuli, and how to sample them."""
    stimuli, sample = given, {}
    if isinstance(given, dict):
        path = str(given["path"])
        if IMPORT_PATH.fullmatch(path) and not Path(path).exists():
            stimuli = imported(path)()
        else:
            opening = {key: given[key] for key in OPEN_KEYS if key in given}
            stimuli = nets.open_stimuli(Path(path).expanduser(), **opening)
        if given.get("masked"):
            if not isinstance(stimuli, nets.Words):
                raise ValueError("masked is for text")
            stimuli = stimuli.masked()
        sample = {key: given[key] for key in SAMPLE_KEYS if key in given}
        sample["seed"] = given.get("seed", seed)
    if not isinstance(stimuli, nets.Stimuli):
        raise ValueError(
            f"stimuli must be a path, Images, Sounds, Words or Items, not {type(stimuli).__name__}"
        )
    return stimuli, sample
