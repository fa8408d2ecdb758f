"""Columns of durations, in seconds."""

import logging
import re
from collections.abc import Callable

import numpy as np

from drivelike.arrays import Floats
from drivelike.io.tables.headers import plain, unit_in
from drivelike.io.tables.numbers import parse_numbers
from drivelike.io.tables.table import Faults, Table

log = logging.getLogger(__name__)

SECONDS_IN = {"seconds": 1.0, "minutes": 60.0, "hours": 3600.0}
_COLONS = re.compile(r"(\d+):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?")
_WORDED = re.compile(r"(?:pt)?(?:([\d.]+)h[a-z]*)?(?:([\d.]+)m[a-z]*)?(?:([\d.]+)s[a-z]*)?\.?")


def durations(
    table: Table,
    column: str,
    faults: Faults | None = None,
    evident_unit: Callable[[Floats], str | None] = lambda _: None,
) -> Floats:
    """NaN where blank.

    A bare number takes its unit from the header, the settings, or `evident_unit`, which is given
    each row's number. Failing those, the user is asked.
    """
    codes, texts = table.distinct(column)
    unit = unit_in(table.headers.get(column, "")) or table.settings.duration_unit
    bare = parse_numbers(table, column)
    spelled = np.array([_spelled(text) for text in texts])[codes]

    # 0:05 is five minutes, as a spreadsheet has it. But few stops take 2:30 hours.
    short = np.array([text.count(":") == 1 for text in texts])[codes] & np.isfinite(spelled)
    layout = re.search("hhmm|mmss", plain(table.headers.get(column, "")))
    if layout:
        spelled[short] /= 60 if layout[0] == "mmss" else 1
    elif short.any() and np.median(spelled[short]) >= 3600 and unit != "hours":
        if not unit:
            raise _ask(table, int(short.argmax()), column, "could be hours or minutes")
        spelled[short] /= 60

    if not unit and (unclear := np.isfinite(bare) & (bare != 0)).any():
        if not (unit := evident_unit(np.where(np.isfinite(bare), bare, np.nan))):
            raise _ask(table, int(unclear.argmax()), column, "could be seconds or minutes")
        log.info("%s: column '%s' names no unit; read as %s.", table.name, table.headers[column], unit)
    seconds = np.where(np.isinf(bare), spelled, bare * SECONDS_IN[unit or "seconds"])
    bad = np.isinf(seconds) | (seconds < 0)
    table.reject(bad, column, "is not a duration; write it like 90 s, 5 min or 0:05:00", faults)
    return np.where(bad, np.nan, seconds)


def _ask(table: Table, position: int, column: str, doubt: str) -> Exception:
    fix = f"put the unit in the header, as in '{table.headers[column]} (min)', or set tables.duration_unit"
    return table.error(position, column, f"{doubt}; {fix}")


def _spelled(text: str) -> float:
    text = "".join(text.lower().replace(",", ".").split())
    parts = _COLONS.fullmatch(text) or _WORDED.fullmatch(text)
    if not parts or not any(parts.groups()):
        return np.inf
    try:
        return sum(float(part or 0) * size for part, size in zip(parts.groups(), (3600, 60, 1), strict=True))
    except ValueError:
        return np.inf
