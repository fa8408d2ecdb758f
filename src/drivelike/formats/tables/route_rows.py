"""What each row of a table of routes says."""

import numpy as np
import pandas as pd

from drivelike.domain.arrays import Floats, Ints
from drivelike.domain.errors import InputError
from drivelike.domain.route import Rating
from drivelike.formats.tables.depots import marked_as_depot
from drivelike.formats.tables.durations import durations
from drivelike.formats.tables.headers import plain
from drivelike.formats.tables.moments import Moments, moments
from drivelike.formats.tables.numbers import coordinates, numbers
from drivelike.formats.tables.route_keys import route_keys
from drivelike.formats.tables.spelling import DAY, parse_clock
from drivelike.formats.tables.table import NOTHING, Faults, Table, Texts, as_series
from drivelike.formats.tables.windows import source_of, window_ends, windows

FIRST, LAST = 1, 2
RATINGS: tuple[Rating | None, ...] = (None, "High", "Medium", "Low")
_PINS = {"": 0, "no": 0, "false": 0, "0": 0, "first": FIRST, "start": FIRST, "last": LAST, "end": LAST}
_RATINGS = {(rating or "").lower(): number for number, rating in enumerate(RATINGS)}


def read_rows(table: Table, faults: Faults) -> pd.DataFrame:
    """One row of plain values for each of the table's. Times count from the start of the route's day.

    `route` numbers the routes, and is -1 for a row that belongs to none.
    """
    times = _times(table, faults)
    rows = route_keys(table, times, faults)
    rows[["lat", "lng"]] = places = coordinates(table, faults)
    rows["is_depot"] = marked_as_depot(table, places)
    rows["stop"], rows["zone"] = as_series(table.text("stop_id")), as_series(_optional(table, "zone"))
    for column in ("sequence", "planned_sequence", "confidence"):
        rows[column] = numbers(table, column, faults)
    days = rows["day"].to_numpy()
    rows["departure"], rows["arrival"] = times["departure"].since(days), times["arrival"].since(days)
    rows[["window_start", "window_end"]] = windows(table, times, days, faults)
    rows["service"] = read_service(table, rows["route"].to_numpy(), faults)
    rows["pin"] = _choices(table, "pin", _PINS, "is no pin; write first or last, or leave it blank", faults)
    problem = "is no rating; write High, Medium or Low, or rename the column"
    rows["rating"] = _choices(table, "rating", _RATINGS, problem, faults)
    return rows


def read_service(table: Table, routes: Ints, faults: Faults | None) -> Floats:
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


def _times(table: Table, faults: Faults) -> dict[str, Moments]:
    times = {column: moments(table, column, faults) for column in ("departure", "arrival")}
    times |= window_ends(table, faults)
    in_utc = [column for column, moment in times.items() if moment.in_utc.any()]
    local = any((~np.isnan(moment.clock) & ~moment.in_utc).any() for moment in times.values())
    if in_utc and (local or table.settings.departure):
        column = source_of(table, in_utc[0])
        problem = 'is in UTC, and other times are not; set tables.timezone, such as to "Europe/Paris"'
        raise table.error(int(times[in_utc[0]].in_utc.argmax()), column, problem)
    return times


def _choices(table: Table, column: str, meanings: dict[str, int], problem: str, faults: Faults) -> Floats:
    codes, texts = table.distinct(column)
    words = ["" if text.lower() in NOTHING else plain(text) for text in texts]
    values = np.array([meanings.get(word, np.nan) for word in words])[codes]
    table.reject(np.isnan(values), column, problem, faults)
    return np.nan_to_num(values)


def _optional(table: Table, column: str) -> Texts:
    codes, texts = table.distinct(column)
    return np.array(["" if text.lower() in NOTHING - {"na"} else text for text in texts], dtype=object)[codes]
