"""The 201 days of Mandi, Canoy, Bucarey and Guns (CP 2021), as a fleet's history, and their scoring."""

import datetime
import json
from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from common import SHARED
from msgspec import structs

from drivelike.fitting.models import fit_model
from drivelike.parallel.pool import Pool
from drivelike.planner.planner import Planner
from drivelike.problem.day import Day
from drivelike.problem.history import History, PastRoute
from drivelike.problem.jobs import Job, Jobs
from drivelike.problem.routing import Routing, arc_difference, route_difference
from drivelike.problem.vehicles import Depot, Vehicle
from drivelike.travel.matrix import TravelMatrix

WEEK = (0, 2, 3, 4, 1, 6, 5)
"""The order in which the data's weekday labels come round."""


@dataclass(frozen=True)
class Record:
    number: int
    test: bool
    day: Day
    driven: list[PastRoute]
    """What later days learn from. Its routes cover every arc, so they may outnumber the day's vehicles."""
    reading: Routing
    """The routes as the authors read them, against which plans are scored."""


def carriable(day):
    return day.jobs.demands.sum() <= sum(vehicle.capacity for vehicle in day.vehicles)


def replay(records, settings, record):
    """Arc difference, route difference and kilometres of a plan that is made from earlier records alone."""
    day, history = (
        record.day,
        [route for past in records if past.day.date < record.day.date for route in past.driven],
    )
    model = fit_model(History(history, day.travel), structs.replace(settings, jobs=1), Pool(settings))
    plan = Planner(model, settings).plan(day)
    routing = tuple(route.jobs[1:] + 1 for route in plan.routes)
    allowance = 1 + settings.fleet.overload_percent / 100
    assert sorted(np.concatenate(routing)) == list(range(1, len(day.jobs) + 1)), "every stop once"
    assert len(routing) == len(day.vehicles), "every vehicle goes out"
    for stops, vehicle in zip(routing, day.vehicles, strict=True):
        assert day.jobs.demands[stops - 1].sum() <= vehicle.capacity * allowance, "no overload"
    return *(100 * metric(routing, record.reading) for metric in (arc_difference, route_difference)), plan.km


def load(backwards=False):
    data = json.loads((SHARED / "data" / "canoy" / "canoy.json").read_text())
    table = TravelMatrix([_id(stop) for stop in range(len(data["distance_km"]))], km=data["distance_km"])
    days, week = (data["days"][::-1], WEEK[::-1]) if backwards else (data["days"], WEEK)
    date, records = datetime.date(2000, 1, 2), []
    for day in days:
        date += datetime.timedelta((week.index(day["weekday"]) - date.weekday() - 1) % 7 + 1)
        records.append(_record(day, date, table))
    return records


def _record(day, date, table):
    # Sorted, so that nothing of the driven order reaches a plan, and "lowest-numbered" keeps its meaning.
    stops, demands = zip(*sorted(zip(day["stops"], day["demands"], strict=True)), strict=True)
    successors = defaultdict(list)
    for tail, head in sorted(day["arcs"]):
        successors[stops.index(tail)].append(stops.index(head))
    reading = [_follow(successors, [0, first]) for first in successors[0]]
    routes = _with_forks(successors, reading)
    jobs = Jobs.of(Job(_id(stop), demand=demand) for stop, demand in zip(stops[1:], demands[1:], strict=True))

    def work(jobs, numbers):
        vehicles = [Vehicle(f"{date} {k:02}", day["capacity"]) for k in numbers]
        return Day(Depot(id=_id(0)), jobs, vehicles, date, table)

    driven, unloaded = [], jobs.demands.copy()
    for number, route in enumerate(_routing(routes)):
        visited = list(dict.fromkeys(route.tolist()))
        visits = np.array([visited.index(stop) for stop in route])
        stops = np.array(visited) - 1
        own, unloaded[stops] = (
            replace(jobs[stops], demands=unloaded[stops]),
            0,
        )  # A second visit brings nothing.
        driven.append(PastRoute(work(own, [number]), visits, np.full(len(visited), np.nan)))
    return Record(day["day"], day["test"], work(jobs, range(day["vehicles"])), driven, _routing(reading))


def _id(stop):
    return f"{stop:03}"


def _follow(successors, path):
    """Back to the depot by the lowest-numbered successor. Never taking an arc twice ends day 88's loop."""
    while path[-1]:
        path = [*path, next((s for s in successors[path[-1]] if (path[-1], s) not in pairwise(path)), 0)]
    return path


def _with_forks(successors, paths):
    """One more route for each arc that the reading leaves out, by the shortest known way to it."""
    covered = {arc for path in paths for arc in pairwise(path)}
    forks = [
        [*path[: k + 1], head]
        for path in paths
        for k in range(1, len(path) - 1)
        for head in successors[path[k]]
        if (path[k], head) not in covered
    ]
    return _with_forks(successors, [*paths, _follow(successors, min(forks, key=len))]) if forks else paths


def _routing(paths):
    return tuple(np.array(path[1:-1]) for path in paths)
