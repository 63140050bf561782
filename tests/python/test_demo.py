"""The demo, from the activations inside the package."""

import os

import popgeom as pg
from popgeom.cli.demo import DATA


def test_writes_both_reports_without_torch(cli, tmp_path):
    (tmp_path / "torch.py").write_text("raise ImportError('the demo must not need torch')")
    path = os.pathsep.join([str(tmp_path), str(DATA.parents[1])])
    cli("demo", cwd=tmp_path, env=os.environ | {"PYTHONPATH": path})
    layers, passes = (pg.load(tmp_path / "popgeom-demo" / name) for name in ("layers", "passes"))
    capacities = [one.capacity.capacity for one in layers.representations]
    assert len(capacities) == 6
    assert capacities == sorted(capacities)
    assert passes.compaction.mean < -2 * passes.compaction.se
    assert len(list(tmp_path.glob("popgeom-demo/*/report.html"))) == 2


def test_its_data_stay_small():
    assert 0 < sum(file.stat().st_size for file in DATA.iterdir()) < 2_000_000
