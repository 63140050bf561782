"""A network and stimuli in, labelled activations out."""

import os
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from popgeom import _core
from popgeom._base.arrays import as_array, as_matrix, borrow
from popgeom._base.files import PathLike
from popgeom._base.job import Progress, job, progress_reporter
from popgeom._base.label_sets import as_label_set
from popgeom._base.network_options import glossed
from popgeom._base.population import Population
from popgeom.io.activations import Activations, Scratch

from ..feedback.network import FeedbackNetwork
from ..locking import sole_writer
from ..stimuli.base import Stimuli
from ..stimuli.batch import Feed
from ..stimuli.loaders import Items, LoaderFeed, as_batches
from ..stimuli.opening import open_stimuli
from ..stimuli.order import in_order
from ..stimuli.sentences import Sentences
from .capture import Capture, Tap
from .models import Model, imported, load_model
from .operations import operations
from .preprocessing import receiver
from .readout import Pools, Readout
from .recipe import identity, revised_since_first
from .running import ready
from .selection import Layers
from .steered import check_templates, per_stimulus
from .store import Store, StoredLayer

_WEIGHTS = "`checkpoint`, `random_weights` and `seed`, as for `load_model`."


@dataclass(frozen=True)
class _Storage:
    store: str
    project: int | None
    seed: int
    threads: int | None

    def __post_init__(self) -> None:
        if self.store not in ("features", "gram"):
            raise ValueError(f"store can be features or gram, not {self.store!r}")
        if self.project is not None and self.project < 1:
            raise ValueError(f"project must be at least 1, not {self.project}")

    def width(self, features: int) -> int:
        return min(features, self.project or features)

    def type(self, tap: Tap) -> np.dtype[Any]:
        projected = self.width(tap.features) < tap.features
        dtype = torch.promote_types(tap.dtype, torch.float32) if projected else tap.dtype
        return as_array(torch.empty(1, dtype=dtype)).dtype

    def values(self, name: str, rows: Tensor) -> NDArray[Any]:
        values = as_matrix(rows)
        if (width := self.width(values.shape[1])) == values.shape[1]:
            return values
        try:
            with job(self.threads, False, "Projecting") as work:
                return _core.project(borrow(values), width, self.seed, work)
        except ValueError as error:
            raise ValueError(f"the layer {name}, in one batch: {error}") from None


@glossed(labels="The class of each stimulus, or a dictionary of several named sets of such labels.")
def extract(
    model: Model,
    loader: Any,
    layers: Layers = None,
    *,
    labels: Any = None,
    out: PathLike | None = None,
    store: str = "features",
    pool: Pools = None,
    steps: bool | int = False,
    project: int | None = None,
    transform: Any = None,
    checkpoint: PathLike | None = None,
    random_weights: bool = False,
    passes: int | None = None,
    forward: Mapping[str, Any] | None = None,
    stochastic: bool = False,
    bfloat16: bool = False,
    batch_size: int = 32,
    device: str | torch.device | None = None,
    overwrite: bool = False,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress = True,
) -> Activations:
    """Runs a network on stimuli, and gives each layer's response to each.

    Returns
    -------
    Activations
        A mapping from each layer's name to its stimuli × features, which `pg.analyze` takes.

    Examples
    --------
    >>> activations = pg.nets.extract("microsoft/resnet-50", "images", pool="mean")
    >>> print(pg.analyze(activations))
    """
    if batch_size < 1 or not 0 <= seed < 2**63 or (threads is not None and threads < 1):
        raise ValueError("batch_size and threads must be at least 1, and seed at least 0")
    readouts, storage = Readout.each(pool, steps), _Storage(store, project, seed, threads)
    data = as_stimuli(loader)
    extra = labels if isinstance(labels, Mapping) else {} if labels is None else {"label": labels}
    if isinstance(data, Stimuli):
        data = data.with_labels(**extra)
    network = load_model(model, checkpoint, random_weights=random_weights, seed=seed)
    keywords = _keywords(network, passes, forward)
    scratch = Scratch() if out is None else None
    folder = scratch.path if scratch else Path(out or "")
    with ExitStack() as on_failure:
        if scratch is not None:
            on_failure.callback(scratch.remove)
        with ready(network, device, threads, seed, keywords, bfloat16) as runner:
            data = in_order(data, matched_by_place(labels, forward))
            feed = _feed(data, network, transform, batch_size)
            if isinstance(data, Stimuli):
                check_templates(keywords, len(data))
            if pool is None and not steps:
                readouts = [Readout(feed.default_pool())]
            capture = Capture(runner, feed, layers, readouts)
            capture.check(feed, stochastic)
            stored = [
                StoredLayer(
                    tap.name, tap.kind, storage.width(tap.features), tap.call.norm, tap.group
                )
                for tap in capture.taps
            ]
            files = Store(folder, stored, list(map(storage.type, capture.taps)), feed)
            pools = [readout.pool for readout in readouts]
            options = {"pool": pools if len(pools) > 1 else pools[0], "steps": steps}
            options |= {"store": store, "project": project, "seed": seed}
            recipe = {"options": options | {"bfloat16": runner.bfloat16}}
            if scratch is None:
                recipe |= identity(network, data, feed, capture, keywords)
            name = _name(model, checkpoint, random_weights)
            with sole_writer(folder):
                files.open(
                    name, recipe, revised_since_first(runner, capture), not scratch, overwrite
                )
                with progress_reporter(progress, "Extracting") as report:
                    _fill(files, capture, feed, storage, report)
                check_templates(keywords, feed.rows or 0)
                files.finish(_describe(data, feed, extra, feed.notes(pools)))
                activations = Activations(folder)
        on_failure.pop_all()
    activations.scratch = scratch
    return activations


@glossed(weights=_WEIGHTS)
def list_layers(
    model: Model,
    loader: Any,
    *,
    transform: Any = None,
    passes: int | None = None,
    device: str | torch.device | None = None,
    threads: int | None = None,
    **weights: Any,
) -> list[tuple[str, str, tuple[int, ...], bool]]:
    """The layers that can be read from a network, in the order in which they run.

    Returns
    -------
    list of (str, str, tuple, bool)
        Each layer's name, type and shape for one stimulus, and whether `extract` reads it by
        default.

    Examples
    --------
    >>> for name, kind, shape, default in pg.nets.list_layers("microsoft/resnet-50", "images"):
    ...     print(name, shape)
    """
    network = load_model(model, **weights)
    with ready(network, device, threads, 0, _keywords(network, passes, None)) as runner:
        feed = _feed(as_stimuli(loader), network, transform, 1)
        return Capture(runner, feed, None, [Readout()]).listing()


@glossed(weights=_WEIGHTS)
def list_operations(
    model: Model, loader: Any, *, transform: Any = None, **weights: Any
) -> list[tuple[str, str, str]]:
    """Single operations, such as a convolution, each with the layer that it reads.

    Comparing the two shows what the operation does. A skip connection's sum is no layer's output,
    so the layer that reads it is not listed.

    Returns
    -------
    list of (str, str, str)
        The name of the layer that is read, the operation's own name, and its type.

    Examples
    --------
    >>> before, after, kind = pg.nets.list_operations("microsoft/resnet-50", "images")[0]
    """
    network = load_model(model, **weights)
    with ready(network, None, None, 0, {}) as runner:
        return operations(runner, _feed(as_stimuli(loader), network, transform, 1).probe(1))


def as_stimuli(loader: Any) -> Any:
    """Stimuli, or else the user's batches as they are."""
    if isinstance(loader, str | os.PathLike):
        return open_stimuli(loader)
    if getattr(loader, "ndim", 1) == 1 and hasattr(loader, "tolist") and len(loader):
        first = next(iter(loader))  # An array or a column of strings.
        loader = loader.tolist() if isinstance(first, str) else loader
    if isinstance(loader, list | tuple) and loader and isinstance(loader[0], str):
        return Sentences.of(loader)
    return Items.of(loader) if isinstance(loader, Tensor | np.ndarray) else loader


def matched_by_place(labels: Any, forward: Mapping[str, Any] | None) -> str | None:
    """Names what these options of `extract` give for each stimulus, in the stimuli's order."""
    if labels is not None:
        return "the labels"
    return "the steering templates" if per_stimulus(forward or {}) else None


def _keywords(
    network: nn.Module, passes: int | None, forward: Mapping[str, Any] | None
) -> dict[str, Any]:
    if passes is not None and not isinstance(network, FeedbackNetwork):
        raise ValueError("only a feedback network has passes")
    return {**(forward or {}), **({} if passes is None else {"passes": passes})}


def _feed(data: Any, network: nn.Module, transform: Any, batch_size: int) -> Feed:
    transform = imported(transform) if isinstance(transform, str) else transform
    if isinstance(data, Stimuli):
        return data.feed(receiver(network), transform, batch_size)
    if transform is not None:
        raise ValueError("a loader's batches go to the model as they are: it takes no transform")
    return LoaderFeed(as_batches(data, batch_size), network)


def _fill(
    files: Store, capture: Capture, feed: Feed, storage: _Storage, report: Callable[[float], object]
) -> None:
    as_gram = storage.store == "gram"
    condense = partial(Population, threads=storage.threads, progress=False) if as_gram else None

    def write(rows: NDArray[np.intp], name: str, values: Tensor) -> None:
        files.write(name, rows, storage.values(name, values))

    def report_share(group: list[StoredLayer], share: float) -> None:
        """Running the network and forming inner products count as half each."""
        finished = sum(layer.features for layer in files.layers if layer.finished)
        running = sum(layer.features for layer in group if not layer.finished)
        done = finished + running * share * (0.5 if as_gram else 1)
        report(done / sum(layer.features for layer in files.layers))

    while group := files.next_round(partial=as_gram and feed.repeatable):
        names = {layer.name for layer in group}
        try:
            for batch in feed.batches(group[0].inputs_done):
                capture.run(batch, names, write)
                files.advance(group, batch.size)
                report_share(group, min(1, group[0].inputs_done / (feed.inputs or np.inf)))
        except (ValueError, KeyboardInterrupt):
            files.interrupt(group)
            raise
        assert feed.rows is not None
        for layer in group:
            files.finish_layer(layer, feed.rows, condense)
            report_share(group, 1)


def _name(model: Model, checkpoint: PathLike | None, random_weights: bool) -> str:
    own = getattr(model, "name_or_path", None) or type(model).__name__
    name = str(own if isinstance(model, nn.Module) else model)
    return name + (" (random weights)" if random_weights else f" ({checkpoint})" * bool(checkpoint))


def _describe(data: Any, feed: Feed, extra: Mapping[str, Any], more: list[str]) -> dict[str, Any]:
    assert feed.rows is not None
    if isinstance(data, Stimuli):
        origin, label_sets, label, notes = data.origin, data.label_sets, data.label, data.notes
    else:
        assert isinstance(feed, LoaderFeed)
        given = {name: as_label_set(values, feed.rows) for name, values in extra.items()}
        origin, label_sets, label, notes = {}, feed.label_sets | given, None, ()
    return {
        "rows": feed.rows,
        "origin": {name: values.tolist() for name, values in origin.items()},
        "labels": {name: values.tolist() for name, values in label_sets.items()},
        "label": "label" if "label" in extra else label,
        "notes": [*notes, *more],
    }
