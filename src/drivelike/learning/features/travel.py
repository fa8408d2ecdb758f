"""Features from the route's own travel times, shape and time windows."""

import numpy as np

from drivelike.domain.arrays import Floats
from drivelike.domain.geography import distances, to_metres
from drivelike.domain.zone_times import ZoneTimes
from drivelike.domain.zones import Zoning
from drivelike.learning.features.block import Block, nearness, offsets_in
from drivelike.solvers.compiled import CompiledSolver

QUICK_SOLVER = CompiledSolver(effort=0.3)
"""Part of the features' definition, so no setting changes it."""

_METRES_PER_SECOND = 6.0
_WORKING_DAY_SECONDS = 36_000.0


def log_seconds(seconds: Floats) -> Floats:
    return np.log(seconds + 20) - 5


def travel_features(times: ZoneTimes) -> Block:
    zoning = times.zoning
    coordinates = np.vstack((times.depot, zoning.centres))
    points = to_metres(coordinates)
    quickest = QUICK_SOLVER.solve(times.least + times.mean).tour
    return (
        _closeness(
            np.stack((times.least, times.mean, times.reach, distances(points, points) / _METRES_PER_SECOND))
        )
        + _zones(zoning, times)
        + _bearings(coordinates)
        + offsets_in(quickest, zoning.shares)
    )


def _closeness(measures: Floats) -> Block:
    """Each measure of how far apart two nodes are, on its own and beside the alternatives."""
    # The depot is far from everything: what tells is how much farther one zone is than another.
    measures[:, 0, 1:] -= measures[:, 0, 1:].min(axis=1, keepdims=True)
    measures[:, 1:, 0] -= measures[:, 1:, 0].min(axis=1, keepdims=True)
    between_zones = ~np.eye(measures.shape[1], dtype=np.bool_)
    between_zones[0] = between_zones[:, 0] = False
    logs = log_seconds(measures)
    rivals = np.where(between_zones, logs, 9.0)
    over_row_best = between_zones * (logs - rivals.min(axis=2, keepdims=True))
    over_column_best = between_zones * (logs - rivals.min(axis=1, keepdims=True))
    one_way = between_zones * ((measures[:2] - measures[:2].transpose(0, 2, 1)) / 60).clip(-3, 3)
    measures[:, :, 0] = np.inf
    return Block([*logs, *over_row_best, *over_column_best, *nearness(measures), *one_way])


def _zones(zoning: Zoning, times: ZoneTimes) -> Block:
    shares, mean = zoning.shares, times.mean
    sizes, is_zone, everywhere = shares * len(zoning.zone_of), shares > 0, np.ones(len(shares))
    depot_legs = np.stack((mean[0], mean[:, 0]))
    depot_legs = is_zone * (depot_legs - depot_legs[:, 1:].mean(axis=1, keepdims=True))
    remoteness = mean @ shares + 10
    return Block(
        [],
        [
            *depot_legs / (depot_legs[:, 1:].std(axis=1, keepdims=True) + 10),
            *(depot_legs / 200).clip(-3, 3),
            ~is_zone,
            np.log1p(sizes) - 2,
            sizes < 1.5,
            log_seconds(mean.diagonal()) + 1,
            is_zone * 3 * np.log(remoteness / remoteness[1:].mean()),
            (1 - times.deadlines / _WORKING_DAY_SECONDS).clip(0, 1),
            everywhere,
            everywhere * np.log(len(shares) / 22),
            everywhere * np.log(mean[0, 1:].mean() / 1500 + 0.01),
        ],
    )


def _bearings(coordinates: Floats) -> Block:
    """Angles about the route's middle, which tell clockwise from anticlockwise."""
    offsets = coordinates - coordinates[1:].mean(axis=0)
    points = offsets[:, 0] + 1j * offsets[:, 1] * np.cos(np.radians(coordinates[1, 0]))
    points[1:] /= np.sqrt(np.mean(abs(points[1:]) ** 2)) + 1e-9
    points[0] /= abs(points[0]) + 1e-9
    turns = np.outer(points.conj(), points)
    return Block([turns.real.clip(-3, 3), turns.imag.clip(-3, 3)])
