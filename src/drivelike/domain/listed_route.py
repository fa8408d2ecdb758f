"""A route as a table lists it, before it has travel times."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from drivelike.domain.arrays import Floats, Matrix
from drivelike.domain.pace import Pace
from drivelike.domain.route import Route, RouteKey


@dataclass(frozen=True, eq=False)
class ListedRoute:
    """The fields are those of `Route`, but `service` is NaN where the table gives none."""

    key: RouteKey
    stops: tuple[str, ...]
    coordinates: Floats
    zones: tuple[str | None, ...]
    windows: Floats
    service: Floats
    departure: float
    """Seconds since the start of its day; NaN if unknown."""
    first: str | None
    last: str | None
    set_aside: Mapping[str, str]
    faults: tuple[str, ...]

    def with_fault(self, fault: str) -> "ListedRoute":
        return replace(self, faults=(*self.faults, fault))

    def timed(self, times: Matrix, pace: Pace) -> Route:
        service = np.where(np.isnan(self.service), pace.service_seconds, self.service) + pace.parking_seconds
        service[0] = 0.0
        return Route(
            self.key,
            self.stops,
            self.coordinates,
            self.zones,
            times,
            self.windows,
            service,
            waits=True,
            first=self.first,
            last=self.last,
            set_aside=self.set_aside,
            faults=self.faults,
        ).sound()
