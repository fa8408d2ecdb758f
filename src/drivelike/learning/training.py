"""Training the context networks, under JAX. Only a build imports this."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice

import numpy as np

from drivelike.domain.history import PastRoute
from drivelike.domain.settings.context import ContextSettings
from drivelike.domain.workers import Workers
from drivelike.learning.batches import Batch, Batches
from drivelike.learning.features import Features
from drivelike.learning.network import Array, Parameters, initial_parameters, predict

# One thread: these products are too small to share, and sums then round the same for any number of jobs.
os.environ.setdefault("JAX_PLATFORMS", "cpu")
os.environ.setdefault("JAX_CPU_ENABLE_ASYNC_DISPATCH", "false")
os.environ.setdefault("PJRT_NPROC", "1")

import jax
import jax.numpy as jnp
import optax
from jax.flatten_util import ravel_pytree

LEARNING_RATE = 6e-3
WEIGHT_DECAY = 0.05
LEAST_STEPS = 100
"""A short history gets more epochs than the settings ask for."""
_STEPS_PER_ROUND = 20
_USUAL_LEGS = 22


def train(
    routes: Sequence[PastRoute],
    features: Sequence[Features],
    settings: ContextSettings,
    seed: int,
    workers: Workers,
) -> tuple[tuple[Parameters, ...], tuple[float, ...]]:
    """The networks, and their mean loss in each epoch."""
    batches = Batches.of(routes, features, settings.without, passes=settings.epochs * settings.networks)
    rounds = -(-max(settings.epochs * batches.per_epoch, LEAST_STEPS) // _STEPS_PER_ROUND)
    rngs = np.random.default_rng(seed).spawn(settings.networks)
    trainees = [_Trainee(batches, settings, rounds * _STEPS_PER_ROUND, rng) for rng in rngs]
    workers.in_rounds([trainee.practise for trainee in trainees], rounds, "Training networks")
    by_step = np.mean([trainee.losses for trainee in trainees], axis=0)
    losses = tuple(float(epoch.mean()) for epoch in np.array_split(by_step, settings.epochs))
    return tuple(trainee.parameters() for trainee in trainees), losses


class _Trainee:
    def __init__(
        self, batches: Batches, settings: ContextSettings, steps: int, rng: np.random.Generator
    ) -> None:
        sample = batches.features[0]
        pairs, nodes = sample.pairs.shape[-1], sample.nodes.shape[-1] + 1
        start = initial_parameters(pairs, nodes, settings.width, settings.blocks, rng)
        # The inputs that training never shows must count for nothing afterwards, when they are there.
        unused_pairs, unused_nodes = sample.belonging_to(settings.without)
        start["pair"][unused_pairs] = start["reverse"][unused_pairs] = 0.0
        start["tail"][:-1][unused_nodes] = start["head"][:-1][unused_nodes] = 0.0
        self._vector, self._unravel = ravel_pytree(start)
        self._state = _OPTIMIZER.init(self._vector)
        self._lessons = zip(batches.forever(rng), _rates(steps), strict=False)
        self.losses: list[float] = []

    def practise(self) -> None:
        for batch, rate in islice(self._lessons, _STEPS_PER_ROUND):
            self._vector, self._state, loss = _step(self._unravel, self._vector, self._state, batch, rate)
            self.losses.append(float(loss))

    def parameters(self) -> Parameters:
        return {name: np.array(value) for name, value in self._unravel(self._vector).items()}


def _rates(steps: int) -> list[float]:
    """A short warm-up, then straight down to zero."""
    done = (np.arange(steps) + 0.5) / steps
    return (LEARNING_RATE * np.minimum(done / 0.05, (1 - done) / 0.95)).tolist()


_OPTIMIZER = optax.chain(optax.clip_by_global_norm(1.0), optax.adamw(1.0, b2=0.98, weight_decay=WEIGHT_DECAY))


@partial(jax.jit, static_argnums=0)
def _step(
    unravel: Callable[[Array], Parameters], vector: Array, state: Array, batch: Batch, rate: float
) -> tuple[Array, Array, Array]:
    """On one flat vector, which compiles in a fraction of the time that a tree of weights takes."""
    loss, gradient = jax.value_and_grad(_loss)(unravel(vector), batch)
    change, state = _OPTIMIZER.update(ravel_pytree(gradient)[0], state, vector)
    return vector + rate * change, state, loss


def _loss(parameters: Parameters, batch: Batch) -> Array:
    """Cross-entropy of each head. A pair's order and gap count by the stops that its zones hold."""
    pairs = batch.pairs.astype(jnp.float32) * batch.pair_scale[:, None, None]
    prediction = predict(parameters, pairs, batch.nodes, batch.present)
    size = batch.present.shape[1]
    following = (jnp.arange(size) + 1) % batch.present.sum(axis=1, keepdims=True)
    driven = jax.nn.one_hot(following, size) * batch.present[..., None]
    done = jnp.cumsum(batch.shares, axis=1) - batch.shares / 2
    ahead = done[:, None] - done[:, :, None]
    weight = batch.shares[:, None] * batch.shares[:, :, None] * (1 - jnp.eye(size))
    losses = (
        -driven * (prediction.successor + prediction.predecessor) / (2 * _USUAL_LEGS)
        + 2 * weight * optax.sigmoid_binary_cross_entropy(prediction.earlier, ahead > 0)
        + 4 * weight * optax.sigmoid_binary_cross_entropy(prediction.gap, abs(ahead))
    )
    return losses.sum(axis=(1, 2)).mean()
