"""From orders of stops to what a dispatcher hands out: who drives what, how far, and when."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from math import inf, isnan, nan
from typing import NamedTuple

import numpy as np

from drivelike.arrays import UNKNOWN, Floats, Ints
from drivelike.assignment.areas import best_matching
from drivelike.planner.obstacles import obstacles, overloads
from drivelike.problem.plan import Plan
from drivelike.problem.route import CleanedDay
from drivelike.problem.routing import FleetProblem, Routing
from drivelike.problem.schedule import Schedule, fits, loads_aboard, schedule
from drivelike.problem.vehicles import NO_DEPOT, Break, Vehicle
from drivelike.sequencing.base import Proposal

_BY_DETOUR = "has no given way to the next stop, so that leg is timed by way of others"


def hand_out(problem: FleetProblem, routing: Routing, familiarity: Floats) -> Routing:
    """Give the routes to the vehicles that know their stops best, as far as the constraints allow."""
    if not familiarity.any() or any(own.has_own_ends for own in problem.vehicles):
        return routing
    known = np.column_stack([familiarity[:, stops].sum(axis=1) for stops in routing])
    costs = [own.costs for own in problem.vehicles]
    known[[[ours != theirs for theirs in costs] for ours in costs]] = -inf  # The search has weighed those.
    scores, checked = known.copy(), np.eye(len(routing), dtype=np.bool_)
    while True:  # Few of all pairs are ever wanted, so only those are checked.
        taken = best_matching(scores)[1]
        if not (new := [pair for pair in enumerate(taken.tolist()) if not checked[pair]]):
            return tuple(routing[route] for route in taken)
        for vehicle, route in new:
            checked[vehicle, route] = True
            scores[vehicle, route] = known[vehicle, route] if problem.suits(routing[route], vehicle) else -inf


def carriers(day: CleanedDay, vehicles: Sequence[Vehicle], routing: Routing) -> dict[int, int | None]:
    """The jobs that were set aside go, the heaviest first, to the vehicle with most room, if they fit."""
    jobs, found = day.day.jobs, dict[int, int | None]()
    if not day.set_aside or day.day.literal:  # A stop without a time could break any rule.
        return dict.fromkeys(day.set_aside)
    last_trips = (np.append(0, np.split(stops, np.flatnonzero(stops == 0) + 1)[-1]) for stops in routing)
    loads = np.array([loads_aboard(day.route, trip).max(axis=0) for trip in last_trips])
    limits = np.array([vehicle.limits(jobs.measures) for vehicle in vehicles])
    counts, partners = list(map(np.count_nonzero, routing)), jobs.partners()
    for job in sorted(day.set_aside, key=lambda job: (-jobs.demands[job].sum(), jobs.ids[job])):
        able = [
            number
            for number, own in enumerate(vehicles if partners[job] == UNKNOWN else ())
            if jobs.vehicles[job] in ("", own.name) and jobs.skills[job].issubset(own.skills)
            if counts[number] < own.max_stops and fits(loads[number] + jobs.demands[job], limits[number])
        ]
        room = (limits - loads).sum(axis=1)
        found[job] = taker = max(able, key=lambda own: (bool(len(routing[own])), room[own]), default=None)
        if taker is not None:
            loads[taker], counts[taker] = loads[taker] + jobs.demands[job], counts[taker] + 1
    return found


def in_shift_order(vehicles: Sequence[Vehicle]) -> list[int]:
    """As they are listed, but with each one's shifts together and in turn."""
    names = [own.name for own in vehicles]
    return sorted(range(len(names)), key=lambda own: (names.index(names[own]), vehicles[own].start))


def on_trip(vehicle: Vehicle, trip: int, earlier: Sequence[Plan]) -> Vehicle:
    """For one of the trips that its `reloads` fix, with what the earlier ones leave of its limits."""
    if not vehicle.reloads:
        return vehicle
    if trip <= len(vehicle.reloads):
        vehicle = replace(vehicle, end_place=None, returns=True)
    if not earlier:
        return replace(vehicle, trips=1)
    reload, start = vehicle.reloads[trip - 2], vehicle.start
    if not isnan(start):
        start = float(
            np.fmax(earlier[-1].back + (reload.service or vehicle.reload_seconds), reload.departure)
        )
    # A break that fell due at the depot is taken on leaving it.
    ahead = vehicle.breaks[sum(len(own.schedule.rests) for own in earlier) :]
    breaks = [
        Break(own.seconds, [*own.windows[:-1], (own.windows[-1][0], max(own.windows[-1][1], start))])
        for own in ahead
        if own.windows[-1][1] >= earlier[0].departure
    ]
    return replace(
        vehicle,
        start=start,
        start_place=None,
        trips=1,
        breaks=breaks,
        max_stops=vehicle.max_stops - sum(len(own.stops) - 1 for own in earlier),
        max_hours=vehicle.max_hours - np.nan_to_num(start - earlier[0].departure) / 3600,
        max_km=vehicle.max_km - sum(own.km for own in earlier),
        max_drive_hours=vehicle.max_drive_hours - sum(own.drive_seconds for own in earlier) / 3600,
    )


def plans_of(
    day: CleanedDay,
    proposal: Proposal,
    vehicle: Vehicle,
    set_aside: Mapping[int, str],
    reasons: Sequence[str],
) -> list[Plan]:
    """A walk over some of the day's nodes as a plan for each trip, with these set-aside jobs on the last.

    `reasons` follow the walk after its start, if there are any.
    """
    route, walk, depot = day.route, proposal.tour, day.day.depot
    timed = route.vehicle if isnan(vehicle.start) else vehicle
    timing, km, aboard = schedule(route, walk, timed), route.leg_km(walk, timed), loads_aboard(route, walk)
    legs, faults = (
        route.leg_seconds(walk, timed),
        [f"it {own.fault}" for own in obstacles(route, walk, timed, timing)],
    )
    if isnan(vehicle.start) and (np.isfinite(day.day.jobs.windows).any() or vehicle.breaks):
        faults.append(
            f"it has no departure time, so its {'break and ' * bool(vehicle.breaks)}windows were not used"
        )
    starts, said, plans = np.flatnonzero(walk == 0).tolist(), ["", *reasons] if reasons else [], []
    for start, end in pairwise([*starts, len(walk)]):
        own, is_last = slice(start, end), end == len(walk)
        trip = _Trip(walk[own], _part(timing, own, legs, vehicle), km[own], aboard[own], said[own])
        plan = _plan_of(day, trip, vehicle, set_aside if is_last else {})
        ends_at_stop = is_last and (not vehicle.returns or route.stop_rules.is_final[walk[-1]])
        plans.append(
            replace(
                plan,
                origin=(not start and vehicle.start_place) or depot,
                destination=None if ends_at_stop else (is_last and vehicle.end_place) or depot,
                faults=(*plan.faults, *faults),
                confidence=proposal.confidence,
            )
        )
    if first := vehicle.start_place and depot.id != NO_DEPOT and vehicle.start_place.id:
        plans[0] = replace(plans[0], stops=(first, *plans[0].stops[1:]))
    return plans


class _Trip(NamedTuple):
    tour: Ints
    timing: Schedule
    km: Floats
    aboard: Floats
    reasons: Sequence[str]


def _part(timing: Schedule, steps: slice, legs: Floats, vehicle: Vehicle) -> Schedule:
    """One trip's schedule, from that of the whole walk."""
    start, end = steps.start, steps.stop
    if end - start == len(legs):
        return timing
    arrivals, waits = timing.arrivals[steps].copy(), timing.waits[steps].copy()
    arrivals[0], waits[0] = arrivals[0] + waits[0] + vehicle.reload_seconds * bool(start), 0.0
    return replace(
        timing,
        departure=float(arrivals[0]),
        arrivals=arrivals,
        waits=waits,
        lateness=timing.lateness[steps],
        back=float(np.append(timing.arrivals, timing.back)[end]),
        drive_seconds=float(legs[steps].sum()),
        legs=legs[steps],
        rests=tuple(own._replace(step=own.step - start) for own in timing.rests if start <= own.step < end),
    )


def _plan_of(day: CleanedDay, trip: _Trip, vehicle: Vehicle, set_aside: Mapping[int, str]) -> Plan:
    route, jobs, (tour, timing, km, aboard, reasons) = day.route, day.day.jobs, trip
    labels = jobs.labels() if set_aside else []
    stops = [*map(route.stops.__getitem__, tour.tolist()), *(labels[job] for job in set_aside)]
    taken = np.append(day.jobs[tour], list(set_aside)).astype(np.int32)
    pins = jobs.pins[taken[1:]]
    pinned = {"first": pins == "first", "last": (pins == "last") | (pins == "end")}
    first, last = (own & (own.sum() == 1) for own in pinned.values())
    steps = np.append(0, 1 + np.lexsort((last, ~first)))[day.day.depot.id == NO_DEPOT :]

    def by_step(values: Floats, blank: float = nan) -> Floats:
        return np.concatenate((values, np.full((len(set_aside), *values.shape[1:]), blank)))[steps]

    crowded = {end: own.sum() for end, own in pinned.items() if own.sum() > 1}
    faults = [f"{count} stops are pinned {end}, so none is" for end, count in crowded.items()]
    load = aboard.max(axis=0) + jobs.demands[list(set_aside)].sum(axis=0)
    faults += [f"it {fault}" for fault in overloads(load, vehicle, jobs.measures)]
    notes = dict.fromkeys((route.stops[stop] for stop in route.gaps_in(tour)), _BY_DETOUR)
    for stop in tour.tolist() if route.rules else ():
        if lacking := route.stop_rules.skills[stop].difference(vehicle.skills):
            notes[route.stops[stop]] = (
                f"needs the skills {', '.join(sorted(lacking))}, which its vehicle lacks"
            )
    arrivals, waits, turns = by_step(timing.arrivals), by_step(timing.waits), steps.tolist()
    rests = tuple(own._replace(step=turns.index(own.step)) for own in timing.rests if own.step in turns)
    return Plan(
        day.day.key_of(vehicle),
        vehicle,
        stops=tuple(stops[step] for step in turns),
        jobs=taken[steps],
        schedule=replace(
            timing,
            arrivals=arrivals,
            waits=waits,
            lateness=by_step(timing.lateness, 0.0),
            rests=rests,
            legs=by_step(timing.legs),
        ),
        running_km=by_step(np.cumsum(km) - km),
        km=float(km.sum()),
        aboard=by_step(aboard)
        if route.rules and (route.rules.pickups.any() or route.rules.collected.size)
        else None,
        notes=notes | {labels[job]: reason for job, reason in set_aside.items()},
        faults=(*day.faults, *faults),
        reasons=np.array([*reasons, *[""] * len(set_aside)], object)[steps].tolist() if reasons else (),
        clock=day.day.clock,
    )
