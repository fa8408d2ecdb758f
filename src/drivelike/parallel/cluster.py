"""Workers on a Dask cluster, which share no folder with us and may die at any time."""

import pickle
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial
from secrets import token_hex
from typing import Any, cast

import cloudpickle
from threadpoolctl import threadpool_limits

from drivelike.errors import DrivelikeError, needs_extra
from drivelike.parallel.workers import Workers, answer

with needs_extra("cluster", "a scheduler"):
    from distributed import Client, KilledWorker, WorkerPlugin, get_worker


PATIENCE_SECONDS = 30

_one_at_a_time = threading.Lock()
"""A worker's threads share its task, and neither solvers nor thread limits are made for that."""


@contextmanager
def on_cluster(task: Callable[[Any], Any], address: str) -> Iterator[Workers]:
    with _connected(address) as client, _given(client, address, task) as workers:
        yield workers


@contextmanager
def kept_on_cluster(
    task: Callable[[Any], list[Any]], items: Sequence[Any], address: str
) -> Iterator[Callable[[Callable[[Any, Any], Any]], AbstractContextManager[Workers]]]:
    """Yields what readies the workers for a task that reads the results, which never come to this machine.

    Workers fetch them from each other, and make again those that were lost with one of them.
    """
    with _connected(address) as client, _given(client, address, task) as workers:
        yield partial(_given, client, address, kept=list(map(workers.send, workers.packed(items, batch=1))))


@contextmanager
def _given(
    client: Client, address: str, task: Callable[..., Any], kept: list[Any] | None = None
) -> Iterator[Workers]:
    name = f"drivelike-{token_hex(8)}"
    try:
        _install(_Task(task), name, client, address)
        send = partial(client.submit, _run, name, kept, pure=False)
        yield Workers(send, lambda: max(1, len(client.nthreads())), _WithContents)
    except (KilledWorker, CancelledError, OSError) as error:
        raise DrivelikeError(f"the cluster at {address} gave up ({error}); see its logs") from error
    finally:
        with suppress(Exception):  # The cluster may be gone, and the first error is the one to tell.
            client.unregister_worker_plugin(name)


class _WithContents(cloudpickle.Pickler):  # type: ignore[misc]
    """What points into one of our files travels with its bytes, if it offers `for_another_machine`."""

    def reducer_override(self, item: object) -> Any:
        if packed := getattr(type(item), "for_another_machine", None):
            return packed(item).__reduce_ex__(pickle.HIGHEST_PROTOCOL)
        return super().reducer_override(item)


def _connected(address: str) -> Client:
    try:
        return Client(address, timeout=PATIENCE_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise DrivelikeError(f"cannot reach a Dask scheduler at {address}: {error}") from error


class _Task(WorkerPlugin):
    """The scheduler sends a plugin to each worker once, also to those that join later."""

    def __init__(self, task: Callable[..., Any]) -> None:
        self.parcel = cloudpickle.dumps(task)

    def setup(self, worker: object) -> None:
        self.run = pickle.loads(self.parcel)


def _install(task: _Task, name: str, client: Client, address: str) -> None:
    try:
        client.wait_for_workers(1, timeout=PATIENCE_SECONDS)
        client.register_plugin(task, name)
    except TimeoutError as error:
        raise DrivelikeError(f"the cluster at {address} has no workers; start some") from error
    except (ImportError, AttributeError) as error:
        remedy = "install this release of drivelike on its scheduler and workers"
        raise DrivelikeError(f"the cluster at {address} cannot load the task ({error}); {remedy}") from error


def _run(name: str, kept: list[list[list[Any]]] | None, message: bytes) -> Any:
    task = cast(_Task, get_worker().plugins[name]).run
    if kept is not None:
        task = partial(task, [result for answers in kept for results in answers for result in results])
    with _one_at_a_time, threadpool_limits(1):
        return answer(task, message)
