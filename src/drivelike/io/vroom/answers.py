"""A day's plan as VROOM's answer."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, pairwise
from math import floor, inf
from typing import Any

import numpy as np

from drivelike.io.vroom import schema
from drivelike.io.vroom.days import Posed
from drivelike.io.vroom.request import Place, Request, Visit, ends_of
from drivelike.io.vroom.schema import Answer, Location, Route, Step, Summary, Unassigned
from drivelike.io.vroom.timing import Event, step_times
from drivelike.problem.jobs import merged
from drivelike.problem.plan import DayPlan, Plan
from drivelike.problem.schedule import breaks_before


def answer_of(posed: Posed, plan: DayPlan) -> Answer:
    """VROOM's answer for a plan that keeps every rule, and has a time for each of its stops."""
    request, routes = posed.request, {own.vehicle.name: own for own in plan.routes}
    vehicles = zip(request.problem.vehicles, posed.day.vehicles, strict=True)
    driven = [_route(posed, given, routes[own.name]) for given, own in vehicles if own.name in routes]
    left = [(request.visits[own.job], own.reason) for own in plan.unassigned]
    unassigned = [
        Unassigned(type=visit.type, **_naming(visit.task), **visit.place._asdict(), reason=reason)
        for visit, reason in left
    ]
    summary = Summary(
        routes=len(driven),
        unassigned=len(left),
        **_sums(driven, "cost", "duration", "setup", "service", "waiting_time", "priority"),
        distance=sum(own.distance or 0 for own in driven) if request.has_distances else None,
        **_loads(request, driven),
        violations=[],
    )
    return Answer(code=0, summary=summary, unassigned=unassigned, routes=driven)


def _naming(own: schema.Task | schema.Break) -> dict[str, Any]:
    return {"id": own.id, "description": own.description or None}


def _total(request: Request, amounts: Iterable[Sequence[int]]) -> list[int] | None:
    return list(map(sum, zip(request.nothing, *amounts, strict=True))) or None


def _sums(parts: Sequence[Route] | Sequence[Step], *names: str) -> dict[str, Any]:
    return {name: sum(getattr(own, name) for own in parts) for name in names}


def _loads(request: Request, parts: Sequence[Route] | Sequence[Visit]) -> dict[str, Any]:
    delivery = _total(request, (own.delivery or () for own in parts))
    pickup = _total(request, (own.pickup or () for own in parts))
    return {"amount": delivery, "delivery": delivery, "pickup": pickup}


def _whole(seconds: float) -> int:
    """VROOM counts hundredths of a second, and drops them."""
    return floor(seconds + 1e-3)


def _route(posed: Posed, vehicle: schema.Vehicle, plan: Plan) -> Route:
    request, (start, end) = posed.request, ends_of(vehicle)
    visits = [request.visits[job] for job in plan.jobs[1:]]
    places = [start, *(own.place for own in visits), end]
    steps = _steps(request, vehicle, plan, visits)
    locations = [own.location for own in places if own.location]
    return Route(
        vehicle=vehicle.id,
        description=vehicle.description or None,
        cost=_cost(request, vehicle, places, steps[-1]),
        duration=steps[-1].duration,
        distance=steps[-1].distance,
        **_sums(steps, "setup", "service", "waiting_time"),
        priority=sum(own.order.priority or 0 for own in visits),
        **_loads(request, visits),
        steps=steps,
        geometry=_polyline(locations) if request.problem.options.g else None,
        violations=[],
    )


def _cost(request: Request, vehicle: schema.Vehicle, places: Sequence[Place], end: Step) -> int:
    """By the profile's matrix of costs, or else by the vehicle's rates."""
    rates, profile = vehicle.costs, request.profiles.get(vehicle.profile)
    if profile and profile.costs is not None:
        indices = [own.location_index for own in places if own]
        return rates.fixed + int(sum(profile.costs[a, b] for a, b in pairwise(indices) if a != b))
    driving = rates.per_hour * end.duration / 3600 + rates.per_km * (end.distance or 0) / 1000
    return rates.fixed + floor(driving + 0.5)


def _steps(request: Request, vehicle: schema.Vehicle, plan: Plan, visits: Sequence[Visit]) -> list[Step]:
    """A route's steps. An open start or end is at the first or the last task's place, as VROOM has it."""
    start, end = ends_of(vehicle)
    legs, calls = plan.schedule.legs.tolist(), list(_calls(vehicle, plan, visits))
    load = _total(request, (own.delivery for own in visits if own.type == "job"))
    events: list[Event] = []
    untimed = [{"type": "start", **(start or visits[0].place)._asdict(), "load": load}]
    for leg, call in calls:
        if isinstance(call, Visit):
            task, setup = call.task, call.task.setup if legs[leg] > 0 else 0
            load = load and [a - b + c for a, b, c in zip(load, call.delivery, call.pickup, strict=True)]
            events.append(Event(legs[leg], setup + task.service, merged(task.time_windows)))
            keys = {"type": call.type, "job": task.id, **_naming(task), **call.place._asdict()}
            untimed.append(keys | {"setup": setup, "service": task.service, "load": load})
        elif call:
            events.append(Event(0.0, call.service, merged(call.time_windows), is_break=True))
            untimed.append({"type": "break", **_naming(call), "service": call.service, "load": load})
        else:
            events.append(Event(legs[leg], 0.0, [(-inf, inf)]))
            untimed.append({"type": "end", **(end or visits[-1].place)._asdict(), "load": load})

    times = step_times(events, vehicle.time_window[0])
    metres = (1000 * np.append(plan.running_km, plan.km)).tolist()
    reached = [0.0, *accumulate(legs)]
    steps, duration, driven, left = [], 0, 0.0, _whole(times[0].arrival)
    for keys, (leg, call), time in zip(untimed, [(-1, None), *calls], times, strict=True):
        arrival, way = _whole(time.arrival), metres[leg + 1]
        duration += arrival - left
        driven += time.driven
        if isinstance(call, schema.Break):  # It may lie part of the way along its leg.
            way = np.interp(driven, reached[leg : leg + 2], metres[leg : leg + 2])
        given: dict[str, Any] = {"setup": 0, "service": 0, **keys}
        step = Step(
            **given,
            arrival=arrival,
            duration=duration,
            waiting_time=_whole(time.begins) - arrival,
            distance=round(way) if request.has_distances else None,
            violations=[],
        )
        steps.append(step)
        left = arrival + step.waiting_time + step.setup + step.service
    return steps


def _calls(
    vehicle: schema.Vehicle, plan: Plan, visits: Sequence[Visit]
) -> Iterator[tuple[int, Visit | schema.Break | None]]:
    """The steps after the start, each with the leg that it lies on or ends. None is the end."""
    before = breaks_before(plan.vehicle, plan.schedule.departure)[0]
    legs = [0] * before + [own.step for own in plan.schedule.rests]
    legs += [len(visits)] * (len(vehicle.breaks) - len(legs))
    for leg, visit in enumerate([*visits, None]):
        yield from ((leg, rest) for own, rest in zip(legs, vehicle.breaks, strict=True) if own == leg)
        yield leg, visit


def _polyline(locations: Sequence[Location]) -> str:
    """Google's encoding, to five decimals."""
    points, codes = np.rint(1e5 * np.array(locations)[:, ::-1]).astype(np.int64), []
    for change in np.diff(points, axis=0, prepend=0).ravel().tolist():
        rest = ~(change << 1) if change < 0 else change << 1
        while rest >= 32:
            codes.append(32 | rest & 31)
            rest >>= 5
        codes.append(rest)
    return "".join(chr(63 + code) for code in codes)
