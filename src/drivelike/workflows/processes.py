"""Mapping on worker processes of this machine."""

import gc
import logging
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from itertools import chain
from multiprocessing import resource_tracker
from typing import Any

from joblib import Parallel, delayed, parallel_config
from joblib.externals.loky import get_reusable_executor, process_executor
from joblib.externals.loky.backend import resource_tracker as loky_tracker

from drivelike.domain.errors import DrivelikeError
from drivelike.domain.workers import Item, Result
from drivelike.workflows.messages import Mapper, answer, packed
from drivelike.workflows.stash import Stash, stashed

_maps: set[Parallel] = set()
"""Those under way. The caller's threads all share one set of workers."""
_lock = threading.Lock()


@contextmanager
def on_processes(task: Callable[[Item], Result], batch: int, jobs: int) -> Iterator[Mapper[Item, Result]]:
    level = logging.getLogger("drivelike").getEffectiveLevel()
    with parallel_config("loky", inner_max_num_threads=1, initializer=_settle, initargs=(os.getpid(), level)):
        parallel = Parallel(jobs, return_as="generator", batch_size=1)
    try:
        # The task goes by way of a file, so that no process holds a model twice.
        with _under_way(parallel), stashed([task]) as parcel:
            with _deferring_ctrl_c():
                starting = parallel([delayed(os.getpid)()])
            list(starting)
            yield lambda items: chain.from_iterable(
                parallel(delayed(_run)(parcel, message) for message in packed(items, batch))
            )
    except process_executor.TerminatedWorkerError as error:
        raise DrivelikeError(
            "a worker process was killed, most likely for memory; try fewer --jobs"
        ) from error


def dismiss_workers() -> None:
    """They wait for the next map, holding the last one's memory."""
    with _lock:
        if multiprocessing.active_children() and not _maps:
            get_reusable_executor(reuse=True).shutdown()


@contextmanager
def _under_way(parallel: Parallel) -> Iterator[None]:
    with _lock:
        _maps.add(parallel)
    try:
        yield
    finally:
        _maps.remove(parallel)


@contextmanager
def _deferring_ctrl_c() -> Iterator[None]:
    """Workers that start meanwhile never get it, so they print no traceback. joblib stops them."""
    if sys.platform == "win32":
        yield
        return
    for tracker in (loky_tracker, resource_tracker):
        tracker.ensure_running()  # Starting one would let the signal through again.
    blocked = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, blocked)


def _settle(parent: int, level: int) -> None:
    os.dup2(1, 2)  # Errors travel back as exceptions, so nothing that a worker prints belongs on stderr.
    logging.basicConfig(stream=sys.stdout, format="%(message)s")
    logging.getLogger("drivelike").setLevel(level)
    # loky takes 300 MB of growth, which a model or JAX is, for a leak, and would restart the worker.
    process_executor._MAX_MEMORY_LEAK_SIZE = sys.maxsize
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()


def _end_with(parent: int) -> None:
    """An orphan would otherwise finish its work, then idle for minutes."""
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


def _run(parcel: Stash[Any], message: bytes) -> list[Any]:
    return answer(_task_in(parcel), message)


@lru_cache(maxsize=1)
def _task_in(parcel: Stash[Any]) -> Any:
    task = parcel[0]
    gc.freeze()  # Where psutil is missing, loky has every object searched for garbage once a second.
    return task
