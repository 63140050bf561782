"""Jobs with their default options, against an earlier release.

POPGEOM_EARLIER names a folder that holds that release's `popgeom` package. Each side runs in a
process of its own, whose peak memory includes the data.
"""

import os
import resource
import subprocess
import sys
from functools import partial

import numpy as np

import popgeom as pg
from harness import DATA, Row, timed


def planted(classes, samples, features, signal):
    rng = np.random.default_rng(0)
    labels = np.repeat(np.arange(classes), samples)
    centres = signal * rng.standard_normal((classes, features))
    X = np.empty((len(labels), features), "f4")
    for centre, rows in zip(centres, np.split(X, classes), strict=True):
        rows[:] = centre + rng.standard_normal(rows.shape)
    return X, labels


def recording():
    arrays = np.load(DATA / "zhang_desimone_it/pseudopopulation.npz")
    return arrays["binned"], arrays["object"]


def rectified_expansion():
    X = np.load(DATA / "cifar100_feedback/pool5_50x50.npz")["X"][:2000].astype("f4")
    wide = X @ np.random.default_rng(0).standard_normal((X.shape[1], 200_000), "f4")
    return (np.maximum(wide, 0, out=wide),)


over_time = partial(pg.analyze, time_axis=2)
# The function, its input, and what the earlier release needs besides.
JOBS = {
    "IT recording, 20 bins": (over_time, recording, {"also": ["intervals"]}),
    "The same with a permutation test": (partial(over_time, also=["permutation"]), recording, {}),
    "2 × 5,000 × 200, overlapping": (pg.analyze, partial(planted, 2, 5000, 200, 0.1), {}),
    "2 × 5,000 × 200, separable": (pg.analyze, partial(planted, 2, 5000, 200, 0.4), {}),
    "Two passes of 10,000 × 100 logits": (
        partial(pg.analyze, data="pass*"),
        lambda: (DATA / "cifar100_feedback/logits.npz", "labels"),
        {},
    ),
    "40 × 50 × 1,536": (pg.analyze, partial(planted, 40, 50, 1536, 0.4), {}),
    "100 × 50 × 5,000": (pg.analyze, partial(planted, 100, 50, 5000, 0.4), {}),
    "Inner products of 2,000 × 200,000": (pg.Population, rectified_expansion, {}),
    "1,000 × 50 × 1,000, loose": (pg.analyze, partial(planted, 1000, 50, 1000, 0.4), {}),
    "1,000 × 50 × 1,000, tight": (pg.analyze, partial(planted, 1000, 50, 1000, 3.0), {}),
}


def seconds_and_peak(job, release):
    function, make, besides = JOBS[job]
    call = partial(function, *make(), **(besides if release == "earlier" else {}))
    return timed(call, 3, budget=10)[0], resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def in_new_process(job, release, **environment):
    command = [sys.executable, __file__, job, release]
    return map(float, subprocess.check_output(command, env=os.environ | environment).split())


def run(jobs=JOBS):
    folder = os.environ.get("POPGEOM_EARLIER")
    for job in jobs:
        ours, peak = in_new_process(job, "this")
        peer, _ = in_new_process(job, "earlier", PYTHONPATH=folder) if folder else (None, None)
        yield Row(job, ours, "earlier release", peer, f"{peak:.2f} GB at the peak")


if __name__ == "__main__":
    print(*seconds_and_peak(*sys.argv[1:]))
