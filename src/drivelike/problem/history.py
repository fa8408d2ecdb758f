"""Routes as they were driven, and what they say about each depot."""

import datetime
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import accumulate, chain
from math import isnan, nan

import numpy as np

from drivelike.arrays import Bools, Floats, Ints
from drivelike.geography import SAME_PLACE_METRES, metres_apart, nearest, on_earth
from drivelike.problem.day import Day, RouteKey, Source, Travel
from drivelike.problem.jobs import Jobs
from drivelike.problem.route import Rating
from drivelike.problem.routing import Routing
from drivelike.problem.vehicles import Depot, Vehicle

_RECENT_ROUTES = 100


@dataclass(frozen=True, eq=False)
class PastRoute:
    """One vehicle's trip from the depot and back, as it was given."""

    day: Day
    """Its jobs are in the order of their first visits."""
    visits: Ints
    """The jobs as driven. One may come twice, or not at all."""
    arrivals: Floats
    """At each job's first visit; NaN where there is no stamp."""
    rating: Rating | None = None
    planned: tuple[str, ...] | None = None
    """The order that the user's present planner gave. A model does not keep it."""
    given_seconds: Floats | None = None
    """The drive to each job's first visit by a matrix or a server, to hold against the stamps."""
    is_forecast: bool = False
    """It was read from a plan of ours, with no sign that it was driven. A saved model does not say."""

    @cached_property
    def key(self) -> RouteKey:
        return self.day.key_of(self.vehicle)

    @property
    def vehicle(self) -> Vehicle:
        return self.day.vehicles[0]

    @property
    def is_stamped(self) -> bool:
        return not np.isnan(self.arrivals).all()

    @property
    def stops(self) -> list[str]:
        """The drop-offs' ids, as driven."""
        return list(map(self.day.jobs.labels().__getitem__, self.visits.tolist()))

    def load(self) -> PastRoute:
        """A route that is in memory is its own `Source`."""
        return self

    def select(self, kept: Bools) -> PastRoute:
        """The route with only the `kept` jobs."""
        if kept.all():
            return self
        visits = (np.cumsum(kept) - 1)[self.visits[kept[self.visits]]]
        day = replace(self.day, jobs=self.day.jobs[kept])
        if (given := self.given_seconds) is not None:
            given = np.where(np.append(True, kept[:-1]), given, nan)[kept]
        return replace(self, day=day, visits=visits, arrivals=self.arrivals[kept], given_seconds=given)

    def same_as(self, other: PastRoute) -> bool:
        def contents(past: PastRoute) -> tuple[object, ...]:
            jobs, vehicle = past.day.jobs, past.vehicle
            loads = dict(zip(jobs.measures, jobs.demands.T.tolist(), strict=True))
            arrays = (jobs.coordinates, jobs.windows, jobs.service, past.arrivals, past.visits)
            numbers = np.hstack([*map(np.ravel, arrays), past.day.depot.place, vehicle.start])
            return (
                (past.key, past.rating, past.day.depot.id, vehicle.name, vehicle.driver),
                (jobs.ids.tolist(), jobs.zones.tolist(), jobs.pins.tolist(), np.nan_to_num(numbers).tolist()),
                {measure: own for measure, own in loads.items() if any(own)},
            )

        return contents(self) == contents(other)


def by_day(history: Iterable[PastRoute]) -> list[list[PastRoute]]:
    """The routes that left one depot on one date, for each of those, oldest first."""
    days: dict[tuple[datetime.date, str], list[list[PastRoute]]] = defaultdict(list)
    for past in history:
        _file_by_place(days[past.key.chronologically()[:2]], past)
    return [group for key in sorted(days) for group in days[key]]


def _file_by_place(groups: list[list[PastRoute]], past: PastRoute) -> list[PastRoute]:
    """Add a route to the group that leaves from the same place, or to a new one. Returns that group."""
    for group in groups:
        if same_place(group[0].day.depot, past.day.depot):
            group.append(past)
            return group
    groups.append([past])
    return groups[-1]


def as_one_day(routes: Sequence[PastRoute]) -> tuple[Day, Routing]:
    """One depot's routes of one date as a day to plan, and each vehicle's jobs as they were driven.

    A stop that several vehicles visited is one job, and each trip counts as a vehicle.
    """
    visits = Jobs.joined([past.day.jobs for past in routes])
    numbers: dict[tuple[object, ...], int] = {}
    details = np.nan_to_num(np.hstack((visits.coordinates, visits.windows))).T.tolist()
    identities = zip(visits.ids, *details, strict=True)
    job_of = np.array([numbers.setdefault(identity, len(numbers)) for identity in identities])
    jobs = visits[np.unique(job_of, return_index=True)[1]]
    demands = np.zeros(jobs.demands.shape)
    np.add.at(demands, job_of, visits.demands)
    jobs = replace(jobs, demands=demands, vehicles=np.full(len(jobs), "", object))

    vehicles: dict[str, Vehicle] = {}
    for past in routes:
        name = past.key.id if past.vehicle.name in vehicles else past.vehicle.name
        vehicles[name] = replace(past.vehicle, name=name)
    starts = accumulate((len(past.day.jobs) for past in routes), initial=0)
    driven = tuple(job_of[start + past.visits] for start, past in zip(starts, routes, strict=False))
    return replace(routes[0].day, jobs=jobs, vehicles=tuple(vehicles.values()), faults=()), driven


@dataclass(frozen=True, eq=False)
class Territory:
    """What history says of one depot, so that a day's tables need not repeat it."""

    depot: Depot
    stops: Floats
    """The coordinates of those on its latest routes."""
    vehicles: tuple[Vehicle, ...]
    """Those that went out on its latest day."""
    names: frozenset[str]
    """Of all vehicles that last left from it."""


def territories_in(history: Sequence[PastRoute]) -> tuple[Territory, ...]:
    """The depots of a history that is oldest first. Those of one name are told apart by place."""
    groups: dict[str, list[list[PastRoute]]] = defaultdict(list)
    homes: dict[str, list[PastRoute]] = {}
    for past in reversed(history):
        homes.setdefault(past.vehicle.name, _file_by_place(groups[past.key.depot], past))
    territories = []
    for routes in chain.from_iterable(groups.values()):
        stops = np.vstack([past.day.jobs.coordinates for past in routes[:_RECENT_ROUTES]])
        latest = {past.vehicle.name: past.vehicle for past in routes if past.key.date == routes[0].key.date}
        names = frozenset(name for name, home in homes.items() if home is routes)
        territories.append(Territory(routes[0].day.depot, stops, tuple(latest.values()), names))
    return tuple(territories)


def nearest_territory(territories: Sequence[Territory], places: Floats) -> Ints:
    """For each place, the index of the territory that has delivered nearest to it."""
    owners = np.repeat(np.arange(len(territories)), [len(own.stops) for own in territories])
    return owners[nearest(places, np.vstack([own.stops for own in territories]))[0]]


def known_name(territories: Sequence[Territory], day: Day) -> str:
    """What history calls this day's depot, so that a missing column or a capital loses nothing learned."""
    name, names = day.depot.name, {own.depot.name for own in territories}
    if name in names or not names:
        return name
    if name and names != {""}:
        return {name_key(known): known for known in names}.get(name_key(name), name)
    if len(names) == 1:
        return names.pop()
    place = day.jobs.coordinates[on_earth(day.jobs.coordinates)][:1]
    return territories[nearest_territory(territories, place)[0]].depot.name if len(place) else name


@lru_cache(maxsize=2**16)
def name_key(name: str) -> str:
    """What names are compared by: one key for 'Van 1', 'VAN1' and 'van 1.', but two for '1.1' and '11'."""
    return "".join(unicodedata.normalize("NFKC", name).casefold().rstrip(".").split())


def same_place(one: Depot, other: Depot) -> bool:
    """Whether two depots are at one address. A place that is not known is the same as any."""
    is_plainly_so = one[:2] == other[:2] or isnan(other.lat)
    return is_plainly_so or not metres_apart(one.place, other.place) > SAME_PLACE_METRES


type PastRoutes = Sequence[Source[PastRoute]]


@dataclass(frozen=True, eq=False)
class History:
    """Driven routes from any reader, with their source of travel times."""

    routes: PastRoutes
    travel: Travel | None = None
    force: bool = False
    """Whether the user vouches for routes that look like accidents."""


def in_counting_order(name: str) -> tuple[int, str]:
    """A key for sorting names, by which Van 9 comes before Van 10."""
    return len(name), name
