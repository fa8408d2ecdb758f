"""Learned costs for the few arcs, out of all possible ones, that history says something about."""

from dataclasses import dataclass

import numpy as np

from drivelike.domain.arrays import Floats, Ints, Matrix, find_sorted

UNKNOWN = -1
"""The number of a node that history lacks."""

_HEAD_BITS = 32


def arc_keys(nodes: Ints) -> Ints:
    """One sortable number for each ordered pair of these nodes; negative if either is unknown."""
    nodes = nodes.astype(np.int64)
    return nodes[:, None] << _HEAD_BITS | nodes


@dataclass(frozen=True, eq=False)
class ArcCosts:
    keys: Ints
    """From `arc_keys`, ascending."""
    values: Floats

    @classmethod
    def empty(cls) -> "ArcCosts":
        return cls(np.empty(0, dtype=np.int64), np.empty(0))

    @property
    def tails(self) -> Ints:
        return self.keys >> _HEAD_BITS

    @property
    def heads(self) -> Ints:
        return self.keys & (1 << _HEAD_BITS) - 1

    def among(self, nodes: Ints, default: Matrix) -> Matrix:
        """The cost matrix over these nodes, from `default` where no cost is stored."""
        if not len(self.keys):
            return default
        places, stored = find_sorted(self.keys, arc_keys(nodes))
        return np.where(stored, self.values[places], default)

    def overlaid(self, newer: "ArcCosts") -> "ArcCosts":
        keys, first = np.unique(np.concatenate((newer.keys, self.keys)), return_index=True)
        return ArcCosts(keys, np.concatenate((newer.values, self.values))[first])
