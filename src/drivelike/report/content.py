"""What a report shows. The page's scripts get these as JSON, with names in camel case."""

import datetime
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import msgspec

from drivelike.problem.itinerary import Place


class _Content(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, rename="camel"):
    pass


class Stop(_Content, frozen=True):
    """A line of the list of stops, and a mark on the map. See `Call` for what the fields hold."""

    id: str
    label: str = ""
    """Only where it is not the id."""
    place: Place | None = None
    number: int | None = None
    unordered: bool = False
    arrival: str = ""
    eta: str = ""
    window: str = ""
    wait: int = 0
    late: int = 0
    """Both in minutes."""
    load: tuple[float, ...] = ()
    pickup: bool = False
    zone: str = ""
    flag: str = ""
    reason: str = ""
    rest: str = ""
    done: bool = False
    change: str = ""
    details: tuple[tuple[str, str], ...] = ()


class Drawing(_Content, frozen=True):
    """What the list and the maps of one row need. A day's is put together from those of its routes."""

    stops: Sequence[Stop] = ()
    start: Stop | None = None
    home: Stop | None = None
    km_home: float | None = None
    driven: Sequence[Sequence[Stop]] = ()
    """For each driven route. A stop that is also planned goes without its place."""

    def packed(self) -> bytes:
        """The page unpacks a drawing only to show it, so thousands cost it next to nothing."""
        return zlib.compress(msgspec.json.encode(self), level=3)


class Row(_Content, frozen=True):
    """A line of the table. A figure that no row has gets no column."""

    name: str
    kind: Literal["route", "day", "unassigned", "idle", "out"] = "route"
    """A day adds up the other rows of its depot and date. The last two are vehicles that stay behind."""
    depot: str = ""
    date: datetime.date | None = None
    vehicle: str = ""
    """The name that a vehicle's trips share."""
    driver: str = ""
    mark: int | None = None
    """Which colour and shape it has, among its day's vehicles."""
    stops: int | None = None
    leaves: int | None = None
    back: int | None = None
    """Both in minutes after midnight."""
    as_of: str = ""
    done: int | None = None
    hours: float | None = None
    km: float | None = None
    load: tuple[float, ...] = ()
    capacity: tuple[float, ...] = ()
    collected: tuple[float, ...] = ()
    late: int | None = None
    flagged: int = 0
    faults: tuple[str, ...] = ()
    confidence: float | None = None
    score: float | None = None
    shared_legs: float | None = None
    arc_difference: float | None = None
    route_difference: float | None = None
    seconds: float | None = None
    """Of driving. It is set against the driver's, by the same travel times."""
    driven_seconds: float | None = None
    driven_km: float | None = None
    driven_late: int | None = None
    drawing: bytes | None = None


@dataclass(frozen=True)
class Habit:
    """A leg between stops or zones that keeps being driven, although another of the day is nearer."""

    origin: str
    chosen: str
    nearest: str
    days: int
    share: float
    """Of the days on which the origin was visited."""
    km: float
    nearest_km: float


class Learned(_Content, frozen=True):
    """What a model has to show, by depot."""

    method: str
    habits: Mapping[str, Sequence[Habit]]
    losses: Mapping[str, Sequence[float]]

    @property
    def is_empty(self) -> bool:
        return not (self.losses or any(self.habits.values()))


class Report(_Content, frozen=True):
    title: str
    rows: Sequence[Row]
    times: str = ""
    """Where the times came from, as a sentence."""
    measures: Sequence[str] = ()
    learned: Learned | None = None
    is_fleet: bool = False
