"""A sweep of 200 cells beside a bare loop of the same analyses."""

import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import numpy as np

import popgeom as pg
from harness import Row, timed
from popgeom.sweeps import tasks


def run(cells=200, classes=20, per_class=20, features=1000):
    """Each cell is a file of its own, so the sweep has no reading to share."""
    random = np.random.default_rng(0)
    labels = np.repeat(np.arange(classes), per_class)
    with tempfile.TemporaryDirectory() as name:
        files = [Path(name, f"epoch{epoch}.npz") for epoch in range(cells)]
        for file in files:
            X = random.standard_normal((len(labels), features), np.float32)
            np.savez(file, X=X + random.standard_normal((classes, features), "f")[labels], y=labels)
        config = {"files": Path(name, "epoch{epoch}.npz"), "labels": "y", "out": Path(name, "out")}
        pg.analyze(files[0], "y")

        # The loop's turn comes before each cell, so that a drifting machine favours neither.
        bare, remaining, run_task = [], iter(files), tasks.Task.run

        def in_turns(task, threads):
            start = time.perf_counter()
            pg.analyze(next(remaining), "y")
            bare.append(time.perf_counter() - start)
            return run_task(task, threads)

        with patch.object(tasks.Task, "run", in_turns):
            both, _ = timed(lambda: pg.sweep(config).rows(), repeats=1)
        ours, floor = both - sum(bare), sum(bare)
        job = f"{cells} cells of {classes} × {per_class} × {features:,}"
        yield Row(job, ours, "a loop of analyze", floor, f"overhead {ours / floor - 1:.1%}")
        again, result = timed(lambda: pg.sweep(config), repeats=1)
        yield Row(f"{job}, all finished", again, note=f"{result.computed} computed")
