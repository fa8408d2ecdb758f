"""Columns of dates and times of day."""

import datetime
import re
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeAlias
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np
import pandas as pd

from drivelike.domain.arrays import Bools, Floats
from drivelike.domain.errors import InputError
from drivelike.formats.tables.spelling import DAY, date_readings, split_moment
from drivelike.formats.tables.table import Faults, Table

Dates: TypeAlias = np.ndarray[Any, np.dtype[np.datetime64]]


@dataclass(frozen=True, eq=False)
class Moments:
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


def day_numbers(days: Dates) -> Floats:
    """Since 1970; NaN where blank."""
    return (days - np.datetime64(0, "D")) / np.timedelta64(1, "D")


def moments(table: Table, column: str, faults: Faults | None = None) -> Moments:
    """Times of day, with or without their dates."""
    read = _read(table, column, dated=False)
    bad = np.isinf(read.days) | np.isinf(read.clock) | (np.isnan(read.clock) & ~np.isnan(read.days))
    table.reject(bad, column, "is not a time; write it like 14:30 or 2025-03-17 14:30", faults)
    return Moments(np.where(bad, np.nan, read.days), np.where(bad, np.nan, read.clock), read.in_utc)


def _read(table: Table, column: str, dated: bool) -> Moments:
    """Infinite where a cell cannot be read."""
    codes, texts = table.distinct(column)
    # Arrival stamps nearly all differ, so the usual spelling is worth a pass of its own.
    stamps = pd.to_datetime(np.array(texts, dtype=object), format="%Y-%m-%d %H:%M:%S", errors="coerce")
    days, clock = np.divmod((stamps.to_numpy() - np.datetime64(0, "s")) / np.timedelta64(1, "s"), DAY)
    offsets, rest = np.full(len(texts), np.nan), np.flatnonzero(stamps.isna())
    if len(rest):
        written, clock[rest], offsets[rest] = zip(*(split_moment(texts[k], dated) for k in rest), strict=True)
        readings = np.column_stack((days, days))
        readings[rest] = list(map(cache(date_readings), written))
        days = _settle(table, column, readings)
    if table.settings.timezone:
        stamped = np.isfinite(offsets + days + clock)
        utc = (days * DAY + clock - offsets)[stamped]
        days[stamped], clock[stamped] = np.divmod(_local(utc, table.settings.timezone), DAY)
        offsets[stamped] = np.nan
    return Moments(days[codes], clock[codes], offsets[codes] == 0)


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
