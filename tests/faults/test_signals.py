"""Workers end with the run that started them."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

import pytest

psutil = pytest.importorskip("psutil")
pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs process groups")

BUSY = """
import signal, sys, time
from drivelike.cli import commands, main
from drivelike.settings import Settings
from drivelike.parallel.pool import Pool

def work(_):
    print("working", flush=True)
    time.sleep(600)

def run(_):
    with Pool(Settings(jobs=2)) as pool:
        list(pool.map(work, range(8), "Testing"))

signal.signal(signal.SIGINT, signal.default_int_handler)
commands.run = run
sys.exit(main.main(["score", "."]))
"""


@pytest.fixture
def busy(tmp_path):
    pipes = {
        "stdout": subprocess.PIPE,
        "stderr": subprocess.PIPE,
        "env": os.environ | {"TMPDIR": str(tmp_path)},
    }
    with subprocess.Popen([sys.executable, "-c", BUSY], text=True, start_new_session=True, **pipes) as run:
        try:
            assert "working" in run.stdout.readline()
            yield run
        finally:
            with suppress(ProcessLookupError):
                os.killpg(run.pid, signal.SIGKILL)


def survivors(processes):
    def alive(process):
        with suppress(psutil.NoSuchProcess):
            return process.status() != psutil.STATUS_ZOMBIE

    deadline = time.monotonic() + 30
    while any(map(alive, processes)) and time.monotonic() < deadline:
        time.sleep(0.05)
    return list(filter(alive, processes))


def test_ctrl_c_stops_the_workers_with_one_line(busy):
    children = psutil.Process(busy.pid).children()
    os.killpg(busy.pid, signal.SIGINT)  # As a terminal does.
    assert busy.communicate(timeout=30)[1] == "drivelike: interrupted\n"
    assert busy.returncode == 130
    assert not survivors(children)


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_a_stopped_run_leaves_no_temporary_file(busy, tmp_path, name):
    assert list(tmp_path.glob("drivelike-*"))
    os.killpg(busy.pid, getattr(signal, name))
    busy.communicate(timeout=30)
    assert not list(tmp_path.glob("drivelike-*"))


def test_workers_do_not_outlive_a_killed_run(busy):
    children = psutil.Process(busy.pid).children()
    assert len(children) >= 2
    busy.kill()
    assert not survivors(children)
