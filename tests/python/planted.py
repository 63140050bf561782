"""Data whose geometry is known."""

import numpy as np


def labels_for(classes, per_class):
    return np.repeat(np.arange(classes), per_class)


def clouds(classes, per_class, features, spread=1.0, seed=0):
    """Gaussian clouds around Gaussian centres. `per_class` may list each class's size."""
    rng = np.random.default_rng(seed)
    labels = labels_for(classes, per_class)
    centres = rng.standard_normal((classes, features))
    return centres[labels] + spread * rng.standard_normal((len(labels), features)), labels


def manifolds(shape, classes, features, seed=0):
    """The points `shape` around unit centres that sum to zero, on random axes of their own."""
    rng = np.random.default_rng(seed)
    centres = rng.standard_normal((classes, features))
    for _ in range(50):
        centres -= centres.mean(axis=0)
        centres /= np.linalg.norm(centres, axis=1, keepdims=True)
    rows = []
    for centre in centres:
        frame = np.linalg.qr(np.c_[centre, rng.standard_normal((features, shape.shape[1]))])[0]
        rows.append(centre + shape @ frame[:, 1:].T)
    return np.concatenate(rows), labels_for(classes, len(shape))


def sphere(points, dimension, radius, seed=0):
    """Points on a sphere, in opposite pairs so that their mean is its centre."""
    if dimension == 2:
        angles = np.arange(points) * 2 * np.pi / points
        return radius * np.c_[np.cos(angles), np.sin(angles)]
    half = np.random.default_rng(seed).standard_normal((points // 2, dimension))
    half *= radius / np.linalg.norm(half, axis=1, keepdims=True)
    return np.r_[half, -half]
