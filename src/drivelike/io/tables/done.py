"""The visits that have been made so far, and the time of day."""

import datetime
import logging
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import inf, isfinite, isnan, nan
from typing import Any, NamedTuple, cast

import numpy as np
import pandas as pd

from drivelike.arrays import UNKNOWN
from drivelike.errors import InputError
from drivelike.geography import SAME_PLACE_METRES, metres_apart
from drivelike.io.tables.boards import Board, Lane, no_such_vehicle, undated
from drivelike.io.tables.columns import HISTORY
from drivelike.io.tables.days import Reading
from drivelike.io.tables.depots import break_rows, depot_rows
from drivelike.io.tables.headers import unread, vocabulary, with_recognised
from drivelike.io.tables.names import names_in
from drivelike.io.tables.reading import TableSource, missing_column, read_table
from drivelike.io.tables.rows import read_rows
from drivelike.io.tables.stamps import as_date, split_stamp
from drivelike.io.tables.table import Faults, Table, as_series
from drivelike.io.tables.times import first_given
from drivelike.problem.day import DAY
from drivelike.problem.history import name_key
from drivelike.problem.wording import time_of_day
from drivelike.travel.pace import door_keys

log = logging.getLogger(__name__)

_CLOCKS_DIFFER = 120.0
"""A phone's stamp may be so many seconds ahead of the dispatcher's time."""
_ANOTHER_VISIT = 600.0
"""A stamp so many seconds after a stop's known one is likelier of another job with that id."""
_ROUTE_COLUMNS = ("route_id", "vehicle", "driver")
_OUTCOME = vocabulary("status state outcome result delivered done completed success")
_NOT_SERVED = re.compile(
    r"fail|\bnot\b|\bno\b|false|^0$|refus|reject|undeliver|unsuccess|attempt|absent|missed|skip|cancel"
    r"|pending|open|planned"
)


def record_visits(boards: Sequence[Board], source: TableSource, reading: Reading) -> list[Board]:
    """Mark the table's visits as made; it may repeat earlier ones. Returns the boards of its days."""
    table = with_recognised(read_table(source, HISTORY, reading.settings.tables, "the visits"), HISTORY, True)
    if "stop_id" not in table and "lat" not in table and "coordinates" not in table:
        raise missing_column(table.name, list(table.frame.columns), ["stop_id"])
    table = table.without([own for own in _ROUTE_COLUMNS if not table.text(own).any()])
    if outcome := next((own for own in unread(table) if own.words & _OUTCOME), None):
        table = table.with_headers(status=outcome.text)
    table.log_unused()
    rows, dates = _visit_rows(table, reading), {own.day.date for own in boards}
    if len(dates) > 1 and rows["day"].isna().any():
        raise undated(table)
    unknown, touched = list[int](), list[Board]()
    for number, own in rows.groupby("day", dropna=False):
        date = as_date(cast(float, number))
        todays = [board for board in boards if None in (date, board.day.date) or board.day.date == date]
        # What is stamped after midnight belongs to the evening's plan.
        if not todays and date and (evening := date - datetime.timedelta(1)) in dates and "date" not in table:
            todays = [board for board in boards if board.day.date == evening]
            own = own.assign(arrival=own["arrival"] + DAY)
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
    """The rows of the visits that were made, and those of the depot."""
    faults: Faults = {}
    rows = read_rows(table, faults, alone=False)
    if bad := [fault for row, fault in sorted(faults.items()) if isnan(rows["arrival"][row])]:
        raise InputError(f"{table.name}, {bad[0]}")
    known = [own.depot for own in reading.territories]
    is_depot = depot_rows(table.without(_ROUTE_COLUMNS), rows, reading.settings, known)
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
    """Mark one date's visits as made. Returns the rows that match no job."""
    stops, unknown = _Stops(boards), list[int]()
    made: dict[Lane, dict[int, float]] = defaultdict(dict)
    lanes = {lane: board for board in boards for lane in board.lanes}
    for _, own in rows.groupby("route"):
        names = [own[column].iloc[0] for column in ("id", "vehicle", "driver")]
        by_name = ([lane for lane in lanes if lane.goes_by(name)] for name in names)
        named = next(filter(None, by_name), [])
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
                lane, job = visit
                made[lane].setdefault(job, cast(float, row.arrival))
            else:
                unknown.append(cast(int, row.Index))
        leaves = own["arrival"][own["is_depot"] & ~(own["arrival"] > visits["arrival"].min())].max()
        if len(named) == 1 and not isnan(leaves):
            named[0].course = replace(named[0].course, departure=leaves, has_news=True)
    for lane, visits_made in made.items():
        _advance(lanes[lane], lane, visits_made)
    return unknown


class _Entry(NamedTuple):
    board: Board
    lane: Lane | None
    job: int
    arrival: float
    """Infinite until it has been visited."""


class _Stops:
    """One date's jobs, by id or by place."""

    def __init__(self, boards: Sequence[Board]) -> None:
        self._entries = defaultdict[str, list[_Entry]](list)
        for board in boards:
            lanes, arrivals = dict[int, Lane](), dict[int, float]()
            for lane in board.lanes:
                lanes |= dict.fromkeys(lane.course.stops.tolist(), lane)
                arrivals |= zip(lane.course.behind.tolist(), lane.course.arrivals.tolist(), strict=True)
            doors = door_keys(board.day.jobs.coordinates)
            for line in board.lines:
                entry = _Entry(board, lanes.get(line.job), line.job, arrivals.get(line.job, inf))
                for key in (name_key(line.stop), doors[line.job]):
                    self._entries[key].append(entry)

    def visited(
        self, row: Any, named: Sequence[Lane], made: Mapping[Lane, Mapping[int, float]]
    ) -> tuple[Lane, int] | None:
        """The lane that made this row's visit, and its job. `named` are the lanes that the row may mean."""
        place = np.array([row.lat, row.lng])
        found = self._entries.get(name_key(row.stop) or door_keys(place[None])[0], [])

        def is_possible(entry: _Entry) -> bool:
            """Another's stop must be at this place too, since some carriers deal ids out anew each route."""
            is_at_hand = any(lane in entry.board.lanes for lane in named) if named else bool(entry.lane)
            metres = metres_apart(place, entry.board.day.jobs.coordinates[entry.job])
            return is_at_hand and not metres > SAME_PLACE_METRES

        def unlikeliness(entry: _Entry) -> tuple[bool, bool]:
            is_recorded = entry.lane is not None and entry.job in made.get(entry.lane, ())
            return is_recorded, row.arrival > entry.arrival + _ANOTHER_VISIT

        candidates = [entry for entry in found if entry.lane in named] or list(filter(is_possible, found))
        if not candidates:
            return None
        board, lane, job, _ = min(candidates, key=unlikeliness)
        if lane and (lane in named or not named):
            return lane, job
        return next(own for own in named if own in board.lanes), job


def _advance(board: Board, lane: Lane, visits: Mapping[int, float]) -> None:
    """Put these visits behind a lane. Those that were planned for another are taken from it."""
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
            other.course = other.course.struck_off(jobs)


def set_time(boards: Sequence[Board], now: str | datetime.time | None) -> None:
    """Tell the boards the time. Without one, those that have a time move on to their latest visit."""
    has_visits = any(len(lane.course.behind) for board in boards for lane in board.lanes)
    if now is not None and len({own.day.date for own in boards}) > 1 and not has_visits:
        raise InputError("the plan has several days; say which of them it is now with --date")
    _, clock, offset = split_stamp(str(now or ""))
    if now is not None and not (isfinite(clock) and isnan(offset)):
        raise InputError(f"the time {str(now)!r} is no time of day; write it like 14:30")
    for board in boards:
        if now is not None:
            board.now = float(board.on_its_clock(np.array(clock)))
        for lane in board.lanes:
            course = lane.course
            is_sent_off = course.is_sent_off and bool(course.departure <= board.now)  # It may be put back.
            has_news = course.has_news or len(course.behind) > 0
            lane.course = replace(course, is_sent_off=is_sent_off, has_news=has_news)
            latest = np.fmax.reduce(course.arrivals, initial=-inf)
            if now is None:
                board.now = float(np.maximum(board.now, latest))
            elif (ahead := latest - board.now) > _CLOCKS_DIFFER:
                visit = f"{lane.vehicle.name} made a visit at {time_of_day(latest)}"
                remedy = "give the time by the 24-hour clock" if ahead > DAY / 3 else "correct one of them"
                raise InputError(f"{visit}, which is after {now}; {remedy}")
