"""Ruin and recreate, for what PyVRP cannot say: breaks, some limits, and which stops to leave out.

It follows Christiaens and Vanden Berghe's slack induction by string removals (2020). Every routing that it
holds keeps every rule, so what does not fit is simply left out.
"""

from collections.abc import Iterable
from functools import cached_property
from math import ceil, inf
from time import monotonic
from typing import Any

import numpy as np

from drivelike.arrays import Ints, Matrix
from drivelike.problem.day import ROUNDING
from drivelike.problem.routing import FleetProblem, Routing
from drivelike.solvers.network import Network
from drivelike.solvers.reinsertion_kernels import Fleet, State, Stops, anneal, least_harm, load_routing

_NEIGHBOURS = 100
HOT, WARM, _COOLING = 3.0, 0.3, 30
"""Temperatures, in what it costs more to go to a stop's tenth neighbour than to its first.

A start that is worth keeping gets the second. The search ends so many times colder than it began.
"""
_ROUND = 500
"""Iterations between looks at the clock."""


class Reinsertion:
    """`misfits` is what each stop costs more on each vehicle."""

    def __init__(self, problem: FleetProblem, costs: Matrix, misfits: Matrix | None = None) -> None:
        self._problem, self._network = problem, Network(problem)
        self._stops = _stops_of(problem, self._network, costs)
        self._fleet = _fleet_of(problem, self._network, self._stops, misfits)

    @cached_property
    def _with_neighbours(self) -> tuple[Stops, float]:
        """And the unit of the temperatures. Only a search needs them, and on a large day they are dear."""
        neighbours, tails = _neighbours(self._problem.route.times), np.arange(1, self._network.stops)
        between = self._stops.costs[:, tails[:, None], neighbours[tails, 1:11]]
        unit = float(np.ptp(between, axis=2).mean()) if between.size else 0.0
        return self._stops._replace(neighbours=neighbours), unit

    def solve(
        self, start: Routing, iterations: int, heat: float, seed: int = 0, deadline: float = inf
    ) -> Routing:
        """The most stops by priority, and then the least cost. `start` may break rules and lack stops."""
        (stops, unit), now = self._with_neighbours, self._state()
        load_routing(stops, self._fleet, now, *self._flat(start))
        kept = ("routes", "sizes", "vehicle_of", "totals")
        best = now._replace(**{name: getattr(now, name).copy() for name in kept})
        rounds = max(ceil(iterations / _ROUND), 1)
        for number, share in enumerate(np.geomspace(1, 1 / _COOLING, rounds)):
            if monotonic() >= deadline:
                break
            steps, own_seed = min(_ROUND, iterations), (seed + 7919 * number) % 2**31
            anneal(stops, self._fleet, now, best, steps, share * heat * unit, own_seed)
        routes = zip(best.routes, best.sizes, strict=True)
        return tuple(self._stops_in(nodes[1 : size - 1]) for nodes, size in routes)

    def closest(self, routing: Routing, stops: Iterable[int]) -> list[tuple[int, Ints]]:
        """For each of these stops, the vehicle and its route with the stop on it that break the fewest rules.

        Some vehicle must be allowed to take it. A shipment's other stop comes along.
        """
        state, found = self._state(), []
        for vehicle, own in enumerate(routing):
            nodes = [self._fleet.starts[vehicle], *self._nodes_in(own), self._fleet.ends[vehicle]]
            state.routes[vehicle, : len(nodes)], state.sizes[vehicle] = nodes, len(nodes)
        for stop in stops:
            vehicle, size = least_harm(self._stops, self._fleet, state, stop)
            found.append((vehicle, self._stops_in(state.chosen[1 : size - 1])))
        return found

    def _state(self) -> State:
        vehicles, (nodes, measures) = len(self._problem.vehicles), self._stops.changes.shape
        longest = min(2 * nodes, nodes + int(self._fleet.trips.max())) + 4
        return State(
            routes=np.zeros((vehicles, longest), np.int64),
            sizes=np.zeros(vehicles, np.int64),
            vehicle_of=np.full(nodes, -1),
            totals=np.zeros((vehicles, 6)),
            times=np.zeros((vehicles, longest, 2)),
            loads=np.zeros((vehicles, longest, 3, measures)),
            trial=np.zeros(longest, np.int64),
            chosen=np.zeros(longest, np.int64),
            scratch=np.zeros(self._fleet.breaks.shape[1] + 1),
        )

    def _flat(self, routing: Routing) -> tuple[Ints, Ints]:
        nodes = np.concatenate([self._nodes_in(own) for own in routing]).astype(np.int64)
        return nodes, np.array(list(map(len, routing)), np.int64)

    def _nodes_in(self, stops: Ints) -> Ints:
        return np.where(stops == 0, self._network.reload, stops)

    def _stops_in(self, nodes: Ints) -> Ints:
        return np.where(nodes == self._network.reload, 0, nodes)


def _stops_of(problem: FleetProblem, network: Network, costs: Matrix) -> Stops:
    route, rules, others = problem.route, problem.route.stop_rules, network.size - network.stops

    def by_node(values: Any, blank: float = 0) -> Any:
        return np.pad(values, [(0, others), *[(0, 0)] * (values.ndim - 1)], constant_values=blank)

    def matrix(values: Matrix) -> Matrix:
        return np.ascontiguousarray(values, np.float64)

    opens, closes = by_node(route.windows[:, 0], -inf), by_node(route.windows[:, 1], inf)
    if network.reload:
        opens[network.reload], closes[network.reload] = route.depot_hours
    of_partners = np.where(rules.partners > 0, rules.priorities[rules.partners], -inf)
    has_km = any(own.max_km < inf for own in problem.vehicles)
    brought = route.demands * (~rules.pickups & (rules.partners == 0))[:, None]
    return Stops(
        costs=matrix(network.costs(costs)),
        times=(times := matrix(network.times)),
        km=matrix(network.km) if has_km else times,
        opens=opens if route.waits else np.full(network.size, -inf),
        closes=closes,
        closures=by_node(rules.closures[:, : None if route.waits else 0], inf),
        service=by_node(route.service).astype(np.float64),
        spared_setups=network.spared_setups,
        brought=by_node(brought),
        changes=by_node(route.collected() - route.demands * ~rules.pickups[:, None]),
        partners=by_node(rules.partners),
        pickups=by_node(rules.pickups),
        pins=by_node((route.pins == "last").astype(np.int64) - (route.pins == "first")),
        goods=by_node(problem.goods),
        ranks=np.unique(-np.maximum(rules.priorities, of_partners), return_inverse=True)[1],
        neighbours=np.empty((0, 0), np.int64),
        reload=network.reload or -1,
    )


def _neighbours(times: Matrix) -> Ints:
    """For each node, itself and then the nearest stops."""
    near = np.minimum(times, times.T, dtype=np.float32)
    np.fill_diagonal(near, -1.0)
    near[:, 0], kept = inf, min(_NEIGHBOURS, len(times) - 1)
    nearest = np.array([row.argpartition(kept)[:kept] for row in near])
    return np.take_along_axis(nearest, np.take_along_axis(near, nearest, axis=1).argsort(axis=1), axis=1)


def _fleet_of(problem: FleetProblem, network: Network, stops: Stops, misfits: Matrix | None) -> Fleet:
    vehicles, measures = problem.vehicles, problem.route.measures
    windows = max((len(rest.windows) for own in vehicles for rest in own.breaks), default=1)
    breaks = np.full((len(vehicles), max(len(own.breaks) for own in vehicles), 1 + 2 * windows), inf)
    for rows, vehicle in zip(breaks, vehicles, strict=True):
        ahead = (own for own in vehicle.breaks if own.windows[-1][1] >= vehicle.start)
        for row, rest in zip(rows, ahead, strict=False):
            row[:] = rest.seconds, *np.take(rest.windows, range(windows), axis=0, mode="clip").flat

    def each(name: str, kind: type = float) -> Any:
        return np.array([getattr(own, name) for own in vehicles], kind)

    return Fleet(
        starts=network.starts,
        ends=network.ends,
        shift_starts=each("start"),
        shift_ends=each("end"),
        may_leave_later=each("may_leave_later", np.bool_),
        capacities=np.array([own.limits(measures) for own in vehicles]) * (1 + ROUNDING / 2),
        trips=each("trips", np.int64),
        reload_seconds=each("reload_seconds"),
        breaks=breaks,
        max_stops=each("max_stops"),
        max_seconds=3600 * each("max_hours"),
        max_km=each("max_km"),
        max_driving=3600 * each("max_drive_hours"),
        kinds=network.kinds,
        driven=np.array([problem.driven.get(number, -1) for number in range(len(vehicles))]),
        allowed=np.ascontiguousarray(problem.allowed),
        misfits=np.ascontiguousarray(np.zeros(problem.allowed.shape) if misfits is None else misfits, float),
        first_stop_bonus=4 * float(np.ptp(stops.costs) + 1e-9) * problem.use_all,
    )
