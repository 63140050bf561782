"""For each function, the name and time of its fastest peer or else its floor, for the same job.

Peers get a wide layer's coordinates from its inner products, as we do. They solve a few draws,
decisions or classes, and their time is multiplied up.
"""

import signal
from functools import cached_property, partial

import numpy as np
from scipy.linalg import blas, eigvalsh, lapack
from sklearn.linear_model import RidgeCV

import capacity_baselines as baselines
import compare
import popgeom as pg
import readout
from capacity import THREADS, by_class, signed_points
from harness import timed

SIDES = 3
UNITS = 10
MARGINS = [0, 0.25]
MOST_CLASSES = 20
MOST_SECONDS = 20


def seconds(function):
    return timed(function, budget=0.3)[0]


def at_least(function):
    """A peer that loops in Python is stopped after MOST_SECONDS, which then count as its time."""
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.alarm(MOST_SECONDS)
    try:
        return "", seconds(function)
    except KeyboardInterrupt:
        return ", over", MOST_SECONDS
    finally:
        signal.alarm(0)


def smaller_gram(X):
    centred = X - X.mean(0, dtype=float)
    return blas.dsyrk(1.0, centred.T, trans=len(X) <= X.shape[1])


def coordinates(X):
    if len(X) > X.shape[1]:
        return X - X.mean(0, dtype=float)
    factor, order, rank, _ = lapack.dpstrf(smaller_gram(X))
    return np.triu(factor)[:rank, np.argsort(order)].T


class Peers:
    def __init__(self, X, after, labels):
        self.X, self.after, self.labels = X, after, labels
        self.rng = np.random.default_rng(0)
        self.reading, self.points = timed(partial(coordinates, X), budget=0.3)

    def _draws(self, points, solvers):
        """The quickest solver's name, and its time a draw."""
        times = {}
        for name in solvers:
            make = {
                "DAQP": baselines.daqp_cone,
                "SciPy": lambda rows: partial(baselines.scipy_cone, rows),
                "cvxopt": lambda rows: partial(baselines.cvxopt_cone, rows),
            }[name]
            solve, each = make(points), []
            while len(each) < 20 and sum(each) < 0.1:
                each.append(timed(partial(solve, self.rng.standard_normal(points.shape[1])), 1)[0])
            times[name] = np.mean(each)
        return min(times.items(), key=lambda item: item[1])

    @cached_property
    def _joint_draw(self):
        points = signed_points(self.points, self.labels, self.rng)
        return self._draws(points, ["DAQP", "SciPy", "cvxopt"])

    def capacity(self, result):
        name, each = self._joint_draw
        return name, self.reading + each * result.draws

    def joint_geometry(self, result):
        anchors = self.points[self._first_rows(1)]

        def statistics():
            products = anchors @ anchors.T + np.eye(len(anchors))
            return [lapack.dpstrf(products) for _ in "bc"], anchors @ anchors[::-1].T

        name, each = self._joint_draw
        return name, self.reading + (each + seconds(statistics)) * result.options["draws"]

    def dichotomy_capacity(self, result):
        own = self.labels == 0
        points = self.points - (self.points[own].mean(0) + self.points[~own].mean(0)) / 2
        signed = points * np.where(own, 1.0, -1.0)[:, None]
        name, each = self._draws(signed, {"DAQP", self._joint_draw[0]})
        return name, self.reading + each * sum(one.draws for one in result.dichotomies)

    def simulated_capacity(self, result):
        width, each = self.points.shape[1], []
        while len(each) < 20 and sum(each) < 0.3:
            mixtures = self.rng.standard_normal((width, round(result.critical_dimension)))
            points = signed_points(self.points, self.labels, self.rng)
            each.append(
                timed(lambda p=points, m=mixtures: baselines.scipy_is_separable(p @ m), 1)[0]
            )
        return "SciPy", self.reading + np.mean(each) * result.decisions

    @cached_property
    def _all_manifolds(self):
        manifolds = by_class(self.X, self.labels)
        some = manifolds[:MOST_CLASSES]
        each = seconds(lambda: baselines.projected_gradient_mean_field(some)) / len(some)
        return each * len(manifolds)

    def mean_field_rank_0(self, _):
        return "projected gradient", self._all_manifolds

    def mean_field(self, _):
        centres = np.array([points.mean(0) for points in by_class(self.points, self.labels)])
        over, search = at_least(lambda: baselines.shared_subspace(centres, self.rng, restarts=1))
        return f"projected gradient and one start{over}", self._all_manifolds + search

    def few_shot(self, _):
        def moments():
            manifolds = by_class(self.points, self.labels)
            centres = np.array([points.mean(0) for points in manifolds])
            factors = [points - points.mean(0) for points in manifolds]
            factors = [np.linalg.qr(f, mode="r") if len(f) > f.shape[1] else f for f in factors]
            stacked, size = np.concatenate(factors), len(factors)
            along = (stacked @ centres.T).reshape(size, -1, size)
            along -= along[np.arange(size), :, np.arange(size)][..., None]
            overlap = np.square(stacked @ stacked.T).reshape(size, -1, size, along.shape[1])
            return centres @ centres.T, np.square(along).sum(1), overlap.sum((1, 3))

        return "floor", self.reading + seconds(moments)

    def global_dimension(self, _):
        return "floor", seconds(lambda: eigvalsh(smaller_gram(self.X), lower=False))

    def neighbor_purity(self, _):
        searches = {"faiss": compare.tuned_faiss_purity, "PyTorch": compare.torch_purity}
        times = {
            name: seconds(partial(search, self.X, self.labels, len(self.X)))
            for name, search in searches.items()
        }
        return min(times.items(), key=lambda item: item[1])

    nearest_neighbors = neighbor_purity

    def compare(self, _):
        over, taken = at_least(partial(compare.papers_way, self.X, self.after, self.labels))
        return f"paper's way{over}", taken

    def capacity_by_margin(self, _):
        """A margin changes a peer's problem little, so it is timed without one."""
        found = pg.analyze(self.X, self.labels, shuffled=False, threads=THREADS)
        rows = self._first_rows(found.samples_per_class)
        rows = rows[self.labels[rows] < found.classes_per_draw]
        points = signed_points(self.points[rows], self.labels[rows], self.rng)
        name, each = self._draws(points, ["DAQP", "SciPy", "cvxopt"])
        return name, self.reading + each * found[0].capacity.draws * len(MARGINS)

    def decode(self, result):
        """One fold, and the readouts of a few classes."""
        test, last = result.fold_of_row == 0, min(self.labels.max(), 4)
        points = readout.scaled(self.points) * np.sqrt(self.X.shape[1] / self.points.shape[1])
        each = readout.svc_time(points, np.minimum(self.labels, last), test) / (last + 1)
        folds = result.fold_of_row.max() + 1
        return "scikit-learn", self.reading + each * (self.labels.max() + 1) * folds

    def predictivity(self, result):
        train, model = result.fold_of_row != 0, RidgeCV(np.logspace(-5, 5, 21))
        each = seconds(lambda: model.fit(self.points[train], self.after[train, :UNITS]))
        return "scikit-learn", self.reading + each * (result.fold_of_row.max() + 1)

    # What follows builds on our own estimators, whose time is its floor.

    def attribution(self, _):
        return "floor", seconds(
            lambda: pg.capacity_by_margin(self.X, self.labels, [0], threads=THREADS)
        )

    def across_animals(self, _):
        return "floor", seconds(
            lambda: [pg.analyze(X, self.labels, threads=THREADS) for X in (self.X, self.after)]
        )

    def _first_rows(self, count):
        return np.concatenate([np.flatnonzero(self.labels == c)[:count] for c in set(self.labels)])
