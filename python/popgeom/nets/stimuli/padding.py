"""Where a user's batch is padded, and the same inputs without their padding."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import PackedSequence, pack_sequence, unpack_sequence

from .batch import Batch, Indices, Spans, lengths_key, map_tensors, tensors_in


def unpadded_spans(inputs: Any) -> Spans | None:
    """Where the inputs are not padding, if the batch tells."""
    if isinstance(inputs, PackedSequence):
        lengths = [len(sequence) for sequence in unpack_sequence(inputs)]
        return Spans.of_lengths(lengths, max(lengths))
    if key := lengths_key(inputs):
        lengths = torch.as_tensor(inputs[key]).tolist()
        sides = next(tensor for tensor in tensors_in(inputs) if tensor.ndim > 1).shape[1:]
        if min(lengths) < 1 or max(lengths) > sides[0]:
            raise ValueError(f"{key} must be from 1 to {sides[0]}: time is the second axis")
        return Spans.of_lengths(lengths, sides[0])
    if isinstance(inputs, Mapping) and "attention_mask" in inputs:
        mask = inputs["attention_mask"].bool().cpu().numpy()
        if mask.ndim == 2 and mask.any(1).all():
            start, stop = mask.argmax(1), mask.shape[1] - mask[:, ::-1].argmax(1)
            if np.array_equal(stop - start, mask.sum(1)):
                return Spans("unpadded", np.arange(len(mask)), start, stop, mask.shape[1])
        raise ValueError("attention_mask must mark one unbroken stretch in each row")
    return None


def may_be_padded(batch: Batch) -> bool:
    padded = batch.spans is not None and batch.spans.kind == "unpadded"
    return padded and isinstance(batch.inputs, Mapping)


def by_length(batch: Batch) -> Iterator[list[Batch]]:
    """The inputs of each length, in the forms to try: cut to that length, and last with padding.

    A mask does not make padding harmless. On the left it shifts positions, and on either side it
    reaches convolutions, recurrent layers and normalisation over time.
    """
    assert batch.spans is not None
    lengths = batch.spans.stop - batch.spans.start
    for length in np.unique(lengths):
        items = np.flatnonzero(lengths == length)
        # A network that squeezes its tensors fails on one input, but not on two copies of it.
        padded = [
            some_inputs(batch, items.repeat(n)) for n in ((1, 2) if len(items) == 1 else (1,))
        ]
        yield [*map(_cut, padded), *padded]


def some_inputs(batch: Batch, items: Indices) -> Batch:
    def pick(value: Any) -> Any:
        if isinstance(value, PackedSequence):
            sequences = unpack_sequence(value)
            return pack_sequence([sequences[item] for item in items])
        return value[items] if value.shape[:1] == (batch.size,) else value

    inputs = map_tensors(pick, batch.inputs)
    return Batch(inputs, len(items), batch.rows[items], unpadded_spans(inputs))


def _cut(batch: Batch) -> Batch:
    spans = batch.spans
    assert spans is not None
    length = int(spans.stop[0] - spans.start[0])

    def cut(value: Tensor) -> Tensor:
        # Time is the second axis, or the last of channels × time. Images beside text have none.
        axes = (1, 2) if value.ndim == 3 else (1,)
        axis = next((i for i in axes if value.shape[i : i + 1] == (spans.extent,)), None)
        if axis is None or len(value) != batch.size or (value.ndim > 3 and is_text):
            return value
        rows = zip(value, spans.start.tolist(), strict=True)
        return torch.stack([row.narrow(axis - 1, start, length) for row, start in rows])

    is_text = "input_ids" in batch.inputs
    whole = Spans.of_lengths([length] * batch.size, length)
    return Batch(map_tensors(cut, batch.inputs), batch.size, batch.rows, whole)
