"""Prints the benchmarks as a Markdown table: run.py [MODULE[.FUNCTION]...]."""

import sys
from importlib import import_module

MODULES = [
    "compare",
    "extraction",
    "defaults",
    "capacity",
    "growth",
    "layers",
    "feedback",
    "readers",
    "sweeps",
    "shapes",
    "other_calls",
    "drivers",
    "readout",
    "progress",
]

if __name__ == "__main__":
    print("| Job | popgeom | Peer or floor | Ratio | Note |\n|---|---|---|---|---|")
    for name in sys.argv[1:] or MODULES:
        module, _, function = name.partition(".")
        for row in getattr(import_module(module), function or "run")():
            print(row, flush=True)
