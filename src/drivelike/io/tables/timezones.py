"""From the clock on the wall to one that runs evenly.

Readers reason by the wall clock, as people do: a night shift ends at 06:00 whatever the clocks did.
`on_even_clocks` then turns their finished days into elapsed seconds.
"""

import datetime
import logging
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from drivelike.arrays import Bools, Floats
from drivelike.io.tables.stamps import EPOCH
from drivelike.io.tables.table import Table, as_clock
from drivelike.problem.clock import ClockChange, time_zone
from drivelike.problem.day import DAY, Day
from drivelike.problem.vehicles import Vehicle

log = logging.getLogger(__name__)

_AGAIN = 2.0**-12
"""The fraction of a second that marks a wall time as the second of two, after the clocks went back.

Sums with whole days keep it exactly, and no decimal stamp has it.
"""
_HORIZON = 7 * DAY


def wall_seconds(utc_seconds: Floats, timezone: str) -> Floats:
    """UTC stamps by this zone's wall clock. Both count seconds from 1970."""
    local = pd.to_datetime(utc_seconds, unit="s", utc=True).tz_convert(time_zone(timezone)).tz_localize(None)
    wall = (local - datetime.datetime(1970, 1, 1)).total_seconds().to_numpy()
    first = local.tz_localize(time_zone(timezone), ambiguous=np.ones(len(local), bool)).tz_convert(None)
    is_again = utc_seconds - (first - datetime.datetime(1970, 1, 1)).total_seconds().to_numpy() > 60
    return np.where(is_again, np.floor(wall) + _AGAIN, wall)


def _is_repeated(wall: Floats) -> Bools:
    """Whether its offset showed that the clocks had already gone back."""
    return np.modf(wall)[0] == _AGAIN


def on_even_clocks(
    table: Table, days: Sequence[Day], rows: pd.DataFrame, in_turn: Callable[[Floats], Floats]
) -> list[Day]:
    """Put the days that meet a change of clocks in elapsed time, and their rows' `arrival` too.

    `in_turn` first carries a route's arrivals over midnight.
    """
    days, timezone = list(days), table.settings.timezone
    changes = {k: _change(day.date, timezone) for k, day in enumerate(days) if timezone and day.date}
    if not any(changes.values()):
        return days
    arrivals = rows["arrival"].to_numpy(copy=True)
    rows_of = rows.groupby("route").indices
    for number, change in changes.items():
        if change:
            own = rows_of.get(number, np.empty(0, int))
            days[number], arrivals[own] = _evened(table, days[number], in_turn(arrivals[own]), change)
    rows["arrival"] = arrivals
    return days


class _Change(NamedTuple):
    at: float
    """By the old clock."""
    jump: float

    def on_old_clock(self, wall: Floats) -> Floats:
        """A time that was skipped is the moment of the change."""
        is_new = (wall >= self.at) | _is_repeated(wall)
        return np.where(is_new, np.maximum(wall - _AGAIN * _is_repeated(wall) - self.jump, self.at), wall)


def _evened(table: Table, day: Day, arrivals: Floats, change: _Change) -> tuple[Day, Floats]:
    """The day's clock agrees with the wall when its first vehicle leaves, so most days stay as they are."""
    starts = np.array([vehicle.start for vehicle in day.vehicles])
    first = np.fmin.reduce(
        change.on_old_clock(arrivals if np.isnan(starts).all() else starts), initial=np.inf
    )
    lead = change.jump * (np.nan_to_num(first, posinf=DAY / 2) >= change.at)

    def even(wall: Floats) -> Floats:
        return np.maximum(change.on_old_clock(wall) + lead, np.minimum(wall, 0))

    def evened(vehicle: Vehicle) -> Vehicle:
        start, end = even(np.array([vehicle.start, vehicle.end])).tolist()
        reloads = tuple(
            own._replace(departure=float(even(np.array(own.departure)))) for own in vehicle.reloads
        )
        breaks = [own._replace(window=tuple(even(np.array(own.window)).tolist())) for own in vehicle.breaks]
        return replace(vehicle, start=start, end=end, reloads=reloads, breaks=breaks)

    given = np.concatenate((starts, [own.end for own in day.vehicles], day.jobs.windows.ravel(), arrivals))
    if (twice := (given >= change.at + change.jump) & (given < change.at) & ~_is_repeated(given)).any():
        notice = "%s, %s: the clocks go back, and %s comes twice. Without an offset, it is the first."
        log.warning(notice, table.name, day.key, as_clock(given[twice][0] % DAY)[:5])
    clock = ClockChange(change.at + lead, -lead, change.jump - lead)
    windows = even(day.jobs.windows)
    windows[windows[:, 1] < windows[:, 0], 1] -= change.jump  # It opens in the second pass, so closes in it.
    jobs = replace(day.jobs, windows=windows, closures=even(day.jobs.closures))
    day = replace(day, hours=tuple(even(np.array(day.hours)).tolist()))
    return replace(day, jobs=jobs, vehicles=tuple(map(evened, day.vehicles)), clock=clock), even(arrivals)


@cache
def _change(date: datetime.date, timezone: str) -> _Change | None:
    """The change of clocks that a route of this date could meet, if any."""
    zone, midnight = time_zone(timezone), (date - EPOCH).days * DAY

    def offset(utc: int) -> float:
        local = datetime.datetime.fromtimestamp(0, datetime.UTC) + datetime.timedelta(seconds=utc)
        return (local.astimezone(zone).utcoffset() or datetime.timedelta()).total_seconds()

    span = range(midnight - DAY, midnight + _HORIZON, 60)
    if (old := offset(span[0])) == (new := offset(span[-1])):
        return None
    moment = span[bisect_left(span, True, key=lambda utc: offset(utc) != old)]
    return _Change(moment + old - midnight, new - old)
