"""Mapping on worker processes of this machine."""

import logging
import os
import pickle
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from secrets import token_hex
from typing import Any

import cloudpickle
import numpy as np
from joblib import Parallel, delayed, parallel_config
from joblib.externals.loky.process_executor import TerminatedWorkerError

from drivelike.domain.errors import DrivelikeError
from drivelike.domain.workers import Result

_current_task: dict[str, Callable[[bytes], Any]] = {}
"""In a worker: the task of the map that it serves, unpickled once."""


def map_on_processes(
    task: Callable[[bytes], Result], messages: Iterable[bytes], jobs: int
) -> Iterator[Result]:
    # joblib hands a large array to its workers once, as a memory map.
    parcel, token = np.frombuffer(cloudpickle.dumps(task), dtype=np.uint8), token_hex(8)
    level = logging.getLogger("drivelike").getEffectiveLevel()
    with parallel_config("loky", inner_max_num_threads=1, initializer=_settle, initargs=(os.getpid(), level)):
        parallel = Parallel(jobs, return_as="generator", batch_size=1)
    try:
        with _ignoring_ctrl_c():
            starting = parallel([delayed(os.getpid)()])
        list(starting)
        yield from parallel(delayed(_run)(token, parcel, message) for message in messages)
    except TerminatedWorkerError as error:
        raise DrivelikeError(
            "a worker process was killed, most likely for memory; try fewer --jobs"
        ) from error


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


def _run(token: str, parcel: np.ndarray[Any, Any], message: bytes) -> Any:
    if token not in _current_task:
        _current_task.clear()
        _current_task[token] = pickle.loads(parcel.data)
    return _current_task[token](message)
