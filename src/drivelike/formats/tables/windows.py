"""Time windows, in two columns or as a range in one."""

import re
from dataclasses import replace

import numpy as np

from drivelike.domain.arrays import Floats, Ints
from drivelike.formats.tables.moments import Moments, moments
from drivelike.formats.tables.spelling import DAY
from drivelike.formats.tables.table import NOTHING, Faults, Table, as_series

_RANGE = re.compile(r"\s*[–—~]\s*|\s+(?:-|to|until|/)\s+|(?<=[\dmMh])-(?=\d[^-]*$)")


def window_ends(table: Table, faults: Faults | None) -> dict[str, Moments]:
    """By column: `window_start`, then `window_end`."""
    return {
        column: moments(table, column, faults)
        if column in table or "window" not in table
        else moments(_end_of_range(table, side), "window", faults)
        for side, column in enumerate(("window_start", "window_end"))
    }


def source_of(table: Table, end: str) -> str:
    """The column to name in a message about this end of a window."""
    return end if end in table else "window"


def windows(table: Table, ends: dict[str, Moments], days: Floats, faults: Faults | None) -> Floats:
    """One (opens, closes) row each, in seconds since the start of `days`; NaN where blank."""
    opens, closes = ends["window_start"].since(days), ends["window_end"].since(days)
    unset = (opens == 0) & (closes == 0)
    overnight = (closes < opens) & ((closes == 0) | (closes + DAY - opens <= DAY / 2))
    backwards = closes + DAY * overnight < opens
    table.reject(
        backwards, source_of(table, "window_end"), "ends before the window starts; correct it", faults
    )
    return np.where((unset | backwards)[:, None], np.nan, np.column_stack((opens, closes + DAY * overnight)))


def around_departure(by_clock: Floats, earliest: float, latest: float) -> Floats:
    """Move windows by a day, where vans that leave between these two times show that to be meant."""
    opens, closes = by_clock.T
    last = np.fmax(opens, closes)
    ahead = (last < earliest) & (last < latest - 0.55 * DAY)  # 01:00, for a van that leaves at 22:00.
    # 22:00-06:00, for one that leaves at 04:00.
    still_open = (opens < DAY) & (closes - DAY > earliest) & (opens > latest + DAY / 2)
    return by_clock + DAY * (ahead.astype(int) - still_open)[:, None]


def visit_numbers(stops: Ints, by_clock: Floats) -> Ints:
    """For each row, which visit to its stop serves it: 0, unless the stop's windows do not all overlap."""
    opens, closes = np.where(np.isnan(by_clock), [-np.inf, np.inf], by_clock).T
    first_close, numbers = np.full(len(stops), np.inf), np.zeros(len(stops), np.int64)
    waiting = np.arange(len(stops))
    while len(waiting):  # Each visit comes as the first window closes, and serves all that are open.
        first_close[stops[waiting]] = np.inf
        np.minimum.at(first_close, stops[waiting], closes[waiting])
        waiting = waiting[opens[waiting] > first_close[stops[waiting]]]
        numbers[waiting] += 1
    return numbers


def _end_of_range(table: Table, side: int) -> Table:
    """The table with one end of each '08:00-10:00'. A cell that is no range is left unreadable."""
    codes, texts = table.distinct("window")
    halves = []
    for text in texts:
        ends = ["", ""] if text.lower() in NOTHING else _RANGE.split(text)
        # In '2-4 pm', the 2 does not say which half of the day it is in.
        clear = len(ends) == 2 and ends[0].lower().endswith("m") == ends[1].lower().endswith("m")
        halves.append(ends[side] if clear else f"{text} (a range such as 08:00-10:00 is expected)")
    frame = table.frame.assign(**{table.headers["window"]: as_series(np.array(halves, dtype=object)[codes])})
    return replace(table, frame=frame)
