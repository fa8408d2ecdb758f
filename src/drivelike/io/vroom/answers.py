"""A day's plan as VROOM's answer."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, pairwise
from math import floor, inf
from typing import Any

import numpy as np

from drivelike.io.vroom import schema
from drivelike.io.vroom.days import Posed
from drivelike.io.vroom.request import Request, Visit, ends_of
from drivelike.io.vroom.schema import Answer, Location, Route, Step, Summary, Unassigned
from drivelike.io.vroom.timing import Event, moments
from drivelike.problem.jobs import merged
from drivelike.problem.plan import DayPlan, Plan
from drivelike.problem.schedule import breaks_before


def answer_of(posed: Posed, plan: DayPlan) -> Answer:
    """The plan keeps every rule, and has a time for each of its stops."""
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
    duration, distance = steps[-1].duration, steps[-1].distance
    if (profile := request.profiles.get(vehicle.profile)) and profile.costs is not None:
        cost = int(sum(profile.costs[a[1], b[1]] for a, b in pairwise(filter(None, places)) if a[1] != b[1]))
    else:
        cost = floor(
            vehicle.costs.per_hour * duration / 3600 + vehicle.costs.per_km * (distance or 0) / 1000 + 0.5
        )
    return Route(
        vehicle=vehicle.id,
        description=vehicle.description or None,
        cost=vehicle.costs.fixed + cost,
        duration=duration,
        distance=distance,
        **_sums(steps, "setup", "service", "waiting_time"),
        priority=sum(own.order.priority or 0 for own in visits),
        **_loads(request, visits),
        steps=steps,
        geometry=_polyline([own.location for own in places if own.location])
        if request.problem.options.g
        else None,
        violations=[],
    )


def _steps(request: Request, vehicle: schema.Vehicle, plan: Plan, visits: Sequence[Visit]) -> list[Step]:
    """An open start or end is at the first or the last task's place, as VROOM has it."""
    start, end = ends_of(vehicle)
    legs, calls = plan.schedule.legs.tolist(), list(_calls(vehicle, plan, visits))
    metres = (1000 * np.append(plan.running_km, plan.km)).tolist()
    load = _total(request, (own.delivery for own in visits if own.type == "job"))
    events, said = list[Event](), [{"type": "start", **(start or visits[0].place)._asdict(), "load": load}]
    for leg, call in calls:
        if isinstance(call, Visit):
            setup, task = call.task.setup * (legs[leg] > 0), call.task
            load = load and [a - b + c for a, b, c in zip(load, call.delivery, call.pickup, strict=True)]
            events.append(Event(legs[leg], setup + task.service, merged(task.time_windows)))
            own = {"type": call.type, "job": task.id, **_naming(task), **call.place._asdict()}
            said.append(own | {"setup": setup, "service": task.service, "load": load})
        elif call:
            events.append(Event(0.0, call.service, merged(call.time_windows), is_break=True))
            said.append({"type": "break", **_naming(call), "service": call.service, "load": load})
        else:
            events.append(Event(legs[leg], 0.0, [(-inf, inf)]))
            said.append({"type": "end", **(end or visits[-1].place)._asdict(), "load": load})
    times = moments(events, vehicle.time_window[0])
    driven, reached = list(accumulate(own.driven for own in times)), [0.0, *accumulate(legs)]
    steps, duration, left = [], 0, _whole(times[0].arrival)
    for own, (leg, call), moment, so_far in zip(said, [(-1, None), *calls], times, driven, strict=True):
        is_break, arrival = isinstance(call, schema.Break), _whole(moment.arrival)
        way = (
            np.interp(so_far, reached[leg : leg + 2], metres[leg : leg + 2]) if is_break else metres[leg + 1]
        )
        duration += arrival - left
        timing: dict[str, Any] = {
            "arrival": arrival,
            "duration": duration,
            "waiting_time": _whole(moment.begins) - arrival,
        }
        distance = round(way) if request.has_distances else None
        steps.append(
            step := Step(**{"setup": 0, "service": 0, **own, **timing}, distance=distance, violations=[])
        )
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
