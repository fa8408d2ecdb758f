"""From orders of stops to what a dispatcher hands out: who drives what, how far, and when."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import ceil, inf, isnan, nan

import numpy as np

from drivelike.arrays import Floats
from drivelike.assignment.areas import best_matching
from drivelike.planner.feasibility import overloads
from drivelike.problem.day import NO_DEPOT, Vehicle
from drivelike.problem.plan import Plan
from drivelike.problem.route import CleanedDay
from drivelike.problem.routing import FleetProblem, Routing
from drivelike.problem.schedule import fits, schedule
from drivelike.sequencing.base import Proposal

_BY_DETOUR = "has no given way to the next stop, so that leg is timed by way of others"


def hand_out(problem: FleetProblem, routing: Routing, familiarity: Floats) -> Routing:
    """Give the routes to the vehicles that know their stops best, as far as the constraints allow."""
    if not familiarity.any():
        return routing
    known = np.column_stack([familiarity[:, stops].sum(axis=1) for stops in routing])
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
    loads = np.array([day.route.demands[stops].sum(axis=0) for stops in routing])
    limits = np.array([vehicle.limits(jobs.measures) for vehicle in vehicles])
    for job in sorted(day.set_aside, key=lambda job: (-jobs.demands[job].sum(), jobs.ids[job])):
        allowed = [number for number, own in enumerate(vehicles) if jobs.vehicles[job] in ("", own.name)]
        able = [own for own in allowed if fits(loads[own] + jobs.demands[job], limits[own])]
        room = (limits - loads).sum(axis=1)
        found[job] = max(able, key=lambda own: (bool(len(routing[own])), room[own]), default=None)
        if able:
            loads[found[job]] += jobs.demands[job]
    return found


def plan_of(
    day: CleanedDay,
    proposal: Proposal,
    vehicle: Vehicle,
    set_aside: Mapping[int, str],
    reasons: Sequence[str],
) -> Plan:
    """A tour over some of the day's nodes with its times, and with these set-aside jobs put back.

    `reasons` follow the tour after the depot, if there are any.
    """
    route, jobs, tour = day.route, day.day.jobs, proposal.tour
    timing, km = schedule(route, tour, None if isnan(vehicle.start) else vehicle), route.leg_km(tour)
    labels = jobs.labels() if set_aside else []
    stops = [*map(route.stops.__getitem__, tour.tolist()), *(labels[job] for job in set_aside)]
    taken = np.append(day.jobs[tour], list(set_aside)).astype(np.int32)
    pins = jobs.pins[taken[1:]]
    pinned = {end: pins == end for end in ("first", "last")}
    first, last = (own & (own.sum() == 1) for own in pinned.values())
    steps = np.append(0, 1 + np.lexsort((last, ~first)))[day.day.depot.id == NO_DEPOT :]

    def by_step(values: Floats, blank: float = nan) -> Floats:
        return np.append(values, [blank] * len(set_aside))[steps]

    crowded = {end: own.sum() for end, own in pinned.items() if own.sum() > 1}
    faults = [f"{count} stops are pinned {end}, so none is" for end, count in crowded.items()]
    load = jobs.demands[taken[1:]].sum(axis=0)
    faults += [f"it carries {amount}" for amount in overloads(load, vehicle, jobs.measures)]
    if minutes := ceil(timing.overtime / 60):
        faults.append(f"it is back {minutes} minutes after its shift ends or the depot closes")
    if isnan(vehicle.start) and np.isfinite(jobs.windows).any():
        faults.append("it has no departure time, so its windows were not used")
    notes = dict.fromkeys((route.stops[stop] for stop in route.gaps_in(tour)), _BY_DETOUR)
    arrivals, waits = by_step(timing.arrivals), by_step(timing.waits)
    return Plan(
        day.day.key_of(vehicle),
        vehicle,
        stops=tuple(stops[step] for step in steps.tolist()),
        jobs=taken[steps],
        schedule=replace(timing, arrivals=arrivals, waits=waits, lateness=by_step(timing.lateness, 0.0)),
        running_km=by_step(np.cumsum(km) - km),
        km=float(km.sum()),
        notes=notes | {labels[job]: reason for job, reason in set_aside.items()},
        faults=(*day.faults, *faults),
        confidence=proposal.confidence,
        reasons=np.array(["", *reasons, *[""] * len(set_aside)], object)[steps].tolist() if reasons else (),
        clock=day.day.clock,
    )
