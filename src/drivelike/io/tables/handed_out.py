"""Reading back a plan that is to be changed: each depot's day, with each vehicle's course."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from math import isnan, nan
from typing import Any, TypeVar, cast

import numpy as np
import pandas as pd

from drivelike.arrays import Floats, Ints
from drivelike.errors import InputError
from drivelike.io.tables.columns import PLAN, ROUTE_LAYOUT, plain, plan_headers
from drivelike.io.tables.days import Reading, is_fleet_plan, list_days, open_stops
from drivelike.io.tables.depots import DEPOT_ID, is_typed
from drivelike.io.tables.numbers import numbers
from drivelike.io.tables.reading import TableSource
from drivelike.io.tables.stamps import EPOCH
from drivelike.io.tables.table import Table, as_clock, as_series
from drivelike.io.tables.terms import Basis, VehicleTerms
from drivelike.io.tables.times import first_given
from drivelike.io.tables.timestamps import timestamps
from drivelike.io.tables.vehicles import held_against, read_amounts
from drivelike.problem.day import DAY, Day
from drivelike.problem.history import name_key
from drivelike.problem.jobs import ANY_TIME, Jobs
from drivelike.problem.plan import WITHOUT_A_ROUTE
from drivelike.problem.progress import Course, Placement, Progress, with_reloads
from drivelike.problem.vehicles import Depot, Vehicle

Read = TypeVar("Read")
_KEPT = ["job", "stop", "pickup", "reason"]


@dataclass(eq=False)
class Lane:
    """One vehicle's shift in the plan, or a spare one."""

    vehicle: Vehicle
    """Under the names that the table has for it."""
    course: Course
    rows: Ints
    """Its lines, with those of the depot."""
    bounds: Vehicle
    """What the route's own cells say, which a table of vehicles does not override."""

    def goes_by(self, name: str) -> bool:
        names = self.vehicle.name, self.vehicle.route_id, self.vehicle.driver
        return bool(name) and name_key(name) in map(name_key, names)


@dataclass(eq=False)
class Board:
    """One depot's day. The changes are made to it, one by one."""

    day: Day
    """Its vehicles are not yet the lanes'."""
    lanes: list[Lane]
    rows: pd.DataFrame
    """Its jobs' lines by their positions in the table, each with its `job`, `stop`, `pickup` and `reason`."""
    waiting: Ints
    without: list[str]
    cancelled: list[int] = field(default_factory=list)
    moves: dict[int, Placement] = field(default_factory=dict)
    now: float = nan

    def posed(self) -> tuple[Day, Progress]:
        """For the planner, to which each lane is a vehicle with a name of its own."""
        counts, vehicles = Counter(name_key(own.vehicle.name) for own in self.lanes), dict[str, Vehicle]()
        for vehicle in (own.vehicle for own in self.lanes):
            name = (
                vehicle.route_id if vehicle.route_id and counts[name_key(vehicle.name)] > 1 else vehicle.name
            )
            name += f" (from {as_clock(vehicle.start)[:5]})" * (name in vehicles)
            vehicles[name] = replace(vehicle, name=name, route_id=vehicle.route_id or vehicle.name)
        names, jobs = list(vehicles), self.day.jobs

        def lock(wanted: str) -> str:
            return next(
                (name for name, own in zip(names, self.lanes, strict=True) if own.goes_by(wanted)), wanted
            )

        locks = np.array([own and lock(own) for own in jobs.vehicles], object)
        day = replace(self.day, jobs=replace(jobs, vehicles=locks), vehicles=tuple(vehicles.values()))
        courses = [replace(own.course, is_out=any(map(own.goes_by, self.without))) for own in self.lanes]
        reasons = np.full(len(jobs), "", object)
        reasons[self.rows["job"]] = self.rows["reason"]
        return day, Progress(
            courses, reasons, self.waiting, np.array(self.cancelled, np.int64), self.moves, self.now
        )

    def on_its_clock(self, wall: Floats) -> Floats:
        """Times long before the first departure are those after midnight."""
        first = np.fmin.reduce([own.course.departure for own in self.lanes], initial=nan)
        wall = wall + DAY * (wall < first - DAY / 2)
        return 2 * wall - self.day.clock.local(wall)


class HandedOut:
    """A plan's table. `cancelled` are ids whose rows must not be merged with others."""

    def __init__(self, source: TableSource, reading: Reading, cancelled: Iterable[str]) -> None:
        table = open_stops(source, PLAN, reading)
        self.is_fleet, self.ours = is_fleet_plan(table), plan_headers(list(table.frame.columns))
        if not (self.is_fleet or set(ROUTE_LAYOUT) <= self.ours.keys()):
            raise InputError(
                f"{table.name} is not a plan; give a table that apply, fleet plan or replan wrote"
            )
        self._stated = replace(table, headers=self.ours)
        table, keys = (
            self._as_given(table),
            {name_key(own) for stop in cancelled for own in (stop, *stop.split("@"))},
        )
        self.listing = list_days(
            table, PLAN, reading, table.parsed("stop_id", lambda own: name_key(own) in keys, bool)
        )
        self.basis = self._read(
            "planned_with", Basis.read, int(np.argmax(self._stated.text("planned_with") != ""))
        )
        self.rows = self.listing.rows.assign(
            reason=as_series(self._stated.text("reason")),
            done=self._stated.parsed("done", lambda text: plain(text) not in ("", "no", "false", "0"), bool),
            terms=as_series(self._stated.text("vehicle_rules")),
            confidence=numbers(self._stated, "confidence", {}),
        )
        self.boards = self._boards()

    def _as_given(self, table: Table) -> Table:
        """With the loads that the input had, and a route for the stops that have none."""
        if self.is_fleet:
            is_repeat = len(table.amounts("demand")) > 1 or not (read_amounts(table, "demand", {}) > 0).any()
            own = {"demand": "input_demand"} if is_repeat and "input_demand" in table.frame else {}
            table = table.without(["demand"] * is_repeat)
            return replace(table, headers={**table.headers, **own})
        header, cells = table.headers[table.route_column], table.text(table.route_column)
        is_loose = (cells == "") | (table.text("sequence") == "")
        is_loose &= ~is_typed(table, ["depot"]) | (cells == "")
        return replace(
            table,
            frame=table.frame.assign(
                **{header: table.frame[header].astype(object).mask(is_loose, WITHOUT_A_ROUTE)}
            ),
        )

    def _read(self, column: str, parse: Callable[[str], Read], row: int) -> Read:
        try:
            return parse(self._stated.text(column)[row])
        except (ValueError, TypeError):
            raise self._stated.error(
                row, column, "is not as drivelike wrote it; restore it, or clear the column"
            ) from None

    def _boards(self) -> list[Board]:
        routes, loose = defaultdict(list), []
        for number, rows in self.rows[self.rows["route"] >= 0].groupby("route"):
            day = self.listing.days[cast(int, number)]
            if day.key.id == WITHOUT_A_ROUTE:
                loose.append((day, rows))
                continue
            terms = self._terms(day, rows)
            if place := next((own.depot for _, own in terms if own.depot), None):
                day = replace(day, depot=Depot(*place, day.depot.name, day.depot.id or DEPOT_ID), faults=())
            routes[day.date, day.depot.name, str(day.depot.place.round(4))].append((day, rows, terms))
        boards = list(map(self._board, routes.values()))
        for day, rows in loose:
            homes = [own for own in boards if own.day.key[:2] == day.key[:2]]
            boards += [] if homes else [self._board([(replace(day, jobs=day.jobs[:0]), rows[:0], [])])]
            board = (homes or boards[-1:])[0]
            board.waiting = np.append(board.waiting, take_on(board, day.jobs, rows))
        times = timestamps(self._stated, "as_of").clock
        for board in boards:
            listed = ";".join(set(self._stated.text("without")[board.rows.index]))
            board.without = sorted({own.strip() for own in listed.split(";")} - {""})
            board.now = float(board.on_its_clock(np.fmax.reduce(times[board.rows.index], initial=nan)))
        return sorted(boards, key=lambda own: own.day.key.chronologically())

    def _terms(self, day: Day, rows: pd.DataFrame) -> list[tuple[list[int], VehicleTerms]]:
        """Those of each of a route's shifts, with its trips. A line that was moved by hand is outvoted."""
        trips, vehicle = defaultdict(list), day.vehicles[0]
        for trip, own in rows.groupby("trip")["terms"]:
            trips[Counter(own.tolist()).most_common(1)[0][0]].append(cast(int, trip))
        read, texts = partial(VehicleTerms.read, name=vehicle.name), rows["terms"].tolist()
        return [
            (
                own,
                self._read("vehicle_rules", read, rows.index[texts.index(text)])
                if text
                else VehicleTerms(vehicle),
            )
            for text, own in trips.items()
        ]

    def _board(
        self, routes: Sequence[tuple[Day, pd.DataFrame, list[tuple[list[int], VehicleTerms]]]]
    ) -> Board:
        first, _, terms = routes[0]
        hours = terms[0][1].hours if terms else ANY_TIME
        day = replace(first, jobs=first.jobs[:0], hours=hours, faults=first.faults)
        board = Board(day, [], self.rows[:0][_KEPT], np.arange(0), [])
        for day, rows, terms in routes:
            jobs = take_on(board, day.jobs, rows)
            for trips, own in terms:
                board.lanes.append(self._lane(board, day, own.vehicle, rows[rows["trip"].isin(trips)], jobs))
        board.lanes.sort(key=lambda own: own.rows.min())
        return board

    def _lane(self, board: Board, day: Day, stated: Vehicle, rows: pd.DataFrame, jobs: Ints) -> Lane:
        own, visits = day.vehicles[0], rows[rows["job"] >= 0].sort_values("sequence", kind="stable")
        visits = visits.drop_duplicates("job")
        stops, trips, is_done = jobs[visits["job"]], visits["trip"].to_numpy(), visits["done"].to_numpy()
        capacity = held_against(cast(dict[str, float], stated.capacity), {}, self.listing.table)
        vehicle = replace(
            stated,
            driver=own.driver,
            route_id=own.route_id,
            capacity=capacity,
            trips=max(stated.trips, len(set(trips))),
            reload_seconds=stated.reload_seconds
            or max((reload.service for reload in own.reloads), default=0.0),
            reloads=(),
        )
        starts = self._departures.get((day.key.day, own.route_id), nan) if rows["trip"].min() == 1 else nan
        departure = first_given(starts, *rows["arrival"][rows["is_depot"]], vehicle.start)
        confidence = first_given(rows["confidence"].max())
        course = Course(
            with_reloads(stops, trips),
            departure=departure,
            confidence=None if isnan(confidence) else confidence,
        )
        arrivals = visits["arrival"].to_numpy()[is_done]
        course = course.after(stops[is_done], arrivals + DAY * (arrivals < departure - DAY / 2))
        return Lane(
            vehicle, course, rows.index.to_numpy(), own if not self.is_fleet else Vehicle(own.name, {}, nan)
        )

    @cached_property
    def _departures(self) -> dict[Any, float]:
        """Of the routes that start at a place of their own, whose first lines belong to no day."""
        homes = self.rows[(self.rows["route"] < 0) & (self.rows["sequence"] == 0)]
        ordinals = homes["day"] + EPOCH.toordinal()
        return dict(zip(zip(ordinals, homes["id"], strict=True), homes["arrival"], strict=True))


def take_on(board: Board, jobs: Jobs, rows: pd.DataFrame) -> Ints:
    """Give the board these jobs, with their rows. Returns their indices there."""
    numbers, stops = len(board.day.jobs) + np.arange(len(jobs)), rows[rows["job"] >= 0]
    locks = np.full(len(jobs), "", object)
    np.maximum.at(locks, stops["job"].to_numpy(), stops["lock"].to_numpy())
    board.day = replace(board.day, jobs=Jobs.joined((board.day.jobs, replace(jobs, vehicles=locks))))
    board.rows = pd.concat((board.rows, stops[_KEPT].assign(job=numbers[stops["job"]])))
    return numbers
