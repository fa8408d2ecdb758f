"""A trained model: the routes as they were driven and, apart from them, what was fitted to them."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

from msgspec import structs

from drivelike.arrays import Floats, Ints, Matrix
from drivelike.model.sparse import ArcCosts, Counts
from drivelike.model.zones import Atlas, IdScheme, ZonedRoute, Zoning
from drivelike.problem.history import PastRoute, Territory, territories_in
from drivelike.settings import InverseSettings, MarkovSettings, MethodName, Settings
from drivelike.travel.pace import Pace

_LEARNING = ("method", "context", "inverse", "markov")
_FLEET_LEARNING = ("method", "inverse_days", "inverse_epochs", "inverse_step")


@dataclass(frozen=True, eq=False)
class DepotWeights:
    """One depot's θ from inverse optimization."""

    atlas: Atlas
    theta: ArcCosts
    losses: tuple[float, ...]
    """The suboptimality loss, summed over each epoch."""

    @classmethod
    def untrained(cls) -> "DepotWeights":
        return cls(Atlas.of(()), ArcCosts.empty(), ())

    def covering(self, zonings: Iterable[Zoning]) -> "DepotWeights":
        return replace(self, atlas=self.atlas.extended(zonings))

    def costs(self, zoning: Zoning) -> Matrix:
        """θ over a route's zones. A pair without one costs the distance between its centres."""
        return self.costs_at(zoning, self.atlas.locate(zoning))

    def costs_at(self, zoning: Zoning, numbers: Ints) -> Matrix:
        return self.theta.among(numbers, self.atlas.degrees_between(zoning, numbers))


@dataclass(frozen=True, eq=False)
class ContextModel:
    """The networks of the method 'context', and what their features need beside the history."""

    scheme: IdScheme
    id_counts: Counts
    """How pairs of ids were driven, by their pattern."""
    networks: tuple[dict[str, Floats], ...]
    """Each member's weights by name."""
    pair_features: tuple[str, ...]
    node_features: tuple[str, ...]
    """What they read, in order. A feature that came later is not among these, so it has no weight."""
    losses: tuple[float, ...]
    """The networks' mean training loss in each epoch."""
    lessons: int
    """How many routes the networks learned from."""


@dataclass(frozen=True, eq=False)
class StopWeights:
    """One depot's θ between addresses, in kilometres, from inverse optimization of whole days."""

    ids: tuple[str, ...]
    coordinates: Floats
    """Of the depot, then of the addresses that θ numbers."""
    theta: ArcCosts
    losses: tuple[float, ...]


@dataclass(frozen=True, eq=False)
class Snapshot:
    """A model. It never changes: an update makes another."""

    settings: Settings
    """Those of its build. Planning and updating keep to the ones that say how to learn."""
    history: tuple[PastRoute, ...] = field(repr=False)
    """Oldest first."""
    zoned: tuple[ZonedRoute, ...] = field(default=(), repr=False)
    """The zones of the routes that have coordinates, likewise."""
    weights: dict[str, DepotWeights] = field(default_factory=dict, repr=False)
    context: ContextModel | None = field(default=None, repr=False)
    stop_weights: dict[str, StopWeights] = field(default_factory=dict, repr=False)
    pace: Pace | None = None
    """Learned from arrival times, where the history had them."""

    @property
    def method(self) -> MethodName:
        return self.settings.method

    @property
    def inverse(self) -> InverseSettings:
        return self.settings.inverse

    @property
    def markov(self) -> MarkovSettings:
        return self.settings.markov

    @cached_property
    def territories(self) -> tuple[Territory, ...]:
        return territories_in(self.history)

    def governing(self, settings: Settings) -> Settings:
        """These settings, but for the ones that say how to learn, which are the model's."""
        own = self.settings
        fleet = {name: getattr(own.fleet, name) for name in _FLEET_LEARNING}
        learning = {name: getattr(own, name) for name in _LEARNING}
        return structs.replace(settings, **learning, fleet=structs.replace(settings.fleet, **fleet))


def learning_settings(settings: Settings) -> Settings:
    """What a model keeps of them: nothing about the machine, and no path or server's address."""
    return Snapshot(settings, ()).governing(Settings(seed=settings.seed, solver=settings.solver))
