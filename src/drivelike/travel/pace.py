"""How fast vehicles get on, and how long they stay at each door."""

from dataclasses import dataclass, field, replace

import numpy as np

from drivelike.arrays import Floats
from drivelike.problem.day import RouteKey
from drivelike.problem.history import name_key
from drivelike.problem.jobs import Jobs

SIDE_STREET_METRES, HIGHWAY_METRES = 1000.0, 10_000.0


@dataclass(frozen=True, eq=False)
class TimedLegs:
    """The legs of a route from a model of format 1, which kept these in place of its arrival times."""

    route: RouteKey
    metres: Floats
    seconds: Floats
    service: Floats


@dataclass(frozen=True)
class Pace:
    """How fast a van gets on.

    Speeds are as the crow flies. The defaults fit the legs driven in the Amazon routes.
    """

    metres_per_second: float = 3.0
    """Over a leg's first `SIDE_STREET_METRES`."""
    far_metres_per_second: float = 10.0
    """From there on."""
    service_seconds: float = 0.0
    """At a stop that has no service time."""
    parking_seconds: float = 0.0
    """At any stop, on top of its service time."""
    highway_metres_per_second: float | None = None
    """Beyond a leg's first `HIGHWAY_METRES`, where that is faster still."""
    time_factor: float = 1.0
    """What drivers take, over what the matrix or the server says."""
    stays: dict[str, float] = field(default_factory=dict, repr=False)
    """Customers' own `service_seconds`, by the `name_key` of an id or else by `door_keys`."""
    depots: dict[str, Pace] = field(default_factory=dict)
    """For those whose routes had arrival times."""
    timings: tuple[TimedLegs, ...] = field(default=(), compare=False, repr=False)

    def at(self, depot: str) -> Pace:
        return self.depots.get(depot) or replace(self, depots={}, timings=())

    def seconds_for(self, metres: Floats) -> Floats:
        near, far = np.minimum(metres, SIDE_STREET_METRES), self.far_metres_per_second
        seconds: Floats = near / self.metres_per_second + (metres - near) / far
        if highway := self.highway_metres_per_second:
            seconds -= np.maximum(metres - HIGHWAY_METRES, 0.0) * (1 / far - 1 / highway)
        return seconds

    def service_at(self, jobs: Jobs) -> Floats | float:
        """The seconds at each job, for those that have no service time of their own."""
        if not (stays := self.stays):
            return self.service_seconds
        by_door = (stays.get(door, self.service_seconds) for door in door_keys(jobs.coordinates))
        return np.array(list(map(stays.get, map(name_key, jobs.ids), by_door, strict=True)), float)


def door_keys(coordinates: Floats) -> list[str]:
    """A key for each place, the same within about ten metres. Its space tells it from any `name_key`."""
    return list(map("{:.4f} {:.4f}".format, *coordinates.T.tolist(), strict=True))
