"""A route's travel times, which are nearly all of the challenge's bytes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from drivelike.arrays import UNKNOWN, Ints, Matrix
from drivelike.io.challenge.records import Record, as_mapping, as_number
from drivelike.kernel import in_place, inlined

type Text = np.ndarray[Any, np.dtype[np.uint8]]

_QUOTE, _BACKSLASH, _COLON, _COMMA, _OPEN, _CLOSE, _POINT, _ZERO, _NINE = b'"\\:,{}.09'
_SPACE, _TAB, _NEWLINE, _RETURN = b" \t\n\r"
_EXACT_DIGITS = 15
"""Up to here, dividing the digits by a power of ten rounds just as `float` does."""
_SEARCHES = 8
"""Times round all the stops, for each stop. Rows that each have an order of their own would take more."""


def read_times(record: Record, stops: Sequence[str]) -> Matrix:
    """Travel times between these stops."""
    times = np.full((len(stops), len(stops)), np.nan)
    index = {stop: k for k, stop in enumerate(stops)}
    if not _read_decimals(record.read(), stops, times):
        times.fill(np.nan)
        for origin, row in record.members():
            if origin in index:
                times[index[origin]] = list(map(as_number, map(as_mapping(row).get, stops)))
    return times


def _read_decimals(content: bytes, stops: Sequence[str], times: Matrix) -> bool:
    """Fill in `times` if the record is plain decimals. A JSON library would make an object of each."""
    ids = [stop.encode(errors="surrogatepass") for stop in stops]
    spelled = np.frombuffer(b"".join(ids), np.uint8)
    ends = np.cumsum([0, *map(len, ids)])
    usual = np.zeros((2, len(stops) + 2), np.int64)
    usual[:, -1] = _SEARCHES * len(stops) ** 2
    return _fill(np.frombuffer(content + b"\0", np.uint8), spelled, ends, usual, times)


@in_place
def _fill(text: Text, spelled: Text, ends: Ints, usual: Ints, times: Matrix) -> bool:
    """False unless the text, which ends in a zero byte, is rows of plain decimals for these stops alone.

    `usual` learns which stop comes after which, among the rows and within them, so few are searched for.
    Its last column counts down the wrong guesses that are allowed.
    """
    at, origin = _past_blanks(text, 0), UNKNOWN
    if _byte(text, at) != _OPEN:
        return False
    while origin == UNKNOWN or _byte(text, at) == _COMMA:
        origin, at = _key(text, at + 1, spelled, ends, usual[0], origin)
        if origin == UNKNOWN or _byte(text, at) != _OPEN:
            return False
        target = UNKNOWN
        while target == UNKNOWN or _byte(text, at) == _COMMA:
            target, at = _key(text, at + 1, spelled, ends, usual[1], target)
            seconds, at = _decimal(text, at)
            if target == UNKNOWN or seconds < 0:
                return False
            times[origin, target] = seconds
        if _byte(text, at) != _CLOSE:
            return False
        at = _past_blanks(text, at + 1)
    return bool(_byte(text, at) == _CLOSE and _past_blanks(text, at + 1) == len(text) - 1)


@inlined
def _key(text: Text, at: int, spelled: Text, ends: Ints, usual: Ints, previous: int) -> tuple[int, int]:
    """The stop that this member names, or `UNKNOWN`, and where its value starts."""
    at = _past_blanks(text, at)
    if _byte(text, at) != _QUOTE:
        return UNKNOWN, at
    start = at = at + 1
    while _byte(text, at) != _QUOTE:
        if _byte(text, at) < _SPACE or _byte(text, at) == _BACKSLASH:
            return UNKNOWN, at
        at += 1
    stop, colon = usual[previous + 1], _past_blanks(text, at + 1)
    for _ in range(len(ends) - 1 if _byte(text, colon) == _COLON and usual[-1] > 0 else 0):
        is_same = ends[stop + 1] - ends[stop] == at - start
        for place in range(at - start if is_same else 0):
            is_same &= _byte(text, start + place) == _byte(spelled, ends[stop] + place)
        if is_same:
            usual[previous + 1] = stop
            return stop, _past_blanks(text, colon + 1)
        stop, usual[-1] = (stop + 1) % (len(ends) - 1), usual[-1] - 1
    return UNKNOWN, at


@inlined
def _decimal(text: Text, start: int) -> tuple[float, int]:
    """A number such as 12 or 0.5, or -1 for anything else, and where the text goes on."""
    at, digits, scale = start, 0, 1.0
    while _ZERO <= _byte(text, at) <= _NINE:
        at, digits = at + 1, 10 * digits + (_byte(text, at) - _ZERO)
    is_plain = at == start + 1 or (at > start and _byte(text, start) != _ZERO)
    if _byte(text, at) == _POINT:
        at += 1
        while _ZERO <= _byte(text, at) <= _NINE:
            at, digits, scale = at + 1, 10 * digits + (_byte(text, at) - _ZERO), 10 * scale
        is_plain &= scale > 1
    return digits / scale if is_plain and at - start <= _EXACT_DIGITS else -1.0, _past_blanks(text, at)


@inlined
def _past_blanks(text: Text, at: int) -> int:
    while _byte(text, at) <= _SPACE and _byte(text, at) in (_SPACE, _TAB, _NEWLINE, _RETURN):
        at += 1
    return at


@inlined
def _byte(text: Text, at: int) -> int:
    return text[np.uint64(at)]  # Unsigned, which spares the check for a negative index.
