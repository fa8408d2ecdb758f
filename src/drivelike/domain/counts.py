"""Running totals under integer keys, which can be added to and taken from."""

from dataclasses import dataclass

import numpy as np

from drivelike.domain.arrays import Floats, Ints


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
        return Counts.of(np.concatenate((self.keys, other.keys)), np.vstack((self.totals, other.totals)))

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
        found = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
        return self.totals[found] * (self.keys[found] == keys)[..., None]
