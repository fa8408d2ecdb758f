"""How one order of a route's stops turns out, beside the order that was driven."""

from typing import NamedTuple

import numpy as np

from drivelike.domain.arrays import Ints, Tour, positions
from drivelike.domain.route import Route
from drivelike.metrics.challenge import route_score
from drivelike.metrics.schedule import schedule


class Outcome(NamedTuple):
    score: float
    """The challenge's. Lower is closer."""
    shared_legs: float
    drive_seconds: float
    late_stops: int


def outcome(route: Route, tour: Tour, driven: Ints) -> Outcome:
    """If the driver skipped some stops, likeness is judged on the rest."""
    timing, visited = schedule(route, tour), np.sort(driven)
    ours, theirs = np.searchsorted(visited, tour[np.isin(tour, visited)]), np.searchsorted(visited, driven)
    score = route_score(theirs, ours, route.times[np.ix_(visited, visited)])
    return Outcome(score, shared_legs(ours, theirs), timing.drive_seconds, timing.late_stops)


def shared_legs(tour: Tour, other: Tour) -> float:
    """The share of a closed tour's legs that the other has too, in the same direction."""
    places = positions(other)[tour]
    return float(np.mean((np.roll(places, -1) - places - 1) % len(tour) == 0))
