"""What each release stored opens whole, and can be reported again."""

import json
from pathlib import Path

import numpy as np
import pytest

import popgeom as pg

FIRST = Path(__file__).parent / "released/0.1.0"
RESULTS = sorted((FIRST / "results").glob("*.json"))


def assert_holds(found, stored, place=""):
    """Every stored value is there under its name. Later versions may add others."""
    if isinstance(stored, dict):
        for key, value in stored.items():
            assert_holds(found[key], value, f"{place}.{key}")
    elif isinstance(stored, list):
        for index, (ours, theirs) in enumerate(zip(found, stored, strict=True)):
            assert_holds(ours, theirs, f"{place}[{index}]")
    else:
        assert found == stored, place


@pytest.mark.parametrize("path", RESULTS, ids=lambda path: path.stem)
def test_a_result_opens_whole_and_its_errors_keep_their_name(path, tmp_path):
    stored, result = json.loads(path.read_bytes()), pg.load(path)
    del stored["popgeom"]
    assert_holds(result.to_dict(), stored)
    page = result.report(tmp_path, progress=False).read_text("utf-8")
    assert pg.load(tmp_path).to_dict() == result.to_dict()
    for text in page, " ".join(repr(result).split()):
        assert "sampling standard error" not in text
        assert "with other trials" not in text
    if path.stem.startswith(("analysis", "sweep")):
        assert "Monte Carlo standard error" in " ".join(repr(result).split())
    assert not any(one.clear for one in getattr(result, "findings", ()) if path.stem != "contrast")


def test_the_feedback_study_opens_whole_as_a_study(tmp_path):
    path = FIRST / "study_feedback.json"
    stored, study = json.loads(path.read_bytes()), pg.load(path)
    del stored["popgeom"]
    found = study.to_dict()
    found["comparison"] = found["comparisons"]["last layer"]
    found["hidden_capacity"] = found["analyses"]["hidden layer"]
    assert_holds(found | study.numbers, stored)
    assert {claim.claim: claim.here for claim in study.claims}["Pass 3 beats pass 1"] == (
        "+6.2 ± 6.2 points"
    )
    assert "sampling standard error" not in study.report(tmp_path, progress=False).read_text(
        "utf-8"
    )
    assert pg.load(tmp_path).to_dict() == study.to_dict()


@pytest.mark.parametrize("path", sorted((FIRST / "grid-sweep/cells").glob("*")), ids=["a", "b"])
def test_a_cell_opens_whole(path):
    assert_holds(pg.load(path).to_dict(), json.loads(path.read_bytes())["analysis"])


def test_a_sweep_computes_the_cells_of_an_earlier_release_anew(tmp_path):
    (tmp_path / "cells").mkdir()
    for path in (FIRST / "grid-sweep/cells").iterdir():
        (tmp_path / "cells" / path.name).write_bytes(path.read_bytes())
    assert pg.sweep(FIRST / "grid.toml", out=tmp_path).computed == 2
    assert len(list((tmp_path / "cells").iterdir())) == 4


@pytest.mark.parametrize("held", ["gram", "rows"])
def test_a_population_opens(held):
    population = pg.Population.load(FIRST / f"population_{held}.npz")
    with np.load(FIRST / f"population_{held}.npz") as stored:
        key = "gram" if held == "gram" else "X"
        np.testing.assert_array_equal(population.__getstate__()[key], stored[key])


def test_activations_open_and_agree_however_they_were_kept():
    found = [
        pg.analyze(FIRST / f"activations_{kept}", shuffled=False) for kept in ("features", "gram")
    ]
    assert found[0][0].mean_field.radius == pytest.approx(found[1][0].mean_field.radius, rel=1e-4)


def test_a_printed_claim_tells_the_papers_figure_from_ours():
    printed = " ".join(str(pg.load(FIRST / "study_feedback.json")).split())
    assert "Pass 3 beats pass 1. paper: yes | here: +6.2 ± 6.2 points | holds: unclear" in printed
