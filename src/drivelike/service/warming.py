"""Small days that load the kernels and fill a planner's indexes, so that no client waits for that."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import msgspec
import numpy as np
from msgspec import structs

from drivelike.errors import DrivelikeError
from drivelike.model.snapshot import Snapshot
from drivelike.planner.planner import Planner
from drivelike.problem.day import Day
from drivelike.problem.history import as_one_day
from drivelike.problem.jobs import Job
from drivelike.problem.vehicles import Break, Depot, Vehicle
from drivelike.service import tasks
from drivelike.settings import RoadSettings, ServeSettings
from drivelike.solvers.compiled import CompiledSolver

_STOPS = 40
"""Enough for a route to be taken as a long one."""


def warm_up(planner: Planner, model: Snapshot) -> None:
    """Plan a little of everything. What this model cannot plan, as without coordinates, is passed over."""
    fleet = structs.replace(planner.settings.fleet, iterations=10)
    offline = structs.replace(planner.settings, roads=RoadSettings(), serve=ServeSettings(), fleet=fleet)
    planner = planner.with_settings(offline)  # It shares the indexes.
    latest, days = {past.key.depot: past for past in model.history}, list[Day]()
    for past in latest.values():
        orders = as_one_day([past])[0]
        days += past.day, replace(orders, jobs=orders.jobs[:_STOPS], vehicles=(Vehicle("A"), Vehicle("B")))
    depot = next((day.depot for day in days if np.isfinite(day.depot.place).all()), Depot(50.0, 5.0))
    places = (depot.place + np.random.default_rng(0).uniform(-0.01, 0.01, (_STOPS, 2))).tolist()
    for day in (*days, *_hard_days(depot, places)):
        with suppress(DrivelikeError):
            planner.plan(day)
    with suppress(DrivelikeError):
        _make_calls(planner, [list(map(float, depot.place)), *places])
    CompiledSolver().solve(np.ones((_STOPS, _STOPS)))


def _hard_days(depot: Depot, places: list[list[float]]) -> tuple[Day, Day]:
    """At new addresses: a route whose windows cannot all be met, and a fleet with a rule that PyVRP lacks."""
    jobs = [
        Job(f"new {number}", lat, lng, window=(0, 1200), service=200)
        for number, (lat, lng) in enumerate(places)
    ]
    route = Day(depot, [job._replace(vehicle="A") for job in jobs], [Vehicle("A")])
    return route, Day(depot, jobs, [Vehicle(name, breaks=[Break(60, (0, 600))]) for name in "AB"])


def _make_calls(planner: Planner, places: list[list[float]]) -> None:
    def call(task: Callable[[Planner, bytes], Any], **request: object) -> Any:
        return task(planner, msgspec.json.encode(request))

    jobs = [{"id": number, "location": place[::-1]} for number, place in enumerate(places)]
    call(tasks.solve, jobs=jobs[1:], vehicles=[{"id": 1, "start": jobs[0]["location"]}])
    rows = [
        {"stop_id": f"new {number}" if number else "depot", "lat": lat, "lng": lng, "window": "08:00-20:00"}
        for number, (lat, lng) in enumerate(places)
    ]
    vans = [{"vehicle": name, "shift_start": "08:00"} for name in "AB"]
    plan = call(tasks.plan, orders=rows[:-1], vehicles=vans).plan
    first = {"vehicle": plan[1]["vehicle"], "stop_id": plan[1]["stop"], "arrival": "08:10"}
    call(tasks.replan, plan=plan, add=rows[-1:], without=["B"])
    call(tasks.replan, plan=plan, done=[first], now="08:15")
