"""The result of decoding one representation, and its page."""

import math
from dataclasses import field, replace
from typing import Any, Self

import numpy as np

from popgeom._base.labels import Label
from popgeom._base.record import FloatArray, IntArray, Record
from popgeom._base.text import with_error
from popgeom._base.wording import counted, digits
from popgeom.measures.readout.series import Member, described
from popgeom.report.chart import Chart, Line, Panel, heat_map
from popgeom.report.document import Block, Cell, Document, Section, Table, rows_of

KEY = "Accuracy is the share named rightly, averaged over classes, ± its standard error."


def percent(share: float, error: float = 0) -> str:
    if math.isnan(share):
        return "undefined"
    return f"{with_error(100 * share, 100 * error)}%" if error > 0 else f"{share:.1%}"


class Generalisation(Record):
    """To each level of a second variable, from the others."""

    levels: list[Label]
    accuracy_by_level: FloatArray
    accuracy_within: float  # Trained and tested inside one level.
    accuracy_within_by_level: FloatArray
    parallelism: float  # 1 if classes differ in the same directions at every level.

    def section(self, chance: float, where: str) -> Section:
        x, ticks = np.arange(float(len(self.levels))), list(map(str, self.levels))
        lines = [
            Line(name="Trained on the other levels", x=x, y=self.accuracy_by_level, look="points"),
            Line(name="Trained on this level", x=x, y=self.accuracy_within_by_level, look="points"),
            Line(name="Chance", x=x, y=np.full(len(x), chance), look="smooth"),
        ]
        panel = Panel(title="Accuracy", x_label="", y_label="Share right", lines=lines, ticks=ticks)
        chart = Chart(name="levels", caption=f"Accuracy at each level{where}.", panels=[panel])
        table = Table("levels", f"Each level as it was held out{where}.", self.rows())
        return Section("Generalisation", [chart.plot(), table], printed=not where)

    def rows(self) -> list[dict[str, Any]]:
        across, within = self.accuracy_by_level, self.accuracy_within_by_level
        return rows_of({"level": self.levels, "accuracy": across, "accuracy_within": within})


class Shattering(Record):
    """Over the ways to split the conditions into halves. `sides` holds places in `conditions`."""

    accuracy: float
    share_decoded: float
    labels: list[Label]
    levels: list[Label] = field(default_factory=list)
    condition_classes: IntArray
    condition_levels: IntArray
    sides: IntArray
    accuracies: FloatArray
    p_corrected: FloatArray

    @property
    def conditions(self) -> list[str]:
        pairs = zip(self.condition_classes, self.condition_levels, strict=True)
        return [
            f"{self.labels[k]}" + (f" at {self.levels[at]}" if self.levels else "")
            for k, at in pairs
        ]

    def rows(self) -> list[dict[str, Any]]:
        names = self.conditions
        return [
            {"one_side": ", ".join(names[k] for k in side), "accuracy": float(self.accuracies[d])}
            | ({"p_corrected": float(self.p_corrected[d])} if len(self.p_corrected) else {})
            for d, side in enumerate(self.sides)
        ]

    def sentence(self, where: str) -> str:
        tested = f", and {self.share_decoded:.0%} of them beat their shuffles after correction"
        return (
            f"Over {counted(len(self.sides), 'way')} to halve the {len(self.conditions)} conditions"
            f"{where}, the mean accuracy is {percent(self.accuracy)} (chance is 50%)"
            f"{tested * bool(len(self.p_corrected))}."
        )

    def blocks(self, where: str) -> list[Block]:
        x = np.arange(1.0, len(self.sides) + 1)
        line = Line(name="", x=x, y=np.sort(self.accuracies)[::-1], look="points")
        lines = [line, Line(name="Chance", x=x, y=np.full(len(x), 0.5), look="smooth")]
        panel = Panel(
            title="Shattering", x_label="Split, by rank", y_label="Share right", lines=lines
        )
        caption = f"The accuracy for each split of the conditions into halves{where}."
        return [
            Chart(name="shattering", caption=caption, panels=[panel]).plot(),
            Table("shattering", caption, self.rows(), printed=False),
        ]


class Decoding(Member):
    """With `across`, the accuracy and all that follows from it are those of held-out levels."""

    labels: list[Label]
    accuracy: float  # The mean over classes of the share named rightly.
    accuracy_se: float
    chance: float
    p: float
    confusion: FloatArray  # The share of each class (row) that was given each class (column).
    predictions: list[Label]
    fold_of_row: IntArray  # Rows that were tested together share a number.
    row_numbers: IntArray | None = None  # Of those rows, in the data as given.
    shuffled_accuracies: FloatArray
    dependence: str
    blocks: int
    generalisation: Generalisation | None
    shattering: Shattering | None
    capacity: float = math.nan  # In a series.
    capacity_se: float = math.nan

    def named(self, labels: list[Any]) -> Self:
        return replace(self, predictions=[labels[int(k)] for k in self.predictions])

    def rows(self) -> list[dict[str, Any]]:
        row = {name: getattr(self, name) for name in ("accuracy", "accuracy_se", "chance", "p")}
        if across := self.generalisation:
            row |= {"accuracy_within": across.accuracy_within, "parallelism": across.parallelism}
        if halves := self.shattering:
            row |= {"shattering_accuracy": halves.accuracy, "share_decoded": halves.share_decoded}
        if not math.isnan(self.capacity):
            row |= {"capacity": self.capacity, "capacity_se": self.capacity_se}
        return [row]

    def shown(self) -> dict[str, Any]:
        row: dict[str, Any] = {"Accuracy": Cell.of(self.accuracy, self.accuracy_se)}
        if not math.isnan(self.capacity):
            row["Capacity"] = Cell.of(self.capacity, self.capacity_se)
        if across := self.generalisation:
            row |= {"Within levels": across.accuracy_within, "Parallelism": across.parallelism}
        return row | ({"Shattering": self.shattering.accuracy} if self.shattering else {})

    def statement(self, where: str = "") -> str:
        """The accuracy, as a sentence without its full stop."""
        held_out = "levels" if self.generalisation else "samples"
        return (
            f"Accuracy on held-out {held_out}{where} is {percent(self.accuracy, self.accuracy_se)}"
            f", where chance is {percent(self.chance)}"
        )

    def claim(self, clear: bool, chance: str, where: str) -> str:
        null = "shuffled labels" + " and unrelated codes" * bool(self.generalisation)
        side = "above" if clear else "not clearly above"
        return f"{self.statement(where)}. That is {side} {null} ({chance})."

    def further_sentences(self, where: str = "") -> list[str]:
        sentences = []
        if across := self.generalisation:
            sentences.append(
                f"Trained and tested within a level{where}, accuracy is "
                f"{percent(across.accuracy_within)}. Parallelism is {digits(across.parallelism)}: "
                "1 if classes differ in the same directions at every level, and 0 if in unrelated "
                "ones."
            )
        return sentences + ([self.shattering.sentence(where)] if self.shattering else [])

    def design(self) -> str:
        held_out = f"{len(self.generalisation.levels)} levels" if self.generalisation else ""
        return (
            f"{len(self.labels)} classes and {len(self.predictions):,} samples, held out in "
            f"{held_out or f'{self.fold_of_row.max() + 1} folds'}."
        )

    def sections(self, where: str = "") -> list[Block]:
        caption = f"The share of each class's samples (row) that were given each class{where}."
        rows = [
            {"label": label, "predicted": other, "share": float(self.confusion[a, b])}
            for a, label in enumerate(self.labels)
            for b, other in enumerate(self.labels)
            if self.confusion[a, b]
        ]
        look: dict[str, Any] = {"x_label": "Predicted", "y_label": "True", "vmin": 0, "vmax": 1}
        confusion: list[Block] = [
            heat_map("confusion", caption, self.confusion, self.labels, "Share of samples", **look),
            Table("confusion", "Each class, and those that it was taken for.", rows, printed=False),
        ]
        sections: list[Block] = [Section("Confusion", confusion)]
        if self.generalisation:
            sections.append(self.generalisation.section(self.chance, where))
        if self.shattering:
            sections.append(Section("Shattering", self.shattering.blocks(where)))
        return sections

    def methods(self) -> str:
        shuffles = self.options["shuffles"]
        text = (
            "Responses were centred and scaled by one factor to a mean variance of 1. Linear "
            "support vector machines (squared hinge, C = 1, one class against the rest, classes "
            "weighted to equal) were tested on "
            + (
                "each level of a second variable after training on the others (cross-condition "
                "generalisation; Bernardi et al., 2020)."
                if self.generalisation
                else f"each of {self.fold_of_row.max() + 1} folds after training on the others."
            )
            + " Accuracy is the mean over classes."
        )
        if shuffles:
            text += f" It was compared with that for {shuffles} shuffles of the labels"
            text += (
                " within levels, and the held-out rows' agreement with the readouts was compared "
                "with that after random changes of sign along the principal axes of the noise; the "
                "larger p is given."
                if self.generalisation
                else "."
            )
        if self.shattering:
            text += (
                f" {len(self.shattering.sides)} balanced dichotomies of the conditions were "
                "decoded by cross-validation (shattering; Bernardi et al., 2020)."
            )
        return text

    def describe(self) -> Document:
        table = Table("decoding", KEY, self.rows(), [self.shown() | {"Chance": self.chance}])
        return described("Decoding", self, self, [table], self.further_sentences())
