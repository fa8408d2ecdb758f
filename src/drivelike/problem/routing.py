"""Several vehicles' routes over one day's stops: the problem, its answers, and how far two answers differ."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import product
from typing import TypeAlias

import numpy as np

from drivelike.arrays import Arcs, Ints, Matrix, path_arcs
from drivelike.problem.day import Vehicle
from drivelike.problem.route import Route
from drivelike.problem.schedule import schedule

Routing: TypeAlias = tuple[Ints, ...]
"""Each vehicle's stops in order, without the depot. A vehicle that stays there has none."""


@dataclass(frozen=True, eq=False)
class FleetProblem:
    """Everything but the costs."""

    route: Route
    """Over all of the day's stops."""
    vehicles: tuple[Vehicle, ...]
    use_all: bool = True
    """Whether the number of vehicles is fixed, rather than a maximum."""
    locks: Mapping[int, int] = field(default_factory=dict)
    """The vehicle of each stop that may go on one only."""

    @property
    def fewest_routes(self) -> int:
        free = len(self.route.stops) - 1 - len(self.locks) + len(set(self.locks.values()))
        return min(len(self.vehicles) if self.use_all else 1, free)

    def suits(self, stops: Ints, vehicle: int) -> bool:
        """Whether this vehicle can drive these stops, in this order."""
        pins = self.route.pins[stops]
        return (
            all(self.locks.get(stop, vehicle) == vehicle for stop in (stops.tolist() if self.locks else ()))
            and not ((pins[1:] == "first").any() or (pins[:-1] == "last").any())
            and schedule(self.route, np.append(0, stops), self.vehicles[vehicle]).feasible
        )

    def allows(self, routing: Routing) -> bool:
        return (
            np.array_equal(np.sort(np.concatenate(routing)), np.arange(1, len(self.route.stops)))
            and routes_in(routing) >= self.fewest_routes
            and all(self.suits(stops, vehicle) for vehicle, stops in enumerate(routing))
        )


def routes_in(routing: Routing) -> int:
    return sum(len(route) > 0 for route in routing)


def daisy_chain(routes: Iterable[Ints]) -> Ints:
    """All routes as one walk from the depot, which passes the depot after each."""
    depot = np.zeros(1, dtype=np.int64)
    return np.concatenate([depot, *(part for route in routes if len(route) for part in (route, depot))])


def unchain(chain: Ints) -> Routing:
    return tuple(part[1:] for part in np.split(chain, np.flatnonzero(chain == 0))[1:-1])


def first_visits(routing: Routing) -> Routing:
    """Without the visits to a stop that has had one."""
    visits = np.concatenate(routing)
    first = np.isin(np.arange(len(visits)), np.unique(visits, return_index=True)[1])
    kept = np.split(first, np.cumsum([len(route) for route in routing[:-1]], dtype=np.int64))
    return tuple(route[own] for route, own in zip(routing, kept, strict=True))


def routing_cost(costs: Matrix, routing: Routing) -> float:
    return float(costs[*routing_arcs(routing).T].sum(dtype=np.float64))


def routing_arcs(routing: Routing) -> Arcs:
    return path_arcs(daisy_chain(routing))


def arc_difference(planned: Routing, driven: Routing) -> float:
    """The share of the distinct arcs driven, those at the depot included, that the plan lacks.

    Both differences are as Mandi et al. (CP 2021) define them.
    """
    ours, theirs = (set(map(tuple, routing_arcs(routing).tolist())) for routing in (planned, driven))
    return len(theirs - ours) / max(len(theirs), 1)


def route_difference(planned: Routing, driven: Routing) -> float:
    """The share of the stops driven to, the depot included, that the plan puts on another route.

    Routes are paired greedily, the most alike first. One that is left without a partner costs nothing.
    """
    ours, theirs = _stop_sets(planned), _stop_sets(driven)
    visited, misplaced = {0}.union(*theirs.values()), set[int]()
    for _, our, their in sorted((len(ours[i] ^ theirs[j]), i, j) for i, j in product(ours, theirs)):
        if our in ours and their in theirs:
            misplaced |= ours.pop(our) ^ theirs.pop(their)
    return len(misplaced) / len(visited)


def _stop_sets(routing: Routing) -> dict[int, set[int]]:
    """Numbered in the order of their first stops, which settles ties."""
    return dict(enumerate(map(set, sorted(route.tolist() for route in routing if len(route)))))
