"""The parallel map behind every workflow."""

import pickle
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from io import BytesIO
from itertools import chain, islice
from math import ceil
from operator import call

import cloudpickle
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from drivelike.domain.settings import Settings
from drivelike.domain.workers import Item, Result

_MESSAGE_BYTES = 2 * 2**20
"""A batch ends early past this size, so that long routes do not multiply the memory in use."""


@dataclass(frozen=True)
class Pool:
    """Works on the settings' cluster, on worker processes, or here. The results are the same."""

    settings: Settings
    progress: bool = False

    def map(
        self, task: Callable[[Item], Result], items: Iterable[Item], label: str, batch: int = 1
    ) -> Iterator[Result]:
        total = len(items) if isinstance(items, Sized) else None
        remote_task, messages = partial(_map_message, task), _messages(items, batch)
        results: Iterator[Result]
        if self.settings.scheduler:
            from drivelike.workflows.cluster import map_on_cluster

            results = chain.from_iterable(map_on_cluster(remote_task, messages, self.settings.scheduler))
        elif (jobs := self._jobs(total, batch)) > 1:
            from drivelike.workflows.processes import map_on_processes

            results = chain.from_iterable(map_on_processes(remote_task, messages, jobs))
        else:
            results = _map_here(task, items)
        yield from self._tracked(results, label, total)

    def in_rounds(self, tasks: Sequence[Callable[[], None]], rounds: int, label: str) -> None:
        from drivelike.workflows.processes import dismiss_workers

        dismiss_workers()
        with ThreadPoolExecutor(self.settings.jobs or _cpus()) as threads:
            for _ in self._tracked(range(rounds), label, rounds):
                list(threads.map(call, tasks))

    def _tracked(self, results: Iterable[Result], label: str, total: int | None) -> Iterable[Result]:
        interval = 0.1 if sys.stdout.isatty() else 30.0
        return tqdm(results, label, total, file=sys.stdout, mininterval=interval, disable=not self.progress)

    def _jobs(self, total: int | None, batch: int) -> int:
        batches = sys.maxsize if total is None else ceil(total / batch)
        # Starting workers takes about as long as a few batches do.
        if batches <= (1 if batch == 1 else 4):
            return 1
        return min(self.settings.jobs or _cpus(), batches)


def _cpus() -> int:
    """Within a container's CPU quota, unlike `os.cpu_count`."""
    from joblib import cpu_count

    return cpu_count()


def _map_here(task: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    with threadpool_limits(1):  # As in a worker, so that sums round the same way.
        yield from map(task, items)


def _messages(items: Iterable[Item], batch: int) -> Iterator[bytes]:
    """Pickling a route reads its files. Done here, a failure to read stays the error that it is."""
    remaining = iter(items)
    while True:
        message = BytesIO()
        pickler = cloudpickle.Pickler(message)
        for item in islice(remaining, batch):
            pickler.dump(item)
            if message.tell() > _MESSAGE_BYTES:
                break
        if not message.tell():
            return
        yield message.getvalue()


def _map_message(task: Callable[[Item], Result], message: bytes) -> list[Result]:
    unpickler, results = pickle.Unpickler(stream := BytesIO(message)), []
    while stream.tell() < len(message):
        results.append(task(unpickler.load()))
    return results
