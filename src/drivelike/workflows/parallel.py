"""The parallel map behind every workflow."""

import pickle
import sys
from collections.abc import Callable, Iterable, Iterator, Sized
from dataclasses import dataclass
from itertools import chain, islice
from secrets import token_hex
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from drivelike.domain.settings import Settings
from drivelike.domain.workers import Item, Result

_current_task: dict[str, Callable[[Any], Any]] = {}
"""In a worker: the task of the map that it serves, unpickled once."""


@dataclass(frozen=True)
class Pool:
    settings: Settings
    progress: bool = False

    def map(
        self, task: Callable[[Item], Result], items: Iterable[Item], label: str, batch: int = 1
    ) -> Iterator[Result]:
        total = len(items) if isinstance(items, Sized) else None
        # Starting workers takes about as long as a few batches do.
        few = total is not None and total <= (1 if batch == 1 else 4 * batch)
        alone = few or self.settings.jobs == 1
        results = _map_here(task, items) if alone else self._map_on_workers(task, items, batch)
        interval = 0.1 if sys.stdout.isatty() else 30.0
        yield from tqdm(
            results, label, total, file=sys.stdout, mininterval=interval, disable=not self.progress
        )

    def _map_on_workers(
        self, task: Callable[[Item], Result], items: Iterable[Item], batch: int
    ) -> Iterator[Result]:
        from joblib import Parallel, delayed, parallel_config

        # joblib hands a large array to its workers once, as a memory map.
        parcel, token = np.frombuffer(pickle.dumps(task), dtype=np.uint8), token_hex(8)
        with parallel_config("loky", inner_max_num_threads=1):
            parallel = Parallel(self.settings.jobs or -1, return_as="generator", batch_size=1)
        calls = (delayed(_run)(token, parcel, some) for some in _batches(items, batch))
        return chain.from_iterable(parallel(calls))


def _map_here(task: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    with threadpool_limits(1):  # As in a worker, so that sums round the same way.
        yield from map(task, items)


def _batches(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    remaining = iter(items)
    while some := list(islice(remaining, size)):
        yield some


def _run(token: str, parcel: np.ndarray[Any, Any], items: list[Any]) -> list[Any]:
    if token not in _current_task:
        _current_task.clear()
        _current_task[token] = pickle.loads(parcel.data)
    return [_current_task[token](item) for item in items]
