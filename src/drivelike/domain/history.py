"""What a model remembers of each driven route."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from drivelike.domain.arrays import Floats, positions
from drivelike.domain.route import DrivenRoute, Rating, RouteKey
from drivelike.domain.zones import Zoning

HALF_LIFE_DAYS = 45


@dataclass(frozen=True, eq=False)
class PastRoute:
    key: RouteKey
    rating: Rating | None
    zoning: Zoning
    """Its drop-offs are in driven order, and so are its zones."""

    @classmethod
    def of(cls, driven: DrivenRoute, zoning: Zoning) -> "PastRoute":
        stops, zone_order = driven.tour[1:] - 1, zoning.order_in(driven.tour)
        names = tuple(zoning.names[zone] for zone in zone_order)
        zone_of = positions(zone_order)[zoning.zone_of[stops]].astype(np.int16)
        return cls(driven.route.key, driven.rating, Zoning(names, zone_of, zoning.coordinates[stops]))

    @property
    def weight(self) -> float:
        """How much its example counts beside a highly rated route's."""
        return {"Medium": 0.65, "Low": 0.35}.get(self.rating or "", 1.0)

    def same_as(self, other: "PastRoute") -> bool:
        """Drawn zones do not count: they follow the travel times, which may have been estimated anew."""
        same_stops = np.array_equal(self.zoning.coordinates, other.zoning.coordinates)
        return same_stops and self._details() == other._details()

    def _details(self) -> tuple[RouteKey, Rating | None, list[str]]:
        return self.key, self.rating, [self.zoning.names[zone] for zone in self.zoning.zone_of]


def latest_day(history: Iterable[PastRoute]) -> int:
    """As an ordinal; 0 if no route has a date."""
    return max((past.key.date.toordinal() for past in history if past.key.date), default=0)


def faded(days: Floats | int) -> Floats:
    """What is left of a route's weight after this long."""
    return np.exp2(-np.asarray(days) / HALF_LIFE_DAYS)


def worth_copying(history: Iterable[PastRoute]) -> list[PastRoute]:
    return [past for past in history if past.rating != "Low"]


def by_depot(history: Iterable[PastRoute]) -> dict[str, list[PastRoute]]:
    routes = defaultdict(list)
    for past in history:
        routes[past.key.depot].append(past)
    return dict(routes)
