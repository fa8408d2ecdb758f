"""From a feasible routing to what a planner hands out: who drives what, how far, and when."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from drivelike.domain.arrays import Floats, Ints, Matrix
from drivelike.domain.fleet import FleetProblem, Routing, Timing, Vehicle, routing_arcs
from drivelike.domain.fleet_day import FleetDay, FleetPlan


def assign_vehicles(problem: FleetProblem, routing: Routing, familiarity: Floats) -> Routing:
    """Hand the routes out so that vehicles get the stops they know, as far as capacities and shifts allow."""
    if not familiarity.any():
        return routing
    kinds = [replace(vehicle, name="") for vehicle in problem.vehicles]
    suited = {kind: [problem.suits(route, kind) for route in routing] for kind in set(kinds)}
    known = np.column_stack([familiarity[:, route].sum(axis=1) for route in routing])
    scores = np.where([suited[kind] for kind in kinds], known, -np.inf)
    taken = scores.argmax(axis=1)
    if len(set(taken)) < len(taken):
        from scipy.optimize import linear_sum_assignment  # Slower to import than a small day is to plan.

        taken = linear_sum_assignment(scores, maximize=True)[1]
    return tuple(routing[route] for route in taken)


def finish(
    day: FleetDay, problem: FleetProblem, routing: Routing, km: Matrix, notes: Mapping[int, str]
) -> FleetPlan:
    legs = tuple(km[*routing_arcs((route,)).T] for route in routing)
    timing, pairs = problem.timing, zip(routing, problem.vehicles, strict=True)
    schedules = tuple(_schedule(timing, *pair) for pair in pairs) if timing else None
    carriers = _carriers(day, problem, routing)
    unordered = {
        stop: f"{day.set_aside[stop].reason}; " + ("no vehicle has room" if by is None else "placed last")
        for stop, by in carriers.items()
    }
    return FleetPlan(day, routing, legs, schedules, carriers, dict([*notes.items(), *unordered.items()]))


def _schedule(timing: Timing, route: Ints, vehicle: Vehicle) -> Floats:
    """A vehicle waits at the depot rather than at its first stop."""
    times = timing.schedule(route, vehicle.start)
    return np.concatenate((times[:1] - timing.travel[0, route[:1]], times))


def _carriers(day: FleetDay, problem: FleetProblem, routing: Routing) -> dict[str, int | None]:
    """The stops that were set aside go, the heaviest first, to the vehicle with the most room."""
    loads = np.array([problem.demands[route].sum() for route in routing])
    capacities = np.array([vehicle.capacity for vehicle in problem.vehicles])
    carriers: dict[str, int | None] = {}
    for name, stop in sorted(day.set_aside.items(), key=lambda item: (-item[1].demand, item[0])):
        roomiest = int((capacities - loads).argmax())
        fits = problem.vehicles[roomiest].carries(loads[roomiest] + stop.demand)
        carriers[name] = roomiest if fits else None
        loads[roomiest] += stop.demand * fits
    return carriers
