"""A changed plan's lines: the old ones, the added orders in the plan's columns, and each one's new route."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from drivelike.arrays import UNKNOWN, Ints
from drivelike.io.tables.boards import Board, Lane
from drivelike.io.tables.columns import amount_column, plain
from drivelike.io.tables.days import Listing
from drivelike.io.tables.handed_out import HandedOut
from drivelike.io.tables.late_orders import paired_measures
from drivelike.io.tables.numbers import decimal_mark
from drivelike.io.tables.plans import PlanTable
from drivelike.io.tables.table import Table, as_text
from drivelike.io.tables.terms import short_clock
from drivelike.problem.day import Day
from drivelike.problem.plan import WITHOUT_A_ROUTE, Change, DayPlan
from drivelike.problem.progress import Progress

_OF_THE_DAY = ("date", "depot")
_OF_THE_ROUTE = ("route_id", "vehicle", "driver", "route_trip", "departure", "shift_start", "shift_end")
_AS_WRITTEN = ("stop_id", "type", "zone", "pin", "skills", "priority", "shipment", "required_vehicle")


def revised_table(
    plan: HandedOut, orders: Listing | None, posed: Sequence[tuple[Day, Progress]], results: Sequence[DayPlan]
) -> PlanTable:
    """The new plan's table. `posed` and `results` follow the plan's boards."""
    lines, days, plans = _Lines(plan, orders), list[Day](), list[DayPlan]()
    for number, (board, (day, progress), result) in enumerate(zip(plan.boards, posed, results, strict=True)):
        lanes = dict(zip((own.name for own in day.vehicles), board.lanes, strict=True))
        trips = lines.place(number, board, result, lanes)
        lines.lock(board, _new_locks(board, progress, result))
        days.append(replace(day, jobs=replace(day.jobs, trips=trips)))
        routes = tuple(
            replace(own, vehicle=replace(own.vehicle, name=lanes[own.vehicle.name].vehicle.name))
            for own in result.routes
        )
        changes = _all_changes(board, result, trips)
        plans.append(replace(result, routes=routes, without=tuple(board.without), changes=changes))
    return PlanTable(lines.listing(days), plans, plan.is_fleet)


def _all_changes(board: Board, result: DayPlan, trips: Ints) -> tuple[Change, ...]:
    """Those that were made on the board and still hold, and then the planner's."""
    noted = {
        job: own
        for job, own in board.noted.items()
        if trips[job] and (own.kind == "changed" or job not in board.moves)
    }
    told = {*noted, *board.replaced}
    return *noted.values(), *(own for own in result.changes if own.job not in told)


def _new_locks(board: Board, progress: Progress, result: DayPlan) -> dict[int, str]:
    """Goods that are stranded stay locked to their vehicle, in later re-plans too. A move lifts a lock."""
    aboard = progress.aboard(board.day.jobs) if result.unassigned else {}
    stranded = (own.job for own in result.unassigned if own.job in aboard)
    locks = {job: board.lanes[aboard[job]].vehicle.name for job in stranded}
    return locks | {job: "" for job in board.moves if board.day.jobs.vehicles[job]}


class _Lines:
    """The new plan's lines as they are put together: their cells as given, and what those say."""

    def __init__(self, plan: HandedOut, orders: Listing | None) -> None:
        self._plan, table, rows = plan, plan.listing.table, plan.rows
        named_by = table.headers[table.route_column]
        loads = table.amount_headers("demand").values()
        given = {"date", "stop", "lat", "lon", *loads} if plan.is_fleet else {named_by}
        frame = table.frame.drop(columns=list({*plan.added_headers.values()} - given))
        self._frame = frame.astype(object).reset_index(drop=True)
        self._headers = {name: own for name, own in table.headers.items() if own in frame}
        if "task_type" in self._headers:
            self._headers["type"] = self._headers.pop("task_type")
        self._rows = rows.assign(route=UNKNOWN, job=UNKNOWN)
        self._faults = dict(plan.listing.faults)
        self._demands = pd.DataFrame(plan.listing.demands, columns=list(table.amounts("demand")))
        is_for_all = rows["is_depot"] & ((rows["route"] < 0) | (rows["id"] == WITHOUT_A_ROUTE))
        self._is_kept = is_for_all.to_numpy() & (not plan.is_fleet)
        if not plan.is_fleet:
            self._frame[named_by] = self._frame[named_by].replace(WITHOUT_A_ROUTE, None)
        if orders:
            self._append(orders)

    def _append(self, orders: Listing) -> None:
        """Add a line for each order, in the plan's columns and with its decimal mark."""
        table, rows, old = orders.table, orders.rows, self._plan.listing.table
        mark = (old.delimiter and decimal_mark(old)) or "."

        def written(values: Any) -> list[str]:
            return [as_text(own).replace(".", mark) for own in np.asarray(values, float).tolist()]

        cells: dict[str, Any] = {name: table.text(name) for name in _AS_WRITTEN if name in table}
        if "type" in self._headers and "type" not in cells:
            cells["type"] = "stop"
        lat, lng = (written(rows[axis]) for axis in ("lat", "lng"))
        if "lat" in self._headers and self._headers["lat"] != self._headers.get("lng"):
            cells |= {"lat": lat, "lng": lng}
        elif pair := next((name for name in ("coordinates", "lat") if name in self._headers), ""):
            cells[pair] = [f"{a}, {b}" if a else "" for a, b in rows[["lat", "lng"]].map(as_text).to_numpy()]
        if "service_time" in table:
            cells["service_time"] = [own and f"{own} min" for own in written((rows["service"] / 60).round(4))]
        cells |= self._windows(table, rows)
        measures = paired_measures(table, old, has_limits=False)
        loads = pd.DataFrame(orders.demands, columns=list(measures.values()))
        cells |= {amount_column("demand", name): written(loads[name]) for name in measures.values()}
        for name in cells:
            self._headers.setdefault(name, name.rpartition(".")[2])
        spellings = {plain(own): own for own in self._frame.columns if own not in self._headers.values()}
        others = {spellings.get(plain(own), own): table.frame[own].to_numpy() for own in table.unused}
        new = pd.DataFrame(
            others | {self._headers[name]: own for name, own in cells.items()}, rows.index, dtype=object
        )
        self._faults |= {len(self._frame) + row: fault for row, fault in orders.faults.items()}
        self._frame = pd.concat((self._frame, new), ignore_index=True)
        self._rows = pd.concat(
            (self._rows, rows.assign(route=UNKNOWN, job=UNKNOWN, id="")), ignore_index=True
        )
        self._demands = pd.concat((self._demands, loads), ignore_index=True)
        self._is_kept = np.append(self._is_kept, np.zeros(len(new), np.bool_))

    def _windows(self, table: Table, rows: pd.DataFrame) -> dict[str, list[str]]:
        """The orders' windows, in the form that the plan has them."""
        is_blank = rows[["opens", "closes"]].isna().all(axis=1).tolist()
        if all(is_blank):
            return {}
        spans = zip(rows["opens"], rows["closes"], rows["choices"], strict=True)
        choices = [[(opens, closes)] if own is None else own for opens, closes, own in spans]
        if "window_start" in self._headers or "window_end" in self._headers:
            problem = "offers several windows, and the plan's columns hold one; choose one"
            table.reject(rows["choices"].notna().to_numpy(), "window", problem)
            return {
                f"window_{end}": [short_clock(own[0][k]) for own in choices]
                for k, end in enumerate(("start", "end"))
            }
        texts = (
            ", ".join(f"{short_clock(a) or '00:00'}-{short_clock(b) or '23:59'}" for a, b in own)
            for own in choices
        )
        return {"window": ["" if blank else text for blank, text in zip(is_blank, texts, strict=True)]}

    def place(self, number: int, board: Board, result: DayPlan, lanes: Mapping[str, Lane]) -> Ints:
        """Put a board's lines on their routes. Returns a number for each job's trip."""
        trips, counts = np.zeros(len(board.day.jobs), np.int64), Counter[Lane]()
        rows, jobs = np.array([own[:2] for own in board.lines], np.int64).reshape(-1, 2).T
        for trip, route in enumerate(result.routes, 1):
            lane = lanes[route.vehicle.name]
            trips[route.jobs[route.jobs >= 0]] = trip
            counts[lane] += 1
            if not self._plan.is_fleet:
                self._rehome(np.setdiff1d(rows[trips[jobs] == trip], lane.rows), lane, board)
                self._give_depot_lines(number, trip, lane, board, counts[lane])
        cancelled = [own.job for own in result.changes if own.kind == "cancelled"]
        self._rows.loc[rows.tolist(), ["route", "job", "trip"]] = np.column_stack(
            (np.full(len(rows), number), jobs, trips[jobs])
        )
        self._is_kept[rows] = ~np.isin(jobs, cancelled)
        if not self._plan.is_fleet:
            self._rehome(rows[trips[jobs] == 0], None, board)
        return trips

    def lock(self, board: Board, locks: Mapping[int, str]) -> None:
        """Write the vehicle that each of these jobs requires."""
        for job, name in locks.items():
            header = self._headers.setdefault("required_vehicle", "required_vehicle")
            self._frame[header] = self._frame.get(header, None)
            self._frame.loc[[own.row for own in board.lines if own.job == job], header] = name

    def _rehome(self, rows: Ints, lane: Lane | None, board: Board) -> None:
        """Give these lines their route's cells, or else only those of their day."""
        if not len(rows):
            return
        if lane and len(lane.rows):
            cells = self._route_cells(next(own.row for own in board.lines if own.row in lane.rows))
        else:
            dating = _OF_THE_DAY if "date" in self._headers else (*_OF_THE_DAY, "departure")
            cells = self._route_cells(board.lines[0].row)
            cells = {name: own if name in dating else None for name, own in cells.items()}
            if lane:
                route_column, vehicle = self._plan.listing.table.route_column, lane.vehicle
                names = {"vehicle": vehicle.name, "driver": vehicle.driver, route_column: vehicle.name}
                cells |= {name: own for name, own in names.items() if name in cells}
        for name, cell in cells.items():
            self._frame.loc[rows.tolist(), self._headers[name]] = cell

    def _route_cells(self, row: int) -> dict[str, Any]:
        """What a line says of its day and its route."""
        names = *_OF_THE_DAY, *_OF_THE_ROUTE, *(own for own in self._headers if own.startswith("capacity"))
        return {name: self._frame[self._headers[name]].iat[row] for name in names if name in self._headers}

    def _give_depot_lines(self, number: int, trip: int, lane: Lane, board: Board, turn: int) -> None:
        """Give a trip the depot's lines that the lane's `turn`th one had, or else a copy of another's."""
        old = self._plan.rows
        calls = old.iloc[np.concatenate([lane.rows, *(own.rows for own in board.lanes)])].query("is_depot")
        own = np.unique(calls.index[calls.index.isin(lane.rows) & (calls["trip"] == turn)])
        if not len(own) and len(calls):
            own, source = np.array([len(self._frame)]), calls.index[:1]
            self._frame = pd.concat((self._frame, self._frame.loc[source]), ignore_index=True)
            self._rows = pd.concat((self._rows, self._rows.loc[source]), ignore_index=True)
            self._demands = pd.concat((self._demands, self._demands.loc[source]), ignore_index=True)
            self._is_kept = np.append(self._is_kept, True)
            if source[0] not in lane.rows:
                self._rehome(own, lane, board)
        self._rows.loc[own, ["route", "trip"]] = number, trip
        self._is_kept[own] = True

    def listing(self, days: list[Day]) -> Listing:
        kept, old = np.flatnonzero(self._is_kept), self._plan.listing
        frame = self._frame.iloc[kept].reset_index(drop=True)
        table = replace(old.table, frame=frame, rows=np.arange(len(frame)), headers=self._headers)
        demands = self._demands[list(table.amounts("demand"))].to_numpy(float)[kept]
        faults = {line: self._faults[row] for line, row in enumerate(kept.tolist()) if row in self._faults}
        return replace(
            old,
            table=table,
            days=days,
            rows=self._rows.iloc[kept].reset_index(drop=True),
            demands=demands,
            faults=faults,
        )
