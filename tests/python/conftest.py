"""Fixtures for real data, reference values and the command line."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    folder = Path(__file__).resolve().parents[3] / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("needs the public data and reference values in ../shared")
    return folder


@pytest.fixture(scope="session")
def reference(shared):
    return json.loads((shared / "reference/values.json").read_text())


@pytest.fixture(scope="session")
def cli():
    """Runs the command line in a process of its own, and checks the exit status."""

    def run(*arguments, status=0, **options):
        command = [sys.executable, "-m", "popgeom", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
        assert done.returncode == status, done.stderr
        return done

    return run
