"""A day's constraints, and what to tell the planner when they cannot be kept."""

from dataclasses import replace
from math import inf

import numpy as np

from drivelike.domain.arrays import Matrix
from drivelike.domain.fleet import FleetProblem, Routing, Timing, Vehicle, routes_in
from drivelike.domain.fleet_day import FleetDay, FleetError
from drivelike.domain.settings.fleet import FleetSettings

_MORE_ROOM = "add a vehicle, move stops to another day, or allow an overload with --overload PERCENT"


def pose(day: FleetDay, km: Matrix, settings: FleetSettings) -> tuple[FleetProblem, dict[int, str]]:
    """The problem to solve, and notes on the stops whose windows had to be left out of it."""
    allowance = 1 + settings.overload_percent / 100
    vehicles = tuple(replace(vehicle, capacity=vehicle.capacity * allowance) for vehicle in day.vehicles)
    _check_capacity(day, vehicles)
    _check_shifts(day)
    timing, unmeetable = _timing(day, km, settings.speed_kmh), []
    if timing:
        unmeetable = _unmeetable(timing, vehicles)
        timing.windows[unmeetable] = 0, inf
    notes = dict.fromkeys(unmeetable, "no vehicle can meet its time window")
    return FleetProblem(day.demands, vehicles, settings.use_all, timing), notes


def _check_capacity(day: FleetDay, vehicles: tuple[Vehicle, ...]) -> None:
    fleet = Vehicle("", sum(vehicle.capacity for vehicle in vehicles))
    if not fleet.carries(demand := day.total_demand):
        raise FleetError(
            f"{day}: the stops need {demand:,.10g} and the {len(vehicles)} vehicles carry "
            f"{fleet.capacity:,.10g}, which is {demand - fleet.capacity:,.10g} short; {_MORE_ROOM}"
        )
    largest, heaviest = max(vehicles, key=lambda vehicle: vehicle.capacity), day.demands.argmax()
    if not largest.carries(day.demands[heaviest]):
        raise FleetError(
            f"{day}: stop {day.places.ids[heaviest]} needs {day.demands[heaviest]:,.10g} and the largest "
            f"vehicle carries {largest.capacity:,.10g}; split it into stops with ids of their own, "
            "or allow an overload with --overload PERCENT"
        )


def _check_shifts(day: FleetDay) -> None:
    for vehicle in day.vehicles:
        if np.ceil(vehicle.start) > vehicle.end:
            raise FleetError(
                f"{day}: the shift of vehicle {vehicle.name} ends before it can leave; give it a start "
                "and an end within the depot's hours, or remove it"
            )


def _timing(day: FleetDay, km: Matrix, speed_kmh: float) -> Timing | None:
    shifts = any(vehicle.start > 0 or vehicle.end < inf for vehicle in day.vehicles)
    if day.windows is None and day.service is None and not shifts:
        return None
    given = day.distances.seconds(day.places)
    windows = np.tile([0, inf], (len(km), 1)) if day.windows is None else day.windows
    service = np.zeros(len(km)) if day.service is None else day.service
    travel = km * (3600 / speed_kmh) if given is None else given
    return Timing(np.ceil(travel), np.rint(windows), np.ceil(service))  # Whole seconds, as the solver counts.


def _unmeetable(timing: Timing, vehicles: tuple[Vehicle, ...]) -> list[int]:
    """Stops whose window no shift allows, even on a trip of their own."""
    opens, closes = timing.windows.T
    meetable = np.zeros(len(opens), dtype=bool)
    for start, end in {(vehicle.start, vehicle.end) for vehicle in vehicles}:
        begins = np.maximum(start + timing.travel[0], opens)
        meetable |= (begins <= closes) & (begins + timing.service + timing.travel[:, 0] <= end)
    return np.flatnonzero(~meetable & ((opens > 0) | (closes < inf))).tolist()


def explain_failure(day: FleetDay, problem: FleetProblem, attempt: Routing) -> FleetError:
    faults, remedies = [], ["give the search longer (--time-limit, or the setting fleet.iterations)"]
    for route, vehicle in zip(attempt, problem.vehicles, strict=True):
        if not vehicle.carries(load := problem.demands[route].sum()):
            faults.append(f"loads vehicle {vehicle.name} with {load:,.10g} of {vehicle.capacity:,.10g}")
            remedies.append(_MORE_ROOM)
        for stop in problem.timing.late_stops(route, vehicle) if problem.timing else ():
            late = f"is late at stop {day.places.ids[stop]}"
            faults.append(late if stop else f"brings vehicle {vehicle.name} back after its shift")
            remedies.append("add a vehicle, or widen the windows or shifts")
    if routes_in(attempt) < problem.fewest_routes:
        faults.append(f"has work for only {routes_in(attempt)} of the {len(attempt)} vehicles")
        remedies.append("let some stay at the depot with --at-most")
    shown = ", ".join(faults[:5]) + f", and has {len(faults) - 5:,} more such faults" * (len(faults) > 5)
    return FleetError(
        f"{day}: found no plan for {len(problem.demands) - 1:,} stops and {len(attempt)} vehicles. "
        f"The last attempt {shown}. To get one, {'; or '.join(dict.fromkeys(reversed(remedies)))}"
    )
