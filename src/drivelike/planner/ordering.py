"""One vehicle's order: the sequencer's, kept within its pins, its time windows and its shift."""

from dataclasses import dataclass, replace
from math import inf

import numpy as np

from drivelike.arrays import Bools, Ints, Matrix, Tour, positions
from drivelike.problem.route import Route
from drivelike.problem.schedule import schedule
from drivelike.sequencing.base import Proposal, Sequencer
from drivelike.solvers.compiled import CompiledSolver
from drivelike.solvers.timed_path import TimedPath

# Departure is counted in stops skipped over, as the challenge's sequence deviation counts it.
BACKWARD_LEG = 0.5
SECONDS_PER_SKIP = 20.0

_QUICK = CompiledSolver(effort=0.0)


def order(route: Route, sequencer: Sequencer | None, repair: bool, feasible: Tour | None = None) -> Proposal:
    """Without a sequencer, a quick tour. `feasible` is an order that is known to keep every constraint."""
    pins = _Pins.of(route)
    free = pins.between(route)
    if len(free.stops) <= 2:
        proposal = Proposal(np.arange(len(free.stops)), confidence=1.0)
    else:
        proposal = sequencer.propose(free) if sequencer else Proposal(_QUICK.solve(free.times).tour)
    tour = pins.around(proposal.tour)
    if repair and feasible is None and schedule(route, tour).overtime:
        feasible = pins.around(CompiledSolver().solve(free.times).tour)
        if schedule(route, feasible).overtime:  # No order would do, so the shift moves nothing.
            route, feasible = replace(route, vehicle=replace(route.vehicle, end=inf)), None
    return replace(proposal, tour=repair_windows(route, tour, feasible) if repair else tour)


def unmeetable_windows(route: Route) -> Bools:
    """The stops that are late even if the vehicle goes there by the quickest way, before all else."""
    closes = route.windows[:, 1] - route.vehicle.start
    if (route.times[0] <= closes).all():
        return np.zeros(len(closes), dtype=np.bool_)
    legs = route.times + route.service[:, None]
    earliest = np.concatenate(([0.0], legs[0, 1:]))
    while ((sooner := (earliest[:, None] + legs).min(axis=0)) < earliest).any():
        earliest = np.minimum(earliest, sooner)
    return earliest > closes


def repair_windows(route: Route, tour: Tour, fallback: Tour | None = None) -> Tour:
    """A tour near this one that is more punctual, or this one if the search finds none."""
    learned = schedule(route, tour)
    if not (learned.late_stops or learned.overtime):
        return tour
    hopeless = unmeetable_windows(route)
    if not (learned.lateness[~hopeless[tour]].any() or learned.overtime):
        return tour

    def harm(tour: Tour) -> tuple[int, float]:
        timing = schedule(route, tour)
        return timing.late_stops + bool(timing.overtime), timing.lateness[
            ~hopeless[tour]
        ].sum() + timing.overtime

    # Node k of the path is the tour's kth stop, and the last node is the return to the depot.
    closed, pins = np.append(tour, 0), _Pins.of(route)
    times, windows = route.times[closed][:, closed].copy(order="C"), route.windows[closed]
    windows[hopeless[closed], 1], windows[-1, 1] = inf, route.vehicle.end
    if not route.waits:
        windows[:, 0] = -inf
    movable = range(1 + len(pins.first), len(tour) - len(pins.last))
    problem = TimedPath(
        _departure_costs(times), times, route.service[closed], windows - route.vehicle.start, movable
    )
    starts = [np.arange(len(closed)), _by_deadline(problem)]
    if fallback is not None:
        starts[1:1] = [np.append(positions(tour)[fallback], len(tour))]
    best = tour
    for start in starts:
        best = min(best, tour[problem.most_punctual(start)[:-1]], key=harm)
        if harm(best)[0] <= hopeless.sum():
            break
    return best if fallback is None else min(best, fallback, key=harm)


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


@dataclass(frozen=True)
class _Pins:
    first: tuple[int, ...]
    last: tuple[int, ...]
    """Each holds one stop's index, or none."""

    @classmethod
    def of(cls, route: Route) -> "_Pins":
        """Where several stops are pinned to one end, none is."""
        first, last = (tuple(np.flatnonzero(route.pins == end).tolist()) for end in ("first", "last"))
        return cls(first * (len(first) == 1), last * (len(last) == 1))

    def between(self, route: Route) -> Route:
        """The other stops, as a route that leaves from the first pin and returns to the last."""
        if not self.first + self.last:
            return route
        free = self._free(len(route.stops))
        inner = route.select(free)
        for first in self.first:
            inner.times[0, 1:] = route.times[first, free[1:]]
        for last in self.last:
            inner.times[1:, 0] = route.times[free[1:], last]
        return inner

    def around(self, inner: Tour) -> Tour:
        """The whole route's tour, from a tour of `between`."""
        free = self._free(len(inner) + len(self.first + self.last))
        return np.array([0, *self.first, *free[inner[1:]].tolist(), *self.last])

    def _free(self, size: int) -> Tour:
        return np.delete(np.arange(size), list(self.first + self.last))
