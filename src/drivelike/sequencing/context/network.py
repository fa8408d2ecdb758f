"""A small network over all of a route's zone pairs at once.

Written once against the array API: it trains under JAX and plans under NumPy.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from drivelike.arrays import Bools, Floats

type Array = Any
type Parameters = dict[str, Floats]

PATHS = 16
HEADS = 2
_NEVER = -1e4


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


class Prediction(NamedTuple):
    """Each field has an entry for every ordered pair (i, j) of the depot and the zones."""

    successor: Array
    """log P(j comes right after i), as a choice among the j."""
    predecessor: Array
    """The same, as a choice among the i."""
    earlier: Array
    """The log odds that i comes before j."""
    gap: Array
    """The logit of the share of the route's stops that lie between the two."""


def initial_parameters(
    pairs: int, nodes: int, width: int, blocks: int, rng: np.random.Generator
) -> Parameters:
    def layer(inputs: int, outputs: int, gain: float = 1.0) -> Floats:
        return (gain * rng.standard_normal((inputs, outputs)) / np.sqrt(inputs)).astype(np.float32)

    parameters = {name: layer(pairs, width, 0.55) for name in ("pair", "reverse")}
    parameters |= {name: layer(nodes, width, 0.45) for name in ("tail", "head")}
    parameters["tail"][-1] = parameters["head"][-1] = 0.0  # Ratings count only once they have varied.
    for block in range(blocks):
        parameters |= {
            f"{block}.pair": layer(width, width, 0.7),
            f"{block}.reverse": layer(width, width, 0.5),
            f"{block}.attend": layer(width, 2 * HEADS),
            f"{block}.row": layer(HEADS * width, width, 0.5),
            f"{block}.column": layer(HEADS * width, width, 0.5),
            f"{block}.legs": layer(width, 2 * PATHS),
            f"{block}.paths": layer(PATHS, width, 0.5),
            f"{block}.bias": np.zeros(width, np.float32),
            f"{block}.out": layer(width, width, 0.5),
        }
    return parameters | {"heads": layer(width, 3, 0.1)}


def predict(parameters: Parameters, pairs: Array, nodes: Array, present: Array) -> Prediction:
    """From one route's features. `present` is False for nodes that are only padding."""
    xp = pairs.__array_namespace__()
    real = present[:, None] & present & ~xp.eye(len(present), dtype=bool)
    mask = xp.astype(real, xp.float32)
    ends = _dense(nodes, parameters["tail"])[:, None] + _dense(nodes, parameters["head"])
    hidden = _dense(pairs, parameters["pair"]) + _reversed(_dense(pairs, parameters["reverse"]))
    hidden = xp.maximum(hidden + ends, 0.0)
    for block in range(sum(name.endswith(".out") for name in parameters)):
        own = {name.partition(".")[2]: value for name, value in parameters.items() if name[0] == str(block)}
        hidden = hidden + _block(own, _normalised(hidden), mask)
    arcs, earlier, gap = _planes(_normalised(hidden), parameters["heads"])
    arcs = xp.where(real, 2 * arcs, _NEVER)
    return Prediction(_log_softmax(arcs, 1), _log_softmax(arcs, 0), earlier - earlier.T, gap + gap.T)


def predict_mean(networks: Sequence[Parameters], pairs: Floats, nodes: Floats) -> Prediction:
    """The networks' mean prediction for one route, if it were driven well.

    The last node feature says how far a route's rating falls short of the best. Asking for a notch
    better than the best plays down the drivers' slips.
    """
    well_rated = np.hstack((nodes, np.full((len(nodes), 1), -1.0, nodes.dtype)))
    present = np.ones(len(nodes), np.bool_)
    each = [predict(parameters, pairs, well_rated, present) for parameters in networks]
    return Prediction(*np.array(each, np.float64).mean(axis=0))


def _block(weights: Parameters, hidden: Array, mask: Array) -> Array:
    """Mix each pair with its reverse, its row, its column, and the two-step paths between its ends."""
    xp = hidden.__array_namespace__()

    def pooled(values: Array, scores: Array, out: Array) -> Array:
        attention = xp.exp(scores - scores.max(axis=-1, keepdims=True))
        attention = (attention / attention.sum(axis=-1, keepdims=True)).swapaxes(0, 1)
        return (attention @ values).reshape(len(values), -1) @ out

    scores = _planes(hidden, weights["attend"]) + (1 - mask) * _NEVER
    rows = pooled(hidden, scores[:HEADS], weights["row"])
    columns = pooled(_reversed(hidden), scores[HEADS:].mT, weights["column"])
    legs = xp.maximum(_planes(hidden, weights["legs"]), 0.0) * mask
    paths = xp.log(1 + legs[:PATHS] @ legs[PATHS:]).transpose(1, 2, 0)
    mixed = (
        _dense(hidden, weights["pair"])
        + _reversed(_dense(hidden, weights["reverse"]))
        + _dense(paths, weights["paths"])
        + ((rows + weights["bias"])[:, None] + columns)
    )
    return _dense(xp.maximum(mixed, 0.0), weights["out"])


def _dense(values: Array, weights: Array) -> Array:
    """As one flat product, which both libraries do far faster than a stack of small ones."""
    return (values.reshape(-1, values.shape[-1]) @ weights).reshape(*values.shape[:-1], -1)


def _planes(values: Array, weights: Array) -> Array:
    """`_dense` with the outputs along the first axis, so that each is a matrix over the pairs."""
    return (weights.T @ values.reshape(-1, values.shape[-1]).T).reshape(-1, *values.shape[:-1])


def _reversed(pairs: Array) -> Array:
    return pairs.swapaxes(0, 1)


def _normalised(hidden: Array) -> Array:
    xp = hidden.__array_namespace__()
    return hidden * (1 / xp.sqrt(xp.vecdot(hidden, hidden) / hidden.shape[-1] + 1e-4))[..., None]


def _log_softmax(scores: Array, axis: int) -> Array:
    xp = scores.__array_namespace__()
    shifted = scores - scores.max(axis=axis, keepdims=True)
    return shifted - xp.log(xp.exp(shifted).sum(axis=axis, keepdims=True))


def probability(logits: Floats) -> Floats:
    return (1 + np.tanh(logits / 2)) / 2
