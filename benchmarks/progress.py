"""What the progress bar says at half time. The time left is true within a factor of two if that is
from 33 to 67%.
"""

import time
from functools import partial

import numpy as np

import popgeom as pg
from capacity import clouds, real
from defaults import recording
from harness import DATA, Row


def jobs():
    objects = np.load(DATA / "majaj_hong/v4_it.npz")
    areas, names = {area: objects[area] for area in ("V4", "IT")}, objects["object"]
    cnn, layers = real("pool5_50x50.npz"), DATA / "cifar100_feedback/layers.npz"
    square, wide, tall = (
        clouds(60, 50, 3000, 0.4),
        clouds(30, 30, 100_000),
        clouds(300, 40, 600, 0.4),
    )
    over_time = partial(pg.analyze, *recording(), time_axis=2)
    return {
        "analyze, IT in 20 bins": over_time,
        "analyze, the same with a permutation test": partial(over_time, also="permutation"),
        "analyze, V4 and IT": partial(pg.analyze, areas, names, sampled_units=True),
        "analyze, four layers": partial(pg.analyze, layers, "labels", data="*"),
        "analyze, 60 × 50 × 3,000": partial(pg.analyze, *square),
        "analyze, 30 × 30 × 100,000": partial(pg.analyze, *wide),
        "analyze, the same with few_shot": partial(pg.analyze, *wide, also="few_shot"),
        "analyze, 300 × 40 × 600": partial(pg.analyze, *tall),
        "capacity, 60 × 50 × 3,000": partial(pg.capacity, *square),
        "capacity, 30 × 30 × 100,000": partial(pg.capacity, *wide),
        "capacity, CNN to 0.2%": partial(pg.capacity, *cnn, precision=0.002),
        "mean_field, 300 × 40 × 600": partial(pg.mean_field, *tall),
        "simulated_capacity, CNN 30 × 30": partial(
            pg.simulated_capacity, *real("layers.npz", "pool5")
        ),
        "attribution, 60 × 50 × 3,000": partial(pg.attribution, *square),
        "attribution, IT": partial(pg.attribution, areas["IT"], names),
        "capacity_by_margin, IT": partial(
            pg.capacity_by_margin, areas["IT"], names, precision=0.02
        ),
        "capacity_by_size, IT": partial(pg.capacity_by_size, areas["IT"], names),
        "intervals, IT": partial(pg.intervals, areas["IT"], names),
        "contrast, V4 and IT": partial(pg.contrast, *areas.values(), names),
        "permutation_test, IT": partial(pg.permutation_test, areas["IT"], names),
        "joint_geometry, CNN": partial(pg.joint_geometry, *cnn),
        "decode, IT": partial(pg.decode, areas["IT"], objects["category"]),
        "predictivity, V4 to IT": partial(pg.predictivity, *areas.values()),
        "neighbor_purity, 300 × 40 × 600": partial(pg.neighbor_purity, *tall),
        "compare, 300 × 40 × 600": partial(pg.compare, tall[0], np.tanh(tall[0]), tall[1]),
    }


def row(name, job, clock=time.perf_counter):
    start, seen = clock(), [(0, 0)]
    job(progress=lambda share: seen.append((clock() - start, share)))
    took = clock() - start
    shares = [max(share for at, share in seen if at <= part * took) for part in (0.25, 0.5, 0.75)]
    return Row(name, took, note="{:.0%}, {:.0%} and {:.0%} at the quarters".format(*shares))


def run():
    for name, job in jobs().items():
        yield row(name, job)
