"""One day's work for a fleet: to be planned, as it was driven, and as planned. Index 0 is the depot."""

import datetime
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from drivelike.domain.arrays import Floats
from drivelike.domain.errors import InputError
from drivelike.domain.fleet import Routing, Vehicle
from drivelike.domain.fleet_places import CrowFlies, Distances, Places

MAX_STOPS = 10_000
MAX_VEHICLES = 1_000


class FleetError(InputError):
    """The fleet cannot do one day's work. Other days may be fine."""


@dataclass(frozen=True)
class SetAside:
    """A stop that cannot be ordered, though its load must still be carried."""

    demand: float
    reason: str


@dataclass(frozen=True, eq=False)
class FleetDay:
    date: datetime.date | None
    places: Places
    demands: Floats
    vehicles: tuple[Vehicle, ...]
    distances: Distances = field(default_factory=CrowFlies)
    windows: Floats | None = None
    """(opens, closes) rows in seconds after midnight, from 0 to infinity at a stop without a window."""
    service: Floats | None = None
    """Seconds spent at each stop."""
    set_aside: Mapping[str, SetAside] = field(default_factory=dict)
    """These are in no other field."""

    def __str__(self) -> str:
        return str(self.date or "the day")

    @property
    def total_demand(self) -> float:
        return float(self.demands.sum()) + sum(stop.demand for stop in self.set_aside.values())


@dataclass(frozen=True, eq=False)
class DrivenDay:
    day: FleetDay
    routing: Routing
    """It may visit a stop more than once, and overload a vehicle."""

    @property
    def loads(self) -> Floats:
        """Each vehicle's. The visits to a stop share its demand equally."""
        visits = np.bincount(np.concatenate(self.routing), minlength=len(self.day.demands))
        return np.array([(self.day.demands[route] / visits[route]).sum() for route in self.routing])


@dataclass(frozen=True, eq=False)
class FleetPlan:
    day: FleetDay
    routing: Routing
    legs_km: tuple[Floats, ...]
    """For each vehicle, the way to each stop and then back."""
    schedules: tuple[Floats, ...] | None
    """For each vehicle, when it leaves, starts at each stop and is back. None if time plays no part."""
    carriers: Mapping[str, int | None]
    """For each stop that was set aside, the vehicle that has room for it, if any has."""
    notes: Mapping[int | str, str]
    """What the planner should know about a stop: by its node, or by its id if it was set aside."""

    @property
    def km(self) -> float:
        return float(sum(legs.sum() for legs in self.legs_km))
