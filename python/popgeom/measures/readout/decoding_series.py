"""The result of decoding several layers, areas or times, with capacity beside accuracy."""

import math
from dataclasses import field
from typing import Any

from popgeom._base.record import FloatArray, Record
from popgeom.measures.capacity.estimates import MEASURES
from popgeom.measures.readout.decoding import KEY, Decoding
from popgeom.measures.readout.series import Series, described
from popgeom.report.chart import Chart, Panel, heat_map, time_axis
from popgeom.report.document import Block, Document, Section, Table


class TimeTable(Record):
    """`accuracy[a, b]` is that of the readout trained at `times[a]`, tested at `times[b]`."""

    group: str | None
    times: FloatArray
    accuracy: FloatArray


class DecodingSeries(Series):
    representations: list[Decoding]
    across_time: list[TimeTable] = field(default_factory=list)  # One for each time course.

    def describe(self) -> Document:
        every = self.representations
        best = max(every, key=lambda one: one.accuracy)
        where, above = f" in {best.name}", {one.name for one in self.above_chance()}
        shown = [{"Name": one.name + " *" * (one.name in above)} | one.shown() for one in every]
        key = KEY + " * is above chance, corrected over all rows." * bool(above)
        caption = "Accuracy on held-out samples, and what goes with it, ± 1 standard error."
        overview: list[Block] = [
            Chart(name="accuracy", caption=caption, panels=self._panels()).plot(),
            Table("decoding", key, self.rows(), shown),
        ]
        sections: list[Block] = [Section("Accuracy", overview)]
        sections += [self._across_time()] if self.across_time else []
        claim = "above chance" + " at held-out levels" * bool(best.generalisation)
        corrections = (
            "Tests against shuffles were corrected by their largest standard score (Westfall and "
            "Young, 1993), and differences in accuracy by Holm's method (Holm, 1979)."
        )
        findings = self.headlines("Accuracy", claim) + best.further_sentences(where)
        return described("Decoding", self, best, sections, findings, corrections)

    def _panels(self) -> list[Panel]:
        first, right = self.representations[0], "Share right"
        chance = ("Chance", lambda one: one.chance)
        panels = [self.panel("Accuracy", right, "accuracy", chance, starred=True)]
        if any(math.isfinite(one.capacity) for one in self.representations):
            panels.append(self.panel(*MEASURES["capacity"], "capacity"))
        if first.generalisation:
            within = "generalisation.accuracy_within"
            panels.append(self.panel("Accuracy within levels", right, within, chance))
            panels.append(self.panel("Parallelism", "Mean cosine", "generalisation.parallelism"))
        if first.shattering:
            panels.append(self.panel("Shattering", right, "shattering.accuracy"))
        return panels

    def _across_time(self) -> Section:
        caption = "The accuracy of the readout of one time on the held-out samples at another"
        axis, blocks = time_axis(self.time_unit).lower(), list[Block]()
        look: dict[str, Any] = {"x_label": f"Tested at: {axis}", "y_label": f"Trained at: {axis}"}
        look |= {"legend": "Share right", "vmin": 0, "origin": "lower"}
        for place, table in enumerate(self.across_time, 1):
            name = "across-time" + f"-{place}" * (len(self.across_time) > 1)
            where, times = f" in {table.group}" * bool(table.group), [f"{t:g}" for t in table.times]
            blocks.append(heat_map(name, f"{caption}{where}.", table.accuracy, times, **look))
        rows = [
            {"group": table.group, "trained": float(trained), "tested": float(tested)}
            | {"accuracy": float(table.accuracy[a, b])}
            for table in self.across_time
            for a, trained in enumerate(table.times)
            for b, tested in enumerate(table.times)
        ]
        methods = "To test a readout at other times, each time was centred and scaled by itself."
        return Section(
            "Across time", [*blocks, Table("across-time", f"{caption}.", rows)], [methods]
        )
