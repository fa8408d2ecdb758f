"""The parallel map behind every job. Its results do not depend on where it runs."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from itertools import chain
from math import ceil
from operator import call
from typing import TYPE_CHECKING, Any, Self

from threadpoolctl import threadpool_limits
from tqdm import tqdm

from drivelike.settings import Settings

if TYPE_CHECKING:
    from drivelike.parallel.workers import Processes, Workers

type Ready = AbstractContextManager[Workers | Callable[[Any], Any]]
"""Workers that have a task, or else the task itself, to do here."""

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

    def map[Item, Result](
        self, task: Callable[[Item], Result], items: Sequence[Item], label: str, batch: int = 1
    ) -> Iterator[Result]:
        """Results in the order of `items`. A `batch` is about a third of a second's work.

        `task` may hold a large model: each worker receives it once.
        """
        workers: Ready
        if self._settings.scheduler:
            from drivelike.parallel.cluster import on_cluster

            workers = on_cluster(task, self._settings.scheduler)
        else:
            workers = self._on_this_machine(task, len(items), batch)
        yield from _answers(workers, items, label, batch)

    def run[Result](self, task: Callable[[], Result]) -> Result:
        """One piece of work: on the cluster if there is one, and otherwise here."""
        self._dismiss_idle_workers()
        (result,) = self.map(call, [task], "")
        return result

    @contextmanager
    def keeping[Item, Result](
        self, task: Callable[[Item], list[Result]], items: Sequence[Item], label: str
    ) -> Iterator[Kept[Result]]:
        """Leaves the results, end to end, where workers can read them: on the cluster, or in a file."""
        if self._settings.scheduler:
            from drivelike.parallel.cluster import kept_on_cluster

            with kept_on_cluster(task, items, self._settings.scheduler) as given:
                yield Kept(lambda task, *_: given(task))
            return
        from drivelike.parallel.workers import stashed

        with stashed(chain.from_iterable(self.map(task, items, label))) as stash:
            yield Kept(partial(self._beside, stash))

    @contextmanager
    def _beside(
        self, stash: Sequence[Any], task: Callable[[Any, Any], Any], items: int, batch: int
    ) -> Iterator[Workers | Callable[[Any], Any]]:
        """In the threads of one worker, since each process that trains holds a JAX of its own.

        Idle workers would hold their memory meanwhile, and this one would afterwards.
        """
        from drivelike.parallel.workers import Processes

        self._dismiss_idle_workers()
        if (threads := self._jobs_for(ceil(items / batch), batch)) == 1:
            yield partial(task, stash)
            return
        with closing(Processes(1, threads)) as worker, worker.given(partial(task, stash)) as workers:
            yield workers

    def _jobs_for(self, batches: int, batch: int) -> int:
        if self._settings.jobs == 1 or batches <= (1 if batch == 1 else _BATCHES_TO_START):
            return 1
        from drivelike.parallel.workers import usable_cpus  # loky is slow to import.

        return min(self._settings.jobs or usable_cpus(), batches)

    def _on_this_machine(self, task: Callable[[Any], Any], items: int, batch: int) -> Ready:
        if (jobs := self._jobs_for(batches := ceil(items / batch), batch)) == 1:
            return nullcontext(task)
        from drivelike.parallel.workers import Processes

        # With many batches this process takes a share, which saves a worker's memory.
        others = jobs - (batches > _BATCHES_TO_START)
        if self._processes and self._processes.count < others:
            self._dismiss_idle_workers()
        self._processes = self._processes or Processes(others)
        return self._processes.given(task, shared=self._processes.count < jobs)

    def _dismiss_idle_workers(self) -> None:
        """They wait for the next map, holding the last one's memory."""
        if self._processes and not self._processes.tasks_at_hand:
            self.close()


@dataclass(frozen=True)
class Kept[Result]:
    """Results that are too large to hold here."""

    _given: Callable[[Callable[[Sequence[Result], Any], Any], int, int], Ready]

    def map[Item, Other](
        self,
        task: Callable[[Sequence[Result], Item], Other],
        items: Sequence[Item],
        label: str,
        batch: int = 1,
    ) -> list[Other]:
        """Like `Pool.map`, but `task` takes all of these results before its item."""
        return list(_answers(self._given(task, len(items), batch), items, label, batch))


def _answers(workers: Ready, items: Sequence[Any], label: str, batch: int) -> Iterator[Any]:
    with workers as ready:
        results = _here(ready, items) if callable(ready) else ready.answers(items, batch)
        if Pool.show_progress and len(items) > 1:
            # `disable=None` shows it only on a terminal.
            results = iter(tqdm(results, label, len(items), file=sys.stdout, disable=None))
        yield from results


def _here[Item, Result](task: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    with threadpool_limits(1):  # As in a worker, so that sums round the same way.
        yield from map(task, items)
