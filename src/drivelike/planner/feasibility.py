"""A fleet's constraints for one day, and what to tell the dispatcher when they cannot be kept."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import ceil, inf, isnan
from numbers import Real

import numpy as np

from drivelike.arrays import Floats, Ints
from drivelike.errors import FleetError, InputError
from drivelike.problem.day import Day, Vehicle, check_size
from drivelike.problem.history import name_key
from drivelike.problem.route import CleanedDay, Route
from drivelike.problem.routing import FleetProblem, Routing, routes_in
from drivelike.problem.schedule import fits, schedule
from drivelike.settings import FleetSettings

_MORE_ROOM = "add a vehicle, move stops to another day, or allow an overload (fleet.overload_percent)"
_MORE_TIME = "add a vehicle, or widen the windows or shifts"


def check_day(day: Day) -> None:
    """Raises `InputError` for a day that makes no sense, as one made in Python may not."""
    jobs, names = day.jobs, [vehicle.name for vehicle in day.vehicles]
    if not all(names) or not 0 < len(set(map(name_key, names))) == len(names):
        raise InputError("a day needs one vehicle or more, each with a name of its own")
    check_size(day.key, len(jobs), len(names))
    is_backwards = ~(jobs.windows[:, 0] <= jobs.windows[:, 1]) & (jobs.faults == "")
    problems = {
        "is locked to a vehicle that the day lacks": [lock not in ("", *names) for lock in jobs.vehicles],
        "needs a demand of 0 or more": ~((jobs.demands >= 0) & (jobs.demands < inf)).all(axis=1),
        "has a window that ends before it starts": is_backwards & (not day.is_route),
        "needs a service time of 0 or more": (jobs.service < 0) | np.isinf(jobs.service),
        "is pinned neither 'first' nor 'last'": [pin not in ("", "first", "last") for pin in jobs.pins],
    }
    for problem, bad in problems.items():
        if np.any(bad):
            raise InputError(f"{day.key}: job {jobs.ids[np.argmax(bad)]!r} {problem}")
    for vehicle in day.vehicles:
        capacity, where = vehicle.capacity, f"{day.key}: vehicle {vehicle.name}"
        if isinstance(capacity, Mapping):
            mismatched = bool(capacity and jobs.measures) and capacity.keys().isdisjoint(jobs.measures)
        else:
            mismatched = not isinstance(capacity, Real) or (capacity < inf and len(jobs.measures) > 1)
        if mismatched or not (vehicle.limits(jobs.measures) >= 0).all():
            raise InputError(f"{where} needs a capacity of 0 or more, in the jobs' measures by name")
        if isnan(vehicle.start) and not day.is_route:
            raise InputError(f"{where} needs a start")


def with_allowance(vehicle: Vehicle, measures: Sequence[str], percent: float) -> Vehicle:
    limits = vehicle.limits(measures) * (1 + percent / 100)
    return replace(vehicle, capacity=dict(zip(measures, limits.tolist(), strict=True)))


def pose(day: CleanedDay, settings: FleetSettings) -> tuple[FleetProblem, Ints]:
    """The problem to solve, and the stops whose windows had to be left out of it.

    Raises:
        FleetError: With the numbers, if the vehicles plainly cannot do the day's work.
    """
    route, names, percent = day.route, [own.name for own in day.day.vehicles], settings.overload_percent
    vehicles = tuple(with_allowance(own, route.measures, percent) for own in day.day.vehicles)
    _check_capacity(day.day, vehicles)
    for vehicle in vehicles:
        if ceil(vehicle.start) > vehicle.end:
            raise FleetError(
                f"{route.key}: the shift of vehicle {vehicle.name} ends before it can leave; give it a start "
                "and an end within the depot's hours, or remove it"
            )
    unmeetable, windows = _unmeetable(route, vehicles), route.windows.copy()
    windows[unmeetable] = -inf, inf
    locks = {node: names.index(own) for node, own in enumerate(day.day.jobs.vehicles[day.jobs[1:]], 1) if own}
    return FleetProblem(replace(route, windows=windows), vehicles, settings.use_all, locks), unmeetable


def _check_capacity(day: Day, vehicles: Sequence[Vehicle]) -> None:
    jobs = day.jobs
    capacities = np.array([vehicle.limits(jobs.measures) for vehicle in vehicles]).T
    for measure, demands, limits in zip(jobs.measures, jobs.demands.T, capacities, strict=True):
        need, room, unit = demands.sum(), limits.sum(), f" in {measure}" if measure else ""
        if not fits(demands.max(initial=0), limits.max()):
            raise FleetError(
                f"{day.key}: stop {jobs.ids[demands.argmax()]} needs {demands.max():,.10g}{unit} and the "
                f"largest vehicle carries {limits.max():,.10g}; split it into stops with ids of their own, "
                "or allow an overload (fleet.overload_percent)"
            )
        if not fits(need, room):
            raise FleetError(
                f"{day.key}: the stops need {need:,.10g}{unit} and the {len(vehicles)} vehicles carry "
                f"{room:,.10g}, which is {need - room:,.10g} short; {_MORE_ROOM}"
            )


def _unmeetable(route: Route, vehicles: Sequence[Vehicle]) -> Ints:
    """Stops whose window no shift allows, even on a trip of their own. In whole seconds, as solved."""
    opens, closes = route.windows.T
    there, stay, home = np.ceil((route.times[0], route.service, route.times[:, 0]))
    meetable = np.zeros(len(opens), dtype=bool)
    for start, end in {(vehicle.start, vehicle.end) for vehicle in vehicles}:
        begins = np.maximum(start + there, opens)
        meetable |= (begins <= closes) & (begins + stay + home <= end)
    return np.flatnonzero(~meetable & np.isfinite(route.windows).any(axis=1))


def overloads(load: Floats, vehicle: Vehicle, measures: Sequence[str]) -> list[str]:
    """A phrase such as '5 of 4' for each measure in which the load is too much."""
    amounts = zip(load, vehicle.limits(measures), measures, strict=True)
    over = [(own, limit, name and f" in {name}") for own, limit, name in amounts if not fits(own, limit)]
    return [f"{own:,.10g} of {limit:,.10g}{unit}" for own, limit, unit in over]


def explain_failure(problem: FleetProblem, attempt: Routing) -> FleetError:
    route = problem.route
    faults, remedies = [], ["give the search longer (fleet.time_limit and fleet.iterations)"]
    for number, (stops, vehicle) in enumerate(zip(attempt, problem.vehicles, strict=True)):
        timing = schedule(route, np.append(0, stops), vehicle)
        heavy = overloads(route.demands[stops].sum(axis=0), vehicle, route.measures)
        late = [f"is late at stop {route.stops[stop]}" for stop in stops[timing.lateness[1:] > 0]]
        late += [f"brings vehicle {vehicle.name} back after its shift"] * bool(timing.overtime)
        faults += [*(f"loads vehicle {vehicle.name} with {amount}" for amount in heavy), *late]
        remedies += [_MORE_ROOM] * bool(heavy) + [_MORE_TIME] * bool(late)
        if timing.feasible and not problem.suits(stops, number):
            faults.append(f"breaks a pin or a lock on vehicle {vehicle.name}")
            remedies.append("pin or lock fewer stops")
    if routes_in(attempt) < problem.fewest_routes:
        faults.append(f"has work for only {routes_in(attempt)} of the {len(attempt)} vehicles")
        remedies.append("let some stay at the depot (fleet.use_all = false)")
    shown = ", ".join(faults[:5]) + f", and has {len(faults) - 5:,} more such faults" * (len(faults) > 5)
    return FleetError(
        f"{route.key}: found no plan for {len(route.stops) - 1:,} stops and {len(attempt)} vehicles. "
        f"The last attempt {shown}. To get one, {'; or '.join(dict.fromkeys(reversed(remedies)))}"
    )
