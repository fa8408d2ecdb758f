"""The one reader of stops. Orders, stops that have their vehicles, history and plans all become days."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np
import pandas as pd

from drivelike.arrays import UNKNOWN, Bools, Floats
from drivelike.errors import InputError
from drivelike.geography import SAME_PLACE_METRES, metres_apart
from drivelike.io.tables.columns import HISTORY, ORDERS, PLAN, STOPS, Column, has_fleet_layout, plain
from drivelike.io.tables.constraints import Purpose, check_units, check_unread
from drivelike.io.tables.depots import Depots, break_rows, depot_rows, heed_types
from drivelike.io.tables.headers import unread, vocabulary, with_recognised
from drivelike.io.tables.numbers import has_amounts
from drivelike.io.tables.orders import check_orders, depot_days
from drivelike.io.tables.outliers import plausible
from drivelike.io.tables.reading import TableSource, missing_column, read_table
from drivelike.io.tables.routes import check_required_vehicles, route_days
from drivelike.io.tables.rows import read_rows
from drivelike.io.tables.stop_rules import read_stop_rules, settle_windows, with_shipments
from drivelike.io.tables.table import Faults, Table, as_series
from drivelike.io.tables.terms import Basis
from drivelike.io.tables.times import over_midnight
from drivelike.io.tables.timestamps import has_dates
from drivelike.io.tables.timezones import on_even_clocks
from drivelike.io.tables.totals import without_totals
from drivelike.io.tables.vehicles import Roster, log_unheld, read_amounts
from drivelike.io.tables.visits import Fleet, merge_rows
from drivelike.problem.day import Day, check_size
from drivelike.problem.history import Territory
from drivelike.problem.plan import WITHOUT_A_ROUTE
from drivelike.problem.vehicles import NO_DEPOT
from drivelike.settings import Settings

log = logging.getLogger(__name__)

_FAULTS_SHOWN = 10
_OF_ROUTES = ["id", "depot", "vehicle", "day", "departure", "shift_start", "shift_end", "rating"]
_ROUTE_WORDS = vocabulary("route tour trip run round vehicle van truck driver courier")


@dataclass(frozen=True)
class Reading:
    """What is known beside a table."""

    settings: Settings
    territories: Sequence[Territory] = ()
    roster: Roster = field(default_factory=Roster)
    has_matrix: bool = False
    """Whether a table of travel times can stand in for coordinates."""

    @property
    def basis(self) -> Basis:
        roads, overload = self.settings.roads, self.settings.fleet.overload_percent
        times = "a matrix" if self.has_matrix else "a routing server" if roads.osrm or roads.valhalla else ""
        return Basis(times, roads.service_seconds, overload)


@dataclass(frozen=True, eq=False)
class Listing:
    """A table's days, and the way back from them to its rows."""

    table: Table
    days: list[Day]
    """By date, depot and id."""
    rows: pd.DataFrame
    """From `read_rows`, with each row's `route` (its index in `days`, or -1), `trip`, and `job` (or -1)."""
    demands: Floats
    faults: Faults
    basis: Basis = field(default_factory=Basis)

    def log_faults(self) -> None:
        for _, fault in sorted(self.faults.items())[:_FAULTS_SHOWN]:
            log.warning("%s, %s.", self.table.name, fault)
        if len(self.faults) > _FAULTS_SHOWN:
            log.warning("%s: %d rows in all have such a fault.", self.table.name, len(self.faults))


def read_days(source: TableSource, columns: Sequence[Column], reading: Reading) -> Listing:
    """A day for each route, or with the columns of `ORDERS`, for each depot and date."""
    return list_days(open_stops(source, columns, reading), columns, reading)


def list_days(
    table: Table, columns: Sequence[Column], reading: Reading, apart: Bools | None = None
) -> Listing:
    """Turn a table from `open_stops` into days.

    `apart` is given for a plan that is to be changed, and marks rows that must be visits of their own.
    Its stops then ask all that they first did, and are the visits that its sequence shows.
    """
    faults: Faults = {}
    settings, is_replan = reading.settings, apart is not None
    are_orders, roster = columns is ORDERS, reading.roster
    # A mere number of vehicles brings no times of its own, unlike a table of them or the model's.
    rows = read_rows(table, faults, alone=roster.at_every_depot or not (are_orders or roster.by_date))
    if columns is HISTORY:
        _fill_in_places(rows)
    rows["is_depot"] = depot_rows(table, rows, settings, [own.depot for own in reading.territories])
    rows["number"] = table.rows
    rows["fault"] = as_series(np.full(len(table), "", object))
    rows["trip"] = 1
    if is_fleet_plan(table):
        _mark_starts(rows, homes_apart=columns is not PLAN or is_replan)
    if columns is ORDERS or columns is STOPS:
        heed_types(table, rows)
    elif is_replan:
        heed_types(table, rows, "task_type" if "task_type" in table else "type")
    elif (pauses := break_rows(table) & ~rows["is_depot"].to_numpy()).any():
        rows.loc[pauses, "route"] = UNKNOWN
        faults = {row: fault for row, fault in faults.items() if not pauses[row]}
    read_stop_rules(table, rows, faults, columns is HISTORY, is_shared_out=are_orders or is_fleet_plan(table))
    for row in rows.index[rows["is_depot"] & (rows["route"] < 0)]:
        faults.pop(row, None)  # A depot row without a route is there for all of them.
    # A plan that guessed at a load could overload a vehicle, so an order's demand must be readable.
    demands = read_amounts(table, "demand", None if are_orders else faults)
    depots = Depots(rows, settings, reading.territories)
    if are_orders:
        check_orders(table, rows, demands, reading.has_matrix, faults)
        blank_days = depot_days(table, rows, depots, roster)
    else:
        blank_days = route_days(table, rows, depots, roster, faults)
    if not blank_days:
        raise InputError(f"{table.name} holds no stops: {next(iter(faults.values()), 'only the depot')}")
    if columns is not PLAN and all(day.depot.id == NO_DEPOT for day in blank_days):
        raise InputError(
            f"{table.name} does not say where the routes start. Add a row for the depot with 'depot' in a "
            "column 'type', name its id with --depot-id ID, or give its place with --depot LAT,LNG"
        )
    if are_orders or columns is STOPS:
        log_unheld(table, roster, (vehicle for day in blank_days for vehicle in day.vehicles))
    if columns is STOPS:
        check_required_vehicles(table, rows, blank_days, faults)
    if apart is not None:
        rows["turn"] = 2 * rows["sequence"].where(rows["id"] != WITHOUT_A_ROUTE).fillna(-1) + apart
    days = _with_jobs(table, rows, demands, blank_days, reading, locked=not are_orders)
    days = on_even_clocks(table, days, rows, over_midnight)
    days = plausible(table.name, days, reading.territories, bool(reading.basis.times), columns is HISTORY)
    return Listing(table, days, rows, demands, faults, reading.basis)


def _mark_starts(rows: pd.DataFrame, homes_apart: bool) -> None:
    """Take the first line of each of a fleet's routes for the depot's.

    With `homes_apart`, a start at a driver's home is on no route, so it does not become a model's depot.
    """
    is_start = rows["sequence"] == 0
    is_home = is_start & (rows["stop"] == rows["vehicle"] + " start") & homes_apart
    rows["is_depot"] = (rows["is_depot"] | is_start) & ~is_home
    rows.loc[is_home, "route"] = UNKNOWN


def open_stops(source: TableSource, columns: Sequence[Column], reading: Reading, *others: Column) -> Table:
    """The table, with what its headers mean. It may have `others` beside the usual columns."""
    own_measures = reading.roster.load_columns
    table = read_table(source, [*columns, *others, *own_measures], reading.settings.tables, "the stops")
    table, headers = with_recognised(table, columns, columns is HISTORY), list(table.frame.columns)
    if columns is not ORDERS and is_fleet_plan(table):
        table = _as_fleet_plan(table, with_unassigned=columns is PLAN)
    missing = [column for column in ("lat", "lng") if column not in table and "coordinates" not in table]
    if missing and not reading.has_matrix and columns is not PLAN:
        raise missing_column(table.name, headers, missing)
    if "stop_id" not in table:
        if reading.has_matrix:
            raise missing_column(table.name, headers, ["stop_id"])
        log.info(
            "%s has no ids, so its stops go by their places; --column stop_id=HEADER names some.", table.name
        )
    if columns is not PLAN:
        table = without_totals(table, "stop_id")
    if columns is not ORDERS and not table.route_column:
        table = _as_one_route(table)
    if plain(table.headers.get("date", "")) == "day" and not has_dates(table, "date"):
        table = table.without(["date"])  # It holds weekdays.
    has_limits = reading.roster.capacity or reading.roster.headers or table.amounts("capacity")
    if columns is not ORDERS and not has_limits:  # A load in words is then only a remark.
        loads = table.amounts("demand").values()
        table = table.without([own for own in loads if not has_amounts(table, own)])
    if columns is not HISTORY:
        table = with_shipments(table)
    if columns is not PLAN:
        table.log_unused()
        purpose: Purpose = "orders" if columns is ORDERS else "history" if columns is HISTORY else "stops"
        for own in filter(None, (table, reading.roster.table)):
            check_unread(own, purpose, bool(has_limits))
        check_units(table, [*reading.roster.headers.values(), *table.amount_headers("capacity").values()])
    return table


def _as_one_route(table: Table) -> Table:
    """Take the table for one driver's list. It gets a column for its route, so its plan can be read back."""
    may_name_routes = (header.words & _ROUTE_WORDS and len(header.cells) > 1 for header in unread(table))
    if any(may_name_routes) or len(table.distinct("required_vehicle")[1]) > 1:
        raise missing_column(table.name, list(table.frame.columns), ["route_id", "vehicle"])
    log.warning(
        "%s has no column for the route or vehicle, so each day's stops are one route. If there are several, "
        "name the column with --column route_id=HEADER; 'fleet plan' shares stops out.",
        table.name,
    )
    header = "route_id"
    while header in table.frame.columns:
        header += "_"
    return replace(table, frame=table.frame.assign(**{header: "1"})).with_headers(route_id=header)


def is_fleet_plan(table: Table) -> bool:
    return has_fleet_layout(table.frame.columns)


def _as_fleet_plan(table: Table, with_unassigned: bool) -> Table:
    """Read a fleet's plan by its own columns, whatever others it has. Unassigned stops may form a route."""
    ours = {name: name for name in ("date", "vehicle", "sequence", "lat", "arrival")}
    table = table.with_headers(**ours, stop_id="stop", lng="lon")
    if "type" in table:
        table = table.with_headers(task_type=table.headers["type"])  # It still tells pickups.
    table = table.without(["route_id", "type", "departure"])
    if with_unassigned and (unassigned := table.text("vehicle") == "").any():
        cells = table.frame[["vehicle", "sequence"]].astype(object)
        cells.loc[unassigned, "vehicle"] = WITHOUT_A_ROUTE
        cells.loc[unassigned, "sequence"] = table.rows[unassigned] + 1
        return replace(table, frame=table.frame.assign(**cells))
    return table


def _fill_in_places(rows: pd.DataFrame) -> None:
    """A blank place in history is where the same id is on other rows, if ids keep their places."""
    if rows["lat"].hasnans and (blank := rows["lat"].isna() & (rows["stop"] != "")).any():
        by_id = rows[["lat", "lng"]].groupby(rows["stop"])
        low, high = by_id.transform("min").to_numpy(), by_id.transform("max").to_numpy()
        agreed = metres_apart(low, high) <= SAME_PLACE_METRES
        recurs = by_id["lat"].transform("count") > 1
        # Ids that are dealt out anew for each route meet only by chance.
        if rows["stop"][recurs & agreed].nunique() >= rows["stop"][recurs & ~agreed].nunique():
            rows.loc[blank & agreed, ["lat", "lng"]] = low[blank & agreed]


def _with_jobs(
    table: Table, rows: pd.DataFrame, demands: Floats, days: list[Day], reading: Reading, locked: bool
) -> list[Day]:
    """Fill the days with the rows' jobs, and give each row its `job`."""
    served = (~rows["is_depot"] & (rows["route"] >= 0)).to_numpy()
    stops = rows.drop(columns=_OF_ROUTES)[served]
    starts = [[vehicle.start for vehicle in day.vehicles] for day in days]
    routes = stops["route"].to_numpy()
    earliest, latest = (np.array(list(map(extreme, starts)))[routes] for extreme in (min, max))
    settle_windows(stops, earliest, latest)
    measures = list(table.amounts("demand"))
    allowance = 1 + reading.settings.fleet.overload_percent / 100
    fleets = [
        Fleet(day.vehicles, allowance * np.array([own.limits(measures) for own in day.vehicles]))
        for day in days
        if not locked
    ]
    are_orders = not locked or ("turn" in rows and is_fleet_plan(table))
    jobs, visits = merge_rows(table, stops, demands[served], are_orders and not reading.has_matrix, fleets)
    day_of_job = routes[visits.first_rows]
    if locked:
        jobs = replace(jobs, vehicles=np.array([day.vehicles[0].name for day in days], object)[day_of_job])
    firsts = np.searchsorted(day_of_job, np.arange(len(days) + 1))
    job_of_row = np.full(len(rows), UNKNOWN)
    job_of_row[served] = visits.of_row - firsts[routes]
    rows["job"] = job_of_row
    for day, (start, end) in zip(days, pairwise(firsts.tolist()), strict=True):
        day.jobs = jobs[start:end]
    for day in (max(days, key=lambda own: len(own.jobs)), max(days, key=lambda own: len(own.vehicles))):
        check_size(day.key, len(day.jobs), len(day.vehicles))
    return days
