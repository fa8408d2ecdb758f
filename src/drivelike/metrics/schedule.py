"""When a tour reaches each stop, and how long it drives."""

from dataclasses import dataclass

import numpy as np

from drivelike.domain.arrays import Floats, Tour
from drivelike.domain.route import Route


@dataclass(frozen=True, eq=False)
class Schedule:
    """Seconds after departure, in the tour's order."""

    arrivals: Floats
    lateness: Floats
    drive_seconds: float

    @property
    def late_stops(self) -> int:
        return int(np.count_nonzero(self.lateness))


def schedule(route: Route, tour: Tour) -> Schedule:
    """A stop is late if the van arrives after its window's end."""
    legs = route.times[tour[:-1], tour[1:]]
    opens, closes = route.windows[tour].T
    arrivals = np.concatenate(([0.0], np.cumsum(legs + route.service[tour[:-1]])))
    if route.waits:
        arrivals[1:] += np.maximum.accumulate(np.maximum(opens - arrivals, 0.0))[:-1]
    lateness = np.maximum(arrivals - closes, 0.0).round(3)
    return Schedule(arrivals, lateness, float(legs.sum() + route.times[tour[-1], tour[0]]))
