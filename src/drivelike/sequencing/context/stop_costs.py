"""What a leg between two stops of one zone costs in a driver's eyes."""

import numpy as np

from drivelike.arrays import Matrix
from drivelike.geography import metres_between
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
    times = route.times
    costs = (1 - SHORTER_WAY_SHARE - REVERSE_SHARE) * times + REVERSE_SHARE * times.T
    costs += SHORTER_WAY_SHARE * np.minimum(times, times.T)
    costs += STRAIGHT_LINE_SECONDS * np.sqrt(metres_between(route.coordinates) + 60)
    between_stops = times[1:, 1:]
    costs[1:, 1:] += OUTLOOK_SHARE * (_unlikeness(between_stops) + _unlikeness(between_stops.T))
    return costs


def _unlikeness(rows: Matrix) -> Matrix:
    """The standard deviation of the difference between each two rows."""
    sample = rows[:, :: -(-len(rows) // LANDMARKS)]
    centred = sample - sample.mean(axis=1, keepdims=True)
    products = centred @ centred.T / sample.shape[1]
    own = products.diagonal()
    return np.sqrt((own[:, None] + own - 2 * products).clip(min=0.0))
