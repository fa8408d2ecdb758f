"""What a report shows. The page's scripts get these as JSON, with names in camel case."""

import datetime
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import msgspec
import numpy as np

from drivelike.arrays import Floats


class _Content(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, rename="camel"):
    pass


class Trip(_Content, frozen=True):
    """One vehicle's way from the depot and back."""

    stops: list[int]
    """Indices into the drawing's stops, without the depot."""
    arrivals: list[float]
    late: list[float]
    """Minutes at each visit; NaN where unknown."""


class Drawing(_Content, frozen=True):
    """What the maps of one row need."""

    ids: Sequence[str]
    places: list[list[float]]
    depot: list[float] | None
    groups: list[int]
    """For each stop, the zone or vehicle that gives it its colour."""
    group_names: Sequence[str]
    proposed: list[Trip]
    driven: list[Trip]
    flags: Mapping[str, str]
    """What is wrong with some stops, by id. One without a place is in no other field."""
    by_clock: bool = False
    """Whether arrivals count from midnight, not from departure."""

    def packed(self) -> bytes:
        """The page unpacks a drawing only to show it, so thousands cost it next to nothing."""
        return zlib.compress(msgspec.json.encode(self), level=3)


class Row(_Content, frozen=True):
    """A line of the table. A figure that no row has gets no column."""

    name: str
    depot: str = ""
    date: datetime.date | None = None
    stops: int | None = None
    score: float | None = None
    shared_legs: float | None = None
    arc_difference: float | None = None
    route_difference: float | None = None
    seconds: float | None = None
    driven_seconds: float | None = None
    km: float | None = None
    driven_km: float | None = None
    load: float | None = None
    late: int | None = None
    driven_late: int | None = None
    confidence: float | None = None
    flagged: int = 0
    faults: tuple[str, ...] = ()
    is_total: bool = False
    """Whether it adds up other rows, as a fleet's day does its vehicles."""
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
    learned: Learned | None = None
    is_fleet: bool = False


def to_places(coordinates: Floats) -> list[list[float]]:
    """To the metre."""
    return coordinates.astype(np.float64).round(5).tolist()
