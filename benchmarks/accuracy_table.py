"""Prints both theories beside the simulation, on real recordings and activations."""

import numpy as np

import popgeom as pg
from harness import DATA

SETS = {
    "Macaque IT, 7 objects": ("zhang_desimone_it/pseudopopulation.npz", "X", "object"),
    "Macaque reaching, 7 targets": ("yu_reaching/counts.npz", "X", "target"),
    "Macaque face patch AM, 25 people": ("freiwald_tsao_am/trial_mean.npz", "X", "person"),
    "CNN, last pooling layer, 30 classes": ("cifar100_feedback/layers.npz", "pool5", "labels"),
    "CNN, last hidden layer, 30 classes": ("cifar100_feedback/layers.npz", "fc7", "labels"),
}

if __name__ == "__main__":
    for name, (path, key, label) in SETS.items():
        with np.load(DATA / path) as file:
            data = file[key], file[label]
        trials = pg.simulated_capacity(*data)
        theories = [pg.capacity(*data), pg.mean_field(*data), pg.mean_field(*data, rank=0)]
        cells = [f"{t.capacity:.3f} ({t.capacity / trials.capacity - 1:+.0%})" for t in theories]
        print("|", " | ".join([name, trials.brief(), *cells]), "|", flush=True)
