"""The dispatcher's changes to a plan, from the words and tables in which they are given."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from difflib import get_close_matches
from itertools import groupby
from math import inf, isnan, nan
from typing import NamedTuple

import numpy as np
import pandas as pd
from msgspec import structs

from drivelike.arrays import UNKNOWN, Ints
from drivelike.errors import InputError
from drivelike.geography import SAME_PLACE_METRES, metres_apart, nearest
from drivelike.io.tables.columns import ORDERS, ROUTE_ID, VEHICLE, Column, load_unit_in
from drivelike.io.tables.days import Listing, Reading, list_days, open_stops
from drivelike.io.tables.depots import DEPOT_ID
from drivelike.io.tables.handed_out import Board, HandedOut, Lane, take_on
from drivelike.io.tables.names import names_in
from drivelike.io.tables.reading import TableSource
from drivelike.io.tables.table import Table, as_series
from drivelike.io.tables.terms import VehicleTerms
from drivelike.io.tables.times import default_departure, first_given
from drivelike.io.tables.vehicle_rules import with_breaks_placed
from drivelike.io.tables.vehicles import Listed, Roster
from drivelike.problem.history import in_counting_order, name_key
from drivelike.problem.jobs import Jobs
from drivelike.problem.progress import Course, Placement
from drivelike.problem.vehicles import Vehicle

log = logging.getLogger(__name__)

_ROUTE = Column(
    "wanted_route", tuple(name for own in (ROUTE_ID, VEHICLE) for name in (own.name, *own.aliases))
)


class Move(NamedTuple):
    """Put a stop on a vehicle, even if a rule is then broken."""

    stop: str
    vehicle: str
    after: str | None = None
    """The stop that it is to follow, or "" to go first. By default it goes where that driver would put it."""


def cancel(boards: Sequence[Board], stop: str) -> None:
    for board, jobs in _found(boards, stop):
        if not (ahead := _unvisited(board, jobs)):
            raise InputError(f"stop {stop!r} has been visited, so it cannot be cancelled")
        board.cancelled += ahead


def take_out(boards: Sequence[Board], vehicle: str) -> None:
    lanes = [(board, lane) for board in boards for lane in board.lanes if lane.goes_by(vehicle)]
    if not lanes and name_key(vehicle) not in (name_key(own) for board in boards for own in board.without):
        raise no_such_vehicle(boards, vehicle)
    for board, lane in lanes:
        is_route = name_key(vehicle) == name_key(lane.vehicle.route_id)
        name = lane.vehicle.route_id if is_route else lane.vehicle.name
        board.without = sorted({*board.without, name}, key=in_counting_order)


def move(boards: Sequence[Board], wish: Move) -> None:
    for board, jobs in _found(boards, wish.stop):
        lanes = [number for number, own in enumerate(board.lanes) if own.goes_by(wish.vehicle)]
        if not lanes:
            raise no_such_vehicle([board], wish.vehicle)
        if any(map(board.lanes[lanes[0]].goes_by, board.without)):
            raise InputError(f"vehicle {wish.vehicle!r} has been taken out, so no stop can be moved to it")
        if not (ahead := [job for job in _unvisited(board, jobs) if job not in board.cancelled]):
            raise InputError(f"stop {wish.stop!r} has been visited or cancelled, so it cannot be moved")
        placement = Placement(lanes[0], None if wish.after is None else UNKNOWN)
        if wish.after:
            before = _jobs_named(board, wish.after)
            places = (Placement(n, job) for n in lanes for job in before if job in board.lanes[n].course.jobs)
            if not (found := next(places, None)) or found.after in ahead:
                raise InputError(f"{wish.after!r} is none of the other stops of {wish.vehicle}")
            placement = found
        board.moves |= dict.fromkeys(ahead, placement)


def no_such_vehicle(boards: Sequence[Board], name: str) -> InputError:
    names = dict.fromkeys(own.vehicle.name for board in boards for own in board.lanes)
    return InputError(f"the plan has no vehicle {name!r}; it has {', '.join(list(names)[:20])}")


def _found(boards: Sequence[Board], stop: str) -> list[tuple[Board, list[int]]]:
    """Each day's jobs with this id. `C17@Van 2` tells apart the stops that share one."""
    found = [(board, jobs) for board in boards if (jobs := _jobs_named(board, stop))]
    if not found:
        ids = {own for board in boards for own in board.rows["stop"]}
        like = "".join(f"; did you mean {own!r}?" for own in get_close_matches(stop, ids, 1, 0.8))
        raise InputError(f"the plan has no stop {stop!r}{like}")
    for date in {board.day.date for board, _ in found}:
        days = [board.day.jobs[np.array(jobs)] for board, jobs in found if board.day.date == date]
        places = np.vstack([own.coordinates[own.partners() == UNKNOWN] for own in days])
        if (metres_apart(places, places[:1]) > SAME_PLACE_METRES).any():
            raise InputError(
                f"stops at several places have the id {stop!r}; say whose, as in '{stop}@VEHICLE'"
            )
    return found


def _jobs_named(board: Board, stop: str) -> list[int]:
    keys, jobs = np.array(list(map(name_key, board.rows["stop"])), object), board.rows["job"].to_numpy()
    if (named := jobs[keys == name_key(stop)]).size or "@" not in stop:
        return np.unique(named).tolist()
    stop, _, vehicle = stop.rpartition("@")
    owned = [job for own in board.lanes if own.goes_by(vehicle) for job in own.course.stops]
    return np.intersect1d(jobs[keys == name_key(stop)], owned).astype(int).tolist()


def _unvisited(board: Board, jobs: Sequence[int]) -> list[int]:
    visited = {job for own in board.lanes for job in own.course.behind.tolist()}
    return [job for job in jobs if job not in visited]


def equip(plan: HandedOut, boards: Sequence[Board], roster: Roster) -> None:
    """Give the listed vehicles their new rules. Those that the plan lacks stand by at their depots."""
    table = plan.listing.table
    for board in boards:
        spare = roster.on(board.day.date)
        for lane in board.lanes:
            shifts = [own for own in spare if _is_listed(lane, own.vehicle.name)]
            listed = min(shifts, key=lambda own: abs(own.vehicle.start - lane.vehicle.start), default=None)
            if listed and len(shifts) > 1:
                spare.remove(listed)
            vehicle = _renewed(lane, listed.vehicle, roster, table) if listed else lane.vehicle
            if not vehicle.capacity or (not listed and roster.capacity):
                vehicle = replace(vehicle, capacity=roster.capacity_for(Vehicle("", {}), table))
            has_new_rules = str(VehicleTerms(vehicle)) != str(VehicleTerms(lane.vehicle))
            lane.vehicle, lane.course = vehicle, replace(lane.course, has_new_rules=has_new_rules)
    for date, depots in groupby(boards, lambda own: own.day.date):
        homes = list(depots)
        for listed in roster.on(date):
            if not any(_is_listed(lane, listed.vehicle.name) for own in homes for lane in own.lanes):
                _stand_by(listed, homes, roster, table)


def _is_listed(lane: Lane, name: str) -> bool:
    return name_key(name) in map(name_key, (lane.vehicle.name, lane.vehicle.route_id))


def _renewed(lane: Lane, listed: Vehicle, roster: Roster, table: Table) -> Vehicle:
    """What the table of vehicles leaves open stays as it was."""
    old, bounds = lane.vehicle, lane.bounds
    leaves = old if isnan(listed.start) or ("departure" in table and not old.may_leave_later) else listed
    vehicle = replace(
        listed,
        name=old.name,
        route_id=old.route_id,
        driver=listed.driver or old.driver,
        capacity=bounds.capacity or roster.capacity_for(listed, table) or old.capacity,
        start=leaves.start,
        may_leave_later=leaves.may_leave_later,
        end=min(listed.end, bounds.end),
        trips=max(listed.trips, len(bounds.reloads) + 1),
        reload_seconds=listed.reload_seconds or old.reload_seconds,
    )
    return with_breaks_placed(vehicle)


def _stand_by(listed: Listed, boards: Sequence[Board], roster: Roster, table: Table) -> None:
    homes = [own for own in boards if name_key(listed.depot) in map(name_key, own.day.depot[2:])]
    if not (
        homes := homes or ([] if boards[1:] or (listed.depot and boards[0].day.depot.name) else list(boards))
    ):
        if not listed.depot:
            log.warning(
                "Vehicle %s is left idle, as it has no depot; add a column 'depot'.", listed.vehicle.name
            )
        return
    starts = [own.vehicle.start for own in homes[0].lanes]
    start = first_given(listed.vehicle.start, np.fmin.reduce(starts, initial=nan), default_departure(table))
    vehicle = replace(listed.vehicle, start=start, capacity=roster.capacity_for(listed.vehicle, table))
    if not vehicle.capacity and any(own.vehicle.capacity for own in homes[0].lanes):
        raise InputError(
            f"vehicle {vehicle.name} has no capacity; give one in the vehicles' table or with --capacity"
        )
    homes[0].lanes.append(Lane(with_breaks_placed(vehicle), Course(), np.arange(0), Vehicle("", {}, nan)))


def add_orders(plan: HandedOut, boards: Sequence[Board], source: TableSource, reading: Reading) -> Listing:
    """Give each order to its day's board. Their rows are numbered on from the plan's."""
    home, dates = boards[0], {own.day.date for own in boards}
    start = first_given(*(own.vehicle.start for own in home.lanes), 8 * 3600)
    has_limits = any(lane.vehicle.capacity for board in boards for lane in board.lanes)
    table = open_stops(source, ORDERS, replace(reading, roster=Roster(inf if has_limits else None)), _ROUTE)
    if len(dates) > 1 and not ("date" in table or table.settings.date):
        raise InputError(f"the plan has several days; give {table.name} a column 'date', or give --date")
    wishes = np.where(
        (locks := names_in(table, "required_vehicle")) != "", locks, names_in(table, _ROUTE.name)
    )
    # Only the orders are wanted, so any one vehicle and depot will do.
    depot, settings = home.day.depot, reading.settings
    tables = structs.replace(table.settings, depot=None if isnan(depot.lat) else (depot.lat, depot.lng))
    tables = structs.replace(tables, date=tables.date or (None if "date" in table else home.day.date))
    settings = structs.replace(
        settings, tables=tables, fleet=structs.replace(settings.fleet, depot_id=depot.id or DEPOT_ID)
    )
    roster = Roster(inf, {None: {"1": [Listed(Vehicle("1", {}, start))]}}, at_every_depot=True)
    unlocked = replace(table.without(["required_vehicle"]), settings=tables)
    orders = replace(
        list_days(unlocked, ORDERS, replace(reading, settings=settings, roster=roster)), table=table
    )
    orders.log_faults()
    measures = paired_measures(table, plan.listing.table, has_limits)
    rows = orders.rows.assign(lock=as_series(wishes), reason="").set_axis(len(plan.rows) + orders.rows.index)
    for number, day in enumerate(orders.days):
        own, jobs = rows[(rows["route"] == number) & (rows["job"] >= 0)], day.jobs
        jobs = replace(jobs, measures=tuple(measures[name] for name in jobs.measures))
        homes = [board for board in boards if board.day.date == day.date or dates == {None}]
        if not homes:
            raise table.error(own.index[0] - len(plan.rows), "date", "is none of the plan's days")
        takers = _takers(homes, jobs, own, table, len(plan.rows))
        for taker in np.unique(takers).tolist():
            is_taken = takers == taker
            taken = own[is_taken[own["job"]]]
            _refuse_repeats(homes[taker], taken, table, len(plan.rows))
            take_on(homes[taker], jobs[is_taken], taken.assign(job=(np.cumsum(is_taken) - 1)[taken["job"]]))
    return orders


def paired_measures(orders: Table, plan: Table, has_limits: bool) -> dict[str, str]:
    """The plan's name for each measure of the orders' loads."""
    theirs, ours = orders.amount_headers("demand"), plan.amount_headers("demand")
    pairs = dict(
        zip(theirs, ours if len(ours) == len(theirs) == 1 and "" in (*ours, *theirs) else theirs, strict=True)
    )
    if has_limits and (lacking := [ours[own] for own in ours if own not in pairs.values()]):
        raise InputError(
            f"the plan's vehicles have capacities, so {orders.name} needs the column {lacking[0]!r}"
        )
    for their, our in pairs.items():
        if our in ours and len({load_unit_in(theirs[their]), load_unit_in(ours[our])} - {""}) > 1:
            raise InputError(
                f"{orders.name} has {theirs[their]!r} where the plan has {ours[our]!r}; use its unit"
            )
    return pairs


def _takers(boards: Sequence[Board], jobs: Jobs, rows: pd.DataFrame, table: Table, first: int) -> Ints:
    """For each job, the board of its vehicle or its depot, or else that with the nearest stop."""
    metres = np.nan_to_num(
        [nearest(jobs.coordinates, own.day.jobs.coordinates)[1] for own in boards], nan=1e9
    )
    for row, job, lock, depot in rows[["job", "lock", "depot"]].itertuples():
        is_able = [not lock or any(lane.goes_by(lock) for lane in own.lanes) for own in boards]
        if not any(is_able):
            column = "required_vehicle" if table.text("required_vehicle")[row - first] else _ROUTE.name
            raise table.error(row - first, column, f"is unknown: {no_such_vehicle(boards, lock)}")
        is_named = [
            name_key(depot) in ("", name_key(own.day.depot.name)) or not own.day.depot.name for own in boards
        ]
        if not (is_fit := np.logical_and(is_able, is_named)).any():
            raise table.error(row - first, "depot", "is not that of any of the day's routes")
        metres[~is_fit, job] = inf
    partners, takers = jobs.partners(), metres.argmin(axis=0)
    return np.where((partners != UNKNOWN) & ~jobs.pickups, takers[partners], takers)


def _refuse_repeats(board: Board, rows: pd.DataFrame, table: Table, first: int) -> None:
    """The same file added twice must not double its orders."""
    present = board.rows[
        board.rows["job"].isin(set(_unvisited(board, board.rows["job"].tolist())) - {*board.cancelled})
    ]
    known = set(zip(map(name_key, present["stop"]), present["pickup"], strict=True))
    for row, stop, is_pickup in rows[["stop", "pickup"]].itertuples():
        if stop and (name_key(stop), is_pickup) in known:
            remedy = "to change it, cancel it as well; for a second order, give that an id of its own"
            raise table.error(row - first, "stop_id", f"is in the plan already; {remedy}")
