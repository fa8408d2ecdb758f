"""What stands in the way of a stop or a route, in words, and what would lift it."""

from collections.abc import Iterator, Sequence
from math import ceil
from typing import NamedTuple

import numpy as np

from drivelike.arrays import Floats, Ints
from drivelike.problem.route import Route
from drivelike.problem.routing import FleetProblem, Routing
from drivelike.problem.schedule import Schedule, fits, loads_aboard, schedule
from drivelike.problem.vehicles import Vehicle
from drivelike.solvers.reinsertion import Reinsertion


class Obstacle(NamedTuple):
    fault: str
    """It goes on from the vehicle, as in 'carries 5 of 4'."""
    remedy: str


def obstacles(route: Route, tour: Ints, vehicle: Vehicle, timing: Schedule) -> Iterator[Obstacle]:
    """Each rule that this tour breaks, but for its windows and its capacity."""
    if minutes := ceil(timing.overtime / 60):
        yield Obstacle(
            f"is back {minutes} minutes after its shift ends or the depot closes",
            "keep the depot open longer" if vehicle.end == route.depot_hours[1] else "lengthen the shift",
        )
    for rule in timing.broken:
        if rule == "shipment":
            yield Obstacle("has a dropoff without its pickup before it", "keep the two on one trip")
        elif rule == "break":
            yield Obstacle("misses its break", "widen the break's window")
        else:
            amount, limit, name = {
                "stops": (np.count_nonzero(tour), vehicle.max_stops, "max_stops"),
                "trips": (np.count_nonzero(tour == 0), vehicle.trips, "trips"),
                "hours": (ceil((timing.back - timing.departure) / 36) / 100, vehicle.max_hours, "max_hours"),
                "km": (ceil(route.leg_km(tour, vehicle).sum() * 10) / 10, vehicle.max_km, "max_km"),
                "driving": (
                    ceil(timing.drive_seconds / 36) / 100,
                    vehicle.max_drive_hours,
                    "max_drive_hours",
                ),
            }[rule]
            unit = "hours of driving" if rule == "driving" else rule
            yield Obstacle(
                f"has {amount:,.10g} {unit} of at most {round(limit, 2):,.10g}", f"raise its {name}"
            )


def overloads(load: Floats, vehicle: Vehicle, measures: Sequence[str]) -> list[str]:
    """A phrase such as 'carries 5 of 4' for each measure in which the load is too much."""
    amounts = zip(load, vehicle.limits(measures), measures, strict=True)
    over = [(own, limit, name and f" in {name}") for own, limit, name in amounts if not fits(own, limit)]
    return [f"carries {own:,.10g} of {limit:,.10g}{unit}" for own, limit, unit in over]


def why_unassigned(problem: FleetProblem, routing: Routing) -> dict[int, str]:
    """For each stop that is on no route: the nearest miss, and what would make it a hit."""
    if not len(missing := problem.missing(routing)):
        return {}
    search, is_allowed = Reinsertion(problem, problem.route.times), problem.allowed.sum(axis=0) > 0
    reasons = {stop: _no_vehicle(problem, stop) for stop in missing[~is_allowed[missing]].tolist()}
    stops = missing[is_allowed[missing]].tolist()
    idle = tuple(own[: problem.driven.get(number, 0)] for number, own in enumerate(routing))
    for stop, alone, beside in zip(
        stops, search.closest(idle, stops), search.closest(routing, stops), strict=True
    ):
        is_hopeless = not (problem.suits(alone[1], alone[0]) or alone[0] in problem.driven)
        number, trial = alone if is_hopeless else beside
        faults, remedies = zip(*_in_the_way(problem, number, trial, stop), strict=True)
        where = (
            f"{'even alone' if is_hopeless else 'at best'}, with it vehicle {problem.vehicles[number].name}"
        )
        remedy = " and ".join(dict.fromkeys(remedies)) + ", or add a vehicle" * (not is_hopeless)
        reasons[stop] = f"does not fit: {where} {' and '.join(faults)}; {remedy}"
    return reasons


def shortfalls(problem: FleetProblem) -> list[str]:
    """For each measure in which the loads from the depot are more than all vehicles can take."""
    amounts = zip(problem.route.measures, problem.route.from_depot(), problem.room(), strict=True)
    return [
        f"the stops need {need:,.10g}{name and f' in {name}'} and the vehicles carry {room:,.10g}, "
        f"which is {need - room:,.10g} short"
        for name, need, room in amounts
        if not fits(need, room)
    ]


def _no_vehicle(problem: FleetProblem, stop: int) -> str:
    rules, vehicles = problem.route.stop_rules, problem.vehicles
    ends = {stop, int(rules.partners[stop])}
    needed = frozenset[str]().union(*(rules.skills[end] for end in ends))
    locked = sorted({vehicles[problem.locks[end]].name for end in ends if end in problem.locks})
    if len(locked) > 1:
        return f"is of a shipment whose stops require different vehicles, {' and '.join(locked)}; choose one"
    lacks = (needed.difference(own.skills) for own in vehicles if not locked or own.name in locked)
    skills, lacking = (", ".join(sorted(own)) for own in (needed, min(lacks, key=len)))
    if locked:
        return f"requires vehicle {locked[0]}, which lacks the skills {lacking}; add those, or choose another"
    them = "them all" if len(needed) > 1 else "them"
    return f"needs the skills {skills}, and no vehicle of its depot has {them}; give one {lacking}"


def _in_the_way(problem: FleetProblem, number: int, stops: Ints, stop: int) -> list[Obstacle]:
    route, vehicle, tour = problem.route, problem.vehicles[number], np.append(0, stops)
    timing, found = schedule(route, tour, vehicle), []
    for fault in overloads(loads_aboard(route, tour).max(axis=0), vehicle, route.measures):
        is_alone = not fits(route.demands[stop], vehicle.limits(route.measures))
        has_trips = np.count_nonzero(tour == 0) < vehicle.trips
        more = (
            "split the order"
            if is_alone
            else "make time for a reload"
            if has_trips
            else "allow it another trip"
        )
        found.append(Obstacle(fault, f"{more} or allow an overload (fleet.overload_percent)"))
    if late := timing.late_stops:
        step = int(timing.lateness.argmax())
        where = (
            "here" if tour[step] == stop else f"at {route.stops[tour[step]] if tour[step] else 'the depot'}"
        )
        rested = " after its break" * any(rest.step < step for rest in timing.rests)
        others = f", and at {late - 1} more" * (late > 1)
        fault = f"is {ceil(timing.lateness[step] / 60)} minutes late {where}{others}{rested}"
        found.append(Obstacle(fault, "widen those windows" if others else "widen that window"))
    found += obstacles(route, tour, vehicle, timing)
    if not (found or problem.has_goods(stops, number)):
        is_spent = np.count_nonzero(tour == 0) >= vehicle.trips
        remedy = "allow it another trip" if is_spent else "make time for a reload"
        found.append(Obstacle("has left the depot without its goods", remedy))
    if not route.keeps_pins(stops):
        found.append(Obstacle("has two stops pinned to one end", "lift a pin"))
    return found or [
        Obstacle("would do, but the search ran out of time", "give the search longer (fleet.time_limit)")
    ]
