"""Some vehicles' routes, revised together: carried on from where they are, and given the new stops."""

from collections.abc import Callable
from dataclasses import replace
from itertools import chain, pairwise
from math import inf, isnan

import numpy as np

from drivelike.arrays import UNKNOWN, Bools, Ints
from drivelike.assignment.methods import TRUSTED_AREAS
from drivelike.errors import InputError
from drivelike.planner.feasibility import pose
from drivelike.planner.fleets import FleetPlanner
from drivelike.planner.insertion import alone, by_habit, shared_out, tolerating
from drivelike.planner.leg_costs import learned_costs
from drivelike.planner.obstacles import why_unassigned
from drivelike.planner.ordering import driven_by
from drivelike.planner.reasons import place_reasons, vehicle_reasons
from drivelike.planner.routes import plans_of
from drivelike.planner.under_way import (
    lift_windows,
    repaired,
    resumed,
    set_clock,
    unlink,
    with_cancelled_loads,
)
from drivelike.problem.day import Day
from drivelike.problem.jobs import ANY_TIME
from drivelike.problem.plan import DayPlan, Plan, Unassigned
from drivelike.problem.progress import Course, Placement, Progress, with_reloads
from drivelike.problem.route import Route
from drivelike.problem.routing import ABOARD, AT_DEPOT, FleetProblem
from drivelike.problem.vehicles import Vehicle
from drivelike.sequencing.base import Proposal, Sequencer

_OUT_OF_AREA_SECONDS, _UNFAMILIAR_SECONDS = 3600.0, 600.0
"""The detour that it is worth to give a stop to its usual vehicle: where areas are trusted, and elsewhere."""


class Revision:
    """Revises the routes of all of a day's vehicles. `at_depot` marks the jobs that are yet to be loaded.

    `_progress` goes by the day's jobs. `_courses`, `_routing` and `_problem` go by the nodes of its route.
    """

    def __init__(
        self,
        tools: FleetPlanner,
        sequencer_for: Callable[[Route], Sequencer],
        day: Day,
        progress: Progress,
        at_depot: Bools,
        depot: str,
    ) -> None:
        self._tools, self._day, self._progress = tools, day, progress
        aboard = progress.aboard(day.jobs)
        self._timed = timed = tools.roads.timed(self._posed(aboard), depot)
        lacks_most_times = np.isin(progress.planned, list(timed.set_aside)).sum() > len(progress.planned) / 2
        if len(day.vehicles) > 1 and lacks_most_times:
            raise InputError(
                f"{day.key}: to move or add stops, travel times are needed between all the routes' stops"
            )
        self._sequencer = sequencer_for(timed.route)
        self._nodes = np.append(np.full(len(day.jobs), UNKNOWN), 0)  # By job, and last for a reload.
        self._nodes[timed.jobs[1:]] = np.arange(1, len(timed.jobs))
        self._courses = list(map(self._on_nodes, progress.courses))
        self._routing = [own.jobs for own in self._courses]
        self._confidences = [own.confidence for own in self._courses]
        self._vehicle_reasons = dict[int, str]()
        whereabouts = dict.fromkeys(timed.nodes_of(np.flatnonzero(at_depot)).tolist(), AT_DEPOT)
        whereabouts |= dict.fromkeys(timed.nodes_of(np.array([*aboard], np.int64)).tolist(), ABOARD)
        self._problem = replace(pose(timed, tools.settings.fleet), use_all=False, whereabouts=whereabouts)

    def plan(self) -> DayPlan:
        self._carry_on()
        actual = self._problem
        self._problem = self._searchable()
        # A stop that is to follow another goes last, since that other may be moving too.
        for job, move in sorted(self._progress.moves.items(), key=lambda own: own[1].after is not None):
            self._move(job, move)
        self._repair()
        settled = [
            number
            for number, course in enumerate(self._courses)
            if number in actual.driven or not course.has_new_rules
        ]
        if len(settled) < len(self._courses) or len(actual.missing(tuple(self._routing))):
            self._problem = tolerating(self._problem, tuple(self._routing), settled)
            self._share_out()
        plans = (self._plans(actual, number) for number in range(len(self._routing)))
        return DayPlan(self._day.key, tuple(chain.from_iterable(plans)), self._unassigned())

    def _posed(self, aboard: dict[int, int]) -> Day:
        """The day with each vehicle able to leave, and each job locked that may not change vehicles."""
        day, progress = self._day, self._progress
        locks, names = day.jobs.vehicles.copy(), [own.name for own in day.vehicles]
        for name, course in zip(names, progress.courses, strict=True):
            locks[course.stops] = np.where((locks[course.stops] != "") | (len(names) == 1), name, "")
        moves = {job: own.vehicle for job, own in progress.moves.items()}
        for job, number in (aboard | moves).items():
            locks[job] = names[number]

        def ready(vehicle: Vehicle, course: Course) -> Vehicle:
            if isnan(vehicle.start):
                return replace(vehicle, start=float(np.nan_to_num(progress.now)), end=inf, breaks=())
            if course.has_left(progress.now) or not progress.now > vehicle.start:
                return vehicle
            return replace(vehicle, start=max(min(progress.now, vehicle.end - 1), vehicle.start))

        vehicles = tuple(map(ready, day.vehicles, progress.courses, strict=True))
        jobs = with_cancelled_loads(day.jobs, progress.courses)
        return replace(day, jobs=replace(jobs, vehicles=locks), vehicles=vehicles)

    def _on_nodes(self, course: Course) -> Course:
        """The course by node, without the jobs that were set aside."""
        usable = course.struck_off(np.flatnonzero(self._nodes == UNKNOWN))
        return replace(usable, jobs=self._nodes[usable.jobs], has_strayed=course.has_strayed)

    def _is_timed(self, number: int) -> bool:
        """Whether anything says when it left."""
        times = self._day.vehicles[number].start, self._progress.now, *self._courses[number].arrivals
        return not np.isnan(times).all()

    def _carry_on(self) -> None:
        """Give the problem what each vehicle has driven, and order the rest anew where the driver strayed."""
        problem, now, driven = self._problem, self._progress.now, dict[int, int]()
        route, vehicles = problem.route.select(np.arange(len(problem.route.stops))), list(problem.vehicles)
        for number, course in enumerate(self._courses):
            if not self._is_timed(number):
                lift_windows(route, course.jobs)
            if not course.has_left(now):
                continue
            driven[number], walk = len(course.arrivals), np.append(0, course.jobs)
            if course.has_strayed:
                proposal = resumed(self._route_of(number), walk, driven[number], self._sequencer)
                walk, self._confidences[number] = proposal.tour, proposal.confidence or course.confidence
            vehicles[number] = set_clock(route, vehicles[number], walk, course, now)
            self._routing[number] = walk[1:]
            unlink(route, course.behind)
        self._problem = replace(problem, route=route, vehicles=tuple(vehicles), driven=driven)

    def _route_of(self, number: int) -> Route:
        """All stops as this vehicle's route, with the times that history would give."""
        return driven_by(self._timed.route, self._timed.day.vehicles[number])

    def _searchable(self) -> FleetProblem:
        """The problem without the windows of the visits made, since no search can mend a late one."""
        windows = self._problem.route.windows.copy()
        windows[np.concatenate([own.behind for own in self._courses])] = ANY_TIME
        return replace(self._problem, route=replace(self._problem.route, windows=windows))

    def _repair(self) -> None:
        """A vehicle that is running late takes its stops in another order, unless the dispatcher set one."""
        ordered = {own.vehicle for own in self._progress.moves.values() if own.after is not None}
        for number, driven in self._problem.driven.items():
            stops = self._routing[number]
            has_news = self._courses[number].has_news and number not in ordered
            if has_news and len(stops) > driven + 1 and not self._problem.suits(stops, number):
                own, nodes = alone(self._problem, stops, number)
                self._routing[number] = nodes[repaired(own, np.searchsorted(nodes, np.append(0, stops)))[1:]]

    def _move(self, job: int, move: Placement) -> None:
        number, new = move.vehicle, self._timed.nodes_of(np.array([job]))
        stops = self._routing[number]
        self._vehicle_reasons |= dict.fromkeys(new.tolist(), "moved by the dispatcher")
        if not len(new) or new[0] in stops:
            return
        if move.after is None:
            partner = self._problem.route.stop_rules.partners[new]
            new = np.setdiff1d(np.append(new, partner), np.append(stops, 0))
            self._routing[number], _ = self._by_habit(number, stops, new)
        else:
            anchor = self._nodes[move.after]
            turn = 1 + np.flatnonzero(stops == anchor).min(initial=len(stops) - 1) if anchor else 0
            self._routing[number] = np.insert(stops, max(turn, self._problem.driven.get(number, 0)), new)

    def _by_habit(self, number: int, stops: Ints, new: Ints) -> tuple[Ints, bool]:
        """A vehicle's stops with new ones where its driver would put them, and whether that suits it."""
        own, nodes = alone(self._problem, np.append(stops, new), number)
        proposal, costs = learned_costs(self._route_of(number).select(nodes), self._sequencer)
        if not len(stops):
            self._confidences[number] = proposal.confidence
        found, suits = by_habit(own, np.searchsorted(nodes, stops), costs, proposal.tour)
        return nodes[found], suits

    def _share_out(self) -> None:
        """Decide who takes each stop that is on no route, and then where its driver would put it."""
        tools, before = self._tools, tuple(self._routing)
        today = tools.assigner.today(self._timed, self._day.travel or tools.roads.travel)
        known, is_trusted = today.familiarity, today.areas.habits.accuracy >= TRUSTED_AREAS
        misfits = (_OUT_OF_AREA_SECONDS if is_trusted else _UNFAMILIAR_SECONDS) * (known.max(axis=0) - known)
        waiting = np.setdiff1d(self._timed.nodes_of(self._progress.waiting), np.concatenate(before))
        self._routing = list(shared_out(self._problem, before, misfits, waiting, tools.settings.seed))
        for number, stops in enumerate(self._routing):
            if len(new := np.setdiff1d(stops[stops > 0], before[number])):
                whose = vehicle_reasons(today, number, new, self._problem.locks)
                self._vehicle_reasons |= zip(new.tolist(), whose, strict=True)
                kept = ~np.isin(stops, new) & (stops > 0)
                others = with_reloads(stops[kept], np.cumsum(stops == 0)[kept], 0)
                found, suits = self._by_habit(number, others, new)
                self._routing[number] = found if suits else stops

    def _plans(self, problem: FleetProblem, number: int) -> list[Plan]:
        """One for each of a vehicle's trips. Those of its jobs that were set aside come last."""
        timed, course, given = self._timed, self._progress.courses[number], self._day.vehicles[number]
        moved = [job for job, move in self._progress.moves.items() if move.vehicle == number]
        carried = *course.stops.tolist(), *moved
        set_aside = {job: timed.set_aside[job] for job in carried if job in timed.set_aside}
        if not (len(self._routing[number]) or set_aside):
            return []
        walk, vehicle = np.append(0, self._routing[number]), problem.vehicles[number]
        day = replace(timed, day=self._day, route=replace(problem.route, vehicle=vehicle))
        if not self._is_timed(number):
            vehicle = given
        elif isnan(given.start):
            given = replace(given, start=vehicle.start)
        proposal = Proposal(walk, self._confidences[number])
        plans = plans_of(day, proposal, vehicle, set_aside, self._reasons(number, proposal))
        return [
            replace(
                plan,
                vehicle=given,
                done=int(np.isin(plan.jobs, course.visited).sum()),
                cancelled_load=course.cancelled_load if trip == course.trip else {},
            )
            for trip, plan in enumerate(plans)
        ]

    def _reasons(self, number: int, proposal: Proposal) -> list[str]:
        """For each stop. One that follows the same stop as before keeps its own, and a visit needs none."""
        walk, course = proposal.tour, self._courses[number]
        legs = set(pairwise([0, *course.jobs.tolist()]))
        said = np.append(self._progress.reasons, "")[self._timed.jobs[walk[1:]]]
        is_stale = np.array([leg not in legs for leg in pairwise(walk.tolist())], np.bool_) | (said == "")
        said[: len(course.arrivals)], is_stale[: len(course.arrivals)] = "", False
        if is_stale.any():
            places = place_reasons(self._route_of(number), proposal, self._tools.rounds)
            for step in np.flatnonzero(is_stale).tolist():
                said[step] = "; ".join(
                    filter(None, (self._vehicle_reasons.get(walk[step + 1]), places[step]))
                )
        return said.tolist()

    def _unassigned(self) -> tuple[Unassigned, ...]:
        timed, progress = self._timed, self._progress
        carried = {*progress.moves, *progress.planned.tolist()}
        left = {job: why for job, why in timed.set_aside.items() if job not in carried}
        missing = why_unassigned(self._problem, tuple(self._routing))
        left |= {int(timed.jobs[stop]): why for stop, why in missing.items()}
        return tuple(Unassigned(job, self._day.jobs.ids[job], left[job]) for job in sorted(left))
