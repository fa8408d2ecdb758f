"""The depot, the vehicle and the trips of each route in a table whose stops have their vehicles."""

import datetime
import logging
from collections.abc import Sequence
from math import inf, isnan, nan
from typing import NamedTuple

import numpy as np
import pandas as pd

from drivelike.arrays import Bools, Floats, Ints, Texts
from drivelike.errors import InputError
from drivelike.io.tables.depots import DEPOT_ID, Depots, is_typed
from drivelike.io.tables.loads import capacity_headers, held_against
from drivelike.io.tables.rows import default_departure
from drivelike.io.tables.spelling import EPOCH
from drivelike.io.tables.table import Faults, Table, as_series
from drivelike.io.tables.times import closing_time, over_midnight
from drivelike.io.tables.vehicles import Roster, given_capacity, read_capacities
from drivelike.io.tables.visits import Groups
from drivelike.problem.day import NO_DEPOT, Day, Depot, Reload, Vehicle
from drivelike.problem.history import same_place

log = logging.getLogger(__name__)

_CLUES = ["lat", "lng", "sequence", "arrival", "departure", "opens", "closes", "service"]


class _Row(NamedTuple):
    """A depot's."""

    position: int
    stop: str
    is_return: bool
    lat: float
    lng: float
    sequence: float
    arrival: float
    departure: float
    opens: float
    closes: float
    service: float


def route_days(table: Table, rows: pd.DataFrame, depots: Depots, roster: Roster, faults: Faults) -> list[Day]:
    """A day without jobs for each route. Numbers the rows' `route` by them, and sets their `trip`."""
    placed = np.flatnonzero(rows["route"] >= 0)
    if not len(placed):
        return []
    routes = Groups(rows["route"].to_numpy()[placed])
    rows.loc[rows["route"] >= 0, "route"] = routes.of_row
    members = np.split(
        placed[np.argsort(routes.of_row, kind="stable")], np.cumsum(np.bincount(routes.of_row))[:-1]
    )
    ids, names, depot_names, days = (
        rows[own].to_numpy()[placed[routes.first_rows]] for own in ("id", "vehicle", "depot", "day")
    )
    drivers, headers = routes.reduce(np.maximum, table.text("driver")[placed]), capacity_headers(table)
    capacities = routes.reduce(np.fmax, read_capacities(table, faults)[placed])
    shifts = routes.reduce(np.fmax, rows[["shift_start", "shift_end"]].to_numpy()[placed]).tolist()
    cells, stops, returns = rows[_CLUES].to_numpy(), rows["stop"].to_numpy(), is_typed(table)
    is_depot, trips, reasons = (rows[own].to_numpy(copy=True) for own in ("is_depot", "trip", "fault"))
    default, found = default_departure(table), []

    for number, own in enumerate(members):
        date = None if isnan(days[number]) else EPOCH + datetime.timedelta(days[number])
        calls = [
            _Row(row, stops[row], returns[row], *cells[row].tolist()) for row in own[is_depot[own]].tolist()
        ]
        calls.sort(
            key=lambda call: np.nan_to_num(
                [isnan(call.lat), isnan(call.departure), call.sequence, call.arrival], nan=inf
            ).tolist()
        )
        depot = _depot(calls, depots, depot_names[number], cells[own, :2])
        for call in calls:
            if not same_place(depot, Depot(call.lat, call.lng)):
                is_depot[call.position] = False
                reasons[call.position] = "is a second depot; to end there, make it a stop and pin it last"
        calls = [call for call in calls if is_depot[call.position]]
        turns = _turns(cells[own, 2], cells[own, 3])
        reloads, trips[own] = _trips(calls, own, turns, is_depot[own], stops[own])
        calls = [call for call in calls if trips[call.position] == 1] or calls

        name = names[number] or ids[number]
        listed = (
            roster.named(name, date)
            or roster.named(ids[number], date)
            or _unlisted(roster, name, date, capacities[number])
        )
        start, end = shifts[number]
        departure = _departure(
            calls[:1], cells[own, 4], turns[np.isin(own, [call.position for call in calls[:1]])], turns
        )
        options = (departure, start, listed.start, default, *(call.opens for call in calls))
        capacity = given_capacity(headers, capacities[number])
        vehicle = Vehicle(
            name,
            held_against(capacity, headers, table) if capacity else roster.capacity_for(listed, table),
            start=(leaves := next((time for time in options if not isnan(time)), nan)),
            end=closing_time([listed.end if isnan(end) else end, *(call.closes for call in calls)], leaves),
            driver=drivers[number] or listed.driver,
            may_leave_later=isnan(departure)
            and listed.may_leave_later
            and not (isnan(start) and isnan(listed.start)),
            route_id=ids[number],
            reloads=tuple(Reload(np.nan_to_num(call.service), _leaves(call, leaves)) for call in reloads),
        )
        found.append(Day(depot, (), [vehicle], date, faults=("it has no depot",) * (depot.id == NO_DEPOT)))
    rows["is_depot"], rows["trip"], rows["fault"] = is_depot, trips, as_series(reasons)
    if reloading := [day for day in found if day.vehicles[0].reloads]:
        log.info(
            "%s: %d routes pass the depot, and so have several trips, such as %s.",
            table.name,
            len(reloading),
            reloading[0].key,
        )
    return found


def _depot(calls: Sequence[_Row], depots: Depots, name: str, stops: Floats) -> Depot:
    if calls and not isnan(calls[0].lat):
        return Depot(calls[0].lat, calls[0].lng, name, calls[0].stop or DEPOT_ID)
    depot = depots.named(name, stops)._replace(name=name)
    return depot._replace(id=calls[0].stop or DEPOT_ID) if calls else depot


def _turns(sequence: Floats, arrivals: Floats) -> Floats:
    """What gives a route's rows their order: the sequence, unless stamps are far more complete."""
    return sequence if is_numbered(sequence, arrivals) else over_midnight(arrivals)


def is_numbered(sequence: Floats, arrivals: Floats) -> bool:
    return bool(np.count_nonzero(~np.isnan(sequence)) >= np.count_nonzero(~np.isnan(arrivals)) / 2)


def _trips(
    calls: Sequence[_Row], rows: Ints, turns: Floats, is_depot: Bools, ids: Texts
) -> tuple[list[_Row], Ints | int]:
    """The depot rows that lie between a route's stops, and each row's trip.

    Without a sequence or stamps, the order of the rows counts if they start at the depot and then go on from
    it to other stops.
    """
    by_rows = np.isnan(turns).all()
    if len(calls) < 1 + by_rows or is_depot.all() or (by_rows and not is_depot[0]):
        return [], 1
    turns, reloads, stops = rows.astype(float) if by_rows else turns, [], ~is_depot
    trips, last = np.ones(len(rows), np.int64), -inf
    for turn, call in sorted(
        (turns[rows == call.position][0], call)
        for call in calls
        if not isnan(turns[rows == call.position][0])
    ):
        before, after = stops & (turns > last) & (turns < turn), stops & (turns > turn)
        is_unclear = by_rows and (call.is_return or set(ids[after]) <= set(ids[stops & (turns < turn)]))
        if before.any() and after.any() and not is_unclear:
            reloads.append(call)
            trips[after | (rows == call.position)], last = len(reloads) + 1, turn
    return reloads, trips


def _departure(start: Sequence[_Row], departures: Floats, turn: Floats, turns: Floats) -> float:
    """The depot row's, or the one that all rows share: where they differ, they are the stops' own."""
    given = np.unique(departures[~np.isnan(departures)])
    # A depot's only row, or its only time, may be the one for the return.
    outward = start if not (turn > np.fmin.reduce(turns)).any() else ()
    options = [
        *(call.departure for call in start),
        *given[: len(given) == 1],
        *(call.arrival for call in outward),
    ]
    return next((float(time) for time in options if not isnan(time)), nan)


def _leaves(reload: _Row, first_departure: float) -> float:
    """A departure that only repeats the route's says nothing of this trip."""
    return reload.departure if reload.departure > first_departure else reload.arrival


def _unlisted(roster: Roster, name: str, date: datetime.date | None, capacity: Floats) -> Vehicle:
    if roster.headers and roster.capacity is None and np.isnan(capacity).all():
        raise InputError(
            f"vehicle {name!r} has a route{f' on {date}' if date else ''}, but is not among the vehicles; "
            "add it, or give --capacity for those that are not listed"
        )
    return Vehicle(name, {}, nan)
