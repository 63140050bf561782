"""Both capacity theories together."""

from collections.abc import Sequence
from typing import Any

from popgeom._base.record import Record
from popgeom.measures.capacity.errors import Errors, errors_in
from popgeom.measures.capacity.results import Capacity, MeanField

# Each measure's title and unit.
MEASURES = {
    "capacity": ("Joint capacity", "Classes per feature"),
    "mean_field_capacity": ("Mean-field capacity", "Classes per feature"),
    "radius": ("Radius", "Relative to the centre"),
    "dimension": ("Dimension", "Effective axes per class"),
    "center_correlation_abs": ("Centre correlation", "Mean absolute cosine"),
}
# Those that have intervals and contrasts.
MAIN = ("capacity", "mean_field_capacity", "radius", "dimension")


class Estimates(Record):
    capacity: Capacity
    mean_field: MeanField

    def source(self, measure: str) -> tuple[Capacity | MeanField, str]:
        """The part that holds a measure, and its name there."""
        if measure == "capacity":
            return self.capacity, measure
        return self.mean_field, measure.removeprefix("mean_field_")

    def value(self, measure: str) -> float:
        return float(getattr(*self.source(measure)))

    def error(self, measure: str, errors: Errors) -> float:
        return errors.of(*self.source(measure))

    def value_and_error(self, measure: str, errors: Errors) -> tuple[float, float]:
        return self.value(measure), self.error(measure, errors)

    def remarks(self) -> list[str]:
        return self.capacity.remarks() + self.mean_field.remarks()

    def columns(self) -> dict[str, Any]:
        theory = self.mean_field.scalars()
        prefixed = ("capacity", "capacity_se", "capacity_mc_se", "rank")
        return self.capacity.scalars() | {
            f"mean_field_{name}" if name in prefixed else name: v for name, v in theory.items()
        }

    def cells(self, errors: Errors) -> dict[str, Any]:
        joint = {"Joint capacity": errors.joint_cell(self.capacity)}
        return joint | self.mean_field.cells(errors)


def errors_of(every: Sequence[Estimates]) -> Errors:
    return errors_in(*(part for one in every for part in (one.capacity, one.mean_field)))
