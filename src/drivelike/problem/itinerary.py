"""A planned route as people read it. Sheets, GPX files and pages all show these, and so agree."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import isnan, nan
from typing import NamedTuple

from drivelike.problem.day import RouteKey
from drivelike.problem.plan import WITHOUT_A_ROUTE
from drivelike.problem.vehicles import Depot
from drivelike.problem.wording import time_of_day, totals_in_words

type Place = tuple[float, float]
"""Latitude and longitude."""


class Call(NamedTuple):
    """One visit. Times of day are text, and blank where unknown."""

    sequence: int | None
    """0 is the depot. None if the stop is on no route."""
    stop: str
    place: Place | None
    label: str = ""
    """The id, told apart from others like it."""
    flag: str = ""
    details: Mapping[str, str] = {}
    """What the user's other columns say, such as an address."""
    zone: str = ""
    window: str = ""
    load: tuple[float, ...] = ()
    """In each of its itinerary's measures."""
    is_pickup: bool = False
    is_ordered: bool = True
    """If not, the planner could not time it, and its coordinates may be what is wrong."""
    arrival: str = ""
    eta: str = ""
    """The range that the arrival can be promised in."""
    wait_minutes: float = 0
    lateness_minutes: float = 0
    km: float = nan
    """Driven so far."""
    reason: str = ""
    rest: str = ""
    """The break that follows it."""
    is_done: bool = False
    """If so, its arrival is the real one."""
    change: str = ""
    """What the latest re-plan did to it."""

    @classmethod
    def at(cls, depot: Depot, arrival: float = nan) -> Call:
        return cls(0, depot.id, place_at(depot.lat, depot.lng), arrival=time_of_day(arrival))

    @property
    def destination(self) -> Place | None:
        """Where to send a driver."""
        return self.place if self.is_ordered else None


@dataclass(frozen=True)
class Itinerary:
    """One trip of one vehicle, or a day's stops that are on no route. What a plan does not state is NaN."""

    key: RouteKey
    calls: Sequence[Call]
    """From the depot, if that is known."""
    measures: Sequence[str] = ()
    """The user's headers for the loads."""
    vehicle: str = ""
    driver: str = ""
    capacity: tuple[float, ...] = ()
    home: Call | None = None
    """Where it goes after the last stop, if anywhere."""
    leaves: float = nan
    back: float = nan
    """Both in seconds after midnight, by the wall clock."""
    hours: float = nan
    km: float = nan
    """Both with the way home."""
    drive_seconds: float = nan
    confidence: float | None = None
    faults: tuple[str, ...] = ()
    trip: int = 1
    as_of: str = ""
    """The time of day that a re-plan went on from."""

    @property
    def route_id(self) -> str:
        """The name that it shares with its vehicle's other trips."""
        return self.key.id.removesuffix(self.key._replace(id="").of_trip(self.trip).id)

    @property
    def is_route(self) -> bool:
        return self.key.id != WITHOUT_A_ROUTE

    @property
    def start(self) -> Call | None:
        return self.calls[0] if self.calls and self.calls[0].sequence == 0 else None

    @property
    def stops(self) -> list[Call]:
        return [call for call in self.calls if call.sequence != 0]

    @property
    def load(self) -> tuple[float, ...]:
        """All that it delivers, in each measure."""
        return total_load(call.load for call in self.stops if not call.is_pickup)

    @property
    def collected(self) -> tuple[float, ...]:
        return total_load(call.load for call in self.stops if call.is_pickup)

    @property
    def km_home(self) -> float:
        """From the last stop. The table's running `km` lacks it."""
        return self.km - max((call.km for call in self.calls if not isnan(call.km)), default=nan)

    @property
    def totals(self) -> str:
        """When it is back, its hours and its kilometres, in words."""
        return totals_in_words(self.back, self.hours, self.km, returns=bool(self.home))

    @property
    def way(self) -> list[tuple[Call, Place]]:
        """The calls that can be navigated to, with their places, ending with the way home."""
        way = [(call, call.destination) for call in self.calls if call.destination]
        if len(way) > 1 and way[0][0].sequence == 0 and self.home and self.home.place:
            way.append((self.home, self.home.place))
        return way


def total_load(loads: Iterable[Sequence[float]]) -> tuple[float, ...]:
    return tuple(round(sum(amounts), 9) for amounts in zip(*filter(None, loads), strict=True))


def place_at(lat: float, lng: float) -> Place | None:
    return None if isnan(lat) else (lat, lng)
