"""What each row of a table of stops says, and to which route it belongs."""

import re
from math import nan
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from drivelike.arrays import Bools, Floats, Ints, Texts
from drivelike.geography import on_earth
from drivelike.io.tables.columns import plain
from drivelike.io.tables.names import names_in, stop_names
from drivelike.io.tables.numbers import coordinates, durations, numbers
from drivelike.io.tables.table import NOTHING, Faults, Table, as_frame, as_series
from drivelike.io.tables.times import on_one_clock, read_times, shifts, source_of, windows
from drivelike.io.tables.timestamps import Timestamps, day_numbers, default_day
from drivelike.problem.day import DAY
from drivelike.problem.jobs import Pin
from drivelike.problem.route import Rating

_ASK_FOR_DATES = "add a column 'date', or give the day with --date 2025-03-17 (tables.date)"
RATINGS: tuple[Rating | None, ...] = (None, "High", "Medium", "Low")
PINS: tuple[Pin, ...] = ("", "first", "last", "end")
_PINS = {"": 0, "no": 0, "false": 0, "0": 0, "first": 1, "start": 1, "last": 2, "end": 2}
_RATINGS = {(rating or "").lower(): number for number, rating in enumerate(RATINGS)}
_REST_SECONDS = 8 * 3600
"""A gap this long lies between two days' routes rather than within a night's."""


def read_rows(table: Table, faults: Faults, alone: bool) -> pd.DataFrame:
    """One row of plain values for each of the table's. Times count from the start of the route's day.

    `route` numbers the routes, each of which is a depot, a date and an id, since ids recur. It is -1 for a
    row that belongs to none. `alone` says that no other table gives times.
    """
    times = read_times(table, faults, alone and not table.settings.departure)
    rows = _route_keys(table, times, faults)
    routes, days = rows["route"], rows["day"]
    times = on_one_clock(table, times, routes)
    places = coordinates(table, faults)
    places[~on_earth(places)] = nan
    rows["lat"], rows["lng"] = places.T
    rows["stop"] = stop_names(table, places, routes)
    rows["zone"], rows["lock"] = (names_in(table, own) for own in ("zone", "required_vehicle"))
    for column in ("sequence", "planned_sequence"):
        rows[column] = numbers(table, column, faults)
    rows["departure"] = times["departure"].since(days)
    rows["arrival"] = times["arrival"].since(days)
    rows["opens"], rows["closes"] = windows(table, times, days, faults).T
    rows["shift_start"], rows["shift_end"] = shifts(table, times, days, faults).T
    rows["service"] = _service(table, routes, faults)
    rows["pin"] = _choices(table, "pin", _PINS, "is no pin; write first or last, or leave it blank", faults)
    problem = "is no rating; write High, Medium or Low, or rename the column"
    rows["rating"] = _choices(table, "rating", _RATINGS, problem, faults)
    return as_frame(rows)


def _route_keys(table: Table, times: dict[str, Timestamps], faults: Faults) -> dict[str, NDArray[Any]]:
    """For each row: `id`, `vehicle`, `depot`, `day` and `route`. Orders all have one id."""
    named_by = table.route_column
    route_id, depot = names_in(table, named_by), names_in(table, "depot")
    unplaced = (route_id == "") & bool(named_by)
    table.reject(unplaced, named_by, "is blank; give every row its route", faults)
    days = _days(table, route_id, depot, times, faults)
    # A route's rows mostly repeat its keys, so those are settled once for each run of like rows.
    is_new = np.append(True, (days[1:] != days[:-1]) & ~(np.isnan(days[1:]) & np.isnan(days[:-1])))
    for column in {named_by, "depot", "vehicle", "driver", "route_trip"} & table.headers.keys():
        is_new[1:] |= np.diff(table.distinct(column)[0]) != 0
    firsts, run = np.flatnonzero(is_new), np.cumsum(is_new) - 1
    route_id, depot, unplaced = route_id[firsts], depot[firsts], unplaced[firsts]
    depot = np.where((depot != "") | (not named_by), depot, nan)
    keys = as_frame({"id": route_id, "depot": depot, "day": days[firsts]})
    for part, other, column in (("depot", "day", "depot"), ("day", "depot", "date")):
        torn = _fill_in(keys, part, other) & ~unplaced
        others = "routes of this id" if named_by else "other rows"
        table.reject(torn[run], column, f"is blank, and {others} differ in {column}; fill it in", faults)
        unplaced |= torn
    keys["depot"] = keys["depot"].fillna("")
    driven_by = "vehicle" if "vehicle" in table else "driver"
    vehicle = names_in(table, driven_by)[firsts] if named_by == "route_id" else route_id
    keys["vehicle"] = as_series(vehicle).where(vehicle != "")
    routes = keys.groupby(["day", "depot", "id"], dropna=False)
    if 0 < np.count_nonzero(vehicle != "") < len(vehicle):
        keys["vehicle"] = keys["vehicle"].fillna(routes["vehicle"].transform("first"))
    # Two vehicles may each have a trip 1. Two drivers of one route, on the other hand, took turns.
    are_trips = re.match("trip|run", plain(table.headers.get(named_by, "")))
    if named_by == "route_id" and ("vehicle" in table or are_trips):
        shared = routes["vehicle"].transform("nunique") > 1
        keys.loc[shared, "id"] = keys["vehicle"][shared] + " " + keys["id"][shared]
        routes = keys.groupby(["day", "depot", "id"], dropna=False)
    if "route_trip" in table:  # Beside a route's id, it tells the route's trips apart.
        trips = as_series(names_in(table, "route_trip")[firsts]).replace("", None)
        trips = trips.groupby(routes.ngroup()).ffill()
        several = (trips.groupby(routes.ngroup()).transform("nunique") > 1) & trips.notna()
        keys.loc[several, "id"] = keys["id"][several] + " (trip " + trips[several] + ")"
        routes = keys.groupby(["day", "depot", "id"], dropna=False)
    keys = keys.assign(vehicle=keys["vehicle"].fillna(""), route=np.where(unplaced, -1, routes.ngroup()))
    return {str(name): own.to_numpy()[run] for name, own in keys.items()}


def _fill_in(keys: pd.DataFrame, part: str, other: str) -> Bools:
    """What only some of a route's rows repeat holds for all. Returns the rows that could go two ways."""
    if keys[part].isna().all() or keys[part].notna().all():
        return np.zeros(len(keys), dtype=np.bool_)
    for by in (["id", other], ["id"]):
        values = keys.groupby(by, dropna=False)[part]
        choices = values.transform("nunique")
        keys[part] = keys[part].fillna(values.transform("first").where(choices == 1))
    return (keys[part].isna() & (choices > 1)).to_numpy()


def _days(table: Table, ids: Texts, depots: Texts, times: dict[str, Timestamps], faults: Faults) -> Floats:
    if "date" in table or table.settings.date:
        days = day_numbers(table, "date", faults)
        return np.full(len(table), default_day(table)) if np.isnan(days).all() else days
    dated = {column: np.count_nonzero(~np.isnan(own.days)) for column, own in times.items()}
    driving = [column for column in ("departure", "arrival") if dated[column]]
    column = max(driving or ("window_start", "window_end"), key=dated.__getitem__)
    stamps = times[column]
    keys = as_frame({"id": ids, "depot": depots, "day": stamps.days, "stamp": stamps.since(0)})
    rows = keys.dropna().sort_values(["depot", "id", "stamp"])
    same_id = (rows[["depot", "id"]] == rows[["depot", "id"]].shift()).all(axis=1)
    rested = rows["stamp"].diff() > _REST_SECONDS
    if not driving and (torn := rested & same_id & (rows["day"].diff() > 0)).any():
        problem = f"is on a later day than other windows; {_ASK_FOR_DATES}"
        raise table.error(torn.index[torn][0], source_of(table, column), problem)
    return rows["day"].where(rested | ~same_id).ffill().reindex(keys.index).to_numpy()


def _service(table: Table, routes: Ints, faults: Faults | None) -> Floats:
    """Each row's service time, in seconds. `routes` numbers each row's route."""
    if not table.route_column:  # Where the routes are not known yet, no sum over one can show the unit.
        routes = np.arange(len(table))

    def evident_unit(bare: Floats) -> str | None:
        """Stops take more than 20 seconds, and a route's stops fit in a working day."""
        if 1 <= (typical := np.median(abs(bare[abs(bare) > 0]))) <= 20:
            return "minutes"
        too_many_minutes = pd.Series(bare).groupby(routes).sum().median() * 60 > DAY * 0.6
        return "seconds" if typical > 8 * 60 or (typical > 20 and too_many_minutes) else None

    seconds = durations(table, "service_time", faults, evident_unit)
    table.reject(seconds > DAY, "service_time", "is more than a day; check its unit", faults)
    return np.where(seconds > DAY, np.nan, seconds)


def _choices(table: Table, column: str, meanings: dict[str, int], problem: str, faults: Faults) -> Floats:
    known = meanings | dict.fromkeys(NOTHING, meanings[""])
    values = table.parsed(column, lambda text: known.get(text.lower(), meanings.get(plain(text), nan)))
    table.reject(np.isnan(values), column, problem, faults)
    return np.nan_to_num(values)
