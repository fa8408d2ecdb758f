"""Finding each route's record in a JSON file of any size, without parsing it or holding it.

A library's lazy parser would refuse the whole file for one bare NaN, which the challenge's files hold.
"""

import codecs
from collections.abc import Iterator
from typing import Any, BinaryIO

import jiter
import numpy as np

from drivelike.arrays import Ints
from drivelike.kernel import kernel

MAX_NESTING = 32
_CHUNK_BYTES = 2**20
_QUOTE, _BACKSLASH, _COLON, _COMMA, _OPEN, _CLOSE, _OPEN_LIST, _CLOSE_LIST = b'"\\:,{}[]'


def outer_members(file: BinaryIO, limit: int) -> Iterator[tuple[str, int, int]]:
    """Each member's name, and where its value starts and ends. Raises `ValueError` on any other layout."""
    malformed = "it is not one JSON object of routes by id, in UTF-8 (see byte {:,}); export it again"
    previous, start, route_id = 0, 0, ""
    for mark, place in _outer_marks(file, limit):
        is_value = previous == _COLON
        text = b"" if is_value else between(file, start, place).removeprefix(codecs.BOM_UTF8).strip()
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
    while chunk := between(file, offset, offset + _CHUNK_BYTES):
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


def between(file: BinaryIO, start: int, end: int) -> bytes:
    file.seek(start)
    return file.read(end - start)


@kernel
def _scan(chunk: np.ndarray[Any, Any], state: Ints, found: Ints) -> int:
    """`state` carries the depth, and whether we are in a string or after a backslash, between chunks."""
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
