"""Training routes in padded batches of a few fixed shapes, since JAX compiles once for each shape."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from drivelike.domain.arrays import Bools, Floats, Ints
from drivelike.domain.history import PastRoute
from drivelike.domain.settings.context import FeatureGroup
from drivelike.learning.features import Features

ROUTES_PER_BATCH = 8
PAIRS_PER_BATCH = 8 * 50**2
COMPILE_PAIRS = 1_500_000
"""A compilation takes as long as training on this many pairs."""

FEATURE_DROPOUT = 0.1
HISTORY_DROPOUT = 0.1
"""The share of routes that are shown without history, so that new depots are no surprise."""
_HISTORY: tuple[FeatureGroup, ...] = ("history_by_place", "history_by_id", "theta")


class Batch(NamedTuple):
    """Each route's nodes are in driven order, which the network cannot see: it has no notion of position."""

    pairs: Floats
    nodes: Floats
    pair_scale: Floats
    """What dropout multiplies each route's pair features by."""
    present: Bools
    shares: Floats


@dataclass(frozen=True, eq=False)
class Batches:
    routes: Sequence[PastRoute]
    features: Sequence[Features]
    without: Sequence[FeatureGroup]
    shapes: list[tuple[int, Ints]]
    """Each padded size, and the routes that take it."""

    @classmethod
    def of(
        cls,
        routes: Sequence[PastRoute],
        features: Sequence[Features],
        without: Sequence[FeatureGroup],
        passes: int,
    ) -> "Batches":
        sizes = np.array([len(own.nodes) for own in features])
        groups = _split_by_size(np.argsort(sizes, kind="stable"), sizes, passes)
        return cls(routes, features, without, [(int(sizes[group[-1]]), group) for group in groups])

    @property
    def per_epoch(self) -> int:
        return sum(-(-len(members) // _batch_size(size)) for size, members in self.shapes)

    def forever(self, rng: np.random.Generator) -> Iterator[Batch]:
        while True:
            epoch: list[tuple[int, Ints]] = []
            for size, members in self.shapes:
                shape = -(-len(members) // _batch_size(size)), _batch_size(size)
                epoch += [(size, chosen) for chosen in np.resize(rng.permutation(members), shape)]
            for index in rng.permutation(len(epoch)):
                size, chosen = epoch[index]
                yield self._pad(size, chosen, rng)

    @cached_property
    def _best_weight(self) -> float:
        return max(past.weight for past in self.routes)

    def _pad(self, size: int, chosen: Ints, rng: np.random.Generator) -> Batch:
        first, count = self.features[0], len(chosen)
        pairs = np.zeros((count, size, size, first.pairs.shape[-1]), np.float16)
        nodes = np.zeros((count, size, first.nodes.shape[-1] + 1), np.float32)
        present, shares = np.zeros((count, size), np.bool_), np.zeros((count, size), np.float32)
        for row, route in enumerate(chosen):
            past, own = self.routes[route], self.features[route]
            end = len(own.nodes)
            pairs[row, :end, :end], nodes[row, :end, :-1] = own.pairs, own.nodes
            nodes[row, :end, -1] = 3 * (self._best_weight - past.weight)
            present[row, :end], shares[row, :end] = True, past.zoning.shares

        def kept(features: int) -> Floats:
            return (rng.random((count, features)) > FEATURE_DROPOUT) / np.float32(1 - FEATURE_DROPOUT)

        unused_pairs, unused_nodes = first.belonging_to(self.without)
        forgotten = first.belonging_to(_HISTORY)[0] & (rng.random((count, 1)) < HISTORY_DROPOUT)
        nodes[..., :-1] *= (kept(len(unused_nodes)) * ~unused_nodes)[:, None]
        return Batch(pairs, nodes, kept(len(unused_pairs)) * ~(unused_pairs | forgotten), present, shares)


def _batch_size(nodes: int) -> int:
    return max(1, min(ROUTES_PER_BATCH, PAIRS_PER_BATCH // nodes**2))


def _split_by_size(ascending: Ints, sizes: Ints, passes: int) -> list[Ints]:
    """Split where the padding saved is worth another compilation."""
    squares = sizes[ascending] ** 2
    saved = (squares[-1] - squares) * np.arange(1, len(squares) + 1) * passes
    if saved.max() < COMPILE_PAIRS:
        return [ascending]
    smaller, larger = np.split(ascending, [saved.argmax() + 1])
    return _split_by_size(smaller, sizes, passes) + _split_by_size(larger, sizes, passes)
