"""The change in capacity between two representations of the same samples."""

from dataclasses import dataclass

from popgeom.results.analysis import Change
from popgeom.results.estimates import Estimates


@dataclass(frozen=True, eq=False, kw_only=True)
class CapacityChange(Change):
    before: Estimates
    after: Estimates
    samples_per_class: int
