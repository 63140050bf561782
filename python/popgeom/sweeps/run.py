"""Computes the cells that are missing, brings them to one class size, and gathers them."""

import re
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, chdir
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from popgeom._files import PathLike
from popgeom._job import Progress, progress_reporter
from popgeom.results.sweep import Sweep, SweepCell
from popgeom.sweeps import cluster
from popgeom.sweeps.cells import Cell, Store, cells_of
from popgeom.sweeps.config import inputs_of, read
from popgeom.sweeps.stamps import CELLS
from popgeom.sweeps.tasks import Runner, Task, grouped

_NOT_COMPUTED = "no shard has computed it"
_SHARDS_UNFINISHED = "Other shards are unfinished, so class sizes are not yet matched."


class FailedCellsWarning(UserWarning):
    """The table lacks the rows of some cells."""


def sweep(
    config: PathLike | Mapping[str, Any],
    *,
    out: PathLike | None = None,
    scheduler: Any = None,
    shard: str | None = None,
    collect: bool = False,
    threads: int | None = None,
    progress: Progress = True,
) -> Sweep:
    """`analyze` over files or checkpoints × label sets × seeds, as one table.

    `config` is a TOML file, or a dictionary with the same keys. Finished cells are kept under
    `out`, so that a rerun computes only what is missing or changed. A cell that fails is listed in
    `.failed`, with a warning, and the others go on.

    `scheduler` is a Dask scheduler's address, a cluster or a client. For job arrays, `shard="I/N"`
    computes one of N parts, and `collect` gathers them.
    """
    settings, base, folder = read(config, out)
    part = None if shard is None else _part(shard)
    if part and collect:
        raise ValueError("a run is either one shard, or collects them all")
    if folder is None and (part or collect or scheduler is not None):
        raise ValueError("shards and workers need out: a folder that all of them can reach")
    if threads is not None and threads < 1:
        raise ValueError(f"threads must be at least 1, not {threads}")
    with ExitStack() as cleanup:
        folder = folder or Path(cleanup.enter_context(TemporaryDirectory()))
        cleanup.enter_context(chdir(base))
        inputs = inputs_of(settings)
        cells = cells_of(inputs, folder)
        runner: Runner = partial(_in_process, threads=threads)
        if scheduler is not None:
            cluster.require_paths(inputs)
            runner = cleanup.enter_context(cluster.connected(scheduler, threads))
        (folder / CELLS).mkdir(parents=True, exist_ok=True)
        report = cleanup.enter_context(progress_reporter(progress, "Sweeping"))
        driver = _Driver(Store(folder / CELLS), runner, report)
        own = set() if collect else set(cells)
        if part:
            own = {cell for group in grouped(cells)[part] for cell in group}
        found, notes = driver.run(cells, own, settings["same_size"], only_own=part is not None)
    options = {"same_size": settings["same_size"], "shard": shard}
    result = Sweep(cells=found, computed=driver.computed, notes=notes, options=options)
    if result.failed:
        warnings.warn("\n".join(result.failures()), FailedCellsWarning, stacklevel=2)
    return result


def _part(shard: str) -> slice:
    """Shard N is shard 0, so that job arrays may count from either 0 or 1."""
    match = re.fullmatch(r"([0-9]+)/([1-9][0-9]*)", str(shard))
    if not match or int(match[1]) > int(match[2]):
        raise ValueError(f"a shard is I/N, with I from 1 to N or from 0 to N - 1; not {shard}")
    return slice(int(match[1]) % int(match[2]), None, int(match[2]))


def _in_process(tasks: Sequence[Task], threads: int | None) -> Iterator[SweepCell]:
    for task in tasks:
        yield from task.run(threads)


@dataclass
class _Driver:
    store: Store
    runner: Runner
    report: Callable[[float], object]
    computed: int = 0
    known: dict[str, SweepCell] = field(default_factory=dict)

    def run(
        self, cells: Sequence[Cell], own: set[Cell], same_size: str, only_own: bool
    ) -> tuple[list[SweepCell], list[str]]:
        """Computes `own`, and looks the other cells up."""
        shown = [index for index, cell in enumerate(cells) if cell in own or not only_own]
        self._finish([cell for cell in cells if cell in own])
        for cell in cells:
            if cell.key not in self.known:
                stored = self.store.read(cell)
                if stored is None and only_own:
                    return [self._outcome(cells[index]) for index in shown], [_SHARDS_UNFINISHED]
                self.known[cell.key] = stored or cell.outcome(error=_NOT_COMPUTED)
        matched, notes = _at_one_size(cells, list(map(self._outcome, cells)), same_size)
        self._finish([matched[index] for index in shown])
        return [self._outcome(matched[index]) for index in shown], notes

    def _finish(self, cells: Sequence[Cell]) -> None:
        """A cell that failed in an earlier run is tried again."""
        for cell in cells:
            if cell.key not in self.known and (stored := self.store.finished(cell)):
                self.known[cell.key] = stored
        missing = list({cell.key: cell for cell in cells if cell.key not in self.known}.values())
        tasks = [Task(group, self.store) for group in grouped(missing)]
        for done, outcome in enumerate(self.runner(tasks), 1):
            self.known[outcome.key] = outcome
            self.computed += outcome.analysis is not None
            self.report(done / len(missing))

    def _outcome(self, cell: Cell) -> SweepCell:
        """Cells that differ only in their tags have one key."""
        found = self.known[cell.key]
        return cell.outcome(analysis=found.analysis, kinds=found.kinds, error=found.error)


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
