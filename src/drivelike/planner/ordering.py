"""One vehicle's order: the sequencer's, kept within its pins, its time windows and its shift."""

from dataclasses import replace
from math import inf, isnan

import numpy as np

from drivelike.arrays import Bools, Ints, Matrix, Tour, positions
from drivelike.problem.route import Route
from drivelike.problem.schedule import schedule
from drivelike.problem.vehicles import Vehicle
from drivelike.sequencing.base import Proposal, Sequencer
from drivelike.solvers.compiled import CompiledSolver
from drivelike.solvers.timed_path import TimedPath

# Departure is counted in stops skipped over, as the challenge's sequence deviation counts it.
NEW_LEG = 8.0
BACKWARD_LEG = 0.5
SECONDS_PER_SKIP = 20.0

_QUICK = CompiledSolver(effort=0.0)


def order(
    route: Route,
    sequencer: Sequencer | None,
    repair: bool,
    feasible: Tour | None = None,
    deadline: float = inf,
) -> Proposal:
    """Without a sequencer, a quick tour. `feasible` is an order that is known to keep every constraint.

    The repair of windows ends soon after the deadline, which is on the clock of `time.monotonic`.
    """
    pins = _Pins(route)
    free = pins.between(route)
    if len(free.stops) <= 2:
        proposal = Proposal(np.arange(len(free.stops)), confidence=1.0)
    else:
        proposal = (
            sequencer.propose(free.as_given()) if sequencer else Proposal(_QUICK.solve(free.times).tour)
        )
    tour = pins.around(_around_gaps(free, proposal.tour))
    if feasible is not None and len(route.gaps_in(tour)) > len(route.gaps_in(feasible)):
        tour = feasible
    if repair and feasible is None and route.vehicle.end < inf and schedule(route, tour).overtime:
        feasible = pins.around(CompiledSolver().solve(free.times).tour)
        if schedule(route, feasible).overtime:  # No order would do, so the shift moves nothing.
            route, feasible = replace(route, vehicle=replace(route.vehicle, end=inf)), None
    if not repair or (repaired := repair_windows(route, tour, feasible, deadline)) is tour:
        return Proposal(tour, proposal.confidence)
    return Proposal(repaired, proposal.confidence, made_punctual(route, tour, repaired))


def made_punctual(route: Route, before: Ints, after: Ints) -> tuple[int, ...]:
    """The stops that were late in the one order, and are not in the other."""
    were_late, are_late = (own[schedule(route, own).lateness > 0] for own in (before, after))
    return tuple(np.setdiff1d(were_late, are_late).tolist())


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


def repair_windows(
    route: Route, tour: Tour, fallback: Tour | None = None, deadline: float = inf, driven: int = 0
) -> Tour:
    """A tour near this one that is more punctual, or else this one. It keeps the first `driven` stops."""
    learned = schedule(route, tour)
    if not (learned.late_stops or learned.overtime):
        return tour
    hopeless = unmeetable_windows(route)
    if not (learned.lateness[~hopeless[tour]].any() or learned.overtime):
        return tour

    def harm(tour: Tour) -> tuple[int, float]:
        timing = schedule(route, tour)
        avoidable = float(timing.lateness[~hopeless[tour]].sum())
        return timing.late_stops + bool(timing.overtime), avoidable + timing.overtime

    # Node k of the path is the tour's kth stop, and the last node is the return to the depot.
    closed, pins = np.append(tour, 0), _Pins(route)
    times, windows = route.times[np.ix_(closed, closed)], route.windows[closed]
    windows[hopeless[closed], 1], windows[-1, 1] = inf, route.vehicle.end
    if not route.waits:
        windows[:, 0] = -inf
    movable = range(1 + max(len(pins.first), driven), len(tour) - len(pins.last))
    service, after_start = route.service[closed], windows - route.vehicle.start
    problem = TimedPath(departure_costs(route, closed), times, service, after_start, movable)
    known = None if fallback is None else np.append(positions(tour)[fallback], len(tour))
    best = min(tour, tour[problem.most_punctual(known, deadline)[:-1]], key=harm)
    return best if fallback is None else min(best, fallback, key=harm)


def _around_gaps(route: Route, tour: Tour) -> Tour:
    """A tour near this one without the legs for which no way was given, if there is one."""
    if route.gaps is None or not len(route.gaps_in(tour)):
        return tour
    return tour[CompiledSolver().solve(departure_costs(route, tour), np.arange(len(tour))).tour]


def departure_costs(route: Route, nodes: Ints) -> Matrix:
    """What each leg costs in seconds, by place in `nodes`, to a driver who would take them in that order."""
    ordered, ahead = np.ix_(nodes, nodes), np.arange(len(nodes)) - np.arange(len(nodes))[:, None]
    skipped = abs(ahead) - 1.0
    skipped[0] = skipped[:, -1] = 0.0
    skipped += NEW_LEG * (ahead != 1) + BACKWARD_LEG * (ahead < 0)
    costs = SECONDS_PER_SKIP * skipped + route.times[ordered]
    return costs if route.gaps is None else costs + len(nodes) * costs.max() * route.gaps[ordered]


def driven_by(route: Route, vehicle: Vehicle) -> Route:
    """A fleet's stops, or some of them, as the route of one of its vehicles."""
    vehicle = replace(vehicle, start=0.0) if isnan(vehicle.start) else vehicle
    return replace(route, vehicle=vehicle, key=route.key._replace(id=vehicle.route_id or vehicle.name))


def as_learned(route: Route) -> Route:
    """As a sequencer is to see it."""
    return route.between_own_ends().as_given()


def costs_of_order(route: Route, tour: Tour) -> Matrix:
    """The `departure_costs` of a tour over all of the route's stops, by node."""
    return departure_costs(route, tour)[np.ix_(positions(tour), positions(tour))]


class _Pins:
    """`first` and `last` each hold one stop, or none. Where several are pinned to one end, none is."""

    def __init__(self, route: Route) -> None:
        pinned = (np.flatnonzero(route.pins == end).tolist() for end in ("first", "last"))
        self.first, self.last = (stops if len(stops) == 1 else [] for stops in pinned)
        self._free = np.delete(np.arange(len(route.stops)), self.first + self.last)

    def between(self, route: Route) -> Route:
        """The other stops, as a route that leaves from the first pin and returns to the last."""
        if not self.first + self.last:
            return route
        inner = route.select(self._free)
        for first in self.first:
            inner.times[0, 1:] = route.times[first, self._free[1:]]
        for last in self.last:
            inner.times[1:, 0] = route.times[self._free[1:], last]
        return inner

    def around(self, inner: Tour) -> Tour:
        """The whole route's tour, from a tour of `between`."""
        return np.array([0, *self.first, *self._free[inner[1:]].tolist(), *self.last])
