"""Replaying a fleet's history: each day is planned from earlier ones, and compared with what was driven."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from drivelike.domain.fleet import Routing, routing_cost
from drivelike.domain.fleet_day import DrivenDay, FleetDay, FleetPlan
from drivelike.domain.settings import Settings
from drivelike.methods.fleet.fitting import fit
from drivelike.methods.fleet.planning import plan_day
from drivelike.metrics.fleet import arc_difference, route_difference


@dataclass(frozen=True, eq=False)
class Replay:
    plan: FleetPlan
    arc_difference: float
    route_difference: float
    driven_km: float


@dataclass(frozen=True)
class Overload:
    """How far the planner went past the vehicles' capacities."""

    days: int
    overloaded_days: int
    routes: int
    overloaded_routes: int
    median_percent: float
    worst_percent: float
    """Of capacity, over the overloaded routes."""


def replay(earlier: Sequence[DrivenDay], day: FleetDay, driven: Routing, settings: Settings) -> Replay:
    plan = plan_day(fit(earlier, settings), day, settings)
    differences = arc_difference(plan.routing, driven), route_difference(plan.routing, driven)
    return Replay(plan, *differences, routing_cost(day.distances.km(day.places), driven))


def overload_in(history: Sequence[DrivenDay]) -> Overload:
    by_day = [
        [
            0.0 if vehicle.carries(load) else 100 * (load / vehicle.capacity - 1)
            for vehicle, route, load in zip(driven.day.vehicles, driven.routing, driven.loads, strict=True)
            if len(route)
        ]
        for driven in history
    ]
    over = [float(percent) for day in by_day for percent in day if percent]
    counts = len(by_day), sum(map(any, by_day)), sum(map(len, by_day)), len(over)
    return Overload(*counts, float(np.median(over or [0])), max(over, default=0.0))
