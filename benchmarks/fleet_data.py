"""The 201 days of Mandi, Canoy, Bucarey and Guns (CP 2021), as a fleet's history, and their scoring."""

import datetime
import json
from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from common import SHARED

from drivelike.domain.fleet import Routing, Vehicle
from drivelike.domain.fleet_day import DrivenDay, FleetDay
from drivelike.domain.fleet_places import DistanceTable, Places
from drivelike.methods.fleet.fitting import fit
from drivelike.methods.fleet.planning import plan_day
from drivelike.metrics.fleet import arc_difference, route_difference

WEEK = (0, 2, 3, 4, 1, 6, 5)
"""The order in which the data's weekday labels come round."""


@dataclass(frozen=True)
class Record:
    number: int
    test: bool
    day: FleetDay
    driven: DrivenDay
    """What later days learn from. Its routes cover every arc, so they may outnumber the day's vehicles."""
    reading: Routing
    """The routes as the authors read them, against which plans are scored."""


def carriable(day):
    return day.total_demand <= sum(vehicle.capacity for vehicle in day.vehicles)


def replay(records, settings, record):
    """Arc difference, route difference and kilometres of a plan that is made from earlier records alone."""
    day = record.day
    plan = plan_day(
        fit([past.driven for past in records if past.day.date < day.date], settings), day, settings
    )
    allowance = 1 + settings.fleet.overload_percent / 100
    assert sorted(np.concatenate(plan.routing)) == list(range(1, len(day.places))), "every stop once"
    for route, vehicle in zip(plan.routing, day.vehicles, strict=True):
        assert len(route), "every vehicle goes out"
        assert day.demands[route].sum() <= vehicle.capacity * allowance, "no overload"
    differences = (
        100 * metric(plan.routing, record.reading) for metric in (arc_difference, route_difference)
    )
    return *differences, plan.km


def load(backwards=False):
    data = json.loads((SHARED / "data" / "canoy" / "canoy.json").read_text())
    km = np.pad(np.array(data["distance_km"]), (0, 1), constant_values=np.nan)
    table = DistanceTable({str(stop): stop for stop in range(len(km) - 1)}, km)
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
    places = Places(tuple(map(str, stops)), np.full((len(stops), 2), np.nan))

    def work(vehicle_count):
        vehicles = tuple(Vehicle(f"{date} {k}", day["capacity"]) for k in range(vehicle_count))
        return FleetDay(date, places, np.array(demands, dtype=float), vehicles, table)

    driven = DrivenDay(work(len(routes)), _routing(routes))
    return Record(day["day"], day["test"], work(day["vehicles"]), driven, _routing(reading))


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
