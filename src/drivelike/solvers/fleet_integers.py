"""A fleet problem in the whole numbers that solvers need. Rounding never makes a bad plan look feasible."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from drivelike.arrays import UNKNOWN, Floats, Ints, Matrix
from drivelike.problem.day import ROUNDING, Vehicle
from drivelike.problem.routing import FleetProblem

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


@dataclass(frozen=True, eq=False)
class IntegerProblem:
    demands: Ints
    """A column for each measure, then one for each vehicle with locked stops, which it alone has room for.

    A last one may count the stops.
    """
    vehicles: tuple[IntegerVehicle, ...]
    travel: Ints
    """Longer than any shift on the legs that a pin forbids."""
    windows: Ints
    service: Ints

    @classmethod
    def of(cls, problem: FleetProblem, most_stops: int | None = None) -> "IntegerProblem":
        route, size = problem.route, len(problem.route.stops)
        # Without any load PyVRP takes twice as long, so the first vehicle then gets an empty column.
        owners = sorted(set(problem.locks.values())) or [0] * (not route.measures)
        scales = np.array([_load_scale(own) for own in route.demands.T])
        locked = np.array([problem.locks.get(stop, UNKNOWN) for stop in range(size)])[:, None] == owners
        loads = np.ceil(route.demands * scales * (1 - ROUNDING / 10))
        counts = [most_stops] if most_stops else []
        demands = np.hstack((loads, locked, np.ones((size, len(counts))))).astype(np.int64)

        def whole(number: int, vehicle: Vehicle) -> IntegerVehicle:
            room = vehicle.limits(route.measures) * scales * (1 + ROUNDING / 10)
            room = np.minimum(np.hstack((room, size * np.equal(owners, number), counts)), demands.sum(axis=0))
            shift = _within(np.array([vehicle.start, vehicle.end]))
            return IntegerVehicle(tuple(room.astype(np.int64).tolist()), *shift.tolist())

        vehicles = tuple(whole(*numbered) for numbered in enumerate(problem.vehicles))
        windows = _within(
            np.column_stack((np.where(route.waits, route.windows[:, 0], 0), route.windows[:, 1]))
        )
        windows[:, 1] = windows.max(axis=1)
        if min(windows[:, 1].min(), *(vehicle.end for vehicle in vehicles)) < FOREVER:
            travel, service = _at_least(route.times), _at_least(route.service)
        else:  # Without a deadline time plays no part, and the search is quicker for not knowing it.
            travel, service = np.zeros((size, size), np.int64), np.zeros(size, np.int64)
        travel[1:, route.pins == "first"] = travel[route.pins == "last", 1:] = 2 * FOREVER
        travel[np.flatnonzero(route.pins != ""), np.flatnonzero(route.pins != "")] = 0
        return cls(demands, vehicles, travel, windows, service)


def integer_costs(costs: Matrix) -> Ints:
    """From 0 to `DEAREST_ARC`, with routings in the same order of cost, whatever their number of routes.

    Every stop is left once, so its row may shift freely. The depot's row cannot, but what it lacks can
    be added to all arcs into the stops, since every stop is also entered once.
    """
    shifted = np.array(costs, dtype=np.float64)
    np.fill_diagonal(shifted, np.inf)
    shifted[:, 1:] -= shifted[0, 1:].min()
    shifted[1:] -= shifted[1:].min(axis=1, keepdims=True)
    np.fill_diagonal(shifted, 0)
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
    return np.ceil(seconds).clip(max=_LONGEST_SECONDS).astype(np.int64)


def _within(periods: Floats) -> Ints:
    starts, ends = np.clip(periods, 0, FOREVER).T
    return np.stack((np.ceil(starts), np.floor(ends)), axis=-1).astype(np.int64)
