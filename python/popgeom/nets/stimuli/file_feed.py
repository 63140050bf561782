"""Decodes files on several threads, one batch ahead of the network."""

import zlib
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import torch

from .batch import Batch, Feed, runs_of, shape_of


class FileFeed(Feed):
    """Each file is one input."""

    def __init__(self, paths: Sequence[Path], rows: int, batch_size: int) -> None:
        self.paths, self.rows, self._batch_size = paths, rows, batch_size
        self.inputs = len(paths)
        self._probed = 0
        self._checksums = [0]

    @abstractmethod
    def load(self, index: int) -> Any:
        """One file as the network takes it, without the batch axis."""

    @abstractmethod
    def batch(self, indices: Sequence[int], inputs: list[Any]) -> Batch: ...

    def batches(self, done: int) -> Iterator[Batch]:
        for run in runs_of(self._loaded(done), self._batch_size, lambda pair: shape_of(pair[1])):
            yield self.batch([index for index, _ in run], [loaded for _, loaded in run])

    def probe(self, copies: int) -> Batch:
        return self.batch([self._probed] * copies, [self.load(self._probed)] * copies)

    def checksum(self, count: int) -> int:
        for path in self.paths[len(self._checksums) - 1 : count]:
            self._checksums.append(zlib.crc32(path.read_bytes(), self._checksums[-1]))
        return self._checksums[count]

    def _loaded(self, done: int) -> Iterator[tuple[int, Any]]:
        indices, size = range(done, len(self.paths)), self._batch_size
        with ThreadPoolExecutor(torch.get_num_threads()) as pool:
            ahead = pool.map(self.load, indices[:size])
            for first in range(0, len(indices), size):
                current, ahead = ahead, pool.map(self.load, indices[first + size :][:size])
                yield from zip(indices[first:][:size], current, strict=True)
