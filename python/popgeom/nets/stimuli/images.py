"""Image files."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from torch import nn
from torch.utils.data import default_collate

from popgeom._base.files import PathLike
from popgeom._base.network_options import glossed

from ..decoding import ImageReader
from ..extraction.preprocessing import one_at_a_time, own_preprocessing
from ..images import list_files, split_folders
from .base import Stimuli
from .batch import Batch, Feed
from .file_feed import FileFeed
from .file_labels import labelled_files


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Images(Stimuli):
    """Image files, with one row for each. Make them with `Images.open`.

    Attributes
    ----------
    root : Path
        The folder that the files' paths start from.

    Examples
    --------
    >>> images = pg.nets.Images.open("caltech101").sample(classes=50, per_class=40)
    """

    root: Path
    # The files of the set that these were drawn from, whose 16-bit images share one scale.
    whole_set: NDArray[Any] | None = None

    def __post_init__(self) -> None:
        if self.whole_set is None:
            object.__setattr__(self, "whole_set", self.origin["file"])

    @classmethod
    @glossed(source="A folder, whose subfolders give the label set folder, or a manifest.")
    def open(
        cls, source: PathLike, *, pattern: str | None = None, manifest: PathLike | None = None
    ) -> Self:
        """The images under a folder, or those that a table lists.

        Returns
        -------
        Images

        Examples
        --------
        >>> pg.nets.Images.open("renders", pattern="{object}-*")
        """
        root, files, labels = labelled_files(source, "images", pattern, manifest)
        return cls({"file": np.array(files)}, {}, root=root).with_labels(**labels)

    @property
    def paths(self) -> list[Path]:
        """The file of each row."""
        return [self.root / file for file in self.origin["file"]]

    def feed(self, model: nn.Module, transform: Any, batch_size: int) -> Feed:
        reader = ImageReader(lambda: map(self.root.joinpath, np.asarray(self.whole_set)))
        transform = transform or own_preprocessing(model, "image")
        return _ImageFeed(self.paths, reader, transform, batch_size)


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class ImageClasses(Images):
    """The images of one split, whose subfolders are numbered as a classifier's outputs are."""

    classes: list[str]

    @classmethod
    def under(cls, root: PathLike, classes: Sequence[str] | None = None) -> Self:
        """By default the classes are the sorted names of the subfolders."""
        root = Path(root)
        files = [path.relative_to(root) for path in list_files(root, "images")]
        if loose := next((file for file in files if len(file.parts) == 1), None):
            raise ValueError(
                f"{root / loose} is in no class: put the images in one subfolder a class"
            )
        names, codes = np.unique([file.parts[0] for file in files], return_inverse=True)
        if classes is not None and (unknown := sorted(set(names.tolist()) - set(classes))):
            raise ValueError(f"{root} has the class {unknown[0]!r}, which the network does not")
        origin = {"file": np.array([file.as_posix() for file in files]), "class": codes}
        images = cls(origin, {}, root=root, classes=names.tolist())
        return images if classes is None else images.of_classes(classes)

    @property
    def labels(self) -> NDArray[np.int64]:
        """Each image's place in `classes`."""
        return self.origin["class"]

    @cached_property
    def reader(self) -> ImageReader:
        """Training and held-out images are one set, and share one scale."""
        return ImageReader(self._with_other_split)

    def _with_other_split(self) -> list[Path]:
        splits = split_folders(self.root.parent)
        roots = filter(None, splits) if self.root in splits else [self.root]
        return [path for root in roots for path in list_files(root, "images")]

    def of_classes(self, classes: Sequence[str]) -> Self:
        """The images of these classes alone, numbered in this order."""
        index = {name: i for i, name in enumerate(classes)}
        codes = np.array([index.get(name, -1) for name in self.classes])[self.labels]
        renumbered = replace(self, origin=self.origin | {"class": codes}, classes=list(classes))
        return renumbered.subset(codes >= 0)


class _ImageFeed(FileFeed):
    def __init__(
        self, paths: list[Path], reader: ImageReader, transform: Any, batch_size: int
    ) -> None:
        super().__init__(paths, len(paths), batch_size)
        self._reader, self._transform = reader, one_at_a_time(transform)

    def bits_in_use(self) -> int | None:
        return self._reader.bits_in_use(self.paths)

    def load(self, index: int) -> Any:
        return self._transform(self._reader(self.paths[index]))

    def batch(self, indices: Sequence[int], inputs: list[Any]) -> Batch:
        return Batch(default_collate(inputs), len(inputs), np.array(indices))
