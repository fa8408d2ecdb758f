"""A depot's work for one day: jobs, vehicles and travel times.

There is one clock: times are seconds after the midnight that starts the day, and run on past 24 hours.
"""

import datetime
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from math import inf, nan
from typing import NamedTuple, Protocol, cast

import numpy as np

from drivelike.arrays import Floats, Ints, Matrix, Texts
from drivelike.errors import InputError
from drivelike.geography import on_earth
from drivelike.problem.clock import NO_CHANGE, ClockChange
from drivelike.problem.jobs import ANY_TIME, Job, Jobs, Window
from drivelike.problem.vehicles import Depot, Vehicle

DAY = 86_400
MAX_ROUTE_STOPS = 5_000
MAX_DAY_STOPS = 10_000
MAX_VEHICLES = 1_000
ROUNDING = 1e-9
"""The relative error that a sum of decimal demands may have, so that 0.1 + 0.2 fits in 0.3."""
USUAL_KMH = 25.0
"""Between kilometres and times, where there are no coordinates to estimate either from."""


class RouteKey(NamedTuple):
    """What tells routes apart, since ids recur daily and between depots."""

    depot: str
    date: datetime.date | None
    id: str

    def __str__(self) -> str:
        details = ", ".join(str(part) for part in (self.depot, self.date) if part)
        return f"{self.id} ({details})" if details and self.id else self.id or details or "the day"

    @property
    def day(self) -> float:
        """The date as an ordinal, or NaN."""
        return self.date.toordinal() if self.date else np.nan

    def of_trip(self, trip: int) -> RouteKey:
        """The key of one trip, since a vehicle that reloads drives several routes."""
        return self._replace(id=f"{self.id} (trip {trip})") if trip > 1 else self

    def chronologically(self) -> tuple[datetime.date, str, str]:
        return self.date or datetime.date.min, self.depot, self.id


class Places(NamedTuple):
    ids: Texts
    coordinates: Floats

    def select(self, which: slice | Ints) -> Places:
        return Places(self.ids[which], self.coordinates[which])


class Legs(NamedTuple):
    """Times and distances between places; NaN where there is no way, and None if a source has none."""

    seconds: Matrix | None = None
    km: Matrix | None = None

    @property
    def distances(self) -> Matrix:
        """The kilometres, or else what the times suggest."""
        return cast(Matrix, self.seconds) * (USUAL_KMH / 3600) if self.km is None else self.km


class Travel(Protocol):
    """A source of travel times or distances."""

    def legs(self, places: Places, key: RouteKey) -> Legs:
        """The legs between the places of the route or day with this key."""


@dataclass(eq=False)
class Day:
    """What is to be planned. A route to be ordered is a day with one vehicle, and every job locked to it.

    Args:
        depot: Where vehicles start and end, unless they have places of their own, and where they reload.
        jobs: The stops to make.
        vehicles: Those that may take them, each with a name of its own. A name comes twice for a split shift.
        date: It picks the habits of its weekday and season.
        travel: Its own travel times, in place of the planner's.
        waits: Whether a vehicle that comes early waits for the window to open.
        faults: What its reader found wrong with it as a whole.
        clock: How its times differ from the wall clock's, if that is put forward or back.
        hours: When the depot is open.
        literal: Whether its travel and service times and its capacities hold as they are given, whatever
            history and the settings say. Other travel times are then rounded up to whole seconds.
        use_all: Whether every vehicle goes out; by default, as the settings say.
        profiles: Other travel times by name, for the vehicles that name them. They are never corrected.
    """

    depot: Depot
    jobs: Jobs
    vehicles: tuple[Vehicle, ...]
    date: datetime.date | None
    travel: Travel | None
    waits: bool
    faults: tuple[str, ...]
    clock: ClockChange
    hours: Window
    literal: bool
    use_all: bool | None
    profiles: Mapping[str, Travel]

    def __init__(
        self,
        depot: Depot,
        jobs: Iterable[Job] | Jobs,
        vehicles: Iterable[Vehicle],
        date: datetime.date | None = None,
        travel: Travel | None = None,
        waits: bool = True,
        faults: tuple[str, ...] = (),
        clock: ClockChange = NO_CHANGE,
        hours: Window = ANY_TIME,
        literal: bool = False,
        use_all: bool | None = None,
        profiles: Mapping[str, Travel] | None = None,
    ) -> None:
        self.depot = depot
        self.jobs = jobs if isinstance(jobs, Jobs) else Jobs.of(jobs)
        self.vehicles = tuple(vehicles)
        self.date = date
        self.travel = travel
        self.waits = waits
        self.faults = faults
        self.clock = clock
        self.hours = hours
        self.literal = literal
        self.use_all = use_all
        self.profiles = profiles or {}

    @cached_property
    def is_route(self) -> bool:
        """Whether only the order of its jobs is open."""
        return len(self.vehicles) == 1 and bool((self.jobs.vehicles == self.vehicles[0].name).all())

    @property
    def key(self) -> RouteKey:
        """Its depot, its date and, unless it is a whole fleet's day, its route's id."""
        return self.key_of(self.vehicles[0]) if self.is_route else RouteKey(self.depot.name, self.date, "")

    def key_of(self, vehicle: Vehicle) -> RouteKey:
        return RouteKey(self.depot.name, self.date, vehicle.route_id or vehicle.name)

    @property
    def places(self) -> Places:
        """The depot, then the jobs."""
        coordinates = np.vstack((self.depot.place, self.jobs.coordinates))
        coordinates[~on_earth(coordinates)] = nan
        return Places(np.concatenate(([self.depot.id], self.jobs.ids)), coordinates)

    @property
    def terminals(self) -> list[Depot]:
        """The places other than the depot at which vehicles start or end."""
        ends = (place for own in self.vehicles for place in (own.start_place, own.end_place) if place)
        return list({str(place): place for place in ends}.values())

    def with_fault(self, fault: str) -> Day:
        return replace(self, faults=(*self.faults, fault))


def check_size(key: RouteKey, stops: int, vehicles: int = 1) -> None:
    """Refuse a route or a day that is over the limits. Readers call this before any matrix is made."""
    if key.id and stops > MAX_ROUTE_STOPS:
        raise InputError(f"route {key}: {stops:,} stops are over the limit of {MAX_ROUTE_STOPS:,}; split it")
    if stops > MAX_DAY_STOPS or vehicles > MAX_VEHICLES:
        limits = f"the limits are {MAX_DAY_STOPS:,} and {MAX_VEHICLES:,}"
        raise InputError(f"{key}: {stops:,} stops and {vehicles:,} vehicles; {limits}, so split the area")


class Source[Loaded](Protocol):
    """A route whose matrix is not yet in memory. It pickles whole, so any worker can load it."""

    @property
    def key(self) -> RouteKey: ...

    def load(self) -> Loaded:
        """Raises `RouteError` if this route alone is unusable."""


def usual_start(windows: Floats) -> float:
    """The start of a fleet's shift that states none: 08:00, or an hour before the first window."""
    return float(np.clip(np.min(windows[windows > 0], initial=inf) - 3600, 0, 8 * 3600))
