"""The visits that have been made so far, and the time of day."""

import datetime
import logging
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import inf, isfinite, isnan, nan
from typing import Any, cast

import numpy as np
import pandas as pd

from drivelike.arrays import UNKNOWN
from drivelike.errors import InputError
from drivelike.geography import SAME_PLACE_METRES, metres_apart
from drivelike.io.tables.boards import Board, Lane, no_such_vehicle
from drivelike.io.tables.columns import HISTORY
from drivelike.io.tables.days import Reading
from drivelike.io.tables.depots import break_rows, depot_rows
from drivelike.io.tables.headers import unread, vocabulary, with_recognised
from drivelike.io.tables.names import names_in
from drivelike.io.tables.reading import TableSource, missing_column, read_table
from drivelike.io.tables.rows import read_rows
from drivelike.io.tables.stamps import as_date, split_stamp
from drivelike.io.tables.table import Faults, Table, as_clock, as_series
from drivelike.io.tables.times import first_given
from drivelike.problem.day import DAY
from drivelike.problem.history import name_key
from drivelike.travel.pace import door_keys

log = logging.getLogger(__name__)

_CLOCKS_DIFFER = 120.0
"""A phone's stamp may be so many seconds ahead of the dispatcher's time."""
_ANOTHER_VISIT = 600.0
_OUTCOME = vocabulary("status state outcome result delivered done completed success")
_NOT_SERVED = re.compile(
    r"fail|\bnot\b|\bno\b|false|^0$|refus|reject|undeliver|unsuccess|attempt|absent|missed|skip|cancel|pending|open|planned"
)


def record_visits(boards: Sequence[Board], source: TableSource, reading: Reading) -> list[Board]:
    """Mark the table's visits as made; it may repeat earlier ones. Returns the boards of its days."""
    table = with_recognised(read_table(source, HISTORY, reading.settings.tables, "the visits"), HISTORY, True)
    if "stop_id" not in table and "lat" not in table and "coordinates" not in table:
        raise missing_column(table.name, list(table.frame.columns), ["stop_id"])
    table = table.without([own for own in ("route_id", "vehicle", "driver") if not table.text(own).any()])
    if outcome := next((own for own in unread(table) if own.words & _OUTCOME), None):
        table = replace(table, headers={**table.headers, "status": outcome.text})
    table.log_unused()
    rows, dates = _visit_rows(table, reading), {own.day.date for own in boards}
    if len(dates) > 1 and rows["day"].isna().any():
        raise InputError(f"the plan has several days; give {table.name} a column 'date', or give --date")
    unknown, touched = list[int](), list[Board]()
    for number, own in rows.groupby("day", dropna=False):
        date = as_date(cast(float, number))
        todays = [board for board in boards if None in (date, board.day.date) or board.day.date == date]
        # What is stamped after midnight belongs to the evening's plan.
        if not todays and date and (evening := date - datetime.timedelta(1)) in dates and "date" not in table:
            todays, own = (
                [b for b in boards if b.day.date == evening],
                own.assign(arrival=own["arrival"] + DAY),
            )
        unknown += _record(todays, own, table) if todays else own.index[~own["is_depot"]].tolist()
        touched += todays
    if unknown and len(unknown) == np.count_nonzero(~rows["is_depot"]):
        raise table.error(
            unknown[0], "stop_id", "is not in the plan on that day, and nor is any other of its stops"
        )
    if unknown:
        notice = "%s: visits that are not in the plan are left out: %d, such as %s."
        log.warning(notice, table.name, len(unknown), table.describe(unknown[0], "stop_id", "").strip())
    return touched


def _visit_rows(table: Table, reading: Reading) -> pd.DataFrame:
    """In the order in which they were made."""
    faults = Faults()
    rows = read_rows(table, faults, alone=False)
    if bad := [fault for row, fault in sorted(faults.items()) if isnan(rows["arrival"][row])]:
        raise InputError(f"{table.name}, {bad[0]}")
    known = [own.depot for own in reading.territories]
    is_depot = depot_rows(table.without(["route_id", "vehicle", "driver"]), rows, reading.settings, known)
    rows = rows.assign(is_depot=is_depot, driver=as_series(names_in(table, "driver")))[~break_rows(table)]
    says_failed = table.parsed("status", lambda text: bool(_NOT_SERVED.search(text.lower())), bool)
    if (is_failed := says_failed[rows.index] & ~rows["is_depot"]).any():
        notice = "%s: failed or open visits stay in the plan, until you cancel them: %s."
        log.warning(notice, table.name, ", ".join(rows["stop"][is_failed][:20]))
        rows = rows[~is_failed]
    is_blank = rows["arrival"].isna() & ~rows["is_depot"]
    has_stamps = not (is_blank | rows["is_depot"]).all()
    if is_blank.any() and (has_stamps or ("arrival" in table and "sequence" not in table)):
        log.info("%s: rows without an arrival are taken as not yet visited: %d.", table.name, is_blank.sum())
        return rows[~is_blank]
    return rows


def _record(boards: Sequence[Board], rows: pd.DataFrame, table: Table) -> list[int]:
    """One date's visits. Returns the rows that match no job."""
    stops, unknown = _Stops(boards), list[int]()
    made: dict[Lane, dict[int, float]] = defaultdict(dict)
    lanes = {lane: board for board in boards for lane in board.lanes}
    for _, own in rows.groupby("route"):
        names = [own[column].iloc[0] for column in ("id", "vehicle", "driver")]
        named = next(
            (found for name in names if (found := [lane for lane in lanes if lane.goes_by(name)])), []
        )
        stamps = boards[0].on_its_clock(own["arrival"].to_numpy())
        own = own.assign(arrival=stamps).sort_values(["arrival", "sequence"], kind="stable")
        if names[0] and not named and table.route_column != "route_id":
            raise table.error(
                own.index[0], table.route_column, f"is unknown: {no_such_vehicle(boards, names[0])}"
            )
        visits = own[~own["is_depot"]]
        # A row for each parcel is still one visit.
        for row in visits[(visits["stop"] == "") | (visits["stop"] != visits["stop"].shift())].itertuples():
            if visit := stops.visited(row, named, made):
                made[visit[0]].setdefault(visit[1], cast(float, row.arrival))
            else:
                unknown.append(cast(int, row.Index))
        leaves = own["arrival"][own["is_depot"] & ~(own["arrival"] > visits["arrival"].min())].max()
        if len(named) == 1 and not isnan(leaves):
            named[0].course = replace(named[0].course, departure=leaves, has_news=True)
    for lane, visits_made in made.items():
        _advance(lanes[lane], lane, visits_made)
    return unknown


class _Stops:
    """One date's jobs, by id or by place."""

    def __init__(self, boards: Sequence[Board]) -> None:
        self._jobs: dict[str, list[tuple[Board, Lane | None, int]]] = defaultdict(list)
        self._stamps: dict[tuple[Board, int], float] = {}
        for board in boards:
            lanes = {job: own for own in board.lanes for job in own.course.stops.tolist()}
            for own in board.lanes:
                self._stamps |= {
                    (board, j): t for j, t in zip(own.course.behind, own.course.arrivals, strict=True)
                }
            doors = door_keys(board.day.jobs.coordinates)
            for _, job, stop, _ in board.lines:
                for key in (name_key(stop), doors[job]):
                    self._jobs[key].append((board, lanes.get(job), job))

    def visited(
        self, row: Any, named: Sequence[Lane], made: Mapping[Lane, Mapping[int, float]]
    ) -> tuple[Lane, int] | None:
        """The lane that made this row's visit, and its job. `named` are the lanes that the row may mean."""
        place = np.array([row.lat, row.lng])
        found = self._jobs.get(name_key(row.stop) or door_keys(place[None])[0], [])
        own = [entry for entry in found if entry[1] in named]
        # Another's stop must be at this place too, since some carriers deal ids out anew for each route.
        others = [
            (board, lane, job)
            for board, lane, job in found
            if (set(named) & set(board.lanes) if named else lane)
            and not metres_apart(place, board.day.jobs.coordinates[job]) > SAME_PLACE_METRES
        ]

        def unlikeliness(entry: tuple[Board, Lane | None, int]) -> tuple[bool, bool]:
            is_later = row.arrival > self._stamps.get((entry[0], entry[2]), inf) + _ANOTHER_VISIT
            return entry[2] in made.get(cast(Lane, entry[1]), ()), is_later

        if not (own or others):
            return None
        board, lane, job = min(own or others, key=unlikeliness)
        return (
            lane if lane and (own or not named) else next(own for own in named if own in board.lanes)
        ), job


def _advance(board: Board, lane: Lane, visits: Mapping[int, float]) -> None:
    old = lane.course
    earlier = dict(zip(old.behind.tolist(), old.arrivals.tolist(), strict=True))
    made = {job: time for job, time in earlier.items() if job != UNKNOWN and job not in visits}
    made |= {job: first_given(time, earlier.get(job, nan)) for job, time in visits.items()}
    jobs, arrivals = np.array(list(made), np.int64), np.array(list(made.values()))
    in_turn = np.arange(len(jobs)) if np.isnan(arrivals).any() else np.argsort(arrivals, kind="stable")
    lane.course = replace(old.after(jobs[in_turn], arrivals[in_turn]), has_news=True)
    passed = old.ahead[: np.flatnonzero(np.isin(old.ahead, jobs)).max(initial=0)]
    for job in np.intersect1d(passed, lane.course.trip_ahead).tolist():
        board.note(job, "skipped", lane, lane)
    for other in board.lanes:
        if other is not lane and len(taken := np.intersect1d(other.course.jobs, jobs)):
            for job in taken.tolist():
                board.note(job, "moved", other, lane)
            is_kept = ~np.isin(other.course.behind, [*jobs, UNKNOWN])
            other.course = other.course.without(jobs).after(
                other.course.behind[is_kept], other.course.arrivals[is_kept]
            )


def set_time(boards: Sequence[Board], now: str | datetime.time | datetime.datetime | None) -> None:
    """These boards have news, and this is the time on them."""
    if (
        now is not None
        and len({own.day.date for own in boards}) > 1
        and not any(len(own.course.arrivals) for b in boards for own in b.lanes)
    ):
        raise InputError("the plan has several days; say which of them it is now with --date")
    _, clock, offset = split_stamp(str(now or ""))
    if now is not None and not (isfinite(clock) and isnan(offset)):
        raise InputError(f"the time {str(now)!r} is no time of day; write it like 14:30")
    for board in boards:
        board.now = board.now if now is None else float(board.on_its_clock(np.array(clock)))
        for lane in board.lanes:
            lane.course = replace(lane.course, has_news=lane.course.has_news or len(lane.course.behind) > 0)
            latest = np.fmax.reduce(lane.course.arrivals, initial=-inf)
            board.now = max(board.now, latest) if now is None else board.now
            if latest > board.now + _CLOCKS_DIFFER:
                visit = f"{lane.vehicle.name} made a visit at {as_clock(latest % DAY)[:5]}"
                remedy = (
                    "give the time by the 24-hour clock"
                    if latest - board.now > DAY / 3
                    else "correct one of them"
                )
                raise InputError(f"{visit}, which is after {now}; {remedy}")
