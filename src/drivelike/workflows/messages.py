"""Items on their way to a worker, some to a message."""

import pickle
from collections.abc import Callable, Iterable, Iterator
from io import BytesIO
from itertools import islice
from typing import TypeAlias

from cloudpickle import Pickler

from drivelike.domain.workers import Item, Result

Mapper: TypeAlias = Callable[[Iterable[Item]], Iterator[Result]]
"""Workers that have their task, and wait for items."""

_MESSAGE_BYTES = 2 * 2**20
"""A batch ends early past this size, so that long routes do not multiply the memory in use."""


def packed(items: Iterable[Item], batch: int, pickler: type[Pickler] = Pickler) -> Iterator[bytes]:
    """Pickling may read files. Done here and not by joblib, a failure to read stays the error that it is."""
    remaining = iter(items)
    while True:
        dump = pickler(message := BytesIO()).dump
        for item in islice(remaining, batch):
            dump(item)
            if message.tell() > _MESSAGE_BYTES:
                break
        if not message.tell():
            return
        yield message.getvalue()


def answer(task: Callable[[Item], Result], message: bytes) -> list[Result]:
    unpickler, results = pickle.Unpickler(stream := BytesIO(message)), []
    while stream.tell() < len(message):
        results.append(task(unpickler.load()))
    return results
