"""A table's routes as workers receive them. Loading one needs no pandas, which is slow to import."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from drivelike.domain.arrays import Floats, Matrix
from drivelike.domain.errors import RouteError
from drivelike.domain.listed_route import ListedRoute
from drivelike.domain.pace import Pace
from drivelike.domain.route import DrivenRoute, Rating, Route, RouteKey


@dataclass(frozen=True, eq=False)
class TableRoute:
    listed: ListedRoute
    pace: Pace
    roads: Callable[[Floats], Matrix] | None
    """From coordinates to travel times. Without it they are estimated."""

    @property
    def key(self) -> RouteKey:
        return self.listed.key

    def load(self) -> Route:
        try:
            times = (self.roads or self.pace.travel_times)(self.listed.coordinates)
        except RouteError as fault:
            raise RouteError(f"route {self.key}: {fault}") from fault
        return self.listed.timed(times, self.pace)


@dataclass(frozen=True, eq=False)
class DrivenTableRoute:
    source: TableRoute
    sequence: tuple[str, ...] | RouteError
    rating: Rating | None
    must_be_sound: bool

    @property
    def key(self) -> RouteKey:
        return self.source.key

    def load(self) -> DrivenRoute:
        if isinstance(self.sequence, RouteError):
            raise self.sequence
        route, driven = self.source.load(), set(self.sequence)
        if route.faults and self.must_be_sound:
            raise RouteError(f"route {self.key}: {route.faults[0]}")
        if skipped := [stop for stop in route.stops[1:] if stop not in driven]:
            kept = [0, *(index for index, stop in enumerate(route.stops) if index and stop in driven)]
            set_aside = {**route.set_aside, **dict.fromkeys(skipped, "has no sequence or arrival")}
            route = replace(route.select(np.array(kept)), set_aside=set_aside)
        return DrivenRoute(route, route.tour_of(self.sequence), self.rating)
