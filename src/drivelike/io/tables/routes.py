"""The depot, the vehicle and the trips of each route in a table whose stops have their vehicles."""

import datetime
import logging
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from math import inf, isnan, nan
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

from drivelike.arrays import Bools, Floats, Ints, Texts
from drivelike.errors import InputError
from drivelike.io.tables.depots import DEPOT_ID, Depots, is_typed
from drivelike.io.tables.names import names_in
from drivelike.io.tables.stamps import as_date
from drivelike.io.tables.table import Faults, Table
from drivelike.io.tables.times import closing_time, default_departure, first_given, over_midnight
from drivelike.io.tables.vehicle_rules import with_breaks_placed
from drivelike.io.tables.vehicles import Roster, given_capacity, held_against, read_capacities
from drivelike.io.tables.visits import Groups
from drivelike.problem.day import DAY, Day
from drivelike.problem.history import name_key, same_place
from drivelike.problem.jobs import Jobs
from drivelike.problem.vehicles import NO_DEPOT, Depot, Reload, Vehicle

log = logging.getLogger(__name__)

type _Row = Any
"""One of `read_rows`, with its cells as attributes. Its `Index` is its position."""

_SECOND_DEPOT = "is a second depot; to end there, give it the type 'end'"
_SHIFT_ENDS = ("shift_start", "shift_end")
_UNLISTED = Vehicle("", {}, nan)


def route_days(table: Table, rows: pd.DataFrame, depots: Depots, roster: Roster, faults: Faults) -> list[Day]:
    """A day without jobs for each route. Numbers the rows' `route` by them, and sets their `trip`."""
    placed = np.flatnonzero(rows["route"] >= 0)
    if not len(placed):
        return []
    routes = Groups(rows["route"].to_numpy()[placed])
    numbers = rows["route"].to_numpy(copy=True)
    numbers[placed] = routes.of_row
    rows["route"] = numbers
    shifts = {end: routes.reduce(np.fmax, rows[end].to_numpy()[placed]) for end in _SHIFT_ENDS}
    drivers = routes.reduce(np.maximum, names_in(table, "driver")[placed]) if "driver" in table else ""
    heads = _some(rows, placed[routes.first_rows], "route id vehicle depot day", driver=drivers, **shifts)
    capacities = routes.reduce(np.fmax, read_capacities(table, faults)[placed])
    calls_of, places = _depot_calls(table, rows), rows[["lat", "lng"]].to_numpy()
    sequence, arrivals, departures = (rows[own].to_numpy() for own in ("sequence", "arrival", "departure"))
    # Where a route's rows differ in departure, those are the stops' own.
    earliest, latest = (routes.reduce(how, departures[placed]) for how in (np.fmin, np.fmax))
    shared = np.where(earliest == latest, earliest, nan).tolist()
    ids, is_stop = rows["stop"].to_numpy(), ~rows["is_depot"].to_numpy()
    given = (routes.reduce(np.add, np.isfinite(own[placed]).astype(int)) for own in (sequence, arrivals))
    are_numbered = np.asarray(is_numbered(*given)).tolist()
    trips, turns = np.ones(len(rows), np.int64), sequence.copy()
    usual_start = default_departure(table)
    headers = table.amount_headers("capacity")
    no_jobs = Jobs.of(())
    days: list[Day] = []
    second_depots: list[int] = []

    for head, own, capacity in zip(heads, routes.split(placed), capacities, strict=True):
        depot_calls, date = calls_of[head.route], as_date(head.day)
        depot = _depot(depot_calls, depots, head.depot, places, own)
        calls = [call for call in depot_calls if same_place(depot, Depot(call.lat, call.lng))]
        second_depots += [call.Index for call in depot_calls if call not in calls]
        if not are_numbered[head.route]:
            turns[own] = over_midnight(arrivals[own])
        first_turn = np.fmin.reduce(turns[own])
        reloads: list[_Row] = []
        if len(calls) > 1 or (calls and turns[calls[0].Index] > first_turn):
            reloads, trips[own] = _trips(calls, own, turns[own], is_stop[own], ids[own])
            calls = [call for call in calls if trips[call.Index] == 1] or calls
        departure = shared[head.route]
        if calls:  # A depot's only row, or its only time, may be the one for the return.
            is_return = turns[calls[0].Index] > first_turn
            departure = first_given(calls[0].departure, departure, nan if is_return else calls[0].arrival)
        vehicle = _vehicle(table, roster, head, date, headers, capacity)
        vehicle = _on_duty(vehicle, departure, usual_start, calls)
        if reloads or vehicle.reloads:
            vehicle = replace(vehicle, reloads=tuple(_reload(call, vehicle.start) for call in reloads))
        day = Day(depot, no_jobs, [vehicle], date)
        days.append(day.with_fault("it has no depot") if depot.id == NO_DEPOT else day)

    rows["trip"] = trips
    if second_depots:
        rows.loc[second_depots, ["is_depot", "fault"]] = False, _SECOND_DEPOT
    reloading = [day.key for day in days if day.vehicles[0].reloads]
    if reloading and "route_km" not in table.frame:  # In a plan of ours, that is no news.
        notice = "%s: %d routes pass the depot, and so have several trips, such as %s."
        log.info(notice, table.name, len(reloading), reloading[0])
    return days


def check_required_vehicles(table: Table, rows: pd.DataFrame, days: Sequence[Day], faults: Faults) -> None:
    """A stop stays on its route, so one that asks for another vehicle can only be flagged."""
    for row in np.flatnonzero((rows["lock"] != "") & (rows["route"] >= 0)).tolist():
        vehicle = days[rows["route"].to_numpy()[row]].vehicles[0]
        if name_key(rows["lock"].to_numpy()[row]) not in map(name_key, (vehicle.name, vehicle.driver)):
            faults.setdefault(
                row, table.describe(row, "required_vehicle", f"is not its route's vehicle, {vehicle.name}")
            )


def _some(rows: pd.DataFrame, which: Ints, columns: str, **others: Any) -> Iterable[_Row]:
    """Like `itertuples` over these rows and columns, with `others` beside them, but without a new frame."""
    cells = {"Index": which, **{name: rows[name].to_numpy()[which] for name in columns.split()}, **others}
    values = zip(*(np.broadcast_to(own, len(which)).tolist() for own in cells.values()), strict=True)
    return (SimpleNamespace(**dict(zip(cells, own, strict=True))) for own in values)


def _depot_calls(table: Table, rows: pd.DataFrame) -> dict[int, list[_Row]]:
    """Each route's depot rows, the likeliest to be its start first."""
    calls = np.flatnonzero(rows["is_depot"])
    *turns, departure, lat = (
        rows[own].to_numpy()[calls] for own in ("arrival", "sequence", "departure", "lat")
    )
    calls = calls[np.lexsort((*turns, np.isnan(departure), np.isnan(lat)))]
    by_route: dict[Any, list[_Row]] = defaultdict(list)
    columns = "route stop lat lng arrival departure opens closes service"
    for call in _some(rows, calls, columns, is_return=is_typed(table)[calls]):
        by_route[call.route].append(call)
    return by_route


def _depot(calls: Sequence[_Row], depots: Depots, name: str, places: Floats, rows: Ints) -> Depot:
    """Where the route with these rows starts. `places` are those of all the table's rows."""
    if calls and not isnan(calls[0].lat):
        return Depot(calls[0].lat, calls[0].lng, name, calls[0].stop or DEPOT_ID)
    depot = depots.named(name, places[rows])._replace(name=name)
    return depot._replace(id=calls[0].stop or DEPOT_ID) if calls else depot


def is_numbered(sequences: Ints | np.intp, arrivals: Ints | np.intp) -> Bools | np.bool_:
    """Whether a route with so many sequence numbers and arrivals goes by the former.

    It does, unless stamps are far more complete.
    """
    return 2 * sequences >= arrivals


def _trips(
    calls: Sequence[_Row], rows: Ints, turns: Floats, is_stop: Bools, ids: Texts
) -> tuple[list[_Row], Ints | int]:
    """The depot rows that lie between a route's stops, and each row's trip.

    Without a sequence or stamps, the order of the rows counts if they start at the depot and then go on from
    it to other stops.
    """
    by_rows = np.isnan(turns).all()
    if by_rows and is_stop[0]:
        return [], 1
    turns = rows.astype(float) if by_rows else turns
    call_at = {call.Index: call for call in calls}
    is_call = np.isin(rows, list(call_at))
    reloads, trips, last = [], np.ones(len(rows), np.int64), -inf
    for step in np.flatnonzero(is_call)[np.argsort(turns[is_call], kind="stable")]:
        turn, row = turns[step], rows[step]
        before, after = is_stop & (turns < turn), is_stop & (turns > turn)
        is_unclear = by_rows and (call_at[row].is_return or set(ids[after]) <= set(ids[before]))
        if (turns[before] > last).any() and after.any() and not is_unclear:
            reloads.append(call_at[row])
            trips[(~is_call & (turns > turn)) | (rows == row)], last = len(reloads) + 1, turn
    return reloads, trips


def _vehicle(
    table: Table,
    roster: Roster,
    route: _Row,
    date: datetime.date | None,
    headers: dict[str, str],
    capacities: Floats,
) -> Vehicle:
    """A route's vehicle as its rows have it, or else as the roster does."""
    name = route.vehicle or route.id
    listed = roster.named(name, date) or roster.named(route.id, date)
    given = given_capacity(headers, capacities)
    if not (listed or given) and roster.headers and roster.capacity is None:
        raise InputError(
            f"vehicle {name!r} has a route{f' on {date}' if date else ''}, but is not among the vehicles; "
            "add it, or give --capacity for those that are not listed"
        )
    listed = listed or _UNLISTED
    capacity = held_against(given, headers, table) if given else roster.capacity_for(listed, table)
    shift = first_given(route.shift_start, listed.start), first_given(route.shift_end, listed.end)
    may_leave_later = listed.may_leave_later and not isnan(shift[0])
    return replace(
        listed,
        name=name,
        capacity=capacity,
        start=shift[0],
        end=shift[1],
        route_id=route.id,
        driver=route.driver or listed.driver,
        may_leave_later=may_leave_later,
    )


def _on_duty(vehicle: Vehicle, departure: float, usual: float, calls: Sequence[_Row]) -> Vehicle:
    """Leaving at the route's own `departure` if it has one, and back before the depot closes."""
    start = first_given(departure, vehicle.start, usual, *(call.opens for call in calls))
    if isnan(departure) and not vehicle.start_place:  # Only a stated departure can be before the depot opens.
        start = max([start, *(call.opens for call in calls if call.opens - start < DAY / 2)])
    end = closing_time([vehicle.end, *(call.closes for call in calls)], start)
    is_free = vehicle.may_leave_later and isnan(departure)
    return with_breaks_placed(replace(vehicle, start=start, end=end, may_leave_later=is_free))


def _reload(call: _Row, first_departure: float) -> Reload:
    """A departure that only repeats the route's says nothing of this trip."""
    leaves = call.departure if call.departure > first_departure else call.arrival
    return Reload(first_given(call.service, 0), leaves)
