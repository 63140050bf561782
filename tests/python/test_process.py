"""Life inside a process: the terminal, Ctrl-C, Python threads, fork and a memory cap."""

import multiprocessing
import os
import pty
import resource
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import threadpool_info

import popgeom as pg
from planted import clouds
from popgeom._base.job import time_left


def save(path, X, labels):
    np.savez(path, X=X.astype(np.float32), labels=labels)
    return path


def test_the_time_left_is_that_of_the_rest_at_the_same_pace():
    assert [time_left(30, done) for done in (0.01, 0.1, 0.75)] == [
        "",
        "about 4 min left",
        "about 10 s left",
    ]


def test_long_work_shows_a_bar_and_ctrl_c_leaves_nothing(tmp_path):
    data = save(tmp_path / "data.npz", *clouds(30, 30, 1000))
    command = [sys.executable, "-m", "popgeom", "analyze", data, "--also", "intervals"]
    screen, terminal = pty.openpty()
    with subprocess.Popen(
        [*command, "--json", "--out", tmp_path / "report"],
        stdout=subprocess.PIPE,
        stderr=terminal,
        env=os.environ | {"TERM": "xterm", "CI": "", "TTY_COMPATIBLE": "1"},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as process:
        os.close(terminal)
        shown = b""
        while b" left" not in shown:
            shown += os.read(screen, 4096)
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60)[0] == b""
    os.close(screen)
    assert b"Analysing" in shown
    assert process.returncode == 130
    assert not list((tmp_path / "report").glob("*"))


def test_nothing_is_drawn_off_a_terminal(tmp_path, cli):
    data = save(tmp_path / "data.npz", *clouds(10, 10, 300))
    assert cli("analyze", data, "--also", "intervals").stderr == ""


def capacity_for(seed):
    return pg.capacity(*clouds(14, 14, 300), seed=seed, precision=0.03, threads=2).capacity


def test_python_threads_get_the_same_numbers_and_blas_its_threads_back():
    expected = [capacity_for(seed) for seed in range(8)]
    before = threadpool_info()
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(capacity_for, range(8))) == expected
    assert threadpool_info() == before


def test_a_cancelled_call_gives_blas_its_threads_back():
    def cancel(_):
        raise KeyboardInterrupt

    capacity_for(0)
    before = threadpool_info()
    with pytest.raises(KeyboardInterrupt) as held:
        pg.intervals(*clouds(30, 30, 1000), progress=cancel)
    assert held.tb is not None
    assert threadpool_info() == before


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_after_a_fork_and_beside_pytorch():
    torch = pytest.importorskip("torch")
    expected = capacity_for(0)
    assert torch.ones(500, 500).mm(torch.ones(500, 500)).mean() == 500
    assert capacity_for(0) == expected
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(capacity_for, [0]).get(timeout=120) == expected


def test_a_job_too_large_for_the_memory_cap_is_refused_with_the_remedy(tmp_path, cli):
    # A sparse file: none of its 3.6 GB is ever read.
    np.lib.format.open_memmap(tmp_path / "X.npy", "w+", np.float32, (30_000, 30_000))
    np.save(tmp_path / "labels.npy", np.arange(30_000) % 100)

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (2 * 10**9, 2 * 10**9))

    flags = ["--labels", tmp_path / "labels.npy"]
    message = cli("analyze", tmp_path / "X.npy", *flags, status=2, preexec_fn=cap).stderr
    assert "GB of memory" in message
    assert "samples_per_class" in message


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not enforce ulimit -v")
@pytest.mark.parametrize("megabytes", [150, 300, 420, 470, 510, 540, 2000])
def test_under_ulimit_v_there_is_a_result_or_a_word_on_memory(tmp_path, megabytes):
    # A sparse file of 240 MB. Each cap runs out at another step, from loading BLAS to calling it.
    X, labels = clouds(10, 20, 40)
    np.lib.format.open_memmap(tmp_path / "X.npy", "w+", np.float32, (200, 300_000))[:, :40] = X
    np.save(tmp_path / "labels.npy", labels)
    flags = ["--labels", "labels.npy", "--threads", "16", "--draws", "10", "--precision", "0.5"]
    done = subprocess.run(
        [sys.executable, "-m", "popgeom", "analyze", "X.npy", *flags],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=120,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (megabytes * 10**6,) * 2),
    )
    assert done.returncode == 0 or (megabytes < 2000 and "memory" in done.stderr)
    assert "Traceback" not in done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not enforce ulimit -v")
@pytest.mark.parametrize(
    ("loaded", "need"), [("numpy", "loading BLAS"), ("scipy.linalg", "the work space of BLAS")]
)
def test_no_room_for_blas_is_a_memory_error(loaded, need):
    code = f"""
import resource, psutil, numpy, {loaded}
from popgeom import capacity
X = numpy.random.default_rng(0).standard_normal((300, 400))
resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + 25_000_000,) * 2)
capacity(X, numpy.arange(300) % 10)
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=120)
    assert f"MemoryError: {need} needs" in done.stderr


def test_more_threads_than_blas_serves_give_the_same_number(capfd):
    options = {"seed": 0, "precision": 0.03}
    assert pg.capacity(*clouds(14, 14, 300), threads=300, **options).capacity == capacity_for(0)
    assert capfd.readouterr().err == ""


def test_importing_loads_no_heavy_library():
    code = "import sys, popgeom.cli; print(*{'torch', 'matplotlib', 'scipy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b""


@pytest.mark.parametrize(
    ("module", "extra", "call"),
    [
        ("torch", "nets", "pg.nets"),
        ("torch", "nets", "pg.io.open('x.pt')"),
        ("transformers", "nets", "pg.nets.load_model('some/model')"),
        ("distributed", "cluster", "pg.sweep({'files': 'x.pt'}, out='o', scheduler='127.0.0.1:1')"),
    ],
)
def test_a_missing_extra_names_the_command_that_installs_it(tmp_path, module, extra, call):
    (tmp_path / "x.pt").write_text("tensors")
    code = f"import sys, popgeom as pg; sys.modules[{module!r}] = None; {call}"
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.stderr.endswith(f'needs {module}: run pip install "popgeom[{extra}]"\n')
