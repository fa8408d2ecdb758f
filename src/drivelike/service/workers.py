"""The service's planners, each in a process of its own, and the queue for them."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager, suppress
from functools import partial
from http import HTTPStatus
from pathlib import Path
from typing import Any, Concatenate

from drivelike.errors import DrivelikeError
from drivelike.model.storage import MANIFEST, SavedModel, read_saved
from drivelike.parallel.resident import KilledError, Resident
from drivelike.parallel.workers import usable_cpus
from drivelike.planner.planner import Planner
from drivelike.service import in_worker
from drivelike.service.failures import Bug, RefusedError
from drivelike.service.in_worker import Outcome
from drivelike.settings import Settings

log = logging.getLogger(__name__)


_USUAL_WORKERS = 4
_LOOK_SECONDS = 0.25
_RETRY_SECONDS = 5.0
_ABANDONED_SECONDS = 3.0
"""Work for a client that has hung up may go on for about as long as a new worker takes to start."""


class _Worker(Resident):
    def __init__(self, model: SavedModel) -> None:
        super().__init__()
        self.model = model

    async def call[Value](self, function: Callable[..., Value], *arguments: Any) -> Value:
        result = await asyncio.wrap_future(self.submit(partial(in_worker.attempt, function, *arguments)))
        if isinstance(result, Bug):
            raise result.reported()
        if isinstance(result, DrivelikeError):
            raise result
        return result


class Workers:
    """Warm planners of the model in a folder. When it changes, a whole new set takes over at once."""

    def __init__(self, folder: Path, settings: Settings) -> None:
        self.folder, self.settings, self.limits = folder, settings, settings.serve
        self.count = self.limits.workers or settings.jobs or min(usable_cpus(), _USUAL_WORKERS)
        self._seen = self._stamps()
        self.model = read_saved(folder)
        self._all, self._serving = set[_Worker](), set[_Worker]()
        self._idle, self._waiting = asyncio.Queue[_Worker](), 0
        self._tasks = set[asyncio.Task[Any]]()
        self._refreshing, self._changing = asyncio.Lock(), asyncio.Lock()

    @property
    def ready(self) -> int:
        """How many are at work or waiting for it."""
        return sum(worker.is_alive and worker.model is self.model for worker in self._serving)

    @property
    def requests(self) -> int:
        """How many are in the queue or being worked on."""
        return self._waiting + len(self._serving) - self._idle.qsize()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Start the workers, and end them afterwards."""
        try:
            await self._adopt(self.model)
            self._in_background(self._watch_folder())
            self._in_background(self._watch_idle())
            yield
        finally:
            self._serving.clear()
            for task in self._tasks:
                task.cancel()
            for worker in self._all:
                worker.close()

    async def run[**Arguments, Value](
        self,
        task: Callable[Concatenate[Planner, Arguments], Value],
        *arguments: Arguments.args,
        **options: Arguments.kwargs,
    ) -> Outcome[Value]:
        """`task(planner, ...)` on the next free worker. The task, its arguments and its value must pickle.

        Raises:
            DrivelikeError: The task's own; or if the service is busy, or the time limit passes.
        """
        async with self._in_queue():
            worker = await self._next_free()
        work = self._in_background(self._work(worker, partial(task, **options), *arguments))
        try:
            return await asyncio.shield(work)
        except asyncio.CancelledError:
            timer = asyncio.get_running_loop().call_later(_ABANDONED_SECONDS, work.cancel)
            work.add_done_callback(lambda _: timer.cancel())
            raise

    async def change_model[Value](self, task: Callable[..., Value], *arguments: Any) -> Outcome[Value]:
        """`run` for a task that rewrites the folder: one at a time. It returns once the new model serves."""
        async with self._in_queue(waits=self._changing.locked()):
            await self._changing.acquire()
        work = self._in_background(self.run(task, *arguments))
        work.add_done_callback(lambda _: self._changing.release())
        outcome = await asyncio.shield(work)
        await asyncio.shield(self._in_background(self._refresh()))
        return outcome

    @asynccontextmanager
    async def _in_queue(self, waits: bool = False) -> AsyncIterator[None]:
        busy = "the service is busy, so try again shortly"
        if self._waiting >= self.limits.queue + (0 if waits else self._idle.qsize()):
            raise RefusedError(HTTPStatus.SERVICE_UNAVAILABLE, f"{busy}: its queue is full (serve.queue)")
        self._waiting += 1
        try:
            async with asyncio.timeout(self.limits.time_limit):
                yield
        except TimeoutError:
            waited = f"no worker was free for {self.limits.time_limit:g} seconds (serve.time_limit)"
            raise RefusedError(HTTPStatus.SERVICE_UNAVAILABLE, f"{busy}: {waited}") from None
        finally:
            self._waiting -= 1

    async def _next_free(self) -> _Worker:
        while not (worker := await self._idle.get()).is_alive:
            self._release(worker)
        return worker

    async def _work[Value](
        self, worker: _Worker, task: Callable[..., Value], *arguments: Any
    ) -> Outcome[Value]:
        try:
            async with asyncio.timeout(self.limits.time_limit):
                return await worker.call(in_worker.perform, task, *arguments)
        except TimeoutError:
            worker.close()
            late = f"the request passed the limit of {self.limits.time_limit:g} seconds (serve.time_limit)"
            log.warning("A request passed its time limit.")
            raise DrivelikeError(late) from None
        except KilledError, asyncio.CancelledError:
            worker.close()
            raise
        finally:
            self._release(worker)

    def _release(self, worker: _Worker) -> None:
        """Make a worker idle again, if it is alive and up to date. One that is lost gets a successor."""
        is_wanted = worker in self._serving and worker.model is self.model
        if is_wanted and worker.is_alive:
            self._idle.put_nowait(worker)
            return
        self._dismiss(worker)
        if is_wanted:
            log.warning("A worker has ended. Starting another.")
            self._in_background(self._replace(worker.model))

    def _dismiss(self, worker: _Worker) -> None:
        worker.close()
        self._all.discard(worker)
        self._serving.discard(worker)

    def _review_idle(self) -> None:
        for worker in [self._idle.get_nowait() for _ in range(self._idle.qsize())]:
            self._release(worker)

    async def _started(self, model: SavedModel, count: int) -> list[_Worker]:
        """Start so many workers, and wait until they are warm. If one fails, none is kept."""
        fresh = list[_Worker]()
        try:
            for _ in range(count):
                fresh.append(_Worker(model))
                self._all.add(fresh[-1])
            await asyncio.gather(*(worker.call(in_worker.take_up, model, self.settings) for worker in fresh))
        except (DrivelikeError, OSError) as error:
            for worker in fresh:
                self._dismiss(worker)
            if isinstance(error, OSError):
                raise KilledError(f"cannot start a worker process: {error.strerror}") from error
            raise
        self._serving.update(fresh)
        return fresh

    async def _replace(self, model: SavedModel) -> None:
        while model is self.model:
            try:
                return self._release(*await self._started(model, 1))
            except DrivelikeError as error:
                log.warning("A worker did not start: %s.", error)
                await asyncio.sleep(_RETRY_SECONDS)
        return None

    async def _adopt(self, model: SavedModel) -> None:
        fresh = await self._started(model, self.count)
        self.model = model
        self._review_idle()
        for worker in fresh:
            self._release(worker)

    async def _refresh(self) -> None:
        """Take up the folder's model, if its files have changed since the last look."""
        async with self._refreshing:
            if (stamps := await asyncio.to_thread(self._stamps)) == self._seen:
                return
            try:
                if (model := await asyncio.to_thread(read_saved, self.folder)).version != self.model.version:
                    await self._adopt(model)
                    log.info("The model has changed. Now serving version %s.", model.version)
            except KilledError as error:  # That is no fault of the files, so they get another look.
                log.warning("Still serving version %s: %s.", self.model.version, error)
                await asyncio.sleep(_RETRY_SECONDS)
                return
            except (DrivelikeError, OSError) as error:
                log.warning("Still serving version %s: %s.", self.model.version, error)
            self._seen = stamps

    def _stamps(self) -> dict[Path, tuple[int, ...]]:
        """What tells that the model's files have changed. A copy may bring the arrays after the manifest."""
        stamps = dict[Path, tuple[int, ...]]()
        with suppress(OSError):
            for path in (self.folder / MANIFEST, *self.folder.glob("*.npz")):
                status = path.stat()
                stamps[path] = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        return stamps

    async def _watch_folder(self) -> None:
        while True:
            await asyncio.sleep(_LOOK_SECONDS)
            await self._refresh()

    async def _watch_idle(self) -> None:
        while True:
            await asyncio.sleep(_LOOK_SECONDS)
            self._review_idle()

    def _in_background[Value](self, work: Coroutine[Any, Any, Value]) -> asyncio.Task[Value]:
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._tasks.discard)
        return task
