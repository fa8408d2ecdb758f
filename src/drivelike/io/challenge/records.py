"""Each route's record in a JSON file of any size, found without parsing or holding the file.

A library's lazy parser would refuse the whole file for one bare NaN, which the challenge's files hold.
Inside a record, a value that is missing or of the wrong kind reads as NaN or empty.
"""

import codecs
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO

import jiter
import numpy as np

from drivelike.arrays import Ints
from drivelike.errors import InputError
from drivelike.kernel import kernel

MAX_RECORD_BYTES = 32 * 2**20
MAX_MATRIX_BYTES = 512 * 2**20
MAX_NESTING = 32
_CHUNK_BYTES = 2**20
_QUOTE, _BACKSLASH, _COLON, _COMMA, _OPEN, _CLOSE, _OPEN_LIST, _CLOSE_LIST = b'"\\:,{}[]'


@dataclass(frozen=True)
class Record:
    """One route's part of a file, read when it is needed."""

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
            content = _between(file, self.start, self.end)
            if _stamp(file) != self.stamp:
                raise InputError(f"{self.path} changed while it was being read; run again")
            return content

    def for_another_machine(self) -> Record:
        return replace(self, content=self.read())

    def parse(self) -> Any:
        with self._parsing():
            return jiter.from_json(self.read(), catch_duplicate_keys=True)  # Or a stop would be lost.

    def members(self) -> Iterator[tuple[str, Any]]:
        """Its members, parsed one at a time, since a matrix as Python objects is five times its text."""
        content = self.read().strip()
        if not content.startswith(b"{"):
            return
        with self._parsing():
            for name, start, end in _outer_members(BytesIO(content), MAX_RECORD_BYTES):
                yield name, jiter.from_json(content[start:end])

    @contextmanager
    def _parsing(self) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            fault = f"the record of route {self.route_id} is not valid JSON ({error})"
            raise InputError(f"{self.path}: {fault}; export the file again") from error


def index_records(path: Path, limit: int = MAX_RECORD_BYTES) -> dict[str, Record]:
    """The members of the file's top-level object, each of `limit` bytes at most."""
    records: dict[str, Record] = {}
    with _opened(path) as file:
        stamp, whereabouts = _stamp(file), path.absolute()  # A worker may stand in another folder.
        try:
            for route_id, start, end in _outer_members(file, limit):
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


def _outer_members(file: BinaryIO, limit: int) -> Iterator[tuple[str, int, int]]:
    """Each member's name, and where its value starts and ends. Raises `ValueError` on any other layout."""
    malformed = "it is not one JSON object of routes by id, in UTF-8 (see byte {:,}); export it again"
    previous, start, route_id = 0, 0, ""
    for mark, place in _outer_marks(file, limit):
        is_value = previous == _COLON
        text = b"" if is_value else _between(file, start, place).removeprefix(codecs.BOM_UTF8).strip()
        if is_value and mark in (_COMMA, _CLOSE):
            yield route_id, start, place
        elif previous in (_OPEN, _COMMA) and mark == _COLON and text.startswith(b'"'):
            route_id = jiter.from_json(text)
        elif text or (previous, mark) not in ((0, _OPEN), (_OPEN, _CLOSE), (_CLOSE, 0)):
            if mark == 0 and (previous or not text):
                raise ValueError("it is empty or cut off before its end; copy or export it again")
            raise ValueError(malformed.format(start))
        previous, start = mark, place + 1


def _outer_marks(file: BinaryIO, limit: int) -> Iterator[tuple[int, int]]:
    """The outer object's brackets, colons and commas with their places, then 0 at the file's end."""
    state, found = np.zeros(3, np.int64), np.empty(_CHUNK_BYTES, np.int64)
    offset = latest = 0
    while chunk := _between(file, offset, offset + _CHUNK_BYTES):
        count = _scan(np.frombuffer(chunk, np.uint8), state, found)
        if state[0] > MAX_NESTING:
            raise ValueError(f"it nests deeper than the limit of {MAX_NESTING} levels")
        for place in found[:count].tolist():
            latest = offset + place
            yield chunk[place], latest
        offset += len(chunk)
        if offset - latest > limit:
            raise ValueError(f"the record at byte {latest:,} is over the limit of {limit >> 20} MiB")
    yield 0, offset


def _between(file: BinaryIO, start: int, end: int) -> bytes:
    file.seek(start)
    return file.read(end - start)


@kernel
def _scan(chunk: np.ndarray[Any, Any], state: Ints, found: Ints) -> int:
    """Put the places of the outer object's marks in `found`, and return their number.

    `state` carries the depth, and whether we are in a string or after a backslash, between chunks.
    """
    depth, quoted, escaped, count = state[0], state[1], state[2], 0
    for block in range(0, len(chunk), 64):
        run = chunk[block : block + 64]
        # Deep inside a record, most blocks hold nothing that matters but quotes. This loop vectorises.
        quotes = special = np.uint8(0)
        for place in range(len(run)):
            folded = np.uint8(run[place] | 0x20)  # Maps [ \ ] onto { | }.
            quotes = np.uint8(quotes ^ (run[place] == _QUOTE))
            special = np.uint8(special | ((folded >= _OPEN) & (folded <= _CLOSE)))
        if depth > 1 and not special and not escaped:
            quoted ^= quotes
            continue
        for place in range(len(run)):
            byte, outer = run[place], False
            if escaped:
                escaped = 0
            elif byte == _QUOTE:
                quoted ^= 1
            elif quoted:
                escaped = byte == _BACKSLASH
            elif byte in (_OPEN, _OPEN_LIST):
                outer, depth = depth <= 0, depth + 1
                if depth > MAX_NESTING:
                    state[0] = depth
                    return count
            elif byte in (_CLOSE, _CLOSE_LIST):
                outer, depth = depth <= 1, depth - 1
            else:
                outer = depth <= 1 and byte in (_COLON, _COMMA)
            if outer:
                found[count] = block + place
                count += 1
    state[0], state[1], state[2] = depth, quoted, escaped
    return count


def parsed(record: Record | None) -> dict[str, Any]:
    return as_mapping(record.parse()) if record else {}


def as_mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def as_number(value: Any) -> float:
    try:
        return np.nan if isinstance(value, bool) else float(value)
    except TypeError, ValueError, OverflowError:
        return np.nan


def as_text(value: Any) -> str:
    text = "" if value is None else str(value).strip()
    return "" if text in ("nan", "NaN") else text  # Bare, or quoted to get past a strict parser.


def as_sequence(positions: Any) -> list[str] | None:
    """Stop ids in order, from {stop: position}; None unless the positions are 0, 1, 2 and so on."""
    stop_at = {as_number(place): stop for stop, place in as_mapping(positions).items()}
    if not stop_at or stop_at.keys() != set(range(len(positions))):
        return None
    return [stop_at[place] for place in range(len(positions))]
