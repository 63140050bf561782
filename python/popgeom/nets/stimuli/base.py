"""A table of stimuli with their labels, and seeded samples of it."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray
from torch import nn

from popgeom import _core
from popgeom._base.arrays import as_indices
from popgeom._base.label_sets import LabelSets, as_label_set, choose_set, labelled_rows
from popgeom._base.labels import Label, Labels
from popgeom._base.network_options import glossed

from .batch import Feed, Indices

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False, eq=False)
class Stimuli(ABC):
    """A table of stimuli and their labels, with one row for each response to be taken.

    This is what `Images`, `Sounds`, `Words`, `Sentences` and `Items` share. No file is decoded
    before a network runs.

    Attributes
    ----------
    origin : dict of arrays
        Where each row comes from, such as its file.
    label_sets : dict of arrays
        Each set's label for each row, or None where the row has none.
    label : str or None
        The set that an analysis uses unless it is told otherwise.
    notes : tuple of str
        What sampling has left out.

    Examples
    --------
    >>> stimuli = pg.nets.open_stimuli("images").sample(classes=10, per_class=40)
    """

    origin: dict[str, NDArray[Any]]
    label_sets: LabelSets
    label: str | None = None
    notes: tuple[str, ...] = ()

    @abstractmethod
    def feed(self, model: nn.Module, transform: Any, batch_size: int) -> Feed:
        """These stimuli through `transform`, or else the model's own preprocessing."""

    def __len__(self) -> int:
        return len(next(iter(self.origin.values())))

    def __repr__(self) -> str:
        sets = ", ".join(f"{name} ({len(self.counts(name))})" for name in self.label_sets)
        return f"{type(self).__name__}({len(self)} rows; label sets: {sets or 'none'})"

    def to_frame(self) -> "pd.DataFrame":
        """The stimuli as a table.

        Returns
        -------
        pandas.DataFrame
            Each row's origin and labels.

        Examples
        --------
        >>> stimuli.to_frame().head()
        """
        import pandas as pd

        return pd.DataFrame(self.origin | self.label_sets)

    @glossed()
    def counts(self, label: str | None = None) -> dict[Label, int]:
        """The size of each class.

        Returns
        -------
        dict
            The number of rows in each class, largest first.

        Examples
        --------
        >>> stimuli.counts("category")
        """
        values = self.label_sets[choose_set(self.label_sets, label or self.label)]
        return dict(Counter(values[labelled_rows(values)]).most_common())

    @glossed()
    def subset(self, rows: Any) -> Self:
        """Some of the stimuli.

        Returns
        -------
        Stimuli
            Of the same kind.

        Examples
        --------
        >>> every_other = stimuli.subset(slice(0, None, 2))
        """
        indices = as_indices(rows, len(self))
        if len(indices) == 0:
            raise ValueError("no stimuli are left")
        return replace(
            self,
            origin={name: values[indices] for name, values in self.origin.items()},
            label_sets={name: values[indices] for name, values in self.label_sets.items()},
        )

    @glossed()
    def with_labels(self, /, **label_sets: Any) -> Self:
        """The same stimuli, with more sets of labels.

        Returns
        -------
        Stimuli
            Of the same kind.

        Examples
        --------
        >>> stimuli = stimuli.with_labels(animate=[True, False, True])
        """
        added = {name: as_label_set(values, len(self)) for name, values in label_sets.items()}
        return replace(self, label_sets=self.label_sets | added)

    @glossed(
        label="The set of labels. Several are each sampled by themselves, and one run of the "
        "network then serves them all.",
        classes="How many classes to draw, or which to take. By default all that are large enough.",
    )
    def sample(
        self,
        label: str | Sequence[str] | None = None,
        classes: int | Sequence[Label] | None = None,
        per_class: int | None = None,
        *,
        at_least: int | None = None,
        commonest: bool = False,
        seed: int = 0,
    ) -> Self:
        """A random choice of classes, and of examples in each.

        Returns
        -------
        Stimuli
            Of the same kind.

        Examples
        --------
        >>> stimuli = stimuli.sample("category", classes=20, per_class=40)
        """
        if any(isinstance(n, int) and n < 1 for n in (per_class, at_least)) or seed < 0:
            raise ValueError("per_class and at_least must be at least 1, and seed at least 0")
        wanted = [label or self.label] if label is None or isinstance(label, str) else label
        names = [choose_set(self.label_sets, name) for name in wanted]
        minimum = at_least or per_class or 1
        label_sets, notes = dict(self.label_sets), list(self.notes)
        taken = np.zeros(len(self), bool)
        for name in names:
            counts = self.counts(name)
            chosen = _choose_classes(name, counts, classes, minimum, commonest, seed)
            if classes is None and len(chosen) < len(counts):
                notes.append(
                    f"{len(counts) - len(chosen)} of the {len(counts)} classes of {name} have "
                    f"fewer than {minimum} examples and were left out."
                )
            rows = np.flatnonzero([value in chosen for value in self.label_sets[name]])
            if per_class is not None:
                rows = rows[Labels.of(label_sets[name][rows]).classes.sample_rows(per_class, seed)]
            label_sets[name] = np.full(len(self), None)
            label_sets[name][rows] = self.label_sets[name][rows]
            taken[rows] = True
        main = names[0] if len(names) == 1 else None
        return replace(self, label_sets=label_sets, label=main, notes=tuple(notes)).subset(taken)


def _choose_classes(
    name: str,
    counts: dict[Label, int],
    classes: int | Sequence[Label] | None,
    minimum: int,
    commonest: bool,
    seed: int,
) -> set[Label]:
    large = [value for value, count in counts.items() if count >= minimum]
    if isinstance(classes, int | np.integer | None):
        needed = max(len(large), 2) if classes is None else int(classes)
    else:
        for value in classes:
            if (count := counts.get(value, 0)) < minimum:
                raise ValueError(f"{value!r} of {name} has {count} examples, not {minimum}")
        large = list(set(classes))
        needed = len(large)
    if needed < 2:
        raise ValueError("at least 2 classes are needed")
    if len(large) < needed:
        raise ValueError(
            f"{name} has {len(large)} classes with {minimum} examples or more, and {needed} are "
            f"needed (the largest has {max(counts.values(), default=0)})"
        )
    if commonest:
        return set(large[:needed])
    large.sort()
    return {large[i] for i in _draw(len(large), needed, seed)}


def _draw(limit: int, count: int, seed: int) -> Indices:
    """By the library's generator, whose stream, unlike NumPy's, is the same in every release."""
    one_class_and_a_spare = _core.Classes(np.append(np.zeros(limit, np.intp), 1))
    return np.array(one_class_and_a_spare.sample_rows(count, seed)[:-1])
