"""The steps that the studies of networks share. PyTorch loads only when a network runs."""

from __future__ import annotations

import re
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import popgeom as pg
from popgeom._base.files import PathLike
from popgeom._base.job import Progress
from popgeom.measures.analysis.result import Analysis
from popgeom.studies import _depth as depth
from popgeom.studies.result import Claim, Study
from popgeom.sweeps.result import Sweep
from popgeom.sweeps.run import FailedCellsWarning

if TYPE_CHECKING:
    from popgeom.nets import Stimuli
    from popgeom.nets.extraction.models import Model

Kind = TypeVar("Kind", bound="Stimuli")
_HEAD = re.compile(r"(^|[._])(head|classifier|fc|readout)(\.\d+)?$")
_MEASURED = (
    "Joint capacity and the mean-field radius, dimension and capacity (Chung et al., 2018) were "
    "measured with true and with permuted labels."
)


@dataclass(frozen=True)
class Run:
    """A network, and how a study runs it."""

    model: Model
    layers: Sequence[str] | None = None
    checkpoint: PathLike | None = None
    transform: Any = None
    bfloat16: bool = False
    device: str | None = None
    work: PathLike | None = None
    seed: int = 0
    threads: int | None = None
    progress: Progress = True

    @property
    def name(self) -> str:
        return str(self.model) if isinstance(self.model, str | Path) else type(self.model).__name__

    def sample(self, stimuli: Kind, sets: Sequence[str], classes: int, per_class: int) -> Kind:
        """Each set's own draw of at most `classes` classes, of those with `per_class` examples."""
        if classes < 3 or per_class < 3:
            raise ValueError("a study needs at least 3 classes, and 3 examples of each")
        numbered, drawn = stimuli.with_labels(_row=range(len(stimuli))), {}
        for name in sets:
            enough = sum(count >= per_class for count in stimuli.counts(name).values())
            part = numbered.sample(name, max(3, min(classes, enough)), per_class, seed=self.seed)
            drawn[name] = dict(zip(part.label_sets["_row"], part.label_sets[name], strict=True))
        rows = sorted(set().union(*drawn.values()))
        return stimuli.subset(rows).with_labels(
            **{name: [labels.get(row) for row in rows] for name, labels in drawn.items()}
        )

    def hidden_layers(self, stimuli: Stimuli) -> list[str]:
        """The default layers, less an output head at their end."""
        listed = pg.nets.list_layers(
            self.model, stimuli, transform=self.transform, checkpoint=self.checkpoint
        )
        # Without its "#2", a name means every call or pass that the sweep runs.
        names = list(dict.fromkeys(name.partition("#")[0] for name, *_, used in listed if used))
        return names[:-1] if _HEAD.search(names[-1]) else names

    def sweep(self, sources: list[dict[str, Any]], **shared: Any) -> Sweep:
        """Any cell's failure is the study's. The finished cells stay in `work`."""
        config = {
            name: getattr(self, name) for name in ("model", "transform", "bfloat16", "device")
        }
        config |= {"checkpoints": self.checkpoint, "seeds": self.seed, "sources": sources}
        out = None if self.work is None else Path(self.work, "sweep")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", FailedCellsWarning)
            config |= {"same_size": "cell", **shared}
            found = pg.sweep(config, out=out, threads=self.threads, progress=self.progress)
        if found.failed:
            raise ValueError(found.failures()[0])
        if depths := [cell for cell in found.cells if cell.kinds and len(cell.rows()) < 2]:
            raise ValueError(f"{depths[0].place()} has one layer, and the study needs two or more")
        return found

    def flat_claim(
        self, subject: str, random: Analysis, trained: Analysis, source: dict[str, Any]
    ) -> Claim:
        """Random weights may force a smaller size. Then `source` is measured again at that one."""
        if depth.size(random) != depth.size(trained):
            size = {key: getattr(random, key) for key in ("classes_per_draw", "samples_per_class")}
            again = replace(self, work=self.work and Path(self.work, f"{subject.lower()}-resized"))
            trained = again.sweep([source | {"analysis": size | {"shuffled": False}}]).analysis()
        return depth.flat_claim(subject, random, trained)

    def study(
        self, found: Sweep, methods: str, sizes: dict[str, Any], notes: Sequence[str] = (),
        **fields: Any,
    ) -> Study:  # fmt: skip
        """A study with this run's options, and the sweep's measurements and notes."""
        return Study(
            options=sizes | {"bfloat16": self.bfloat16, "seed": self.seed},
            methods=f"{methods} {_MEASURED}",
            measurements=found.rows(),
            notes=[*notes, *notes_of(found)],
            **fields,
        )


def with_weights(source: Mapping[str, Any]) -> list[dict[str, Any]]:
    """A sweep's source twice: trained, and with random weights."""
    return [
        {**source, "tags": {"weights": "trained"}},
        {**source, "tags": {"weights": "random"}, "random_weights": True, "checkpoints": None},
    ]


def notes_of(found: Sweep) -> list[str]:
    """What was done to the data, and where joint capacity does not exist."""
    notes = [note for cell in found.cells if cell.analysis for note in cell.analysis.notes]
    rows = found.rows()
    if inseparable := sum(not row["separable"] for row in rows):
        notes.append(
            f"In {inseparable} of the {len(rows)} measurements the classes are not separable, so "
            "joint capacity is undefined and the figures have a gap."
        )
    return list(dict.fromkeys(notes))
