"""Training the context networks for as long as held-out days gain by it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import ceil, inf
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from drivelike.arrays import Bools, Floats, Ints, positions
from drivelike.model.zones import MAX_ZONES, ZonedRoutes, day_of
from drivelike.sequencing.context.block import Features
from drivelike.sequencing.context.network import Batch, Parameters, initial_parameters
from drivelike.settings import ContextSettings, FeatureGroup

if TYPE_CHECKING:
    from drivelike.sequencing.context.gradient_steps import Descent

SIZES = (*range(8, 32, 2), 32, 36, 40, 48, 56, 64, 80, 96, 128, 160, 200, 256, 320, MAX_ZONES + 1)
"""The numbers of nodes that routes are padded to. They are few, so that an image can hold all compiled."""
ROUTES_PER_BATCH = 8
PAIRS_PER_BATCH = 8 * 50**2
COMPILE_PAIRS = 150_000
"""A compilation takes as long as the usual training on this many pairs."""
MOST_SHAPES = 4
"""Compiling each leaves 50 MB behind."""

FEATURE_DROPOUT = 0.1
HISTORY_DROPOUT = 0.1
"""The share of routes that are shown without history, so that new depots are no surprise."""
_HISTORY: tuple[FeatureGroup, ...] = ("history_by_place", "history_by_id")
LEARNING_RATE = 6e-3
WARM_UP_EPOCHS, WARM_UP_SHARE = 0.3, 0.05
"""The rate rises for so many epochs, or for this share of a training whose length is known."""
LEAST_STEPS = 100
"""An epoch passes several times over a history that is too short for this many."""
PAIRS_TO_HOLD_OUT = 400_000
"""With fewer pairs of zones, every epoch is cheap, and the held-out loss is too noisy to stop by."""
HELD_OUT_ROUTES = 160
LEAST_GAIN = 0.01
"""The share by which an epoch must lower the held-out loss for another to follow."""
FALLING_SHARE = 0.4
"""Epochs at a falling rate, for each at the full rate."""
MOST_NETWORKS, ENSEMBLE_PAIRS = 4, 1_500_000


@dataclass(frozen=True, eq=False)
class Batches:
    """Training routes, padded to a few fixed shapes, since JAX compiles once for each shape."""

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
        features: Sequence[Features],
        shares: Sequence[Floats],
        weights: Floats,
        without: Sequence[FeatureGroup],
    ) -> Batches:
        sizes = np.take(SIZES, np.searchsorted(SIZES, [len(own) for own in shares]))
        groups = _split_by_size(np.argsort(sizes, kind="stable"), sizes)
        shapes = [(int(sizes[group[-1]]), group) for group in groups]
        unused, of_history = features[0].belonging_to(without), features[0].belonging_to(_HISTORY)[0]
        return cls(features, shares, 3 * (weights.max() - weights), shapes, unused, of_history)

    def among(self, chosen: Bools) -> Batches:
        return replace(self, shapes=[(size, members[chosen[members]]) for size, members in self.shapes])

    @property
    def per_pass(self) -> int:
        return sum(ceil(len(members) / _batch_size(size)) for size, members in self.shapes)

    def shuffled(self, rng: np.random.Generator, dropout: bool = True) -> Iterator[Batch]:
        """One pass over the routes. Some come twice, to fill a size's last batch."""
        drawn: list[tuple[int, Ints]] = []
        for size, members in self.shapes:
            shape = ceil(len(members) / _batch_size(size)), _batch_size(size)
            drawn += [(size, chosen) for chosen in np.resize(rng.permutation(members), shape)]
        for index in rng.permutation(len(drawn)):
            size, chosen = drawn[index]
            examples = [self._example(route, size, rng, dropout) for route in chosen]
            yield Batch(*map(np.stack, zip(*examples, strict=True)))

    def _example(self, route: int, size: int, rng: np.random.Generator, dropout: bool) -> Batch:
        def kept(unused: Bools) -> Floats:
            share = dropout * FEATURE_DROPOUT
            return (~unused & (rng.random(len(unused)) > share)) / np.float32(1 - share)

        own, (unused_pairs, unused_nodes) = self.features[route], self.unused
        end = len(own.nodes)
        pairs = np.zeros((size, size, len(unused_pairs)), np.float16)
        nodes, shares = np.zeros((size, len(unused_nodes) + 1), np.float32), np.zeros(size, np.float32)
        pairs[:end, :end], shares[:end] = own.pairs, self.shares[route]
        nodes[:end, :-1], nodes[:end, -1] = own.nodes * kept(unused_nodes), self.shortfalls[route]
        forgotten = self.of_history & (rng.random() < dropout * HISTORY_DROPOUT)
        return Batch(pairs, nodes, kept(unused_pairs | forgotten), np.arange(size) < end, shares)


def _batch_size(nodes: int) -> int:
    return max(1, min(ROUTES_PER_BATCH, PAIRS_PER_BATCH // nodes**2))


def _split_by_size(ascending: Ints, sizes: Ints, most: int = MOST_SHAPES) -> list[Ints]:
    """Split where the padding saved is worth another compilation."""
    squares = sizes[ascending] ** 2
    saved = (squares[-1] - squares) * np.arange(1, len(squares) + 1)
    if most == 1 or saved.max() < COMPILE_PAIRS:
        return [ascending]
    smaller, larger = np.split(ascending, [saved.argmax() + 1])
    return _split_by_size(smaller, sizes, most // 2) + _split_by_size(larger, sizes, most // 2)


class Trained(NamedTuple):
    parameters: Parameters
    features: tuple[tuple[str, ...], tuple[str, ...]]
    """The names of those of pairs and of nodes."""
    losses: tuple[float, ...]
    """In each epoch."""


@dataclass(frozen=True, eq=False)
class Trainer:
    """Trains networks where the features are kept. It holds the rest of what they learn from."""

    shares: Sequence[Floats]
    weights: Floats
    is_held_out: Bools
    settings: ContextSettings

    @classmethod
    def of(cls, routes: ZonedRoutes, settings: ContextSettings) -> Trainer:
        shares, weights = [past.zoning.shares for past in routes], np.array([past.weight for past in routes])
        is_held_out = _held_out(np.array(list(map(day_of, routes)))) & (_pairs(shares) >= PAIRS_TO_HOLD_OUT)
        return cls(shares, weights, is_held_out, settings)

    def networks(self, are_rounds: bool) -> int:
        """Their mean gains less on a longer history. On regular rounds, zones decide little."""
        by_size = min(max(ENSEMBLE_PAIRS // _pairs(self.shares), 1), MOST_NETWORKS)
        return self.settings.networks or (1 if are_rounds else by_size)

    def train(self, features: Sequence[Features], rng: np.random.Generator) -> Trained:
        """One network. The rate stays high while held-out days gain, and then falls over all routes."""
        from drivelike.sequencing.context.gradient_steps import Descent

        batches = Batches.of(features, self.shares, self.weights, self.settings.without)
        descent, epochs = Descent(_untrained(batches, self.settings, rng)), self.settings.epochs
        losses = self._while_gaining(descent, batches, rng) if self.is_held_out.any() and epochs > 1 else []
        passes = ceil(LEAST_STEPS / (epochs * batches.per_pass))
        left = min(ceil(len(losses) * FALLING_SHARE), epochs - len(losses)) if losses else epochs
        done = _midpoints(left * passes * batches.per_pass)
        shares = 1 - done if losses else np.minimum(done / WARM_UP_SHARE, (1 - done) / (1 - WARM_UP_SHARE))
        for rates in np.split(LEARNING_RATE * shares, left):
            drawn = (batch for _ in range(passes) for batch in batches.shuffled(rng))
            losses.append(descent.take_steps(drawn, rates))
        return Trained(descent.parameters, (features[0].pair_names, features[0].node_names), tuple(losses))

    def _while_gaining(self, descent: Descent, batches: Batches, rng: np.random.Generator) -> list[float]:
        """Epochs at the full rate, without the held-out days. Returns their losses."""
        seen, unseen = batches.among(~self.is_held_out), batches.among(self.is_held_out)
        losses, best = list[float](), inf
        while len(losses) + ceil(len(losses) * FALLING_SHARE) < self.settings.epochs:
            warmth = np.minimum((len(losses) + _midpoints(seen.per_pass)) / WARM_UP_EPOCHS, 1.0)
            losses.append(descent.take_steps(seen.shuffled(rng), LEARNING_RATE * warmth))
            held_out = descent.loss_on(unseen.shuffled(np.random.default_rng(0), dropout=False))
            if held_out > (1 - LEAST_GAIN) * best:
                break
            best = held_out
        return losses


def _pairs(shares: Sequence[Floats]) -> int:
    return sum(len(own) ** 2 for own in shares)


def _midpoints(steps: int) -> Floats:
    return (np.arange(steps) + 0.5) / steps


def _held_out(days: Ints) -> Bools:
    """The routes of a few days, spread over the history."""
    distinct = np.unique(days)
    shuffled = np.random.default_rng(0).permutation(len(distinct))[np.searchsorted(distinct, days)]
    return positions(np.argsort(shuffled, kind="stable")) < min(len(days) // 8, HELD_OUT_ROUTES)


def _untrained(batches: Batches, settings: ContextSettings, rng: np.random.Generator) -> Parameters:
    unused_pairs, unused_nodes = batches.unused
    start = initial_parameters(len(unused_pairs), len(unused_nodes) + 1, settings.width, settings.blocks, rng)
    # The inputs that training never shows must count for nothing afterwards, when they are there.
    start["pair"][unused_pairs] = start["reverse"][unused_pairs] = 0.0
    start["tail"][:-1][unused_nodes] = start["head"][:-1][unused_nodes] = 0.0
    return start
