"""The part of training that runs under JAX. Only a process that trains imports this."""

import os
import warnings
from collections.abc import Callable, Iterable
from contextlib import nullcontext, suppress
from functools import partial
from threading import Lock

import numpy as np
from platformdirs import user_cache_dir

from drivelike.arrays import Floats
from drivelike.sequencing.context.network import Array, Batch, Parameters, predict

# One thread for each network: these products are too small to share.
os.environ.setdefault("JAX_PLATFORMS", "cpu")
os.environ.setdefault("JAX_CPU_ENABLE_ASYNC_DISPATCH", "false")
os.environ.setdefault("PJRT_NPROC", "1")
# What one process has compiled serves the others, and later builds.
with suppress(OSError, RuntimeError):  # Without a writable home, each compiles for itself.
    os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", user_cache_dir("drivelike", ensure_exists=True))
os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")

import jax
import jax.numpy as jnp
import optax
from jax.flatten_util import ravel_pytree

warnings.filterwarnings("ignore", "Error writing persistent compilation cache")  # It only saves time.

WEIGHT_DECAY = 0.05
_USUAL_LEGS = 22
_OPTIMIZER = optax.chain(optax.clip_by_global_norm(1.0), optax.adamw(1.0, b2=0.98, weight_decay=WEIGHT_DECAY))
_compiling = Lock()
"""Networks that train side by side would each compile every shape, in twice the time and memory."""


class Descent:
    """A network for zones in training."""

    def __init__(self, start: Parameters) -> None:
        self._vector, self._unravel = ravel_pytree(start)
        self._state, self._average = _OPTIMIZER.init(self._vector), self._vector
        self._shapes: set[tuple[int, ...]] = set()

    @property
    def parameters(self) -> Parameters:
        return jax.tree.map(np.array, self._unravel(self._vector))

    def take_steps(self, batches: Iterable[Batch], rates: Floats) -> float:
        """Returns the mean loss."""
        losses, total, half = [], np.zeros_like(self._vector), len(rates) // 2
        for step, (batch, rate) in enumerate(zip(batches, rates.tolist(), strict=True)):
            self._vector, self._state, loss = self._step(self._vector, batch, rate)
            losses.append(float(loss))
            total += (step >= half) * np.asarray(self._vector)
        self._average = jnp.asarray(total / (len(rates) - half))
        return float(np.mean(losses))

    def loss_on(self, batches: Iterable[Batch]) -> float:
        """With the mean weights of the latest steps, which show where a falling rate would lead."""
        steps = (self._step(self._average, batch, 0.0) for batch in batches)
        return float(np.mean([float(loss) for *_, loss in steps]))

    def _step(self, vector: Array, batch: Batch, rate: float) -> tuple[Array, Array, Array]:
        with nullcontext() if batch.pairs.shape in self._shapes else _compiling:
            self._shapes.add(batch.pairs.shape)
            return _step(self._unravel, vector, self._state, batch, rate)


@partial(jax.jit, static_argnums=0)
def _step(
    unravel: Callable[[Array], Parameters], vector: Array, state: Array, batch: Batch, rate: float
) -> tuple[Array, Array, Array]:
    """On one flat vector, which compiles in a fraction of the time that a tree of weights takes."""
    parameters, routes = unravel(vector), len(batch.present)

    def add(total: Parameters, example: Batch) -> tuple[Parameters, Array]:
        loss, gradient = jax.value_and_grad(_loss)(parameters, example)
        return jax.tree.map(jnp.add, total, gradient), loss

    # One route at a time stays in the processor's cache, and takes a third less than all at once.
    total, losses = jax.lax.scan(add, jax.tree.map(jnp.zeros_like, parameters), batch)
    change, state = _OPTIMIZER.update(ravel_pytree(total)[0] / routes, state, vector)
    return vector + rate * change, state, losses.mean()


def _loss(parameters: Parameters, example: Batch) -> Array:
    """Cross-entropy of each head. A pair's order and gap count by the stops that its zones hold."""
    present, shares, size = example.present, example.shares, len(example.present)
    pairs = example.pairs.astype(jnp.float32) * example.pair_scale
    prediction = predict(parameters, pairs, example.nodes, present)
    driven = jax.nn.one_hot((jnp.arange(size) + 1) % present.sum(), size) * present[:, None]
    done = jnp.cumsum(shares) - shares / 2
    ahead, weight = done - done[:, None], shares * shares[:, None] * (1 - jnp.eye(size))
    return jnp.sum(
        -driven * (prediction.successor + prediction.predecessor) / (2 * _USUAL_LEGS)
        + 2 * weight * optax.sigmoid_binary_cross_entropy(prediction.earlier, ahead > 0)
        + 4 * weight * optax.sigmoid_binary_cross_entropy(prediction.gap, abs(ahead))
    )
