"""Checking that a day makes sense, and posing it as a problem for the solvers."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import pairwise
from math import ceil, inf, isnan
from numbers import Real

import numpy as np

from drivelike.arrays import Bools, Texts
from drivelike.errors import FleetError, InputError, TooLargeError
from drivelike.problem.day import Day, check_size
from drivelike.problem.history import name_key
from drivelike.problem.jobs import Pin
from drivelike.problem.route import CleanedDay
from drivelike.problem.routing import FleetProblem, Routing, first_visits
from drivelike.problem.vehicles import Costs, Vehicle
from drivelike.settings import FleetSettings, literal_values

_MOST_LEGS = 5 * 10**7
"""Over all kinds of vehicle, each of which takes matrices of its own."""


def check_day(day: Day) -> None:
    """Raises `InputError` for a day that makes no sense, as one made in Python may not."""
    jobs, names = day.jobs, [vehicle.name for vehicle in day.vehicles]
    shifts = sorted((name_key(own.name), own.start, own.end) for own in day.vehicles)
    clash = any(one[0] == other[0] and not one[2] <= other[1] for one, other in pairwise(shifts))
    if clash or not (names and all(names)):
        raise InputError(
            "a day needs one vehicle or more, each with a name of its own or shifts that do not overlap"
        )
    if not day.hours[0] <= day.hours[1]:
        raise InputError(f"{day.key}: the depot closes before it opens")
    check_size(day.key, len(jobs), len(names))
    is_backwards = ~(jobs.windows[:, 0] <= jobs.windows[:, 1]) & (jobs.faults == "")
    loads = np.hstack((jobs.demands, jobs.collected))
    problems = {
        "is locked to a vehicle that the day lacks": _outside(jobs.vehicles, ["", *names])
        & (jobs.faults == ""),
        "needs a demand of 0 or more": ~((loads >= 0) & (loads < inf)).all(axis=1),
        "collects, so it cannot be a pickup or of a shipment": jobs.collected.any(axis=1)
        & (jobs.pickups | (jobs.shipments != "")),
        "needs a setup time of 0 or more": ~((jobs.setups >= 0) & (jobs.setups < inf)),
        "has a window that ends before it starts": is_backwards & (not day.is_route),
        "needs a service time of 0 or more": (jobs.service < 0) | np.isinf(jobs.service),
        "is pinned neither 'first' nor 'last'": _outside(jobs.pins, literal_values(Pin)),
        "needs a number as its priority": ~np.isfinite(jobs.priorities),
    }
    for problem, bad in problems.items():
        if np.any(bad):
            raise InputError(f"{day.key}: job {jobs.ids[np.argmax(bad)]!r} {problem}")
    for vehicle in day.vehicles:
        capacity, where = vehicle.capacity, f"{day.key}: vehicle {vehicle.name}"
        if isinstance(capacity, Mapping):
            mismatched = bool(capacity and jobs.measures) and capacity.keys().isdisjoint(jobs.measures)
            mismatched |= not set(map(name_key, capacity)).isdisjoint(
                map(name_key, {*jobs.measures} - {*capacity})
            )
        else:
            mismatched = not isinstance(capacity, Real) or (capacity < inf and len(jobs.measures) > 1)
        if mismatched or not (vehicle.limits(jobs.measures) >= 0).all():
            raise InputError(f"{where} needs a capacity of 0 or more, in the jobs' measures by name")
        limits = (
            vehicle.trips,
            vehicle.max_stops,
            vehicle.max_hours,
            vehicle.max_km,
            vehicle.max_drive_hours,
        )
        if not (
            all(own > 0 for own in limits) and 0 <= vehicle.reload_seconds < inf and vehicle.trips % 1 == 0
        ):
            raise InputError(f"{where} needs limits above 0, and a whole number of trips")
        if not all(0 <= own.seconds < inf and a <= b for own in vehicle.breaks for a, b in own.windows):
            raise InputError(
                f"{where} needs breaks of 0 seconds or more, in windows that do not run backwards"
            )
        if isnan(vehicle.start) and not day.is_route:
            raise InputError(f"{where} needs a start")
        _check_kind(vehicle, day, where)
    kinds = len({own.kind for own in day.vehicles})
    if kinds > (most := max(_MOST_LEGS // (1 + len(jobs)) ** 2, 1)):
        raise TooLargeError(
            f"{day.key}: its vehicles have {kinds:,} different profiles, speed factors and costs, and the "
            f"limit for {len(jobs):,} stops is {most:,}"
        )


def _outside(texts: Texts, allowed: Iterable[str]) -> Bools | bool:
    strays = set(texts).difference(allowed)
    return bool(strays) and np.isin(texts, list(strays))


def _check_kind(vehicle: Vehicle, day: Day, where: str) -> None:
    costs = vehicle.costs
    if not (isinstance(costs, Costs) and all(0 <= own < inf for own in costs[:3])):
        raise InputError(f"{where} needs costs of 0 or more, such as Costs(fixed=80, per_hour=25)")
    if not 0 < vehicle.speed_factor < inf:
        raise InputError(f"{where} needs a speed factor above 0")
    for name in {vehicle.profile, costs.profile} - {"", *day.profiles}:
        raise InputError(f"{where} has the profile {name!r}, which the day lacks")
    for stop in set(vehicle.suggested).difference(day.jobs.ids) if vehicle.suggested else ():
        raise InputError(f"{where} is suggested the job {stop!r}, which the day lacks")


def on_duty(vehicle: Vehicle, day: Day, settings: FleetSettings) -> Vehicle:
    """Within the depot's hours, and with the overload that is allowed."""
    limits = vehicle.limits(day.jobs.measures) * (1 + settings.overload_percent / 100 * (not day.literal))
    return replace(
        vehicle.within(day.hours), capacity=dict(zip(day.jobs.measures, limits.tolist(), strict=True))
    )


def pose(day: CleanedDay, settings: FleetSettings) -> FleetProblem:
    """Raises `FleetError` if a shift makes no sense."""
    vehicles = tuple(on_duty(own, day.day, settings) for own in day.day.vehicles)
    for vehicle in vehicles:
        if ceil(vehicle.start) > vehicle.end:
            raise FleetError(
                f"{day.route.key}: the shift of vehicle {vehicle.name} ends before it can leave; give it a "
                "start and an end within the depot's hours, or remove it"
            )
    names, wanted = [own.name for own in vehicles], day.day.jobs.vehicles[day.jobs[1:]]
    locks = {node: names.index(own) for node, own in enumerate(wanted, 1) if own}
    use_all = settings.use_all if day.day.use_all is None else day.day.use_all
    return FleetProblem(day.route, vehicles, use_all, locks, suggested=_suggested(day))


def _suggested(day: CleanedDay) -> Routing | None:
    if not any(own.suggested for own in day.day.vehicles):
        return None
    jobs = {stop: job for job, stop in enumerate(day.day.jobs.ids)}
    routes = (np.array([jobs[stop] for stop in own.suggested], np.int64) for own in day.day.vehicles)
    return first_visits(tuple(map(day.nodes_of, routes)))
