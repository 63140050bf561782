"""What a network is trained on: labelled images or sentences, in the form that it takes."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from torch.utils.data import default_collate

from popgeom._base.label_sets import choose_set, labelled_rows

from ..extraction.hub_models import require_length
from ..extraction.preprocessing import is_hugging_face, one_at_a_time, own_preprocessing, receiver
from ..feedback.preprocessing import Preprocessing
from ..images import split_folders
from ..stimuli.images import ImageClasses
from ..stimuli.sentences import Sentences
from .data import flip_and_shift

# Cropped images are held in memory up to this many bytes; larger sets are decoded as needed.
HELD_BYTES = 2 << 30


class Examples(ABC):
    classes: list[str]
    labels: NDArray[np.int64]  # Indices into the classes.
    names: list[str]

    @abstractmethod
    def prepare(self, network: nn.Module) -> None:
        """Takes up the network's preprocessing, before the first batch."""

    @abstractmethod
    def batch(self, rows: Tensor, device: torch.device, augment: bool) -> dict[str, Tensor]:
        """These rows, as keywords for a feedback network."""

    def digest(self) -> str:
        """What tells a run on these examples from one on others."""
        return hashlib.sha256(self._listing().encode(errors="surrogateescape")).hexdigest()

    @abstractmethod
    def _listing(self) -> str: ...

    def __len__(self) -> int:
        return len(self.labels)


class ImageExamples(Examples):
    def __init__(self, folder: ImageClasses) -> None:
        self.classes, self.labels = folder.classes, folder.labels
        self.names = folder.origin["file"].tolist()
        self._reader, self._paths = folder.reader, folder.paths

    def prepare(self, network: nn.Module) -> None:
        self._preprocessing = own = own_preprocessing(receiver(network), "image")
        fits = isinstance(own, Preprocessing) and len(self) * 3 * own.size**2 <= HELD_BYTES
        self._held = own.read(self._paths, self._reader) if fits else None

    def batch(self, rows: Tensor, device: torch.device, augment: bool) -> dict[str, Tensor]:
        own, paths = self._preprocessing, [self._paths[row] for row in rows.tolist()]
        if isinstance(own, Preprocessing):
            pixels = own.read(paths, self._reader) if self._held is None else self._held[rows]
            pixels = flip_and_shift(pixels) if augment else pixels
            return {"images": own.standardize(pixels.to(device))}
        transform = one_at_a_time(own)
        inputs = default_collate([transform(self._reader(path)) for path in paths])
        others = {"pixel_values": inputs} if isinstance(inputs, Tensor) else dict(inputs)
        images = others.pop("pixel_values")
        if augment:
            images = flip_and_shift(images.permute(0, 2, 3, 1)).permute(0, 3, 1, 2)
        return {name: value.to(device) for name, value in (others | {"images": images}).items()}

    def _listing(self) -> str:
        # The same files at another scale are other images.
        bits = self._reader.bits_in_use(self._paths)
        return "\n".join(self.names) + (f"\n{bits} bits" if bits else "")


class SentenceExamples(Examples):
    def __init__(self, sentences: Sentences, classes: Sequence[str] | None) -> None:
        if len(sentences.prompts) > 1:
            raise ValueError("training takes one template, not several conditions")
        values = sentences.label_sets[choose_set(sentences.label_sets, sentences.label)]
        known = {str(values[row]): values[row] for row in labelled_rows(values)}
        self.classes = _chosen(
            sorted(known, key=known.__getitem__), classes, "labels of the sentences"
        )
        index = {known[name]: i for i, name in enumerate(self.classes)}
        rows = [row for row, value in enumerate(values) if value in index]
        self.labels = np.array([index[value] for value in values[rows]], np.int64)
        self.names = sentences.origin["text"][rows].tolist()
        (self._prompt,) = sentences.prompts.values()

    def prepare(self, network: nn.Module) -> None:
        model = receiver(network)
        tokenizer = own_preprocessing(model, "text")
        self._tokens = [torch.tensor(e.tokens) for e in self._prompt.encode(self.names, tokenizer)]
        for row, tokens in enumerate(self._tokens):
            require_length(model, tokenizer, len(tokens), row)
        backbone: Any = network.feedforward
        self._masked = is_hugging_face(backbone)
        self._padding = getattr(backbone.config, "pad_token_id", None) if self._masked else 0
        if self._padding is None:
            raise ValueError(
                "sentences are padded for training: set the model's config.pad_token_id"
            )

    def batch(self, rows: Tensor, device: torch.device, augment: bool) -> dict[str, Tensor]:
        chosen = [self._tokens[row] for row in rows.tolist()]
        inputs = {"images": pad_sequence(chosen, True, self._padding or 0)}
        if self._masked:
            inputs["attention_mask"] = pad_sequence(list(map(torch.ones_like, chosen)), True)
        return {name: value.to(device) for name, value in inputs.items()}

    def _listing(self) -> str:
        return repr((self.names, self.classes, self.labels.tolist(), self._prompt))


def open_examples(
    data: str | Path | Sentences, classes: Sequence[str] | None
) -> tuple[Examples, Examples | None]:
    """Those to train on, and any that are held out."""
    if isinstance(data, Sentences) or Path(data).is_file():
        sentences = data if isinstance(data, Sentences) else Sentences.open(data)
        return SentenceExamples(sentences, classes), None
    train_root, test_root = split_folders(data)
    folder = ImageClasses.under(train_root)
    if len(folder.classes) < 2:
        raise ValueError(f"{train_root} has one class; training needs a subfolder for each of two")
    test = ImageClasses.under(test_root, folder.classes) if test_root else None
    if classes is not None:
        names = _chosen(folder.classes, classes, f"subfolders of {train_root}")
        tested = test and any(test.classes[label] in names for label in test.labels)
        folder, test = folder.of_classes(names), test.of_classes(names) if test and tested else None
    return ImageExamples(folder), ImageExamples(test) if test else None


def noisy_labels(examples: Examples, share: float, seed: int) -> NDArray[np.int64]:
    """The labels with `share` of them redrawn from all classes alike, their own included."""
    random = np.random.default_rng(seed)
    rows = random.permutation(len(examples))[: round(share * len(examples))]
    labels = examples.labels.copy()
    labels[rows] = random.integers(len(examples.classes), size=len(rows))
    return labels


def _chosen(known: list[str], wanted: Sequence[str] | None, source: str) -> list[str]:
    names = set(known if wanted is None else map(str, wanted))
    if len(names) < 2 or not names <= set(known):
        raise ValueError(f"classes must name two or more {source}")
    return [name for name in known if name in names]
