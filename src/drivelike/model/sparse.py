"""Learned numbers for the few keys, out of all possible ones, that history says something about."""

from dataclasses import dataclass

import numpy as np

from drivelike.arrays import Bools, Floats, Ints, Matrix, find_sorted
from drivelike.kernel import kernel

_HEAD_BITS = 32


def arc_keys(nodes: Ints) -> Ints:
    """One sortable number for each ordered pair of these nodes; negative if either is unknown."""
    nodes = nodes.astype(np.int64)
    return nodes[:, None] << _HEAD_BITS | nodes


@dataclass(frozen=True, eq=False)
class ArcCosts:
    """The costs of some arcs between numbered nodes."""

    keys: Ints
    """From `arc_keys`, ascending."""
    values: Floats

    @classmethod
    def empty(cls) -> ArcCosts:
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

    def renumbered(self, kept: Bools) -> ArcCosts:
        """Between the kept nodes, which are numbered anew from 0."""
        numbers = np.cumsum(kept, dtype=np.int64) - 1
        arcs = kept[self.tails] & kept[self.heads]
        return ArcCosts((numbers[self.tails] << _HEAD_BITS | numbers[self.heads])[arcs], self.values[arcs])

    def overlaid(self, newer: ArcCosts) -> ArcCosts:
        keys, first = np.unique(np.concatenate((newer.keys, self.keys)), return_index=True)
        return ArcCosts(keys, np.concatenate((newer.values, self.values))[first])


@dataclass(frozen=True, eq=False)
class Counts:
    """Running totals under integer keys, which can be added to and taken from."""

    keys: Ints
    """Ascending."""
    totals: Floats
    """One row for each key."""

    @classmethod
    def of(cls, keys: Ints, rows: Floats) -> Counts:
        distinct, slots = np.unique(keys, return_inverse=True)
        columns = [np.bincount(slots, column, len(distinct)) for column in rows.T]
        return cls(distinct, np.stack(columns, axis=1).astype(np.float32))

    def __add__(self, other: Counts) -> Counts:
        """Merges them, since sorting both again would take many times their memory."""
        new = other.keys[~find_sorted(self.keys, other.keys)[1]] if len(self.keys) else other.keys
        places = np.searchsorted(self.keys, new)
        keys = np.insert(self.keys, places, new)
        totals = np.insert(self.totals, places, 0.0, axis=0)
        totals[np.searchsorted(keys, other.keys)] += other.totals
        return Counts(keys, totals)

    def __mul__(self, factor: float) -> Counts:
        return Counts(self.keys, self.totals * factor)

    def __sub__(self, other: Counts) -> Counts:
        """`other` must be part of what was counted here."""
        totals = self.totals.copy()
        totals[np.searchsorted(self.keys, other.keys)] -= other.totals
        return Counts(self.keys, totals)

    def at(self, keys: Ints) -> Floats:
        """The row of each key; zeros for one that was never counted."""
        if not len(self.keys):
            return np.zeros((*keys.shape, self.totals.shape[1]), np.float32)
        return _rows_at(self.keys, self.totals, keys.ravel()).reshape(*keys.shape, -1)


@kernel
def _rows_at(ascending: Ints, rows: Floats, wanted: Ints) -> Floats:
    """Look up each key's row. The binary searches advance in step, so their waits for memory overlap."""
    places, span = np.zeros(len(wanted), np.uint64), len(ascending)
    while span > 1:
        half = span // 2
        upper = ascending[half:]
        for search in range(len(wanted)):
            places[search] += np.uint64(half & -np.int64(upper[places[search]] <= wanted[search]))
        span -= half
    found = np.empty((len(wanted), rows.shape[1]), rows.dtype)
    for search, place in enumerate(places):
        for column in range(rows.shape[1]):
            found[search, column] = rows[place, column] * (ascending[place] == wanted[search])
    return found
