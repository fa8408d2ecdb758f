"""Dates, times of day and time windows, as people write them."""

import datetime
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from math import inf, isnan, nan
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np
import pandas as pd

from drivelike.arrays import Bools, Floats
from drivelike.errors import InputError
from drivelike.io.tables.table import NOTHING, Faults, Table, as_series
from drivelike.problem.day import DAY

_WINDOW = ("window_start", "window_end")
_RANGE = re.compile(r"\s*[–—~]\s*|\s+(?:-|to|until|/)\s+|(?<=[\dmMh])-(?=\d[^-]*$)")
EPOCH = datetime.date(1970, 1, 1)

_EXCEL_EPOCH = (datetime.date(1899, 12, 30) - EPOCH).days
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_FILLER = re.compile(r"\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)\b|\b(of|at)\b")
_HALF_AND_ZONE = (
    r" ?(?:(?P<half>[ap])\.?m?\.?|h|hrs|uhr)? ?(?P<zone>z|utc|gmt)?(?P<offset>[+-]\d\d:?\d\d|[+-]0\d)?"
)
_STAMP = re.compile(
    r"(?:(?P<date>.*?\d.*?)(?:t|,?\s+))??(?P<hour>\d\d?)[:.h](?P<minute>[0-5]\d)"
    r"(?:[:.](?P<second>[0-5]\d(?:[.,]\d+)?))?" + _HALF_AND_ZONE
)
_BARE_CLOCK = re.compile(r"(?P<hour>\d\d?)(?P<minute>[0-5]\d)?" + _HALF_AND_ZONE)
_SERIAL = re.compile(r"[2-6]\d{4}([.,]\d+)?|0[.,](\d|\d{3,})")
_UNIX = re.compile(r"(1\d{9})(\d{3}|\.\d+)?")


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


def day_numbers(table: Table, column: str, faults: Faults | None = None) -> Floats:
    """Dates, as days since 1970; NaN where blank."""
    read = _read(table, column, dated=True)
    bad = np.isinf(read.days) | (np.isnan(read.days) & ~np.isnan(read.clock))
    table.reject(bad, column, "is not a date; write it like 2025-03-17", faults)
    return np.where(bad, nan, read.days)


def has_dates(table: Table, column: str) -> bool:
    """Whether most of its cells are dates, in either order of day and month."""
    written = [_split_timestamp(text, dated=True)[0] for text in table.distinct(column)[1] if text]
    return sum(bool(np.isfinite(_date_readings(text)).any()) for text in written) > len(written) / 2


def timestamps(table: Table, column: str, faults: Faults | None = None) -> Timestamps:
    """Times of day, with or without their dates."""
    read = _read(table, column, dated=False)
    bad = np.isinf(read.days) | np.isinf(read.clock) | (np.isnan(read.clock) & ~np.isnan(read.days))
    table.reject(bad, column, "is not a time; write it like 14:30 or 2025-03-17 14:30", faults)
    return Timestamps(np.where(bad, nan, read.days), np.where(bad, nan, read.clock), read.in_utc)


def _read(table: Table, column: str, dated: bool) -> Timestamps:
    """Infinite where a cell cannot be read."""
    codes, texts = table.distinct(column)
    # Arrival stamps nearly all differ, so the usual spelling is worth a pass of its own.
    stamps = pd.to_datetime(np.array(texts, dtype=object), format="%Y-%m-%d %H:%M:%S", errors="coerce")
    days, clock = np.divmod((stamps.to_numpy() - np.datetime64(0, "s")) / np.timedelta64(1, "s"), DAY)
    offsets, rest = np.full(len(texts), nan), np.flatnonzero(stamps.isna())
    if len(rest):
        parts = [_split_timestamp(texts[k], dated) for k in rest]
        written, clock[rest], offsets[rest] = zip(*parts, strict=True)
        readings = np.column_stack((days, days))
        readings[rest] = list(map(cache(_date_readings), written))
        days = _settle(table, column, readings)
    if table.settings.timezone:
        stamped = np.isfinite(offsets + days + clock)
        utc = (days * DAY + clock - offsets)[stamped]
        days[stamped], clock[stamped] = np.divmod(_local(utc, table.settings.timezone), DAY)
        offsets[stamped] = nan
    return Timestamps(days[codes], clock[codes], offsets[codes] == 0)


def _settle(table: Table, column: str, readings: Floats) -> Floats:
    """Choose between the day-first and the month-first reading, for the whole column at once."""
    day_first = table.settings.day_first
    differ = (readings[:, 0] != readings[:, 1]) & ~np.isnan(readings[:, 0])
    if day_first is None and differ.any():
        day_first = _evident_order(table)
        if day_first is None:
            problem = (
                "could be day-first or month-first; say which with --day-first or --month-first "
                "(the setting tables.day_first), or write dates like 2025-03-17"
            )
            raise table.error(int(differ[table.distinct(column)[0]].argmax()), column, problem)
    return readings[:, 0 if day_first else 1].copy()


def _evident_order(table: Table) -> bool | None:
    """Whether the day comes first, if some date in the table can be read in one way only."""
    written = set()
    for column in table.headers.keys() - {"lat", "lng"}:
        if "_id" not in column:
            cells = "\n".join(table.distinct(column)[1])
            written |= set(re.findall(r"(?<![\d./-])\d\d?[./-] ?\d\d?[./-] ?\d{2,4}", cells))
    possible = {tuple(np.isfinite(_date_readings(date)).tolist()) for date in written}
    proofs = possible & {(True, False), (False, True)}
    return proofs.pop()[0] if len(proofs) == 1 else None


def _local(utc_seconds: Floats, timezone: str) -> Floats:
    try:
        zone = ZoneInfo(timezone)
    except (ZoneInfoNotFoundError, ValueError, OSError) as error:
        raise InputError(f"setting 'timezone': {timezone!r} is no name such as Europe/Paris") from error
    local = pd.to_datetime(utc_seconds, unit="s", utc=True).tz_convert(zone).tz_localize(None)
    return (local - datetime.datetime(1970, 1, 1)).total_seconds().to_numpy()


def read_times(table: Table, faults: Faults | None = None, alone: bool = False) -> dict[str, Timestamps]:
    """Every column of times. Those in UTC serve only where all are, and nothing else gives any: `alone`."""
    times = {}
    for column in ("departure", "arrival", *_WINDOW, "shift_start", "shift_end"):
        if column in _WINDOW and column not in table and "window" in table:
            times[column] = timestamps(_end_of_range(table, _WINDOW.index(column)), "window", faults)
        else:
            times[column] = timestamps(table, column, faults)
    in_utc = next((column for column, own in times.items() if own.in_utc.any()), None)
    if in_utc and (not alone or any((~np.isnan(own.clock) & ~own.in_utc).any() for own in times.values())):
        problem = 'is in UTC, and other times are not; set tables.timezone, such as to "Europe/Paris"'
        raise table.error(int(times[in_utc].in_utc.argmax()), source_of(table, in_utc), problem)
    return times


def default_departure(table: Table) -> float:
    date, clock, _ = _split_timestamp(table.settings.departure or "")
    if date or np.isinf(clock):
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
    return np.where((unset | backwards)[:, None], nan, np.column_stack((opens, closes + DAY * overnight)))


def around_departure(by_clock: Floats, earliest: Floats, latest: Floats) -> Floats:
    """Move windows by a day, where vans that leave between these two times show that to be meant."""
    opens, closes = by_clock.T
    last = np.fmax(opens, closes)
    ahead = (last < earliest) & (last < latest - 0.55 * DAY)  # 01:00, for a van that leaves at 22:00.
    # 22:00-06:00, for one that leaves at 04:00.
    still_open = (opens < DAY) & (closes - DAY > earliest) & (opens > latest + DAY / 2)
    return by_clock + DAY * (ahead.astype(int) - still_open)[:, None]


def _end_of_range(table: Table, side: int) -> Table:
    """The table with one end of each '08:00-10:00'. A cell that is no range is left unreadable."""

    def end_of(text: str) -> str:
        ends = ["", ""] if text.lower() in NOTHING else _RANGE.split(text)
        # In '2-4 pm', the 2 does not say which half of the day it is in.
        clear = len(ends) == 2 and ends[0].lower().endswith("m") == ends[1].lower().endswith("m")
        return ends[side] if clear else f"{text} (a range such as 08:00-10:00 is expected)"

    frame = table.frame.assign(**{table.headers["window"]: as_series(table.parsed("window", end_of, object))})
    return replace(table, frame=frame)


def over_midnight(arrivals: Floats) -> Floats:
    """Times of day start after their longest pause, which for a night's route is not the one at midnight."""
    times = np.sort(arrivals[~np.isnan(arrivals)])
    if len(times) < 2 or times[-1] >= DAY or (pauses := np.diff(times)).max() <= DAY / 2:
        return arrivals
    return arrivals + DAY * (arrivals <= times[pauses.argmax()])


def closing_time(limits: Iterable[float], start: float) -> float:
    """The first of these ends of a shift or depot's hours. One long before the start is on the next day."""
    given = [limit for limit in limits if not isnan(limit)]
    return min((limit + DAY * (start - limit >= DAY / 3) for limit in given), default=inf)


def first_given(*times: float) -> float:
    return next((float(time) for time in times if not isnan(time)), nan)


def as_date(days: float) -> datetime.date | None:
    """From days since 1970."""
    return None if isnan(days) else EPOCH + datetime.timedelta(days)


def _split_timestamp(text: str, dated: bool = False) -> tuple[str, float, float]:
    """The date as written, seconds since midnight, and seconds ahead of UTC.

    A number is NaN if it is not there, and infinite if it is unreadable. `dated` says to expect a date,
    which decides what 17.03.25 is.
    """
    text = " ".join(text.lower().split())
    if text in NOTHING:
        return "", nan, nan
    if _SERIAL.fullmatch(text):  # A spreadsheet's count of days, from a cell that lost its format.
        days, clock = divmod(round(float(text.replace(",", ".")) * DAY), DAY)
        return (str(as_date(days + _EXCEL_EPOCH)) if days else ""), clock, nan
    if unix := _UNIX.fullmatch(text):
        days, clock = divmod(int(unix[1]), DAY)
        return str(as_date(days)), clock, 0.0
    stamp = _STAMP.fullmatch(text) or _BARE_CLOCK.fullmatch(text)
    parts = stamp.groupdict("") if stamp else {}
    if not parts or (dated and not parts.get("date")):
        return text, nan, nan
    date = parts.get("date", "")
    # Excel puts a time without a date on its day zero.
    return "" if date.startswith(("1899-12-3", "1900-01-0")) else date, _clock(parts), _offset(parts)


def _date_readings(text: str) -> tuple[float, float]:
    """Days since 1970 if the day comes first, and if the month does."""
    if not text:
        return nan, nan
    compact = re.fullmatch(r"(\d{4})(\d\d)(\d\d)", text)
    parts = list(compact.groups()) if compact else re.findall(r"\d+|[^\W\d_]+", _FILLER.sub(" ", text))
    if len(parts) != 3:
        return inf, inf
    if named := [part for part in parts if part[:3] in _MONTHS]:
        parts.remove(named[0])
        day, year = parts[::-1] if len(parts[0]) == 4 else parts
        parts = [year.zfill(4), str(_MONTHS.index(named[0][:3]) + 1), day]
    if len(parts[0]) == 4:
        return (_day_number(*parts),) * 2
    first, second, year = parts
    return _day_number(year, second, first), _day_number(year, first, second)


def _day_number(year: str, month: str, day: str) -> float:
    try:
        date = datetime.date(int(year) + 2000 * (int(year) < 100), int(month), int(day))
    except (ValueError, OverflowError):
        return inf
    return (date - EPOCH).days if 1970 <= date.year < 2200 else inf


def _clock(parts: dict[str, str]) -> float:
    hour = int(parts["hour"])
    if hour > (12 if parts["half"] else 47):  # Timetables run on past 24:00.
        return inf
    if parts["half"]:
        hour = hour % 12 + 12 * (parts["half"] == "p")
    seconds = float(parts.get("second", "").replace(",", ".") or 0)
    return hour * 3600 + int(parts["minute"] or 0) * 60 + seconds


def _offset(parts: dict[str, str]) -> float:
    if not (offset := parts["offset"].replace(":", "")):
        return 0.0 if parts["zone"] else nan
    return (int(offset[1:3]) * 3600 + int(offset[3:] or 0) * 60) * (-1 if offset[0] == "-" else 1)
