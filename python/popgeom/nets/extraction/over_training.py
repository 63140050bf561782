"""The same stimuli at each point of training: from saved checkpoints, or from inside the loop."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from torch import nn

from popgeom._base.files import PathLike
from popgeom._base.network_options import glossed
from popgeom.io.activations import Activations

from ..stimuli.base import Stimuli
from ..stimuli.loaders import as_batches
from ..stimuli.order import in_order, reorders
from .extract import as_stimuli, extract, matched_by_place
from .models import Model, find_checkpoints
from .running import device_of, seeded
from .selection import Layers


@glossed(
    out="The folder that gets a subfolder for each call. Without it, activations last as long as "
    "the object that a call returns.",
    options="Options of `extract`.",
)
class Recorder:
    """Records the same stimuli at each point of a training loop.

    A loader's batches are drawn once and held in memory, so that shuffling and augmentation cannot
    change them. Training goes on exactly as it would have without the calls.

    Examples
    --------
    >>> record = pg.nets.Recorder(held_out, out="by_epoch")
    >>> for epoch in range(10):
    ...     train_one_epoch(model)
    ...     record(model, epoch)
    """

    def __init__(
        self, loader: Any, layers: Layers = None, *, out: PathLike | None = None, **options: Any
    ) -> None:
        self.stimuli = as_stimuli(loader)
        self._reordered = False
        if not isinstance(self.stimuli, Stimuli):
            with seeded(options.get("seed", 0)):
                loader = in_order(self.stimuli, _beside(options))
                self.stimuli = list(as_batches(loader, options.get("batch_size", 32)))
                self._reordered = reorders(loader)
        self.layers, self.out, self.options = layers, out, options

    @glossed(
        step="The epoch or step, which names the subfolder.",
        options="Options of `extract`, for this call alone.",
    )
    def __call__(self, model: Model, step: int | str, **options: Any) -> Activations:
        """Records the network as it is now.

        Returns
        -------
        Activations

        Examples
        --------
        >>> activations = record(model, epoch)
        """
        folder = None if self.out is None else Path(self.out, str(step))
        options = self.options | options
        if self._reordered and (beside := _beside(options)):
            raise ValueError(f"the loader shuffles: give {beside} when the Recorder is made")
        if isinstance(model, nn.Module) and "checkpoint" not in options:
            options.setdefault("device", device_of(model))  # A model in training stays where it is.
        return extract(model, self.stimuli, self.layers, out=folder, **options)


def _beside(options: dict[str, Any]) -> str | None:
    return matched_by_place(options.get("labels"), options.get("forward"))


@glossed(
    checkpoints="Files of weights, or a pattern whose matches are taken in numerical order.",
    options="`out`, as for `Recorder`, and the options of `extract`.",
)
def extract_checkpoints(
    model: Model,
    checkpoints: PathLike | Sequence[PathLike],
    loader: Any,
    layers: Layers = None,
    **options: Any,
) -> Iterator[tuple[str, Activations]]:
    """Runs the same stimuli through each saved state of a network, one after another.

    Yields
    ------
    (str, Activations)
        A checkpoint's name and activations.

    Examples
    --------
    >>> for name, layers in pg.nets.extract_checkpoints(model, "run/epoch*.pt", "images"):
    ...     print(name, pg.analyze(layers))
    """
    if isinstance(checkpoints, str | os.PathLike):
        paths = find_checkpoints(checkpoints)
    else:
        paths = list(map(Path, checkpoints))
    names = checkpoint_names(paths)
    record = Recorder(loader, layers, **options)
    return ((n, record(model, n, checkpoint=path)) for n, path in zip(names, paths, strict=True))


def checkpoint_names(paths: Sequence[Path]) -> list[str]:
    """The files' stems, with as many of their folders as it takes to tell them apart."""
    parts = [(p if p.is_dir() else p.with_suffix("")).absolute().parts[1:] for p in paths]
    for depth in range(1, max(map(len, parts), default=0) + 1):
        names = ["-".join(path[-depth:]) for path in parts]
        if len(set(names)) == len(names):
            return names
    raise ValueError("the checkpoints must be one or more, and differ in more than their suffixes")
