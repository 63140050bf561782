"""Both capacity theories together, and against the number of samples a class."""

from dataclasses import dataclass
from typing import Any

from popgeom.results.capacity import Capacity, MeanField
from popgeom.results.record import Record
from popgeom.results.result import Result
from popgeom.results.text import number, table, with_error


@dataclass(frozen=True, eq=False, kw_only=True)
class Estimates(Record):
    capacity: Capacity
    mean_field: MeanField

    def columns(self) -> dict[str, Any]:
        theory = self.mean_field.scalars()
        prefixed = ("capacity", "capacity_mc_se", "rank")
        return self.capacity.scalars() | {
            f"mean_field_{name}" if name in prefixed else name: v for name, v in theory.items()
        }

    def cells(self) -> dict[str, str]:
        theory = self.mean_field
        return {
            "joint capacity": self.capacity.brief(),
            "mean-field capacity": with_error(theory.capacity, theory.capacity_mc_se),
            "radius": with_error(theory.radius, theory.radius_mc_se),
            "dimension": with_error(theory.dimension, theory.dimension_mc_se),
            "centre correlation": number(theory.center_correlation),
            "absolute centre correlation": number(theory.center_correlation_abs),
        }


@dataclass(frozen=True, eq=False, kw_only=True)
class SizeEstimates(Estimates):
    samples_per_class: int


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class CapacityBySize(Result):
    sizes: list[SizeEstimates]

    def summary(self) -> str:
        head = ["samples a class", *list(self.sizes[0].cells())[:4]]
        rows = [[one.samples_per_class, *list(one.cells().values())[:4]] for one in self.sizes]
        return table([head, *rows]) + "\n± is the Monte Carlo standard error."

    def rows(self) -> list[dict[str, Any]]:
        return [{"samples_per_class": one.samples_per_class} | one.columns() for one in self.sizes]
