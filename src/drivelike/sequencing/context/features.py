"""A route's features, from what is known of the history.

A new route has no history from its own day. If a training route had, the networks would learn to trust
history that will not be there, so its features leave that day out.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from zlib import crc32

import numpy as np

from drivelike.arrays import Bools, Floats
from drivelike.model.snapshot import DepotWeights
from drivelike.model.sparse import Counts
from drivelike.model.zones import IdScheme, ZonedRoute, ZonedRoutes, Zoning, split_id
from drivelike.problem.day import RouteKey
from drivelike.problem.route import Route
from drivelike.sequencing.context.block import Block, nearness
from drivelike.sequencing.context.ids import count_patterns, id_features, pattern_features
from drivelike.sequencing.context.precedents import Precedents
from drivelike.sequencing.context.travel import travel_features
from drivelike.sequencing.zones import DrivenZones, ZoneTimes
from drivelike.settings import FeatureGroup

_MADE_UP_DAYS = 24
_FEW_STOPS, _COHESION, _ALIKE_SHARE = 20, 0.2, 0.7
_UNKNOWN_SHARE = 0.2
"""Of a route's places. With more, zones drawn from travel times serve as well as history's."""


@dataclass(frozen=True, eq=False)
class Features:
    """A training route's, in driven order. Those of pairs are at half precision, to keep them small."""

    pairs: Floats
    nodes: Floats
    pair_names: tuple[str, ...]
    node_names: tuple[str, ...]

    def belonging_to(self, groups: Sequence[FeatureGroup]) -> tuple[Bools, Bools]:
        sides = self.pair_names, self.node_names
        pairs, nodes = (np.array([name.partition(".")[0] in groups for name in own]) for own in sides)
        return pairs, nodes


@dataclass(frozen=True, eq=False)
class Memory:
    """What is known of the history, in the forms that features ask for."""

    scheme: IdScheme
    id_counts: Counts
    history: Mapping[str, ZonedRoutes]
    weights: Mapping[str, DepotWeights] | None = None
    """θ, for the networks of release 0.1, which read it."""
    precedents: dict[str, Precedents] = field(default_factory=dict)
    """Filled as depots are asked for."""

    def features(self, key: RouteKey, times: ZoneTimes, hidden: Bools | None = None) -> Block:
        """`hidden` marks the routes in this depot's history that may not serve as precedents."""
        zoning = times.zoning
        ids = self.scheme.parse(zoning.names)
        by_place, by_id = self._precedents(key.depot).features(zoning, key.day, hidden)
        blocks: dict[FeatureGroup, Block] = {
            "travel": travel_features(times),
            "ids": id_features(ids, times),
            "id_patterns": pattern_features(ids, key.depot, self.id_counts, times),
            "history_by_place": by_place,
            "history_by_id": by_id,
        }
        if self.weights is not None:
            blocks["theta"] = _theta_features(self.weights.get(key.depot) or DepotWeights.untrained(), zoning)
        return sum((block.named(group) for group, block in blocks.items()), Block())

    def with_past_zones(self, route: Route) -> Route:
        """A route whose zones are missing, or mean nothing to history, takes those that its places had."""
        own, precedents = route.zones[1:], self._precedents(route.key.depot)
        is_zoned = own.count(None) <= len(own) / 2
        if is_zoned and (
            not precedents.names or sum(zone in precedents.names for zone in own) > len(own) / 4
        ):
            return route
        if not precedents.names and not any(own):
            return route
        past = precedents.zones_at(route.coordinates[1:], route.key.day)
        zones = past if is_zoned else [ours or theirs for ours, theirs in zip(own, past, strict=True)]
        is_covered = zones.count(None) < len(zones) * _UNKNOWN_SHARE
        if not is_zoned:
            return replace(route, zones=(None, *zones)) if is_covered else route
        # New ids of a known pattern still say how their zones nest, unless they only rename history's.
        shapes = [split_id(zone)[0] in self.scheme.patterns for zone in own if zone]
        is_scattered = not _hang_together(route)
        if is_covered and (is_scattered or np.mean(shapes) < 0.5 or _are_alike(own, zones)):
            return replace(route, zones=(None, *zones))
        return replace(route, zones=(None,) * len(route.zones)) if is_scattered else route

    def _precedents(self, depot: str) -> Precedents:
        if depot not in self.precedents:
            self.precedents[depot] = Precedents(self.history.get(depot, ()))
        return self.precedents[depot]


def _hang_together(route: Route) -> bool:
    """Whether stops share a zone with their nearest neighbour clearly more often than by chance."""
    zones = np.unique([zone or "" for zone in route.zones[1:]], return_inverse=True)[1]
    neighbours = (route.times[1:, 1:] + np.diag(np.full(len(zones), np.inf))).argmin(axis=1)
    sizes = np.bincount(zones)
    by_chance = (sizes * (sizes - 1)).sum() / (len(zones) * (len(zones) - 1))
    shared = float(np.mean(zones == zones[neighbours]))
    return len(zones) < _FEW_STOPS or shared >= by_chance + _COHESION * (1 - by_chance)


def _are_alike(zones: Sequence[str | None], others: Sequence[str | None]) -> bool:
    """Whether they group the stops in much the same way."""
    pairs = Counter(zip(zones, others, strict=True)).most_common()[::-1]
    kept = (sum({pair[side]: count for pair, count in pairs}.values()) for side in (0, 1))
    return min(kept) >= _ALIKE_SHARE * len(zones)


def _theta_features(weights: DepotWeights, zoning: Zoning) -> Block:
    """How inverse optimization moved each arc's cost away from the distance."""
    numbers = weights.atlas.locate(zoning)
    degrees = weights.atlas.degrees_between(zoning, numbers)
    theta, moved = weights.theta.among(numbers, degrees), np.zeros((2, len(numbers) + 1, len(numbers) + 1))
    moved[:, 1:, 1:] = ((theta - degrees) / 0.002).clip(-3, 3), nearness(theta) - nearness(degrees)
    return Block({"moved": moved[0], "rank_moved": moved[1]})


def day_of(past: ZonedRoute) -> int:
    """Routes without a date are dealt into made-up days."""
    key = past.key
    return key.date.toordinal() if key.date else -1 - crc32(f"{key.depot} {key.id}".encode()) % _MADE_UP_DAYS


@dataclass(frozen=True, eq=False)
class OtherDays:
    """Describes one day's training routes from all the others."""

    memory: Memory
    today: int
    """The day as of which the memory's id patterns were counted."""

    def features(self, routes: Sequence[tuple[ZonedRoute, DrivenZones]]) -> list[Features]:
        own, whole, day = [past for past, _ in routes], self.memory, day_of(routes[0][0])
        id_counts = whole.id_counts - count_patterns(own, whole.scheme, self.today)
        memory = replace(whole, id_counts=id_counts)
        depots = {past.key.depot for past in own}
        hidden = {depot: np.array([day_of(past) == day for past in whole.history[depot]]) for depot in depots}
        described = []
        for past, driven in routes:
            block, order = memory.features(past.key, driven.times, hidden[past.key.depot]), driven.order
            pairs, nodes = block.stacked(block.pairs, block.nodes)
            pairs = pairs[order][:, order].astype(np.float16, order="C")
            described.append(Features(pairs, nodes[order], tuple(block.pairs), tuple(block.nodes)))
        return described
