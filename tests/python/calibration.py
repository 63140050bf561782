"""Planted experiments that measure how often intervals cover and tests raise false alarms."""

import numpy as np

import popgeom as pg
from planted import labels_for
from popgeom.results.uncertainty import MEASURES

QUICK = {"precision": 0.02, "draws": 100, "rank": 0}


def experiment(varied, repeat, classes=10, per_class=12, neurons=120):
    """Only what is `varied` is drawn anew in each repeat. Classes and neurons differ in quality."""
    rng, fixed = np.random.default_rng([1, repeat]), np.random.default_rng(0)
    labels = labels_for(classes, per_class)

    def draw(kinds, *shape):
        return (rng if varied in kinds else fixed).standard_normal(shape)

    strength = np.exp(0.3 * draw(["classes"], classes, 1) + 0.5 * draw(["neurons"], neurons))
    centres = 0.7 * strength * draw(["classes", "neurons"], classes, neurons)
    return centres[labels] + rng.standard_normal((len(labels), neurons)), labels


def coverage(varied, repeats):
    """For each measure, the share of 95% intervals that hold the mean over all experiments."""
    truth = [
        pg.analyze(*experiment(varied, -k % 10**6), shuffled=False, seed=k, **QUICK)[0]
        for k in range(1, 4 * repeats)
    ]
    means = np.mean(
        [
            [
                t.capacity.capacity,
                t.mean_field.capacity,
                t.mean_field.radius,
                t.mean_field.dimension,
            ]
            for t in truth
        ],
        axis=0,
    )
    found = [
        getattr(pg.intervals(*experiment(varied, k), seed=k, **QUICK), varied)
        for k in range(repeats)
    ]
    return {
        name: np.mean([getattr(one, name).low <= mean <= getattr(one, name).high for one in found])
        for name, mean in zip(MEASURES, means, strict=True)
    }


def null_contrast(design, repeat, bins=3):
    """Two sides of equal capacity. Side b is turned and scaled, which must not count."""
    rng = np.random.default_rng([2, repeat])
    labels = labels_for(5, 24 if "folds" in design else 4)

    def side(centres, shared):
        return centres[labels] + shared + rng.standard_normal((len(labels), 30, bins))

    def pair():
        centres = rng.standard_normal((5, 30, 1))
        shared = rng.standard_normal((len(labels), 30, 1)) * design.startswith("paired")
        other = rng.standard_normal(centres.shape) if design == "recordings" else centres
        return side(centres, shared), 3 * side(other, shared)[:, ::-1]

    a, b = pair() if "folds" in design else map(list, zip(*[pair() for _ in range(8)], strict=True))
    options = {"paired": design.startswith("paired"), "folds": 8, "permutations": 999}
    return pg.contrast(a, b, labels, time_axis=2, seed=repeat, **options, **QUICK)


def false_alarms(design, repeats):
    """The share of nulls with a corrected p under 0.05 in any bin, and of intervals that miss 0."""
    results = [null_contrast(design, repeat).bins for repeat in range(repeats)]
    found = [[getattr(one, name) for one in bins] for bins in results for name in MEASURES]
    alarms = np.mean([any(one.p_corrected < 0.05 for one in bins) for bins in found])
    return alarms, np.mean([not one.low <= 0 <= one.high for bins in found for one in bins])
