"""A plan as a table: the input's rows in driving order, with the plan's columns added."""

from collections.abc import Sequence
from math import isfinite
from typing import Any

import numpy as np
import pandas as pd

from drivelike.domain.arrays import Floats, Ints
from drivelike.domain.plan import Plan
from drivelike.domain.route import NO_DEPOT
from drivelike.formats.tables.headers import plain
from drivelike.formats.tables.routes import RouteTable
from drivelike.formats.tables.spelling import DAY, EPOCH
from drivelike.formats.tables.table import as_clock

ADDED_COLUMNS = ("sequence", "arrival", "lateness_minutes", "confidence", "flag")


def plan_rows(listing: RouteTable, plans: Sequence[Plan]) -> pd.DataFrame:
    """The added columns in driving order, indexed by the position of the input's row.

    `arrival` counts seconds from the start of the route's day, and `route` is its number.
    """
    size = len(listing.table)
    sequence, arrival, lateness, confidence = np.full((4, size), np.nan)
    flags = np.full(size, "", dtype=object)
    for route, plan, rows in zip(listing.routes, plans, _rows_by_route(listing), strict=True):
        stops = listing.stop_of_row[rows].tolist()
        flags[rows] = _flags(plan, stops)
        if plan.stops:
            step_of = {stop: step for step, stop in enumerate(plan.stops)}
            steps = np.array([step_of[stop] for stop in stops])
            sequence[rows] = steps + (route.stops[0] == NO_DEPOT)
            arrival[rows], lateness[rows] = route.departure + plan.arrivals[steps], plan.lateness[steps]
            confidence[rows] = np.nan if plan.confidence is None else plan.confidence
    for row, fault in listing.faults.items():
        flags[row] = "; ".join(filter(None, (fault, flags[row])))
    minutes = np.where(np.isnan(arrival), np.nan, np.ceil(lateness / 6) / 10)
    values = (sequence, arrival.round(), minutes, confidence.round(2), flags)
    added = pd.DataFrame(dict(zip(ADDED_COLUMNS, values, strict=True))).assign(route=listing.route_of_row)
    return added.iloc[np.lexsort((sequence, listing.route_of_row, listing.route_of_row < 0))]


def plan_frame(listing: RouteTable, rows: pd.DataFrame) -> pd.DataFrame:
    frame = set_apart(listing.table.frame.iloc[rows.index], ADDED_COLUMNS)
    added = rows[list(ADDED_COLUMNS)].assign(
        sequence=rows["sequence"].astype("Int64"), arrival=_arrivals(listing, rows)
    )
    return pd.concat((frame, added), axis="columns").reset_index(drop=True)


def set_apart(frame: pd.DataFrame, added: Sequence[str]) -> pd.DataFrame:
    """An input column that has the name of an added one is kept, as `input_sequence` and so on."""
    headers, taken = list(frame.columns), set(map(plain, added))
    for place, header in enumerate(headers):
        while plain(header) in taken or header in headers[:place]:
            header = headers[place] = f"input_{header}"
    return frame.set_axis(headers, axis="columns")


def clock(seconds: float) -> str:
    """The time of day, or blank."""
    return as_clock(round(seconds) % DAY) if isfinite(seconds) else ""


def _rows_by_route(listing: RouteTable) -> list[Ints]:
    order = np.argsort(listing.route_of_row, kind="stable")
    starts = np.searchsorted(listing.route_of_row[order], range(len(listing.routes)))
    return [*np.split(order, starts)[1:]]


def _flags(plan: Plan, stops: list[str]) -> list[str]:
    shared = [*plan.faults, *["ordered in haste, as the time budget had run out"] * plan.hurried]
    own = {**dict.fromkeys(plan.unmeetable, "has a window that no order can meet"), **plan.flags}
    usual = "; ".join(shared)
    return ["; ".join((own[stop], *shared)) if stop in own else usual for stop in stops]


def _arrivals(listing: RouteTable, rows: pd.DataFrame) -> Any:
    """With their dates if every route has one, and as times of day if not."""
    seconds: Floats = rows["arrival"].to_numpy()
    dates = [route.key.date for route in listing.routes if route.key.date]
    if len(dates) < len(listing.routes):
        distinct, which = np.unique(seconds, return_inverse=True)
        return np.array(list(map(clock, distinct.tolist())), dtype=object)[which]
    days = np.array([(date - EPOCH).days for date in dates])[rows["route"].to_numpy()]
    return (days * DAY + seconds).astype("datetime64[s]")
