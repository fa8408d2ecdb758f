"""Items on their way to workers, some to a message, and the answers on their way back."""

import pickle
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from io import BytesIO
from itertools import islice
from typing import Any, Protocol

from cloudpickle import Pickler

_AHEAD = 6
_MESSAGE_BYTES = 2 * 2**20
"""A batch ends early past this size, so that long routes do not multiply the memory in use."""


class Reply(Protocol):
    def result(self) -> list[Any]: ...


@dataclass(frozen=True)
class Workers:
    """Processes that have their task, and wait for items."""

    send: Callable[[bytes], Reply]
    count: Callable[[], int]
    pickler: type[Pickler] = Pickler

    def answers(self, items: Iterable[Any], batch: int) -> Iterator[Any]:
        """In order. Only a few messages for each worker are under way, so memory stays flat."""
        pending: deque[Reply] = deque()
        for message in self._packed(iter(items), batch):
            pending.append(self.send(message))
            while len(pending) > _AHEAD * self.count():
                yield from pending.popleft().result()
        while pending:
            yield from pending.popleft().result()

    def _packed(self, items: Iterator[Any], batch: int) -> Iterator[bytes]:
        """Pickling may read files. Done here and not by the executor, a failure to read stays what it is."""
        while True:
            dump = self.pickler(message := BytesIO()).dump
            for item in islice(items, batch):
                dump(item)
                if message.tell() > _MESSAGE_BYTES:
                    break
            if not message.tell():
                return
            yield message.getvalue()


def answer(task: Callable[[Any], Any], message: bytes) -> list[Any]:
    """What a worker does with a message."""
    unpickler, results = pickle.Unpickler(stream := BytesIO(message)), []
    while stream.tell() < len(message):
        results.append(task(unpickler.load()))
    return results
