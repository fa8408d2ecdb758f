"""The parallel map behind every workflow."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from math import ceil

from threadpoolctl import threadpool_limits
from tqdm import tqdm

from drivelike.domain.settings import Settings
from drivelike.domain.workers import Item, Result
from drivelike.workflows.messages import Mapper

_BATCHES_TO_START = 8
"""Workers take as long to start as they would save on this many batches."""


@dataclass(frozen=True)
class Pool:
    """Works on the settings' cluster, on worker processes, or here. The results are the same."""

    settings: Settings
    progress: bool = False

    def map(
        self, task: Callable[[Item], Result], items: Iterable[Item], label: str, batch: int = 1
    ) -> Iterator[Result]:
        total = len(items) if isinstance(items, Sized) else None
        with self._anywhere(task, total, batch) as mapped:
            yield from self._tracked(mapped(items), label, total)

    def stash(self, items: Iterable[Item]) -> AbstractContextManager[Sequence[Item]]:
        from drivelike.workflows.stash import stashed

        return stashed(items)

    def in_rounds(
        self, task: Callable[[Item], Item], states: Sequence[Item], rounds: int, label: str
    ) -> list[Item]:
        from drivelike.workflows.processes import dismiss_workers

        dismiss_workers()
        with self._on_this_machine(task, len(states), batch=1) as mapped:
            for _ in self._tracked(range(rounds), label, rounds):
                states = list(mapped(states))
        dismiss_workers()
        return list(states)

    def _anywhere(
        self, task: Callable[[Item], Result], total: int | None, batch: int
    ) -> AbstractContextManager[Mapper[Item, Result]]:
        if not self.settings.scheduler:
            return self._on_this_machine(task, total, batch)
        from drivelike.workflows.cluster import on_cluster

        return on_cluster(task, batch, self.settings.scheduler)

    def _on_this_machine(
        self, task: Callable[[Item], Result], total: int | None, batch: int
    ) -> AbstractContextManager[Mapper[Item, Result]]:
        batches = sys.maxsize if total is None else ceil(total / batch)
        worthwhile = batches > (1 if batch == 1 else _BATCHES_TO_START)
        if not worthwhile or (jobs := min(self.settings.jobs or _cpus(), batches)) == 1:
            return _here(task)
        from drivelike.workflows.processes import on_processes

        return on_processes(task, batch, jobs)

    def _tracked(self, results: Iterable[Result], label: str, total: int | None) -> Iterable[Result]:
        interval = 0.1 if sys.stdout.isatty() else 30.0
        return tqdm(results, label, total, file=sys.stdout, mininterval=interval, disable=not self.progress)


def _cpus() -> int:
    """Within a container's CPU quota, unlike `os.cpu_count`."""
    from joblib import cpu_count

    return cpu_count()


@contextmanager
def _here(task: Callable[[Item], Result]) -> Iterator[Mapper[Item, Result]]:
    with threadpool_limits(1):  # As in a worker, so that sums round the same way.
        yield partial(map, task)
