"""The one function that times a route and says whether it is feasible."""

from dataclasses import dataclass

import numpy as np

from drivelike.arrays import Floats, Ints
from drivelike.problem.day import ROUNDING, Vehicle
from drivelike.problem.route import Route


@dataclass(frozen=True, eq=False)
class Schedule:
    """The arrays follow the tour, from the depot. Times are seconds on the day's clock."""

    departure: float
    arrivals: Floats
    """When the vehicle gets there, before any wait."""
    waits: Floats
    """From then until the window opens."""
    lateness: Floats
    """From the window's end until then; 0 when on time."""
    back: float
    drive_seconds: float
    """With the way home, and without waits and stops."""
    overtime: float
    """From the end of the shift until it is back; 0 when on time."""
    overloaded: bool

    @property
    def late_stops(self) -> int:
        return int(np.count_nonzero(self.lateness))

    @property
    def feasible(self) -> bool:
        return not (self.late_stops or self.overtime or self.overloaded)


def schedule(route: Route, tour: Ints, vehicle: Vehicle | None = None) -> Schedule:
    """Time a tour from the depot over some or all of the stops, on `vehicle` or else on the route's own."""
    vehicle, heads = vehicle or route.vehicle, np.append(tour[1:], 0)
    legs, (opens, closes) = route.times[tour, heads], route.windows[tour].T
    departure = vehicle.start
    if route.waits and vehicle.may_leave_later and len(tour) > 1:
        departure = max(departure, opens[1] - legs[0])
    arrivals, waits = departure + np.append(0.0, np.cumsum(legs + route.service[tour])), np.zeros(len(tour))
    if route.waits:
        waited = np.maximum.accumulate(np.maximum(opens - arrivals[:-1], 0.0))
        arrivals[1:] += waited
        waits[1:] = np.diff(waited).round(3)
    back = float(arrivals[-1])
    return Schedule(
        float(departure),
        arrivals[:-1],
        waits,
        lateness=np.maximum(arrivals[:-1] - closes, 0.0).round(3),
        back=back,
        drive_seconds=float(legs.sum()),
        overtime=round(max(back - vehicle.end, 0.0), 3) if len(tour) > 1 else 0.0,
        overloaded=not fits(route.demands[tour].sum(axis=0), vehicle.limits(route.measures)),
    )


def fits(load: Floats | float, limits: Floats | float) -> bool:
    return bool(np.all(load <= limits * (1 + ROUNDING)))
