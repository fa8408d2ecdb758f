"""Mapping on worker processes of this machine."""

import logging
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile, gettempdir
from typing import Any

import cloudpickle
from joblib import Parallel, delayed, parallel_config
from joblib.externals.loky import get_reusable_executor
from joblib.externals.loky.backend import resource_tracker
from joblib.externals.loky.process_executor import TerminatedWorkerError

from drivelike.domain.errors import DrivelikeError, OutputError
from drivelike.domain.workers import Result

_current_task: dict[str, Callable[[bytes], Any]] = {}
"""In a worker: the task of the map that it serves, unpickled once."""


def map_on_processes(
    task: Callable[[bytes], Result], messages: Iterable[bytes], jobs: int
) -> Iterator[Result]:
    level = logging.getLogger("drivelike").getEffectiveLevel()
    with parallel_config("loky", inner_max_num_threads=1, initializer=_settle, initargs=(os.getpid(), level)):
        parallel = Parallel(jobs, return_as="generator", batch_size=1)
    try:
        with _ignoring_ctrl_c():
            starting = parallel([delayed(os.getpid)()])
        list(starting)
        with _parcel_of(task) as parcel:
            yield from parallel(delayed(_run)(parcel, message) for message in messages)
    except TerminatedWorkerError as error:
        raise DrivelikeError(
            "a worker process was killed, most likely for memory; try fewer --jobs"
        ) from error


def dismiss_workers() -> None:
    """They wait for the next map, holding the last one's memory."""
    if multiprocessing.active_children():
        get_reusable_executor(reuse=True).shutdown()


@contextmanager
def _parcel_of(task: Callable[[bytes], Any]) -> Iterator[str]:
    """A private file for each worker to read once, so that no process holds a model twice."""
    try:
        with NamedTemporaryFile(prefix="drivelike-", delete=False) as file:
            resource_tracker.register(file.name, "file")  # It removes the file even if we are killed.
            cloudpickle.dump(task, file)
    except OSError as error:
        raise OutputError(f"cannot write to {gettempdir()}: {error.strerror}; set TMPDIR") from error
    try:
        yield file.name
    finally:
        resource_tracker.maybe_unlink(file.name, "file")


@contextmanager
def _ignoring_ctrl_c() -> Iterator[None]:
    """Workers that start meanwhile ignore it for good, so they print no traceback. joblib stops them."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


def _settle(parent: int, level: int) -> None:
    os.dup2(1, 2)  # Errors travel back as exceptions, so nothing that a worker prints belongs on stderr.
    logging.basicConfig(stream=sys.stdout, format="%(message)s")
    logging.getLogger("drivelike").setLevel(level)
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()


def _end_with(parent: int) -> None:
    """An orphan would otherwise finish its work, then idle for minutes."""
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


def _run(parcel: str, message: bytes) -> Any:
    if parcel not in _current_task:
        _current_task.clear()
        with Path(parcel).open("rb") as file:
            _current_task[parcel] = pickle.load(file)
    return _current_task[parcel](message)
