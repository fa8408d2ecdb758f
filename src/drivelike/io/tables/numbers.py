"""Columns of numbers and coordinates. Blank cells give NaN, and so do those noted in `faults`."""

import re
from math import inf

import numpy as np

from drivelike.arrays import Floats
from drivelike.io.tables.table import NOTHING, Faults, Table

MAX_AMOUNT = 1e12
_SIGNS = str.maketrans("−–", "--", " \u00a0\u202f\u2009'\u2019")
_PLAIN = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.IGNORECASE)
_GROUPED = {
    ".": re.compile(r"[+-]?[1-9]\d{0,2}(,\d{2,3})*,\d{3}(\.\d*)?"),
    ",": re.compile(r"[+-]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?"),
}
"""Numbers with thousands set apart, by their decimal mark."""
_ANGLE = re.compile(
    r"([NSEW]?) ?([+-]?[\d.]+) ?"
    r"(?:[°º] ?(?:([\d.]+) ?['\u2032\u2019] ?(?:([\d.]+) ?(?:[\"″”]|''))?)?)? ?([NSEW]?)"
)


def numbers(table: Table, column: str, faults: Faults | None = None) -> Floats:
    values = parse_numbers(table, column)
    table.reject(np.isinf(values), column, "is not a number; correct it or leave it blank", faults)
    return np.where(np.isinf(values), np.nan, values)


def parse_numbers(table: Table, column: str) -> Floats:
    """NaN where blank, and infinite where a cell is no number."""
    codes, texts = table.distinct(column)
    point, comma = (np.array([_number(text, mark) for text in texts])[codes] for mark in ".,")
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
    by_point, by_comma = np.isinf(comma[np.isfinite(point)]).any(), np.isinf(point[np.isfinite(comma)]).any()
    return None if by_point == by_comma else "." if by_point else ","


def decimal_mark(table: Table) -> str | None:
    """From the settings, or else as the first rows of the columns in use show it."""
    if table.settings.decimal:
        return table.settings.decimal
    marks = set()
    for cell in table.frame[list(table.headers.values())].head(200).to_numpy().flat:
        if isinstance(cell, str) and re.fullmatch(r"\s*-?\d+[.,](\d|\d{4,})\s*", cell):
            marks.add("," if "," in cell else ".")
    return marks.pop() if len(marks) == 1 else None


def coordinates(table: Table, faults: Faults | None = None) -> Floats:
    """One (latitude, longitude) row each, from the columns `lat` and `lng`."""
    latitude, longitude = _degrees(table, "lat", "NS", faults), _degrees(table, "lng", "EW", faults)
    swapped = (abs(latitude) > 90) & (abs(latitude) <= 180) & (abs(longitude) <= 90)
    table.reject(swapped, "lat", "is out of range: latitude and longitude look swapped", faults)
    for column, degrees, limit in (("lat", latitude, 90), ("lng", longitude, 180)):
        table.reject(abs(degrees) > limit, column, f"is out of range; give degrees within ±{limit}", faults)
    places = np.column_stack((latitude, longitude))
    places[(abs(places) > (90, 180)).any(axis=1)] = np.nan
    return places


def _number(text: str, mark: str) -> float:
    """NaN if blank, and infinite if it is no number with this decimal mark."""
    if text.lower() in NOTHING:
        return np.nan
    text, other = text.translate(_SIGNS), "," if mark == "." else "."
    if _GROUPED[mark].fullmatch(text):
        text = text.replace(other, "")
    elif other in text:
        return np.inf
    text = text.replace(",", ".")
    return float(text) if _PLAIN.fullmatch(text) else np.inf


def _degrees(table: Table, column: str, hemispheres: str, faults: Faults | None) -> Floats:
    if column not in table:
        return np.full(len(table), np.nan)
    try:  # Nearly every value differs, so parsing each distinct text would save nothing.
        degrees = table.frame[table.headers[column]].to_numpy().astype(float)
    except (ValueError, TypeError):
        codes, texts = table.distinct(column)
        degrees = np.array([_angle(text, hemispheres) for text in texts])[codes]
    table.reject(np.isinf(degrees), column, "is not a coordinate; give degrees, such as 52.3702", faults)
    return np.where(np.isinf(degrees), np.nan, degrees)


def _angle(text: str, hemispheres: str) -> float:
    text = text.replace(",", ".").replace("−", "-")
    try:
        return float(text)
    except ValueError:
        parts = _ANGLE.fullmatch(text.upper())
    if text.lower() in NOTHING:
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
