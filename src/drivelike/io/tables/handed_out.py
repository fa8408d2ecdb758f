"""Reading back a plan that is to be changed: each depot's day, with each vehicle's course."""

import datetime
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import accumulate
from math import isnan, nan
from typing import Any, NamedTuple, cast

import numpy as np

from drivelike.arrays import Ints
from drivelike.errors import InputError
from drivelike.io.tables.boards import Board, Lane
from drivelike.io.tables.columns import PLAN, ROUTE_LAYOUT, plain, plan_headers
from drivelike.io.tables.days import Reading, is_fleet_plan, list_days, open_stops
from drivelike.io.tables.depots import DEPOT_ID, is_typed
from drivelike.io.tables.numbers import numbers
from drivelike.io.tables.reading import TableSource
from drivelike.io.tables.stamps import EPOCH
from drivelike.io.tables.stated import done_rows
from drivelike.io.tables.table import Table, as_series
from drivelike.io.tables.terms import Basis, VehicleTerms, read_load
from drivelike.io.tables.times import around_departure, first_given
from drivelike.io.tables.timestamps import timestamps
from drivelike.io.tables.totals import without_totals
from drivelike.io.tables.vehicles import held_against, read_amounts
from drivelike.problem.day import DAY, Day
from drivelike.problem.history import name_key
from drivelike.problem.jobs import Jobs
from drivelike.problem.plan import WITHOUT_A_ROUTE
from drivelike.problem.progress import Course, with_reloads
from drivelike.problem.vehicles import Depot, Vehicle

_READ = ("route", "trip", "job", "sequence", "arrival")
_STATED = ("vehicle_rules", "planned_with", "without", "still_aboard", "route_km")
"""The columns that are wanted as the reader of stops made them out, and as the plan's own texts."""


class _Route(NamedTuple):
    day: Day
    rows: Ints
    """In the order of their sequence."""
    shifts: list[tuple[Ints, VehicleTerms]]
    """Each one's rows, and what it was planned under."""


def is_plan(table: Table) -> bool:
    """Whether it has the columns that `apply` or `fleet plan` gives a table."""
    return is_fleet_plan(table) or set(ROUTE_LAYOUT) <= set(table.frame.columns)


class HandedOut:
    """A plan's table, read into `boards`. `cancelled` are ids whose rows must not be merged with others."""

    def __init__(self, source: TableSource, reading: Reading, cancelled: Iterable[str]) -> None:
        table = open_stops(source, PLAN, reading)
        self.is_fleet = is_fleet_plan(table)
        self.added_headers = plan_headers(list(table.frame.columns))
        if not is_plan(table):
            raise InputError(f"{table.name} is not a plan; give one that apply, fleet plan or replan wrote")
        if "route_km" not in self.added_headers and "routekm" in map(plain, table.frame.columns):
            raise InputError(
                f"{table.name} is a plan whose headers have been changed; restore them, as in 'route_km'"
            )
        table = without_totals(table, "stop_id")
        stated = self._stated = replace(table, headers=self.added_headers)
        keys = {name_key(own) for stop in cancelled for own in (stop, stop.rpartition("@")[0])}
        is_cancelled = table.parsed("stop_id", lambda own: name_key(own) in keys - {""}, bool)
        self.listing = list_days(self._as_given(table), PLAN, reading, is_cancelled)
        marks = {name: as_series(stated.text(name)) for name in ("reason", "change")}
        self.rows = self.listing.rows.assign(**marks)
        self._column = {
            **{name: self.rows[name].to_numpy(copy=True) for name in _READ},
            **{name: stated.text(name) for name in _STATED},
            "done": done_rows(stated),
            "confidence": numbers(stated, "confidence", {}),
            "as_of": timestamps(stated, "as_of").clock,
        }
        self.basis = self._read_first("planned_with", Basis.read, np.arange(len(table)))
        self.boards = self._boards()

    def _as_given(self, table: Table) -> Table:
        """The table with the loads that the input had, and a route for the stops that have none."""
        if self.is_fleet:
            is_repeat = len(table.amounts("demand")) > 1 or not (read_amounts(table, "demand", {}) > 0).any()
            if is_repeat and "input_demand" in table.frame:
                return table.without(["demand"]).with_headers(demand="input_demand")
            return table.without(["demand"]) if is_repeat else table
        header = table.headers[table.route_column]
        is_blank = table.text(table.route_column) == ""
        is_loose = is_blank | ((table.text("sequence") == "") & ~is_typed(table, ["depot"]))
        cells = table.frame[header].astype(object).mask(is_loose, WITHOUT_A_ROUTE)
        return replace(table, frame=table.frame.assign(**{header: cells}))

    def _read[Read](self, column: str, parse: Callable[[str], Read], row: int) -> Read:
        try:
            return parse(self._column[column][row])
        except ValueError, TypeError:
            problem = "is not as drivelike wrote it; restore it, or clear the column"
            raise self._stated.error(row, column, problem) from None

    def _read_first[Read](self, column: str, parse: Callable[[str], Read], rows: Ints) -> Read:
        """From the first of these rows that has it filled in."""
        return self._read(column, parse, rows[np.argmax(self._column[column][rows] != "")])

    def _boards(self) -> list[Board]:
        """One for each depot's place and date. Stops without a route wait at a depot of their name."""
        in_turn = np.lexsort((self._column["sequence"], self._column["route"]))
        firsts = np.searchsorted(self._column["route"][in_turn], np.arange(len(self.listing.days)))
        routes = list(map(self._route, self.listing.days, np.split(in_turn, firsts)[1:], strict=True))
        depots: dict[tuple[str, datetime.date | None, str], list[_Route]] = {}
        for route in sorted(routes, key=lambda own: (not own.shifts, own.rows.min())):
            key = *route.day.key[:2], str(route.day.depot.place.round(4))
            if not route.shifts:
                key = next((own for own in depots if own[:2] == key[:2]), key)
            depots.setdefault(key, []).append(route)
        return sorted(map(self._board, depots.values()), key=lambda own: own.day.key.chronologically()[:2])

    def _route(self, day: Day, rows: Ints) -> _Route:
        if day.key.id == WITHOUT_A_ROUTE:
            return _Route(day, rows, [])
        # Where the input has no line for the depot, a reload shows only in the figures.
        turns, km = self._column["sequence"][rows], self._column["route_km"][rows]
        is_reload = (np.diff(turns) == 2) & (km[1:] != km[:-1]) & (self._column["job"][rows] >= 0).all()
        self._column["trip"][rows[1:]] += np.cumsum(is_reload)
        trips, texts = self._column["trip"][rows], self._column["vehicle_rules"][rows]
        vehicle = day.vehicles[0]
        # A line that was moved by hand is outvoted.
        usual = {trip: Counter(texts[trips == trip]).most_common(1)[0][0] for trip in np.unique(trips)}
        read, shifts = partial(VehicleTerms.read, name=vehicle.name), []
        for text in dict.fromkeys(usual.values()):
            own = rows[np.isin(trips, [trip for trip in usual if usual[trip] == text])]
            row = rows[np.argmax(texts == text)]
            shifts.append((own, self._read("vehicle_rules", read, row) if text else VehicleTerms(vehicle)))
        if place := shifts[0][1].depot:
            day = replace(day, depot=Depot(*place, day.depot.name, day.depot.id or DEPOT_ID), faults=())
        return _Route(replace(day, hours=shifts[0][1].hours), rows, shifts)

    def _board(self, routes: Sequence[_Route]) -> Board:
        starts = [terms.vehicle.start for own in routes for _, terms in own.shifts]
        routes = [own._replace(day=_with_windows_settled(own.day, starts)) for own in routes]
        board = Board(replace(routes[0].day, jobs=Jobs.of(())))
        jobs = self._column["job"].copy()
        firsts = accumulate((len(own.day.jobs) for own in routes), initial=0)
        for (day, rows, shifts), first in zip(routes, firsts, strict=False):
            jobs[rows[jobs[rows] >= 0]] += first
            board.lanes += [self._lane(day, terms.vehicle, own, jobs) for own, terms in shifts]
            if not shifts:
                board.waiting += range(first, first + len(day.jobs))
        rows = np.concatenate([own.rows for own in routes])
        stops = rows[jobs[rows] >= 0]
        board.take_on(
            Jobs.joined([own.day.jobs for own in routes]), self.rows.iloc[stops].assign(job=jobs[stops])
        )
        names = (name for cell in set(self._column["without"][rows]) for name in cell.split(";"))
        board.without = sorted(set(map(str.strip, names)) - {""})
        board.now = float(board.on_its_clock(np.fmax.reduce(self._column["as_of"][rows])))
        for lane in board.lanes:
            lane.course = replace(lane.course, is_sent_off=bool(lane.course.departure <= board.now))
        return board

    def _lane(self, day: Day, stated: Vehicle, rows: Ints, jobs: Ints) -> Lane:
        """`stated` has the rules of the shift with these rows. `jobs` has each row's job on the board."""
        own, arrivals, trips = day.vehicles[0], self._column["arrival"], self._column["trip"]
        visits = rows[np.sort(np.unique(jobs[rows], return_index=True)[1])]
        visits = visits[jobs[visits] >= 0]
        reload = stated.reload_seconds or max((call.service for call in own.reloads), default=0.0)
        vehicle = replace(
            stated,
            driver=own.driver,
            route_id=own.route_id,
            capacity=held_against(cast(dict[str, float], stated.capacity), {}, self.listing.table),
            trips=max(stated.trips, len(set(trips[visits]))),
            reload_seconds=reload,
            reloads=(),
        )
        from_home = self._departures.get((day.key.day, own.route_id), nan) if trips[rows[0]] == 1 else nan
        from_depot = arrivals[rows[0]] if jobs[rows[0]] < 0 else nan
        departure = first_given(from_home, from_depot, vehicle.start)
        confidence = np.fmax.reduce(self._column["confidence"][rows])
        course = Course(with_reloads(jobs[visits], trips[visits]), departure=departure)
        course = course if isnan(confidence) else replace(course, confidence=float(confidence))
        made = visits[self._column["done"][visits]]
        course = course.after(jobs[made], arrivals[made] + DAY * (arrivals[made] < departure - DAY / 2))
        course = replace(course, cancelled_load=self._read_first("still_aboard", read_load, rows))
        return Lane(vehicle, course, rows, Vehicle(own.name, {}, nan) if self.is_fleet else own)

    @cached_property
    def _departures(self) -> dict[Any, float]:
        """Of the routes that start at a place of their own, whose first lines belong to no day."""
        homes = self.rows[(self.rows["route"] < 0) & (self.rows["sequence"] == 0)]
        ordinals = homes["day"] + EPOCH.toordinal()
        return dict(zip(zip(ordinals, homes["id"], strict=True), homes["arrival"], strict=True))


def _with_windows_settled(day: Day, starts: Sequence[float]) -> Day:
    """Where no line gives a departure, only the rules can tell that 01:00 lies ahead of a night shift."""
    if not isnan(day.vehicles[0].start) or np.isnan(starts).all():
        return day
    jobs, given = day.jobs, np.where(np.isinf(day.jobs.windows), nan, day.jobs.windows)
    settled = around_departure(given, np.nanmin(starts), np.nanmax(starts))
    delays = np.nan_to_num(np.fmax.reduce(settled - given, axis=1))
    windows = jobs.windows + delays[:, None]
    closures = jobs.closures + delays[:, None, None]
    return replace(day, jobs=replace(jobs, windows=windows, closures=closures))
