"""Columns of numbers, coordinates and durations. Blank cells give NaN, as do those noted in `faults`."""

import logging
import re
from collections.abc import Callable
from functools import partial
from math import inf

import numpy as np

from drivelike.arrays import Floats
from drivelike.io.tables.columns import plain, unit_in
from drivelike.io.tables.table import BLANK, Faults, Table

log = logging.getLogger(__name__)

MAX_AMOUNT = 1e12
_SIGNS = str.maketrans("−–", "--", " \u00a0\u202f\u2009'\u2019")
_PLAIN = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.IGNORECASE)
_GROUPED = {
    ".": re.compile(r"[+-]?[1-9]\d{0,2}(,\d{2,3})*,\d{3}(\.\d*)?"),
    ",": re.compile(r"[+-]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?"),
}
"""Numbers with thousands set apart, by their decimal mark."""
_CLEAR_DECIMAL = re.compile(r"\s*-?\d+([.,])(?:\d|\d{4,})\s*")
_ANGLE = re.compile(
    r"([NSEW]?) ?([+-]?[\d.]+) ?"
    r"(?:[°º] ?(?:([\d.]+) ?['\u2032\u2019] ?(?:([\d.]+) ?(?:[\"″”]|''))?)?)? ?([NSEW]?)"
)
_POINT = re.compile(r"(?:SRID=4326;)?POINT ?Z? ?\( ?(\S+ +[^\s)]+)[^)]*\)", re.IGNORECASE)
_PAIR_GAP = re.compile(r"\s*[,;/|]\s*|\s+")
SECONDS_IN = {"seconds": 1.0, "minutes": 60.0, "hours": 3600.0}
_COLONS = re.compile(r"(\d+):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?")
_WORDED = re.compile(r"(?:pt)?(?:([\d.]+)h[a-z]*)?(?:([\d.]+)m[a-z]*)?(?:([\d.]+)s[a-z]*)?\.?")


def numbers(table: Table, column: str, faults: Faults | None = None) -> Floats:
    values = _parse_numbers(table, column)
    table.reject(np.isinf(values), column, "is not a number; correct it or leave it blank", faults)
    return np.where(np.isinf(values), np.nan, values)


def _parse_numbers(table: Table, column: str) -> Floats:
    """NaN where blank, and infinite where a cell is no number."""
    if not any("." in text or "," in text for text in table.distinct(column)[1]):
        return table.parsed(column, partial(_number, mark="."))
    point, comma = (table.parsed(column, partial(_number, mark=mark)) for mark in ".,")
    doubtful = np.isfinite(point) & np.isfinite(comma) & (point != comma)
    if doubtful.any():  # A cell that a workbook or DataFrame holds as a number leaves no doubt.
        doubtful &= np.array([isinstance(cell, str) for cell in table.frame[table.headers[column]]])
    values = np.where(np.isinf(point), comma, point)
    if not doubtful.any():
        return values
    mark = table.settings.decimal or _mark_shown(point, comma) or decimal_mark(table)
    if not mark and (table.delimiter == ";" or (abs(point) > abs(comma))[doubtful].any()):
        problem = 'could hold decimals or thousands; set tables.decimal to "." or ","'
        raise table.error(int(doubtful.argmax()), column, problem)
    return np.where(doubtful, comma, values) if mark == "," else values


def _mark_shown(point: Floats, comma: Floats) -> str | None:
    by_point = np.isinf(comma[np.isfinite(point)]).any()
    by_comma = np.isinf(point[np.isfinite(comma)]).any()
    return None if by_point == by_comma else "." if by_point else ","


def decimal_mark(table: Table) -> str | None:
    """The decimal mark: from the settings, or else as the first rows of the columns in use show it."""
    if table.settings.decimal:
        return table.settings.decimal
    top = table.frame[list(table.headers.values())].head(200).to_numpy().flat
    marks = {found[1] for cell in top if isinstance(cell, str) and (found := _CLEAR_DECIMAL.fullmatch(cell))}
    return marks.pop() if len(marks) == 1 else None


def coordinates(table: Table, faults: Faults | None = None) -> Floats:
    """One (latitude, longitude) row each, from the columns `lat` and `lng`, or from one that holds both."""
    if "lat" in table and table.headers["lat"] == table.headers.get("lng"):
        columns, (latitude, longitude) = ("lat", "lng"), _pairs(table, "lat", faults).T
    elif "coordinates" in table and not ("lat" in table and "lng" in table):
        columns = ("coordinates",) * 2
        latitude, longitude = _pairs(table, "coordinates", faults).T
    else:
        columns = "lat", "lng"
        latitude = _degrees(table, "lat", "NS", faults)
        longitude = _degrees(table, "lng", "EW", faults)
    swapped = (abs(latitude) > 90) & (abs(latitude) <= 180) & (abs(longitude) <= 90)
    table.reject(swapped, columns[0], "is out of range: latitude and longitude look swapped", faults)
    for column, degrees, limit in zip(columns, (latitude, longitude), (90, 180), strict=True):
        table.reject(abs(degrees) > limit, column, f"is out of range; give degrees within ±{limit}", faults)
    places = np.column_stack((latitude, longitude))
    places[(abs(latitude) > 90) | (abs(longitude) > 180)] = np.nan
    return places


def _pairs(table: Table, column: str, faults: Faults | None) -> Floats:
    lng_first = re.search("lo?ng?(itude)?lat|xy$", plain(table.headers[column])) is not None
    places = table.parsed(column, partial(_pair, lng_first=lng_first))
    bad = np.isinf(places).any(axis=1)
    table.reject(bad, column, "is not a latitude and a longitude; write them like 52.3702, 4.8952", faults)
    return np.where(bad[:, None], np.nan, places)


def _pair(text: str, lng_first: bool) -> tuple[float, float]:
    """Latitude first, unless a header, a WKT point or the hemispheres' letters say otherwise."""
    if text.lower() in BLANK or text.upper() == "POINT EMPTY":
        return np.nan, np.nan
    point = _POINT.fullmatch(text)
    text, found = point[1] if point else text.strip("()[] "), set()
    for gap in _PAIR_GAP.finditer(text[:100]):
        halves = text[: gap.start()], text[gap.end() :]
        first, second = halves[::-1] if point or lng_first else halves
        for north, east in ((first, second), (second, first)):
            if np.isfinite(place := (_angle(north, "NS"), _angle(east, "EW"))).all():
                found.add(place)
                break
    # '52,01' is one number with a decimal comma, and '52,5,4' can be cut in two ways.
    return found.pop() if len(found) == 1 and not re.fullmatch(r"-?\d+,\d+", text) else (inf, inf)


def _number(text: str, mark: str) -> float:
    """NaN if blank, and infinite if it is no number with this decimal mark."""
    if text.isdecimal():
        return float(text)
    if text.lower() in BLANK:
        return np.nan
    text, other = text.translate(_SIGNS), "," if mark == "." else "."
    if _GROUPED[mark].fullmatch(text):
        text = text.replace(other, "")
    elif other in text:
        return np.inf
    text = text.replace(",", ".")
    return float(text) if _PLAIN.fullmatch(text) else np.inf


def _degrees(table: Table, column: str, hemispheres: str, faults: Faults | None) -> Floats:
    try:  # Nearly every value differs, so parsing each distinct text would save nothing.
        degrees = table.frame[table.headers[column]].to_numpy().astype(float)
    except KeyError, ValueError, TypeError:
        degrees = table.parsed(column, partial(_angle, hemispheres=hemispheres))
    table.reject(np.isinf(degrees), column, "is not a coordinate; give degrees, such as 52.3702", faults)
    return np.where(np.isinf(degrees), np.nan, degrees)


def _angle(text: str, hemispheres: str) -> float:
    text = text.replace(",", ".").replace("−", "-")
    try:
        return float(text)
    except ValueError:
        parts = _ANGLE.fullmatch(text.upper())
    if text.lower() in BLANK:
        return np.nan
    if not parts or (side := parts[1] + parts[5]) not in ("", *hemispheres):
        return np.inf
    degrees = sum(abs(_number(part or "0", ".")) / 60**k for k, part in enumerate(parts.groups()[1:4]))
    return -degrees if side in ("S", "W") or parts[2].startswith("-") else degrees


def amounts(table: Table, column: str, faults: Faults | None = None) -> Floats:
    values = numbers(table, column, faults)
    bad = (values < 0) | (values > MAX_AMOUNT)
    table.reject(bad, column, f"is not an amount from 0 to {MAX_AMOUNT:,.0f}; correct it", faults)
    return np.where(bad, np.nan, values)


def has_amounts(table: Table, column: str) -> bool:
    """Whether every cell is an amount or blank, with either decimal mark."""
    return all(min(_number(text, "."), _number(text, ",")) != inf for text in table.distinct(column)[1])


def durations(
    table: Table,
    column: str,
    faults: Faults | None = None,
    evident_unit: Callable[[Floats], str | None] = lambda _: None,
) -> Floats:
    """A column of durations, in seconds.

    A bare number takes its unit from the header, the settings, or `evident_unit`, which is given
    each row's number. Failing those, the user is asked.
    """
    unit = unit_in(table.headers.get(column, "")) or table.settings.duration_unit
    bare = _parse_numbers(table, column)
    spelled = table.parsed(column, _spelled_seconds)

    # 0:05 is five minutes, as a spreadsheet has it. But few stops take 2:30 hours.
    short = table.parsed(column, lambda text: text.count(":") == 1, bool) & np.isfinite(spelled)
    layout = re.search("hhmm|mmss", plain(table.headers.get(column, "")))
    if layout:
        spelled[short] /= 60 if layout[0] == "mmss" else 1
    elif short.any() and np.median(spelled[short]) >= 3600 and unit != "hours":
        if not unit:
            raise _ask_for_unit(table, int(short.argmax()), column, "could be hours or minutes")
        spelled[short] /= 60

    if not unit and (unclear := np.isfinite(bare) & (bare != 0)).any():
        if not (unit := evident_unit(np.where(np.isfinite(bare), bare, np.nan))):
            raise _ask_for_unit(table, int(unclear.argmax()), column, "could be seconds or minutes")
        log.info("%s: column '%s' names no unit; read as %s.", table.name, table.headers[column], unit)
    seconds = np.where(np.isinf(bare), spelled, bare * SECONDS_IN[unit or "seconds"])
    bad = np.isinf(seconds) | (seconds < 0)
    table.reject(bad, column, "is not a duration; write it like 90 s, 5 min or 0:05:00", faults)
    return np.where(bad, np.nan, seconds)


def _ask_for_unit(table: Table, position: int, column: str, doubt: str) -> Exception:
    fix = f"put the unit in the header, as in '{table.headers[column]} (min)', or set tables.duration_unit"
    return table.error(position, column, f"{doubt}; {fix}")


def _spelled_seconds(text: str) -> float:
    text = "".join(text.lower().replace(",", ".").split())
    parts = _COLONS.fullmatch(text) or _WORDED.fullmatch(text)
    if not parts or not any(parts.groups()):
        return np.inf
    try:
        return sum(float(part or 0) * size for part, size in zip(parts.groups(), (3600, 60, 1), strict=True))
    except ValueError:
        return np.inf
