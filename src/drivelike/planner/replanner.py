"""Changing a plan. Every stop keeps its vehicle and its order, unless a change or a rule says otherwise."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from math import inf

import numpy as np

from drivelike.arrays import UNKNOWN, Bools, Ints, Texts
from drivelike.geography import nearest
from drivelike.planner.changes import changes, notices
from drivelike.planner.fleets import FleetPlanner
from drivelike.planner.revision import Revision
from drivelike.problem.day import MAX_DAY_STOPS, Day
from drivelike.problem.plan import DayPlan, Unassigned
from drivelike.problem.progress import Course, Placement, Progress
from drivelike.sequencing.base import Sequencer

_CREW_STOPS, _CREW_VEHICLES = 1500, 6
"""The nearest routes are asked first to take a stop: those that hold so many stops, and at least so many."""

_HAND_OVER = "if another vehicle can fetch its goods, move it there"
_NONE = np.arange(0)


@dataclass(frozen=True, eq=False)
class Replanner:
    """Each vehicle is planned alone, but for the crew among which stops are placed."""

    tools: FleetPlanner
    quickest: Sequencer
    """For stops that have no places."""
    day: Day
    progress: Progress
    depot: str
    """The model's name for the day's."""

    def plan(self) -> DayPlan:
        courses, moves, (pool, stuck) = self._courses, self._moves, self._loose
        on_duty = [number for number, course in enumerate(courses) if not course.is_out]
        crew = {number for number in on_duty if courses[number].has_new_rules}
        crew |= self._nearest(pool, on_duty) | {own.vehicle for own in moves.values()}
        together = self._planned(sorted(crew), pool, moves)
        is_short = any(own.job not in self.progress.waiting for own in together.unassigned)
        if is_short and len(crew) < len(on_duty) and len(self.day.jobs) <= MAX_DAY_STOPS:
            crew, together = set(on_duty), self._planned(on_duty, pool, moves)
        others = (number for number, own in enumerate(courses) if len(own.jobs) and number not in crew)
        routes = [*together.routes, *chain.from_iterable(self._planned([own]).routes for own in others)]
        routes.sort(key=lambda own: self._numbers[own.vehicle.name])
        unassigned = tuple(sorted((*together.unassigned, *stuck)))
        day, progress = self.day, replace(self.progress, cancelled=self._cancelled)
        plan = DayPlan(day.key, tuple(routes), unassigned, notices=tuple(notices(day, progress)))
        without = tuple(own.name for own, course in zip(day.vehicles, courses, strict=True) if course.is_out)
        return replace(plan, changes=tuple(changes(day, progress, routes)), without=without, now=progress.now)

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {own.name: number for number, own in enumerate(self.day.vehicles)}

    @cached_property
    def _aboard(self) -> dict[int, int]:
        return self.progress.aboard(self.day.jobs)

    @cached_property
    def _cancelled(self) -> Ints:
        """With the other end of each one's shipment, unless that has been visited."""
        visited = np.concatenate([[UNKNOWN], *(own.behind for own in self.progress.courses)])
        jobs = self.progress.cancelled
        return np.union1d(jobs, np.setdiff1d(self.day.jobs.partners()[jobs], visited))

    @cached_property
    def _moves(self) -> dict[int, Placement]:
        """The dispatcher's, each with the other end of its shipment; and dropoffs after another's pickup."""
        courses, partners = self.progress.courses, self.day.jobs.partners()
        ahead = {job for own in courses for job in own.ahead.tolist()}
        strays = {job: number for job, number in self._aboard.items() if job not in courses[number].jobs}
        asked = self.progress.moves
        follow = {int(partners[job]): own.vehicle for job, own in asked.items() if partners[job] != UNKNOWN}
        follow = {job: own for job, own in follow.items() if not any(job in c.behind for c in courses)}
        strays = {job: own for job, own in strays.items() if job in ahead and not courses[own].is_out}
        return {job: Placement(number) for job, number in (strays | follow).items()} | dict(asked)

    @cached_property
    def _courses(self) -> list[Course]:
        """Without the stops that are to go elsewhere."""
        gone = np.array([*self._moves, *self._cancelled], np.int64)
        return [own.without(own.ahead if own.is_out else gone) for own in self.progress.courses]

    @cached_property
    def _loose(self) -> tuple[Ints, list[Unassigned]]:
        """The jobs that are on no route: those that may be placed, and those that no vehicle can reach."""
        jobs, vehicles, courses = self.day.jobs, self.day.vehicles, self._courses
        names = {"", *(own.name for own, course in zip(vehicles, courses, strict=True) if not course.is_out)}
        loose = np.setdiff1d(
            np.arange(len(jobs)),
            np.concatenate([*(own.jobs for own in courses), [*self._moves, *self._cancelled]]),
        )
        reasons = dict[int, str]()
        for job in loose.tolist():
            if job in self._aboard:
                carrier = vehicles[self._aboard[job]].name
                reasons[job] = f"has its goods aboard {carrier}, which is out; {_HAND_OVER}"
            elif jobs.vehicles[job] not in names:
                reasons[job] = f"must go on {jobs.vehicles[job]}, which is not available; {_HAND_OVER}"
            elif len(names) == 1:
                reasons[job] = "has no vehicle left to take it; add one"
        partners = jobs.partners()
        for job in (job for job in loose.tolist() if partners[job] in reasons):
            reasons.setdefault(job, "is of a shipment whose other stop cannot be planned")
        stuck = [Unassigned(job, jobs.ids[job], why) for job, why in reasons.items()]
        return np.setdiff1d(loose, list(reasons)), stuck

    def _nearest(self, pool: Ints, numbers: Sequence[int]) -> set[int]:
        """The vehicles that are likeliest to take these jobs, with those that have none yet."""
        if not len(pool):
            return set()
        jobs, courses = self.day.jobs, self._courses
        busy = [number for number in numbers if len(courses[number].jobs)]
        crew = {*numbers} - {*busy} | {self._numbers[name] for name in jobs.vehicles[pool] if name}
        sizes = np.array([len(courses[number].jobs) for number in busy], np.int64)
        if sizes.sum() <= _CREW_STOPS:
            return set(numbers)
        metres = [nearest(jobs.coordinates[pool], jobs.coordinates[courses[own].stops])[1] for own in busy]
        ranks = np.nan_to_num(metres, nan=inf).argsort(axis=0).argsort(axis=0).min(axis=1)
        in_turn = np.argsort(ranks, kind="stable")
        is_asked = (sizes[in_turn].cumsum() <= _CREW_STOPS) | (np.arange(len(busy)) < _CREW_VEHICLES)
        return crew | {busy[own] for own in in_turn[is_asked | (ranks[in_turn] == 0)]}

    def _planned(
        self, numbers: Sequence[int], pool: Ints = _NONE, moves: Mapping[int, Placement] = {}
    ) -> DayPlan:
        """These vehicles as a day of their own. Its jobs go by the whole day's indices again."""
        courses = [self._courses[number] for number in numbers]
        jobs = np.unique(
            np.concatenate([pool, np.array([*moves], np.int64), *(own.stops for own in courses)])
        )
        if not (numbers and len(jobs)):
            return DayPlan(self.day.key)
        own, back = np.full(len(self.day.jobs) + 1, UNKNOWN), np.append(jobs, UNKNOWN).astype(np.int32)
        own[jobs] = np.arange(len(jobs))
        part = replace(
            self.day, jobs=self.day.jobs[jobs], vehicles=tuple(self.day.vehicles[n] for n in numbers)
        )
        progress = Progress(
            [replace(course, jobs=own[course.jobs]) for course in courses],
            self._reasons[jobs],
            own[np.intersect1d(self.progress.waiting, jobs)],
            _NONE,
            {
                int(own[job]): Placement(numbers.index(to), None if after is None else int(own[after]))
                for job, (to, after) in moves.items()
            },
            self.progress.now,
        )
        plan = Revision(self.tools, self.quickest, part, progress, self._at_depot[jobs], self.depot).plan()
        return replace(
            plan,
            routes=tuple(replace(route, jobs=back[route.jobs]) for route in plan.routes),
            unassigned=tuple(left._replace(job=int(back[left.job])) for left in plan.unassigned),
        )

    @cached_property
    def _reasons(self) -> Texts:
        """Without those of the stops that have lost the one before them, which they may name."""
        reasons = self.progress.reasons.copy()
        for before, course in zip(self.progress.courses, self._courses, strict=True):
            reasons[before.stops[1:][~np.isin(before.stops[:-1], course.stops)]] = ""
        return reasons

    @cached_property
    def _at_depot(self) -> Bools:
        """The jobs whose goods are yet to be loaded. A new order without a load needs none."""
        jobs = self.day.jobs
        has_goods = jobs.demands.sum(axis=1) > 0
        has_goods[self.progress.planned] = True
        has_goods[[*self._aboard, *self._moves]] = False
        return has_goods & ~jobs.pickups & (jobs.partners() == UNKNOWN)
