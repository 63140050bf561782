"""The data and labels that the public functions take."""

from typing import Any

from popgeom import _core
from popgeom._arrays import as_matrix, borrow
from popgeom._labels import Labels
from popgeom._population import Population


def as_population(X: Any) -> _core.Population:
    return X.native if isinstance(X, Population) else borrow(as_matrix(X))


def labelled(X: Any, labels: Any) -> tuple[_core.Population, Labels]:
    return as_population(X), Labels.of(labels)
