"""Image files."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from torch import nn

from popgeom._files import PathLike

from ..extraction.preprocessing import one_at_a_time, own_preprocessing
from ..images import list_images, read_image
from .base import Stimuli
from .batch import Batch, Feed, stacked
from .file_feed import FileFeed
from .file_labels import labelled_files


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Images(Stimuli):
    """One row an image."""

    root: Path

    @classmethod
    def open(
        cls, source: PathLike, *, pattern: str | None = None, manifest: PathLike | None = None
    ) -> Self:
        """The images under a folder, or those that a CSV manifest lists.

        Subfolders give the label set folder; a `pattern` such as "{object}-*" gives sets from file
        names; each column of a manifest, beside its column file, is a set.
        """
        root, files, labels = labelled_files(source, list_images, pattern, manifest)
        return cls({"file": np.array(files)}, {}, root=root).with_labels(**labels)

    def feed(self, model: nn.Module, transform: Any, batch_size: int) -> Feed:
        paths = [self.root / file for file in self.origin["file"]]
        return _ImageFeed(paths, transform or own_preprocessing(model, "image"), batch_size)


class _ImageFeed(FileFeed):
    def __init__(self, paths: list[Path], transform: Any, batch_size: int) -> None:
        super().__init__(paths, len(paths), batch_size)
        self._transform = one_at_a_time(transform)

    def load(self, index: int) -> Any:
        return self._transform(read_image(self.paths[index]))

    def batch(self, indices: Sequence[int], inputs: list[Any]) -> Batch:
        return Batch(stacked(inputs), len(inputs), np.array(indices))
