"""Computes the cells that are missing, brings them to one class size, and gathers them."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, chdir
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from popgeom._files import PathLike
from popgeom._job import Progress, progress_reporter
from popgeom.results.sweep import Sweep, SweepCell
from popgeom.sweeps.cells import Cell, Store, cells_of
from popgeom.sweeps.config import inputs_of, read
from popgeom.sweeps.tasks import Runner, Task, grouped


def sweep(
    config: PathLike | Mapping[str, Any],
    *,
    out: PathLike | None = None,
    threads: int | None = None,
    progress: Progress = True,
) -> Sweep:
    """`analyze` over files or checkpoints × label sets × seeds, as one table.

    `config` is a TOML file, or a dictionary with the same keys. Finished cells are kept under
    `out`, so that a rerun computes only what is missing or changed. A cell that fails is listed in
    `.failed`, with a warning, and the others go on.
    """
    settings, base = read(config)
    with ExitStack() as cleanup:
        if out is None and settings.get("out") is not None:
            out = base / Path(settings["out"]).expanduser()
        folder = Path(out or cleanup.enter_context(TemporaryDirectory())).expanduser().absolute()
        cleanup.enter_context(chdir(base))
        cells = cells_of(inputs_of(settings), folder)
        store = Store(folder / "cells")
        store.folder.mkdir(parents=True, exist_ok=True)

        def in_process(tasks: Sequence[Task]) -> Iterator[SweepCell]:
            for task in tasks:
                yield from task.run(threads)

        report = cleanup.enter_context(progress_reporter(progress, "Sweeping"))
        driver = _Driver(store, in_process, report)
        found = driver.finish(cells)
        matched, notes = _at_one_size(cells, found, settings["same_size"])
        found = driver.finish(matched)
    result = Sweep(
        cells=found,
        computed=driver.computed,
        notes=notes,
        options={"same_size": settings["same_size"]},
    )
    if result.failed:
        warnings.warn("\n".join(result.failures()), stacklevel=2)
    return result


@dataclass
class _Driver:
    store: Store
    runner: Runner
    report: Callable[[float], object]
    computed: int = 0
    known: dict[str, SweepCell] = field(default_factory=dict)

    def finish(self, cells: Sequence[Cell]) -> list[SweepCell]:
        """A cell that failed in an earlier run is tried again."""
        for cell in cells:
            if cell.key not in self.known and (stored := self.store.read(cell)) and stored.analysis:
                self.known[cell.key] = stored
        missing = list({cell.key: cell for cell in cells if cell.key not in self.known}.values())
        tasks = [Task(group, self.store) for group in grouped(missing)]
        for done, outcome in enumerate(self.runner(tasks), 1):
            self.known[outcome.key] = outcome
            self.computed += outcome.analysis is not None
            self.report(done / len(missing))
        outcomes = [self.known[cell.key] for cell in cells]
        return [
            cell.outcome(analysis=one.analysis, kinds=one.kinds, error=one.error)
            for cell, one in zip(cells, outcomes, strict=True)
        ]


def _at_one_size(
    cells: Sequence[Cell], found: Sequence[SweepCell], same_size: str
) -> tuple[list[Cell], list[str]]:
    """Capacity falls with class size, so cells that are compared take the smallest among them."""
    groups: dict[object, list[tuple[int, int]]] = {}
    for index, one in enumerate(found):
        if one.analysis is not None:
            group = {"labels": one.labels, "all": None, "cell": index}[same_size]
            groups.setdefault(group, []).append((one.analysis.samples_per_class, index))
    matched, notes = list(cells), []
    for members in groups.values():
        size, smallest = min(members)
        if larger := [index for own, index in members if own > size]:
            notes.append(
                f"{len(larger)} of {len(members)} cells were cut to {size} samples a class, to "
                f"match {found[smallest].place()}."
            )
        for index in larger:
            matched[index] = cells[index].cut_to(size)
    return matched, notes
