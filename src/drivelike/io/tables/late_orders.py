"""Orders that are added to a plan."""

from collections.abc import Sequence
from dataclasses import replace
from math import inf, isnan

import numpy as np
import pandas as pd
from msgspec import structs

from drivelike.arrays import UNKNOWN, Ints
from drivelike.errors import InputError
from drivelike.geography import nearest
from drivelike.io.tables.boards import Board, no_such_vehicle
from drivelike.io.tables.columns import ORDERS, ROUTE_ID, VEHICLE, Column, load_unit_in
from drivelike.io.tables.days import Listing, Reading, list_days, open_stops
from drivelike.io.tables.depots import DEPOT_ID
from drivelike.io.tables.handed_out import HandedOut
from drivelike.io.tables.names import names_in
from drivelike.io.tables.outliers import plausible
from drivelike.io.tables.reading import TableSource
from drivelike.io.tables.table import Table, as_series
from drivelike.io.tables.times import first_given
from drivelike.io.tables.vehicles import Listed, Roster
from drivelike.problem.history import Territory, name_key
from drivelike.problem.jobs import Jobs
from drivelike.problem.progress import Placement
from drivelike.problem.vehicles import Vehicle

_ROUTE = Column(
    "wanted_route", tuple(name for own in (ROUTE_ID, VEHICLE) for name in (own.name, *own.aliases))
)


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
    # An order near any of the plan's stops is believed, however far it is from the other orders.
    served = Territory(depot, np.vstack([own.day.jobs.coordinates for own in boards]), (), frozenset())
    alone = replace(reading, settings=settings, roster=roster, territories=(*reading.territories, served))
    unlocked = replace(table.without(["required_vehicle"]), settings=tables)
    orders = replace(list_days(unlocked, ORDERS, alone), table=table)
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
            homes[taker].take_on(jobs[is_taken], taken.assign(job=(np.cumsum(is_taken) - 1)[taken["job"]]))
    for board in (own for own in boards if any(line.row >= len(plan.rows) for line in own.lines)):
        (board.day,) = plausible(
            table.name, [board.day], reading.territories, bool(reading.basis.times), False
        )
        _replace_aboard(board, len(plan.rows))
    return orders


def _replace_aboard(board: Board, first: int) -> None:
    """An order that is cancelled and added again has changed. If its goods are aboard, it stays there."""
    jobs, aboard = board.day.jobs, board.posed()[1].aboard(board.day.jobs)
    gone = {
        name_key(own.stop): own.job for own in board.lines if own.job in aboard and own.job in board.cancelled
    }
    for line in (own for own in board.lines if own.row >= first and name_key(own.stop) in gone):
        old, new = gone.pop(name_key(line.stop)), line.job
        lane = board.lanes[aboard[old]]
        needs_more = jobs.pickups[new] or (jobs.demands[new] > jobs.demands[old]).any()
        if not (needs_more or jobs.vehicles[new] or any(map(lane.goes_by, board.without))):
            jobs_now = np.where(lane.course.jobs == old, new, lane.course.jobs)
            lane.course = replace(lane.course, jobs=jobs_now, has_news=True)
            board.moves[new] = Placement(aboard[old])
            board.replaced.append(old)
            board.note(new, "changed", lane, lane)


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
    present, pickups = set(board.still_open(range(len(board.day.jobs)))), board.day.jobs.pickups
    known = {(name_key(own.stop), pickups[own.job]) for own in board.lines if own.job in present}
    for row, stop, is_pickup in rows[["stop", "pickup"]].itertuples():
        if stop and (name_key(stop), is_pickup) in known:
            remedy = "to change it, cancel it as well; for a second order, give that an id of its own"
            raise table.error(row - first, "stop_id", f"is in the plan already; {remedy}")
