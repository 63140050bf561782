"""Every function and command on awkward shapes, beside its fastest peer or else its floor.

The times from C++ need `scripts/build functions`. Set OPENBLAS_CORETYPE as compare.py says.
"""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import popgeom as pg
from capacity import THREADS, clouds
from harness import COMMAND, Row, duration, timed, wall_time
from shape_peers import MARGINS, SIDES, UNITS, Peers

CPP_PROGRAM = Path(__file__).parents[1] / "build/dev/functions"
ONLY_FROM_PYTHON = ["across_animals"]


def spike_counts():
    rng = np.random.default_rng(0)
    labels = np.repeat(np.arange(16), 20)
    return rng.poisson(rng.gamma(0.5, 0.3, (16, 450))[labels]).astype(np.float32), labels


def badly_conditioned():
    """Singular values that fall by five orders of size, on mixed axes."""
    X, labels = clouds(24, 35, 700, 1.0)
    turn = np.linalg.qr(np.random.default_rng(1).standard_normal((700, 700)))[0]
    return (X * np.geomspace(1, 1e-5, 700) @ turn).astype(np.float32), labels


SHAPES = {
    "3 × 40 × 700": partial(clouds, 3, 40, 700, 0.5),
    "1,000 × 3 × 1,100": partial(clouds, 1000, 3, 1100, 2.0),
    "60 × 2 × 700": partial(clouds, 60, 2, 700, 1.0),
    "6 × 2,000 × 250": partial(clouds, 6, 2000, 250, 1.0),
    "5 × 40 × 10": partial(clouds, 5, 40, 10, 4.0),
    "12 × 25 × 500,000": partial(clouds, 12, 25, 500_000, 0.2),
    "sparse 16 × 20 × 450": spike_counts,
    "ill 24 × 35 × 700": badly_conditioned,
}


def calls(X, after, y):
    """As in functions.cpp. Steps that only repeat are fewer than by default."""
    classes = list(range(y.max() + 1))
    sides = [([c], classes[:c] + classes[c + 1 :]) for c in classes[:SIDES]]
    return {
        "capacity": partial(pg.capacity, X, y),
        "mean_field": partial(pg.mean_field, X, y),
        "mean_field_rank_0": partial(pg.mean_field, X, y, rank=0),
        "simulated_capacity": partial(pg.simulated_capacity, X, y),
        "joint_geometry": partial(pg.joint_geometry, X, y, draws=32),
        "dichotomy_capacity": partial(pg.dichotomy_capacity, X, y, sides),
        "few_shot": partial(pg.few_shot, X, y),
        "neighbor_purity": partial(pg.neighbor_purity, X, y),
        "nearest_neighbors": partial(pg.nearest_neighbors, X),
        "compare": partial(pg.compare, X, after, y, capacity=False),
        "global_dimension": partial(pg.global_dimension, X),
        "capacity_by_margin": partial(pg.capacity_by_margin, X, y, MARGINS),
        "attribution": partial(pg.attribution, X, y),
        "decode": partial(pg.decode, X, y, shuffles=0, capacity=False),
        "predictivity": partial(pg.predictivity, X, after[:, :UNITS]),
        "across_animals": partial(pg.across_animals, [X, after], y, animals=["a", "b"]),
        "analyze": partial(pg.analyze, X, y),
        "intervals": partial(pg.intervals, X, y, subsamples=5),
        "capacity_by_size": partial(pg.capacity_by_size, X, y, [2]),
        "permutation_test": partial(pg.permutation_test, X, y, 4),
        "contrast": partial(pg.contrast, X, after, y),
    }


def from_cpp(name, folder, shape):
    arguments = [CPP_PROGRAM, name, folder, *shape, THREADS]
    return f"C++ {duration(float(subprocess.check_output(list(map(str, arguments)))))}"


def functions(shape, X, after, y, folder):
    peers = Peers(X, after, y)
    for name, call in calls(X, after, y).items():
        ours, result = timed(partial(call, threads=THREADS), budget=0.5)
        peer, seconds = getattr(peers, name, lambda _: ("", None))(result)
        note = (
            from_cpp(name, folder, X.shape)
            if CPP_PROGRAM.exists() and name not in ONLY_FROM_PYTHON
            else ""
        )
        yield Row(f"{name}, {shape}", ours, peer, seconds, note)


def commands(shape, X, after, y, folder):
    """A command's floor is the same call from Python, and a start of Python with its libraries."""
    start = wall_time([sys.executable, "-c", "import numpy, scipy.linalg"], 3, 1)
    first, second, labels = (folder / f"{name}.npy" for name in ("before", "after", "labels"))
    given = ["--labels", labels, "--threads", str(THREADS)]
    words = {
        "analyze": [first, *given],
        "compare": [first, second, "--no-capacity", *given],
        "contrast": [first, "--against", second, *given],
    }
    for name in words:
        floor = timed(partial(calls(X, after, y)[name], threads=THREADS), budget=0.5)[0] + start
        ours = wall_time([*COMMAND, name, *words[name]], 3, 1)
        yield Row(f"popgeom {name}, {shape}", ours, "floor", floor)
    ours = wall_time([*COMMAND, "inspect", first], 3, 1)
    yield Row(f"popgeom inspect, {shape}", ours, "floor", start)


def run(shapes=SHAPES):
    for shape in shapes:
        X, y = SHAPES[shape]()
        noise = np.random.default_rng(1).standard_normal(X.shape, np.float32)
        after = X * (1 + np.float32(0.2) * noise)
        del noise
        with tempfile.TemporaryDirectory() as name, threadpool_limits(THREADS):
            folder = Path(name)
            for stem, array in {"before": X, "after": after, "labels": y}.items():
                np.save(folder / f"{stem}.npy", array)
            yield from functions(shape, X, after, y, folder)
            yield from commands(shape, X, after, y, folder)
