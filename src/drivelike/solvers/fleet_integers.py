"""A fleet problem in the whole numbers that solvers need. Rounding never makes a bad plan look feasible."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from drivelike.domain.arrays import Floats, Ints, Matrix
from drivelike.domain.fleet import ROUNDING, FleetProblem

# PyVRP multiplies a penalty of up to ten arcs by the total overload or lateness, in 64 bits, unchecked.
DEAREST_ARC = 10**7
_LARGEST_LOAD = 10**9
_LONGEST_SECONDS = 10**6

FOREVER = 10**11
"""Seconds: later than any route can end."""


class IntegerVehicle(NamedTuple):
    capacity: int
    start: int
    end: int


@dataclass(frozen=True, eq=False)
class IntegerProblem:
    demands: Ints
    vehicles: tuple[IntegerVehicle, ...]
    travel: Ints
    windows: Ints
    service: Ints

    @classmethod
    def of(cls, problem: FleetProblem) -> "IntegerProblem":
        size, timing = len(problem.demands), problem.timing
        scale = _load_scale(problem.demands)
        demands = np.ceil(problem.demands * scale * (1 - ROUNDING / 10)).astype(np.int64)
        vehicles = tuple(
            IntegerVehicle(
                int(min(vehicle.capacity * scale * (1 + ROUNDING / 10), demands.sum())),
                *_within(np.array([vehicle.start, vehicle.end])).tolist(),
            )
            for vehicle in problem.vehicles
        )
        if timing is None:
            travel = np.zeros((size, size), dtype=np.int64)
            return cls(demands, vehicles, travel, np.tile([0, FOREVER], (size, 1)), travel[0])
        return cls(
            demands, vehicles, _at_least(timing.travel), _within(timing.windows), _at_least(timing.service)
        )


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
