"""Each route's part of a file, found once and read when it is needed."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO

import jiter

from drivelike.errors import InputError
from drivelike.io.challenge.scanning import between, outer_members

MAX_RECORD_BYTES = 32 * 2**20
MAX_MATRIX_BYTES = 512 * 2**20


@dataclass(frozen=True)
class Record:
    path: Path
    route_id: str
    start: int
    end: int
    stamp: tuple[int, int]
    """Of the file as it was indexed. In any other, `start` and `end` mean nothing."""
    content: bytes | None = None

    def read(self) -> bytes:
        if self.content is not None:
            return self.content
        with _opened(self.path) as file:
            content = between(file, self.start, self.end)
            if _stamp(file) != self.stamp:
                raise InputError(f"{self.path} changed while it was being read; run again")
            return content

    def for_another_machine(self) -> "Record":
        return replace(self, content=self.read())

    def parse(self) -> Any:
        with self._parsing():
            return jiter.from_json(self.read())

    def members(self) -> Iterator[tuple[str, Any]]:
        """Parsed one at a time, since a whole matrix as Python objects is five times its text."""
        content = self.read().strip()
        if not content.startswith(b"{"):
            return
        with self._parsing():
            for name, start, end in outer_members(BytesIO(content), MAX_RECORD_BYTES):
                yield name, jiter.from_json(content[start:end])

    @contextmanager
    def _parsing(self) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            raise InputError(
                f"{self.path}: the record of route {self.route_id} is not valid JSON ({error}); "
                "export the file again"
            ) from error


def index_records(path: Path, limit: int = MAX_RECORD_BYTES) -> dict[str, Record]:
    """The members of the file's top-level object, each of `limit` bytes at most."""
    records: dict[str, Record] = {}
    with _opened(path) as file:
        stamp, whereabouts = _stamp(file), path.absolute()  # A worker may stand in another folder.
        try:
            for route_id, start, end in outer_members(file, limit):
                if route_id in records:
                    raise ValueError(f"route {route_id} is in it twice; remove one")
                records[route_id] = Record(whereabouts, route_id, start, end, stamp)
        except ValueError as error:
            raise InputError(f"{path}: {error}") from error
    return records


@contextmanager
def _opened(path: Path) -> Iterator[BinaryIO]:
    try:
        with path.open("rb") as file:
            yield file
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}; is this an rc-cli data folder?") from error


def _stamp(file: BinaryIO) -> tuple[int, int]:
    status = os.fstat(file.fileno())
    return status.st_size, status.st_mtime_ns
