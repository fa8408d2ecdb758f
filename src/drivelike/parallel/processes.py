"""Worker processes on this machine."""

import logging
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache, partial
from multiprocessing import Pipe, resource_tracker
from multiprocessing.connection import Connection
from typing import Any

from loky import BrokenProcessPool, ProcessPoolExecutor, cpu_count
from loky.backend import resource_tracker as loky_tracker

from drivelike.errors import DrivelikeError
from drivelike.parallel.messages import Workers, answer
from drivelike.parallel.stash import Stash, stashed

__all__ = ["Processes", "cpu_count"]

_ENVIRONMENT = {
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
    "LOKY_MAX_MEMORY_LEAK_SIZE": "1e15",  # A model or JAX is no leak.
}


class Processes:
    def __init__(self, count: int) -> None:
        self.count, level = count, logging.getLogger("drivelike").getEffectiveLevel()
        lifeline, self._lifeline = Pipe(duplex=False)
        self._executor = ProcessPoolExecutor(
            count, initializer=_settle, initargs=(lifeline, level), env=_ENVIRONMENT
        )
        with _deferring_ctrl_c():
            self._executor.submit(os.getpid)

    @contextmanager
    def given(self, task: Callable[[Any], Any]) -> Iterator[Workers]:
        """The task goes by way of a file, so that no process holds a model twice."""
        try:
            with stashed([task]) as parcel:
                yield Workers(partial(self._executor.submit, _run, parcel), lambda: self.count)
        except BrokenProcessPool as error:
            raise DrivelikeError(
                "a worker process was killed, most likely for memory; try fewer --jobs"
            ) from error

    def close(self) -> None:
        self._executor.shutdown(kill_workers=True)
        self._lifeline.close()


@contextmanager
def _deferring_ctrl_c() -> Iterator[None]:
    """Workers that start meanwhile never get it, so they print no traceback. `close` stops them."""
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


def _settle(lifeline: Connection, level: int) -> None:
    os.dup2(1, 2)  # Errors travel back as exceptions, so nothing that a worker prints belongs on stderr.
    logging.basicConfig(stream=sys.stdout, format="%(message)s")
    logging.getLogger("drivelike").setLevel(level)
    threading.Thread(target=_end_with_parent, args=(lifeline,), daemon=True).start()


def _end_with_parent(lifeline: Connection) -> None:
    """The pipe closes however the parent ends. An orphan would otherwise go on working."""
    with suppress(EOFError, OSError):
        lifeline.recv()
    os._exit(1)


def _run(parcel: Stash[Any], message: bytes) -> list[Any]:
    return answer(_task_in(parcel), message)


@lru_cache(maxsize=1)
def _task_in(parcel: Stash[Any]) -> Any:
    return parcel[0]
