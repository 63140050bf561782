"""Prints the coverage of the intervals and the false alarms of contrasts, on planted data."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests/python"))

from calibration import coverage, false_alarms

if __name__ == "__main__":
    for varied in ["classes", "samples", "neurons"]:
        shares = coverage(varied, 100).values()
        print(f"| {varied} |", " | ".join(f"{share:.0%}" for share in shares), "|", flush=True)
    for design in ["folds", "paired folds", "recordings", "paired recordings"]:
        print("| {} | {:.1%} | {:.1%} |".format(design, *false_alarms(design, 250)), flush=True)
