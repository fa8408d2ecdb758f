"""A trained model: the routes as they were driven and, apart from them, what was fitted to them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress

import numpy as np
from msgspec import structs

from drivelike.arrays import Floats, Ints, Matrix
from drivelike.model.sparse import ArcCosts, Counts
from drivelike.model.zones import Atlas, IdScheme, ZonedRoute, Zoning
from drivelike.problem.day import Travel
from drivelike.problem.history import PastRoute, Territory, territories_in
from drivelike.settings import InverseSettings, MarkovSettings, MethodName, Settings
from drivelike.travel.pace import Pace
from drivelike.travel.ranges import ArrivalRanges
from drivelike.travel.roads import Roads, TravelKind

_LEARNING = ("method", "context", "inverse", "markov")
_FLEET_LEARNING = ("method", "inverse_days", "inverse_epochs", "inverse_step")
_READING = {
    "tables": ("departure", "day_first", "decimal", "duration_unit", "time_unit", "timezone"),
    "roads": ("service_seconds", "time_factor"),
    "fleet": ("depot_id", "speed_kmh"),
}
"""With the columns' names, what holds for the next tables too, as a sheet or an encoding need not."""


@dataclass(frozen=True, eq=False)
class DepotWeights:
    """One depot's θ from inverse optimization."""

    atlas: Atlas
    theta: ArcCosts
    losses: tuple[float, ...]
    """The suboptimality loss, summed over each epoch."""

    @classmethod
    def untrained(cls) -> DepotWeights:
        return cls(Atlas.of(()), ArcCosts.empty(), ())

    def covering(self, zonings: Iterable[Zoning]) -> DepotWeights:
        return replace(self, atlas=self.atlas.extended(zonings))

    def confined_to(self, history: Sequence[ZonedRoute], gone: Sequence[ZonedRoute]) -> DepotWeights:
        """Without a trace of stops that are `gone`: their zones are centred on the rest, or dropped."""
        sums, centres = np.zeros((len(self.atlas.names) + 1, 3)), self.atlas.centres.copy()
        touched = np.isin(
            np.arange(len(centres)), np.concatenate([self.atlas.locate(p.zoning) for p in gone])
        )
        names = set(compress(self.atlas.names, touched))
        for zoning in (past.zoning for past in history if not names.isdisjoint(past.zoning.names)):
            totals = np.column_stack((zoning.centres, np.ones(len(zoning.names)))) * zoning.sizes[:, None]
            np.add.at(sums, self.atlas.locate(zoning), totals)
        kept = ~touched | (sums[:-1, 2] > 0)
        centres[touched & kept] = sums[:-1][touched & kept, :2] / sums[:-1][touched & kept, 2:]
        atlas = Atlas(tuple(compress(self.atlas.names, kept)), centres[kept])
        return replace(self, atlas=atlas, theta=self.theta.renumbered(kept))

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
    """Each member's weights by name. Regular rounds may need none."""
    pair_features: tuple[str, ...]
    node_features: tuple[str, ...]
    """What they read, in order. A feature that came later is not among these, so it has no weight."""
    losses: tuple[float, ...]
    """The first network's training loss in each epoch."""
    lessons: int
    """How many routes the networks learned from."""

    @property
    def reads_theta(self) -> bool:
        """The networks of release 0.1 do."""
        return "theta.moved" in self.pair_features


@dataclass(frozen=True, eq=False)
class StopNetwork:
    """A network of the method 'context' that reads one pair of stops at a time."""

    parameters: dict[str, Floats]
    features: tuple[str, ...]
    """What it reads, in order."""


@dataclass(frozen=True, eq=False)
class StopWeights:
    """One depot's θ between addresses, in kilometres, from inverse optimization of whole days."""

    ids: tuple[str, ...]
    coordinates: Floats
    """Of the depot, then of the addresses that θ numbers."""
    theta: ArcCosts
    losses: tuple[float, ...]


@dataclass(frozen=True)
class AreaHabits:
    """How one depot's past days vote on who takes a stop."""

    by_driver: bool = False
    """Whether an area goes with the driver, rather than with the vehicle."""
    half_life: float = 14.0
    """In days with routes."""
    same_weekday: float = 30.0
    """What a day on today's weekday counts, next to the 1 of any other."""
    accuracy: float = 0.0
    """The share of the latest days' stops that the vote of earlier days gave to the right vehicle."""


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
    stop_network: StopNetwork | None = field(default=None, repr=False)
    neighbour_network: StopNetwork | None = field(default=None, repr=False)
    stop_weights: dict[str, StopWeights] = field(default_factory=dict, repr=False)
    areas: dict[str, AreaHabits] = field(default_factory=dict, repr=False)
    pace: Pace | None = None
    """Learned from arrival times, where the history had them."""
    ranges: ArrivalRanges | None = field(default=None, repr=False)
    """From how far its plans were from those times."""
    travel: TravelKind | None = None
    """Where the history's travel times came from. A model of format 1 does not say."""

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

    def roads(self, settings: Settings, travel: Travel | None = None) -> Roads:
        """What times a day as this model's history does."""
        return Roads(self.governing(settings), self.pace, travel, self.travel)

    def governing(self, settings: Settings) -> Settings:
        """These settings, but with the model's on how to learn, and on how to read where these are silent."""
        own, settings = self.settings, with_reading(settings, self.settings)
        fleet = {name: getattr(own.fleet, name) for name in _FLEET_LEARNING}
        learning = {name: getattr(own, name) for name in _LEARNING}
        return structs.replace(settings, **learning, fleet=structs.replace(settings.fleet, **fleet))


def kept_settings(settings: Settings) -> Settings:
    """The settings that a model keeps: nothing about the machine, and no path or server's address."""
    return Snapshot(settings, ()).governing(Settings(seed=settings.seed, solver=settings.solver))


def with_reading(settings: Settings, remembered: Settings) -> Settings:
    """The settings, with the remembered way to read tables where they are silent."""
    groups = {}
    for name, fields in _READING.items():
        own, theirs = getattr(settings, name), getattr(remembered, name)
        unset = {field: getattr(theirs, field) for field in fields if getattr(own, field) is None}
        groups[name] = structs.replace(own, **unset)
    given, before = settings.tables, remembered.tables
    named = set(given.columns.values())
    columns = {
        name: header for name, header in before.columns.items() if header not in {*named, *given.ignore}
    }
    ignore = tuple(
        dict.fromkeys((*given.ignore, *(header for header in before.ignore if header not in named)))
    )
    groups["tables"] = structs.replace(groups["tables"], columns=columns | given.columns, ignore=ignore)
    return structs.replace(settings, **groups)
