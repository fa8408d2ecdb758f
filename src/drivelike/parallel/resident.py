"""A worker process that stands alone, so that its death disturbs no other."""

import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import Any

from loky.backend import get_context

from drivelike.errors import DrivelikeError
from drivelike.parallel.workers import ENVIRONMENT, deferring_ctrl_c, end_with_parent

_KILL = getattr(signal, "SIGKILL", signal.SIGTERM)  # On Windows, the latter is as final.


class KilledError(DrivelikeError):
    """The process ended before it answered."""


class Resident:
    """It calls one function after another, until it is closed or this process ends. It can print nothing."""

    def __init__(self) -> None:
        self._pipe, pipe = Pipe()
        lifeline, self._lifeline = Pipe(duplex=False)
        self._process = get_context("loky").Process(target=_reside, args=(pipe, lifeline), env=ENVIRONMENT)
        with pipe, lifeline, deferring_ctrl_c():
            self._process.start()
        self._thread, self._is_closed = ThreadPoolExecutor(1), False

    @property
    def is_alive(self) -> bool:
        return not self._is_closed and self._process.is_alive()

    def submit(self, function: Callable[[], Any]) -> Future[Any]:
        """The function is to return its errors, since one that it raises ends the process."""
        return self._thread.submit(self._call, function)

    def _call(self, function: Callable[[], Any]) -> Any:
        try:
            self._pipe.send(function)
            return self._pipe.recv()
        except EOFError, OSError:
            raise KilledError("the worker process was killed, perhaps for memory; try again") from None

    def close(self) -> None:
        """Kill it, whatever it is doing."""
        if self._is_closed:
            return
        if self.is_alive:
            with suppress(OSError):
                os.kill(self._process.pid, _KILL)
        self._is_closed = True
        for step in (self._pipe.close, self._lifeline.close, self._process.join):
            self._thread.submit(step)
        self._thread.shutdown(wait=False)


def _reside(pipe: Connection, lifeline: Connection) -> None:
    threading.Thread(target=end_with_parent, args=(lifeline,), daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    while True:
        pipe.send(pipe.recv()())
