"""How people write one date or time. NaN means that it is not there, and infinity that it is unreadable."""

import datetime
import re
from math import inf, nan

from drivelike.io.tables.table import NOTHING
from drivelike.problem.day import DAY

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


def split_timestamp(text: str, dated: bool = False) -> tuple[str, float, float]:
    """The date as written, seconds since midnight, and seconds ahead of UTC.

    `dated` says to expect a date, which decides what 17.03.25 is.
    """
    text = " ".join(text.lower().split())
    if text in NOTHING:
        return "", nan, nan
    if _SERIAL.fullmatch(text):  # A spreadsheet's count of days, from a cell that lost its format.
        days, clock = divmod(round(float(text.replace(",", ".")) * DAY), DAY)
        return (str(EPOCH + datetime.timedelta(days + _EXCEL_EPOCH)) if days else ""), clock, nan
    if unix := _UNIX.fullmatch(text):
        days, clock = divmod(int(unix[1]), DAY)
        return str(EPOCH + datetime.timedelta(days)), clock, 0.0
    stamp = _STAMP.fullmatch(text) or _BARE_CLOCK.fullmatch(text)
    parts = stamp.groupdict("") if stamp else {}
    if not parts or (dated and not parts.get("date")):
        return text, nan, nan
    date = parts.get("date", "")
    # Excel puts a time without a date on its day zero.
    return "" if date.startswith(("1899-12-3", "1900-01-0")) else date, _clock(parts), _offset(parts)


def parse_clock(text: str) -> float:
    """Seconds since midnight, from a time of day alone."""
    date, clock, _ = split_timestamp(text)
    return inf if date else clock


def date_readings(text: str) -> tuple[float, float]:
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
    return (
        hour * 3600 + int(parts["minute"] or 0) * 60 + float(parts.get("second", "").replace(",", ".") or 0)
    )


def _offset(parts: dict[str, str]) -> float:
    if not (offset := parts["offset"].replace(":", "")):
        return 0.0 if parts["zone"] else nan
    return (int(offset[1:3]) * 3600 + int(offset[3:] or 0) * 60) * (-1 if offset[0] == "-" else 1)
