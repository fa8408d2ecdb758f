"""The planner decides who takes what, and orders each vehicle as its driver would, within constraints."""

import time
from collections import defaultdict
from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from math import inf, isnan
from time import monotonic
from typing import Self, cast

import numpy as np

from drivelike.arrays import UNKNOWN, Ints
from drivelike.assignment.methods import ASSIGNERS, Distance
from drivelike.assignment.precedents import WeightedDays
from drivelike.assignment.today import Today
from drivelike.errors import FleetError, RouteError
from drivelike.io.sources import open_travel
from drivelike.model.storage import Model, as_model
from drivelike.model.zones import ZoneSpellings
from drivelike.parallel.pool import Pool
from drivelike.planner.feasibility import check_day, on_duty, pose
from drivelike.planner.obstacles import shortfalls, why_unassigned
from drivelike.planner.ordering import unmeetable_windows
from drivelike.planner.reasons import place_reasons, vehicle_reasons
from drivelike.planner.routes import carriers, hand_out, in_shift_order, on_trip, plans_of
from drivelike.planner.rules import Thrifty, walk
from drivelike.problem.day import Day, Source, Travel
from drivelike.problem.history import in_counting_order, known_name
from drivelike.problem.plan import UNMEETABLE, DayPlan, Plan, Unassigned
from drivelike.problem.route import Route
from drivelike.problem.schedule import schedule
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
        self._distance = Distance(replace(model, history=()), self.settings)
        self._ranges, self._beta = model.ranges, self.settings.fleet.beta
        self._rounds: RoundsByDepot | None = RoundsByDepot(model)

    def plan(self, day: Day) -> DayPlan:
        """Plan one day. It prints nothing.

        Returns:
            The routes, the jobs that are on none, and notices. If not all jobs fit, as many as can
            be are served, by priority, and each of the others says what stands in its way.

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
            plan = self._planned(day, monotonic() + deadline - time.time())
        except (RouteError, FleetError) as error:
            ids = day.jobs.ids.tolist() if day else []
            unassigned = tuple(Unassigned(job, stop, f"not planned: {error}") for job, stop in enumerate(ids))
            return DayPlan(source.key, unassigned=unassigned, failure=str(error))
        if not self.settings.show_price:
            return plan
        thrifty = copy(self)
        thrifty.assigner, thrifty._beta = self._distance, 0.0
        return replace(plan, shortest=thrifty._planned(day, monotonic() + deadline - time.time()))

    def _planned(self, day: Day, deadline: float) -> DayPlan:
        plan = self._plan_route(day, deadline) if day.is_route else self._plan_fleet(day)
        routes, trips = [], defaultdict[str, list[Plan]](list)
        for route in plan.routes:
            (own := trips[route.vehicle.name]).append(route)
            numbered = replace(route, key=day.key_of(route.vehicle).of_trip(len(own)), trip=len(own))
            routes.append(self._with_ranges(numbered, day, own[0].departure))
        return replace(plan, routes=tuple(routes))

    def _plan_route(self, day: Day, deadline: float) -> DayPlan:
        """Each of the trips that the day fixes leaves when the one before it is back."""
        whole, depot = on_duty(day.vehicles[0], day, self.settings.fleet), known_name(self.territories, day)
        plans = list[Plan]()
        for trip in range(1, len(whole.reloads) + 2):
            vehicle, jobs = on_trip(whole, trip, plans), np.flatnonzero(day.jobs.trips == trip)
            timed = self.roads.timed(replace(day, jobs=day.jobs[jobs], vehicles=(vehicle,)), depot)
            sequencer = self.sequencer if timed.route.is_located else self._quickest
            sequencer = sequencer if self._beta in (None, 1) else Thrifty(sequencer, self._beta)
            in_time = sequencer if monotonic() < deadline else None
            proposal = walk(timed.route, in_time, self.settings.repair_windows, deadline=deadline)
            hurried = monotonic() >= deadline
            reasons = [] if hurried else self._place_reasons(timed.route, proposal)
            for plan in plans_of(timed, proposal, vehicle, timed.set_aside, reasons):
                if plan.schedule.late_stops:
                    plan = _noting_hopeless(plan, timed.route)
                own = np.append(jobs, UNKNOWN).astype(np.int32)[plan.jobs]
                plans.append(replace(plan, jobs=own, vehicle=day.vehicles[0], hurried=hurried))
        return DayPlan(day.key, tuple(plans))

    def _plan_fleet(self, day: Day) -> DayPlan:
        from drivelike.solvers.fleet import FleetSolver  # Single routes need no PyVRP.

        fleet = self.settings.fleet
        deadline = monotonic() + fleet.time_limit * (1 - _WRAP_UP_SHARE) - _WRAP_UP_SECONDS * len(day.jobs)
        timed = self.roads.timed(day, known_name(self.territories, day))
        problem, today = pose(timed, fleet), self.assigner.today(timed, day.travel or self.roads.travel)
        days = WeightedDays.weigh(today.walks, len(today.km), day.date)
        iterations = fleet.iterations or _iterations(len(today.km), days.knows_any)
        solver = FleetSolver(problem, iterations, self.settings.seed, deadline)
        routing = hand_out(problem, self.assigner.routing(today, days, solver), today.familiarity)

        taken, plans = carriers(timed, problem.vehicles, routing), []
        for number in in_shift_order(day.vehicles):
            stops, route = routing[number], replace(problem.route, vehicle=problem.vehicles[number])
            set_aside = {job: f"{timed.set_aside[job]}; placed last" for job in taken if taken[job] == number}
            if len(stops) or set_aside:
                proposal = self._order_again(today, days, route, stops, deadline)
                whose = vehicle_reasons(today, number, proposal.tour[1:], problem.locks)
                both = zip(whose, self._place_reasons(route, proposal), strict=True)
                reasons = ["; ".join(filter(None, own)) for own in both]
                trips = plans_of(timed, proposal, route.vehicle, set_aside, reasons)
                plans += [replace(plan, vehicle=day.vehicles[number]) for plan in trips]
        left = {int(timed.jobs[stop]): why for stop, why in why_unassigned(problem, routing).items()}
        for job in (job for job in taken if taken[job] is None):
            is_free = not (day.jobs.vehicles[job] or day.jobs.skills[job] or day.jobs.shipments[job])
            left[job] = timed.set_aside[job] + "; no vehicle has room" * is_free
        unassigned = tuple(Unassigned(job, day.jobs.ids[job], left[job]) for job in sorted(left))
        notices = shortfalls(problem) + [_CUT_SHORT] * (monotonic() >= deadline)
        if fleet.use_all and (
            idle := {own.name for own in day.vehicles} - {own.vehicle.name for own in plans}
        ):
            notices.append(
                f"there is no work that suits vehicle {', '.join(sorted(idle, key=in_counting_order))}"
            )
        return DayPlan(day.key, tuple(plans), unassigned, notices=tuple(notices))

    def _place_reasons(self, route: Route, proposal: Proposal) -> list[str]:
        if self._rounds is None:
            return []
        return place_reasons(route, proposal.tour, self._rounds, proposal.for_windows)

    def _with_ranges(self, plan: Plan, day: Day, departure: float) -> Plan:
        """`departure` is that of the vehicle's first trip, since delays carry over."""
        if isnan(plan.departure) or not self._ranges:
            return plan
        timing = replace(plan.schedule, departure=departure)
        if (ranges := self._ranges.around(timing, plan.confidence)) is None:
            return plan
        opens = np.append(day.jobs.windows[:, 0], -inf)[plan.jobs] if day.waits else -inf
        opens = np.where(timing.waits > 0, timing.arrivals + timing.waits, opens).round()
        return replace(plan, ranges=np.maximum(ranges, opens[:, None]))  # Nobody is promised a wait.

    def _order_again(
        self, today: Today, days: WeightedDays, route: Route, stops: Ints, deadline: float
    ) -> Proposal:
        """One vehicle's stops as its driver would take them, unless β finds that too far."""
        assigned, beta, served = np.append(0, stops), self.assigner.beta, stops[stops > 0]
        as_assigned = Proposal(assigned, days.agreement(served))
        has_learned = route.is_located and not isinstance(self.sequencer, Shortest)
        has_clues = days.knows_any or any(route.zones[stop] for stop in served)
        if not (self.assigner.leaves_order_open and has_learned and has_clues and beta and len(stops)):
            return as_assigned
        nodes = np.unique(assigned)
        own = replace(route.select(nodes), key=route.key._replace(id=route.vehicle.name))
        is_regular = self.assigner.keeps_regular_rounds and _is_regular(today, days, served)
        if is_regular and not self.sequencer.follows_stops(own):
            return as_assigned
        proposal = walk(own, self.sequencer, True, np.searchsorted(nodes, assigned), deadline)
        tour = nodes[proposal.tour]
        detour = (route.leg_km(tour).sum() - route.leg_km(assigned).sum()) / today.usual_leg
        if (1 - beta) * detour > beta * len(stops) or not schedule(route, tour).feasible:
            return as_assigned
        return Proposal(tour, proposal.confidence, tuple(nodes[list(proposal.for_windows)]))


def _iterations(nodes: int, has_history: bool) -> int:
    """Learned costs are flat, with many plans nearly as good, so a small day needs more of them."""
    usual = 1000 + 10 * nodes
    return usual if has_history else min(max(nodes**2 // 4, 400), usual)


def _noting_hopeless(plan: Plan, route: Route) -> Plan:
    hopeless = {route.stops[stop] for stop in np.flatnonzero(unmeetable_windows(route.between_own_ends()))}
    return replace(plan, notes={**plan.notes, **dict.fromkeys(hopeless.intersection(plan.stops), UNMEETABLE)})


def _is_regular(today: Today, days: WeightedDays, stops: Ints) -> bool:
    """On a short round without zones, a new address beside a past one is as good as that one."""
    known = today.numbers[stops] != UNKNOWN
    if days.walks and len(stops) <= DRAWN_ZONES and not any(today.route.zones[stop] for stop in stops):
        known |= np.isin(stops, days.walks[int(days.weights.argmax())].chain)
    return bool(known.mean() >= _REGULAR_SHARE)
