"""A route's features, from what is known of the history.

A new route has no history from its own day. If a training route had, the networks would learn to trust
history that will not be there, so its features leave that day out.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from drivelike.arrays import Bools
from drivelike.model.snapshot import DepotWeights
from drivelike.model.sparse import Counts
from drivelike.model.zones import IdScheme, ZonedRoute, ZonedRoutes, Zoning, day_of, latest_day, split_id
from drivelike.problem.day import RouteKey
from drivelike.problem.route import Route
from drivelike.sequencing.context.block import Block, Features, nearness
from drivelike.sequencing.context.ids import count_patterns, id_features, pattern_features
from drivelike.sequencing.context.precedents import Precedents
from drivelike.sequencing.context.travel import travel_features
from drivelike.sequencing.zones import DrivenZones, ZoneTimes
from drivelike.settings import FeatureGroup

_FEW_STOPS, _COHESION, _ALIKE_SHARE = 20, 0.2, 0.7
_UNKNOWN_SHARE = 0.2
"""Of a route's places. With more, zones drawn from travel times serve as well as history's."""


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


class OtherDays:
    """Describes training routes from all days but their own."""

    def __init__(self, memory: Memory, history: ZonedRoutes) -> None:
        self._whole, self._today = memory, latest_day(history)
        self._days: dict[int, list[ZonedRoute]] = defaultdict(list)
        for past in history:
            self._days[day_of(past)].append(past)
        self._latest: tuple[int, Memory] | None = None

    def features(self, routes: Sequence[tuple[ZonedRoute, DrivenZones]]) -> list[Features]:
        """Of some routes of one day."""
        memory = self._without(day := day_of(routes[0][0]))
        depots = {past.key.depot for past, _ in routes}
        hidden = {
            depot: np.array([day_of(past) == day for past in memory.history[depot]]) for depot in depots
        }
        described = []
        for past, driven in routes:
            block, order = memory.features(past.key, driven.times, hidden[past.key.depot]), driven.order
            pairs, nodes = block.stacked(block.pairs, block.nodes)
            pairs = pairs[np.ix_(order, order)].astype(np.float16, order="C")
            described.append(Features(pairs, nodes[order], tuple(block.pairs), tuple(block.nodes)))
        return described

    def _without(self, day: int) -> Memory:
        if not self._latest or self._latest[0] != day:
            own = count_patterns(self._days[day], self._whole.scheme, self._today)
            self._latest = day, replace(self._whole, id_counts=self._whole.id_counts - own)
        return self._latest[1]
