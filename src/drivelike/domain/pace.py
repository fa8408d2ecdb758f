"""Travel and service times for routes that come without them."""

from dataclasses import dataclass, field, replace

import numpy as np

from drivelike.domain.arrays import Floats, Matrix
from drivelike.domain.geography import metres_between
from drivelike.domain.route import RouteKey

SIDE_STREET_METRES = 1000.0


@dataclass(frozen=True, eq=False)
class TimedLegs:
    """The legs of one driven route that have an arrival time at both ends."""

    route: RouteKey
    metres: Floats
    seconds: Floats
    """From being free to start one stop's service to arriving at the next."""
    service: Floats
    """The part of `seconds` spent at the stop; NaN if not given."""


@dataclass(frozen=True)
class Pace:
    """How fast a van gets on.

    Speeds are as the crow flies. The defaults fit the legs driven in the Amazon routes.
    """

    metres_per_second: float = 3.0
    """Over a leg's first `SIDE_STREET_METRES`."""
    far_metres_per_second: float = 10.0
    """Over the rest."""
    service_seconds: float = 0.0
    """At a stop that has no service time."""
    parking_seconds: float = 0.0
    """At any stop, on top of its service time."""
    depots: dict[str, "Pace"] = field(default_factory=dict)
    """For those with enough timings of their own."""
    timings: tuple[TimedLegs, ...] = field(default=(), compare=False, repr=False)
    """What this was learned from, so that an update can learn it again."""

    def at(self, depot: str) -> "Pace":
        return self.depots.get(depot) or replace(self, depots={}, timings=())

    def travel_times(self, coordinates: Floats) -> Matrix:
        return self.seconds_for(metres_between(coordinates))

    def seconds_for(self, metres: Floats) -> Floats:
        near = np.minimum(metres, SIDE_STREET_METRES)
        return near / self.metres_per_second + (metres - near) / self.far_metres_per_second
