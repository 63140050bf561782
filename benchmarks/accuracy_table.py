"""Prints both theories beside the simulation, on real recordings and activations."""

import numpy as np
from scipy.integrate import trapezoid

import popgeom as pg
from harness import DATA

SETS = {
    "Macaque IT, 7 objects": ("zhang_desimone_it/pseudopopulation.npz", "X", "object"),
    "Macaque reaching, 7 targets": ("yu_reaching/counts.npz", "X", "target"),
    "Macaque face patch AM, 25 people": ("freiwald_tsao_am/trial_mean.npz", "X", "person"),
    "CNN, last pooling layer, 30 classes": ("cifar100_feedback/layers.npz", "pool5", "labels"),
    "CNN, last hidden layer, 30 classes": ("cifar100_feedback/layers.npz", "fc7", "labels"),
}


def mean_of_trials(trials):
    """The capacity that the trials' mean threshold gives, in place of their median."""
    curve = trials.curve
    mean = curve.dimensions[0] + trapezoid(1 - curve.separable_fraction, curve.dimensions)
    return trials.capacity * trials.critical_dimension / mean


def beside(trials, capacity):
    return f"{capacity:.4f} ({capacity / trials.capacity - 1:+.1%})"


if __name__ == "__main__":
    for name, (path, key, label) in SETS.items():
        with np.load(DATA / path) as file:
            data = file[key], file[label]
        # The theories get more draws than by default, so that a gap is not their own noise.
        trials = pg.simulated_capacity(*data, precision=0.005)
        joint = pg.capacity(*data, precision=0.002)
        theories = [pg.mean_field(*data, draws=2000, rank=rank) for rank in ("auto", 0)]
        values = [joint.capacity, mean_of_trials(trials), *(one.capacity for one in theories)]
        cells = [trials.brief(), *(beside(trials, value) for value in values)]
        print("|", " | ".join([name, *cells, f"{joint.separable_fraction:.0%}"]), "|", flush=True)
