"""The radius, dimension and alignments that make up joint capacity."""

from __future__ import annotations

import math
from dataclasses import field
from functools import partial
from typing import Any, Literal

import numpy as np

from popgeom import _core
from popgeom._base.job import Progress, fill, job
from popgeom._base.labels import Label
from popgeom._base.options import documented
from popgeom._base.record import FloatArray, IntArray
from popgeom.io.inputs import labelled
from popgeom.measures.calls import Analysed, Further, Track
from popgeom.measures.capacity.errors import MONTE_CARLO
from popgeom.measures.geometry.dichotomies import Sides, class_numbers
from popgeom.measures.options import SIZE
from popgeom.report import style
from popgeom.report.chart import heat_map
from popgeom.report.document import Block, Document, Plot, Table
from popgeom.report.result import Result

_DEFAULTS = _core.JointGeometryOptions()
_COSINE = "Mean absolute cosine"
_ALIGNMENTS = ("center_alignments", "axis_alignments", "center_axis_alignments")


@documented(
    draws="How many random splits and directions to average over, on each subset if there are any.",
    samples_per_class="Measure on subsets with this many samples of each class, as inseparable "
    "data need. By default the data are taken whole.",
    classes_per_draw="Measure on subsets of this many classes. 2 averages over pairs.",
    dichotomy="One split, as a pair of lists of labels, in place of random splits.",
    anchors="How many anchor points of each class to return: the places in it that hold a readout "
    "back.",
)
def joint_geometry(
    X: Any,
    labels: Any = None,
    draws: int = _DEFAULTS.draws,
    seed: int = _DEFAULTS.seed,
    *,
    samples_per_class: int | Literal["all"] | None = None,
    classes_per_draw: int | None = None,
    dichotomy: Sides | None = None,
    anchors: int = _DEFAULTS.anchors,
    threads: int | None = None,
    progress: Progress = True,
) -> JointGeometry:
    """Explain joint capacity by the size, shape and alignment of the classes together.

    Returns
    -------
    JointGeometry
        `radius`, `dimension` and `utility`, which give capacity exactly; the alignments, as means
        and as tables over pairs of classes; and any `anchors`, with their `anchor_labels`.

    Examples
    --------
    >>> pg.joint_geometry(X, labels).radius > 0
    True
    >>> pg.joint_geometry(X, labels, dichotomy=([0], [1, 2]), anchors=5).anchors.shape
    (15, 40)
    """
    population, named = labelled(X, labels)
    options = fill(
        _core.JointGeometryOptions(),
        draws=draws,
        seed=seed,
        samples_per_class=samples_per_class,
        classes_per_draw=classes_per_draw,
        anchors=anchors,
    )
    if dichotomy is not None:
        [options.dichotomy] = class_numbers([dichotomy], named)
    with job(threads, progress, "Joint geometry") as work:
        native = _core.joint_geometry(population, named.classes, options, work)
    return JointGeometry.build(native, labels=named.names)


def _absent() -> Any:
    return field(default_factory=lambda: np.zeros(0, int))


class JointGeometry(Result):
    """capacity = utility × (1 + 1 / radius²) / dimension."""

    capacity: float
    capacity_mc_se: float
    radius: float
    radius_mc_se: float
    dimension: float
    dimension_mc_se: float
    utility: float
    utility_mc_se: float
    center_alignment: float
    axis_alignment: float
    center_axis_alignment: float
    own_center_axis_alignment: float = math.nan
    # Class by class, in the order of `labels`. NaN for a pair that no draw held.
    center_alignments: FloatArray = _absent()
    axis_alignments: FloatArray = _absent()
    center_axis_alignments: FloatArray = _absent()
    anchors: FloatArray = _absent()  # One in each row, among the features as they were given.
    anchor_classes: IntArray = _absent()  # Places in `labels`.
    labels: list[Label] = field(default_factory=list)
    separable: bool

    @property
    def anchor_labels(self) -> list[Label]:
        return [self.labels[c] for c in self.anchor_classes]

    def describe(self) -> Document:
        cells = {name: MONTE_CARLO.cell(self, name) for name in ("radius", "dimension", "utility")}
        shown = {name.capitalize(): cell for name, cell in cells.items()} | {
            "Centre alignment": self.center_alignment,
            "Axis alignment": self.axis_alignment,
            "Centre with axis": self.center_axis_alignment,
            "With own axis": self.own_center_axis_alignment,
        }
        caption = f"Joint geometry, {MONTE_CARLO.bars}."
        blocks: list[Block] = [Table("joint-geometry", caption, self.rows(), [shown])]
        finding = "There is no joint geometry, since most dichotomies are inseparable."
        if self.separable:
            caption = (
                f"Capacity is utility × (1 + 1/radius²) / dimension. Bars: {MONTE_CARLO.bars}."
            )
            plot = Plot("joint-geometry", caption, partial(_draw_joint_geometry, result=self))
            blocks = [plot, *blocks, *self._alignment_blocks()]
            finding = (
                f"The joint radius is {cells['radius'].text}, the dimension "
                f"{cells['dimension'].text} and the utility {cells['utility'].text} (Monte Carlo "
                "errors)."
            )
        methods = (
            "Joint radius, dimension, utility and alignments were computed from the anchor "
            f"points of {self.options['draws']:,} joint projections{self._scope()}, at no margin, "
            "following the idea, but not the code, of an earlier method (Chou et al., 2025)."
        )
        return self.page("Joint geometry", finding, blocks, methods)

    def _scope(self) -> str:
        sides = [
            ", ".join(str(self.labels[c]) for c in side)
            for side in self.options.get("dichotomy") or ()
        ]
        sizes = {"classes_per_draw": "classes", "samples_per_class": "samples a class"}
        limits = [
            f"{count} {things}"
            for name, things in sizes.items()
            if isinstance(count := self.options.get(name), int)
        ]
        split = f" for {' against '.join(sides)}" * bool(sides)
        return split + f" on each subset of at most {' and '.join(limits)}" * bool(limits)

    def _alignment_blocks(self) -> list[Block]:
        if len(self.labels) < 3 or self.center_alignments.size == 0:
            return []
        tables = {name: getattr(self, name) for name in _ALIGNMENTS}
        rows: list[dict[str, Any]] = [
            {"class": self.labels[a], "other": self.labels[b]}
            | {name[:-1]: float(table[a, b]) for name, table in tables.items()}
            for a, b in np.argwhere(np.isfinite(self.center_alignments)).tolist()
        ]
        closest = sorted(
            (row for row in rows if str(row["class"]) < str(row["other"])),
            key=lambda row: -row["center_alignment"],
        )
        blocks: list[Block] = []
        for name, what in ("center_alignments", "centres"), ("axis_alignments", "axes"):
            caption = f"The alignment of {what}. Grey is a class with itself, or a pair in no draw."
            between = np.where(np.eye(len(self.labels)), math.nan, tables[name])
            file = name.replace("_", "-")
            blocks.append(heat_map(file, caption, between, self.labels, _COSINE, vmin=0))
        caption = "The ten pairs whose centres are most aligned. The file has every pair."
        return [*blocks, Table("alignments", caption, rows, closest[:10], printed=False)]


def _draw_joint_geometry(figure: style.Figure, result: JointGeometry) -> None:
    shape, alignment = style.panels(figure, 1, 2, 1.6)
    style.letter([shape, alignment], ["Joint geometry", "Alignment"])
    names = ["radius", "dimension", "utility"]
    values = [getattr(result, name) for name in names]
    errors = [getattr(result, f"{name}_mc_se") for name in names]
    shape.barh([name.capitalize() for name in names], values, 0.6, xerr=errors, ecolor=style.INK)
    cosines = [result.center_alignment, result.axis_alignment, result.center_axis_alignment]
    alignment.barh(["Centres", "Axes", "Centre with axis"], cosines, 0.6)
    alignment.set_xlabel(_COSINE)
    shape.invert_yaxis()
    alignment.invert_yaxis()


def _at_size(one: Analysed) -> Any:
    found = one.run(_core.joint_geometry, _core.JointGeometryOptions, *SIZE)
    if one.analysis.kappa == 0:
        _core.adopt_capacity(found, one.found.capacity.capacity, one.found.capacity.capacity_mc_se)
    return found


_TRACKS = [
    Track("Joint radius", "Relative to the centre", "radius"),
    Track("Joint dimension", "Effective axes per class", "dimension"),
    Track("Utility", "Share", "utility"),
    Track("Centre alignment", _COSINE, "center_alignment"),
    Track("Axis alignment", _COSINE, "axis_alignment"),
    Track("Centre with axis", _COSINE, "center_axis_alignment"),
]
ALSO = Further(JointGeometry, _at_size, _TRACKS, f"Joint geometry. Errors: {MONTE_CARLO.bars}.")
