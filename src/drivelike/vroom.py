"""Answer VROOM's problems, so that a system that calls VROOM gets its drivers' own routes."""

import datetime
from dataclasses import replace
from itertools import chain, repeat

import msgspec
import numpy as np

from drivelike.errors import RoutingError
from drivelike.io.vroom.answers import answer_of
from drivelike.io.vroom.days import Posed, pose
from drivelike.io.vroom.request import read_request
from drivelike.planner.planner import Planner
from drivelike.problem.day import MAX_DAY_STOPS, MAX_ROUTE_STOPS, MAX_VEHICLES, Day
from drivelike.problem.history import known_name, name_key
from drivelike.problem.plan import DayPlan


def answer(
    planner: Planner, problem: bytes, *, max_places: int = MAX_DAY_STOPS, max_vehicles: int = MAX_VEHICLES
) -> bytes:
    """Plan a problem in VROOM's JSON, and give the answer in it. Nothing is logged.

    Args:
        planner: Its travel times serve a problem that has no matrices.
        problem: The body of the request.
        max_places: The most tasks. A shipment is two.
        max_vehicles: The most vehicles.

    Raises:
        TooLargeError: If the problem is over a limit; VROOM's code 4.
        InputError: If it makes no sense, or has a key that is not supported; code 2.
        RoutingError: If the routing server fails; code 3.
    """
    return msgspec.json.encode(answer_of(*solve(planner, problem, max_places, max_vehicles)))


def solve(
    planner: Planner,
    problem: bytes,
    max_places: int = MAX_DAY_STOPS,
    max_vehicles: int = MAX_VEHICLES,
    date: datetime.date | None = None,
) -> tuple[Posed, DayPlan]:
    """The problem as a day, and a plan for it that keeps every rule. Unix stamps outrank `date`."""
    settings, limits = planner.settings, (min(max_places, MAX_DAY_STOPS), min(max_vehicles, MAX_VEHICLES))
    request = read_request(problem, *limits, settings.roads.profile)
    posed = pose(request, planner.directory, settings.tables.timezone, date)
    day = posed.day
    plan = _as_one_route(planner, day) or _as_usual_crew(planner, day) or planner.plan(day)
    if plan.failure:
        raise RoutingError(plan.failure)
    return posed, plan


def _as_one_route(planner: Planner, day: Day) -> DayPlan | None:
    """A lone vehicle's stops need only be ordered, which is far quicker, as long as all of them fit."""
    vehicle, *others = day.vehicles
    pays_for_more_than_time = vehicle.costs.per_km or vehicle.costs.profile
    if others or pays_for_more_than_time or len(day.jobs) > min(vehicle.max_stops, MAX_ROUTE_STOPS):
        return None
    has_rules = day.jobs.has_rules or np.isfinite(day.jobs.windows).any() or vehicle.has_rules
    if has_rules and not planner.directory.has_been_near(day.jobs.coordinates):
        return None  # Mending an order keeps close to it, which is dear, and here it is nobody's habit.
    locked = replace(day.jobs, vehicles=np.full(len(day.jobs), vehicle.name, object))
    plan = planner.plan(replace(day, jobs=locked))
    return plan if all(own.schedule.feasible and not own.notes for own in plan.routes) else None


def _as_usual_crew(planner: Planner, day: Day) -> DayPlan | None:
    """Like vehicles that history does not know stand in for the depot's latest, so that areas stay whole."""
    depot, first = known_name(planner.territories, day), day.vehicles[0]
    territories = [own for own in planner.territories if own.depot.name == depot]
    known = {name_key(name) for own in territories for name in own.names}
    if not (territories and day.vehicles[1:]) or any(
        own.driver or name_key(own.name) in known or replace(own, name=first.name) != first
        for own in day.vehicles
    ):
        return None
    drivers = chain((own.driver or own.name for own in territories[0].vehicles), repeat(""))
    crew = tuple(replace(own, driver=next(drivers)) for own in day.vehicles)
    plan = planner.plan(replace(day, vehicles=crew))
    # Who took a stop before says nothing of these vehicles.
    routes = (replace(own, vehicle=replace(own.vehicle, driver=""), reasons=()) for own in plan.routes)
    return replace(plan, routes=tuple(routes))
