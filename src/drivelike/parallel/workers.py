"""Worker processes, the messages that they answer, and the temporary files that they can all read."""

import logging
import os
import pickle
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from io import BytesIO
from itertools import islice
from multiprocessing import Pipe, resource_tracker
from multiprocessing.connection import Connection
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

import cloudpickle
import loky
from loky.backend import resource_tracker as loky_tracker
from threadpoolctl import threadpool_limits

from drivelike.console import Forgiving, log_to
from drivelike.errors import DrivelikeError, OutputError

usable_cpus = loky.cpu_count
"""Within a container's quota, unlike `os.cpu_count`."""
_AHEAD, _ENOUGH = 5, 2
"""Messages for each worker: whose answers may wait to be passed on, and that keep it busy."""
_MESSAGE_BYTES = 2 * 2**20
"""A batch ends early past this size, so that long routes do not multiply the memory in use."""
ENVIRONMENT = {
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
    "MALLOC_ARENA_MAX": "1",  # Or what each of JAX's compiling threads frees serves no other.
    "LOKY_MAX_MEMORY_LEAK_SIZE": "1e15",  # A model or JAX is no leak.
}


@dataclass(frozen=True)
class Workers:
    """Processes that have their task, and wait for items."""

    send: Callable[[bytes], Any]
    """Returns a future of the executor's own kind."""
    count: Callable[[], int]
    pickler: type[cloudpickle.Pickler] = cloudpickle.Pickler
    own_task: Callable[[Any], Any] | None = None
    """If this process is to work too, whenever the others have enough to do."""
    threads: int = 1
    """A worker with several takes all items at once."""

    def answers(self, items: Iterable[Any], batch: int) -> Iterator[Any]:
        """In order. Only a few messages for each worker are under way, so memory stays flat."""
        pending: deque[Any] = deque()
        for message in self.packed(items, batch if self.threads == 1 else sys.maxsize):
            pending.append(self._started(message, pending))
            while len(pending) > _AHEAD * self.count():
                yield from pending.popleft().result()
        while pending:
            yield from pending.popleft().result()

    def _started(self, message: bytes, pending: Iterable[Any]) -> Any:
        if not self.own_task or sum(not own.done() for own in pending) < _ENOUGH * self.count():
            return self.send(message)
        done = Future[list[Any]]()
        with threadpool_limits(1):
            done.set_result(answer(self.own_task, message))
        return done

    def packed(self, items: Iterable[Any], batch: int) -> Iterator[bytes]:
        """Pickling may read files. Done here and not by the executor, a failure to read stays what it is."""
        items = iter(items)
        while True:
            dump = self.pickler(message := BytesIO()).dump
            for item in islice(items, batch):
                dump(item)
                if message.tell() > _MESSAGE_BYTES:
                    break
            if not message.tell():
                return
            yield message.getvalue()


def answer(task: Callable[[Any], Any], message: bytes, threads: int = 1) -> list[Any]:
    """What a worker does with a message."""
    if threads == 1:
        return list(map(task, _unpacked(message)))
    with ThreadPoolExecutor(threads) as executor:
        return list(executor.map(task, _unpacked(message)))


def _unpacked(message: bytes) -> Iterator[Any]:
    unpickler = pickle.Unpickler(stream := BytesIO(message))
    while stream.tell() < len(message):
        yield unpickler.load()


@dataclass(frozen=True)
class Stash[Item](Sequence[Item]):
    """Objects in a temporary file. It pickles as the file's name, and reads an item each time anew."""

    path: Path
    starts: tuple[int, ...]

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, index: Any) -> Any:
        with self.path.open("rb") as file:
            file.seek(self.starts[index])
            return pickle.load(file)


@contextmanager
def stashed[Item](items: Iterable[Item]) -> Iterator[Stash[Item]]:
    """Only this user can read the file, and a helper process removes it if this one is killed."""
    with _writing(), NamedTemporaryFile(prefix="drivelike-", delete=False) as file:
        loky_tracker.register(file.name, "file")
    path, starts = Path(file.name), []
    try:
        for item in items:
            with _writing(), path.open("ab") as end:
                starts.append(end.tell())
                cloudpickle.dump(item, end)
        yield Stash(path, tuple(starts))
    finally:
        path.unlink(missing_ok=True)
        loky_tracker.unregister(file.name, "file")


@contextmanager
def _writing() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        remedy = "set TMPDIR to a folder with room"
        raise OutputError(f"cannot write a temporary file: {error.strerror}; {remedy}") from error


class Processes:
    """They serve one task after another, until they are closed or this process ends."""

    def __init__(self, count: int, threads: int = 1) -> None:
        self.count, self._threads, self.tasks_at_hand = count, threads, 0
        level = logging.getLogger("drivelike").getEffectiveLevel()
        lifeline, self._lifeline = Pipe(duplex=False)
        settle = partial(_settle, lifeline, level)
        environment = ENVIRONMENT | {"PJRT_NPROC": str(threads)}  # How many steps JAX runs at once.
        self._executor = loky.ProcessPoolExecutor(count, initializer=settle, env=environment)
        with deferring_ctrl_c():
            self._executor.submit(os.getpid)

    @contextmanager
    def given(self, task: Callable[[Any], Any], shared: bool = False) -> Iterator[Workers]:
        """The task goes by way of a file, so no process holds a model twice. We join in a `shared` one."""
        self.tasks_at_hand += 1
        try:
            with stashed([task]) as parcel:
                send = partial(self._executor.submit, _run, parcel, self._threads)
                yield Workers(
                    send, lambda: self.count, own_task=task if shared else None, threads=self._threads
                )
        except loky.BrokenProcessPool as error:
            complaint = "a worker process was killed, most likely for memory; try fewer --jobs"
            raise DrivelikeError(complaint) from error
        finally:
            self.tasks_at_hand -= 1

    def close(self) -> None:
        self._executor.shutdown(kill_workers=True)
        self._lifeline.close()


@contextmanager
def deferring_ctrl_c() -> Iterator[None]:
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
    threading.Thread(target=end_with_parent, args=(lifeline,), daemon=True).start()
    with suppress(OSError):  # A program without a console has neither.
        os.dup2(1, 2)  # Errors travel back as exceptions, so nothing that a worker prints belongs on stderr.
    sys.stdout = sys.stderr = stdout = Forgiving(sys.stdout)
    log_to(stdout, level)


def end_with_parent(lifeline: Connection) -> None:
    """The pipe closes however the parent ends, also on Windows, where an orphan keeps its parent's id."""
    with suppress(EOFError, OSError):
        lifeline.recv()
    os._exit(1)


def _run(parcel: Stash[Any], threads: int, message: bytes) -> list[Any]:
    return answer(_task_in(parcel), message, threads)


@lru_cache(maxsize=1)
def _task_in(parcel: Stash[Any]) -> Any:
    return parcel[0]
