"""What a row asks beyond a delivery in one window: skills, priority, a pickup, a shipment, more windows."""

import logging
import re
from math import nan

import numpy as np
import pandas as pd

from drivelike.arrays import Bools, Floats
from drivelike.errors import InputError
from drivelike.io.tables.columns import plain
from drivelike.io.tables.headers import NUMBER, unread, vocabulary
from drivelike.io.tables.names import names_in
from drivelike.io.tables.numbers import numbers
from drivelike.io.tables.stamps import ranges
from drivelike.io.tables.table import NOTHING, Faults, Table, as_series
from drivelike.io.tables.times import around_departure, window_choices
from drivelike.problem.history import name_key
from drivelike.problem.jobs import merged, skill_set

log = logging.getLogger(__name__)

_PICKUP = re.compile("pickup|collect|^pu?$")
_REFERENCE = vocabulary("ref reference order job task booking consignment pair id no number")
_PRIORITIES = {"low": -1, "high": 1, "yes": 1, "y": 1, "true": 1, "x": 1, "urgent": 2}
_PRIORITIES |= dict.fromkeys((*NOTHING, "normal", "medium", "standard", "no", "n", "false"), 0)


def skills_in(table: Table) -> pd.Series[str]:
    """Each row's skills, in order and joined by commas."""

    def listed(text: str) -> str:
        return ",".join(sorted(skill_set(re.sub(r"[\r\n]| [/&+] ", ",", text)) - NOTHING))

    return as_series(table.parsed("skills", listed, object))


def with_shipments(table: Table) -> Table:
    """A reference that joins each pickup to one stop elsewhere is the `shipment`, if the table has none."""
    if "shipment" in table or not (is_pickup := _pickups(table)).any():
        return table
    places = as_series(table.text("lat") + table.text("lng") + table.text("coordinates"))
    for header in (own for own in unread(table) if own.words and own.words <= _REFERENCE):
        linked = table.with_headers(shipment=header.text)
        keys = [table.text("date"), linked.text("shipment")]
        pickups = pd.Series(is_pickup).groupby(keys)
        apart = places.groupby(keys).transform("nunique")
        is_pair = (pickups.transform("size") == 2) & (pickups.transform("sum") == 1) & (apart == 2)
        if (is_pair & (keys[1] != ""))[is_pickup].all():
            return linked
    if not is_pickup.all():
        notice = "%s: its pickups go to the depot. To take one to another stop, give both a 'shipment'."
        log.info(notice, table.name)
    return table


def _pickups(table: Table) -> Bools:
    column = "task_type" if "task_type" in table else "type"
    return table.parsed(column, lambda text: bool(_PICKUP.search(plain(text))), bool)


def read_stop_rules(
    table: Table, rows: pd.DataFrame, faults: Faults, is_past: bool, is_shared_out: bool
) -> None:
    """Gives the rows `skills`, `priority`, `pickup`, `shipment` and `choices` of window. History has few."""
    asking = table.without(["skills", "priority", "shipment"]) if is_past else table
    is_stop = ~rows["is_depot"].to_numpy()
    rows["pickup"] = _pickups(table) & is_stop
    rows["skills"] = skills_in(asking)
    rows["priority"] = _priorities(asking if is_shared_out else asking.without(["priority"]), faults)
    rows["shipment"] = _shipments(asking, rows, faults)
    choices = np.empty(len(rows), object)
    if "window_start" not in table and any(ranges(text)[1:] for text in table.distinct("window")[1]):
        read = window_choices(table, "window", rows["day"].to_numpy(), faults)
        is_given = (~np.isnan(read)).sum(axis=2) > 0
        for row in np.flatnonzero(is_given.sum(axis=1) > 1).tolist():
            choices[row] = read[row, is_given[row]]
        problem = (
            "gives the depot several windows; give its first opening and last closing, and split the shifts"
        )
        table.reject((is_given.sum(axis=1) > 1) & ~is_stop & (not is_past), "window", problem)
    rows["choices"] = as_series(choices)


def _priorities(table: Table, faults: Faults) -> Floats:
    if re.search(r"\d|highest|lowest", table.headers.get("priority", ""), re.IGNORECASE):
        header = table.headers["priority"]
        remedy = "give the most pressing orders the highest number, and call the column 'priority'"
        raise InputError(f"{table.name}: column {header!r} may count the other way round; {remedy}")
    worded = table.parsed("priority", lambda text: _PRIORITIES.get(text.lower(), nan))
    is_number = table.parsed("priority", lambda text: bool(re.fullmatch(NUMBER, text)), bool)
    if is_number.any():
        return np.nan_to_num(numbers(table, "priority", faults))
    table.reject(
        np.isnan(worded), "priority", "is no priority; write a number, or low, normal, high or urgent"
    )
    return worded


def _shipments(table: Table, rows: pd.DataFrame, faults: Faults) -> pd.Series[str]:
    """The names that join a pickup to a dropoff on one day. Any other is just a reference."""
    if not rows["pickup"].any() or "shipment" not in table:
        return as_series(np.full(len(rows), "", object))
    keys = ["" if own.lower() in NOTHING else name_key(own) for own in names_in(table, "shipment")]
    names = as_series(np.array(keys, object)).where(~rows["is_depot"], "")
    kinds = rows["pickup"].groupby([rows["day"].fillna(0), names]).transform("nunique")
    names = names.where(kinds > 1, "")
    if table.route_column:
        together = rows["pickup"].groupby([rows["route"], names]).transform("nunique") > 1
        for row in np.flatnonzero((names != "") & ~together).tolist():
            faults.setdefault(
                row, table.describe(row, "shipment", "has its pickup and its dropoff on different routes")
            )
    return names


def settle_windows(stops: pd.DataFrame, earliest: Floats, latest: Floats) -> None:
    """Puts each row's windows on the day of its vehicles, which leave between these times."""
    spans = around_departure(stops[["opens", "closes"]].to_numpy(), earliest, latest)
    choices = stops["choices"].to_numpy(copy=True)
    for row in np.flatnonzero(pd.notna(choices)).tolist():
        own = around_departure(choices[row], earliest[row], latest[row])
        windows = merged(map(tuple, np.where(np.isnan(own), [-np.inf, np.inf], own).tolist()))
        spans[row] = windows[0][0], windows[-1][1]
        choices[row] = tuple(windows) if windows[1:] else None
    stops["opens"], stops["closes"] = spans.T
    stops["choices"] = as_series(choices).set_axis(stops.index)
