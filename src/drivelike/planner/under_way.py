"""Vehicles that have left: a route's driven part as it was timed, and the rest as that suggests."""

from collections.abc import Sequence
from dataclasses import replace
from math import inf, isnan, nan

import numpy as np

from drivelike.arrays import UNKNOWN, Floats, Ints
from drivelike.planner.ordering import as_learned, repair_windows
from drivelike.planner.rules import pickups_first, within_rules
from drivelike.problem.jobs import Jobs
from drivelike.problem.progress import Course
from drivelike.problem.route import Route
from drivelike.problem.routing import FleetProblem
from drivelike.problem.schedule import schedule
from drivelike.problem.vehicles import Break, Vehicle
from drivelike.sequencing.base import Proposal, Sequencer

_USUAL_PACE_SECONDS = 3600.0
"""History's pace counts as much as this long a part of today's route."""
_HOLD_UP_FACTOR, _HOLD_UP_SECONDS = 3.0, 300.0
"""A leg counts for at most this many times what was expected, and these seconds. The rest is a pause."""
_MOST_OF_A_BREAK = 0.8
"""A pause counts as a break if it lasts this share of it."""


def resumed(route: Route, walk: Ints, driven: int, sequencer: Sequencer) -> Proposal:
    """Order the rest of the present trip as its driver would, after the walk's `driven` first entries."""
    trips = np.cumsum(walk == 0)
    trip = np.flatnonzero(trips == trips[driven])
    if trip[-1] - driven < 2:
        return Proposal(walk)
    nodes, behind = np.sort(walk[trip]), walk[trip[0] : driven + 1]
    proposal = sequencer.resume(as_learned(route.select(nodes)), np.searchsorted(nodes, behind))
    ahead = nodes[proposal.tour[len(behind) :]]
    ahead = ahead[np.argsort(route.pins[ahead] == "last", kind="stable")]
    return Proposal(np.concatenate((walk[: driven + 1], ahead, walk[trip[-1] + 1 :])), proposal.confidence)


def repaired(alone: FleetProblem, walk: Ints) -> Ints:
    """The walk of a problem's one vehicle, with what lies ahead as near to its rules as it can come."""
    route, vehicle, driven = alone.route, alone.vehicles[0], alone.driven[0]
    walk = np.append(walk[: driven + 1], pickups_first(route, walk[driven + 1 :]))
    if route.rules or vehicle.has_rules:
        return within_rules(alone, walk)
    # Whoever is running late would otherwise be sent the shortest way, to be a little less so.
    vehicle = replace(vehicle, end=inf) if schedule(route, walk).overtime else vehicle
    return repair_windows(replace(route, vehicle=vehicle).between_own_ends(), walk, driven=driven)


def with_cancelled_loads(jobs: Jobs, courses: Sequence[Course]) -> Jobs:
    """Count the goods of cancelled stops as aboard, where they could take the room of a pickup.

    A vehicle collects them at its last visit. Before its first, one of its deliveries brings them from the
    depot, and collects them again.
    """
    if not (any(own.cancelled_load for own in courses) and (jobs.pickups.any() or jobs.collected.size)):
        return jobs
    demands = jobs.demands.copy()
    collected = jobs.collected.copy() if jobs.collected.size else np.zeros_like(demands)
    is_delivery = ~jobs.pickups & (jobs.partners() == UNKNOWN)
    for course in courses:
        load = np.array([course.cancelled_load.get(measure, 0.0) for measure in jobs.measures])
        if len(course.visited):
            collected[course.visited[-1]] += load
        elif len(deliveries := course.trip_ahead[is_delivery[course.trip_ahead]]):
            demands[deliveries[0]] += load
            collected[deliveries[0]] += load
    return replace(jobs, demands=demands, collected=collected)


def set_clock(route: Route, vehicle: Vehicle, walk: Ints, course: Course, now: float) -> Vehicle:
    """Bend the route's own arrays so that the one schedule gives the real arrivals, and goes on from them.

    Returns:
        The vehicle, with its real departure and the breaks that it has yet to take.
    """
    if not len(course.arrivals):
        return _before_first_stop(route, vehicle, walk, course.departure, now)
    behind, ahead = np.split(walk, [1 + len(course.arrivals)])
    stays = np.append(0.0, np.where(behind[1:], route.service[behind[1:]], vehicle.reload_seconds))
    # From one arrival to the next: how long that should have taken, and how long it did.
    usual = route.leg_seconds(behind, vehicle)[:-1] + stays[:-1]
    times = _real_times(course, usual, now - stays[-1])
    taken, last = np.diff(times), behind[-1]

    # What is to come goes at the pace so far.
    has_waited = times[:-1] < route.windows[behind[:-1], 0]
    shows_pace = np.append(False, ~np.isnan(np.diff(course.arrivals))) & ~has_waited
    pace, to_come = _pace(taken[shows_pace], usual[shows_pace]), np.append(last, ahead[ahead > 0])
    route.times[to_come] *= pace
    route.service[to_come] *= pace

    # What lies behind takes as long as it did. Time over goes to the stop, but the depot is shared.
    tails, spare = behind[:-1], (taken - stays[:-1]).clip(min=0.0)
    route.times[tails, behind[1:]] = driving = np.where(tails, np.minimum(usual - stays[:-1], taken), spare)
    route.service[tails] = np.where(tails, taken - driving, 0.0)
    if vehicle.start_place:
        route.terminals[str(vehicle.start_place)].out[0, behind[1]] = taken[0]
    lift_windows(route, behind, only_opening=True)
    route.pins[behind] = np.where(route.stop_rules.is_final[behind], "last", "")
    route.pins[ahead[route.pins[ahead] == "first"]] = ""

    ready = times[-1] + route.service[last]
    idle = float(np.fmax(now - ready, 0.0))
    starts, pauses = np.append(times[:-1], ready), np.append(taken - usual, idle)
    breaks = _breaks_to_come(vehicle.breaks, starts, pauses, ready + idle)
    _add_idle_time(route.times[last], ahead, idle, may_reload=vehicle.trips > int((behind == 0).sum()))
    return replace(vehicle, start=float(times[0]), may_leave_later=False, breaks=breaks)


def _before_first_stop(route: Route, vehicle: Vehicle, walk: Ints, departure: float, now: float) -> Vehicle:
    """A vehicle without a visit is on its way to its first stop or, if overdue there, leaves only now."""
    if is_on_time := now <= departure + route.leg_seconds(walk, vehicle)[0]:
        route.pins[walk[1]] = route.pins[walk[1]] or "first"
    return replace(vehicle, start=departure if is_on_time else now, may_leave_later=False)


def _real_times(course: Course, usual: Floats, latest: float) -> Floats:
    """The departure, and each arrival. Those without a stamp are as late as the ones around them."""
    stamps, expected = np.append(course.departure, course.arrivals), np.append(0.0, usual.cumsum())
    if isnan(stamps[-1]) and not isnan(latest):
        stamps[-1] = np.nanmax([latest, *stamps])
    stamps[0] = nan if (stamps[1:] < stamps[0]).any() else stamps[0]
    if not (known := ~np.isnan(stamps)).any():
        return expected
    return np.maximum.accumulate(expected + np.interp(expected, expected[known], (stamps - expected)[known]))


def _pace(taken: Floats, usual: Floats) -> float:
    """How many times as long as usual the rest will take."""
    counted = np.minimum(taken, _HOLD_UP_FACTOR * usual + _HOLD_UP_SECONDS)
    return float((counted.sum() + _USUAL_PACE_SECONDS) / (usual.sum() + _USUAL_PACE_SECONDS))


def _breaks_to_come(breaks: Sequence[Break], starts: Floats, pauses: Floats, now: float) -> list[Break]:
    """Those that are not over, and that no pause between two stamps accounts for."""
    to_come = []
    for own in breaks:
        opens, closes = own.windows[0][0], own.windows[-1][1]
        is_taken = (pauses >= _MOST_OF_A_BREAK * own.seconds) & (starts + pauses >= opens + own.seconds / 2)
        if closes + own.seconds > now and not (is_taken & (starts <= closes)).any():
            still_open = [(start, end) for start, end in own.windows if end >= min(now, closes)]
            to_come.append(
                Break(own.seconds, [(max(start, now), max(end, now)) for start, end in still_open])
            )
    return to_come


def _add_idle_time(legs: Floats, ahead: Ints, idle: float, may_reload: bool) -> None:
    """Lengthen the legs from a vehicle's last visit, so that it reaches no stop before now.

    It may be on its way to the next stop. For any other, or if it is overdue there, it sets out only now.
    """
    expected = ahead[:1][legs[ahead[:1]] >= idle]
    legs[1:] += idle
    legs[expected[expected > 0]] -= idle
    legs[0] = max(legs[0], idle * may_reload)


def lift_windows(route: Route, stops: Ints, only_opening: bool = False) -> None:
    """Free these stops of their windows, in the route's own arrays."""
    route.windows[stops, 0] = -inf
    if not only_opening:
        route.windows[stops, 1] = inf
    if route.rules:
        route.rules.closures[stops] = inf


def unlink(route: Route, stops: Ints) -> None:
    """Split these stops' shipments into single stops, since a search would move both ends together.

    Each dropoff becomes a pickup of a negative load, which keeps the loads aboard as they were.
    """
    if rules := route.rules:
        ends = stops[rules.partners[stops] > 0]
        ends = np.union1d(ends, rules.partners[ends])
        route.demands[ends[~rules.pickups[ends]]] *= -1
        rules.pickups[ends], rules.partners[ends] = True, 0
