"""Prints the oldest version that pyproject.toml admits of each library, as constraints for pip."""

import re
import tomllib
from pathlib import Path

settings = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))
requirements = settings["build-system"]["requires"] + settings["project"]["dependencies"]
for extra, listed in settings["project"]["optional-dependencies"].items():
    if extra not in {"benchmarks", "docs", "test"}:
        requirements += listed

for requirement in requirements:
    found = re.match(r"([\w-]+)(?:\[\w+\])?>=([\d.]+)", requirement)
    if found is None:
        raise SystemExit(f"{requirement} needs an oldest version in pyproject.toml")
    print(f"{found[1]}=={found[2]}")
