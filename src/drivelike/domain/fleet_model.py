"""A trained fleet model: all that planning needs of the history. Its fields are a file format."""

import datetime
from dataclasses import dataclass, field

from drivelike.domain.arrays import Ints
from drivelike.domain.costs import ArcCosts
from drivelike.domain.fleet_places import Places
from drivelike.domain.settings.fleet import FleetMethod
from drivelike.domain.settings.markov import MarkovSettings


@dataclass(frozen=True, eq=False)
class PastDay:
    date: datetime.date | None
    chain: Ints
    """The day's routes as one daisy chain of place numbers."""
    vehicles: tuple[str, ...]
    """Who drove each route of the chain."""


@dataclass(frozen=True, eq=False)
class FleetModel:
    method: FleetMethod
    places: Places
    """The depot, then the addresses in the order in which they first appeared."""
    days: tuple[PastDay, ...]
    """Oldest first."""
    markov: MarkovSettings
    theta: ArcCosts = field(default_factory=ArcCosts.empty)
    """From inverse optimization, in kilometres."""
    losses: tuple[float, ...] = ()
    """Its suboptimality loss, summed over each epoch."""


@dataclass(frozen=True)
class Habit:
    """A leg that the planner keeps choosing although another stop of the day is nearer."""

    origin: str
    chosen: str
    nearest: str
    days: int
    share: float
    """Of the days on which the origin was visited."""
    km: float
    nearest_km: float
