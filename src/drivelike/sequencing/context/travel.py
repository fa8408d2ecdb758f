"""Features from the route's own travel times, shape and time windows."""

import numpy as np

from drivelike.arrays import Floats
from drivelike.geography import distances, to_metres
from drivelike.sequencing.context.block import Block, each, nearness, offsets_in
from drivelike.sequencing.zones import ZoneTimes
from drivelike.solvers.compiled import CompiledSolver

QUICK_SOLVER = CompiledSolver(effort=0.12)
"""Part of the features' definition, so no setting changes it."""

_MEASURES = ("least", "mean", "reach", "line")
_DEPOT_LEGS = ("out", "home")
_METRES_PER_SECOND = 6.0
_WORKING_DAY_SECONDS = 36_000.0


def log_seconds(seconds: Floats) -> Floats:
    return np.log(seconds + 20) - 5


def travel_features(times: ZoneTimes) -> Block:
    coordinates = np.vstack((times.depot, times.zoning.centres))
    points = to_metres(coordinates)
    line = distances(points, points) / _METRES_PER_SECOND
    closeness = _closeness(np.stack((times.least, times.mean, times.reach, line)))
    quickest = offsets_in("quickest", QUICK_SOLVER.solve(times.least + times.mean).tour, times.zoning.shares)
    return closeness + _zones(times) + _bearings(coordinates) + quickest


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
    return Block(
        each("log", _MEASURES, logs)
        | each("over_row_best", _MEASURES, over_row_best)
        | each("over_column_best", _MEASURES, over_column_best)
        | each("nearness", _MEASURES, nearness(measures))
        | each("one_way", _MEASURES, one_way)
    )


def _zones(times: ZoneTimes) -> Block:
    zoning, shares, mean = times.zoning, times.zoning.shares, times.mean
    sizes, is_zone, everywhere = shares * len(zoning.zone_of), shares > 0, np.ones(len(shares))
    depot_legs = np.stack((mean[0], mean[:, 0]))
    depot_legs = is_zone * (depot_legs - depot_legs[:, 1:].mean(axis=1, keepdims=True))
    remoteness = mean @ shares + 10
    nodes = {
        **each("relative", _DEPOT_LEGS, depot_legs / (depot_legs[:, 1:].std(axis=1, keepdims=True) + 10)),
        **each("seconds", _DEPOT_LEGS, (depot_legs / 200).clip(-3, 3)),
        "is_depot": ~is_zone,
        "stops": np.log1p(sizes) - 2,
        "one_stop": sizes < 1.5,
        "spread": log_seconds(mean.diagonal()) + 1,
        "remoteness": is_zone * 3 * np.log(remoteness / remoteness[1:].mean()),
        "urgency": (1 - times.deadlines / _WORKING_DAY_SECONDS).clip(0, 1),
        "one": everywhere,
        "zones": everywhere * np.log(len(shares) / 22),
        "way_out": everywhere * np.log(mean[0, 1:].mean() / 1500 + 0.01),
    }
    return Block(nodes=nodes)


def _bearings(coordinates: Floats) -> Block:
    """Angles about the route's middle, which tell clockwise from anticlockwise."""
    offsets = coordinates - coordinates[1:].mean(axis=0)
    points = offsets[:, 0] + 1j * offsets[:, 1] * np.cos(np.radians(coordinates[1, 0]))
    points[1:] /= np.sqrt(np.mean(abs(points[1:]) ** 2)) + 1e-9
    points[0] /= abs(points[0]) + 1e-9
    turns = np.outer(points.conj(), points)
    return Block({"same_side": turns.real.clip(-3, 3), "clockwise": turns.imag.clip(-3, 3)})
