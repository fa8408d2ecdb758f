"""Changing a plan. Every stop keeps its vehicle and its order, unless a change or a rule says otherwise."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import inf

import numpy as np

from drivelike.arrays import UNKNOWN, Bools, Ints, Texts
from drivelike.geography import nearest
from drivelike.planner.changes import changes, warnings
from drivelike.planner.fleets import FleetPlanner
from drivelike.planner.revision import Revision
from drivelike.problem.day import MAX_DAY_STOPS, Day
from drivelike.problem.plan import DayPlan, Unassigned
from drivelike.problem.progress import Course, Placement, Progress
from drivelike.problem.route import Route
from drivelike.sequencing.base import Sequencer

_CREW_STOPS, _CREW_VEHICLES = 1500, 6
"""The nearest routes are asked first to take a stop: those that hold so many stops, and at least so many."""

_HAND_OVER = "if another vehicle can fetch its goods, move it there"
_NONE = np.arange(0)


@dataclass(frozen=True, eq=False)
class Replanner:
    """One re-plan of one day. The crew among which stops are placed is revised together, the others alone."""

    tools: FleetPlanner
    sequencer_for: Callable[[Route], Sequencer]
    day: Day
    progress: Progress
    depot: str
    """The model's name for the day's."""

    def plan(self) -> DayPlan:
        day, courses = self.day, self._courses
        pool, stuck = self._loose()
        crew, together = self._place(pool)
        routes = list(together.routes)
        for number, course in enumerate(courses):
            if len(course.jobs) and number not in crew:
                routes += self._revised([number]).routes
        routes.sort(key=lambda own: self._numbers[own.vehicle.name])
        progress = replace(self.progress, cancelled=self._cancelled)
        return DayPlan(
            day.key,
            tuple(routes),
            unassigned=tuple(sorted((*together.unassigned, *stuck))),
            warnings=tuple(warnings(day, progress, self._aboard)),
            changes=tuple(changes(day, progress, routes)),
            without=tuple(name for name, number in self._numbers.items() if courses[number].is_out),
            now=progress.now,
        )

    def _place(self, pool: Ints) -> tuple[list[int], DayPlan]:
        """The crew that takes these jobs and the moved ones, and its plan: the nearest, or else all."""
        on_duty = [number for number, course in enumerate(self._courses) if not course.is_out]
        renewed = {number for number in on_duty if self._courses[number].has_new_rules}
        crew = sorted(renewed | self._nearest(pool, on_duty) | {own.vehicle for own in self._moves.values()})
        plan = self._revised(crew, pool, self._moves)
        is_short = any(own.job not in self.progress.waiting for own in plan.unassigned)
        if is_short and len(crew) < len(on_duty) and len(self.day.jobs) <= MAX_DAY_STOPS:
            return on_duty, self._revised(on_duty, pool, self._moves)
        return crew, plan

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {own.name: number for number, own in enumerate(self.day.vehicles)}

    @cached_property
    def _partners(self) -> Ints:
        return self.day.jobs.partners()

    @cached_property
    def _visited(self) -> set[int]:
        return {job for own in self.progress.courses for job in own.visited.tolist()}

    @cached_property
    def _aboard(self) -> dict[int, int]:
        return self.progress.aboard(self.day.jobs)

    @cached_property
    def _cancelled(self) -> Ints:
        """The cancelled jobs, with the other end of each one's shipment unless that has been visited."""
        jobs = self.progress.cancelled
        return np.union1d(jobs, np.setdiff1d(self._partners[jobs], [UNKNOWN, *self._visited]))

    @cached_property
    def _moves(self) -> dict[int, Placement]:
        """The dispatcher's moves, and those that keep each shipment on one vehicle."""
        courses, asked, takers = self.progress.courses, self.progress.moves, dict[int, int]()
        ahead = {job for own in courses for job in own.ahead.tolist()}
        for job, carrier in self._aboard.items():  # Another driver than the planned one may have fetched it.
            if job in ahead and job not in courses[carrier].jobs and not courses[carrier].is_out:
                takers[job] = carrier
        for job, move in asked.items():
            if (partner := int(self._partners[job])) != UNKNOWN and partner not in self._visited:
                takers[partner] = move.vehicle
        return {job: Placement(number) for job, number in takers.items()} | dict(asked)

    @cached_property
    def _courses(self) -> list[Course]:
        """The courses, without the stops that are cancelled or are to go elsewhere."""
        gone = np.array([*self._moves, *self._cancelled], np.int64)
        return [
            replace(
                own.without(own.ahead if own.is_out else gone), cancelled_load=self._cancelled_load(number)
            )
            for number, own in enumerate(self.progress.courses)
        ]

    def _cancelled_load(self, number: int) -> dict[str, float]:
        """What a vehicle carries for stops that are cancelled, now or earlier. A pickup counts by itself."""
        jobs, load = self.day.jobs, Counter(self.progress.courses[number].cancelled_load)
        for job in self._cancelled.tolist():
            if self._aboard.get(job) == number and self._partners[job] == UNKNOWN:
                load.update(dict(zip(jobs.measures, jobs.demands[job].tolist(), strict=True)))
        return dict(+load)

    def _loose(self) -> tuple[Ints, list[Unassigned]]:
        """The jobs that are on no route: those that may be placed, and those that no vehicle can reach."""
        jobs, vehicles, courses = self.day.jobs, self.day.vehicles, self._courses
        available = {name for name, number in self._numbers.items() if not courses[number].is_out}
        settled = np.concatenate([*(own.jobs for own in courses), [*self._moves, *self._cancelled]])
        loose = np.setdiff1d(np.arange(len(jobs)), settled)
        reasons = dict[int, str]()
        for job in loose.tolist():
            if job in self._aboard:
                carrier = vehicles[self._aboard[job]].name
                reasons[job] = f"has its goods aboard {carrier}, which is out; {_HAND_OVER}"
            elif jobs.vehicles[job] and jobs.vehicles[job] not in available:
                reasons[job] = f"must go on {jobs.vehicles[job]}, which is not available; {_HAND_OVER}"
            elif not available:
                reasons[job] = "has no vehicle left to take it; add one"
        for job in loose.tolist():
            if self._partners[job] in reasons:
                reasons.setdefault(job, "is of a shipment whose other stop cannot be planned")
        stuck = [Unassigned(job, jobs.ids[job], why) for job, why in reasons.items()]
        return np.setdiff1d(loose, list(reasons)), stuck

    def _nearest(self, pool: Ints, numbers: Sequence[int]) -> set[int]:
        """The vehicles that are likeliest to take these jobs, with those that have none yet."""
        if not len(pool):
            return set()
        jobs, courses = self.day.jobs, self._courses
        busy = [number for number in numbers if len(courses[number].jobs)]
        sizes = np.array([len(courses[number].jobs) for number in busy], np.int64)
        if sizes.sum() <= _CREW_STOPS:
            return set(numbers)
        metres = [nearest(jobs.coordinates[pool], jobs.coordinates[courses[own].stops])[1] for own in busy]
        # Each route's best rank by distance for any of the jobs.
        ranks = np.nan_to_num(metres, nan=inf).argsort(axis=0).argsort(axis=0).min(axis=1)
        in_turn = np.argsort(ranks, kind="stable")
        is_asked = (sizes[in_turn].cumsum() <= _CREW_STOPS) | (np.arange(len(busy)) < _CREW_VEHICLES)
        near = {busy[own] for own in in_turn[is_asked | (ranks[in_turn] == 0)]}
        required = {self._numbers[name] for name in jobs.vehicles[pool] if name}
        return near | required | set(numbers).difference(busy)

    def _revised(
        self, numbers: Sequence[int], pool: Ints = _NONE, moves: Mapping[int, Placement] = {}
    ) -> DayPlan:
        """Revise these vehicles as a day of their own. The result goes by the whole day's indices again."""
        courses, moved = [self._courses[number] for number in numbers], np.array([*moves], np.int64)
        jobs = np.unique(np.concatenate([pool, moved, *(course.stops for course in courses)]))
        if not (numbers and len(jobs)):
            return DayPlan(self.day.key)
        # Each has an entry more, so that `UNKNOWN` maps to itself.
        in_part, in_whole = (
            np.full(len(self.day.jobs) + 1, UNKNOWN),
            np.append(jobs, UNKNOWN).astype(np.int32),
        )
        in_part[jobs] = np.arange(len(jobs))
        vehicles = tuple(self.day.vehicles[number] for number in numbers)
        part = replace(self.day, jobs=self.day.jobs[jobs], vehicles=vehicles)
        progress = Progress(
            [replace(course, jobs=in_part[course.jobs]) for course in courses],
            reasons=self._reasons[jobs],
            waiting=in_part[np.intersect1d(self.progress.waiting, jobs)],
            cancelled=_NONE,
            moves={
                int(in_part[job]): Placement(
                    numbers.index(to), None if after is None else int(in_part[after])
                )
                for job, (to, after) in moves.items()
            },
            now=self.progress.now,
        )
        plan = Revision(
            self.tools, self.sequencer_for, part, progress, self._at_depot[jobs], self.depot
        ).plan()
        return replace(
            plan,
            routes=tuple(replace(route, jobs=in_whole[route.jobs]) for route in plan.routes),
            unassigned=tuple(left._replace(job=int(in_whole[left.job])) for left in plan.unassigned),
        )

    @cached_property
    def _reasons(self) -> Texts:
        """The plan's reasons, but for the stops that have lost the one before them, which they may name."""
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
        return has_goods & ~jobs.pickups & (self._partners == UNKNOWN)
