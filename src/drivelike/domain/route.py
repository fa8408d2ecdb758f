"""One vehicle's stops for one day: to be ordered, or as they were driven."""

import datetime
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, Protocol, TypeAlias, TypeVar

import numpy as np

from drivelike.domain.arrays import Bools, Floats, Ints, Matrix, Tour
from drivelike.domain.errors import InputError, RouteError
from drivelike.domain.geography import on_earth

Rating: TypeAlias = Literal["High", "Medium", "Low"]

MAX_STOPS = 5_000
MAX_LEG_SECONDS = 1e7
"""Months of driving: a longer leg is some export's way to say that there is no road."""

NO_DEPOT = ""
"""Stands at index 0 of a route that came without a depot. Its legs take no time, and plans leave it out."""


class RouteKey(NamedTuple):
    """What tells routes apart, since ids recur daily and between depots."""

    depot: str
    date: datetime.date | None
    id: str

    def __str__(self) -> str:
        details = ", ".join(str(part) for part in (self.depot, self.date) if part)
        return f"{self.id} ({details})" if details else self.id

    @property
    def day(self) -> float:
        """The date as an ordinal, or NaN."""
        return self.date.toordinal() if self.date else np.nan

    def chronologically(self) -> tuple[datetime.date, str, str]:
        return self.date or datetime.date.min, self.depot, self.id


@dataclass(frozen=True, eq=False)
class Route:
    """Index 0 of every field is the depot. Readers fill in what they find, then call `sound`."""

    key: RouteKey
    stops: tuple[str, ...]
    coordinates: Floats
    zones: tuple[str | None, ...]
    times: Matrix
    """Travel times in seconds."""
    windows: Floats
    """One (opens, closes) row per stop, in seconds after departure; infinite where there is none."""
    service: Floats
    """Seconds spent at each stop."""
    waits: bool = False
    """Whether a van that comes early waits for the window to open."""
    first: str | None = None
    last: str | None = None
    """Stops that the user pinned to the ends of the route."""
    set_aside: Mapping[str, str] = field(default_factory=dict)
    """Stops that cannot be ordered, each with the reason. They are in no other field."""
    faults: tuple[str, ...] = ()
    """What was wrong with the route as a whole."""

    def select(self, indices: Ints) -> "Route":
        """The same route over these stops, in this order."""
        return replace(
            self,
            stops=tuple(self.stops[index] for index in indices.tolist()),
            zones=tuple(self.zones[index] for index in indices.tolist()),
            coordinates=self.coordinates[indices],
            times=self.times[indices][:, indices].copy(order="C"),
            windows=self.windows[indices],
            service=self.service[indices],
        )

    def sound(self) -> "Route":
        """Set aside the stops without a place or travel times, and sort the rest by place.

        Sorting means that neither ids nor the order of a file's rows, which is often the driven
        order, can sway a plan.
        """
        located = on_earth(self.coordinates)
        given = self.times
        if self.stops[0] == NO_DEPOT:
            given = np.pad(given[1:, 1:], (1, 0))
        usable = (given >= 0) & (given < MAX_LEG_SECONDS)
        np.fill_diagonal(usable, True)
        reasons = {int(stop): "has no usable coordinates" for stop in np.flatnonzero(~located) if stop}
        reasons |= dict.fromkeys(_unreachable(usable, located), "has missing or impossible travel times")
        kept = np.array([stop for stop in range(1, len(self.stops)) if stop not in reasons], dtype=np.int64)

        coordinates, faults = self.coordinates.copy(), self.faults
        if not located[0]:
            coordinates[0] = coordinates[kept].mean(axis=0) if len(kept) else 0.0
            faults += ("the depot has no usable coordinates",) * (self.stops[0] != NO_DEPOT)
        if not (usable[0, kept].all() and usable[kept, 0].all()):
            faults += ("the depot has missing or impossible travel times",)
        times = np.where(usable, given, 0.0)
        np.fill_diagonal(times, 0.0)

        zones = np.array([zone or "" for zone in self.zones])
        ties = (np.array(self.stops)[kept], zones[kept], times[0, kept])
        by_place = kept[np.lexsort((*ties, *coordinates[kept].T))]
        set_aside = {**self.set_aside, **{self.stops[stop]: why for stop, why in reasons.items()}}
        mended = replace(self, coordinates=coordinates, times=times, set_aside=set_aside, faults=faults)
        return mended.select(np.concatenate(([0], by_place)))

    def tour_of(self, sequence: Sequence[str]) -> Tour:
        """The indices of a sequence of stop ids, without the stops that were set aside."""
        index = {stop: number for number, stop in enumerate(self.stops)}
        tour = [index.get(stop, -1) for stop in sequence if stop not in self.set_aside]
        if self.stops[0] == NO_DEPOT:
            tour.insert(0, 0)
        if sorted(tour) != list(range(len(self.stops))) or tour[0] != 0:
            raise RouteError(f"route {self.key}: its sequence must hold every stop once, the depot first")
        return np.array(tour)


def _unreachable(usable: Bools, located: Bools) -> list[int]:
    """Few drop-offs to remove, the worst first, so that every leg between the rest is usable."""
    broken = (~usable | ~usable.T) & located & located[:, None]
    if broken[0].sum() > max(1, located[1:].sum() / 2):  # The depot's own fault, not its stops'.
        broken[0] = broken[:, 0] = False
    counts, removed = broken.sum(axis=1), []
    while counts[1:].any():
        worst = 1 + int(counts[1:].argmax())
        removed.append(worst)
        counts -= broken[worst]
        counts[worst] = broken[worst] = broken[:, worst] = False
    return removed


def check_size(key: RouteKey, stop_count: int) -> None:
    """Readers call this before they make a matrix."""
    if stop_count > MAX_STOPS:
        raise InputError(f"route {key}: {stop_count:,} stops are over the limit of {MAX_STOPS:,}; split it")


@dataclass(frozen=True, eq=False)
class DrivenRoute:
    route: Route
    tour: Tour
    rating: Rating | None = None


Loaded = TypeVar("Loaded", covariant=True)


class Source(Protocol[Loaded]):
    """A route whose matrix is not yet in memory. It pickles whole, so any worker can load it."""

    @property
    def key(self) -> RouteKey: ...

    def load(self) -> Loaded:
        """Raises `RouteError` if this route alone is unusable."""
