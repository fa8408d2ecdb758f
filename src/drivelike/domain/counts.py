"""Running totals under integer keys, which can be added to and taken from."""

from dataclasses import dataclass

import numpy as np

from drivelike.domain.arrays import Floats, Ints, find_sorted


@dataclass(frozen=True, eq=False)
class Counts:
    keys: Ints
    """Ascending."""
    totals: Floats
    """One row for each key."""

    @classmethod
    def of(cls, keys: Ints, rows: Floats) -> "Counts":
        distinct, slots = np.unique(keys, return_inverse=True)
        columns = [np.bincount(slots, column, len(distinct)) for column in rows.T]
        return cls(distinct, np.stack(columns, axis=1).astype(np.float32))

    def __add__(self, other: "Counts") -> "Counts":
        """Merges them, since sorting both again would take many times their memory."""
        new = other.keys[~find_sorted(self.keys, other.keys)[1]] if len(self.keys) else other.keys
        places = np.searchsorted(self.keys, new)
        keys, totals = np.insert(self.keys, places, new), np.insert(self.totals, places, 0.0, axis=0)
        totals[np.searchsorted(keys, other.keys)] += other.totals
        return Counts(keys, totals)

    def __mul__(self, factor: float) -> "Counts":
        return Counts(self.keys, self.totals * factor)

    def __sub__(self, other: "Counts") -> "Counts":
        """`other` must be part of what was counted here."""
        totals = self.totals.copy()
        totals[np.searchsorted(self.keys, other.keys)] -= other.totals
        return Counts(self.keys, totals)

    def at(self, keys: Ints) -> Floats:
        """The row of each key; zeros for one that was never counted."""
        if not len(self.keys):
            return np.zeros((*keys.shape, self.totals.shape[1]), np.float32)
        distinct, which = np.unique(keys, return_inverse=True)  # In order, they are found far sooner.
        rows, counted = find_sorted(self.keys, distinct)
        return (self.totals.take(rows, axis=0) * counted[:, None]).take(which, axis=0)
