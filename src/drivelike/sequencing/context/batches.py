"""Training routes in padded batches of a few fixed shapes, since JAX compiles once for each shape."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from drivelike.arrays import Bools, Floats, Ints
from drivelike.model.zones import ZonedRoute
from drivelike.sequencing.context.features import Features
from drivelike.sequencing.zones import MAX_ZONES
from drivelike.settings import FeatureGroup

SIZES = (*range(8, 32, 2), 32, 36, 40, 48, 56, 64, 80, 96, 128, 160, 200, 256, 320, MAX_ZONES + 1)
"""The numbers of nodes that routes are padded to. They are few, so that an image can hold all compiled."""
ROUTES_PER_BATCH = 8
PAIRS_PER_BATCH = 8 * 50**2
COMPILE_PAIRS = 1_500_000
"""A compilation takes as long as training on this many pairs."""

FEATURE_DROPOUT = 0.1
HISTORY_DROPOUT = 0.1
"""The share of routes that are shown without history, so that new depots are no surprise."""
_HISTORY: tuple[FeatureGroup, ...] = ("history_by_place", "history_by_id", "theta")


class Batch(NamedTuple):
    """Routes along a first axis, or one of them alone.

    The nodes are in driven order, which the network cannot see: it has no notion of position.
    """

    pairs: Floats
    nodes: Floats
    pair_scale: Floats
    """What dropout multiplies the pair features by."""
    present: Bools
    shares: Floats


@dataclass(frozen=True, eq=False)
class Batches:
    features: Sequence[Features]
    shares: Sequence[Floats]
    shortfalls: Floats
    """How far each route's rating is below the best."""
    shapes: list[tuple[int, Ints]]
    """Each padded size, and the routes that take it."""
    unused: tuple[Bools, Bools]
    """The pair and the node features to train without."""
    of_history: Bools
    """The pair features that a new depot lacks."""

    @classmethod
    def of(
        cls,
        routes: Sequence[ZonedRoute],
        features: Sequence[Features],
        without: Sequence[FeatureGroup],
        passes: int,
    ) -> "Batches":
        shares, weights = [past.zoning.shares for past in routes], np.array([past.weight for past in routes])
        sizes = np.take(SIZES, np.searchsorted(SIZES, [len(own) for own in shares]))
        groups = _split_by_size(np.argsort(sizes, kind="stable"), sizes, passes)
        shapes = [(int(sizes[group[-1]]), group) for group in groups]
        unused, of_history = features[0].belonging_to(without), features[0].belonging_to(_HISTORY)[0]
        return cls(features, shares, 3 * (weights.max() - weights), shapes, unused, of_history)

    @property
    def per_pass(self) -> int:
        return sum(-(-len(members) // _batch_size(size)) for size, members in self.shapes)

    def shuffled(self, rng: np.random.Generator) -> Iterator[Batch]:
        """One pass over the routes. Some come twice, to fill a size's last batch."""
        drawn: list[tuple[int, Ints]] = []
        for size, members in self.shapes:
            shape = -(-len(members) // _batch_size(size)), _batch_size(size)
            drawn += [(size, chosen) for chosen in np.resize(rng.permutation(members), shape)]
        for index in rng.permutation(len(drawn)):
            size, chosen = drawn[index]
            examples = [self._example(route, size, rng) for route in chosen]
            yield Batch(*map(np.stack, zip(*examples, strict=True)))

    def _example(self, route: int, size: int, rng: np.random.Generator) -> Batch:
        def kept(unused: Bools) -> Floats:
            return (~unused & (rng.random(len(unused)) > FEATURE_DROPOUT)) / np.float32(1 - FEATURE_DROPOUT)

        own, (unused_pairs, unused_nodes) = self.features[route], self.unused
        end = len(own.nodes)
        pairs = np.zeros((size, size, len(unused_pairs)), np.float16)
        nodes, shares = np.zeros((size, len(unused_nodes) + 1), np.float32), np.zeros(size, np.float32)
        pairs[:end, :end], shares[:end] = own.pairs, self.shares[route]
        nodes[:end, :-1], nodes[:end, -1] = own.nodes * kept(unused_nodes), self.shortfalls[route]
        forgotten = self.of_history & (rng.random() < HISTORY_DROPOUT)
        return Batch(pairs, nodes, kept(unused_pairs | forgotten), np.arange(size) < end, shares)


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
