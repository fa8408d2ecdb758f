"""Mapping on a Dask cluster, whose workers share no folder with us and may die at any time."""

import pickle
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager, suppress
from itertools import chain
from secrets import token_hex
from typing import Any

import cloudpickle
from joblib import Parallel, delayed
from joblib._dask import DaskDistributedBackend
from threadpoolctl import threadpool_limits

from drivelike.domain.errors import DrivelikeError, needs_extra
from drivelike.domain.workers import Item, Result
from drivelike.formats.challenge.records import Record
from drivelike.workflows.messages import Mapper, answer, packed

with needs_extra("cluster", "a scheduler"):
    from distributed import Client, KilledWorker, WorkerPlugin, get_worker

PATIENCE_SECONDS = 30

_one_at_a_time = threading.Lock()
"""A worker's threads share its task, and neither solvers nor thread limits are made for that."""


@contextmanager
def on_cluster(task: Callable[[Item], Result], batch: int, address: str) -> Iterator[Mapper[Item, Result]]:
    """Messages are bytes since joblib scatters other large arguments, and those die with their worker."""
    with _connected(address) as client, _installed(task, client, address) as name:
        parallel = Parallel(-1, _Backend(client=client), return_as="generator", batch_size=1)
        try:
            yield lambda items: chain.from_iterable(
                parallel(delayed(_run)(name, message) for message in packed(items, batch, _WithContents))
            )
        except (KilledWorker, CancelledError) as error:
            raise DrivelikeError(f"the cluster at {address} gave up ({error}); see its logs") from error


class _WithContents(cloudpickle.Pickler):  # type: ignore[misc]
    """A route's records travel with their bytes, since a worker cannot see our files."""

    def reducer_override(self, item: object) -> Any:
        if isinstance(item, Record) and item.content is None:
            return item.with_content().__reduce_ex__(pickle.HIGHEST_PROTOCOL)
        return super().reducer_override(item)


def _connected(address: str) -> Client:
    try:
        return Client(address, timeout=PATIENCE_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise DrivelikeError(f"cannot reach a Dask scheduler at {address}: {error}") from error


class _Task(WorkerPlugin):
    """The scheduler sends a plugin to each worker once, also to those that join later."""

    def __init__(self, task: Callable[[Any], Any]) -> None:
        self.parcel = cloudpickle.dumps(task)

    def setup(self, worker: object) -> None:
        self.run = pickle.loads(self.parcel)


@contextmanager
def _installed(task: Callable[[Any], Any], client: Client, address: str) -> Iterator[str]:
    name, plugin = f"drivelike-{token_hex(8)}", _Task(task)
    try:
        try:
            client.wait_for_workers(1, timeout=PATIENCE_SECONDS)
            client.register_plugin(plugin, name)
        except TimeoutError as error:
            raise DrivelikeError(f"the cluster at {address} has no workers; start some") from error
        except (ImportError, AttributeError) as error:
            raise DrivelikeError(
                f"the cluster at {address} cannot load the task ({error}); "
                "install this release of drivelike on its scheduler and workers"
            ) from error
        yield name
    finally:
        with suppress(Exception):  # The cluster may be gone, and the first error is the one to tell.
            client.unregister_worker_plugin(name)


class _Backend(DaskDistributedBackend):  # type: ignore[misc]
    def effective_n_jobs(self, n_jobs: int) -> int:
        """Given one thread, joblib would leave the cluster idle and work here."""
        return max(2, super().effective_n_jobs(n_jobs))

    def submit(self, func: Any, callback: Callable[[Any], None]) -> Future[Any]:
        """joblib would wait for ever on a task that Dask gives up because workers keep dying of it."""
        future: Future[Any] = super().submit(func, callback)
        future.add_done_callback(lambda done: callback(done.exception()) if done.exception() else None)
        return future


def _run(name: str, message: bytes) -> Any:
    task: Any = get_worker().plugins[name]
    with _one_at_a_time, threadpool_limits(1):
        return answer(task.run, message)
