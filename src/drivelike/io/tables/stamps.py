"""What one cell says of a date and a time. A number is NaN if it is not there, and infinite if unreadable."""

import datetime
import re
from functools import lru_cache
from math import inf, isfinite, isnan, nan

from drivelike.io.tables.table import BLANK
from drivelike.problem.day import DAY

EPOCH = datetime.date(1970, 1, 1)
EXCEL_EPOCH = (datetime.date(1899, 12, 30) - EPOCH).days
NO_YEAR = 1968
"""Stands in for a year that is not written: it has a 29 February, and its days are below zero."""

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_FILLER = re.compile(r"\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)\b|\b(of|at)\b")
_HALF_AND_ZONE = (
    r" ?(?:(?P<half>[ap])\.?m?\.?|h|hrs|uhr|uur|u)? ?(?P<zone>z|utc|gmt)?"
    r"(?P<offset>[+-]\d\d:?\d\d|[+-]0\d|(?(zone)[+-]\d\d?(?::\d\d)?|(?!)))?"
)
_STAMP = re.compile(
    r"(?:(?P<date>[^:\d]*\d[^:]*?)(?:t|,?\s+))??(?P<hour>\d\d?)(?:[:.hu]|: | h )(?P<minute>[0-5]\d|(?<=:)\d)"
    r"(?:[:.](?P<second>(?:[0-5]\d|(?<=:)\d)(?:[.,]\d+)?))?" + _HALF_AND_ZONE
)
_USUAL_CLOCK = re.compile(r"([01]\d|2[0-3]):([0-5]\d)(?::([0-5]\d))?")
_BARE_CLOCK = re.compile(r"(?P<hour>\d\d?)(?P<minute>[0-5]\d)?" + _HALF_AND_ZONE)
_DATED_HOUR = re.compile(r"(?P<date>[^:]*\d[^:]*?),? (?P<hour>\d\d?) ?(?P<half>[ap])\.?m\.?")
_COMPACT = re.compile(r"((?:19|20)\d{6})[t ]?(\d\d)(\d\d)(\d\d)?(z|[+-].*)?")
_SERIAL = re.compile(r"[2-6]\d{4}([.,]\d+)?")
_UNIX = re.compile(r"(1\d{9})(\d{3}|\.\d+)?")
_DAYS_LATER = re.compile(r"(.+?)(?<!utc)(?<!gmt) ?(\(?(?:[+⁺] ?([1-6¹])(?: ?d| days?)?|next day)\)?)")
_WORDS = {"noon": "12:00", "midday": "12:00", "1900-01-01": "24:00"}  # The last is Excel's first day.
_DASH = re.compile(r"\s*(?:[-–—~/]|\.\.)\s*|\s+(?:to|until|till)\s+", re.IGNORECASE)
_OR = re.compile(r"\s*[;,|&+/\n]\s*|\s+(?:(?:or|and)\s+)?", re.IGNORECASE)
_HALF = re.compile(r"\d ?[ap]\.?m?\b", re.IGNORECASE)
_LONGEST_WINDOW = 200


def split_stamp(text: str, dated: bool = False) -> tuple[str, float, float]:
    """The date as written, seconds since midnight, and seconds ahead of UTC.

    `dated` says to expect a date, which decides what 17.03.25 is.
    """
    if not dated and (usual := _USUAL_CLOCK.fullmatch(text)):
        return "", 3600.0 * int(usual[1]) + 60 * int(usual[2]) + int(usual[3] or 0), nan
    text = " ".join(text.lower().split())
    if text in BLANK:
        return "", nan, nan
    if _SERIAL.fullmatch(text):  # A spreadsheet's count of days, from a cell that lost its format.
        days, seconds = divmod(round(float(text.replace(",", ".")) * DAY), DAY)
        return str(as_date(days + EXCEL_EPOCH)), seconds, nan
    if unix := _UNIX.fullmatch(text):
        days, seconds = divmod(int(unix[1]), DAY)
        return str(as_date(days)), seconds, 0.0
    if compact := _COMPACT.fullmatch(text):
        text = "{} {}:{}:{}{}".format(*compact.groups("00")[:4], compact[5] or "")
    later = _DAYS_LATER.fullmatch(text) if "+" in text or "⁺" in text or "next" in text else None
    bare = later[1] if later else _WORDS.get(text, text)
    stamp = _STAMP.fullmatch(bare) or _BARE_CLOCK.fullmatch(bare) or _DATED_HOUR.fullmatch(bare)
    parts = stamp.groupdict("") if stamp else {}
    date = parts.get("date", "")
    if not parts or (dated and not date):
        return text, nan, nan
    if later and date and later[2][-1].isdigit():  # After a date, '+1' may as well be an offset.
        return date, inf, nan
    clock = _clock(parts) + (DAY * int((later[3] or "1").replace("¹", "1")) if later else 0)
    # Excel and Python put a time without a date on their day zero.
    return "" if date.startswith(("1899-12-3", "1900-01-0")) else date, clock, _offset(parts)


@lru_cache(4096)
def date_readings(text: str) -> tuple[float, float]:
    """Days since 1970 if the day comes first, and if the month does."""
    if not text:
        return nan, nan
    compact = re.fullmatch(r"(\d{4})(\d\d)(\d\d)", text)
    parts = list(compact.groups()) if compact else re.findall(r"\d+|[^\W\d_]+", _FILLER.sub(" ", text))
    if len(parts) not in (2, 3) or ":" in text:
        return inf, inf
    if named := [part for part in parts if part[:3] in _MONTHS]:
        parts.remove(named[0])
        day, *year = parts[::-1] if len(parts[0]) == 4 else parts
        return (_day_number(day, str(_MONTHS.index(named[0][:3]) + 1), *year),) * 2
    if len(parts[0]) == 4:
        return (_day_number(*parts[::-1]) if len(parts) == 3 else inf,) * 2
    first, second, *year = parts
    return _day_number(first, second, *year), _day_number(second, first, *year)


@lru_cache(4096)
def ranges(text: str) -> tuple[tuple[str, str], ...]:
    """The two ends of each window in a cell such as '08:00-10:00'. None, if it is not all windows."""
    if len(text) > _LONGEST_WINDOW:
        return ()
    if first := _range(text):
        return (first,)
    for gap in _OR.finditer(text):
        if (first := _range(text[: gap.start()])) and (others := ranges(text[gap.end() :])):
            return (first, *others)
    return ()


def _range(text: str) -> tuple[str, str] | None:
    """Dates and offsets have dashes too, so the cut is where both sides are times; at spaces if possible."""
    for dash in sorted(_DASH.finditer(text), key=lambda dash: dash[0] == "-"):
        start, end = text[: dash.start()], text[dash.end() :]
        if start.isdecimal() and split_stamp(end)[0]:  # The start of a date.
            continue
        # In '2-4 pm', the 2 does not say which half of the day it is in.
        if _is_time(start) and _is_time(end) and bool(_HALF.search(start)) == bool(_HALF.search(end)):
            return start, end
    return None


def _is_time(text: str) -> bool:
    date, clock, offset = split_stamp(text)
    if offset < 0 and not date:  # '08:00-10:00' is a window of its own.
        return False
    is_number = text.replace(",", ".").replace(".", "", 1).isdecimal()
    return is_number or (isfinite(clock) and (not date or min(date_readings(date)) < inf))


def as_date(days: float) -> datetime.date | None:
    """From days since 1970."""
    return None if isnan(days) else EPOCH + datetime.timedelta(days)


def _day_number(day: str, month: str, year: str | None = None) -> float:
    try:
        date = datetime.date(int(year) + 2000 * (int(year) < 100) if year else NO_YEAR, int(month), int(day))
    except ValueError, OverflowError:
        return inf
    return (date - EPOCH).days if not year or 1970 <= date.year < 2200 else inf


def _clock(parts: dict[str, str]) -> float:
    hour = int(parts["hour"])
    if hour > (12 if parts["half"] else 47):  # Timetables run on past 24:00.
        return inf
    if parts["half"]:
        hour = hour % 12 + 12 * (parts["half"] == "p")
    seconds = float(parts.get("second", "").replace(",", ".") or 0)
    return hour * 3600 + int(parts.get("minute") or 0) * 60 + seconds


def _offset(parts: dict[str, str]) -> float:
    if not (offset := parts.get("offset")):
        return 0.0 if parts.get("zone") else nan
    digits = offset[1:].replace(":", "")
    hours, minutes = (digits[:-2], digits[-2:]) if len(digits) > 2 else (digits, "0")
    seconds = int(hours) * 3600 + int(minutes) * 60
    return seconds * (-1 if offset[0] == "-" else 1)
