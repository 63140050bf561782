"""One file, data frame or array, and the user's words resolved against it."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from popgeom._base.arrays import as_array, as_mask
from popgeom._base.extras import is_from
from popgeom._base.labels import as_vector
from popgeom._base.names import names_labels
from popgeom._base.options import option
from popgeom._base.population import Population
from popgeom.io import by_name, guess
from popgeom.io.conditions import Condition, conditions_in
from popgeom.io.container import Container, Entry, Request
from popgeom.io.events import unit_in_name
from popgeom.io.formats import cut_if_asked, find_source, open_source
from popgeom.io.formats.epochs import container_of_epochs, is_epochs
from popgeom.io.formats.frames import open_frame
from popgeom.io.formats.labelled_array import container_of_xarray
from popgeom.io.formats.stored_activations import Extraction
from popgeom.io.formats.table import Table
from popgeom.io.layouts.options import Layout
from popgeom.io.layouts.recording import Recording, Steps, Vector, in_time_order
from popgeom.io.layouts.spelling import one_spelling

# Where to look first for a key that describes rows or units. NWB has an "id" under both.
_ROWS, _UNITS = "trials", "units"
_ARRAY = "an array with no names"


def is_path(value: Any) -> bool:
    return isinstance(value, str | os.PathLike)


def label_words(labels: Sequence[Any], layout: Layout) -> list[str]:
    """The keys that were named to describe the rows."""
    words = [*labels, layout.split_by, None if layout.has_no_blocks else layout.blocks]
    words += [condition.key for condition in conditions_in(layout.rows)]
    return [word for word in words if isinstance(word, str)]


class Source:
    def __init__(
        self,
        source: Any,
        labels: Any,
        layout: Layout,
        other_labels: Sequence[str] = (),
        variables: Mapping[str, Any] | None = None,
    ) -> None:
        """`other_labels` are keys or columns that hold no features either.

        `variables` describe the rows, and are found as labels are: by key, column, file or value.
        """
        labels = _as_column_name(labels, source)
        self.layout, self.labels, self.in_file = layout, labels, is_path(source)
        self._frame = source if _is_frame(source) else None
        self.variables = variables or {}
        words = label_words([labels, *other_labels, *self.variables.values()], layout)
        self.container, key = open_any(source, Request(layout, words))
        container = self.container
        self._members = {
            name: Source(
                member, labels, replace(layout, data=key or layout.data), other_labels, variables
            )
            for name, member in container.members.items()
        }
        self.is_array = container.format == _ARRAY
        self.reserved = [found for word in words if (found := container.find(word, _ROWS))]
        compared = [self._compared_key(one, _ROWS) for one in conditions_in(layout.rows)]
        self.reserved += [found for found in compared if found]
        self.label_key = container.find(labels, _ROWS) if isinstance(labels, str) else None
        if container.samples is not None:
            self._reserve_label_column(container.samples)
        self.keys = container.pick([key] if key else layout.data_patterns, self.reserved)
        self.keys = self.keys or [guess.data_key(container, layout, self._label_count())]
        if labels is None and container.samples is None:
            self._guess_labels_of(container.entries[self.keys[0]])

    def has_labels(self) -> bool:
        if self.label_key is None and is_path(self.labels):
            return bool(find_source(self.labels))
        return self.label_key is not None or self.labels is not None

    def recordings(self, lender: "Source | None") -> list[Recording]:
        """A source with no labels takes what describes the rows from `lender`."""
        if self._members:
            return self._recordings_of_members()
        owner = self if self.has_labels() or lender is None else lender
        unlabelled = owner.label_key is None and owner.labels is None
        if unlabelled and not self.is_array and self.layout.class_axis is None:
            container = self.container
            three_axes = container.entries[self.keys[0]].rank == 3
            raise ValueError(
                f"no labels were found in {container.name}. Name a key, a column or a file with "
                + option("labels", ...)
                + f", or an axis of classes with {option('class_axis', ...)}" * three_axes
                + f". It holds:\n{container.contents()}"
            )
        recordings = [self._recording(key, owner) for key in self.keys]
        if (onsets := owner.container.onsets) is None:
            return recordings
        return [in_time_order(one, onsets, self.container.notes) for one in recordings]

    def _recordings_of_members(self) -> list[Recording]:
        if not (self.layout.pseudo_population or self.layout.unpaired):
            raise ValueError(
                f"{self.container.name} holds one file for each neuron: merge them with "
                + option("pseudo_population")
            )
        found = []
        for name, member in self._members.items():
            found += [replace(one, name=name) for one in member.recordings(None)]
            self.container.notes += member.container.notes
        return found

    def names_of_rows(self) -> by_name.Names:
        data = self.container.entries[self.keys[0]]
        if isinstance(self.container, Table):
            return by_name.names_of_rows(self._frame) | by_name.names_of_rows(self.container)
        axis = self._sample_axis(data)
        named = data.axes and axis is not None
        return by_name.names_along(self.container, data.axes[axis or 0]) if named else {}

    def names_of_features(self, key: str) -> by_name.Names:
        data = self.container.entries[key]
        if isinstance(self.container, Table):
            rows_fit = self._label_count() in (None, data.shape[0])
            rows_are_samples = rows_fit and not self.layout.transpose
            columns = {by_name.INDEX: np.array(self.container.features)}
            return columns if rows_are_samples else by_name.names_of_rows(self.container)
        time = data.time_axis if self.layout.time_axis is None else self.layout.time_axis
        taken = [self._sample_axis(data) or 0, time and time % len(data.shape)]
        others = [name for axis, name in enumerate(data.axes) if axis not in taken]
        return by_name.names_along(self.container, others[0]) if len(others) == 1 else {}

    def _reserve_label_column(self, samples: int) -> None:
        """In a table the labels must be known first, or they would be among the features."""
        name = str(getattr(self.labels, "name", None))
        if self.labels is None:
            taken = self.reserved + guess.cannot_label(self.container, Entry((samples,), "", list))
            self._take_guess(guess.label_key(self.container, [samples], taken))
        elif not is_path(self.labels) and name in self.container.entries:
            both = self.container[name], self.labels
            column, given = [np.sort(as_vector(values).astype(str)) for values in both]
            self.reserved += [name] * np.array_equal(column, given)

    def _guess_labels_of(self, data: Entry) -> None:
        axis = data.sample_axis if self.layout.class_axis is None else self.layout.class_axis
        counts = data.shape if axis is None else data.shape[axis:][:1]
        words = [self.layout.unit_groups, self.layout.times]
        words += [condition.key for condition in conditions_in(self.layout.units)]
        taken = [self.container.find(word, _UNITS) or "" for word in words if isinstance(word, str)]
        taken += guess.cannot_label(self.container, data)
        key = guess.label_key(self.container, counts, self.reserved + taken)
        if key is not None and axis is None and key != self.container.label_key:
            expected = data.shape[-1 if self.layout.transpose else 0]
            # Along another axis it may as well name each unit's area.
            if self.container.entries[key].size != expected and not names_labels(key):
                return
        self._take_guess(key)

    def _take_guess(self, key: str | None) -> None:
        self.label_key = key
        self.reserved += [key] if key else []
        if key not in (None, self.container.label_key, "labels", "label"):
            self.container.notes.append(f"The labels are '{key}'.")

    def _label_count(self) -> int | None:
        if self.label_key is not None:
            return self.container.entries[self.label_key].size
        return None if self.labels is None or is_path(self.labels) else len(as_vector(self.labels))

    def _recording(self, key: str, owner: "Source") -> Recording:
        layout, entry = self.layout, self.container.entries[key]
        is_cut = self.container.of_signal
        time_axis = entry.time_axis if layout.time_axis is None or is_cut else layout.time_axis
        times = None if is_cut else layout.times
        if times is None and self.container.onsets is not None:
            times = "bin_centres"
        if times is None and time_axis is not None:
            times = guess.time_key(self.container, entry, time_axis)
            if times is not None and entry.time_axis is None:
                self.container.notes.append(f"The bins' times are '{times}'.")
        independent = layout.has_no_blocks or self.container.independent_rows
        blocks = None if layout.has_no_blocks else layout.blocks
        if layout.blocks is None and not layout.pseudo_population:
            blocks = owner.container.block_key
        values = self.container[key]
        groups = self.container.groups if isinstance(self.container, Extraction) else {}
        return Recording(
            name=key,
            group=groups.get(key),
            file=self.container.name if self.in_file else "",
            labels=owner._vector(owner.label_key or owner.labels, entry.shape, _ROWS),
            split_by=owner._vector(layout.split_by, entry.shape, _ROWS),
            blocks=owner._vector(blocks, entry.shape, _ROWS),
            variables={n: owner._vector(v, entry.shape, _ROWS) for n, v in self.variables.items()},
            independent=independent,
            rows=owner._selection(layout.rows, entry.shape, _ROWS),
            unit_groups=self._vector(layout.unit_groups, entry.shape, _UNITS),
            units=self._selection(layout.units, entry.shape, _UNITS),
            times=self._vector(times, entry.shape),
            time_unit=layout.time_unit or self._time_unit(times, values),
            is_cut=is_cut,
            sample_axis=self._sample_axis(entry),
            time_axis=entry.time_axis,
            nan_means=entry.nan_means,
            values=values,
        )

    def _time_unit(self, times: Any, values: Any) -> str | None:
        if isinstance(values, Steps):
            return "step"
        if times is None:
            return "bins"
        own = self.layout.times is None or self.container.of_signal
        stated = self.container.time_unit if own else None
        return stated or (unit_in_name(str(times)) if is_path(times) else None)

    def _sample_axis(self, data: Entry) -> int | None:
        if self.container.samples is not None and not self.layout.transpose and self.label_key:
            return 0
        along = self.container.entries[self.label_key].axes if self.label_key else ()
        along = along or getattr(self.labels, "dims", ())
        named = len(along) == 1 and along[0] in data.axes
        return data.axes.index(along[0]) if named else data.sample_axis

    def _vector(self, given: Any, counts: Sequence[int], group: str = "") -> Vector | None:
        """Values as they are, those under a key, or those in a file of their own."""
        if given is None:
            return None
        values, origin = self._found(given, counts, group)
        if origin is not self.container and group:
            values = self._in_order(values, origin, group)
        if isinstance(origin, Extraction) and origin.is_of_words and not self.layout.similar_labels:
            return values
        name = origin.name if isinstance(origin, Container) else self.container.name
        return one_spelling(values, self.layout.similar_labels, name)

    def _in_order(self, values: Vector, origin: Any, group: str) -> Vector:
        if not (own := by_name.names_of_rows(origin)):
            return values
        wanted = self.names_of_rows() if group == _ROWS else self.names_of_features(self.keys[0])
        return by_name.in_order_of(values, own, wanted, self.container.notes)

    def _found(self, given: Any, counts: Sequence[int], group: str) -> tuple[Vector, Any]:
        """The values, and the container or object that they come from."""
        if not is_path(given):
            return as_vector(given), given
        if not self.is_array and (key := self.container.find(str(given), group)):
            return self.container.labels(key), self.container
        if found := find_source(given):
            return guess.labels_in(*found, self.layout, counts)
        if self.is_array:
            raise ValueError(f"there is no file {given}, and an array has no keys: pass the values")
        raise ValueError(
            f"'{given}' is neither a file nor in {self.container.name}, which holds:\n"
            + self.container.contents()
        )

    def _selection(self, given: Any, counts: Sequence[int], group: str) -> Any:
        masks = [self._mask(condition, counts, group) for condition in conditions_in(given)]
        if not masks and (mask := as_mask(given)) is not None:
            return self._in_order(mask, given, group)
        if len({len(mask) for mask in masks}) > 1:
            raise ValueError(f"the conditions {given} are on arrays of different lengths")
        return np.all(masks, axis=0) if masks else given

    def _mask(self, condition: Condition, counts: Sequence[int], group: str) -> Vector:
        values = as_vector(self._vector(condition.key, counts, group))
        others = self._vector(self._compared_key(condition, group), counts, group)
        try:
            if others is None:
                return condition.holds(values)
            return condition.holds_between(values, as_vector(others))
        except ValueError as error:
            raise ValueError(f"{self.container.name}: {error}") from None

    def _compared_key(self, condition: Condition, group: str) -> str | None:
        """The key on the right of a>b or choice=target. In side=left, left is one of the values."""
        if self.is_array or not condition.may_name_a_key:
            return None
        own, other = (self.container.find(word, group) for word in (condition.key, condition.value))
        if own is None or other is None or condition.is_ordering:
            return other
        return None if condition.value in as_vector(self.container[own]).tolist() else other


def _is_frame(source: Any) -> bool:
    return is_from(source, "pandas", "DataFrame")


def _as_column_name(labels: Any, source: Any) -> Any:
    """A data frame's own column stands for its name, which also serves if the table is long."""
    name = getattr(labels, "name", None)
    has_column = _is_frame(source) and isinstance(name, str) and name in source
    return name if has_column and source[name].equals(labels) else labels


def open_any(source: Any, request: Request) -> tuple[Container, str | None]:
    """A file or what is in memory, and the key of FILE:KEY."""
    if is_path(source):
        return open_source(source, request)
    return cut_if_asked(_in_memory(source, request), None, request), None


def _in_memory(source: Any, request: Request) -> Container:
    if isinstance(source, Container):
        return replace(source, notes=list(source.notes), _loaded={})
    if _is_frame(source):
        return open_frame(source, request)
    if is_from(source, "xarray", "DataArray"):
        return container_of_xarray(source)
    if is_epochs(source):
        return container_of_epochs(source)
    values = source if isinstance(source, Population) else as_array(source)
    entry = Entry(values.shape, "numbers", lambda: values)
    return Container({"X": entry}, data_keys=["X"], format=_ARRAY)
