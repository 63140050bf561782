"""A folder of activations, as `extract` stores it. Reading one needs no PyTorch."""

import json
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from copy import copy
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Self
from weakref import finalize

import numpy as np
from numpy.typing import NDArray

from popgeom._base.arrays import BFLOAT16, as_indices, as_matrix, borrow
from popgeom._base.files import PathLike
from popgeom._base.label_sets import LabelSets, as_label_set, choose_set, labelled_rows
from popgeom._base.mapped import InputFile
from popgeom._base.network_options import glossed
from popgeom._base.population import Population
from popgeom._base.text import table

FORMAT = "popgeom-activations"
FORMAT_VERSION = 2
INDEX_FILE = "activations.json"
STIMULI_FILE = "stimuli.json"
# An analysis asks for every layer at once, so larger subsets are read where they lie.
_MOST_COPIED = 2**24


def layer_file(folder: Path, index: int, as_gram: bool) -> Path:
    return folder / f"layer-{index:04}.{'npz' if as_gram else 'npy'}"


def read_index(folder: Path) -> dict[str, Any]:
    index = _read_json(folder / INDEX_FILE)
    if index.get("format") != FORMAT:
        raise ValueError(f"{folder / INDEX_FILE} was not written by popgeom")
    if index["version"] > FORMAT_VERSION:
        raise ValueError(f"{folder} has format version {index['version']}: upgrade popgeom")
    return index


def _read_json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (FileNotFoundError, NotADirectoryError):
        raise ValueError(f"{path.parent} holds no activations: it has no {path.name}") from None
    except (ValueError, TypeError) as error:
        raise ValueError(f"{path} is truncated or damaged: {error}") from None


class Scratch:
    """A temporary folder that lasts as long as anything refers to this."""

    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="popgeom-"))
        self.remove = finalize(self, shutil.rmtree, self.path, ignore_errors=True)


class Activations(Mapping[str, Population]):
    """A network's stored responses: a mapping from each layer's name to its Population.

    Layers come in the model's order, and each is read when it is asked for. PyTorch is not needed.

    Parameters
    ----------
    folder : path
        What `pg.nets.extract` or `popgeom extract` wrote.

    Attributes
    ----------
    labels : array
        Each row's class, in the main set of labels.
    label_sets : dict of arrays
        Every set of labels, with None where a row has none.
    origin : dict of arrays
        Where each row comes from, such as its file or text.
    kinds, groups : dict
        Each layer's type, and its condition or pooling if several were extracted.
    options : dict
        How the layers were pooled, projected and stored.

    Examples
    --------
    >>> activations = pg.Activations("resnet")
    >>> print(pg.analyze(activations))
    """

    __eq__ = object.__eq__  # Mapping's would read every layer.
    __hash__ = object.__hash__

    def __init__(self, folder: PathLike) -> None:
        self.folder = Path(folder)
        self.scratch: Scratch | None = None
        index = read_index(self.folder)
        if not index["complete"]:
            raise ValueError(f"the extraction into {folder} is unfinished: run it again to resume")
        stimuli = _read_json(self.folder / STIMULI_FILE)
        self._layers = {layer["name"]: (i, layer) for i, layer in enumerate(index["layers"])}
        self._as_opened = {name: InputFile(self._file(name)) for name in self._layers}
        self._stored_rows: int = stimuli["rows"]
        self.rows = np.arange(self._stored_rows)  # Those of the stored rows that this view has.
        self.model: str = index["model"]
        self.options: dict[str, Any] = index["recipe"]["options"]
        self.notes: list[str] = stimuli["notes"]
        self.label: str | None = stimuli["label"]
        self.origin = {
            # Texts differ in length, and an array of strings would give each that of the longest.
            name: np.array(values, object if name == "text" else None)
            for name, values in stimuli["origin"].items()
        }
        self.label_sets: LabelSets = {
            name: as_label_set(values, len(self.rows)) for name, values in stimuli["labels"].items()
        }

    @property
    def labels(self) -> NDArray[Any]:
        """Those of the main label set: the only one, or the one that was sampled by or picked."""
        name = choose_set(self.label_sets, self.label)
        if len(labelled_rows(self.label_sets[name])) < len(self.rows):
            raise ValueError(f"some rows have no {name}: .by({name!r}) gives those that have")
        return np.array(self.label_sets[name].tolist())

    @property
    def kinds(self) -> dict[str, str]:
        """Each layer's type, such as Conv2d."""
        return {name: layer["kind"] for name, (_, layer) in self._layers.items()}

    @property
    def groups(self) -> dict[str, str]:
        """The condition or pooling of each layer, if several were extracted."""
        return {n: layer["group"] for n, (_, layer) in self._layers.items() if layer.get("group")}

    @glossed(name="The layer.")
    def shape(self, name: str) -> tuple[int, int]:
        """The size of a layer, without reading it.

        Returns
        -------
        (int, int)
            The numbers of stimuli and of features.

        Examples
        --------
        >>> stimuli, features = activations.shape("layer1.0")
        """
        return len(self.rows), self._place_and_entry(name)[1]["features"]

    @glossed(name="The layer.")
    def is_gram(self, name: str) -> bool:
        """Whether only the products between stimuli were stored for a layer.

        Returns
        -------
        bool
            If true, the layer can be analysed, and has no `features`.

        Examples
        --------
        >>> activations.is_gram("layer1.0")
        """
        return bool(self._place_and_entry(name)[1]["gram"])

    @glossed()
    def by(self, label: str | None = None) -> Self:
        """The rows that have a label in one set, with that set as their `labels`.

        Returns
        -------
        Activations
            A view of the same files.

        Examples
        --------
        >>> pg.analyze(activations.by("speaker"))
        """
        name = choose_set(self.label_sets, label or self.label)
        view = self.subset(labelled_rows(self.label_sets[name]))
        view.label = name
        return view

    @glossed()
    def subset(self, rows: Any) -> Self:
        """Some of the stimuli, in every layer.

        Returns
        -------
        Activations
            A view of the same files.

        Examples
        --------
        >>> activations.subset(activations.labels != "background")
        """
        view, indices = copy(self), as_indices(rows, len(self.rows))
        view.rows = self.rows[indices]
        view.origin = {name: values[indices] for name, values in self.origin.items()}
        view.label_sets = {name: values[indices] for name, values in self.label_sets.items()}
        return view

    @glossed(name="The layer.")
    def features(self, name: str) -> NDArray[Any]:
        """A layer's activations as an array.

        Returns
        -------
        array
            Stimuli × features. It is mapped from the file, but for a subset or bfloat16.

        Examples
        --------
        >>> activations.features("layer1.0").mean(0)
        """
        if (matrix := self._stored(name).features) is None:
            raise ValueError(f"only the inner products of the layer {name} were stored")
        rows = matrix if self._has_all_rows() else matrix[self.rows]
        if rows.dtype == BFLOAT16:  # The upper half of a float32.
            return (rows.view(np.uint16).astype(np.uint32) << 16).view(np.float32)
        return rows

    def __getitem__(self, name: str) -> Population:
        population = self._stored(name)
        if self._has_all_rows():
            return population
        if np.prod(self.shape(name)) > _MOST_COPIED:
            return Population._of(population.native.subset(self.rows))
        return population.subset(self.rows)

    def _has_all_rows(self) -> bool:
        return np.array_equal(self.rows, np.arange(self._stored_rows))

    def _place_and_entry(self, name: str) -> tuple[int, dict[str, Any]]:
        if name not in self._layers:
            near = ", ".join(get_close_matches(str(name), self._layers, 5, 0))
            raise KeyError(f"there is no layer {name}. The nearest names are {near}")
        return self._layers[name]

    def _file(self, name: str) -> Path:
        return layer_file(self.folder, self._place_and_entry(name)[0], self.is_gram(name))

    def _stored(self, name: str) -> Population:
        path = self._file(name)
        try:
            # The labels were read when the folder was opened, and belong to the files of that time.
            if self._as_opened[name].change():
                raise ValueError("it has changed since the folder was opened")
            if self.is_gram(name):
                population = Population.load(path)
            else:
                matrix = as_matrix(np.load(path, mmap_mode="r"))
                population = Population._of(borrow(matrix), matrix)
            if population.shape != (self._stored_rows, self.shape(name)[1]):
                raise ValueError(f"its shape is {population.shape}")
        except (OSError, EOFError, ValueError) as error:
            raise ValueError(f"cannot read the layer {name} from {path}: {error}") from None
        return population

    def __contains__(self, name: object) -> bool:
        return name in self._layers

    def __iter__(self) -> Iterator[str]:
        return iter(self._layers)

    def __len__(self) -> int:
        return len(self._layers)

    def close(self) -> None:
        """Deletes the files if they are temporary, as they are when `extract` had no `out`.

        The end of a `with` block does the same.

        Examples
        --------
        >>> activations.close()
        """
        if self.scratch is not None:
            self.scratch.remove()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __repr__(self) -> str:
        sets = ", ".join(self.label_sets) or "none"
        title = f"{len(self.rows)} stimuli in {len(self)} layers of {self.model}; labels: {sets}"
        rows = [(name, kind, f"{self.shape(name)[1]:,}") for name, kind in self.kinds.items()]
        return table([(title,)]) + "\n" + table([("layer", "type", "features"), *rows])
