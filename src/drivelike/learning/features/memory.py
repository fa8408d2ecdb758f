"""From a route and what is known of the history to the route's features."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from drivelike.domain.arrays import Bools
from drivelike.domain.counts import Counts
from drivelike.domain.history import PastRoute
from drivelike.domain.id_scheme import IdScheme
from drivelike.domain.route import Route, RouteKey
from drivelike.domain.settings.context import FeatureGroup
from drivelike.domain.snapshot import DepotWeights
from drivelike.domain.zone_times import ZoneTimes
from drivelike.domain.zones import Zoning
from drivelike.learning.features import Features
from drivelike.learning.features.block import Block, nearness
from drivelike.learning.features.id_patterns import pattern_features
from drivelike.learning.features.ids import id_features
from drivelike.learning.features.precedents import Precedents
from drivelike.learning.features.travel import travel_features

_UNKNOWN_SHARE = 0.2
"""Of a route's places. With more, zones drawn from travel times serve as well as history's."""
_LARGEST = 8.0
"""Keeps a freak input from swamping the network."""


@dataclass(frozen=True, eq=False)
class Memory:
    """What is known of the history, in the forms that features ask for."""

    scheme: IdScheme
    id_counts: Counts
    weights: Mapping[str, DepotWeights]
    history: Mapping[str, Sequence[PastRoute]]
    precedents: dict[str, Precedents] = field(default_factory=dict)
    """Filled as depots are asked for."""

    def features(self, key: RouteKey, times: ZoneTimes, hidden: Bools | None = None) -> Features:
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
            "theta": _theta_features(self.weights.get(key.depot) or DepotWeights.untrained(), zoning),
        }
        whole = sum(blocks.values(), Block([]))
        pairs, nodes = (
            np.array(part, np.float32).clip(-_LARGEST, _LARGEST) for part in (whole.pairs, whole.nodes)
        )
        groups = tuple((name, len(block.pairs), len(block.nodes)) for name, block in blocks.items())
        return Features(np.ascontiguousarray(pairs.transpose(1, 2, 0)), nodes.T, groups)

    def with_past_zones(self, route: Route) -> Route:
        """A route that mostly lacks zones takes those that its places had, if history knows most of them."""
        own = route.zones[1:]
        if own.count(None) <= len(own) / 2:
            return route
        past = self._precedents(route.key.depot).zones_at(route.coordinates[1:], route.key.day)
        zones = [ours or theirs for ours, theirs in zip(own, past, strict=True)]
        return (
            replace(route, zones=(None, *zones)) if zones.count(None) < len(zones) * _UNKNOWN_SHARE else route
        )

    def _precedents(self, depot: str) -> Precedents:
        if depot not in self.precedents:
            self.precedents[depot] = Precedents(self.history.get(depot, ()))
        return self.precedents[depot]


def _theta_features(weights: DepotWeights, zoning: Zoning) -> Block:
    """How inverse optimization moved each arc's cost away from the distance."""
    numbers = weights.atlas.locate(zoning)
    degrees = weights.atlas.degrees_between(zoning, numbers)
    theta, moved = weights.theta.among(numbers, degrees), np.zeros((2, len(numbers) + 1, len(numbers) + 1))
    moved[:, 1:, 1:] = ((theta - degrees) / 0.002).clip(-3, 3), nearness(theta) - nearness(degrees)
    return Block(list(moved))
