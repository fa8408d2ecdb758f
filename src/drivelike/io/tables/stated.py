"""Reading back a plan's table, with the figures that it states. None is worked out again."""

import re
from collections import defaultdict
from dataclasses import replace
from itertools import groupby
from math import isnan, nan
from typing import Any

import numpy as np
import pandas as pd

from drivelike.io.tables.columns import FLEET_LAYOUT, PLAN, ROUTE_LAYOUT, is_from_plan
from drivelike.io.tables.days import Listing, Reading, is_fleet_plan, read_days
from drivelike.io.tables.history import past_routes
from drivelike.io.tables.itineraries import Orders, shared_fault, without_fault
from drivelike.io.tables.numbers import numbers
from drivelike.io.tables.reading import TableSource
from drivelike.io.tables.table import Table, as_series
from drivelike.io.tables.timestamps import timestamps
from drivelike.problem.day import DAY, Day
from drivelike.problem.itinerary import Call, Itinerary, range_in_words, rest_in_words, time_of_day
from drivelike.problem.plan import WITHOUT_A_ROUTE
from drivelike.problem.stated import StatedRoute
from drivelike.problem.vehicles import NO_DEPOT

_TIMES = ("arrival", "eta_from", "eta_to", "back", "break_at")
_NUMBERS = (
    "wait_minutes",
    "lateness_minutes",
    "km",
    "route_hours",
    "route_km",
    "confidence",
    "break_minutes",
)
_TEXTS = ("flag", "note", "reason")
_LOADS = re.compile("(plan_)*(load|aboard)")
_HOME_KM = 0.0015
"""A shorter way home is only the rounding of the two figures that it is the difference of."""


def read_plan(source: TableSource, reading: Reading) -> tuple[list[StatedRoute], bool]:
    """The routes in a table that we wrote, and whether they are a fleet's."""
    listing = read_days(source, PLAN, reading)
    return list(map(StatedRoute, past_routes(listing))), is_fleet_plan(listing.table)


def stated_itineraries(listing: Listing) -> list[Itinerary]:
    """Those of a table that was read with the columns of `PLAN`: its routes, then its stops without one."""
    table, ours = listing.table, _our_headers(listing.table)
    headers = list(table.frame.columns)
    hidden = {*ours.values(), *(own for own in headers if _LOADS.match(own) and is_from_plan(own, headers))}
    if is_fleet_plan(table) and len(table.amounts("demand")) > 1:
        hidden.add("demand")  # It repeats the first of the others.
    orders, lines = (
        Orders(listing, hidden),
        _lines(listing, replace(table, headers={**table.headers, **ours})),
    )

    routes, left = defaultdict(list), defaultdict(list)
    line: Any
    for line in lines.sort_values(["trip", "turn"], kind="stable").itertuples():
        if line.route >= 0 and listing.days[line.route].key.id != WITHOUT_A_ROUTE and not isnan(line.turn):
            routes[line.route].append(line)
        elif not line.is_depot:
            left[(line.route, line.job) if line.job >= 0 else line.Index].append(line)
    results = []
    for number, own in sorted(routes.items()):
        # Where the planner added a trip, only the figures show it.
        trips = groupby(own, lambda line: (line.trip, str(line.back), str(line.route_km)))
        results += [
            _trip(listing.days[number], k, list(trip), orders) for k, (_, trip) in enumerate(trips, 1)
        ]
    return results + orders.left_out(
        ([line.Index for line in own], [line.flag for line in own]) for own in left.values()
    )


def _our_headers(table: Table) -> dict[str, str]:
    """The added columns. Some have given way to one of the input's, and then follow it as `plan_km`."""
    headers, is_fleet = list(table.frame.columns), is_fleet_plan(table)
    layout = FLEET_LAYOUT if is_fleet else ROUTE_LAYOUT
    names = (*_TIMES, *_NUMBERS, *_TEXTS, "vehicle") if set(layout) <= set(headers) else ROUTE_LAYOUT
    found = {}
    for name in names:
        pattern = name if name in layout else f"(plan_)*{name}"
        if fitting := [header for header in headers if re.fullmatch(pattern, header)]:
            found[name] = fitting[-1]
    return found


def _lines(listing: Listing, table: Table) -> pd.DataFrame:
    """For each row, where it belongs and what the plan says of it. Times go by the wall clock."""
    rows, days = listing.rows, listing.rows["day"].to_numpy()
    lines = rows[["route", "trip", "job", "is_depot", "closes"]].assign(
        **{name: timestamps(table, name, {}).since(days) for name in _TIMES},
        **{name: numbers(table, name, {}) for name in _NUMBERS},
        flag=as_series(table.text("note" if is_fleet_plan(table) else "flag")),
        reason=as_series(table.text("reason")),
        turn=rows["sequence"] if "sequence" in table else rows["arrival"],
    )
    if "lateness_minutes" not in table:
        lines["lateness_minutes"] = np.ceil((lines["arrival"] - lines["closes"]).clip(lower=0) / 60)
    is_timed = lines["km"].notna() if "km" in table else rows["lat"].notna()
    return lines.assign(is_ordered=is_timed).fillna({"wait_minutes": 0, "lateness_minutes": 0})


def _trip(day: Day, number: int, lines: list[Any], orders: Orders) -> Itinerary:
    fault, vehicle, first, calls = shared_fault([line.flag for line in lines]), day.vehicles[0], lines[0], []
    for step, (_, group) in enumerate(groupby(lines, lambda line: (line.turn, line.job)), 1):
        line, *_ = own = list(group)
        rows, flags = [line.Index for line in own], [without_fault(line.flag, fault) for line in own]
        timing = {
            "arrival": time_of_day(line.arrival),
            "km": line.km,
            "rest": rest_in_words(line.break_at, line.break_minutes),
        }
        if not line.is_depot:
            timing |= {name: getattr(line, name) for name in ("wait_minutes", "lateness_minutes", "reason")}
            turn = int(line.turn) if 0 < line.turn <= len(day.jobs) + number and line.turn % 1 == 0 else step
            eta = range_in_words(line.eta_from, line.eta_to)
            calls.append(orders.call(rows, flags, turn, is_ordered=line.is_ordered, eta=eta, **timing))
        elif step == 1:
            calls.append(Call.at(day.depot)._replace(flag=flags[0], details=orders.details(rows), **timing))

    leaves, back = first.arrival if first.is_depot else _departure(first, vehicle.start), first.back
    if not first.is_depot and day.depot.id != NO_DEPOT:
        calls.insert(0, Call.at(day.depot, leaves)._replace(km=0.0))
    itinerary = Itinerary(
        day.key.of_trip(number),
        calls,
        orders.measures,
        vehicle.name,
        vehicle.driver,
        orders.capacity(vehicle),
        leaves=leaves,
        back=back + DAY * (back < leaves),  # Without dates, the table's clock starts again at midnight.
        hours=first.route_hours,
        km=first.route_km,
        confidence=None if isnan(first.confidence) else first.confidence,
        faults=(fault,) * bool(fault),
    )
    is_open = itinerary.km_home < _HOME_KM or day.depot.id == NO_DEPOT
    return itinerary if is_open else replace(itinerary, home=Call.at(day.depot, back))


def _departure(line: Any, usual: float) -> float:
    """Of a trip without a row for the depot. The hours give it to within 18 seconds."""
    if isnan(leaves := line.back - 3600 * line.route_hours):
        return usual if line.trip == 1 else nan
    return 60.0 * ((leaves + DAY * (leaves < -30) + 19) // 60)
