"""A small network that reads one pair of stops at a time.

It trains under NumPy, in less time than JAX takes to load.
"""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from drivelike.arrays import Floats, Ints
from drivelike.model.snapshot import StopNetwork
from drivelike.parallel.pool import Pool
from drivelike.sequencing.context.network import Parameters, probability

_STEPS, _BATCH, _MOST_PASSES, _LEAST_EXAMPLES = 2500, 512, 30, 2000
_RATE, _WEIGHT_DECAY = 6e-3, 0.05
_MOMENTUM, _SQUARES_MOMENTUM = 0.9, 0.98
_UNIT = 2.0**-10
"""Examples keep their features as whole numbers of this, which NumPy widens far faster than half floats."""


class PairExamples(NamedTuple):
    features: Ints
    targets: Floats
    """A column for each of the network's three answers."""
    weights: Floats
    """How many pairs each stands for, likewise."""

    @classmethod
    def of(cls, features: Floats, targets: Floats, weights: Floats) -> PairExamples:
        """Each argument has a column for each pair."""
        units = np.rint(features.T / _UNIT).astype(np.int16, order="C")
        return cls(units, *(own.T.astype(np.float32, order="C") for own in (targets, weights)))


def answers(network: StopNetwork, features: Mapping[str, Floats]) -> Floats:
    """Its three logits, each in the shape of a feature."""
    stacked = np.array([features[name] for name in network.features], np.float32)
    *_, logits = _layers(network.parameters, stacked.reshape(len(stacked), -1).T)
    return logits.T.reshape(3, *stacked.shape[1:]).astype(np.float64)


def fit_pair_network(
    names: tuple[str, ...], examples: Sequence[PairExamples], width: int, seed: int, pool: Pool
) -> StopNetwork | None:
    """None if the examples are too few."""
    if sum(len(own.targets) for own in examples) < _LEAST_EXAMPLES:
        return None
    return StopNetwork(pool.run(partial(_trained, examples, width, np.random.default_rng(seed))), names)


def _trained(examples: Sequence[PairExamples], width: int, rng: np.random.Generator) -> Parameters:
    """By AdamW, at a falling rate."""
    pairs = PairExamples(*map(np.concatenate, zip(*examples, strict=True)))
    steps = min(_STEPS, _MOST_PASSES * len(pairs.targets) // _BATCH)
    vector, parameters = _untrained(pairs.features.shape[1], width, rng)
    mean, squares = np.zeros((2, len(vector)), np.float32)
    for step, rows in enumerate(rng.integers(len(pairs.targets), size=(steps, _BATCH)), 1):
        gradient = _gradient(parameters, PairExamples(*(own.take(rows, axis=0) for own in pairs)))
        gradient /= max(float(np.linalg.norm(gradient)), 1.0)
        mean += (gradient - mean) * ((1 - _MOMENTUM) / (1 - _MOMENTUM**step))
        squares += (gradient**2 + 1e-16 - squares) * ((1 - _SQUARES_MOMENTUM) / (1 - _SQUARES_MOMENTUM**step))
        vector -= _RATE * (1 - (step - 1) / steps) * (mean / np.sqrt(squares) + _WEIGHT_DECAY * vector)
    return parameters


def _untrained(inputs: int, width: int, rng: np.random.Generator) -> tuple[Floats, Parameters]:
    """All weights end to end, and views of those by name."""
    start: Parameters = {}
    for name, shape in {"first": (inputs, width), "second": (width, width), "heads": (width, 3)}.items():
        start |= {name: rng.standard_normal(shape) / np.sqrt(shape[0]), f"{name}_bias": np.zeros(shape[1])}
    vector = np.concatenate([*start.values()], axis=None, dtype=np.float32)
    parts = np.split(vector, np.cumsum([own.size for own in start.values()])[:-1])
    return vector, {name: part.reshape(start[name].shape) for name, part in zip(start, parts, strict=True)}


def _layers(parameters: Parameters, features: Floats) -> tuple[Floats, Floats, Floats]:
    first = np.maximum(features @ parameters["first"] + parameters["first_bias"], 0.0)
    second = first + np.maximum(first @ parameters["second"] + parameters["second_bias"], 0.0)
    return first, second, second @ parameters["heads"] + parameters["heads_bias"]


def _gradient(parameters: Parameters, batch: PairExamples) -> Floats:
    """Of the mean weighted cross-entropy, in the order of the weights."""
    features = np.multiply(batch.features, _UNIT, dtype=np.float32)
    first, second, logits = _layers(parameters, features)
    by_logits = (probability(logits) - batch.targets) * batch.weights / logits.size
    by_output = by_logits @ parameters["heads"].T
    by_second = by_output * (second > first)
    by_first = (by_output + by_second @ parameters["second"].T) * (first > 0)
    every_row, parts = np.ones(len(features), np.float32), []
    for inputs, slopes in ((features, by_first), (first, by_second), (second, by_logits)):
        parts += [inputs.T @ slopes, every_row @ slopes]
    return np.concatenate(parts, axis=None)
