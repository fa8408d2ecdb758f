"""From a model and new routes to plans."""

import logging
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from drivelike.domain.arrays import Tour
from drivelike.domain.errors import RouteError
from drivelike.domain.plan import Plan
from drivelike.domain.route import NO_DEPOT, Route, Source
from drivelike.domain.settings import Settings
from drivelike.domain.snapshot import Snapshot
from drivelike.domain.workers import Workers
from drivelike.methods import method_named
from drivelike.methods.protocol import Planner, Proposal
from drivelike.methods.shortest import ShortestPlanner
from drivelike.metrics.schedule import schedule
from drivelike.planning.pins import Pins
from drivelike.planning.windows import repair_windows, unmeetable_windows
from drivelike.solvers.compiled import CompiledSolver

log = logging.getLogger(__name__)

_HURRIED = ShortestPlanner(CompiledSolver(effort=0.0))


def apply(
    snapshot: Snapshot, routes: Sequence[Source[Route]], settings: Settings, workers: Workers
) -> list[Plan]:
    """One plan for each route, in their order. A route that cannot be read gets one without stops."""
    planner = method_named(snapshot.method, settings).planner(snapshot)
    dispatcher = Dispatcher(planner, settings.repair_windows, time.time() + settings.time_budget)
    plans = workers.map(dispatcher.plan_source, routes, "Planning routes", batch=16)
    # Stop ids recur from route to route, and are most of a plan's memory.
    return [replace(plan, stops=tuple(map(sys.intern, plan.stops))) for plan in plans]


@dataclass(frozen=True)
class Dispatcher:
    """Turns any planner's proposals into plans that keep pins and promises."""

    planner: Planner
    repair_windows: bool = True
    deadline: float = np.inf
    """By the wall clock, which workers share."""

    def plan_source(self, source: Source[Route]) -> Plan:
        try:
            return self.plan(source.load())
        except RouteError as fault:
            return Plan(source.key, (), np.empty(0), np.empty(0), 0.0, faults=(str(fault),))

    def plan(self, route: Route) -> Plan:
        pins, hurried = Pins.of(route), time.time() >= self.deadline
        free = pins.between(route)
        if len(free.stops) <= 2:
            proposal = Proposal(np.arange(len(free.stops)), confidence=1.0)
        else:
            proposal = (_HURRIED if hurried else self.planner).propose(free)
        tour = pins.around(proposal.tour)
        if self.repair_windows:
            tour = repair_windows(route, tour)
        return replace(plan_of(route, tour), confidence=proposal.confidence, hurried=hurried)


def plan_of(route: Route, tour: Tour) -> Plan:
    """A tour with its times, and with the stops that were set aside put back."""
    timing = schedule(route, tour)
    ordered = [route.stops[stop] for stop in tour.tolist()]
    rows = list(zip(ordered, timing.arrivals.tolist(), timing.lateness.tolist(), strict=True))
    rows += [(stop, np.nan, 0.0) for stop in route.set_aside]
    rows[1:] = sorted(rows[1:], key=lambda row: (row[0] != route.first, row[0] == route.last))
    rows = rows[1:] if route.stops[0] == NO_DEPOT else rows
    hopeless = np.flatnonzero(unmeetable_windows(route)) if timing.late_stops else ()
    return Plan(
        route.key,
        stops=tuple(row[0] for row in rows),
        arrivals=np.array([row[1] for row in rows]),
        lateness=np.array([row[2] for row in rows]),
        drive_seconds=timing.drive_seconds,
        unmeetable=tuple(route.stops[stop] for stop in hopeless),
        flags=route.set_aside,
        faults=route.faults,
    )


def log_summary(plans: Sequence[Plan]) -> None:
    """Tell the dispatcher what needs a look."""
    for plan in plans:
        for problem in (*plan.faults, *(f"stop {stop} {why}" for stop, why in plan.flags.items())):
            log.warning("Route %s: %s", plan.key, problem)
    hours = sum(plan.drive_seconds for plan in plans) / 3600
    log.info("Planned %d routes: %.1f hours of driving.", len(plans), hours)
    if late := sum(len(plan.late_stops) for plan in plans):
        hopeless = sum(len(plan.unmeetable) for plan in plans)
        log.warning("Late stops: %d, of which no order could reach %d in time.", late, hopeless)
    if hurried := sum(plan.hurried for plan in plans):
        log.warning("The time budget ran out: %d routes got a quick order, not a learned one.", hurried)
