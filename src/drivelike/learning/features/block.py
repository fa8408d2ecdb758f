"""The form that features take. Their nodes are the depot, at 0, and then the zones.

The network sees each pair beside its reverse, so no feature needs a transposed twin. Values are
scaled by hand to about ±3.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from drivelike.domain.arrays import Floats, Matrix, Tour, positions


@dataclass(frozen=True, eq=False)
class Block:
    pairs: Sequence[np.ndarray[Any, Any]]
    """Each has an entry for every ordered pair of nodes."""
    nodes: Sequence[np.ndarray[Any, Any]] = ()

    def __add__(self, other: "Block") -> "Block":
        return Block([*self.pairs, *other.pairs], [*self.nodes, *other.nodes])


def progress(order: Tour, shares: Floats) -> Floats:
    """For each node, the share of the route's stops that are done when half of its own are."""
    return (np.cumsum(shares[order]) - shares[order] / 2)[positions(order)]


def offsets_in(order: Tour, shares: Floats) -> Block:
    """Where each pair stands in a quickly made tour, which hands the network a view of the whole."""
    place, done = positions(order), progress(order, shares)
    ahead = place - place[:, None]
    return Block(
        [ahead % len(order) == 1, ahead == 2, np.sign(ahead), abs(done - done[:, None])], [done - 0.5]
    )


def nearness(costs: Matrix) -> Floats:
    """1 for each row's cheapest other node, 1/2 for the next, and so on; for a stack of matrices too."""
    others = np.where(np.eye(costs.shape[-1], dtype=np.bool_), np.inf, costs)
    return 1 / (1 + others.argsort(kind="stable").argsort())
