"""What a table of vehicles says beyond capacities and shifts: skills, own ends, trips, breaks and limits."""

import logging
import re
from dataclasses import replace
from math import isnan, nan
from typing import Any

import numpy as np
from msgspec import structs

from drivelike.arrays import Bools, Floats
from drivelike.errors import InputError
from drivelike.geography import on_earth
from drivelike.io.tables.columns import unit_in, words_in
from drivelike.io.tables.numbers import coordinates, durations, numbers
from drivelike.io.tables.stop_rules import skills_in
from drivelike.io.tables.table import NOTHING, Table
from drivelike.io.tables.times import around_departure, window_choices
from drivelike.problem.vehicles import Break, Vehicle

log = logging.getLogger(__name__)

_YES = "yes", "y", "true", "1", "x", "open"
_NO = *NOTHING, "no", "n", "false", "0"
_USUAL_BREAK = (3 * 3600, 6 * 3600)
"""After the shift's start, for a break without a window."""


def read_vehicle_rules(table: Table, days: Floats) -> list[dict[str, Any]]:
    """For each row, the fields of `Vehicle` that it gives."""
    if {"mi", "mile", "miles"} & set(words_in(header := table.headers.get("max_km", ""))):
        raise InputError(f"{table.name}: column {header!r} is in miles; give kilometres, as 'max_km'")
    numeric = {
        "trips": _counts(table, "trips"),
        "max_stops": _counts(table, "max_stops"),
        "max_km": numbers(table, "max_km"),
        "max_hours": _seconds(table, "max_hours", "hours") / 3600,
    }
    for column, limits in numeric.items():
        table.reject(limits <= 0, column, "leaves it nothing to do; correct it, or leave it blank")
    numeric["reload_seconds"] = _seconds(table, "reload_minutes", "minutes")
    is_open = _open_ends(table)
    places = {f"{end}_place": _places(table, end) for end in ("start", "end")}
    table.reject(
        is_open & ~np.isnan(places["end_place"][:, 0]), "open_end", "contradicts its end's place; remove one"
    )
    found: list[dict[str, Any]] = []
    for row, (skills, breaks) in enumerate(zip(skills_in(table), _breaks(table, days), strict=True)):
        given: dict[str, Any] = {name: own.item(row) for name, own in numeric.items() if not isnan(own[row])}
        given |= {name: tuple(own[row].tolist()) for name, own in places.items() if not isnan(own[row, 0])}
        given["trips"] = int(given.get("trips", 1))
        found.append(given | {"skills": skills or frozenset(), "breaks": breaks, "returns": not is_open[row]})
    return found


def with_breaks_placed(vehicle: Vehicle) -> Vehicle:
    """Once its start is known: with its breaks on that shift's day, and a window for any that has none."""
    if not vehicle.breaks or isnan(vehicle.start):
        return vehicle
    start = np.array(vehicle.start)
    windows = around_departure(np.array([own.window for own in vehicle.breaks]), start, start)
    windows = np.where(np.isnan(windows), vehicle.start + np.array(_USUAL_BREAK), windows).tolist()
    placed = zip(vehicle.breaks, windows, strict=True)
    return replace(
        vehicle, breaks=[Break(own.seconds, (min(opens, closes), closes)) for own, (opens, closes) in placed]
    )


def _counts(table: Table, column: str) -> Floats:
    counts = numbers(table, column)
    table.reject(counts % 1 > 0, column, "is not a whole number; correct it")
    return counts


def _seconds(table: Table, column: str, usual_unit: str) -> Floats:
    """Bare numbers are in the unit that the header names, or else in the column's usual one."""
    if column not in table:
        return np.full(len(table), nan)
    unit = unit_in(table.headers[column]) or usual_unit
    return durations(replace(table, settings=structs.replace(table.settings, duration_unit=unit)), column)


def _open_ends(table: Table) -> Bools:
    said = table.parsed(
        "open_end", lambda text: 1 if text.lower() in _YES else 0 if text.lower() in _NO else nan
    )
    table.reject(np.isnan(said), "open_end", "is neither yes nor no; correct it")
    return said == 1


def _places(table: Table, end: str) -> Floats:
    headers = {axis: table.headers[f"{end}_{axis}"] for axis in ("lat", "lng") if f"{end}_{axis}" in table}
    if len(headers) == 1:
        raise InputError(
            f"{table.name} has only one of the columns '{end}_lat' and '{end}_lng'; add the other"
        )
    places = coordinates(replace(table, headers=headers))
    is_half = ~np.isnan(places).all(axis=1) & ~on_earth(places)
    table.reject(
        is_half, f"{end}_lat", "is no place with its longitude; give both, or leave both blank for the depot"
    )
    return places


def _breaks(table: Table, days: Floats) -> list[tuple[Break, ...]]:
    """One of that length in each window that the row lists. Without a window, it is NaN."""
    is_list = table.parsed("break_minutes", lambda text: bool(re.search(r"\d ?[,;/] ?\d\d", text)), bool)
    table.reject(
        is_list, "break_minutes", "looks like several lengths; give one, which holds for each window"
    )
    lengths = _seconds(table, "break_minutes", "minutes")
    windows = np.full((len(table), 1, 2), nan)
    if "break_window" in table:
        windows = window_choices(table, "break_window", days, None)
    is_given = ~np.isnan(windows).all(axis=2)
    problem = "has no length; add the break's minutes in a column 'break_minutes'"
    table.reject(is_given[:, 0] & np.isnan(lengths), "break_window", problem)
    if ((lengths > 0) & ~is_given[:, 0]).any():
        log.info("%s: a break without a 'break_window' starts 3 to 6 hours into the shift.", table.name)
    is_given[:, 0] = True
    return [
        tuple(Break(length, (opens, closes)) for opens, closes in own[given].tolist() if length > 0)
        for length, own, given in zip(lengths.tolist(), windows, is_given, strict=True)
    ]
