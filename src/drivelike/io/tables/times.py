"""Columns of dates, of times of day and of time windows."""

import datetime
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from math import inf, isnan
from typing import Any, TypeAlias
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np
import pandas as pd

from drivelike.arrays import Bools, Floats, Ints
from drivelike.errors import InputError
from drivelike.io.tables.spelling import date_readings, split_timestamp
from drivelike.io.tables.table import NOTHING, Faults, Table, as_series
from drivelike.problem.day import DAY

Dates: TypeAlias = np.ndarray[Any, np.dtype[np.datetime64]]


_RANGE = re.compile(r"\s*[–—~]\s*|\s+(?:-|to|until|/)\s+|(?<=[\dmMh])-(?=\d[^-]*$)")


@dataclass(frozen=True, eq=False)
class Timestamps:
    """A cell may hold a date, a time of day, or both. What it lacks is NaN."""

    days: Floats
    """Since 1970."""
    clock: Floats
    """Seconds since midnight."""
    in_utc: Bools
    """Stamped as UTC, with no `timezone` setting to bring it to the local clock."""

    def since(self, days: Floats | float) -> Floats:
        """Seconds since the start of these days, on which a time without a date is taken to fall."""
        return self.clock + DAY * np.nan_to_num(self.days - days)


def dates(table: Table, column: str, faults: Faults | None = None) -> Dates:
    """NaT where blank; `tolist` gives `datetime.date` and None."""
    read = _read(table, column, dated=True)
    bad = np.isinf(read.days) | (np.isnan(read.days) & ~np.isnan(read.clock))
    table.reject(bad, column, "is not a date; write it like 2025-03-17", faults)
    return np.where(bad, np.nan, read.days).astype("datetime64[D]")


def has_dates(table: Table, column: str) -> bool:
    """Whether most of its cells are dates, in either order of day and month."""
    written = [split_timestamp(text, dated=True)[0] for text in table.distinct(column)[1] if text]
    return sum(bool(np.isfinite(date_readings(text)).any()) for text in written) > len(written) / 2


def day_numbers(days: Dates) -> Floats:
    """Since 1970; NaN where blank."""
    return (days - np.datetime64(0, "D")) / np.timedelta64(1, "D")


def timestamps(table: Table, column: str, faults: Faults | None = None) -> Timestamps:
    """Times of day, with or without their dates."""
    read = _read(table, column, dated=False)
    bad = np.isinf(read.days) | np.isinf(read.clock) | (np.isnan(read.clock) & ~np.isnan(read.days))
    table.reject(bad, column, "is not a time; write it like 14:30 or 2025-03-17 14:30", faults)
    return Timestamps(np.where(bad, np.nan, read.days), np.where(bad, np.nan, read.clock), read.in_utc)


def _read(table: Table, column: str, dated: bool) -> Timestamps:
    """Infinite where a cell cannot be read."""
    codes, texts = table.distinct(column)
    # Arrival stamps nearly all differ, so the usual spelling is worth a pass of its own.
    stamps = pd.to_datetime(np.array(texts, dtype=object), format="%Y-%m-%d %H:%M:%S", errors="coerce")
    days, clock = np.divmod((stamps.to_numpy() - np.datetime64(0, "s")) / np.timedelta64(1, "s"), DAY)
    offsets, rest = np.full(len(texts), np.nan), np.flatnonzero(stamps.isna())
    if len(rest):
        written, clock[rest], offsets[rest] = zip(
            *(split_timestamp(texts[k], dated) for k in rest), strict=True
        )
        readings = np.column_stack((days, days))
        readings[rest] = list(map(cache(date_readings), written))
        days = _settle(table, column, readings)
    if table.settings.timezone:
        stamped = np.isfinite(offsets + days + clock)
        utc = (days * DAY + clock - offsets)[stamped]
        days[stamped], clock[stamped] = np.divmod(_local(utc, table.settings.timezone), DAY)
        offsets[stamped] = np.nan
    return Timestamps(days[codes], clock[codes], offsets[codes] == 0)


def _settle(table: Table, column: str, readings: Floats) -> Floats:
    """Choose between the day-first and the month-first reading, for the whole column at once."""
    day_first = table.settings.day_first
    differ = (readings[:, 0] != readings[:, 1]) & ~np.isnan(readings[:, 0])
    if day_first is None and differ.any():
        day_first = _evident_order(table)
        if day_first is None:
            raise table.error(
                int(differ[table.distinct(column)[0]].argmax()),
                column,
                "could be day-first or month-first; say which with --day-first or --month-first "
                "(the setting tables.day_first), or write dates like 2025-03-17",
            )
    return readings[:, 0 if day_first else 1].copy()


def _evident_order(table: Table) -> bool | None:
    """Whether the day comes first, if some date in the table can be read in one way only."""
    written = set()
    for column in table.headers.keys() - {"lat", "lng"}:
        if "_id" not in column:
            cells = "\n".join(table.distinct(column)[1])
            written |= set(re.findall(r"(?<![\d./-])\d\d?[./-] ?\d\d?[./-] ?\d{2,4}", cells))
    possible = {tuple(np.isfinite(date_readings(date)).tolist()) for date in written}
    proofs = possible & {(True, False), (False, True)}
    return proofs.pop()[0] if len(proofs) == 1 else None


def _local(utc_seconds: Floats, timezone: str) -> Floats:
    try:
        zone = ZoneInfo(timezone)
    except (ZoneInfoNotFoundError, ValueError, OSError) as error:
        raise InputError(f"setting 'timezone': {timezone!r} is no name such as Europe/Paris") from error
    local = pd.to_datetime(utc_seconds, unit="s", utc=True).tz_convert(zone).tz_localize(None)
    return (local - datetime.datetime(1970, 1, 1)).total_seconds().to_numpy()


def window_ends(table: Table, faults: Faults | None) -> dict[str, Timestamps]:
    """By column: `window_start`, then `window_end`."""
    return {
        column: timestamps(table, column, faults)
        if column in table or "window" not in table
        else timestamps(_end_of_range(table, side), "window", faults)
        for side, column in enumerate(("window_start", "window_end"))
    }


def source_of(table: Table, end: str) -> str:
    """The column to name in a message about this end of a window."""
    return end if end in table else "window"


def windows(table: Table, ends: dict[str, Timestamps], days: Floats, faults: Faults | None) -> Floats:
    """One (opens, closes) row each, in seconds since the start of `days`; NaN where blank."""
    opens, closes = ends["window_start"].since(days), ends["window_end"].since(days)
    unset = (opens == 0) & (closes == 0)
    overnight = (closes < opens) & ((closes == 0) | (closes + DAY - opens <= DAY / 2))
    backwards = closes + DAY * overnight < opens
    table.reject(
        backwards, source_of(table, "window_end"), "ends before the window starts; correct it", faults
    )
    return np.where((unset | backwards)[:, None], np.nan, np.column_stack((opens, closes + DAY * overnight)))


def around_departure(by_clock: Floats, earliest: Floats, latest: Floats) -> Floats:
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


def over_midnight(arrivals: Floats) -> Floats:
    """Times of day start after their longest pause, which for a night's route is not the one at midnight."""
    times = np.sort(arrivals[~np.isnan(arrivals)])
    if len(times) < 2 or times[-1] >= DAY or (pauses := np.diff(times)).max() <= DAY / 2:
        return arrivals
    return arrivals + DAY * (arrivals <= times[pauses.argmax()])


def check_one_clock(table: Table, times: Mapping[str, Timestamps], alone: bool) -> None:
    """Times in UTC serve only where all are, and where no other table or setting gives any."""
    in_utc = [column for column, own in times.items() if own.in_utc.any()]
    local = any((~np.isnan(own.clock) & ~own.in_utc).any() for own in times.values())
    if in_utc and (local or not alone):
        column = in_utc[0] if in_utc[0] in table else "window"
        problem = 'is in UTC, and other times are not; set tables.timezone, such as to "Europe/Paris"'
        raise table.error(int(times[in_utc[0]].in_utc.argmax()), column, problem)


def closing_time(limits: Iterable[float], start: float) -> float:
    """The first of these ends of a shift or depot's hours. One long before the start is on the next day."""
    return min(
        (limit + DAY * (start - limit >= DAY / 3) for limit in limits if not isnan(limit)), default=inf
    )
