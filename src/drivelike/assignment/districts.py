"""A few neighbouring vehicles with their stops, as a day of their own, with matrices of that size."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from time import monotonic
from typing import NamedTuple

import numpy as np

from drivelike.arrays import UNKNOWN, Floats, Ints, Matrix
from drivelike.geography import nearest, to_metres
from drivelike.problem.routing import FleetProblem, Routing
from drivelike.solvers.fleet import FleetSolver

type CostsAmong = Callable[[Ints], Matrix]
"""The arc costs between some of the day's nodes, the first of which is the depot."""

DISTRICT_STOPS = 800


class District(NamedTuple):
    vehicles: Ints
    nodes: Ints
    """Ascending, so the depot is the first."""

    def solver(self, whole: FleetSolver) -> FleetSolver:
        """With its share of the iterations."""
        misfits = None if whole.misfits is None else whole.misfits[np.ix_(self.vehicles, self.nodes)]
        iterations = max(whole.iterations * len(self.nodes) // len(whole.problem.route.stops), 1)
        problem = whole.problem.select(self.vehicles, self.nodes)
        return replace(whole, problem=problem, misfits=misfits, iterations=iterations)

    def part_of(self, routing: Routing) -> Routing:
        return tuple(np.searchsorted(self.nodes, routing[own]) for own in self.vehicles)

    def put_into(self, routing: Routing, part: Routing) -> Routing:
        own = dict(zip(self.vehicles.tolist(), map(self.nodes.take, part), strict=True))
        return tuple(own.get(vehicle, stops) for vehicle, stops in enumerate(routing))


def can_be_divided(problem: FleetProblem) -> bool:
    """Whether each stop can be planned without a look at the far side of town."""
    route = problem.route
    if not route.is_located or problem.suggested or route.stop_rules.partners.any():
        return False
    return problem.may_fit() or problem.may_fit(problem.within_reach)


def each_mended(solver: FleetSolver, costs: CostsAmong, routing: Routing) -> Routing:
    """With another order for each route that breaks a rule, where that is enough."""
    for vehicle, stops in enumerate(routing):
        if not solver.problem.suits(stops, vehicle):
            district = District(np.array([vehicle]), np.union1d(0, stops))
            if (alone := district.solver(solver)).problem.may_fit():
                part = alone.mended(costs(district.nodes), district.part_of(routing))
                routing = district.put_into(routing, part) if alone.problem.allows(part) else routing
    return routing


def repaired(solver: FleetSolver, costs: CostsAmong, routing: Routing) -> Routing:
    """Searched only where it breaks a rule. Briefly at first, then in full if a stop is left out."""
    short = replace(solver, iterations=min(len(solver.problem.route.stops), solver.iterations))
    routing = by_districts(short, costs, routing, only_broken=True)
    if monotonic() >= solver.deadline:
        return routing
    return by_districts(solver, costs, routing, only_broken=True)


def by_districts(
    solver: FleetSolver, costs: CostsAmong, routing: Routing, only_broken: bool = False
) -> Routing:
    """Search each district. Where that leaves a stop out, try larger ones, and at last the whole day."""
    problem, most_stops = solver.problem, DISTRICT_STOPS
    routing = tuple(stops[allowed[stops]] for allowed, stops in zip(problem.allowed, routing, strict=True))
    while (districts := _districts(problem, routing, most_stops))[1:]:
        due = [own for own in districts if not only_broken or _is_broken(problem, routing, own)]
        if not due:
            return routing
        for done, district in enumerate(due):
            # A share of the time is kept for the larger districts.
            deadline = monotonic() + (solver.deadline - monotonic()) / (len(due) - done + 1)
            own = replace(district.solver(solver), deadline=deadline)
            part = _searched(own, costs(district.nodes), district.part_of(routing))
            routing = district.put_into(routing, part)
        most_stops, only_broken = 2 * most_stops, True
    if only_broken and not _is_broken(problem, routing, districts[0]):
        return routing
    return _searched(solver, costs(districts[0].nodes), routing)


def _searched(solver: FleetSolver, costs: Matrix, start: Routing) -> Routing:
    """A start that keeps every rule is soon as good as it gets."""
    if solver.problem.allows(start):
        return replace(solver, patience=len(costs)).solve(costs, start)
    return solver.solve(costs, solver.mended(costs, start))


def _is_broken(problem: FleetProblem, routing: Routing, district: District) -> bool:
    """Whether a route breaks a rule, a vehicle that should go out is idle, or a stop might yet be served."""
    missing = np.intersect1d(problem.missing(routing), district.nodes)
    idle = [own for own in district.vehicles.tolist() if not len(routing[own])]
    return (
        bool(len(missing) and problem.within_reach[missing].any())
        or bool(idle and problem.use_all and problem.can_go_out[idle].any())
        or not all(problem.suits(routing[own], own) for own in district.vehicles.tolist())
    )


def _districts(problem: FleetProblem, routing: Routing, most_stops: int) -> list[District]:
    """A stop that is on no route goes with the nearest that is, and an idle vehicle with the busiest."""
    places, takers = problem.route.coordinates, np.full(len(problem.route.stops), UNKNOWN)
    for vehicle, stops in enumerate(routing):
        takers[stops] = vehicle
    takers[0], missing = UNKNOWN, problem.missing(routing)
    if len(places) <= most_stops or not len(served := np.flatnonzero(takers >= 0)):
        return [District(np.arange(len(routing)), np.arange(len(places)))]
    takers[missing] = takers[served[nearest(places[missing], places[served])[0]]]
    for stop in set(missing.tolist()).intersection(problem.locks):
        takers[stop] = problem.locks[stop]
    sizes, points = np.bincount(takers[1:], minlength=len(routing)), to_metres(places)
    busy = np.flatnonzero(sizes)
    centres = np.zeros((len(routing), 3))
    centres[busy] = [points[takers == vehicle].mean(axis=0) for vehicle in busy]
    groups = _halved(busy, centres, sizes, most_stops)
    for vehicle in np.flatnonzero(sizes == 0).tolist():
        busiest = int(np.argmax([sizes[own].mean() for own in groups]))
        groups[busiest] = np.append(groups[busiest], vehicle)
    return [District(np.sort(own), np.append(0, np.flatnonzero(np.isin(takers, own)))) for own in groups]


def _halved(vehicles: Ints, centres: Floats, sizes: Ints, most_stops: int) -> list[Ints]:
    """Across their longest extent, until each group has few enough stops."""
    if len(vehicles) == 1 or sizes[vehicles].sum() <= most_stops:
        return [vehicles]
    offsets = centres[vehicles] - centres[vehicles].mean(axis=0)
    axis = np.linalg.eigh(offsets.T @ offsets)[1][:, -1]
    along = offsets @ (axis * np.sign(axis[abs(axis).argmax()]))
    halves: Sequence[Ints] = np.array_split(vehicles[np.argsort(along, kind="stable")], 2)
    return [group for half in halves for group in _halved(half, centres, sizes, most_stops)]
