"""What every method of ordering stops offers, and the one that learns nothing."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace

from drivelike.arrays import Ints, Matrix, Tour
from drivelike.model.snapshot import Snapshot
from drivelike.model.zones import ZonedRoute, ZonedRoutes
from drivelike.parallel.pool import Pool
from drivelike.problem.route import DrivenRoute, Route
from drivelike.sequencing.onward import continued, onward
from drivelike.sequencing.zones import zoning_of
from drivelike.settings import Settings
from drivelike.solvers import tour_solver

SECONDS_PER_NAT = 60.0
"""Puts a network's surprise at a leg on the scale of its driving time."""


@dataclass(frozen=True, eq=False)
class TrainingExample:
    """What is kept of a driven route once its matrix has streamed past."""

    zoned: ZonedRoute


@dataclass(frozen=True, eq=False)
class Proposal:
    tour: Tour
    confidence: float | None = None
    for_windows: tuple[int, ...] = ()
    """The stops that the learned order had late, and that were moved to be on time."""
    costs: Matrix | None = None
    """What each leg costs in the driver's eyes, in seconds or their like. Not every method has them."""


class Sequencer(ABC):
    """Made once from a model, it orders many routes. It pickles, and holds only what it needs of the model.

    The defaults for learning suit a method that only needs the history's zones.
    """

    def __init__(self, model: Snapshot, settings: Settings) -> None:
        self.solver = tour_solver(settings.solver, settings.seed)

    @abstractmethod
    def propose(self, route: Route) -> Proposal:
        """Order a route of two or more drop-offs. Pins and time windows are the caller's job."""

    def resume(self, route: Route, driven: Ints) -> Proposal:
        """An order that begins as this route has been driven: with the depot, and then these stops."""
        proposal = self.propose(route)
        tour, costs = continued(proposal.tour, driven), proposal.costs
        return replace(proposal, tour=tour if costs is None else onward(self.solver, costs, driven, tour))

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
        return Proposal(self.solver.solve(route.times).tour, costs=route.times)
