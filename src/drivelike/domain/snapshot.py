"""A trained model: all that apply needs of the history."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from drivelike.domain.arrays import Floats, Ints, Matrix
from drivelike.domain.atlas import Atlas
from drivelike.domain.costs import ArcCosts
from drivelike.domain.counts import Counts
from drivelike.domain.history import PastRoute
from drivelike.domain.id_scheme import IdScheme
from drivelike.domain.pace import Pace
from drivelike.domain.settings import MethodName
from drivelike.domain.settings.inverse import InverseSettings
from drivelike.domain.settings.markov import MarkovSettings
from drivelike.domain.zones import Zoning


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
    scheme: IdScheme
    id_counts: Counts
    """How pairs of ids were driven, by their pattern."""
    networks: tuple[dict[str, Floats], ...]
    """Each member's weights by name."""
    losses: tuple[float, ...]
    """The networks' mean training loss in each epoch."""
    lessons: int
    """How many routes the networks learned from."""


@dataclass(frozen=True, eq=False)
class Snapshot:
    method: MethodName
    history: tuple[PastRoute, ...]
    """Oldest first."""
    inverse: InverseSettings
    markov: MarkovSettings
    """The settings at build, which apply and update keep to."""
    weights: dict[str, DepotWeights] = field(default_factory=dict)
    context: ContextModel | None = None
    pace: Pace | None = None
    """Learned from arrival times, where the history had them."""
