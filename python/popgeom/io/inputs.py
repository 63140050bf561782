"""The data and labels that the public functions take."""

import os
import warnings
from typing import Any

import numpy as np

from popgeom import _core
from popgeom._base.arrays import as_matrix, borrow
from popgeom._base.job import threads_in_use
from popgeom._base.labels import Labels, as_vector, require_classes
from popgeom._base.mapped import check_mapped
from popgeom._base.population import Population
from popgeom.io.layouts.spelling import differ_in_typing, look_alikes
from popgeom.io.reading import read


def as_population(X: Any) -> _core.Population:
    if isinstance(X, Population) and X.features is not None:
        check_mapped(X.features)
    return X.native if isinstance(X, Population) else borrow(as_matrix(X))


def labelled(X: Any, labels: Any) -> tuple[_core.Population, Labels]:
    """One representation, from anything that `popgeom.io.read` takes."""
    is_matrix = isinstance(X, np.ndarray | Population) and len(X.shape) == 2
    is_named = isinstance(labels, str | os.PathLike) or labels is None
    if is_named or not is_matrix or len(as_vector(labels)) != len(X):
        # These functions have no option that would settle look-alike labels, and `read` has.
        similar = None if is_named else "keep"
        X, labels = read(X, labels, similar_labels=similar, threads=threads_in_use())
    known = Labels.of(labels)
    if not is_named and (alike := look_alikes(known.names)):
        warnings.warn(f"Taken as two classes, though {differ_in_typing(alike[0])}.", stacklevel=3)
    # Single points are numbered or named. Fractions that all differ are measurements.
    if known.names and isinstance(known.names[0], float):
        require_classes(known, "the data")
    return as_population(X), known
