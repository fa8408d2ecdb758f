"""Training the context networks side by side, an epoch at a time."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from drivelike.arrays import Floats
from drivelike.model.zones import ZonedRoute
from drivelike.parallel.pool import Pool
from drivelike.sequencing.context.batches import Batches
from drivelike.sequencing.context.features import Features
from drivelike.sequencing.context.network import Parameters, initial_parameters
from drivelike.settings import ContextSettings, Settings

LEARNING_RATE = 6e-3
LEAST_STEPS = 100
"""An epoch passes several times over a history that is too short for this many."""


def train(
    routes: Sequence[ZonedRoute], features: Sequence[Features], settings: Settings, pool: Pool
) -> tuple[tuple[Parameters, ...], tuple[float, ...]]:
    """The networks, and their mean loss in each epoch."""
    size = settings.context
    batches = Batches.of(routes, features, size.without, passes=size.epochs * size.networks)
    run = _TrainingRun(batches, -(-LEAST_STEPS // (size.epochs * batches.per_pass)), size.epochs)
    rngs = np.random.default_rng(settings.seed).spawn(size.networks)
    states = [_TrainingState(_untrained(batches, size, rng), rng) for rng in rngs]
    states = pool.in_rounds(run.epoch, states, size.epochs, "Training networks")
    losses = np.mean([state.losses for state in states], axis=0)
    return tuple(state.parameters for state in states), tuple(losses.tolist())


@dataclass(frozen=True, eq=False)
class _TrainingState:
    """All that one epoch hands to the next, which another worker may take."""

    parameters: Parameters
    rng: np.random.Generator
    moments: Sequence[Floats] = ()
    losses: tuple[float, ...] = ()


@dataclass(frozen=True, eq=False)
class _TrainingRun:
    batches: Batches
    passes: int
    epochs: int

    def epoch(self, state: _TrainingState) -> _TrainingState:
        from drivelike.sequencing.context.gradient_steps import take_steps

        batches = (batch for _ in range(self.passes) for batch in self.batches.shuffled(state.rng))
        steps = zip(batches, self._rates(epoch=len(state.losses)), strict=True)
        parameters, moments, loss = take_steps(state.parameters, state.moments, steps)
        return _TrainingState(parameters, state.rng, moments, (*state.losses, loss))

    def _rates(self, epoch: int) -> list[float]:
        """A short warm-up, then straight down to zero."""
        steps = self.passes * self.batches.per_pass
        done = (epoch + (np.arange(steps) + 0.5) / steps) / self.epochs
        return (LEARNING_RATE * np.minimum(done / 0.05, (1 - done) / 0.95)).tolist()


def _untrained(batches: Batches, settings: ContextSettings, rng: np.random.Generator) -> Parameters:
    unused_pairs, unused_nodes = batches.unused
    start = initial_parameters(len(unused_pairs), len(unused_nodes) + 1, settings.width, settings.blocks, rng)
    # The inputs that training never shows must count for nothing afterwards, when they are there.
    start["pair"][unused_pairs] = start["reverse"][unused_pairs] = 0.0
    start["tail"][:-1][unused_nodes] = start["head"][:-1][unused_nodes] = 0.0
    return start
