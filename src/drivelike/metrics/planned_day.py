"""A fleet's plan against another routing of its day, which may number its places otherwise."""

import numpy as np

from drivelike.domain.fleet import Routing
from drivelike.domain.fleet_places import Places, gather
from drivelike.domain.planned_day import PlannedDay
from drivelike.metrics.fleet import arc_difference, route_difference


def differences(plan: PlannedDay, places: Places, routing: Routing) -> tuple[float, float]:
    """Arc and route difference. Planned stops that `places` lacks, such as cancelled ones, do not count."""
    _, (_, numbers) = gather([plan.places, places])
    ours = tuple(route[np.isin(route, numbers)] for route in plan.routing)
    theirs = tuple(numbers[route] for route in routing)
    return arc_difference(ours, theirs), route_difference(ours, theirs)
