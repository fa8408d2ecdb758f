"""Reading back a plan's table, with the figures that it states. None is worked out again."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from math import isnan, nan
from typing import Any

import numpy as np
import pandas as pd

from drivelike.arrays import Bools
from drivelike.io.tables.columns import PLAN, plain, plan_headers
from drivelike.io.tables.days import Listing, Reading, is_fleet_plan, read_days
from drivelike.io.tables.depots import DEPOT_ID
from drivelike.io.tables.history import past_routes
from drivelike.io.tables.itineraries import Orders, shared_fault, timing_of, without_fault
from drivelike.io.tables.numbers import numbers
from drivelike.io.tables.reading import TableSource
from drivelike.io.tables.table import Table, as_series
from drivelike.io.tables.terms import Basis, VehicleTerms
from drivelike.io.tables.timestamps import timestamps
from drivelike.problem.day import DAY, Day
from drivelike.problem.history import PastRoute
from drivelike.problem.itinerary import Call, Itinerary
from drivelike.problem.plan import WITHOUT_A_ROUTE
from drivelike.problem.vehicles import NO_DEPOT, Depot, Vehicle
from drivelike.problem.wording import time_of_day
from drivelike.settings import Settings

_TIMES = ("arrival", "eta_from", "eta_to", "back", "break_at", "as_of")
_NUMBERS = (
    "wait_minutes",
    "lateness_minutes",
    "km",
    "route_hours",
    "route_km",
    "confidence",
    "break_minutes",
)
_TEXTS = ("reason", "change", "vehicle_rules")
_HOME_KM = 0.0015
"""A shorter way home is only the rounding of the two figures that it is the difference of."""


def read_plan(source: TableSource, settings: Settings) -> tuple[list[PastRoute], bool]:
    """A plan's routes as if they had been driven, and whether they are a fleet's."""
    listing = read_days(source, PLAN, Reading(settings))
    return past_routes(listing), is_fleet_plan(listing.table)


def stated_itineraries(listing: Listing) -> list[Itinerary]:
    """The itineraries of a table that was read as a `PLAN`: its routes, then its stops without one."""
    stated = _with_our_headers(listing.table)
    hidden = {header for name, header in stated.headers.items() if name != "demand"}
    has_own_demand = len(listing.table.amounts("demand")) <= 1 and (listing.demands > 0).any()
    if is_fleet_plan(stated) and not has_own_demand:
        hidden.add("demand")  # It repeats the first of the others, or there are no loads.
    orders, routes, left = Orders(listing, hidden), defaultdict(list), defaultdict(list)
    line: Any
    for line in _lines(listing, stated).sort_values(["trip", "turn"], kind="stable").itertuples():
        if line.route >= 0 and listing.days[line.route].key.id != WITHOUT_A_ROUTE and not isnan(line.turn):
            routes[line.route].append(line)
        elif not line.is_depot:
            left[(line.route, line.job) if line.job >= 0 else line.Index].append(line)
    results = []
    for number, own in sorted(routes.items()):
        # Where the planner added a trip, only the figures show it.
        # They are compared as text, in which NaN equals NaN.
        by_trip = groupby(own, lambda line: (line.trip, str((line.back, line.route_km))))
        trips = [list(trip) for _, trip in by_trip]
        for turn, trip in enumerate(trips, 1):
            results.append(_trip(listing.days[number], trip, orders, turn, turn == len(trips)))
    return results + orders.left_out(
        ([line.Index for line in own], [line.flag for line in own]) for own in left.values()
    )


def stated_times(table: Table) -> str | None:
    """Where a plan says that its travel times came from: blank for estimates, and None if it does not say."""
    stated = _with_our_headers(table)
    if "planned_with" not in stated and "vehicle_rules" not in stated:
        return None
    with suppress(ValueError, TypeError):
        return Basis.read(max(stated.distinct("planned_with")[1])).times
    return None


def done_rows(stated: Table) -> Bools:
    """The rows that a plan marks as visited."""
    return stated.parsed("done", lambda text: plain(text) not in ("", "no", "false", "0"), bool)


def _with_our_headers(table: Table) -> Table:
    """With the plan's columns alone. One from elsewhere may have no more of them than a sequence."""
    ordering = {name: table.headers[name] for name in ("sequence", "arrival") if name in table}
    return replace(table, headers=ordering | plan_headers(list(table.frame.columns)))


def _lines(listing: Listing, stated: Table) -> pd.DataFrame:
    """For each row, where it belongs and what the plan says of it. Times go by the wall clock."""
    rows = listing.rows
    days = listing.rows["day"].to_numpy()
    is_fleet = is_fleet_plan(stated)
    lines = rows[["route", "trip", "job", "is_depot", "closes", "stop", "lat", "lng"]].assign(
        **{name: timestamps(stated, name, {}).since(days) for name in _TIMES},
        **{name: numbers(stated, name, {}) for name in _NUMBERS},
        **{name: as_series(stated.text(name)) for name in _TEXTS},
        flag=as_series(stated.text("note" if is_fleet else "flag")),
        is_done=done_rows(stated),
        turn=rows["sequence"] if "sequence" in stated else rows["arrival"],
    )
    if "lateness_minutes" not in stated:
        lines["lateness_minutes"] = np.ceil((lines["arrival"] - lines["closes"]).clip(lower=0) / 60)
    if is_fleet:  # After a start from home, nothing else tells a reload from a stop.
        before = lines.groupby("route")["back"].shift()
        lines["is_depot"] |= (lines["km"] == 0) & (lines["back"] > before)
    is_timed = lines["km"].notna() if "km" in stated else rows["lat"].notna()
    return lines.assign(is_ordered=is_timed).fillna({"wait_minutes": 0, "lateness_minutes": 0})


def _trip(day: Day, lines: list[Any], orders: Orders, number: int, is_last: bool) -> Itinerary:
    fault = shared_fault([line.flag for line in lines])
    vehicle = day.vehicles[0]
    first = lines[0]
    rules, depot = _rules(first.vehicle_rules, day)
    calls = []
    for step, (_, group) in enumerate(groupby(lines, lambda line: (line.turn, line.job)), 1):
        own = list(group)
        line = own[0]
        rows = [line.Index for line in own]
        flags = [without_fault(line.flag, fault) for line in own]
        timing = timing_of(line)
        if not line.is_depot:
            turn = int(line.turn) if 0 < line.turn <= len(day.jobs) + number and line.turn % 1 == 0 else step
            state = {name: getattr(line, name) for name in ("is_ordered", "is_done", "change")}
            calls.append(orders.call(rows, flags, turn, **state, **timing))
        elif step == 1:
            start = day.depot if isnan(line.lat) else Depot(line.lat, line.lng, id=line.stop or depot.id)
            calls.append(orders.start(rows, flags, start, **timing))

    leaves = first.arrival if first.is_depot else _departure(first, vehicle.start)
    back = first.back
    if not first.is_depot and depot.id != NO_DEPOT:
        start = (number == 1 and rules.start_place) or depot
        calls.insert(0, Call.at(start, leaves)._replace(km=0.0))
    limits = dict(rules.capacity) if isinstance(rules.capacity, Mapping) else {}
    if len(limits) == len(orders.measures) == 1:  # A fleet's plan calls its only measure `demand`.
        rules = replace(rules, capacity=min(limits.values()))
    itinerary = Itinerary(
        day.key.of_trip(number),
        calls,
        orders.measures,
        vehicle.name,
        vehicle.driver,
        orders.capacity(rules),
        leaves=leaves,
        back=back + DAY * (back < leaves),  # Without dates, the table's clock starts again at midnight.
        hours=first.route_hours,
        km=first.route_km,
        confidence=None if isnan(first.confidence) else first.confidence,
        faults=(fault,) if fault else (),
        trip=number,
        as_of=time_of_day(first.as_of),
    )
    home = (is_last and rules.end_place) or depot
    is_open = itinerary.km_home < _HOME_KM or home.id == NO_DEPOT
    return itinerary if is_open else replace(itinerary, home=Call.at(home, back))


def _rules(text: str, day: Day) -> tuple[Vehicle, Depot]:
    """The vehicle and its depot as the column `vehicle_rules` has them, or else as the other cells do."""
    with suppress(ValueError):
        if text:
            terms = VehicleTerms.read(text, day.vehicles[0].name)
            name = DEPOT_ID if terms.vehicle.start_place else day.depot.id or DEPOT_ID
            return terms.vehicle, Depot(*terms.depot, id=name) if terms.depot else day.depot
    return day.vehicles[0], day.depot


def _departure(line: Any, usual: float) -> float:
    """When a trip without a row for the depot left, to the minute. Its hours give that to within 18 s."""
    if isnan(leaves := line.back - 3600 * line.route_hours):
        return usual if line.trip == 1 else nan
    return 60.0 * ((leaves + DAY * (leaves < -30) + 19) // 60)
