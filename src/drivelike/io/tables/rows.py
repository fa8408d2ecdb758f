"""What each row of a table of stops says, and to which route it belongs."""

import re
from math import nan

import numpy as np
import pandas as pd

from drivelike.arrays import Bools, Floats, Ints, Texts
from drivelike.errors import InputError
from drivelike.geography import on_earth
from drivelike.io.tables.durations import durations
from drivelike.io.tables.headers import plain
from drivelike.io.tables.numbers import coordinates, numbers
from drivelike.io.tables.spelling import EPOCH, parse_clock
from drivelike.io.tables.table import NOTHING, Faults, Table, as_series
from drivelike.io.tables.times import (
    Timestamps,
    check_one_clock,
    dates,
    day_numbers,
    source_of,
    timestamps,
    window_ends,
    windows,
)
from drivelike.io.tables.vehicles import read_shifts
from drivelike.problem.day import DAY, Pin
from drivelike.problem.history import name_key
from drivelike.problem.route import Rating

ASK_FOR_DATES = "add a column 'date', or give the day with --date 2025-03-17 (tables.date)"
RATINGS: tuple[Rating | None, ...] = (None, "High", "Medium", "Low")
PINS: tuple[Pin, ...] = ("", "first", "last")
ROUTE_COLUMNS = ("route_id", "vehicle", "driver")
"""The first of these that a table has names its routes."""

_PINS = {"": 0, "no": 0, "false": 0, "0": 0, "first": 1, "start": 1, "last": 2, "end": 2}

_RATINGS = {(rating or "").lower(): number for number, rating in enumerate(RATINGS)}

_REST_SECONDS = 8 * 3600
"""A gap this long lies between two days' routes rather than within a night's."""


def read_rows(table: Table, faults: Faults, alone: bool) -> pd.DataFrame:
    """One row of plain values for each of the table's. Times count from the start of the route's day.

    `route` numbers the routes, each of which is a depot, a date and an id, since ids recur. It is -1 for a
    row that belongs to none. `alone` says that no other table gives times.
    """
    times = {column: timestamps(table, column, faults) for column in ("departure", "arrival")}
    times |= window_ends(table, faults)
    times |= {column: timestamps(table, column, faults) for column in ("shift_start", "shift_end")}
    check_one_clock(table, times, alone and not table.settings.departure)
    rows = _route_keys(table, times, faults)
    places = coordinates(table, faults)
    rows[["lat", "lng"]] = np.where(on_earth(places)[:, None], places, nan)
    rows["stop"], rows["zone"] = as_series(table.text("stop_id")), as_series(_optional(table, "zone"))
    for column in ("sequence", "planned_sequence"):
        rows[column] = numbers(table, column, faults)
    days = rows["day"].to_numpy()
    rows["departure"], rows["arrival"] = times["departure"].since(days), times["arrival"].since(days)
    rows[["opens", "closes"]] = windows(table, times, days, faults)
    rows[["shift_start", "shift_end"]] = read_shifts(table, times, days, faults)
    # Where the routes are not known yet, no sum over one can show the unit.
    has_routes = any(column in table for column in ROUTE_COLUMNS)
    rows["service"] = _service(
        table, rows["route"].to_numpy() if has_routes else np.arange(len(table)), faults
    )
    rows["pin"] = _choices(table, "pin", _PINS, "is no pin; write first or last, or leave it blank", faults)
    problem = "is no rating; write High, Medium or Low, or rename the column"
    rows["rating"] = _choices(table, "rating", _RATINGS, problem, faults)
    return rows


def _route_keys(table: Table, times: dict[str, Timestamps], faults: Faults) -> pd.DataFrame:
    """For each row: `id`, `vehicle`, `depot`, `day` and `route`. Orders all have one id."""
    named_by = next((column for column in ROUTE_COLUMNS if column in table), "")
    route_id, depot = table.text(named_by), _usual_spellings(table, "depot")
    unplaced = (route_id == "") & bool(named_by)
    table.reject(unplaced, named_by, "is blank; give every row its route", faults)
    keys = pd.DataFrame({"id": as_series(route_id), "depot": as_series(depot)})
    keys["day"] = _days(table, keys, times, faults)
    keys["depot"] = keys["depot"].where((depot != "") | (not named_by))
    for part, other, column in (("depot", "day", "depot"), ("day", "depot", "date")):
        torn = _fill_in(keys, part, other) & ~unplaced
        others = "routes of this id" if named_by else "other rows"
        table.reject(torn, column, f"is blank, and {others} differ in {column}; fill it in", faults)
        unplaced |= torn
    keys["depot"] = keys["depot"].fillna("")
    vehicle = _usual_spellings(table, "vehicle" if "vehicle" in table else "driver")
    keys["vehicle"] = as_series(vehicle).where(vehicle != "")
    routes = keys.groupby(["day", "depot", "id"], dropna=False)
    keys["vehicle"] = (
        keys["vehicle"].fillna(routes["vehicle"].transform("first")) if (vehicle != "").any() else ""
    )
    # Two vehicles may each have a trip 1. Two drivers of one route, on the other hand, took turns.
    if named_by == "route_id" and (
        "vehicle" in table or re.match("trip|run", plain(table.headers[named_by]))
    ):
        shared = routes["vehicle"].transform("nunique") > 1
        keys.loc[shared, "id"] = keys["vehicle"][shared] + " " + keys["id"][shared]
        routes = keys.groupby(["day", "depot", "id"], dropna=False)
    return keys.assign(vehicle=keys["vehicle"].fillna(""), route=np.where(unplaced, -1, routes.ngroup()))


def _usual_spellings(table: Table, column: str) -> Texts:
    """Each in its commonest spelling, so that a slip in typing does not split a route."""
    codes, names = table.distinct(column)
    rarest_first = sorted(zip(np.bincount(codes).tolist(), names, strict=True))
    usual = {name_key(name): name for _, name in rarest_first}
    return np.array([usual[name_key(name)] for name in names], dtype=object)[codes]


def _fill_in(keys: pd.DataFrame, part: str, other: str) -> Bools:
    """What only some of a route's rows repeat holds for all. Returns the rows that could go two ways."""
    if keys[part].isna().all() or keys[part].notna().all():
        return np.zeros(len(keys), dtype=np.bool_)
    for by in (["id", other], ["id"]):
        values = keys.groupby(by, dropna=False)[part]
        choices = values.transform("nunique")
        keys[part] = keys[part].fillna(values.transform("first").where(choices == 1))
    return (keys[part].isna() & (choices > 1)).to_numpy()


def _days(table: Table, keys: pd.DataFrame, times: dict[str, Timestamps], faults: Faults) -> Floats:
    given = float((table.settings.date - EPOCH).days) if table.settings.date else nan
    if "date" in table or table.settings.date:
        days = day_numbers(dates(table, "date", faults))
        return np.full(len(table), given) if np.isnan(days).all() else days
    driving = [column for column in ("departure", "arrival") if not np.isnan(times[column].days).all()]
    column = max(
        driving or ("window_start", "window_end"),
        key=lambda name: np.count_nonzero(~np.isnan(times[name].days)),
    )
    stamps = times[column]
    rows = keys.assign(day=stamps.days, stamp=stamps.since(0)).dropna().sort_values(["depot", "id", "stamp"])
    same_id = (rows[["depot", "id"]] == rows[["depot", "id"]].shift()).all(axis=1)
    rested = rows["stamp"].diff() > _REST_SECONDS
    if not driving and (torn := rested & same_id & (rows["day"].diff() > 0)).any():
        problem = f"is on a later day than other windows; {ASK_FOR_DATES}"
        raise table.error(torn.index[torn][0], source_of(table, column), problem)
    return rows["day"].where(rested | ~same_id).ffill().reindex(keys.index).to_numpy()


def _service(table: Table, routes: Ints, faults: Faults | None) -> Floats:
    """In seconds. `routes` numbers each row's route."""

    def evident_unit(bare: Floats) -> str | None:
        """Stops take more than 20 seconds, and a route's stops fit in a working day."""
        if 1 <= (typical := np.median(abs(bare[abs(bare) > 0]))) <= 20:
            return "minutes"
        too_many_minutes = pd.Series(bare).groupby(routes).sum().median() * 60 > DAY * 0.6
        return "seconds" if typical > 20 and too_many_minutes else None

    seconds = durations(table, "service_time", faults, evident_unit)
    table.reject(seconds > DAY, "service_time", "is more than a day; check its unit", faults)
    return np.where(seconds > DAY, np.nan, seconds)


def default_departure(table: Table) -> float:
    if np.isinf(clock := parse_clock(table.settings.departure or "")):
        raise InputError(f"the departure {table.settings.departure!r} is no time of day; write it like 08:00")
    return clock


def _choices(table: Table, column: str, meanings: dict[str, int], problem: str, faults: Faults) -> Floats:
    codes, texts = table.distinct(column)
    words = ["" if text.lower() in NOTHING else plain(text) for text in texts]
    values = np.array([meanings.get(word, np.nan) for word in words])[codes]
    table.reject(np.isnan(values), column, problem, faults)
    return np.nan_to_num(values)


def _optional(table: Table, column: str) -> Texts:
    codes, texts = table.distinct(column)
    return np.array(["" if text.lower() in NOTHING - {"na"} else text for text in texts], dtype=object)[codes]
