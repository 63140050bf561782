"""Whole sentences and prompts, under one template or several."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from torch import nn

from popgeom._base.files import PathLike
from popgeom._base.network_options import glossed

from ..extraction.preprocessing import own_preprocessing
from .base import Stimuli
from .batch import Feed
from .prompts import PLACE, Prompt
from .sentence_feed import SentenceFeed
from .text_table import read_sentences


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Sentences(Stimuli):
    """Sentences, prompts or longer texts, with one row for each.

    Make them with `Sentences.of` or `Sentences.open`.

    Attributes
    ----------
    prompts : dict
        What surrounds the sentences in each condition, as `prompted` sets it.

    Examples
    --------
    >>> sentences = pg.nets.Sentences.open("queries.csv").sample("category", 20, 40)
    >>> activations = pg.nets.extract("distilbert/distilgpt2", sentences, pool="last")
    """

    prompts: dict[str | None, Prompt] = field(default_factory=lambda: {None: Prompt()})

    @classmethod
    @glossed(texts="The sentences. The model gets each as it is written.")
    def of(cls, texts: Iterable[str], /, **label_sets: Any) -> Self:
        """Sentences from a list of strings.

        Returns
        -------
        Sentences

        Examples
        --------
        >>> pg.nets.Sentences.of(["Dogs bark.", "Rain falls."], topic=["animals", "weather"])
        """
        if isinstance(texts, str) or not (texts := list(texts)):
            raise ValueError("sentences must be a list of one or more strings")
        for number, text in enumerate(texts, 1):
            if not isinstance(text, str) or not text.strip():
                raise ValueError(f"sentence {number} has no text, but {text!r}: leave it out")
        return cls({"text": np.array(list(map(str, texts)), object)}, {}).with_labels(**label_sets)

    @classmethod
    @glossed(source="A CSV or TSV file with a header, or a JSON Lines file with one object a line.")
    def open(cls, source: PathLike, *, text_column: str | None = None) -> Self:
        """Sentences from a table, whose other columns become label sets.

        Returns
        -------
        Sentences

        Examples
        --------
        >>> pg.nets.Sentences.open("reviews.jsonl", text_column="body")
        """
        texts, labels = read_sentences(Path(source), text_column)
        try:
            return cls.of(texts, **labels)
        except ValueError as error:
            raise ValueError(f"{source}: {error}") from None

    @glossed()
    def prompted(
        self,
        template: str | Mapping[str, str] = PLACE,
        *,
        prefix: str = "",
        chat: bool = False,
        system: str | None = None,
    ) -> Self:
        """The same sentences, with other text around each.

        Returns
        -------
        Sentences

        Examples
        --------
        >>> both = sentences.prompted({"plain": "{text}", "asked": "Name the topic: {text}"})
        >>> result = pg.nets.analyze("distilbert/distilgpt2", both)
        """
        named: Mapping[Any, str] = template if isinstance(template, Mapping) else {None: template}
        if not named or not all(n is None or (isinstance(n, str) and n.strip()) for n in named):
            raise ValueError("conditions must be one or more templates, each with a name")
        prompts = {name: Prompt(one, prefix, chat, system) for name, one in named.items()}
        return replace(self, prompts=prompts)

    def feed(self, model: nn.Module, transform: Any, batch_size: int) -> Feed:
        tokenizer = transform or own_preprocessing(model, "text")
        return SentenceFeed(self.origin["text"], self.prompts, tokenizer, model, batch_size)
