"""What each row of a table of routes says."""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from drivelike.domain.arrays import Bools, Floats
from drivelike.domain.errors import InputError
from drivelike.domain.route import Rating
from drivelike.formats.tables.durations import durations
from drivelike.formats.tables.headers import plain
from drivelike.formats.tables.moments import Moments, moments
from drivelike.formats.tables.numbers import coordinates, numbers
from drivelike.formats.tables.route_keys import route_keys
from drivelike.formats.tables.spelling import DAY, parse_clock
from drivelike.formats.tables.table import NOTHING, Faults, Table, Texts, as_series

_DEPOT_WORDS = frozenset(
    ("depot", "dépôt", "station", "warehouse", "hub", "base", "start", "origin", "end", "return")
)
FIRST, LAST = 1, 2
RATINGS: tuple[Rating | None, ...] = (None, "High", "Medium", "Low")
_PINS = {"": 0, "no": 0, "false": 0, "0": 0, "first": FIRST, "start": FIRST, "last": LAST, "end": LAST}
_RATINGS = {(rating or "").lower(): number for number, rating in enumerate(RATINGS)}
_RANGE = re.compile(r"\s*[–—~]\s*|\s+(?:-|to|until|/)\s+|(?<=[\dmMh])-(?=\d[^-]*$)")


def read_rows(table: Table, faults: Faults) -> pd.DataFrame:
    """One row of plain values for each of the table's. Times count from the start of the route's day.

    `route` numbers the routes, and is -1 for a row that belongs to none.
    """
    times = _times(table, faults)
    rows = route_keys(table, times, faults)
    rows[["lat", "lng"]] = coordinates(table, faults)
    stop, marked = table.text("stop_id"), _is_one_of(table, "type", _DEPOT_WORDS)
    named = _is_one_of(table, "stop_id", ["depot"]) | ((stop == table.text("depot")) & (stop != ""))
    rows["is_depot"] = marked if marked.any() else named
    rows["stop"], rows["zone"] = as_series(stop), as_series(_optional(table, "zone"))
    for column in ("sequence", "planned_sequence", "confidence"):
        rows[column] = numbers(table, column, faults)
    for column, moment in times.items():
        rows[column] = moment.since(rows["day"].to_numpy())
    rows["service"] = durations(
        table, "service_time", faults, lambda bare: _service_unit(bare, rows["route"])
    )
    rows["pin"] = _choices(table, "pin", _PINS, "is no pin; write first or last, or leave it blank", faults)
    problem = "is no rating; write High, Medium or Low, or rename the column"
    rows["rating"] = _choices(table, "rating", _RATINGS, problem, faults)
    _mend_windows(table, rows, faults)
    return rows


def default_departure(table: Table) -> float:
    if np.isinf(clock := parse_clock(table.settings.departure or "")):
        raise InputError(f"the departure {table.settings.departure!r} is no time of day; write it like 08:00")
    return clock


def _times(table: Table, faults: Faults) -> dict[str, Moments]:
    times = {column: moments(table, column, faults) for column in ("departure", "arrival")}
    for side, column in enumerate(("window_start", "window_end")):
        if column in table or "window" not in table:
            times[column] = moments(table, column, faults)
        else:
            times[column] = moments(_end_of_range(table, side), "window", faults)
    in_utc = [column for column, moment in times.items() if moment.in_utc.any()]
    local = any((~np.isnan(moment.clock) & ~moment.in_utc).any() for moment in times.values())
    if in_utc and (local or table.settings.departure):
        column = in_utc[0] if in_utc[0] in table else "window"
        problem = 'is in UTC, and other times are not; set tables.timezone, such as to "Europe/Paris"'
        raise table.error(int(times[in_utc[0]].in_utc.argmax()), column, problem)
    return times


def _end_of_range(table: Table, side: int) -> Table:
    """The table with one end of each '08:00-10:00'. A cell that is no range is left unreadable."""
    codes, texts = table.distinct("window")
    halves = []
    for text in texts:
        ends = ["", ""] if text.lower() in NOTHING else _RANGE.split(text)
        # In '2-4 pm', the 2 does not say which half of the day it is in.
        clear = len(ends) == 2 and ends[0].lower().endswith("m") == ends[1].lower().endswith("m")
        halves.append(ends[side] if clear else f"{text} (a range such as 08:00-10:00 is expected)")
    frame = table.frame.assign(**{table.headers["window"]: as_series(np.array(halves, dtype=object)[codes])})
    return replace(table, frame=frame)


def _mend_windows(table: Table, rows: pd.DataFrame, faults: Faults) -> None:
    opens, closes = rows["window_start"].to_numpy(), rows["window_end"].to_numpy()
    unset = (opens == 0) & (closes == 0)
    overnight = (closes < opens) & ((closes == 0) | (closes + DAY - opens <= DAY / 2))
    backwards = (closes < opens) & ~overnight
    column = "window_end" if "window_end" in table else "window"
    table.reject(backwards, column, "ends before the window starts; correct it", faults)
    rows["window_start"] = np.where(unset | backwards, np.nan, opens)
    rows["window_end"] = np.where(unset | backwards, np.nan, closes + DAY * overnight)


def _service_unit(bare: Floats, routes: "pd.Series[int]") -> str | None:
    """Stops take more than 20 seconds, and a route's stops take less than a day."""
    typical = np.nanmedian(bare[bare > 0])
    if pd.Series(bare).groupby(routes).sum().median() * 60 > DAY * 0.6 and typical > 20:
        return "seconds"
    return "minutes" if 1 <= typical <= 20 else None


def _choices(table: Table, column: str, meanings: dict[str, int], problem: str, faults: Faults) -> Floats:
    codes, texts = table.distinct(column)
    words = ["" if text.lower() in NOTHING else plain(text) for text in texts]
    values = np.array([meanings.get(word, np.nan) for word in words])[codes]
    table.reject(np.isnan(values), column, problem, faults)
    return np.nan_to_num(values)


def _is_one_of(table: Table, column: str, words: Collection[str]) -> Bools:
    codes, texts = table.distinct(column)
    return np.array([text.lower() in words for text in texts])[codes]


def _optional(table: Table, column: str) -> Texts:
    codes, texts = table.distinct(column)
    return np.array(["" if text.lower() in NOTHING - {"na"} else text for text in texts], dtype=object)[codes]
