"""Vehicles, their shifts and limits, and the places that they start from."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from math import inf, nan
from typing import NamedTuple, cast

import numpy as np

from drivelike.arrays import Floats
from drivelike.errors import InputError
from drivelike.problem.jobs import Amount, Window, merged, skill_set

NO_DEPOT = ""
"""The id of a depot that is not known. Its legs take no time, and plans leave it out."""


class Depot(NamedTuple):
    """Where vehicles start and end."""

    lat: float = nan
    lng: float = nan
    name: str = ""
    """Each depot has its own habits. Without a name, it takes that of the one that delivers nearest."""
    id: str = "depot"
    """What plans and tables of travel times call it."""

    @classmethod
    def at(cls, place: Iterable[float], name: str, stop_id: str) -> Depot:
        lat, lng = map(float, place)
        return cls(lat, lng, name, stop_id)

    @property
    def place(self) -> Floats:
        return np.array([self.lat, self.lng])


ANYWHERE = Depot(id="anywhere")
"""A vehicle that starts here starts at its first stop, wherever that is."""


class Costs(NamedTuple):
    """What a vehicle costs, in any one unit. By default that is a second of driving."""

    fixed: float = 0.0
    """If it goes out at all."""
    per_hour: float = 3600.0
    """Of driving."""
    per_km: float = 0.0
    profile: str = ""
    """One of the day's, whose seconds are paid for in place of those that it drives."""


class Break(NamedTuple):
    """A rest that must start within its window, unless the vehicle is not out by then, or is back."""

    seconds: float
    window: Window | Sequence[Window]
    """Of several, any one will do."""

    @property
    def windows(self) -> Sequence[Window]:
        """A vehicle keeps them in order."""
        return cast(Sequence[Window], self.window if isinstance(self.window[0], tuple) else (self.window,))

    def window_from(self, now: float) -> Window:
        """The first that is still open, or else the last."""
        return next((own for own in self.windows if now <= own[1] + 1e-4), self.windows[-1])


class Reload(NamedTuple):
    """A call at the depot between two trips."""

    service: float = 0.0
    departure: float = nan
    """The vehicle leaves no sooner."""


@dataclass(frozen=True)
class Vehicle:
    """A vehicle and its shift. Unless it says otherwise, it starts at the depot and ends there."""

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
    """Those that its jobs' `trips` already fix."""
    skills: Iterable[str] = frozenset()
    start_place: Depot | None = None
    """Where it starts, with its first load aboard. A latitude and a longitude will do."""
    end_place: Depot | None = None
    returns: bool = True
    """If not, its day ends at its last stop."""
    trips: int = 1
    """The most loads that it may take."""
    reload_seconds: float = 0.0
    breaks: Sequence[Break] = ()
    max_stops: float = inf
    max_hours: float = inf
    """From leaving to being back."""
    max_km: float = inf
    max_drive_hours: float = inf
    """At the wheel."""
    profile: str = ""
    """Which of the day's `profiles` gives its travel times, if not the day's own source."""
    speed_factor: float = 1.0
    """Its travel times are divided by this."""
    costs: Costs = Costs()  # noqa: RUF009
    suggested: Sequence[str] = ()
    """The ids of the jobs on a route that the search starts from."""

    def __post_init__(self) -> None:
        if self.skills or self.breaks or self.start_place or self.end_place:
            breaks = sorted(
                map(self._break, self.breaks), key=lambda own: (own.windows[0][0], own.windows[-1][1])
            )
            places = {f"{end}_place": self._place(end) for end in ("start", "end")}
            vars(self).update(places, skills=skill_set(self.skills), breaks=tuple(breaks))

    def _break(self, given: Break) -> Break:
        try:
            seconds, window = given
            windows = [(opens, closes) for opens, closes in np.array(window, ndmin=2).tolist()]
        except ValueError, TypeError:
            example = "[Break(1800, (43200, 46800))]"
            raise InputError(f"vehicle {self.name}: breaks are a list, such as {example}") from None
        return Break(seconds, tuple(merged(windows)) if windows[1:] else windows[0])

    def _place(self, end: str) -> Depot | None:
        """Its own start or end, with an id that a table of travel times cannot take for the depot's."""
        if not (given := getattr(self, f"{end}_place")):
            return None
        place = Depot(*given)
        return place._replace(id=f"{self.name} {end}") if place.id == Depot().id else place

    @property
    def has_own_ends(self) -> bool:
        return bool(self.start_place or self.end_place or not self.returns)

    @property
    def has_rules(self) -> bool:
        """Whether more than its capacity and its shift limit it."""
        least = min(self.max_stops, self.max_hours, self.max_km, self.max_drive_hours)
        return bool(self.breaks) or self.trips > 1 or least < inf

    @property
    def kind(self) -> tuple[str, float, Costs]:
        """Vehicles of one kind take as long over any leg, and cost as much."""
        return self.profile, self.speed_factor, self.costs

    def within(self, hours: Window) -> Vehicle:
        """The vehicle with its shift inside the depot's hours, at each end that lies there."""
        start = self.start if self.start_place else float(np.maximum(self.start, hours[0]))
        end = self.end if self.end_place or not self.returns else min(self.end, hours[1])
        return replace(self, start=start, end=end)

    def limits(self, measures: Sequence[str]) -> Floats:
        """Its capacity in each of these measures."""
        if isinstance(self.capacity, Mapping):
            return np.array([self.capacity.get(measure, inf) for measure in measures], float)
        return np.full(len(measures), self.capacity, float)
