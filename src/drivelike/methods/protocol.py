"""What every method offers: history → snapshot → stop orders."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from drivelike.domain.arrays import Tour
from drivelike.domain.history import PastRoute
from drivelike.domain.route import DrivenRoute, Route
from drivelike.domain.settings import Settings
from drivelike.domain.snapshot import Snapshot
from drivelike.domain.workers import Workers
from drivelike.domain.zone_times import DrivenZones
from drivelike.domain.zones import Zoning


@dataclass(frozen=True, eq=False)
class Lesson:
    """What is kept of a driven route once its matrix has streamed past."""

    past: PastRoute
    measured: DrivenZones | None = None
    """For a method that learns from travel times."""


@dataclass(frozen=True, eq=False)
class Proposal:
    tour: Tour
    confidence: float | None = None


class Planner(Protocol):
    """Pickles, so that it can be sent to workers."""

    def propose(self, route: Route) -> Proposal:
        """Order a sound route of two or more drop-offs. Pins and time windows are the caller's job."""


class Method(Protocol):
    """Subclass it for the defaults, which suit a method that only needs to remember the history."""

    settings: Settings

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    def study(self, driven: DrivenRoute) -> Lesson:
        return Lesson(PastRoute.of(driven, Zoning.of(driven.route)))

    def fit(self, blank: Snapshot, lessons: Sequence[Lesson], workers: Workers) -> Snapshot:
        """Fill in a snapshot that so far holds the history and the settings."""
        return blank

    def update(
        self, grown: Snapshot, added: Sequence[PastRoute], replaced: Sequence[PastRoute], workers: Workers
    ) -> Snapshot:
        """Catch up with a snapshot's history, which has gained `added` and lost `replaced`."""
        return grown

    def planner(self, snapshot: Snapshot) -> Planner: ...
