"""Decoding and predictivity beside scikit-learn, Decodanda and himalaya.

A slow peer does a part of each job, and its time is scaled up. Peers that use one core are taken
to gain perfectly from the others: their CPU time is divided by the number of cores.
"""

import contextlib
import io
import os
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
from sklearn.cross_decomposition import PLSRegression
from sklearn.linear_model import RidgeCV
from sklearn.svm import LinearSVC
from threadpoolctl import threadpool_limits

import popgeom as pg
from harness import DATA, Row, timed

CORES = len(os.sched_getaffinity(0))
SHARED = f"CPU time over {CORES} cores"
QUIET = {"progress": False}
# Mapped pages are the system's, and so only anonymous memory counts.
WATCHED = """
import sys, threading, time, popgeom as pg, numpy as np
peak = 0
def watch():
    global peak
    while True:
        peak = max(peak, int(open("/proc/self/status").read().split("RssAnon:")[1].split()[0]))
        time.sleep(0.01)
threading.Thread(target=watch, daemon=True).start()
X, rng = np.load(sys.argv[1], mmap_mode="r"), np.random.default_rng(0)
if sys.argv[2] == "decode":
    pg.decode(X, np.arange(len(X)) % 8, shuffles=0, blocks=False)
else:
    pg.predictivity(X, rng.standard_normal((len(X), 168)), sys.argv[2], folds=2)
print(peak / 1e6)
"""


def on_all_cores(function):
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        start = time.process_time()
        function()
        return (time.process_time() - start) / CORES


def scaled(X):
    centred = X - X.mean(axis=0, dtype=float)
    centred /= np.sqrt(centred.var(axis=0).mean())
    return centred


def svc_time(X, labels, test):
    return on_all_cores(lambda: LinearSVC().fit(X[~test], labels[~test]).predict(X[test]))


def recordings():
    it = np.load(DATA / "zhang_desimone_it/pseudopopulation.npz")
    X, labels, rng = scaled(it["X"]), it["object"], np.random.default_rng(0)
    ours, found = timed(lambda: pg.decode(X, labels, **QUIET))
    some = [labels, *(rng.permutation(labels) for _ in range(4))]
    true, *rest = (sum(svc_time(X, y, found.fold_of_row == k) for k in range(5)) for y in some)
    note = f"peer scaled from 4 shuffles; {SHARED}"
    yield Row("IT, 7 objects, 199 shuffles", ours, "scikit-learn", true + 199 * np.mean(rest), note)

    areas = np.load(DATA / "majaj_hong/v4_it.npz")
    X, labels = scaled(areas["IT"]), areas["object"]
    ours, found = timed(lambda: pg.decode(X, labels, shuffles=0, **QUIET))
    peer = 5 * svc_time(X, labels, found.fold_of_row == 0)
    yield Row("IT, 64 objects", ours, "scikit-learn", peer, f"peer scaled from 1 fold; {SHARED}")


def wide_layer():
    rng, labels = np.random.default_rng(0), np.arange(2000) % 50
    X = rng.standard_normal((2000, 100_000), dtype=np.float32)
    X += (0.05 * rng.standard_normal((50, 100_000), dtype=np.float32))[labels]
    ours, found = timed(lambda: pg.decode(X, labels, shuffles=0, **QUIET), 1)
    # With two sizes of the job, the peer's copying of the data is counted only once a fold.
    part, test = scaled(X[:, :10_000]), found.fold_of_row == 0
    one, five = (svc_time(part, np.minimum(labels, last), test) for last in (1, 4))
    peer = 10 * 5 * (one + 49 * (five - one) / 4)
    note = f"peer scaled from a tenth of the features, 1 fold and 5 readouts; {SHARED}"
    yield Row("2,000 × 100,000, 50 classes", ours, "scikit-learn", peer, note)


def eight_conditions():
    from decodanda import Decodanda

    rng, condition = np.random.default_rng(0), np.arange(400) // 50
    bits = dict(zip("abc", [condition // 4, condition // 2 % 2, condition % 2], strict=True))
    code = np.column_stack(list(bits.values())) @ rng.standard_normal((3, 100))
    X = scaled(0.3 * code + rng.standard_normal(code.shape))

    def ours():
        pg.decode(X, condition, shattering=True, **QUIET)
        for own in (4, 2, 1):
            pg.decode(X, condition & own, across=condition & ~own, blocks=False, **QUIET)

    peer = Decodanda({"raster": X, "trial": np.arange(400), **bits}, {k: [0, 1] for k in bits})
    sides = list(peer.all_dichotomies().values())[::5]
    with contextlib.redirect_stderr(io.StringIO()):
        across = on_all_cores(lambda: peer.CCGP(resamplings=1, nshuffles=9))
        halves = on_all_cores(lambda: [peer.decode_with_nullmodel(s, 0.8, 5, 9) for s in sides])
    scale = f"peer scaled from 9 shuffles and 7 of 35 dichotomies; {SHARED}"
    job = "Generalisation and shattering, 8 conditions, 199 shuffles"
    yield Row(job, timed(ours, 1)[0], "Decodanda", 20 * (across + 5 * halves), scale)


def regressions():
    from himalaya.kernel_ridge import KernelRidgeCV

    rng = np.random.default_rng(0)
    Y = np.nanmean(np.load(DATA / "cowley_v4/responses.npz")["responses"], axis=2)
    X = rng.standard_normal((640, 50_000), dtype=np.float32)
    X += (Y / Y.std()) @ rng.standard_normal((50, 50_000), dtype=np.float32) / 20
    ours, found = timed(lambda: pg.predictivity(X, Y, "pls", **QUIET))
    test = found.fold_of_row == 0

    def one_fold(model, features):
        with warnings.catch_warnings(action="ignore"):
            return timed(lambda: model.fit(features[~test], Y[~test]).predict(features[test]), 2)[0]

    peer = 10 * 5 * one_fold(PLSRegression(25, scale=False), X[:, :10_000])
    note = "peer scaled from 1 of 10 folds and a fifth of the features"
    yield Row("PLS, 640 × 50,000", ours, "scikit-learn", peer, note)
    alphas = X.var(axis=0).sum() * np.logspace(-5, 5, 21)
    peers = {
        "scikit-learn": RidgeCV(alphas),
        "himalaya": KernelRidgeCV(alphas, fit_intercept=True),
    }
    ours = timed(lambda: pg.predictivity(X, Y, **QUIET))[0]
    for name, model in peers.items():
        peer = 10 * one_fold(model, X)
        yield Row("Ridge, 640 × 50,000", ours, name, peer, "peer scaled from 1 of 10 folds")


def memory(features=8000):
    """Features are read 2,304 at a time, so more of them take time and no more memory."""
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "layer.npy"
        layer = np.lib.format.open_memmap(file, "w+", np.float32, (3200, features))
        for row in layer:
            rng.standard_normal(dtype=np.float32, out=row)
        layer.flush()
        for job in ("decode", "ridge", "pls"):
            words = [sys.executable, "-c", WATCHED, file, job]
            seconds, printed = timed(lambda words=words: subprocess.check_output(words), 1)
            note = f"{float(printed):.2f} GB of its own at the peak"
            yield Row(f"{job}, a mapped layer of 3,200 × {features:,}", seconds, note=note)


def run():
    for part in (recordings, wide_layer, eight_conditions, regressions, memory):
        yield from part()
