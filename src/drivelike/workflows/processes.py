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
from typing import Any

from joblib import Parallel, delayed, parallel_config
from joblib.externals.loky import get_reusable_executor, process_executor

from drivelike.domain.errors import DrivelikeError
from drivelike.domain.workers import Item, Result
from drivelike.workflows.messages import Mapper, answer, packed
from drivelike.workflows.stash import Stash, stashed


@contextmanager
def on_processes(task: Callable[[Item], Result], batch: int, jobs: int) -> Iterator[Mapper[Item, Result]]:
    level = logging.getLogger("drivelike").getEffectiveLevel()
    with parallel_config("loky", inner_max_num_threads=1, initializer=_settle, initargs=(os.getpid(), level)):
        parallel = Parallel(jobs, return_as="generator", batch_size=1)
    try:
        with _ignoring_ctrl_c():
            starting = parallel([delayed(os.getpid)()])
        # From a file, so that no process holds a model twice.
        with stashed([task]) as parcel:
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
    if multiprocessing.active_children():
        get_reusable_executor(reuse=True).shutdown()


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
