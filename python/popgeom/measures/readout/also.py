"""Decoding and shattering as parts of an analysis, whose own control stands for their shuffles."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

from popgeom import _core
from popgeom._base.job import fill
from popgeom.measures.calls import Analysed, Further, Track
from popgeom.measures.readout.decoding import Decoding, Shattering
from popgeom.report.document import Document, Table
from popgeom.report.result import Result


class DecodingInAnalysis(Result):
    """Capacity needs no held-out rows, so a design that has none must not end the analysis."""

    decoding: Decoding | None = None
    refusal: str = ""

    def __getattr__(self, name: str) -> Any:
        """The fields of the decoding or its shattering, which are None where there is none."""
        kind: type[Decoding | Shattering] = Decoding
        found = self.__dict__.get("decoding")
        if self.__dict__.get("options", {}).get("shattering"):
            kind, found = Shattering, found and found.shattering
        if name not in kind.__dataclass_fields__:
            raise AttributeError(f"this result has no {name}")
        return getattr(found, name, None)

    def rows(self) -> list[dict[str, Any]]:
        return self.decoding.rows() if self.decoding else [{"accuracy": math.nan}]

    def describe(self) -> Document:
        title = "Shattering" if self.options["shattering"] else "Decoding"
        if self.decoding is None:
            table = Table("decoding", "No accuracy was measured.", self.rows(), printed=False)
            return Document(title, [table], findings=[f"This was left out: {self.refusal}."])
        whole = replace(self.decoding.describe(), title=title)
        if self.decoding.shattering is None:
            return whole
        blocks = self.decoding.shattering.blocks("")
        return replace(whole, blocks=blocks, findings=whole.findings[-1:])


def _run(one: Analysed, shattering: bool) -> dict[str, Any]:
    options = fill(_core.DecodingOptions(), shuffles=0, shattering=shattering)
    options.set_rows([], [], list(map(str, one.arranged.labels.names)))
    try:
        return {"decoding": one.run(_core.decode, lambda: options), "options": options}
    except ValueError as error:
        return {"refusal": str(error), "options": options}


def _accuracy(found: DecodingInAnalysis) -> tuple[float, float]:
    own = found.decoding
    if own is None:
        return math.nan, math.nan
    if own.shattering:
        return own.shattering.accuracy, math.nan
    return own.accuracy, own.accuracy_se


DECODING = Further(
    DecodingInAnalysis,
    partial(_run, shattering=False),
    [Track("Accuracy", "Share right", _accuracy)],
    "The accuracy of a linear readout on held-out samples, ± 1 standard error.",
    effort=5,
)
SHATTERING = Further(
    DecodingInAnalysis,
    partial(_run, shattering=True),
    [Track("Shattering", "Share right", _accuracy)],
    "The mean accuracy over ways to split the classes into halves. Chance is 0.5.",
    effort=10,
)
