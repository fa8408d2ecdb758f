"""Keeping objects in a temporary file, from which any process of this machine can read them."""

import pickle
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any, TypeVar

import cloudpickle
from loky.backend import resource_tracker

from drivelike.errors import OutputError

Item = TypeVar("Item")


@dataclass(frozen=True)
class Stash(Sequence[Item]):
    """It pickles as its file's name, and each item is read anew when it is asked for."""

    path: Path
    starts: tuple[int, ...]

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, index: Any) -> Any:
        with self.path.open("rb") as file:
            file.seek(self.starts[index])
            return pickle.load(file)


@contextmanager
def stashed(items: Iterable[Item]) -> Iterator[Stash[Item]]:
    """Only this user can read the file, and a helper process removes it if this one is killed."""
    with _writing(), NamedTemporaryFile(prefix="drivelike-", delete=False) as file:
        resource_tracker.register(file.name, "file")
    path, starts = Path(file.name), []
    try:
        for item in items:
            with _writing(), path.open("ab") as end:
                starts.append(end.tell())
                cloudpickle.dump(item, end)
        yield Stash(path, tuple(starts))
    finally:
        path.unlink(missing_ok=True)
        resource_tracker.unregister(file.name, "file")


@contextmanager
def _writing() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutputError(
            f"cannot write a temporary file: {error.strerror}; set TMPDIR to a folder with room"
        ) from error
