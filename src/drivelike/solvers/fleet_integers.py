"""A fleet problem in the whole numbers that solvers need. Rounding never makes a bad plan look feasible."""

from dataclasses import dataclass
from math import ceil, inf
from typing import NamedTuple

import numpy as np

from drivelike.arrays import UNKNOWN, Floats, Ints, Matrix
from drivelike.problem.day import ROUNDING
from drivelike.problem.jobs import alternatives
from drivelike.problem.legs import NO_TIME
from drivelike.problem.routing import FleetProblem
from drivelike.problem.vehicles import Vehicle
from drivelike.solvers.network import Network

# PyVRP multiplies a penalty of up to ten arcs by the total overload or lateness, in 64 bits, unchecked.
DEAREST_ARC = 10**7
_LARGEST_LOAD = 10**9
_LONGEST_SECONDS = 10**6
FOREVER = 10**7
"""Seconds: later than any route can end."""


class IntegerVehicle(NamedTuple):
    capacity: tuple[int, ...]
    start: int
    end: int
    start_node: int
    end_node: int
    longest: int
    """Seconds from leaving to being back."""
    may_leave_later: bool
    reloads: int
    reload_seconds: int
    kind: int


@dataclass(frozen=True, eq=False)
class IntegerProblem:
    """It has no breaks and no limit on kilometres or driving, and no setup is spared."""

    demands: Ints
    """A column for each measure, then one for each kind of stop that not every vehicle has room for.

    A last one may count the stops.
    """
    collected: Ints
    """What comes aboard at each stop, in each measure."""
    vehicles: tuple[IntegerVehicle, ...]
    travel: Ints
    """Over the `Network`, by kind of vehicle. Longer than any shift on the legs that a pin forbids."""
    windows: list[list[list[int]]]
    """Each node's, to choose from."""
    service: Ints
    depot_hours: list[int]

    @classmethod
    def of(cls, problem: FleetProblem) -> IntegerProblem:
        route, size, network = problem.route, len(problem.route.stops), Network(problem)
        kinds, kind_of = np.unique(problem.allowed, axis=1, return_inverse=True)
        # Without any load PyVRP takes twice as long, so it then gets a column that holds nothing.
        bound = np.flatnonzero(~kinds.all(axis=0)).tolist() or [UNKNOWN] * (not route.measures)
        amounts = np.array([route.demands, route.collected()])
        scales = np.array([_load_scale(own) for own in amounts.T])
        loads, collected = np.ceil(amounts * scales * (1 - ROUNDING / 10))
        counted = int(any(own.max_stops < size for own in problem.vehicles))
        columns = loads, kind_of.reshape(-1, 1) == bound, np.ones((size, counted))
        demands = np.hstack(columns).astype(np.int64)
        most = demands.sum(axis=0)
        most[: len(scales)] += collected.sum(axis=0, dtype=np.int64)

        def whole(number: int, vehicle: Vehicle) -> IntegerVehicle:
            room = vehicle.limits(route.measures) * scales * (1 + ROUNDING / 10)
            room = np.hstack((room, size * kinds[number, bound], [vehicle.max_stops] * counted))
            start, end = _within(np.array([vehicle.start, vehicle.end])).tolist()
            return IntegerVehicle(
                tuple(np.minimum(room, most).astype(np.int64).tolist()),
                start,
                max(start, end),
                int(network.starts[number]),
                int(network.ends[number]),
                int(min(3600 * vehicle.max_hours, FOREVER)),
                vehicle.may_leave_later or vehicle.max_hours == inf,
                vehicle.trips - 1,
                ceil(vehicle.reload_seconds) * (vehicle.trips > 1),
                int(network.kinds[number]),
            )

        vehicles = tuple(whole(*numbered) for numbered in enumerate(problem.vehicles))
        closures = route.stop_rules.closures[:, : None if route.waits else 0]
        spans = np.column_stack((np.where(route.waits, route.windows[:, 0], 0), route.windows[:, 1]))
        windows = [
            _within(np.array(alternatives(*own))).tolist() for own in zip(spans, closures, strict=True)
        ]
        windows = [[[opens, max(opens, closes)] for opens, closes in own] for own in windows]
        hours = _within(np.array(route.depot_hours)).tolist()
        limits = (*(own[0][1] for own in windows), *(min(own.end, own.longest) for own in vehicles), hours[1])
        if min(limits) < FOREVER:
            travel, service = _at_least(network.times), _at_least(route.service)
        else:  # Without a deadline time plays no part, and the search is quicker for not knowing it.
            shape = (network.kinds.max() + 1, network.size, network.size)
            travel, service = np.zeros(shape, np.int64), np.zeros(size, np.int64)
        on_the_way = np.append(np.arange(1, size), [network.reload] * bool(network.reload)).astype(np.int64)
        for legs in travel:
            legs[np.ix_(on_the_way, np.flatnonzero(route.pins == "first"))] = 2 * FOREVER
            legs[np.ix_(np.flatnonzero(route.pins == "last"), on_the_way)] = 2 * FOREVER
            np.fill_diagonal(legs, 0)
        return cls(demands, collected.astype(np.int64), vehicles, travel, windows, service, hours)


def integer_costs(costs: Matrix, stops: int | None = None) -> Ints:
    """From 0 to `DEAREST_ARC`, with routings in the same order of cost, whatever their number of routes.

    Every stop is left once, so its row may shift freely. A depot's row cannot, but what it lacks can
    be added to all arcs into the stops, since every stop is also entered once. Nodes from `stops` on
    are depots too. A stack of matrices is shifted and scaled as one.
    """
    shifted, served = np.array(costs, np.float64, order="C"), slice(1, stops)
    nodes = np.arange(costs.shape[-1])
    stack, depots = shifted.reshape(-1, len(nodes), len(nodes)), np.delete(nodes, served)
    stack[:, nodes, nodes] = np.inf
    stack[:, :, served] -= stack[:, depots, served].min()
    stack[:, served] -= stack[:, served].min(axis=(0, 2), keepdims=True)
    stack[:, depots[:, None], depots] = stack[:, nodes, nodes] = 0.0
    shifted *= DEAREST_ARC / (shifted.max() or 1)
    return np.rint(shifted, out=shifted).astype(np.int64)


def _load_scale(demands: Floats) -> float:
    """The least power of ten that makes every demand whole, or else the greatest that is safe."""
    finest = int(np.floor(np.log10(_LARGEST_LOAD / (demands.sum() or 1))))
    for scale in (10.0**power for power in range(finest)):
        if np.allclose(demands * scale, np.rint(demands * scale), rtol=ROUNDING / 10, atol=0):
            return scale
    return 10.0**finest


def _at_least(seconds: Floats) -> Ints:
    return np.ceil(seconds - 10 * NO_TIME).clip(max=_LONGEST_SECONDS).astype(np.int64)


def _within(periods: Floats) -> Ints:
    starts, ends = np.clip(periods, 0, FOREVER).T
    return np.stack((np.ceil(starts), np.floor(ends)), axis=-1).astype(np.int64)
