"""The planner decides who takes what, and orders each vehicle as its driver would, within constraints."""

import time
from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from math import inf, isnan
from time import monotonic
from typing import Self, cast

import numpy as np

from drivelike.arrays import UNKNOWN, Floats, Ints
from drivelike.assignment.methods import ASSIGNERS
from drivelike.assignment.precedents import WeightedDays
from drivelike.assignment.today import Today
from drivelike.errors import FleetError, RouteError
from drivelike.io.sources import open_travel
from drivelike.model.storage import Model, as_model
from drivelike.model.zones import ZoneSpellings
from drivelike.parallel.pool import Pool
from drivelike.planner.feasibility import check_day, explain_failure, pose, with_allowance
from drivelike.planner.ordering import order, unmeetable_windows
from drivelike.planner.reasons import place_reasons, vehicle_reasons
from drivelike.planner.routes import carriers, hand_out, plan_of
from drivelike.problem.day import Day, Source, Travel
from drivelike.problem.history import known_name
from drivelike.problem.plan import UNMEETABLE, UNMEETABLE_BY_FLEET, DayPlan, Plan, Unassigned
from drivelike.problem.route import CleanedDay, Route
from drivelike.sequencing import sequencer_of
from drivelike.sequencing.base import Proposal, Shortest
from drivelike.sequencing.context.rounds import RoundsByDepot
from drivelike.sequencing.zones import DRAWN_ZONES
from drivelike.settings import Settings

_WRAP_UP_SHARE = 0.05
_WRAP_UP_SECONDS = 3e-4
"""Of a fleet's time limit, this share and this much for each stop are kept for the work after the search."""
_CUT_SHORT = "the search ended at the time limit, so another run may give another plan"
_REGULAR_SHARE = 0.5
"""Where this share of a route's stops recur, their past order says more than their zones do."""


class Planner:
    """Plans days with a model. Make it once, since that indexes the history, and plan as many as you like.

    Args:
        model: A model, or its folder.
        settings: Those that say how to learn are the model's, whatever these hold.
        travel: Travel times for the days that have none of their own. By default they come from the matrix
            or the server that the settings name, or else are estimated.

    Raises:
        ModelError: If the folder holds no usable model.
    """

    def __init__(
        self, model: Model, settings: Settings | None = None, *, travel: Travel | None = None
    ) -> None:
        model = as_model(model)
        self.settings, self.territories = model.governing(settings or Settings()), model.territories
        self.roads = model.roads(self.settings, travel)
        self.sequencer = sequencer_of(model, self.settings)
        self.assigner = ASSIGNERS[self.settings.fleet.method](model, self.settings)
        self._quickest, self._spellings = Shortest(model, self.settings), ZoneSpellings(model.zoned)
        self._ranges = model.ranges
        self._rounds: RoundsByDepot | None = RoundsByDepot(model)

    def plan(self, day: Day) -> DayPlan:
        """Plan one day. It prints nothing.

        Returns:
            The routes, the jobs that are on none, and notices. If the vehicles cannot do the day's work,
            all jobs are unassigned and `failure` says why.

        Raises:
            InputError: If the day makes no sense, or is over a limit.
            DrivelikeError: If a routing server fails.
        """
        return self._connected([day])._attempt(inf, day)

    def plan_all(self, days: Sequence[Day | Source[Day]]) -> list[DayPlan]:
        """`plan` for each day, on as many processes as the settings allow, and within their time budget."""
        given = [day for day in days if isinstance(day, Day)]
        planner, routes_only = copy(self._connected(given)), all(day.is_route for day in given)
        if routes_only:
            del planner.assigner  # It holds the whole history, which the workers then need not receive.
        if not given:
            planner._rounds = None  # The challenge's files have no place for reasons.
        task = partial(planner._attempt, time.time() + self.settings.time_budget)
        with Pool(self.settings) as pool:
            return list(pool.map(task, days, "Planning", batch=16 if routes_only else 1))

    def with_travel(self, travel: Travel | None) -> Self:
        """A planner that shares this one's index, with other travel times."""
        planner = copy(self)
        planner.roads = replace(self.roads, travel=travel)
        return planner

    def _connected(self, days: Sequence[Day]) -> Self:
        """Opens the settings' matrix or server, the first time that a day needs it."""
        if self.roads.travel is None and any(day.travel is None for day in days):
            self.roads = replace(self.roads, travel=open_travel(self.settings, days))
        return self

    def _attempt(self, deadline: float, source: Day | Source[Day]) -> DayPlan:
        """Past the deadline, which is by the wall clock that workers share, a route gets a quick order."""
        day = source if isinstance(source, Day) else None
        try:
            check_day(day := self._spellings.applied_to(day or cast(Source[Day], source).load()))
            return self._plan_route(day, time.time() >= deadline) if day.is_route else self._plan_fleet(day)
        except (RouteError, FleetError) as error:
            ids = day.jobs.ids.tolist() if day else []
            unassigned = tuple(Unassigned(job, stop, f"not planned: {error}") for job, stop in enumerate(ids))
            return DayPlan(source.key, unassigned=unassigned, failure=str(error))

    def _plan_route(self, day: Day, hurried: bool) -> DayPlan:
        """Each trip leaves when the one before it is back."""
        vehicle = with_allowance(day.vehicles[0], day.jobs.measures, self.settings.fleet.overload_percent)
        depot, plans = known_name(self.territories, day), list[Plan]()
        for trip, reload in enumerate((None, *vehicle.reloads), 1):
            if reload and not isnan(vehicle.start):
                ready = np.fmax(plans[-1].back + reload.service, reload.departure)
                vehicle = replace(vehicle, start=float(ready))
            jobs = np.flatnonzero(day.jobs.trips == trip)
            timed = self.roads.timed(replace(day, jobs=day.jobs[jobs], vehicles=(vehicle,)), depot)
            sequencer = self.sequencer if timed.route.is_located else self._quickest
            proposal = order(timed.route, None if hurried else sequencer, self.settings.repair_windows)
            reasons = [] if hurried else self._place_reasons(timed.route, proposal)
            plan = self._with_ranges(plan_of(timed, proposal, vehicle, timed.set_aside, reasons), timed.day)
            hopeless = np.flatnonzero(plan.schedule.late_stops and unmeetable_windows(timed.route))
            plan = _noting(plan, timed, hopeless, UNMEETABLE)
            plan = replace(plan, key=day.key.of_trip(trip), vehicle=day.vehicles[0], hurried=hurried)
            plans.append(replace(plan, jobs=np.append(jobs, UNKNOWN).astype(np.int32)[plan.jobs], trip=trip))
        return DayPlan(day.key, tuple(plans))

    def _plan_fleet(self, day: Day) -> DayPlan:
        from drivelike.solvers.fleet import FleetSolver, NoRoutingError  # Single routes need no PyVRP.

        fleet = self.settings.fleet
        deadline = monotonic() + fleet.time_limit * (1 - _WRAP_UP_SHARE) - _WRAP_UP_SECONDS * len(day.jobs)
        timed = self.roads.timed(day, known_name(self.territories, day))
        problem, unmeetable = pose(timed, fleet)
        today = self.assigner.today(timed, day.travel or self.roads.travel)
        days = WeightedDays.weigh(today.walks, len(today.km), day.date)
        iterations = fleet.iterations or 1000 + 10 * len(today.km)
        solver = FleetSolver(problem, iterations, self.settings.seed, deadline)
        try:
            routing = self.assigner.routing(today, days, solver)
        except NoRoutingError as failure:
            raise explain_failure(problem, failure.attempt) from None
        notices = (_CUT_SHORT,) * (monotonic() >= deadline)
        routing = hand_out(problem, routing, today.familiarity)

        # Nobody waits for a window that was left out of the plan, but a stop is still late after it.
        timed.route.windows[unmeetable, 0] = -inf
        taken, plans = carriers(timed, problem.vehicles, routing), []
        for number, (vehicle, stops) in enumerate(zip(problem.vehicles, routing, strict=True)):
            set_aside = {job: f"{timed.set_aside[job]}; placed last" for job in taken if taken[job] == number}
            if len(stops) or set_aside:
                route = replace(problem.route, vehicle=vehicle)
                proposal = self._order_again(today, days, route, stops)
                whose = vehicle_reasons(today, number, proposal.tour[1:], problem.locks)
                both = zip(whose, self._place_reasons(route, proposal), strict=True)
                reasons = ["; ".join(filter(None, own)) for own in both]
                plan = self._with_ranges(plan_of(timed, proposal, vehicle, set_aside, reasons), day)
                plan = _noting(plan, timed, np.intersect1d(stops, unmeetable), UNMEETABLE_BY_FLEET)
                plans.append(replace(plan, key=day.key_of(vehicle), vehicle=day.vehicles[number]))
        stranded = {
            job: f"{timed.set_aside[job]}; no vehicle has room" for job in taken if taken[job] is None
        }
        unassigned = tuple(Unassigned(job, day.jobs.ids[job], reason) for job, reason in stranded.items())
        return DayPlan(day.key, tuple(plans), unassigned, notices=notices)

    def _place_reasons(self, route: Route, proposal: Proposal) -> list[str]:
        if self._rounds is None:
            return []
        return place_reasons(route, proposal.tour, self._rounds, proposal.for_windows)

    def _with_ranges(self, plan: Plan, day: Day) -> Plan:
        if isnan(plan.departure) or not self._ranges or not self._ranges.sides:
            return plan
        opens = np.append(day.jobs.windows[:, 0], -inf)[plan.jobs, None] if day.waits else -inf
        ranges = self._ranges.around(plan.schedule, plan.confidence)
        return replace(plan, ranges=np.maximum(cast(Floats, ranges), opens))  # Nobody is promised a wait.

    def _order_again(self, today: Today, days: WeightedDays, route: Route, stops: Ints) -> Proposal:
        """One vehicle's stops as its driver would take them, unless β finds that too far."""
        assigned, beta = np.append(0, stops), self.assigner.beta
        as_assigned = Proposal(assigned, days.agreement(stops))
        has_learned = route.is_located and not isinstance(self.sequencer, Shortest)
        if not (self.assigner.leaves_order_open and has_learned and len(stops)):
            return as_assigned
        nodes = np.sort(assigned)
        own = replace(route.select(nodes), key=route.key._replace(id=route.vehicle.name))
        is_regular = self.assigner.keeps_regular_rounds and _is_regular(today, days, stops)
        if is_regular and not self.sequencer.follows_stops(own):
            return as_assigned
        proposal = order(own, self.sequencer, True, np.searchsorted(nodes, assigned))
        tour = nodes[proposal.tour]
        detour = (route.leg_km(tour).sum() - route.leg_km(assigned).sum()) / today.usual_leg
        return (
            as_assigned
            if (1 - beta) * detour > beta * len(stops)
            else Proposal(tour, proposal.confidence, tuple(nodes[list(proposal.for_windows)]))
        )


def _noting(plan: Plan, day: CleanedDay, stops: Ints, note: str) -> Plan:
    return replace(plan, notes={**plan.notes, **{day.route.stops[stop]: note for stop in stops}})


def _is_regular(today: Today, days: WeightedDays, stops: Ints) -> bool:
    """On a short round without zones, a new address beside a past one is as good as that one."""
    known = today.numbers[stops] != UNKNOWN
    if days.walks and len(stops) <= DRAWN_ZONES and not any(today.route.zones[stop] for stop in stops):
        known |= np.isin(stops, days.walks[int(days.weights.argmax())].chain)
    return bool(known.mean() >= _REGULAR_SHARE)
