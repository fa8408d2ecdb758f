"""One vehicle's walk: its driver's order, kept within all of its rules, and traded against kilometres."""

from dataclasses import replace
from math import inf

import numpy as np

from drivelike.arrays import Ints, positions
from drivelike.learning.transitions import usual_leg
from drivelike.planner.ordering import costs_of_order, made_punctual, order
from drivelike.problem.route import Route
from drivelike.problem.routing import FleetProblem, Routing, unchain
from drivelike.problem.schedule import fits, schedule
from drivelike.sequencing.base import Proposal, Sequencer
from drivelike.solvers.compiled import CompiledSolver

_ITERATIONS, _ITERATIONS_PER_STOP = 400, 5


def walk(
    route: Route,
    sequencer: Sequencer | None,
    repair: bool,
    feasible: Ints | None = None,
    deadline: float = inf,
) -> Proposal:
    """Order one vehicle's stops as `order` does, and also keep the rules that it does not know.

    The result has a 0 for each reload. So has `feasible`, a walk that is known to keep them all.
    """
    if not (route.rules or route.vehicle.has_rules):
        return order(route.between_own_ends(), sequencer, repair, feasible, deadline)
    trips = () if feasible is None else unchain(np.append(feasible, 0))
    if feasible is None or len(trips) == 1:
        proposal = order(_without_rules(route).between_own_ends(), sequencer, repair, None, deadline)
    else:
        proposal = _trip_by_trip(route, trips, sequencer)
    tour = pickups_first(route, proposal.tour)
    if repair:
        tour = within_rules(FleetProblem(route, (route.vehicle,), use_all=False), tour, feasible, deadline)
    moved = {*proposal.for_windows, *made_punctual(route, proposal.tour, tour)}
    return Proposal(tour, proposal.confidence, tuple(moved))


def _without_rules(route: Route) -> Route:
    vehicle = replace(route.vehicle, breaks=(), trips=1, max_stops=inf, max_hours=inf, max_km=inf)
    return replace(route, vehicle=vehicle, rules=None)


def _trip_by_trip(route: Route, trips: Routing, sequencer: Sequencer | None) -> Proposal:
    nodes = [np.append(0, np.sort(trip)) for trip in trips]
    proposals = [order(route.select(own), sequencer, repair=False) for own in nodes]
    tours = [own[proposal.tour] for own, proposal in zip(nodes, proposals, strict=True)]
    return Proposal(np.concatenate(tours), proposals[0].confidence)


def pickups_first(route: Route, tour: Ints) -> Ints:
    """With each dropoff that came too soon moved to just after its pickup."""
    rules, steps = route.stop_rules, np.zeros(len(route.stops))
    steps[tour] = turns = np.arange(len(tour), dtype=float)
    is_dropoff = (rules.partners[tour] > 0) & ~rules.pickups[tour]
    turns[is_dropoff] = np.maximum(turns, steps[rules.partners[tour]] + 0.5)[is_dropoff]
    return tour[np.argsort(turns, kind="stable")]


def within_rules(
    alone: FleetProblem, wanted: Ints, feasible: Ints | None = None, deadline: float = inf
) -> Ints:
    """A walk near the wanted one that keeps every rule, or else breaks as few as the search can find."""
    route = _without_lost_causes(alone.route)
    problem = replace(alone, route=route, vehicles=(route.vehicle,))
    if problem.suits(wanted[1:], 0):
        return wanted
    from drivelike.solvers.reinsertion import WARM, Reinsertion

    nodes = np.append(0, wanted[wanted > 0])
    search = Reinsertion(problem, costs_of_order(route, nodes))
    iterations = _ITERATIONS + _ITERATIONS_PER_STOP * len(nodes)
    found = search.solve((wanted[1:],), iterations, WARM, deadline=deadline)
    if feasible is not None and not problem.allows(found):
        found = search.solve((feasible[1:],), iterations, WARM, deadline=deadline)
    while len(missing := problem.missing(found)):
        found = (search.closest(found, missing[:1].tolist())[0][1],)

    def harm(tour: Ints) -> tuple[bool, int, float]:
        timing = schedule(route, tour)
        faults = timing.late_stops + bool(timing.overtime) + timing.overloaded + len(timing.broken)
        return (
            "shipment" in timing.broken,
            faults + (not problem.suits(tour[1:], 0)),
            float(timing.lateness.sum()) + timing.overtime,
        )

    walks = wanted, np.append(0, found[0]), feasible
    return min((own for own in walks if own is not None), key=harm)


def _without_lost_causes(route: Route) -> Route:
    """Lift the rules that no order can keep, so that they move no stop."""
    vehicle, rules = route.vehicle, route.stop_rules
    if not fits(route.from_depot(), vehicle.trips * vehicle.limits(route.measures)):
        vehicle = replace(vehicle, capacity=inf)
    pins = route.pins.copy()
    for end in ("first", "last"):
        pins[(pins == end) & (np.count_nonzero(pins == end) > 1)] = ""
    skills = frozenset[str]().union(*rules.skills)
    return replace(route, vehicle=replace(vehicle, max_stops=inf, skills=skills), pins=pins)


class Thrifty(Sequencer):
    """Another sequencer's orders, less the detours that β finds too dear: 0 is the fewest kilometres."""

    def __init__(self, sequencer: Sequencer, beta: float) -> None:
        self._sequencer, self._beta = sequencer, beta

    def propose(self, route: Route) -> Proposal:
        km = route.km()
        if not self._beta:
            return Proposal(CompiledSolver().solve(km).tour)
        learned = self._sequencer.propose(route)
        steps = positions(learned.tour)
        ahead = (steps - steps[:, None]) % len(steps)
        unlikeness = (ahead != 1) + np.minimum(ahead, len(steps) - ahead) / len(steps)
        costs = self._beta * unlikeness + (1 - self._beta) * km / usual_leg(km)
        return replace(learned, tour=CompiledSolver().solve(costs, learned.tour).tour)
