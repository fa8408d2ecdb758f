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
from drivelike.io.tables.boards import Board, no_such_vehicle, undated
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
    first, dates = len(plan.rows), {own.day.date for own in boards}
    has_limits = any(lane.vehicle.capacity for board in boards for lane in board.lanes)
    table = open_stops(source, ORDERS, replace(reading, roster=Roster(inf if has_limits else None)), _ROUTE)
    if len(dates) > 1 and not ("date" in table or table.settings.date):
        raise undated(table)
    orders = _listed(table, boards, reading)
    orders.log_faults()
    measures = paired_measures(table, plan.listing.table, has_limits)
    locks = names_in(table, "required_vehicle")
    locks = np.where(locks != "", locks, names_in(table, _ROUTE.name))
    rows = orders.rows.assign(lock=as_series(locks), reason="")
    for number, day in enumerate(orders.days):
        own = rows[(rows["route"] == number) & (rows["job"] >= 0)]
        jobs = replace(day.jobs, measures=tuple(measures[name] for name in day.jobs.measures))
        homes = [board for board in boards if board.day.date == day.date or dates == {None}]
        if not homes:
            raise table.error(own.index[0], "date", "is none of the plan's days")
        takers = _takers(homes, jobs, own, table)
        for taker in np.unique(takers).tolist():
            is_taken = takers == taker
            taken = own[is_taken[own["job"]]]
            _refuse_repeats(homes[taker], taken, table)
            renumbered = taken.assign(job=(np.cumsum(is_taken) - 1)[taken["job"]])
            homes[taker].take_on(jobs[is_taken], renumbered.set_axis(first + taken.index))
    for board in boards:
        if any(line.row >= first for line in board.lines):
            has_times = bool(reading.basis.times)
            (board.day,) = plausible(table.name, [board.day], reading.territories, has_times, False)
            _replace_aboard(board, first)
    return orders


def _listed(table: Table, boards: Sequence[Board], reading: Reading) -> Listing:
    """The orders by day. Only their jobs are wanted, so any one vehicle and depot will do."""
    home, settings = boards[0], reading.settings
    depot = home.day.depot
    start = first_given(*(own.vehicle.start for own in home.lanes), 8 * 3600)
    tables = structs.replace(
        table.settings,
        depot=None if isnan(depot.lat) else (depot.lat, depot.lng),
        date=table.settings.date or (None if "date" in table else home.day.date),
    )
    fleet = structs.replace(settings.fleet, depot_id=depot.id or DEPOT_ID)
    # An order near any of the plan's stops is believed, however far it is from the other orders.
    served = Territory(depot, np.vstack([own.day.jobs.coordinates for own in boards]), (), frozenset())
    reading = replace(
        reading,
        settings=structs.replace(settings, tables=tables, fleet=fleet),
        roster=Roster(inf, {None: {"1": [Listed(Vehicle("1", {}, start))]}}, at_every_depot=True),
        territories=(*reading.territories, served),
    )
    unlocked = replace(table.without(["required_vehicle"]), settings=tables)
    return replace(list_days(unlocked, ORDERS, reading), table=table)


def _replace_aboard(board: Board, first: int) -> None:
    """An order that is cancelled and added again has changed. If its goods are aboard, it stays there."""
    added = {name_key(own.stop) for own in board.lines if own.row >= first}
    cancelled = [own for own in board.lines if own.job in board.cancelled and name_key(own.stop) in added]
    if not cancelled:
        return
    day, progress = board.posed()
    jobs, aboard = board.day.jobs, progress.aboard(day.jobs)
    gone = {name_key(own.stop): own.job for own in cancelled if own.job in aboard}
    for line in board.lines:
        if line.row < first or name_key(line.stop) not in gone:
            continue
        old, new = gone.pop(name_key(line.stop)), line.job
        lane = board.lanes[aboard[old]]
        needs_more = jobs.pickups[new] or (jobs.demands[new] > jobs.demands[old]).any()
        if not (needs_more or jobs.vehicles[new] or board.is_out(lane)):
            jobs_now = np.where(lane.course.jobs == old, new, lane.course.jobs)
            lane.course = replace(lane.course, jobs=jobs_now, has_news=True)
            board.moves[new] = Placement(aboard[old])
            board.replaced.append(old)
            board.note(new, "changed", lane, lane)


def paired_measures(orders: Table, plan: Table, has_limits: bool) -> dict[str, str]:
    """The plan's name for each measure of the orders' loads."""
    theirs, ours = orders.amount_headers("demand"), plan.amount_headers("demand")
    pairs = {measure: measure for measure in theirs}
    if len(ours) == len(theirs) == 1 and "" in (*ours, *theirs):  # A lone measure need not have a name.
        pairs = dict(zip(theirs, ours, strict=True))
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


def _takers(boards: Sequence[Board], jobs: Jobs, rows: pd.DataFrame, table: Table) -> Ints:
    """For each job, the board of its vehicle or its depot, or else that with the nearest stop."""
    metres = np.nan_to_num(
        [nearest(jobs.coordinates, own.day.jobs.coordinates)[1] for own in boards], nan=1e9
    )
    for row, job, lock, depot in rows[["job", "lock", "depot"]].itertuples():
        is_able = [not lock or any(lane.goes_by(lock) for lane in own.lanes) for own in boards]
        if not any(is_able):
            column = "required_vehicle" if table.text("required_vehicle")[row] else _ROUTE.name
            raise table.error(row, column, f"is unknown: {no_such_vehicle(boards, lock)}")
        is_named = [
            name_key(depot) in ("", name_key(own.day.depot.name)) or not own.day.depot.name for own in boards
        ]
        if not (is_fit := np.logical_and(is_able, is_named)).any():
            raise table.error(row, "depot", "is not that of any of the day's routes")
        metres[~is_fit, job] = inf
    partners, takers = jobs.partners(), metres.argmin(axis=0)
    return np.where((partners != UNKNOWN) & ~jobs.pickups, takers[partners], takers)


def _refuse_repeats(board: Board, rows: pd.DataFrame, table: Table) -> None:
    """The same file added twice must not double its orders."""
    present = set(board.still_open(range(len(board.day.jobs))))
    pickups = board.day.jobs.pickups
    known = {(name_key(own.stop), pickups[own.job]) for own in board.lines if own.job in present}
    for row, stop, is_pickup in rows[["stop", "pickup"]].itertuples():
        if stop and (name_key(stop), is_pickup) in known:
            remedy = "to change it, cancel it as well; for a second order, give that an id of its own"
            raise table.error(row, "stop_id", f"is in the plan already; {remedy}")
