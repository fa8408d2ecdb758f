"""Keeping delivery promises, with the least departure from the learned order."""

import numpy as np

from drivelike.domain.arrays import Bools, Ints, Matrix, Tour
from drivelike.domain.route import Route
from drivelike.metrics.schedule import schedule
from drivelike.planning.pins import Pins
from drivelike.solvers.timed_path import TimedPath

# Departure is counted in stops skipped over, as the challenge's sequence deviation counts it.
BACKWARD_LEG = 0.5
SECONDS_PER_SKIP = 20.0


def unmeetable_windows(route: Route) -> Bools:
    """The stops that are late even if the van goes there by the quickest way, before all else."""
    closes = route.windows[:, 1]
    if (route.service[0] + route.times[0] <= closes).all():
        return np.zeros(len(closes), dtype=np.bool_)
    legs = route.times + route.service[:, None]
    earliest = np.concatenate(([0.0], legs[0, 1:]))
    while ((sooner := (earliest[:, None] + legs).min(axis=0)) < earliest).any():
        earliest = np.minimum(earliest, sooner)
    return earliest > closes


def repair_windows(route: Route, tour: Tour) -> Tour:
    """A tour near this one that is more punctual, or this one if the search finds none."""
    learned = schedule(route, tour)
    if not learned.late_stops:
        return tour
    hopeless = unmeetable_windows(route)[tour]
    if not learned.lateness[~hopeless].any():
        return tour

    # Node k of the path is the tour's kth stop, and the last node is the return to the depot.
    closed, pins = np.append(tour, 0), Pins.of(route)
    times, windows = route.times[closed][:, closed].copy(order="C"), route.windows[closed]
    windows[np.append(hopeless, True), 1] = np.inf
    if not route.waits:
        windows[:, 0] = -np.inf
    movable = range(1 + len(pins.first), len(tour) - len(pins.last))
    problem = TimedPath(_departure_costs(times), times, route.service[closed], windows, movable)

    best, least = tour, (learned.late_stops, learned.lateness[~hopeless].sum())
    for start in (np.arange(len(closed)), _by_deadline(problem)):
        path = problem.most_punctual(start)[:-1]
        timing = schedule(route, tour[path])
        if (harm := (timing.late_stops, timing.lateness[~hopeless[path]].sum())) < least:
            best, least = tour[path], harm
        if least[0] <= hopeless.sum():
            break
    return best


def _departure_costs(times: Matrix) -> Matrix:
    ahead = np.arange(len(times)) - np.arange(len(times))[:, None]
    skipped = abs(ahead) - 1.0
    skipped[0] = skipped[:, -1] = 0.0
    costs: Matrix = skipped + BACKWARD_LEG * (ahead < 0) + times / SECONDS_PER_SKIP
    return costs


def _by_deadline(problem: TimedPath) -> Ints:
    path, movable = np.arange(len(problem.times)), problem.movable
    path[movable] = movable.start + np.argsort(problem.windows[movable, 1], kind="stable")
    return path
