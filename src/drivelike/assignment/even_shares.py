"""Sharing the work evenly, where every vehicle must go out and history cannot say who takes what."""

from dataclasses import replace
from math import ceil
from time import monotonic

import numpy as np

from drivelike.arrays import Matrix
from drivelike.assignment.precedents import WeightedDays
from drivelike.problem.routing import FleetProblem, Routing
from drivelike.solvers.fleet import FleetSolver

_LEAST_KNOWN = 0.5
"""With a smaller share of the stops, or of the vehicles, past days are no guide."""
_LEEWAY, _SHORTFALL = 0.1, 0.2
"""A vehicle may take this much over its share, as long as the last falls short of its own by just this."""


def even_share(days: WeightedDays, problem: FleetProblem) -> int | None:
    """The most stops that a vehicle should take. None if there is no call for a limit."""
    stops, vehicles = days.size - 1, len(problem.vehicles)
    if not (problem.use_all and 1 < vehicles < stops) or _is_guide(days, vehicles):
        return None
    # What small vehicles have no room for goes to the others.
    route = problem.route
    usual = route.demands[1:].mean(axis=0)
    limits = np.array([vehicle.limits(route.measures) for vehicle in problem.vehicles])[:, usual > 0]
    rooms = (limits / usual[usual > 0]).min(axis=1, initial=stops)
    share = stops / vehicles
    for filled, room in enumerate(np.sort(rooms)[:-1], 1):
        share += max(share - room, 0) / (vehicles - filled)
    locked = np.bincount(list(problem.locks.values()), minlength=1).max()
    return max(int(share * (1 + min(_LEEWAY, _SHORTFALL / (vehicles - 1)))), ceil(share), int(locked))


def shared_evenly(solver: FleetSolver, costs: Matrix, start: Routing | None, most_stops: int) -> Routing:
    """It may leave stops out, so half of the time is kept for a search without the limit."""
    problem, halfway = solver.problem, (monotonic() + solver.deadline) / 2
    vehicles = tuple(replace(own, max_stops=min(own.max_stops, most_stops)) for own in problem.vehicles)
    return replace(solver, problem=replace(problem, vehicles=vehicles), deadline=halfway).solve(costs, start)


def _is_guide(days: WeightedDays, vehicles: int) -> bool:
    known, most_routes = np.zeros(days.size, np.bool_), 0
    for walk in days.walks:
        known[walk.present] = True
        most_routes = max(most_routes, int(np.count_nonzero(walk.chain == 0)) - 1)
    return bool(known[1:].mean() >= _LEAST_KNOWN) and most_routes > _LEAST_KNOWN * vehicles
