"""A tiny image set that a network learns in a few steps: each class is a colour."""

import numpy as np
from PIL import Image

COLOURS = {"blue": (0, 0, 1), "green": (0, 1, 0), "red": (1, 0, 0), "yellow": (1, 1, 0)}


def write_coloured_images(root, train=12, test=4):
    random = np.random.default_rng(0)
    for split, count in {"train": train, "test": test}.items():
        for name, colour in COLOURS.items():
            (root / split / name).mkdir(parents=True)
            for i in range(count):
                pixels = 150 * np.array(colour) + random.integers(100, size=(32, 32, 3))
                Image.fromarray(pixels.astype("u1")).save(root / split / name / f"{i:02}.png")
    return root
