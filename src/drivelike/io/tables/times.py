"""A table's times together: departures, shifts and windows, on their route's day."""

import logging
import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import filterfalse
from math import inf, isnan, nan

import numpy as np
import pandas as pd

from drivelike.arrays import Bools, Floats, Ints
from drivelike.errors import InputError
from drivelike.io.tables.stamps import ranges, split_stamp
from drivelike.io.tables.table import Faults, Table
from drivelike.io.tables.timestamps import TIME_COLUMNS, Timestamps, timestamps, window_ends
from drivelike.problem.day import DAY

log = logging.getLogger(__name__)

_SET_TIMEZONE = 'set tables.timezone, such as to "Europe/Paris"'
_EARLY_HOUR = re.compile(r"[1-5]([:.]\d\d)?( ?([-–]|to) ?[\d:.]+)?")
_LATE_HOUR = re.compile(r"(?<![\d:.])(1[3-9]|2[0-4])")


def read_times(table: Table, faults: Faults | None = None, alone: bool = False) -> dict[str, Timestamps]:
    """Every column of times. Those in UTC serve only where all are, and nothing else gives any: `alone`."""
    times = {column: timestamps(table, column, faults) for column in TIME_COLUMNS}
    if "window" in table and (ends := {"window_start", "window_end"} - table.headers.keys()):
        read = zip(("window_start", "window_end"), window_ends(table, faults), strict=True)
        times |= {end: own for end, own in read if end in ends}
    in_utc = {column: own.offsets == 0 for column, own in times.items()}
    column = next((column for column, own in in_utc.items() if own.any()), None)
    if column and (
        not alone or any((~np.isnan(own.clock) & np.isnan(own.offsets)).any() for own in times.values())
    ):
        problem = f"is in UTC, and other times are not; {_SET_TIMEZONE}"
        raise table.error(int(in_utc[column].argmax()), source_of(table, column), problem)
    if "stop_id" not in table and any(np.isfinite(own.offsets).any() for own in times.values()):
        log.warning("%s: its offsets are taken to be the stops' too. If not, %s.", table.name, _SET_TIMEZONE)
    return times


def on_one_clock(table: Table, times: dict[str, Timestamps], routes: Ints) -> dict[str, Timestamps]:
    """Where a route's stamps differ in offset and no zone is set, all go by that of its start."""
    given = np.concatenate([own.offsets[~np.isnan(own.offsets)] for own in times.values()])
    if (given == given[:1]).all():
        return times
    offsets = pd.DataFrame({column: own.offsets for column, own in times.items()})
    by_route = offsets.groupby(routes)
    mixed = (by_route.transform("min").min(axis=1) < by_route.transform("max").max(axis=1)).to_numpy()
    if not (mixed := mixed & (routes >= 0)).any():
        return times
    starts = np.full(len(routes), nan)
    for column in ("departure", "shift_start", "arrival"):
        in_turn = np.argsort(times[column].since(0) - times[column].offsets)
        first = offsets[column].iloc[in_turn].groupby(routes[in_turn]).transform("first").sort_index()
        starts = np.where(np.isnan(starts), first, starts)
    plain = np.any([~np.isnan(own.clock) & np.isnan(own.offsets) for own in times.values()], axis=0)
    if (unclear := mixed & (np.isnan(starts) | plain)).any():
        of_route = routes == routes[unclear.argmax()]
        row, place = np.argwhere(offsets.notna().to_numpy() & of_route[:, None])[-1]
        problem = f"is among times with other offsets; {_SET_TIMEZONE}"
        raise table.error(int(row), source_of(table, offsets.columns[place]), problem)
    notice = "%s: where a route's offsets differ, times go by that of its start. For local times, %s."
    log.warning(notice, table.name, _SET_TIMEZONE)
    return {
        column: replace(own, clock=own.clock + np.where(mixed, starts - own.offsets, 0))
        for column, own in times.items()
    }


def default_departure(table: Table) -> float:
    date, clock, offset = split_stamp(table.settings.departure or "")
    if date or np.isinf(clock) or not isnan(offset):
        raise InputError(f"the departure {table.settings.departure!r} is no time of day; write it like 08:00")
    return clock


def shifts(table: Table, times: dict[str, Timestamps], days: Floats, faults: Faults | None = None) -> Floats:
    """One (start, end) row each."""
    starts, ends = times["shift_start"].since(days), times["shift_end"].since(days)
    leaves = np.where(np.isnan(starts), times["departure"].since(days), starts)
    ends = np.where(leaves - ends >= DAY / 3, ends + DAY, ends)  # A night shift, of up to 16 hours.
    problem = "is not after the shift's start; correct it, or write 07:00 on the next day as 31:00"
    table.reject(ends <= starts, "shift_end", problem, faults)
    return np.column_stack((starts, np.where(ends <= starts, nan, ends)))


def source_of(table: Table, end: str) -> str:
    """The column to name in a message about this end of a window."""
    return end if end in table else "window"


def windows(table: Table, ends: dict[str, Timestamps], days: Floats, faults: Faults | None) -> Floats:
    """One (opens, closes) row each, in seconds since the start of `days`; NaN where blank."""
    opens, closes = ends["window_start"].since(days), ends["window_end"].since(days)
    unset = (opens == 0) & (closes == 0)
    overnight = (closes < opens) & ((closes == 0) | (closes + DAY - opens <= DAY / 2))
    backwards = closes + DAY * overnight < opens
    problem = "ends before the window starts; correct it"
    table.reject(backwards, source_of(table, "window_end"), problem, faults)
    unread = unset | backwards | _may_be_afternoon(table, opens, faults)
    return np.where(unread[:, None], nan, np.column_stack((opens, closes + DAY * overnight)))


def window_choices(table: Table, column: str, days: Floats, faults: Faults | None) -> Floats:
    """By row, each of the windows that its cell lists; NaN for those that it lacks."""
    most = max(1, *(len(ranges(text)) for text in table.distinct(column)[1]))
    alone = replace(table, headers={"window": table.headers[column], **_dates(table)})
    choices = (window_ends(alone, faults, choice=choice) for choice in range(most))
    ends = (dict(zip(("window_start", "window_end"), own, strict=True)) for own in choices)
    return np.stack([windows(alone, own, days, faults) for own in ends], axis=1)


def _dates(table: Table) -> dict[str, str]:
    return {"date": table.headers["date"]} if "date" in table else {}


def _may_be_afternoon(table: Table, opens: Floats, faults: Faults | None) -> Bools:
    """'2:00' among morning windows, where no cell shows that the hours count to 24."""
    column = source_of(table, "window_start")
    unsure = table.parsed(column, lambda text: bool(_EARLY_HOUR.fullmatch(text)), bool)
    written = [*table.distinct(column)[1], *table.distinct(source_of(table, "window_end"))[1]]
    unsure &= (opens >= 3600) & (opens >= 8 * 3600).any() & (not any(map(_LATE_HOUR.search, written)))
    table.reject(unsure, column, "could be night or afternoon; write it like 02:00 or 14:00", faults)
    return unsure


def around_departure(by_clock: Floats, earliest: Floats, latest: Floats) -> Floats:
    """Move windows by a day, where vans that leave between these two times show that to be meant."""
    opens, closes = by_clock.T
    last = np.fmax(opens, closes)
    ahead = (last < earliest) & (last < latest - 0.55 * DAY)  # 01:00, for a van that leaves at 22:00.
    # 22:00-06:00, for one that leaves at 04:00.
    still_open = (opens < DAY) & (closes - DAY > earliest) & (opens > latest + DAY / 2)
    return by_clock + DAY * (ahead.astype(int) - still_open)[:, None]


def over_midnight(arrivals: Floats) -> Floats:
    """Carry a night route's times of day over midnight. They start after their longest pause."""
    times = np.sort(arrivals[~np.isnan(arrivals)])
    if len(times) < 2 or not times[0] + DAY / 2 < times[-1] < DAY:
        return arrivals
    if (pauses := np.diff(times)).max() <= DAY / 2:
        return arrivals
    return arrivals + DAY * (arrivals <= times[pauses.argmax()])


def closing_time(limits: Iterable[float], start: float) -> float:
    """The first of these ends of a shift or depot's hours. One long before the start is on the next day."""
    given = [limit for limit in limits if not isnan(limit)]
    return min((limit + DAY * (start - limit >= DAY / 3) for limit in given), default=inf)


def first_given(*times: float) -> float:
    """The first that is not NaN, or NaN."""
    return float(next(filterfalse(isnan, times), nan))
