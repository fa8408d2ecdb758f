"""Training the context networks side by side, an epoch at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from math import ceil

import numpy as np

from drivelike.arrays import Bools, Floats, Ints
from drivelike.model.zones import ZonedRoutes
from drivelike.parallel.pool import Pool
from drivelike.sequencing.context.features import Features
from drivelike.sequencing.context.network import Batch, Parameters, initial_parameters
from drivelike.sequencing.zones import MAX_ZONES
from drivelike.settings import ContextSettings, FeatureGroup, Settings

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
LEARNING_RATE = 6e-3
LEAST_STEPS = 100
"""An epoch passes several times over a history that is too short for this many."""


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
        cls, routes: ZonedRoutes, features: Sequence[Features], without: Sequence[FeatureGroup], passes: int
    ) -> "Batches":
        shares, weights = [past.zoning.shares for past in routes], np.array([past.weight for past in routes])
        sizes = np.take(SIZES, np.searchsorted(SIZES, [len(own) for own in shares]))
        groups = _split_by_size(np.argsort(sizes, kind="stable"), sizes, passes)
        shapes = [(int(sizes[group[-1]]), group) for group in groups]
        unused, of_history = features[0].belonging_to(without), features[0].belonging_to(_HISTORY)[0]
        return cls(features, shares, 3 * (weights.max() - weights), shapes, unused, of_history)

    @property
    def per_pass(self) -> int:
        return sum(ceil(len(members) / _batch_size(size)) for size, members in self.shapes)

    def shuffled(self, rng: np.random.Generator) -> Iterator[Batch]:
        """One pass over the routes. Some come twice, to fill a size's last batch."""
        drawn: list[tuple[int, Ints]] = []
        for size, members in self.shapes:
            shape = ceil(len(members) / _batch_size(size)), _batch_size(size)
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


def train(
    routes: ZonedRoutes, features: Sequence[Features], settings: Settings, pool: Pool
) -> tuple[tuple[Parameters, ...], tuple[float, ...]]:
    """The networks, and their mean loss in each epoch."""
    size = settings.context
    batches = Batches.of(routes, features, size.without, passes=size.epochs * size.networks)
    passes = ceil(LEAST_STEPS / (size.epochs * batches.per_pass))
    rngs = np.random.default_rng(settings.seed).spawn(size.networks)
    states = [_TrainingState(_untrained(batches, size, rng), rng) for rng in rngs]
    epoch = partial(_epoch, batches, passes, size.epochs)
    states = pool.in_rounds(epoch, states, size.epochs, "Training networks")
    losses = np.mean([state.losses for state in states], axis=0)
    return tuple(state.parameters for state in states), tuple(losses.tolist())


@dataclass(frozen=True, eq=False)
class _TrainingState:
    """All that one epoch hands to the next, which another worker may take."""

    parameters: Parameters
    rng: np.random.Generator
    moments: Sequence[Floats] = ()
    losses: tuple[float, ...] = ()


def _epoch(batches: Batches, passes: int, epochs: int, state: _TrainingState) -> _TrainingState:
    from drivelike.sequencing.context.gradient_steps import take_steps

    count = passes * batches.per_pass
    done = (len(state.losses) + (np.arange(count) + 0.5) / count) / epochs
    rates = LEARNING_RATE * np.minimum(done / 0.05, (1 - done) / 0.95)  # A short warm-up, then down to zero.
    drawn = (batch for _ in range(passes) for batch in batches.shuffled(state.rng))
    steps = zip(drawn, rates.tolist(), strict=True)
    parameters, moments, loss = take_steps(state.parameters, state.moments, steps)
    return _TrainingState(parameters, state.rng, moments, (*state.losses, loss))


def _untrained(batches: Batches, settings: ContextSettings, rng: np.random.Generator) -> Parameters:
    unused_pairs, unused_nodes = batches.unused
    start = initial_parameters(len(unused_pairs), len(unused_nodes) + 1, settings.width, settings.blocks, rng)
    # The inputs that training never shows must count for nothing afterwards, when they are there.
    start["pair"][unused_pairs] = start["reverse"][unused_pairs] = 0.0
    start["tail"][:-1][unused_nodes] = start["head"][:-1][unused_nodes] = 0.0
    return start
