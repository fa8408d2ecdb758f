"""Small days that load the kernels and fill a planner's indexes, so that no client waits for that."""

from contextlib import suppress
from copy import copy
from dataclasses import replace
from typing import Any

import msgspec
from msgspec import structs

from drivelike.errors import DrivelikeError
from drivelike.model.snapshot import Snapshot
from drivelike.planner.planner import Planner
from drivelike.problem.day import Day
from drivelike.problem.history import as_one_day
from drivelike.problem.vehicles import Vehicle
from drivelike.service import tasks
from drivelike.settings import RoadSettings, ServeSettings

_STOPS = 12


def warm_up(planner: Planner, model: Snapshot) -> None:
    """With each depot's latest route. An error, as for a history without coordinates, only ends it early."""
    planner = copy(planner)  # It shares the indexes, and asks no routing server.
    fleet = structs.replace(planner.settings.fleet, iterations=10)
    planner.settings = structs.replace(
        planner.settings, roads=RoadSettings(), serve=ServeSettings(), fleet=fleet
    )
    for past in {past.key.depot: past for past in model.history}.values():
        with suppress(DrivelikeError):
            planner.plan(past.day)
            orders = as_one_day([past])[0]
            too_few = (Vehicle("1", max_stops=_STOPS // 3), Vehicle("2", max_stops=_STOPS // 3))
            planner.plan(replace(orders, jobs=orders.jobs[:_STOPS], vehicles=too_few))
    if model.history:
        with suppress(DrivelikeError):
            _make_calls(planner, model.history[-1].day)


def _make_calls(planner: Planner, day: Day) -> None:
    def call(task: Any, **request: object) -> Any:
        return task(planner, msgspec.json.encode(request))

    places = [tuple(map(float, day.depot.place)), *day.jobs.coordinates[:_STOPS].tolist()]
    rows = [
        {"stop_id": f"stop {number}" if number else "depot", "lat": lat, "lng": lng, "window": "08:00-20:00"}
        for number, (lat, lng) in enumerate(places)
    ]
    vans = [{"vehicle": name, "shift_start": "08:00"} for name in "AB"]
    call(tasks.plan, orders=rows, vehicles=vans)
    jobs = [{"id": number, "location": place[::-1]} for number, place in enumerate(places)]
    call(tasks.solve, jobs=jobs[1:], vehicles=[{"id": 1, "start": jobs[0]["location"]}])
