"""What a planner gives back: routes, the jobs that are on none, and notices."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import isnan, nan
from typing import Literal, NamedTuple

import numpy as np

from drivelike.arrays import UNKNOWN, Floats, Ints
from drivelike.problem.clock import NO_CHANGE, ClockChange
from drivelike.problem.day import RouteKey
from drivelike.problem.schedule import Schedule
from drivelike.problem.vehicles import Depot, Vehicle
from drivelike.problem.wording import totals_in_words

type ChangeKind = Literal["added", "cancelled", "changed", "moved", "reordered", "skipped", "unassigned"]

WITHOUT_A_ROUTE = "Without a route"
"""What sheets and reports list the unassigned stops under."""
UNMEETABLE = "has a time window that no order can meet"


@dataclass(frozen=True, eq=False)
class Plan:
    """One vehicle's route. Its sequences and its schedule's arrays all follow `stops`."""

    key: RouteKey
    vehicle: Vehicle
    stops: tuple[str, ...]
    """Every stop once, the depot first. Those that could not be ordered come last, but for a pinned one."""
    jobs: Ints
    """Each stop's index among the day's jobs; -1 for the depot."""
    schedule: Schedule
    """NaN at the stops that could not be ordered."""
    running_km: Floats
    km: float
    """With the way home."""
    origin: Depot = field(default_factory=Depot)
    destination: Depot | None = None
    """None if it ends at its last stop."""
    aboard: Floats | None = None
    """The load on leaving each stop, in each measure, if the day has pickups."""
    notes: Mapping[str, str] = field(default_factory=dict)
    """What needs a look, by stop."""
    faults: tuple[str, ...] = ()
    """What is wrong with the route as a whole."""
    confidence: float | None = None
    """From 0 to 1: how near the driver's own order the model expects to be. Not every method has one."""
    ranges: Floats | None = None
    """The earliest and the latest arrival at each stop, which hold four times in five. On the day's clock."""
    reasons: Sequence[str] = ()
    """For each stop, what speaks for its vehicle and its place in the order."""
    hurried: bool = False
    """Whether the time budget had run out, so that the order is a cheap one."""
    trip: int = 1
    done: int = 0
    """How many of its stops have been visited. Their arrivals are the real ones."""
    cancelled_load: Mapping[str, float] = field(default_factory=dict)
    """The goods of cancelled stops that it carries back to the depot, by measure."""
    clock: ClockChange = NO_CHANGE
    """Its times run evenly. `clock.local` gives them by the wall clock."""

    @property
    def departure(self) -> float:
        """Seconds after midnight; NaN if it is not known."""
        return nan if isnan(self.vehicle.start) else self.schedule.departure

    @property
    def back(self) -> float:
        """When it is back at the depot, likewise."""
        return self.departure + 3600 * self.hours

    @property
    def hours(self) -> float:
        """From leaving to being back."""
        return (self.schedule.back - self.schedule.departure) / 3600

    @property
    def totals(self) -> str:
        """When it is back, its hours and its kilometres, in words."""
        back = self.clock.local(self.back)
        return totals_in_words(back, self.hours, self.km, returns=bool(self.destination))

    @property
    def arrivals(self) -> Floats:
        """Seconds after departure."""
        return self.schedule.arrivals - self.schedule.departure

    @property
    def lateness(self) -> Floats:
        return self.schedule.lateness

    @property
    def drive_seconds(self) -> float:
        return self.schedule.drive_seconds

    @property
    def late_stops(self) -> tuple[str, ...]:
        return tuple(self.stops[step] for step in np.flatnonzero(self.lateness))

    @property
    def flags(self) -> dict[str, str]:
        """The stops that could not be ordered, each with the reason."""
        unordered = (self.stops[step] for step in np.flatnonzero(np.isnan(self.schedule.arrivals)))
        return {stop: self.notes[stop] for stop in unordered}

    @property
    def unmeetable(self) -> tuple[str, ...]:
        """The stops whose window nothing could meet."""
        return tuple(stop for stop, note in self.notes.items() if note == UNMEETABLE)


class Unassigned(NamedTuple):
    """A job that is on no route."""

    job: int
    """Its index among the day's jobs."""
    id: str
    reason: str


class Change(NamedTuple):
    """What a re-plan did to one stop."""

    stop: str
    kind: ChangeKind
    source: str = ""
    """The vehicle that had it."""
    target: str = ""
    """The one that has it now."""
    job: int = UNKNOWN
    """Its index among the day's jobs."""

    def __str__(self) -> str:
        if self.source and self.source == self.target:
            return f"{self.kind} on {self.target}"
        whence = f" from {self.source}" if self.source else ""
        whither = f" to {self.target}" if self.target else ""
        return self.kind + whence + whither


@dataclass(frozen=True, eq=False)
class DayPlan:
    """A day's answer. Each of its jobs is on one route, or unassigned."""

    key: RouteKey
    routes: tuple[Plan, ...] = ()
    """For each vehicle that goes out, and each of its trips."""
    unassigned: tuple[Unassigned, ...] = ()
    failure: str = ""
    """Why the day has no routes at all, and what would help."""
    notices: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    """Of a re-plan: what the dispatcher has yet to see to, such as goods to hand over."""
    shortest: DayPlan | None = None
    """The plan with the fewest kilometres, if the setting `show_price` asks for it."""
    changes: tuple[Change, ...] = ()
    """Of a re-plan: every stop that is not where the earlier plan had it."""
    without: tuple[str, ...] = ()
    """Of a re-plan: the vehicles that have been taken out."""
    now: float = nan
    """Of a re-plan: the time of day that it goes on from."""

    @property
    def km(self) -> float:
        return sum(route.km for route in self.routes)

    @property
    def hours(self) -> float:
        return sum(route.hours for route in self.routes)
