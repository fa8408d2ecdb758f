"""A depot's work for one day: jobs, vehicles and travel times.

There is one clock: times are seconds after the midnight that starts the day, and run on past 24 hours.
"""

import datetime
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from math import inf, nan
from numbers import Real
from typing import Any, ClassVar, Literal, NamedTuple, Protocol, TypeAlias, TypeVar, cast

import numpy as np

from drivelike.arrays import Bools, Floats, Ints, Matrix, Texts
from drivelike.errors import InputError
from drivelike.geography import on_earth
from drivelike.problem.clock import NO_CHANGE, ClockChange

Amount: TypeAlias = float | Mapping[str, float]
"""One number, or one for each measure, as in `{"weight": 900, "pallets": 2}`."""
Pin: TypeAlias = Literal["", "first", "last"]

DAY = 86_400
MAX_ROUTE_STOPS = 5_000
MAX_DAY_STOPS = 10_000
MAX_VEHICLES = 1_000
ROUNDING = 1e-9
"""The relative error that a sum of decimal demands may have, so that 0.1 + 0.2 fits in 0.3."""
USUAL_KMH = 25.0
"""Between kilometres and times, where there are no coordinates to estimate either from."""
NO_DEPOT = ""
"""The id of a depot that is not known. Its legs take no time, and plans leave it out."""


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

    def of_trip(self, trip: int) -> "RouteKey":
        """A vehicle that reloads drives several routes."""
        return self._replace(id=f"{self.id} (trip {trip})") if trip > 1 else self

    def chronologically(self) -> tuple[datetime.date, str, str]:
        return self.date or datetime.date.min, self.depot, self.id


class Job(NamedTuple):
    """One stop to make."""

    id: str
    lat: float = nan
    lng: float = nan
    demand: Amount = 0.0
    window: tuple[float, float] = (-inf, inf)
    """The earliest and the latest start of service."""
    service: float = nan
    """Seconds at the stop; by default, as history shows."""
    zone: str = ""
    vehicle: str = ""
    """The name of the one vehicle that may take it, if it is locked to one."""
    pin: Pin = ""


def _with_defaults(job: Job) -> Job:
    if not isinstance(job.demand, Real | Mapping | None):
        raise InputError(f"job {job.id!r}: a demand is a number, or a mapping such as {{'weight': 40}}")
    unset = {name: own for name, own in Job._field_defaults.items() if getattr(job, name) is None}
    return job._replace(**unset)


@dataclass(frozen=True, eq=False)
class Jobs:
    """Jobs as arrays, with a row for each. The fields are those of `Job`."""

    ids: Texts
    coordinates: Floats
    windows: Floats
    service: Floats
    zones: Texts
    vehicles: Texts
    pins: Texts
    trips: Ints
    """On which of its vehicle's trips a locked job goes, from 1."""
    faults: Texts
    """Why a job cannot be ordered, where its reader saw a reason."""
    demands: Floats
    """A column for each of the `measures`."""
    measures: tuple[str, ...]

    BLANKS: ClassVar[dict[str, Any]] = {
        "coordinates": np.full(2, nan),
        "windows": np.array([-inf, inf]),
        "service": np.array(nan),
        "trips": np.array(1),
        "demands": np.empty(0),
        **dict.fromkeys(("zones", "vehicles", "pins", "faults"), np.array("", object)),
    }

    @classmethod
    def of(cls, jobs: Iterable[Job]) -> "Jobs":
        if not (rows := list(map(_with_defaults, jobs))):
            return cls.from_columns(())
        ids, lat, lng, demands, windows, service, zones, vehicles, pins = zip(*rows, strict=True)
        named = [own if isinstance(own, Mapping) else {"": own} if own else {} for own in demands]
        measures = tuple(dict.fromkeys(chain.from_iterable(named)))
        return cls.from_columns(
            list(map(str, ids)),
            measures,
            coordinates=np.array([lat, lng], float).T,
            demands=np.array([[own.get(measure, 0) for measure in measures] for own in named], float),
            windows=np.array(windows, float),
            service=np.array(service, float),
            zones=np.array(zones, object),
            vehicles=np.array(vehicles, object),
            pins=np.array(pins, object),
        )

    @classmethod
    def from_columns(cls, ids: Sequence[str] | Texts, measures: Iterable[str] = (), **given: Any) -> "Jobs":
        """Columns that are not given are blank, and take no memory."""
        missing = {name: blank for name, blank in cls.BLANKS.items() if name not in given}
        blanks = {name: np.broadcast_to(blank, (len(ids), *blank.shape)) for name, blank in missing.items()}
        return cls(np.asarray(ids, object), measures=tuple(measures), **given, **blanks)

    @classmethod
    def joined(cls, parts: Sequence["Jobs"]) -> "Jobs":
        measures = tuple(dict.fromkeys(chain.from_iterable(part.measures for part in parts)))
        names = {"ids", *cls.BLANKS} - {"demands"}
        columns = {name: np.concatenate([getattr(part, name) for part in parts]) for name in names}
        demands = np.concatenate([part.demands_in(measures) for part in parts])
        return cls(demands=demands, measures=measures, **columns)

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, which: slice | Ints | Bools) -> "Jobs":
        columns = {name: getattr(self, name)[which] for name in self.BLANKS}
        return Jobs(self.ids[which], measures=self.measures, **columns)

    def demands_in(self, measures: Sequence[str]) -> Floats:
        demands = np.zeros((len(self), len(measures)))
        demands[:, [measures.index(measure) for measure in self.measures]] = self.demands
        return demands

    def labels(self) -> list[str]:
        """The ids, told apart by place and then by number where several jobs have the same."""
        labels = self.ids.tolist()
        if len(set(labels)) == len(labels):
            return labels
        places = [f"({lat:.5f}, {lng:.5f})" for lat, lng in self.coordinates.tolist()]
        addresses, visits = Counter(name for name, _ in set(zip(labels, places, strict=True))), Counter[str]()
        for job in np.lexsort((self.pins, self.windows[:, 1], self.trips)).tolist():
            label = f"{labels[job]} {places[job]}".lstrip() if addresses[labels[job]] > 1 else labels[job]
            visits[label] += 1
            labels[job] = label if visits[label] == 1 else f"{label} (visit {visits[label]})"
        return labels


class Reload(NamedTuple):
    """A call at the depot between two trips."""

    service: float = 0.0
    departure: float = nan
    """The vehicle leaves no sooner."""


@dataclass(frozen=True)
class Vehicle:
    """A vehicle and its shift. It starts at the depot, and ends there."""

    name: str
    capacity: Amount = inf
    start: float = 0.0
    """When it can leave. NaN if that is unknown: its plan then counts from 0, and ignores windows."""
    end: float = inf
    """When it must be back."""
    driver: str = ""
    may_leave_later: bool = True
    """Whether it waits at the depot rather than at its first stop."""
    route_id: str = ""
    """Where its route goes by another name than its own."""
    reloads: tuple[Reload, ...] = ()

    def limits(self, measures: Sequence[str]) -> Floats:
        """Its capacity in each of these measures."""
        if isinstance(self.capacity, Mapping):
            return np.array([self.capacity.get(measure, inf) for measure in measures], float)
        return np.full(len(measures), self.capacity, float)


class Depot(NamedTuple):
    """Where vehicles start and end."""

    lat: float = nan
    lng: float = nan
    name: str = ""
    """Each depot has its own habits. Without a name, it takes that of the one that delivers nearest."""
    id: str = "depot"
    """What plans and tables of travel times call it."""

    @classmethod
    def at(cls, place: Iterable[float], name: str, stop_id: str) -> "Depot":
        lat, lng = map(float, place)
        return cls(lat, lng, name, stop_id)

    @property
    def place(self) -> Floats:
        return np.array([self.lat, self.lng])


class Places(NamedTuple):
    ids: Texts
    coordinates: Floats

    def select(self, which: slice | Ints) -> "Places":
        return Places(self.ids[which], self.coordinates[which])


class Legs(NamedTuple):
    """Between each two places; NaN where there is no way. What a source lacks altogether is None."""

    seconds: Matrix | None = None
    km: Matrix | None = None

    @property
    def distances(self) -> Matrix:
        """The kilometres, or else what the times suggest."""
        return cast(Matrix, self.seconds) * (USUAL_KMH / 3600) if self.km is None else self.km


class Travel(Protocol):
    """A source of travel times or distances."""

    def legs(self, places: Places, key: RouteKey) -> Legs:
        """Between the places of the route or day with this key."""


@dataclass(eq=False)
class Day:
    """What is to be planned. A route to be ordered is a day with one vehicle, and every job locked to it.

    Args:
        depot: Where all vehicles start and end.
        jobs: The stops to make.
        vehicles: Those that may take them, each with a name of its own.
        date: It picks the habits of its weekday and season.
        travel: Its own travel times, in place of the planner's.
        waits: Whether a vehicle that comes early waits for the window to open.
        faults: What its reader found wrong with it as a whole.
        clock: How its times differ from the wall clock's, if that is put forward or back.
    """

    depot: Depot
    jobs: Jobs
    vehicles: tuple[Vehicle, ...]
    date: datetime.date | None
    travel: Travel | None
    waits: bool
    faults: tuple[str, ...]
    clock: ClockChange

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
    ) -> None:
        self.depot, self.jobs = depot, jobs if isinstance(jobs, Jobs) else Jobs.of(jobs)
        self.vehicles, self.date, self.travel = tuple(vehicles), date, travel
        self.waits, self.faults, self.clock = waits, faults, clock

    @cached_property
    def is_route(self) -> bool:
        """Whether only the order of its jobs is open."""
        return len(self.vehicles) == 1 and bool((self.jobs.vehicles == self.vehicles[0].name).all())

    @property
    def key(self) -> RouteKey:
        """A whole fleet's day has no route id."""
        return self.key_of(self.vehicles[0]) if self.is_route else RouteKey(self.depot.name, self.date, "")

    def key_of(self, vehicle: Vehicle) -> RouteKey:
        return RouteKey(self.depot.name, self.date, vehicle.route_id or vehicle.name)

    @property
    def places(self) -> Places:
        """The depot, then the jobs."""
        coordinates = np.vstack((self.depot.place, self.jobs.coordinates))
        coordinates[~on_earth(coordinates)] = nan
        return Places(np.concatenate(([self.depot.id], self.jobs.ids)), coordinates)

    def with_fault(self, fault: str) -> "Day":
        return replace(self, faults=(*self.faults, fault))


def check_size(key: RouteKey, stops: int, vehicles: int = 1) -> None:
    """Readers call this before any matrix is made."""
    if key.id and stops > MAX_ROUTE_STOPS:
        raise InputError(f"route {key}: {stops:,} stops are over the limit of {MAX_ROUTE_STOPS:,}; split it")
    if stops > MAX_DAY_STOPS or vehicles > MAX_VEHICLES:
        limits = f"the limits are {MAX_DAY_STOPS:,} and {MAX_VEHICLES:,}"
        raise InputError(f"{key}: {stops:,} stops and {vehicles:,} vehicles; {limits}, so split the area")


Loaded = TypeVar("Loaded", covariant=True)


class Source(Protocol[Loaded]):
    """A route whose matrix is not yet in memory. It pickles whole, so any worker can load it."""

    @property
    def key(self) -> RouteKey: ...

    def load(self) -> Loaded:
        """Raises `RouteError` if this route alone is unusable."""


def usual_start(windows: Floats) -> float:
    """For a fleet's shift that has none: 08:00, or an hour before the first window."""
    return float(np.clip(np.min(windows[windows > 0], initial=inf) - 3600, 0, 8 * 3600))
