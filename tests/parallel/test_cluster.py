"""A real scheduler on loopback, with worker processes in folders of their own."""

import os
import signal
import socket
import subprocess
import sys
import time
from collections import Counter
from contextlib import chdir
from pathlib import Path

import pytest
from msgspec import structs

from drivelike.dispatch import apply_folder
from drivelike.errors import DrivelikeError, InputError
from drivelike.evaluation.backtest import backtest
from drivelike.fitting.models import build_into
from drivelike.io.challenge.layout import DataFolder
from drivelike.io.challenge.writing import write_data_tree
from drivelike.io.sources import open_history
from drivelike.parallel.pool import Pool
from drivelike.settings import ContextSettings, Settings
from drivelike.synthetic.city import City

distributed = pytest.importorskip("distributed")

HERE = Path("/proc/self/cwd" if sys.platform == "linux" else ".")
"""Another folder for each process, so that a worker cannot find our files."""


class Cluster:
    def __init__(self, folder):
        self.folder, self.processes = folder, []
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        self.address = f"tcp://127.0.0.1:{port}"
        self.scheduler = self._start("scheduler", f"--port={port}", "--no-jupyter")
        self.settings = Settings(method="inverse", scheduler=self.address)
        self.pool = Pool(self.settings)

    def add_worker(self):
        self._start("worker", self.address, "--no-nanny", "--nthreads=1")

    def have_workers(self, count):
        for _ in range(count - sum(process.poll() is None for process in self.processes[1:])):
            self.add_worker()
        with distributed.Client(self.address, timeout=120, set_as_default=False) as client:
            client.wait_for_workers(count, timeout=120)

    def _start(self, *command):
        home = self.folder / str(len(self.processes))
        home.mkdir()
        local = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
        settings = {"DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES": "1", "TMPDIR": str(home)}
        with (home / "log").open("w") as log:
            arguments = [sys.executable, "-m", "dask", *command, *local]
            process = subprocess.Popen(arguments, cwd=home, env=os.environ | settings, stdout=log, stderr=log)
        self.processes.append(process)
        return process


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    cluster = Cluster(tmp_path_factory.mktemp("cluster"))
    yield cluster
    for process in cluster.processes:
        process.kill()
        process.wait()


@pytest.fixture
def cluster(running):
    running.have_workers(2)
    return running


def outputs_of(settings, root):
    city = City(days=3, new_days=9, zones_per_route=5, stops_per_zone=2)
    write_data_tree(root, city.history(), city.new_routes())
    with chdir(root):
        build_into(HERE / "model_build_outputs", open_history(HERE, settings), settings)
        apply_folder(DataFolder(HERE), settings)
    return {path.name: path.read_bytes() for path in root.glob("*_outputs/*.json")}


def test_the_output_is_that_of_one_process(cluster, tmp_path):
    alone = outputs_of(Settings(method="inverse", jobs=1), tmp_path / "alone")
    assert outputs_of(cluster.settings, tmp_path / "cluster") == alone
    assert {"model.json", "proposed_sequences.json"} <= alone.keys()


def test_networks_train_on_the_cluster_alone(cluster, tmp_path, monkeypatch):
    context = ContextSettings(networks=2, epochs=2, width=8, blocks=1)
    alone = outputs_of(Settings(context=context, jobs=1), tmp_path / "alone")
    monkeypatch.delattr("drivelike.sequencing.context.gradient_steps.Descent")
    assert (
        outputs_of(structs.replace(cluster.settings, method="context", context=context), tmp_path / "far")
        == alone
    )


def test_a_backtest_of_the_default_method_is_that_of_one_process(cluster, tmp_path):
    city = City(depots=1, days=5, new_days=1, zones_per_route=5, stops_per_zone=2)
    write_data_tree(tmp_path, city.history(), city.new_routes())
    small = {"context": ContextSettings(networks=1, width=16, blocks=1), "jobs": 1}
    with chdir(tmp_path):
        alone, shared = (backtest(HERE, Settings(**small, scheduler=at)) for at in (None, cluster.address))
    assert repr(shared.trials) == repr(alone.trials)  # They hold NaN.
    assert "context" in shared.standings()


def test_the_task_goes_to_each_worker_once_and_leaves_with_the_map(cluster):
    class Task:
        def __reduce__(self):
            def arrive():
                copy = os.urandom(8)
                return lambda _: time.sleep(0.02) or (os.getpid(), copy)

            return arrive, ()

    copies = set(cluster.pool.map(Task(), range(40), "Testing"))
    assert list(Counter(worker for worker, _ in copies).values()) == [1, 1]
    with distributed.Client(cluster.address, set_as_default=False) as client:
        assert "drivelike" not in str(client.run(lambda dask_worker: list(dask_worker.plugins)))


def test_an_error_arrives_as_itself(cluster):
    def refuse(_):
        raise InputError("bad file")

    with pytest.raises(InputError, match="bad file"):
        list(cluster.pool.map(refuse, range(3), "Testing"))


def test_killing_a_worker_loses_no_item(cluster):
    items, results = [bytes([number]) * 10_000 for number in range(40)], []
    for item, worker in cluster.pool.map(lambda item: time.sleep(0.02) or (item, os.getpid()), items, ""):
        results.append(item)
        if len(results) == 5:
            os.kill(worker, signal.SIGKILL)
    assert results == items


def test_an_item_that_kills_every_worker_gives_an_error_and_no_hang(cluster):
    with pytest.raises(DrivelikeError, match="gave up"):
        list(cluster.pool.map(lambda _: os.kill(os.getpid(), signal.SIGKILL), [0], "Testing"))


def test_a_cluster_without_workers_gives_an_error(running, monkeypatch):
    monkeypatch.setattr("drivelike.parallel.cluster.PATIENCE_SECONDS", 0.5)
    for worker in running.processes[1:]:
        worker.kill()
        worker.wait()
    with pytest.raises(DrivelikeError, match="no workers"):
        list(running.pool.map(id, [0], "Testing"))


def test_losing_the_scheduler_gives_an_error_and_no_hang(running, monkeypatch):
    running.have_workers(1)
    monkeypatch.setattr("drivelike.parallel.cluster.PATIENCE_SECONDS", 1)
    with pytest.raises(DrivelikeError, match="gave up"):
        for _ in running.pool.map(time.sleep, [0.1] * 40, "Testing"):
            running.scheduler.kill()
    with pytest.raises(DrivelikeError, match="cannot reach"):
        list(running.pool.map(id, [0], "Testing"))
