"""The parallel map behind every job. Its results do not depend on where it runs."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from math import ceil
from typing import TYPE_CHECKING, Any, Self, TypeVar

from threadpoolctl import threadpool_limits
from tqdm import tqdm

from drivelike.settings import Settings

if TYPE_CHECKING:
    from drivelike.parallel.workers import Processes, Workers

Item = TypeVar("Item")
Result = TypeVar("Result")

_BATCHES_TO_START = 8
"""Workers take as long to start as they would save on this many batches."""


class Pool:
    """Works on the settings' cluster, on worker processes, or here. Workers end with the `with` block."""

    show_progress = False
    """The command turns this on."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._processes: Processes | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._processes:
            self._processes.close()
        self._processes = None

    def map(
        self, task: Callable[[Item], Result], items: Sequence[Item], label: str, batch: int = 1
    ) -> Iterator[Result]:
        """Results in the order of `items`. A `batch` is about a third of a second's work.

        `task` may hold a large model: each worker receives it once.
        """
        workers: AbstractContextManager[Workers | None]
        if self._settings.scheduler:
            from drivelike.parallel.cluster import on_cluster

            workers = on_cluster(task, self._settings.scheduler)
        else:
            workers = self._on_this_machine(task, len(items), batch)
        with workers as ready:
            yield from self._tracked(_mapped(ready, task, items, batch), label, len(items))

    def in_rounds(
        self, task: Callable[[Item], Item], states: Sequence[Item], rounds: int, label: str
    ) -> list[Item]:
        """Put each state through `task` again and again, on this machine, where a `Stash` can be read."""
        self._dismiss_idle_workers()
        with Pool(self._settings) as own, own._on_this_machine(task, len(states), batch=1) as ready:
            for _ in self._tracked(range(rounds), label, rounds):
                states = list(_mapped(ready, task, states, batch=1))
        return list(states)

    def _on_this_machine(
        self, task: Callable[[Any], Any], items: int, batch: int
    ) -> "AbstractContextManager[Workers | None]":
        batches = ceil(items / batch)
        if self._settings.jobs == 1 or batches <= (1 if batch == 1 else _BATCHES_TO_START):
            return nullcontext()
        from drivelike.parallel.workers import Processes, usable_cpus  # loky is slow to import.

        if (jobs := min(self._settings.jobs or usable_cpus(), batches)) == 1:
            return nullcontext()
        if self._processes and self._processes.count < jobs:
            self._dismiss_idle_workers()
        self._processes = self._processes or Processes(jobs)
        return self._processes.given(task)

    def _dismiss_idle_workers(self) -> None:
        """They wait for the next map, holding the last one's memory."""
        if self._processes and not self._processes.tasks_at_hand:
            self.close()

    def _tracked(self, results: Iterable[Result], label: str, total: int) -> Iterable[Result]:
        if not self.show_progress or total < 2:
            return results
        return tqdm(results, label, total, file=sys.stdout, disable=None)  # Only on a terminal.


def _mapped(
    workers: "Workers | None", task: Callable[[Item], Result], items: Iterable[Item], batch: int
) -> Iterator[Result]:
    if workers is None:
        with threadpool_limits(1):  # As in a worker, so that sums round the same way.
            yield from map(task, items)
    else:
        yield from workers.answers(items, batch)
