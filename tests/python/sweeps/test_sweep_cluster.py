"""Sweeps on a real Dask scheduler and two worker processes, all on loopback."""

import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import popgeom as pg
from planted import clouds
from popgeom.sweeps.cluster import thread_shares

distributed = pytest.importorskip("distributed")

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
EPOCHS, SEEDS = 6, 6
QUICK = {"draws": 20, "precision": 0.2}
GRID = f"""
files = "epoch{{epoch}}.npz"
seeds = {list(range(SEEDS))}
analysis = {{ draws = 50, precision = 0.03 }}
"""
NETWORK = """
import torch
from popgeom import nets

def network():
    return torch.nn.Linear(30, 60)

def stimuli():
    inputs = torch.randn(24, 30, generator=torch.Generator().manual_seed(0))
    return nets.Items.of(inputs, kind=[i % 4 for i in range(24)])
"""


def until(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def started(*arguments, **options):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    return subprocess.Popen([sys.executable, "-m", *map(str, arguments)], **quiet, **options)


def cells(out):
    return {path.name: path.stat().st_mtime_ns for path in out.glob("cells/[!.]*.json")}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """The address, and the workers. They start in another folder than the sweep's."""
    folder = tmp_path_factory.mktemp("dask")
    file = folder / "scheduler.json"
    processes = [started("dask", "scheduler", *LOOPBACK, "--port", 0, "--scheduler-file", file)]
    try:
        until(lambda: file.exists() and file.read_text().endswith("}"))
        address = json.loads(file.read_text())["address"]
        worker = ["dask", "worker", address, *LOOPBACK, "--no-nanny", "--local-directory", folder]
        processes += [started(*worker, cwd=folder) for _ in range(2)]
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=180)
        yield address, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.fixture(scope="module")
def grid(tmp_path_factory):
    """The settings, and the table that one process gives."""
    folder = tmp_path_factory.mktemp("grid")
    for epoch in range(EPOCHS):
        X, labels = clouds(10, 10, 120, seed=epoch)
        np.savez(folder / f"epoch{epoch}.npz", X=X, labels=labels)
    (folder / "grid.toml").write_text(GRID)
    return folder / "grid.toml", pg.sweep(folder / "grid.toml").to_frame()


def test_a_driver_is_killed_and_started_again(cluster, grid, tmp_path):
    (address, _), (settings, expected) = cluster, grid
    driver = started("popgeom", "sweep", settings, "--scheduler", address, "--out", tmp_path)
    try:
        until(lambda: len(cells(tmp_path)) >= 3)
    finally:
        driver.kill()
        driver.wait()
    kept = cells(tmp_path)
    assert len(kept) < EPOCHS * SEEDS
    result = pg.sweep(settings, scheduler=address, out=tmp_path)
    pd.testing.assert_frame_equal(result.to_frame(), expected, check_exact=True)
    assert kept.items() <= cells(tmp_path).items()


def test_a_bad_cell_on_a_worker_loses_no_other(cluster, grid, tmp_path):
    (tmp_path / "bad.npz").write_text("half a file")
    files = [grid[0].with_name("epoch0.npz"), tmp_path / "bad.npz"]
    with pytest.warns(UserWarning, match=r"bad\.npz"):
        result = pg.sweep({"files": files}, scheduler=cluster[0], out=tmp_path)
    assert [bool(cell.error) for cell in result.cells] == [False, True]


def test_workers_run_networks_from_checkpoints(cluster, tmp_path):
    torch = pytest.importorskip("torch")
    (tmp_path / "swept_on_workers.py").write_text(NETWORK)
    for epoch in range(3):
        torch.manual_seed(epoch)
        torch.save(torch.nn.Linear(30, 60).state_dict(), tmp_path / f"epoch{epoch}.pt")
    (settings := tmp_path / "grid.toml").write_text("""
        model = "swept_on_workers:network"
        stimuli = "swept_on_workers:stimuli"
        checkpoints = "epoch{epoch}.pt"
        layers = ["input", "output"]
    """)
    expected = pg.sweep(settings, out=tmp_path / "here").to_frame()
    found = pg.sweep(settings, scheduler=cluster[0], out=tmp_path / "there").to_frame()
    assert len(found) == 6
    pd.testing.assert_frame_equal(found, expected, rtol=1e-4)


def test_a_worker_is_killed_midway(cluster, grid, tmp_path):
    (address, workers), (settings, expected) = cluster, grid

    def kill():
        until(lambda: len(cells(tmp_path)) >= 3)
        workers[0].kill()
        return len(cells(tmp_path))

    with ThreadPoolExecutor(1) as pool:
        finished_by_then = pool.submit(kill)
        result = pg.sweep(settings, scheduler=address, out=tmp_path)
    assert finished_by_then.result() < EPOCHS * SEEDS
    pd.testing.assert_frame_equal(result.to_frame(), expected, check_exact=True)


def local_cluster(**options):
    loopback = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    loopback["scheduler_kwargs"] = {"dashboard_address": "127.0.0.1:0", "dashboard": False}
    return distributed.LocalCluster(threads_per_worker=1, **loopback, **options)


def test_the_only_worker_is_replaced_and_a_task_that_always_kills_it_fails_alone(grid, tmp_path):
    class Die(distributed.WorkerPlugin):
        """Once in the task of epoch 0, and always in that of epoch 1."""

        def setup(self, worker):
            self.state = worker.state

        def transition(self, key, start, finish, **_):
            if finish == "executing":
                call = self.state.tasks[key].run_spec  # A plain tuple in an old Dask.
                arguments = call[1] if isinstance(call, tuple) else call.args
                epoch = arguments[0].cells[0].input.tags["epoch"]
                if epoch == 1 or not (tmp_path / "died").exists():
                    (tmp_path / "died").touch()
                    os._exit(1)

    config = {"files": str(grid[0].with_name("epoch{epoch}.npz")), "analysis": QUICK}
    with local_cluster(n_workers=1) as cluster, distributed.Client(cluster) as client:
        client.register_plugin(Die())
        with pytest.warns(UserWarning, match="each worker that ran it died"):
            result = pg.sweep(config, out=tmp_path, scheduler=client)
    assert [cell.tags["epoch"] for cell in result.failed] == [1]
    assert result.computed == EPOCHS - 1


def test_an_adaptive_cluster_grows_from_no_workers_and_is_left_no_tasks(grid, tmp_path):
    config = {"files": str(grid[0].with_name("epoch{epoch}.npz")), "analysis": QUICK}
    with local_cluster(n_workers=0, processes=False, protocol="tcp") as cluster:
        adaptive = cluster.adapt(minimum=0, maximum=2, interval="50ms", target_duration="1s")
        with distributed.Client(cluster) as client:
            assert pg.sweep(config, out=tmp_path, scheduler=client).computed == EPOCHS
            until(lambda: not cluster.scheduler.tasks)
        assert max(step.get("n", 0) for _, step in adaptive.log) == 2


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells file pages from others")
def test_a_worker_is_restarted_for_its_own_memory_and_not_for_a_mapped_layer(tmp_path):
    # A sparse file of 640 MB.
    X, labels = clouds(4, 4, 40)
    np.lib.format.open_memmap(tmp_path / "X.npy", "w+", "f8", (16, 5_000_000))[:, :40] = X
    np.save(tmp_path / "labels.npy", labels)
    config = {"files": tmp_path / "X.npy", "labels": str(tmp_path / "labels.npy")}
    with (
        local_cluster(n_workers=1, memory_limit="400MB") as cluster,
        distributed.Client(cluster) as client,
    ):
        first = cluster.workers[0].pid
        assert pg.sweep(config | {"analysis": QUICK}, out=tmp_path, scheduler=client).computed == 1
        assert cluster.workers[0].pid == first
        hoard = client.submit(lambda: (np.ones(50_000_000), time.sleep(60))[1])
        until(lambda: cluster.workers[0].pid != first, 60)
        hoard.cancel()


def test_workers_share_out_the_cores_that_they_have_in_common():
    low, high, every = (frozenset(range(*ends)) for ends in [(4,), (4, 8), (8,)])
    machines = {
        "a": ("one", every),
        "b": ("one", every),
        "c": ("two", low),
        "d": ("two", high),
        "e": ("three", every),
    }
    declared = dict.fromkeys("abcd", 8) | {"e": 3}
    assert list(thread_shares(declared, machines, None).values()) == [4, 4, 4, 4, 3]
    assert set(thread_shares(declared, machines, 2).values()) == {2}
