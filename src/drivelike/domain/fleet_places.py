"""A fleet's addresses, and how far apart they are."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from drivelike.domain.arrays import Floats, Ints, Matrix
from drivelike.domain.costs import UNKNOWN
from drivelike.domain.geography import distances, metres_apart, to_metres

SAME_PLACE_METRES = 250.0
"""An id that turns up farther from where it last was names another address."""

_FEW_PAIRS = 250_000  # Comparing them all is quicker than importing a k-d tree.


@dataclass(frozen=True, eq=False)
class Places:
    ids: tuple[str, ...]
    coordinates: Floats
    """NaN where a distance table stands in for them."""

    def __len__(self) -> int:
        return len(self.ids)

    def select(self, numbers: Ints) -> "Places":
        return Places(tuple(map(self.ids.__getitem__, numbers.tolist())), self.coordinates[numbers])

    def locate(self, others: "Places") -> Ints:
        """Each one's number here, or `UNKNOWN` if its id is new or has moved."""
        return _locate(self.latest, self.coordinates, others)

    @cached_property
    def latest(self) -> dict[str, int]:
        """The number of each id's latest address."""
        return {name: number for number, name in enumerate(self.ids)}


def gather(days: Iterable[Places]) -> tuple[Places, list[Ints]]:
    """Every address once, by first appearance, and each day's numbers. All days start at place 0."""
    days = list(days)
    ids: list[str] = []
    latest: dict[str, int] = {}
    coordinates, numbers = np.zeros((sum(map(len, days)), 2)), []
    for day in days:
        own = _locate(latest, coordinates, day)
        own[0] = 0 if ids else UNKNOWN
        for index in np.flatnonzero(own == UNKNOWN).tolist():
            own[index] = latest[day.ids[index]] = len(ids)
            ids.append(day.ids[index])
        coordinates[own] = day.coordinates
        numbers.append(own)
    return Places(tuple(ids), coordinates[: len(ids)].copy()), numbers


def _locate(latest: dict[str, int], coordinates: Floats, places: Places) -> Ints:
    numbers = np.array([latest.get(name, UNKNOWN) for name in places.ids], dtype=np.int64)
    moved = metres_apart(coordinates[numbers], places.coordinates)
    return np.where(moved > SAME_PLACE_METRES, UNKNOWN, numbers)


class Distances(Protocol):
    def km(self, places: Places) -> Matrix: ...

    def seconds(self, places: Places) -> Matrix | None:
        """Travel times, if they are known."""

    def nearest(self, places: Places, among: Places) -> tuple[Ints, Floats]:
        """For each place, which of `among` is nearest, and how many kilometres away: infinite if unknown."""


class CrowFlies:
    def km(self, places: Places) -> Matrix:
        points = to_metres(places.coordinates) / 1000
        return distances(points, points)

    def seconds(self, places: Places) -> None:
        return None

    def nearest(self, places: Places, among: Places) -> tuple[Ints, Floats]:
        ours, theirs = to_metres(places.coordinates) / 1000, to_metres(among.coordinates) / 1000
        if len(ours) * len(theirs) <= _FEW_PAIRS or np.isnan(theirs).any():
            return _nearest(distances(ours, theirs))
        from scipy.spatial import KDTree

        km, found = KDTree(theirs).query(ours)
        return found, km


@dataclass(frozen=True, eq=False)
class DistanceTable:
    """A user's own distances, between stop ids."""

    numbers: dict[str, int]
    table_km: Matrix
    table_seconds: Matrix | None = None
    """NaN for a pair that is not given. A last row and column, all NaN, answer for unknown ids."""

    def km(self, places: Places) -> Matrix:
        return self._between(self.table_km, places, places)

    def seconds(self, places: Places) -> Matrix | None:
        return None if self.table_seconds is None else self._between(self.table_seconds, places, places)

    def nearest(self, places: Places, among: Places) -> tuple[Ints, Floats]:
        return _nearest(self._between(self.table_km, places, among))

    def _between(self, table: Matrix, origins: Places, targets: Places) -> Floats:
        rows, columns = ([self.numbers.get(name, -1) for name in side.ids] for side in (origins, targets))
        return table[np.ix_(rows, columns)]


def _nearest(km: Floats) -> tuple[Ints, Floats]:
    km[np.isnan(km)] = np.inf
    return km.argmin(axis=1), km.min(axis=1)
