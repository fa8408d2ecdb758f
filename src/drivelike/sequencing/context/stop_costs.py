"""What a leg between two stops of one zone costs in a driver's eyes."""

import numpy as np

from drivelike.arrays import Floats, Matrix
from drivelike.geography import to_metres
from drivelike.kernel import kernel
from drivelike.problem.route import Route

SHORTER_WAY_SHARE = 0.36
REVERSE_SHARE = 0.09
STRAIGHT_LINE_SECONDS = 1.3
"""For each root of a metre: among near stops, a few steps matter."""
OUTLOOK_SHARE = 0.27
LANDMARKS = 256
"""An outlook is over at most this many stops, or its cost would be cubic."""


def perceived_costs(route: Route) -> Matrix:
    """What a leg between two stops costs in a driver's eyes.

    Drivers walk, and cross the street, so the way back and the straight line count too. They also keep
    together the stops that have the same outlook, being equally far from everywhere else: those lie on one
    stretch of road, and on one side of it.
    """
    times = np.ascontiguousarray(route.times, np.float64)
    between_stops = times[1:, 1:].astype(np.float32)
    outlooks = _covariances(between_stops), _covariances(between_stops.T)
    return _mixed(times, to_metres(route.coordinates), outlooks)


def _covariances(rows: Matrix) -> Matrix:
    sample = rows[:, :: -(-len(rows) // LANDMARKS)]
    centred = sample - sample.mean(axis=1, keepdims=True)
    centred /= sample.shape[1] ** 0.5
    return centred @ centred.T


@kernel
def _mixed(times: Matrix, points: Floats, outlooks: tuple[Matrix, Matrix]) -> Matrix:
    """Two outlooks are as unlike as the standard deviation of their difference."""
    costs, reverse, (x, y, z) = np.empty_like(times), times.T.copy(), points.T.copy()
    for tail in range(len(times)):
        for head in range(len(times)):
            there, back = times[tail, head], reverse[tail, head]
            seconds = (1 - SHORTER_WAY_SHARE - REVERSE_SHARE) * there + REVERSE_SHARE * back
            seconds += SHORTER_WAY_SHARE * min(there, back)
            metres = np.sqrt((x[tail] - x[head]) ** 2 + (y[tail] - y[head]) ** 2 + (z[tail] - z[head]) ** 2)
            costs[tail, head] = seconds + STRAIGHT_LINE_SECONDS * np.sqrt(np.float32(metres + 60))
    for covariances in outlooks:
        own = np.diag(covariances)
        for tail, row in enumerate(covariances):
            legs = costs[tail + 1, 1:]
            for head in range(len(own)):
                legs[head] += OUTLOOK_SHARE * np.sqrt(abs(own[tail] - row[head] + (own[head] - row[head])))
    return costs
