"""Columns of dates and of times. What a cell leaves open is settled by the others, or asked about."""

import datetime
import logging
import re
from dataclasses import dataclass
from itertools import chain
from math import inf, nan

import numpy as np
import pandas as pd

from drivelike.arrays import Bools, Floats, Ints
from drivelike.io.tables.stamps import EPOCH, NO_YEAR, date_readings, ranges, split_stamp
from drivelike.io.tables.table import BLANK, Faults, Table
from drivelike.io.tables.time_units import BARE_NUMBER, WORDED, day_and_clock, possible_units, unit_named
from drivelike.io.tables.timezones import wall_seconds
from drivelike.problem.day import DAY

log = logging.getLogger(__name__)

TIME_COLUMNS = ("departure", "shift_start", "arrival", "window_start", "window_end", "shift_end")
_USUAL = "%Y-%m-%d %H:%M:%S"


@dataclass(frozen=True, eq=False)
class Timestamps:
    """A cell may hold a date, a time of day, or both. What it lacks is NaN."""

    days: Floats
    """Since 1970."""
    clock: Floats
    """Seconds since midnight."""
    offsets: Floats
    """Seconds ahead of UTC, where no `timezone` setting has brought it to the local clock."""

    def since(self, days: Floats | float) -> Floats:
        """Seconds since the start of these days, on which a time without a date is taken to fall."""
        ahead = self.days - days
        return self.clock + DAY * np.where(np.isnan(ahead), 0.0, ahead)


def day_numbers(table: Table, column: str, faults: Faults | None = None) -> Floats:
    """Dates, as days since 1970; NaN where blank."""
    read = _read(table, column, *table.distinct(column), dated=True)
    bad = np.isinf(read.days) | (np.isnan(read.days) & ~np.isnan(read.clock))
    table.reject(bad, column, "is not a date; write it like 2025-03-17", faults)
    # A date at midnight is that date in any zone.
    days = _localized(table, read, ~bad & (read.clock != 0), read.days).days
    return np.where(bad, nan, days)


def has_dates(table: Table, column: str) -> bool:
    """Whether most of its cells are dates, in either order of day and month."""
    written = [split_stamp(text, dated=True)[0] for text in table.distinct(column)[1] if text]
    return sum(bool(np.isfinite(date_readings(text)).any()) for text in written) > len(written) / 2


def timestamps(table: Table, column: str, faults: Faults | None = None) -> Timestamps:
    """Times of day, with or without their dates."""
    if column not in table:
        return Timestamps(*np.broadcast_to(nan, (3, len(table))))
    read = _read(table, column, *table.distinct(column), dated=False)
    return _checked(table, column, read, "is not a time; write it like 14:30 or 2025-03-17 14:30", faults)


def window_ends(table: Table, faults: Faults | None = None, choice: int = 0) -> tuple[Timestamps, Timestamps]:
    """From a column of ranges; of several in a cell, that `choice`. An end lacking a date has the other's."""
    codes, texts = table.distinct("window")
    opens, closes = (_read(table, "window", codes, own, dated=False) for own in _ends(texts, choice))
    days = np.where(np.isnan(closes.days), opens.days, closes.days)

    def checked(own: Timestamps, days: Floats, other: Timestamps) -> Timestamps:
        read = Timestamps(days, own.clock, np.where(np.isnan(own.offsets), other.offsets, own.offsets))
        return _checked(table, "window", read, "is not a time window; write it like 08:00-10:00", faults)

    return checked(opens, opens.days, closes), checked(closes, days, opens)


def _ends(texts: list[str], choice: int = 0) -> tuple[list[str], list[str]]:
    listed = (() if text.lower() in BLANK else ranges(text) or (("?!", "?!"),) for text in texts)
    pairs = [own[choice] if choice < len(own) else ("", "") for own in listed]
    return [start for start, _ in pairs], [end for _, end in pairs]


def _checked(table: Table, column: str, read: Timestamps, problem: str, faults: Faults | None) -> Timestamps:
    bad = np.isinf(read.days) | np.isinf(read.clock) | (np.isnan(read.clock) & ~np.isnan(read.days))
    bad |= abs(read.offsets) > 14 * 3600
    table.reject(bad, column, problem, faults)
    if bad.any():
        read = Timestamps(*(np.where(bad, nan, part) for part in (read.days, read.clock, read.offsets)))
    days, undated = read.days, np.isnan(read.days) & ~np.isnan(read.offsets)
    if table.settings.timezone and undated.any():
        days = np.where(undated, _route_days(table), days)
        table.reject(undated & np.isnan(days), column, "has an offset but no date; give the day with --date")
    return _localized(table, read, ~bad, days)


def _localized(table: Table, read: Timestamps, which: Bools, days: Floats) -> Timestamps:
    """On the clock of `tables.timezone`. `days` are also known for the times that have no date."""
    if not (table.settings.timezone and (which := which & np.isfinite(read.offsets)).any()):
        return read
    dates = read.days.copy()
    clock = read.clock.copy()
    offsets = np.where(which, nan, read.offsets)
    wall = wall_seconds((days * DAY + read.clock - read.offsets)[which], table.settings.timezone)
    dates[which], clock[which] = np.divmod(wall, DAY)
    return Timestamps(np.where(np.isnan(read.days), nan, dates), clock, offsets)


def default_day(table: Table) -> float:
    """`tables.date`, as days since 1970; NaN if it is not set."""
    return float((table.settings.date - EPOCH).days) if table.settings.date else nan


def _route_days(table: Table) -> Floats:
    days = day_numbers(table, "date", {})
    return np.where(np.isnan(days), default_day(table), days)


def _read(table: Table, column: str, codes: Ints, texts: list[str], dated: bool) -> Timestamps:
    """Infinite where a cell cannot be read."""
    # Arrival stamps nearly all differ, so the usual spelling is worth a pass of its own.
    stamps = pd.to_datetime(np.array(texts, dtype=object), format=_USUAL, errors="coerce", cache=False)
    days, clock = np.divmod((stamps.to_numpy() - np.datetime64(0, "s")) / np.timedelta64(1, "s"), DAY)
    offsets, rest = np.full(len(texts), nan), np.flatnonzero(~(days >= 0)).tolist()
    if not dated and (bare := [k for k in rest if BARE_NUMBER.fullmatch(texts[k])]):
        unit = _unit(table, column, [texts[k] for k in bare], int(np.isin(codes, bare).argmax()))
        days[bare], clock[bare] = zip(*(day_and_clock(texts[k], unit) for k in bare), strict=True)
        rest = sorted(set(rest).difference(bare))
    if rest:
        written, clock[rest], offsets[rest] = zip(*(split_stamp(texts[k], dated) for k in rest), strict=True)
        readings = np.column_stack((days, days))
        readings[rest] = list(map(date_readings, written))
        # What lacks its time is no stamp, so there is no use in asking about its date.
        readings[np.isnan(clock) & ~np.isnan(readings[:, 0]) & (not dated)] = inf
        days = _settle(table, column, codes, readings)
    return Timestamps(_with_years(table, column, days[codes], dated), clock[codes], offsets[codes])


def _unit(table: Table, column: str, own: list[str], first_row: int) -> str:
    """The unit of a column's bare numbers."""
    headers = list(table.frame.columns)
    if unit := unit_named(table.headers[column], headers) or table.settings.time_unit:
        return unit
    if _are_hours(own):
        return "hhmm"
    texts = [*own]
    for other in (*TIME_COLUMNS, "window"):
        if other in table and not unit_named(table.headers[other], headers):
            cells = table.distinct(other)[1]
            bare = list(filter(BARE_NUMBER.fullmatch, chain(*_ends(cells)) if other == "window" else cells))
            texts += [] if _are_hours(bare) else bare
    unit, *rivals = possible_units(list(set(texts))) or possible_units(own) or ["hhmm"]
    if rivals:
        meanings = " or ".join(WORDED[own] for own in (unit, *rivals))
        units = '" or "'.join((unit, *rivals))
        raise table.error(first_row, column, f'could be {meanings}; set tables.time_unit to "{units}"')
    if max(map(len, own)) > 2 and not all(
        re.fullmatch(r"\d\d?\.\d\d", text) and unit == "hhmm" for text in own
    ):
        notice = "%s: the numbers in column '%s' are read as %s; tables.time_unit says otherwise."
        log.info(notice, table.name, table.headers[column], WORDED[unit])
    return unit


def _are_hours(numbers: list[str]) -> bool:
    """A departure at 8 is at 08:00, whatever the windows count in."""
    return all(text.isdecimal() and 2 <= int(text) <= 24 for text in numbers)


def _settle(table: Table, column: str, codes: Ints, readings: Floats) -> Floats:
    """Choose between the day-first and the month-first reading, for the whole column at once."""
    day_first = table.settings.day_first
    differ = (readings[:, 0] != readings[:, 1]) & ~np.isnan(readings[:, 0])
    if day_first is None and differ.any():
        day_first = _evident_order(table, readings[differ])
        if day_first is None:
            problem = (
                "could be day-first or month-first; say which with --day-first or --month-first "
                "(the setting tables.day_first), or write dates like 2025-03-17"
            )
            raise table.error(int(differ[codes].argmax()), column, problem)
    return readings[:, 0 if day_first else 1].copy()


def _evident_order(table: Table, readings: Floats) -> bool | None:
    """Whether the day comes first, if one of these dates or of the table's can be read in one way only."""
    written = set()
    for column in table.headers.keys() - {"lat", "lng"}:
        if "_id" not in column:
            cells = "\n".join(table.distinct(column)[1])
            written |= set(re.findall(r"(?<![\d./-])\d\d?[./-] ?\d\d?[./-] ?\d{2,4}", cells))
            written |= set(re.findall(r"(?m)^\d\d?[/-]\d\d?(?= \d\d?:)", cells))
    possible = set(map(tuple, np.isfinite([*readings, *map(date_readings, written)]).tolist()))
    proofs = possible & {(True, False), (False, True)}
    return proofs.pop()[0] if len(proofs) == 1 else None


def _with_years(table: Table, column: str, days: Floats, dated: bool) -> Floats:
    """A date without a year is the one nearest to its route's, or else lies in `tables.year`."""
    if not (yearless := days < 0).any():
        return days
    near = np.full(len(days), default_day(table)) if dated else _route_days(table)
    if table.settings.year:
        near = np.where(np.isnan(near), _in_year(table.settings.year, days), near)
    elif np.isnan(near[yearless]).any():
        known = near[np.isfinite(near)]
        if not len(known) or np.ptp(known) > 180:
            problem = "has no year; set tables.year, or write it like 2025-03-17"
            raise table.error(int((yearless & np.isnan(near)).argmax()), column, problem)
        near = np.where(np.isnan(near), known[0], near)
    pairs, which = np.unique(np.column_stack((days, near))[yearless], axis=0, return_inverse=True)
    days[yearless] = np.array([_nearest(*pair) for pair in pairs.tolist()])[which]
    return days


def _in_year(year: int, days: Floats) -> Floats:
    """Roughly. Dates that run over New Year start after their longest pause."""
    dates = np.unique(days[days < 0])
    pauses = np.diff(dates, prepend=dates[-1] - 366)
    first = dates[pauses.argmax()] if pauses.max() > 183 else dates[0]
    return days + (year - NO_YEAR + (days < first)) * 365.25


def _nearest(yearless: float, near: float) -> float:
    date = EPOCH + datetime.timedelta(yearless)
    year = (EPOCH + datetime.timedelta(near)).year
    options = [date_readings(f"{own}-{date:%m-%d}")[0] for own in (year - 1, year, year + 1)]
    best = min(options, key=lambda option: abs(option - near))
    return best if abs(best - near) < 184 else inf
