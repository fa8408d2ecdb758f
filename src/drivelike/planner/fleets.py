"""A day on which it is open who takes what: share the stops out, and then order each vehicle."""

from dataclasses import dataclass, replace
from time import monotonic

import numpy as np

from drivelike.arrays import UNKNOWN, Ints
from drivelike.assignment.methods import Assigner, Distance
from drivelike.assignment.precedents import WeightedDays
from drivelike.assignment.today import Today
from drivelike.planner.feasibility import pose
from drivelike.planner.obstacles import shortfalls, why_unassigned
from drivelike.planner.reasons import place_reasons, vehicle_reasons
from drivelike.planner.routes import carriers, hand_out, in_shift_order, plans_of
from drivelike.planner.rules import walk
from drivelike.problem.day import Day
from drivelike.problem.history import in_counting_order
from drivelike.problem.plan import DayPlan, Unassigned
from drivelike.problem.route import Route
from drivelike.problem.schedule import schedule
from drivelike.sequencing.base import Proposal, Sequencer, Shortest
from drivelike.sequencing.context.rounds import RoundsByDepot
from drivelike.sequencing.zones import DRAWN_ZONES
from drivelike.settings import Settings
from drivelike.solvers.fleet import FleetSolver
from drivelike.travel.roads import Roads

_WRAP_UP_SHARE = 0.05
_WRAP_UP_SECONDS = 3e-4
"""Of a fleet's time limit, this share and this much for each stop are kept for the work after the search."""
_ALWAYS_ORDERED = 2000
"""Stops. On a larger day, routes keep the search's order past the time limit, or if that is too short."""
_CUT_SHORT = "the search ended at the time limit, so another run may give another plan"
_REGULAR_SHARE = 0.5
"""Where this share of a route's stops recur, their past order says more than their zones do."""


@dataclass(frozen=True, eq=False)
class FleetPlanner:
    settings: Settings
    roads: Roads
    assigner: Assigner
    sequencer: Sequencer
    rounds: RoundsByDepot | None

    def plan(self, day: Day, depot: str) -> DayPlan:
        """`depot` is the model's name for the day's."""
        fleet = self.settings.fleet
        limit, wrap_up = monotonic() + fleet.time_limit, _WRAP_UP_SECONDS * len(day.jobs)
        deadline = limit - _WRAP_UP_SHARE * fleet.time_limit - wrap_up
        timed = self.roads.timed(day, depot)
        problem, today = pose(timed, fleet), self.assigner.today(timed, day.travel or self.roads.travel)
        days = WeightedDays.weigh(today.walks, today.size, day.date)
        problem = replace(problem, thrift=self._thrift(today))
        iterations = fleet.iterations or _iterations(today.size, days.knows_any)
        solver = FleetSolver(problem, iterations, self.settings.seed, deadline)
        routing = hand_out(problem, self.assigner.routing(today, days, solver), today.familiarity)

        taken, plans = carriers(timed, problem.vehicles, routing), []
        for number in in_shift_order(day.vehicles):
            stops, route = routing[number], replace(problem.route, vehicle=problem.vehicles[number])
            set_aside = {job: f"{timed.set_aside[job]}; placed last" for job in taken if taken[job] == number}
            if len(stops) or set_aside:
                proposal = Proposal(np.append(0, stops), days.agreement(stops[stops > 0]))
                if today.size <= _ALWAYS_ORDERED or (wrap_up < fleet.time_limit and monotonic() < limit):
                    proposal = self._order_again(today, days, route, proposal, deadline)
                whose = vehicle_reasons(today, number, proposal.tour[1:], problem.locks)
                both = zip(whose, place_reasons(route, proposal, self.rounds), strict=True)
                reasons = ["; ".join(filter(None, own)) for own in both]
                trips = plans_of(timed, proposal, route.vehicle, set_aside, reasons)
                plans += [replace(plan, vehicle=day.vehicles[number]) for plan in trips]
        left = {int(timed.jobs[stop]): why for stop, why in why_unassigned(problem, routing).items()}
        for job in (job for job in taken if taken[job] is None):
            is_free = not (
                day.literal or day.jobs.vehicles[job] or day.jobs.skills[job] or day.jobs.shipments[job]
            )
            left[job] = timed.set_aside[job] + "; no vehicle has room" * is_free
        unassigned = tuple(Unassigned(job, day.jobs.ids[job], left[job]) for job in sorted(left))
        notices = shortfalls(problem) + [_CUT_SHORT] * (monotonic() >= deadline)
        if problem.use_all and (
            idle := {own.name for own in day.vehicles} - {own.vehicle.name for own in plans}
        ):
            notices.append(
                f"there is no work that suits vehicle {', '.join(sorted(idle, key=in_counting_order))}"
            )
        return DayPlan(day.key, tuple(plans), unassigned, notices=tuple(notices))

    def _thrift(self, today: Today) -> float:
        """Where habits do not count, the arc costs are kilometres."""
        beta = 0.0 if isinstance(self.assigner, Distance) else self.assigner.beta
        return (1 - beta) / today.usual_leg if beta else 1.0

    def _order_again(
        self, today: Today, days: WeightedDays, route: Route, as_assigned: Proposal, deadline: float
    ) -> Proposal:
        """One vehicle's stops as its driver would take them, unless β finds that too far."""
        assigned, stops = as_assigned.tour, as_assigned.tour[1:]
        beta, served = self.assigner.beta, stops[stops > 0]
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


def _is_regular(today: Today, days: WeightedDays, stops: Ints) -> bool:
    """On a short round without zones, a new address beside a past one is as good as that one."""
    known = today.numbers[stops] != UNKNOWN
    if days.walks and len(stops) <= DRAWN_ZONES and not any(today.route.zones[stop] for stop in stops):
        known |= np.isin(stops, days.walks[int(days.weights.argmax())].chain)
    return bool(known.mean() >= _REGULAR_SHARE)
