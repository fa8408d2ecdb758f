"""Training the context networks side by side, an epoch at a time."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from drivelike.domain.arrays import Floats
from drivelike.domain.history import PastRoute
from drivelike.domain.settings.context import ContextSettings
from drivelike.domain.workers import Workers
from drivelike.learning.batches import Batches
from drivelike.learning.features import Features
from drivelike.learning.network import Parameters, initial_parameters

LEARNING_RATE = 6e-3
LEAST_STEPS = 100
"""An epoch passes several times over a history that is too short for this many."""


def train(
    routes: Sequence[PastRoute],
    features: Iterable[Features],
    settings: ContextSettings,
    seed: int,
    workers: Workers,
) -> tuple[tuple[Parameters, ...], tuple[float, ...]]:
    """The networks, and their mean loss in each epoch."""
    with workers.stash(features) as stashed:
        batches = Batches.of(routes, stashed, settings.without, passes=settings.epochs * settings.networks)
        passes = -(-LEAST_STEPS // (settings.epochs * batches.per_pass))
        course = _Course(batches, passes, settings.epochs)
        rngs = np.random.default_rng(seed).spawn(settings.networks)
        novices = [_Trainee(_untrained(batches, settings, rng), rng) for rng in rngs]
        trainees = workers.in_rounds(course.epoch, novices, settings.epochs, "Training networks")
    losses = np.mean([trainee.losses for trainee in trainees], axis=0)
    return tuple(trainee.parameters for trainee in trainees), tuple(losses.tolist())


@dataclass(frozen=True, eq=False)
class _Trainee:
    """All that one epoch hands to the next, which another worker may take."""

    parameters: Parameters
    rng: np.random.Generator
    moments: Sequence[Floats] = ()
    losses: tuple[float, ...] = ()


@dataclass(frozen=True, eq=False)
class _Course:
    batches: Batches
    passes: int
    epochs: int

    def epoch(self, trainee: _Trainee) -> _Trainee:
        from drivelike.learning.gradient_steps import take_steps

        batches = (batch for _ in range(self.passes) for batch in self.batches.shuffled(trainee.rng))
        steps = zip(batches, self._rates(epoch=len(trainee.losses)), strict=True)
        parameters, moments, loss = take_steps(trainee.parameters, trainee.moments, steps)
        return _Trainee(parameters, trainee.rng, moments, (*trainee.losses, loss))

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
