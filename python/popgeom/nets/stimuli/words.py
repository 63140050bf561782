"""Words in their sentences, masked or not."""

import zlib
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from torch import nn

from popgeom._base.files import PathLike
from popgeom._base.network_options import glossed

from ..extraction.hub_models import full_padding, require_length, start_token
from ..extraction.preprocessing import is_hugging_face, own_preprocessing
from .base import Stimuli
from .batch import Batch, Feed, Spans, runs_of
from .conll import read_conll

_Encoded = tuple[list[Any], list[tuple[int, int]]]


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Words(Stimuli):
    """Words in their sentences, with one row for each word.

    Make them with `Words.open` or `Words.of`. The network sees the whole sentence, with spaces
    between its words.

    Attributes
    ----------
    sentences : list of lists of str
        The text.
    is_masked : bool
        Whether each row's word is hidden from the network.

    Examples
    --------
    >>> words = pg.nets.Words.open("text.conllu").sample("upos", per_class=50)
    """

    sentences: list[list[str]]
    is_masked: bool = False

    @classmethod
    @glossed(sentences="A list of words for each sentence. They also become the label set word.")
    def of(cls, sentences: Sequence[Sequence[str]], **label_sets: Any) -> Self:
        """Words from sentences that are already split.

        Returns
        -------
        Words

        Examples
        --------
        >>> pg.nets.Words.of([["Dogs", "bark"]], part=["noun", "verb"])
        """
        if not any(sentences) or any(isinstance(sentence, str) for sentence in sentences):
            raise ValueError("each sentence must be a list of words")
        places = np.array([(i, j) for i, words in enumerate(sentences) for j in range(len(words))])
        origin = {"sentence": places[:, 0], "position": places[:, 1]}
        label_sets = {"word": [word for words in sentences for word in words]} | label_sets
        return cls(origin, {}, sentences=list(map(list, sentences))).with_labels(**label_sets)

    @classmethod
    @glossed(paths="The files of CoNLL, CoNLL-U or IOB2 text.")
    def open(
        cls,
        *paths: PathLike,
        columns: Mapping[str, int] | None = None,
        word_column: int | None = None,
        joiner: str | None = None,
    ) -> Self:
        """Words from CoNLL-U, CoNLL or IOB2 files.

        CoNLL-U gives the label sets word, lemma, upos, xpos, deprel and depth, and a column of IOB
        tags gives entity.

        Returns
        -------
        Words

        Examples
        --------
        >>> pg.nets.Words.open("text.conll", columns={"semtag": 4})
        """
        sentences: list[list[str]] = []
        labels: dict[str, list[Any]] = {}
        for path in paths:
            text, found = read_conll(Path(path), columns or {}, word_column)
            if labels and found.keys() != labels.keys():
                raise ValueError(f"{path} has other columns than {paths[0]}")
            sentences += [[w.replace(joiner, " ") for w in s] for s in text] if joiner else text
            for name, values in found.items():
                labels.setdefault(name, []).extend(values)
        return cls.of(sentences, **labels)

    def masked(self) -> Self:
        """The same words, hidden from the network, which then sees only their context.

        Returns
        -------
        Words
            Each row's word, whole, is replaced by one mask token, and no other word is.

        Examples
        --------
        >>> pg.nets.extract("google-bert/bert-base-cased", words.masked())
        """
        return replace(self, is_masked=True)

    def feed(self, model: nn.Module, transform: Any, batch_size: int) -> Feed:
        return _WordFeed(self, transform or own_preprocessing(model, "text"), model, batch_size)


@dataclass
class _Input:
    tokens: list[int]
    rows: list[int] = field(default_factory=list)
    pieces: list[tuple[int, int]] = field(default_factory=list)


class _WordFeed(Feed):
    """Sentences of one length share a batch, so there is no padding."""

    def __init__(self, words: Words, tokenizer: Any, model: nn.Module, batch_size: int) -> None:
        self.rows, self._batch_size = len(words), batch_size
        self._hugging_face = is_hugging_face(model)
        mask = getattr(tokenizer, "mask_token_id", None)
        if words.is_masked and mask is None:
            raise ValueError("words cannot be masked: the model's tokenizer has no mask token")
        numbers, positions = words.origin["sentence"], words.origin["position"]
        encoded = {n: _encode(words.sentences[n], tokenizer) for n in set(numbers)}
        if self._hugging_face and hasattr(tokenizer, "is_fast"):
            first, padding = start_token(model, tokenizer), full_padding(model, tokenizer)
            encoded = {n: _started(*sentence, first) for n, sentence in encoded.items()}
            encoded = {n: (t + padding[len(t) :], own) for n, (t, own) in encoded.items()}
        inputs: dict[tuple[int, ...], _Input] = {}
        for row, (number, position) in enumerate(zip(numbers, positions, strict=True)):
            tokens, pieces = encoded[number]
            start, stop = pieces[position]
            if start == stop:
                word = words.sentences[number][position]
                raise ValueError(f"the tokenizer drops {word!r}, a word of sentence {number + 1}")
            if words.is_masked:
                tokens, stop = [*tokens[:start], mask, *tokens[stop:]], start + 1
            shared = inputs.setdefault(tuple(tokens), _Input(tokens))
            shared.rows.append(row)
            shared.pieces.append((start, stop))
        self._inputs = sorted(inputs.values(), key=lambda item: len(item.tokens))
        self.inputs, longest = len(inputs), self._inputs[-1]
        require_length(model, tokenizer, len(longest.tokens), numbers[longest.rows[0]])
        self._checksum = zlib.crc32(repr(self._inputs).encode())

    def batches(self, done: int) -> Iterator[Batch]:
        runs = runs_of(self._inputs[done:], self._batch_size, lambda item: len(item.tokens))
        return map(self._batch, runs)

    def probe(self, copies: int) -> Batch:
        return self._batch([self._inputs[0]] * copies)

    def longer_probe(self, copies: int) -> Batch:
        return self._batch([self._inputs[-1]] * copies)

    def checksum(self, count: int) -> int:
        return self._checksum

    def _batch(self, inputs: list[_Input]) -> Batch:
        tokens = torch.tensor([item.tokens for item in inputs])
        start, stop = np.concatenate([item.pieces for item in inputs]).T
        items = np.repeat(np.arange(len(inputs)), [len(item.rows) for item in inputs])
        keywords = {"input_ids": tokens, "attention_mask": torch.ones_like(tokens)}
        return Batch(
            keywords if self._hugging_face else tokens,
            len(inputs),
            np.concatenate([item.rows for item in inputs]),
            Spans("tokens", items, start, stop, tokens.shape[1]),
        )


def _started(tokens: list[Any], pieces: list[tuple[int, int]], first: int | None) -> _Encoded:
    """The sentence after the token `first`, unless the tokenizer has put one before it."""
    if first is None or pieces[0][0] > 0 or tokens[:1] == [first]:
        return tokens, pieces
    return [first, *tokens], [(start + 1, stop + 1) for start, stop in pieces]


def _encode(words: list[str], tokenizer: Any) -> _Encoded:
    """A sentence's tokens, and the range of them that each word has."""
    if not hasattr(tokenizer, "is_fast"):
        tokens = torch.as_tensor(tokenizer(words)).tolist()
        if len(tokens) != len(words):
            raise ValueError("a transform for text must give one token for each word of a list")
        return tokens, [(i, i + 1) for i in range(len(words))]
    if not tokenizer.is_fast:
        raise ValueError("this tokenizer cannot tell which word a token is from: use a fast one")
    # As running text: words given one by one lose the spaces that byte-pair vocabularies encode.
    encoding = tokenizer(" ".join(words), return_offsets_mapping=True, verbose=False)
    ends = list(accumulate(len(word) + 1 for word in words))
    owned: list[list[int]] = [[] for _ in words]
    for token, (_, stop) in enumerate(encoding["offset_mapping"]):
        if stop > 0:  # A token that is only a space goes with the word after it.
            owned[bisect_right(ends, stop)].append(token)
    return encoding["input_ids"], [(own[0], own[-1] + 1) if own else (0, 0) for own in owned]
