"""A routing problem for several vehicles, and its answer. Node 0 is the depot."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import inf
from typing import TypeAlias

import numpy as np

from drivelike.domain.arrays import Arcs, Floats, Ints, Matrix, path_arcs

Routing: TypeAlias = tuple[Ints, ...]
"""Each vehicle's stops in order, without the depot. A vehicle that stays there has none."""

ROUNDING = 1e-9
"""The relative error that a sum of decimal demands may have, so that 0.1 + 0.2 fits in 0.3."""


@dataclass(frozen=True)
class Vehicle:
    name: str
    capacity: float = inf
    start: float = 0.0
    end: float = inf
    """The shift, in seconds after midnight."""

    def carries(self, load: float) -> bool:
        return load <= self.capacity * (1 + ROUNDING)


@dataclass(frozen=True, eq=False)
class Timing:
    travel: Matrix
    windows: Floats
    """When service may start at each stop: (opens, closes) rows, from 0 to infinity without a window."""
    service: Floats
    """All in seconds."""

    def schedule(self, route: Ints, departure: float) -> Floats:
        """When service starts at each stop, after any wait, and then when the vehicle is back."""
        tails, heads = path_arcs(daisy_chain([route])).T
        unhindered = np.cumsum(self.service[tails] + self.travel[tails, heads])
        delay = np.maximum.accumulate(np.maximum(self.windows[heads, 0] - unhindered, departure))
        return unhindered + delay

    def late_stops(self, route: Ints, vehicle: Vehicle) -> Ints:
        """Those served after their window, and the depot if the vehicle is back after its shift."""
        if not len(route):
            return route
        deadlines = np.append(self.windows[route, 1], vehicle.end)
        return np.append(route, 0)[self.schedule(route, vehicle.start) > deadlines]


@dataclass(frozen=True, eq=False)
class FleetProblem:
    """Everything but the costs."""

    demands: Floats
    vehicles: tuple[Vehicle, ...]
    use_all: bool = True
    """Whether the number of vehicles is fixed, rather than a maximum."""
    timing: Timing | None = None

    @property
    def fewest_routes(self) -> int:
        return min(len(self.vehicles) if self.use_all else 1, len(self.demands) - 1)

    def suits(self, route: Ints, vehicle: Vehicle) -> bool:
        on_time = self.timing is None or not len(self.timing.late_stops(route, vehicle))
        return on_time and vehicle.carries(self.demands[route].sum())

    def allows(self, routing: Routing) -> bool:
        return (
            np.array_equal(np.sort(np.concatenate(routing)), np.arange(1, len(self.demands)))
            and routes_in(routing) >= self.fewest_routes
            and all(self.suits(*pair) for pair in zip(routing, self.vehicles, strict=True))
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
