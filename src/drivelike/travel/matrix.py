"""Travel times and distances that the user has worked out, by stop id."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import nan

import numpy as np
from numpy.typing import ArrayLike

from drivelike.arrays import UNKNOWN, Floats, Ints, Matrix, Texts, find_sorted
from drivelike.errors import InputError
from drivelike.problem.day import Legs, Places, RouteKey
from drivelike.problem.history import name_key


class TravelMatrix:
    """A square of travel times, of kilometres, or of both.

    Args:
        ids: The depot's and the jobs' ids, in the order of the rows and columns.
        seconds: Entry [i, j] is the time from `ids[i]` to `ids[j]`, or NaN if there is no way.
        km: The same for distances.

    Raises:
        InputError: If a matrix does not have a row and a column for each id.
    """

    def __init__(
        self, ids: Sequence[str], seconds: ArrayLike | None = None, km: ArrayLike | None = None
    ) -> None:
        self._numbers = {stop: number for number, stop in enumerate(ids)}
        self._matrices = [None if given is None else np.asarray(given, float) for given in (seconds, km)]
        if any(matrix is not None and matrix.shape != (len(ids),) * 2 for matrix in self._matrices):
            raise InputError(f"a travel matrix over {len(ids):,} ids needs as many rows and columns")

    def legs(self, places: Places, key: RouteKey) -> Legs:
        nodes = np.array([self._numbers.get(stop, UNKNOWN) for stop in places.ids])

        def among(matrix: Matrix) -> Matrix:
            if np.array_equal(nodes, np.arange(len(matrix))):
                return matrix
            own = matrix[np.ix_(nodes, nodes)]
            own[nodes == UNKNOWN] = own[:, nodes == UNKNOWN] = nan
            return own

        return Legs(*(None if matrix is None else among(matrix) for matrix in self._matrices))


@dataclass(frozen=True, eq=False)
class PairTable:
    """A table with a row for each pair that it knows, which may be few of all pairs."""

    name: str
    scope: tuple[str, ...]
    """The fields of a route's key that confine a row, for stop ids that recur."""
    numbers: Mapping[tuple[object, ...], int]
    """By those fields and then the stop's id."""
    pairs: Ints
    """`origin * len(numbers) + target`, ascending."""
    seconds: Floats | None
    km: Floats | None

    def __str__(self) -> str:
        return self.name if self.seconds is not None else f"the kilometres in {self.name}, by estimate"

    def nodes(self, ids: Texts, key: RouteKey) -> Ints:
        scope = [getattr(key._replace(depot=name_key(key.depot)), field) for field in self.scope]
        found = [self.numbers.get((*scope, stop), UNKNOWN) for stop in ids]
        for place in (place for place, number in enumerate(found) if number == UNKNOWN):
            found[place] = self._by_name_key.get((*scope, name_key(ids[place])), UNKNOWN)
        return np.array(found, np.int64)

    @cached_property
    def _by_name_key(self) -> dict[tuple[object, ...], int]:
        return {(*scope, name_key(str(stop))): number for (*scope, stop), number in self.numbers.items()}

    def legs(self, places: Places, key: RouteKey) -> Legs:
        nodes = self.nodes(places.ids, key)
        rows, given = find_sorted(self.pairs, nodes[:, None] * len(self.numbers) + nodes)
        given[nodes == UNKNOWN] = given[:, nodes == UNKNOWN] = False
        in_place = (nodes[:, None] == nodes) & (nodes != UNKNOWN)

        def among(values: Floats) -> Matrix:
            return np.where(in_place, 0.0, np.where(given, values[rows], nan))

        return Legs(*(None if values is None else among(values) for values in (self.seconds, self.km)))
