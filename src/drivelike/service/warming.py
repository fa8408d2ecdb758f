"""Small days that load the kernels and fill a planner's indexes, so that no client waits for that."""

from contextlib import suppress
from copy import copy
from dataclasses import replace

from msgspec import structs

from drivelike.errors import DrivelikeError
from drivelike.model.snapshot import Snapshot
from drivelike.planner.planner import Planner
from drivelike.problem.history import as_one_day
from drivelike.problem.vehicles import Vehicle
from drivelike.settings import RoadSettings

_STOPS = 12


def warm_up(planner: Planner, model: Snapshot) -> None:
    planner = copy(planner)  # It shares the indexes, and asks no routing server.
    fleet = structs.replace(planner.settings.fleet, iterations=10)
    planner.settings = structs.replace(planner.settings, roads=RoadSettings(), fleet=fleet)
    for past in {past.key.depot: past for past in model.history}.values():
        orders = as_one_day([past])[0]
        too_few = (Vehicle("1", max_stops=_STOPS // 3), Vehicle("2", max_stops=_STOPS // 3))
        for day in (past.day, replace(orders, jobs=orders.jobs[:_STOPS], vehicles=too_few)):
            with suppress(DrivelikeError):  # Such as for a history without coordinates.
                planner.plan(day)
