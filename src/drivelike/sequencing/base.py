"""What every method of ordering stops offers, and the one that learns nothing."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from drivelike.arrays import Tour
from drivelike.model.snapshot import Snapshot
from drivelike.model.zones import ZonedRoute, ZonedRoutes
from drivelike.parallel.pool import Pool
from drivelike.problem.route import DrivenRoute, Route
from drivelike.sequencing.zones import DrivenZones, zoning_of
from drivelike.settings import Settings
from drivelike.solvers import tour_solver


@dataclass(frozen=True, eq=False)
class TrainingExample:
    """What is kept of a driven route once its matrix has streamed past."""

    zoned: ZonedRoute
    measured: DrivenZones | None = None
    """For a method that learns from travel times."""


@dataclass(frozen=True, eq=False)
class Proposal:
    tour: Tour
    confidence: float | None = None
    for_windows: tuple[int, ...] = ()
    """The stops that the learned order had late, and that were moved to be on time."""


class Sequencer(ABC):
    """Made once from a model, it orders many routes. It pickles, and holds only what it needs of the model.

    The defaults for learning suit a method that only needs the history's zones.
    """

    def __init__(self, model: Snapshot, settings: Settings) -> None:
        self.solver = tour_solver(settings.solver, settings.seed)

    @abstractmethod
    def propose(self, route: Route) -> Proposal:
        """Order a route of two or more drop-offs. Pins and time windows are the caller's job."""

    def follows_stops(self, route: Route) -> bool:
        """Whether it would order this route by its stops' own past, and not only by their zones."""
        return False

    @staticmethod
    def example(driven: DrivenRoute) -> TrainingExample:
        return TrainingExample(ZonedRoute.of(driven, zoning_of(driven.route)))

    @staticmethod
    def fit(model: Snapshot, examples: Sequence[TrainingExample], pool: Pool) -> Snapshot:
        """Add the method's fitted parts to a model that holds the history."""
        return model

    @staticmethod
    def update(model: Snapshot, added: ZonedRoutes, replaced: ZonedRoutes, settings: Settings) -> Snapshot:
        """Catch up with a history that has gained `added` and lost `replaced`."""
        return model


class Shortest(Sequencer):
    """The baseline: the quickest tour, whatever drivers do."""

    def propose(self, route: Route) -> Proposal:
        return Proposal(self.solver.solve(route.times).tour)
