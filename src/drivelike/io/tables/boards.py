"""A dispatcher's board: one depot's day as it is being changed, with a lane for each vehicle."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from math import nan
from typing import NamedTuple

import numpy as np
import pandas as pd

from drivelike.arrays import Floats, Ints
from drivelike.errors import InputError
from drivelike.io.tables.table import Table, as_clock
from drivelike.problem.day import DAY, Day
from drivelike.problem.history import name_key
from drivelike.problem.jobs import Jobs
from drivelike.problem.plan import Change, ChangeKind
from drivelike.problem.progress import Course, Placement, Progress
from drivelike.problem.vehicles import Vehicle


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

    @property
    def route_id(self) -> str:
        return self.vehicle.route_id or self.vehicle.name

    def goes_by(self, name: str) -> bool:
        names = self.vehicle.name, self.vehicle.route_id, self.vehicle.driver
        return bool(name) and name_key(name) in map(name_key, names)


class Line(NamedTuple):
    """One of a job's lines."""

    row: int
    """Its position in the plan's table, which added orders continue."""
    job: int
    stop: str
    reason: str


@dataclass(eq=False)
class Board:
    """One depot's day of a plan. Changes are made to it in place, and it is then `posed` for the planner."""

    day: Day
    """Its vehicles are not yet the lanes'."""
    lanes: list[Lane] = field(default_factory=list)
    lines: list[Line] = field(default_factory=list)
    waiting: list[int] = field(default_factory=list)
    without: list[str] = field(default_factory=list)
    cancelled: list[int] = field(default_factory=list)
    moves: dict[int, Placement] = field(default_factory=dict)
    now: float = nan
    noted: dict[int, Change] = field(default_factory=dict)
    """By job, the changes that were made before the planner saw the board."""
    replaced: list[int] = field(default_factory=list)
    """The cancelled jobs whose places others have taken."""

    def take_on(self, jobs: Jobs, rows: pd.DataFrame) -> None:
        """Add jobs, on no lane yet. `rows` are theirs, with a `job` that counts from 0."""
        first, locks = len(self.day.jobs), np.full(len(jobs), "", object)
        np.maximum.at(locks, rows["job"].to_numpy(), rows["lock"].to_numpy())
        self.day = replace(self.day, jobs=Jobs.joined((self.day.jobs, replace(jobs, vehicles=locks))))
        columns = rows.index, rows["job"] + first, rows["stop"], rows["reason"]
        self.lines += map(Line, *(own.tolist() for own in columns), strict=True)

    def jobs_named(self, stop: str) -> list[int]:
        """The jobs with this id. `C17@Van 2` tells apart the stops that share an id."""
        key = name_key(stop)
        if (jobs := {own.job for own in self.lines if name_key(own.stop) == key}) or "@" not in stop:
            return sorted(jobs)
        stop, _, vehicle = stop.rpartition("@")
        lanes = [own for own in self.lanes if own.goes_by(vehicle)]
        return [job for job in self.jobs_named(stop) if any(job in own.course.jobs for own in lanes)]

    def still_open(self, jobs: Iterable[int]) -> list[int]:
        """Those that are neither visited nor cancelled."""
        closed = {*self.cancelled, *(job for own in self.lanes for job in own.course.behind.tolist())}
        return [job for job in jobs if job not in closed]

    def is_out(self, lane: Lane) -> bool:
        return any(map(lane.goes_by, self.without))

    def note(self, job: int, kind: ChangeKind, source: Lane, target: Lane) -> None:
        self.noted[job] = Change(self.day.jobs.ids[job], kind, source.vehicle.name, target.vehicle.name, job)

    def on_its_clock(self, wall: Floats) -> Floats:
        """Wall times on the day's clock. Those long before the first departure are after midnight."""
        first = np.fmin.reduce([own.course.departure for own in self.lanes], initial=nan)
        wall = wall + DAY * (wall < first - DAY / 2)
        return wall - (self.day.clock.local(wall) - wall)

    def posed(self) -> tuple[Day, Progress]:
        """The board for the planner, to which each lane is a vehicle with a name of its own."""
        lanes, jobs = self._by_name(), self.day.jobs
        vehicles = (replace(own.vehicle, name=name, route_id=own.route_id) for name, own in lanes.items())

        def lock(wanted: str) -> str:
            return wanted and next((name for name, own in lanes.items() if own.goes_by(wanted)), wanted)

        jobs = replace(jobs, vehicles=np.array(list(map(lock, jobs.vehicles)), object))
        courses = [replace(own.course, is_out=self.is_out(own)) for own in self.lanes]
        reasons = np.full(len(jobs), "", object)
        reasons[[own.job for own in self.lines]] = [own.reason for own in self.lines]
        waiting = np.array(self.waiting, np.int64)
        cancelled = np.array(self.cancelled, np.int64)
        progress = Progress(courses, reasons, waiting, cancelled, self.moves, self.now)
        return replace(self.day, jobs=jobs, vehicles=tuple(vehicles)), progress

    def _by_name(self) -> dict[str, Lane]:
        counts = Counter(name_key(own.vehicle.name) for own in self.lanes)
        lanes: dict[str, Lane] = {}
        for lane in self.lanes:
            name = lane.route_id if counts[name_key(lane.vehicle.name)] > 1 else lane.vehicle.name
            lanes[f"{name} (from {as_clock(lane.vehicle.start)[:5]})" if name in lanes else name] = lane
        return lanes


def undated(table: Table) -> InputError:
    return InputError(f"the plan has several days; give {table.name} a column 'date', or give --date")


def no_such_vehicle(boards: Sequence[Board], name: str) -> InputError:
    names = dict.fromkeys(own.vehicle.name for board in boards for own in board.lanes)
    return InputError(f"the plan has no vehicle {name!r}; it has {', '.join(list(names)[:20])}")
