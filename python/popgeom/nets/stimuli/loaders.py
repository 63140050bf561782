"""The user's own tensors, data sets and loaders."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from inspect import signature
from itertools import chain, takewhile
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import PackedSequence
from torch.utils.data import DataLoader, Dataset, default_collate

from popgeom._base.label_sets import LabelSets, as_label_set
from popgeom._base.network_options import glossed

from .base import Stimuli
from .batch import Batch, Feed, checksum_of, lengths_key, map_tensors, tensors_in
from .padding import some_inputs, unpadded_spans

_LABEL_KEYS = ("label", "labels")


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Items(Stimuli):
    """Inputs that are ready for a network, with one row for each. Make them with `Items.of`.

    Attributes
    ----------
    items : tensor, array or Dataset
        The inputs.

    Examples
    --------
    >>> items = pg.nets.Items.of(inputs, digit=labels).sample("digit", per_class=50)
    """

    items: Any

    @classmethod
    @glossed(
        items="A tensor, array or Dataset of inputs. Labels that a data set yields are not read."
    )
    def of(cls, items: Any, **label_sets: Any) -> Self:
        """Stimuli from anything that can be indexed.

        Returns
        -------
        Items

        Examples
        --------
        >>> pg.nets.Items.of(torch.randn(4, 10), kind=["a", "a", "b", "b"])
        """
        if len(items) == 0:
            raise ValueError("there are no stimuli")
        return cls({"index": np.arange(len(items))}, {}, items=items).with_labels(**label_sets)

    def feed(self, model: nn.Module, transform: Any, batch_size: int) -> Feed:
        def batches() -> Iterator[Any]:
            for first in range(0, len(self), batch_size):
                chosen = [self.items[int(i)] for i in self.origin["index"][first:][:batch_size]]
                inputs = [split_labels(item)[0] for item in chosen]
                inputs = list(map(transform, inputs)) if transform else inputs
                yield (
                    default_collate(list(map(_with_tensors, inputs))),
                    {},
                )

        feed = LoaderFeed(batches(), model)
        feed.inputs = feed.rows = len(self)
        return feed


def as_batches(data: Any, batch_size: int) -> Iterable[Any]:
    if isinstance(data, Dataset):
        return DataLoader(data, batch_size)
    if isinstance(data, Mapping):
        return [data]
    if isinstance(data, tuple) and isinstance(data[0], Tensor | np.ndarray):
        raise ValueError("give a tensor's labels as labels=, or a list of (inputs, labels) batches")
    if not isinstance(data, Iterable):
        raise ValueError(f"stimuli cannot be a {type(data).__name__}")
    return data


class LoaderFeed(Feed):
    """Runs through the batches once, and gathers their labels on the way."""

    repeatable = False

    def __init__(self, loader: Iterable[Any], model: nn.Module) -> None:
        parameters = signature(model.forward).parameters.values()
        self._names = [
            p.name for p in takewhile(lambda p: p.kind is p.POSITIONAL_OR_KEYWORD, parameters)
        ]
        self.inputs = self.rows = _rows_in(loader)
        self._labels: dict[str, list[Any]] = {}
        self._checksums = {0: 0}
        self._seen = 0
        remaining = iter(loader)
        first = next(remaining, None)
        if first is None:
            raise ValueError("there are no stimuli: the loader is empty or used up")
        self._first = self._as_inputs(split_labels(first)[0])
        self._batches = self._read_all(chain([first], remaining))

    @property
    def label_sets(self) -> LabelSets:
        return {name: as_label_set(values, self._seen) for name, values in self._labels.items()}

    def batches(self, done: int) -> Iterator[Batch]:
        self.checksum(done)
        return self._batches

    def checksum(self, count: int) -> int:
        while self._seen < count and next(self._batches, None):
            pass
        return self._checksums.get(count, -1)

    def probe(self, copies: int) -> Batch:
        size = _size_of(self._first)
        return some_inputs(Batch(self._first, size, np.arange(size)), np.zeros(copies, np.intp))

    def _as_inputs(self, given: Any) -> Any:
        """The model's names for its arguments tell a mask or lengths from the rest."""
        inputs = _with_tensors(given)
        if type(inputs) is tuple and len(inputs) <= len(self._names):
            named = dict(zip(self._names, inputs, strict=False))
            inputs = named if lengths_key(named) or "attention_mask" in named else inputs
        if key := lengths_key(inputs):
            inputs[key] = torch.as_tensor(inputs[key])
        return inputs

    def _read_all(self, items: Iterable[Any]) -> Iterator[Batch]:
        yield from map(self._read, items)
        self.inputs = self.rows = self._seen

    def _read(self, item: Any) -> Batch:
        inputs, labels = split_labels(item)
        inputs = self._as_inputs(inputs)
        size = _size_of(inputs)
        for name, values in labels.items():
            self._labels.setdefault(name, []).extend(as_label_set(values, size))
        self._checksums[self._seen + size] = checksum_of(inputs, self._checksums[self._seen])
        self._seen += size
        return Batch(inputs, size, np.arange(self._seen - size, self._seen), unpadded_spans(inputs))


def _with_tensors(inputs: Any) -> Any:
    """NumPy's arrays become tensors, and lists tuples."""
    return map_tensors(lambda tensor: tensor, inputs)


def _rows_in(loader: Any) -> int | None:
    """An estimate, for the progress bar and the check of disk space."""
    try:
        return len(loader.sampler) if loader.batch_size else None
    except (AttributeError, TypeError):
        return None


def split_labels(item: Any) -> tuple[Any, Mapping[str, Any]]:
    """Inputs and label sets."""
    if isinstance(item, Mapping):
        inputs = {key: value for key, value in item.items() if key not in _LABEL_KEYS}
        return inputs, next(({"label": item[key]} for key in _LABEL_KEYS if key in item), {})
    if isinstance(item, PackedSequence) or not isinstance(item, tuple | list):
        return item, {}
    if len(item) not in (1, 2):
        raise ValueError(
            f"a batch has {len(item)} parts, not (inputs, labels): put several inputs, or several "
            "label sets, in a dictionary"
        )
    labels = item[1] if len(item) == 2 else {}
    return item[0], labels if isinstance(labels, Mapping) else {"label": labels}


def _size_of(inputs: Any) -> int:
    if isinstance(inputs, PackedSequence):
        return int(inputs.batch_sizes[0])
    first = next(tensors_in(inputs), None)
    if first is None or first.ndim == 0:
        raise ValueError("a batch's inputs must be tensors with one stimulus in each row")
    return len(first)
