"""A depot's past days, over numbered addresses."""

import datetime
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby, repeat
from math import nan
from typing import NamedTuple

import numpy as np

from drivelike.arrays import UNKNOWN, Ints
from drivelike.geography import SAME_PLACE_METRES, metres_apart
from drivelike.problem.day import Places
from drivelike.problem.history import PastRoute, name_key
from drivelike.problem.routing import daisy_chain
from drivelike.problem.vehicles import Vehicle


class PastDay(NamedTuple):
    date: datetime.date | None
    chain: Ints
    """The day's routes as one daisy chain of address numbers."""
    vehicles: tuple[Vehicle, ...]
    """Which drove each route of the chain."""


class Addresses:
    """Numbers places by first appearance. An id that has moved names another address, and 0 is the depot."""

    def __init__(self, known: Places | None = None) -> None:
        self._ids = [""] if known is None else known.ids.tolist()
        self._coordinates = np.full((1, 2), nan) if known is None else known.coordinates
        self._latest = {name_key(stop): number for number, stop in enumerate(self._ids) if number and stop}

    @property
    def places(self) -> Places:
        return Places(np.array(self._ids, object), self._coordinates[: len(self._ids)])

    def locate(self, places: Places) -> Ints:
        """The numbers of a depot and its stops; `UNKNOWN` for an id that is new or has moved."""
        keys = map(name_key, places.ids.tolist())
        numbers = np.array(list(map(self._latest.get, keys, repeat(UNKNOWN))))
        known = self._coordinates[numbers]
        if len(shifted := np.flatnonzero((numbers > 0) & (known != places.coordinates).any(axis=1))):
            metres = metres_apart(known[shifted], places.coordinates[shifted])
            numbers[shifted[metres > SAME_PLACE_METRES]] = UNKNOWN
        numbers[0] = 0
        return numbers

    def add(self, places: Places) -> Ints:
        """`locate`, with new numbers for the addresses that have none."""
        numbers = self.locate(places)
        for new in np.flatnonzero(numbers == UNKNOWN).tolist():
            numbers[new] = self._latest[name_key(places.ids[new])] = len(self._ids)
            self._ids.append(places.ids[new])
        self._latest.pop("", None)
        if len(self._ids) > len(self._coordinates):
            self._coordinates = np.resize(self._coordinates, (2 * len(self._ids), 2))
        self._coordinates[numbers] = places.coordinates
        return numbers


@dataclass(frozen=True, eq=False)
class PastDays:
    addresses: Addresses
    days: tuple[PastDay, ...]
    """Oldest first."""

    @classmethod
    def of(cls, history: Iterable[PastRoute], most_days: int | None = None) -> PastDays:
        addresses, days = Addresses(), []
        by_date = ((date, list(routes)) for date, routes in groupby(history, lambda past: past.key.date))
        for date, routes in deque(by_date, most_days):
            stops = [addresses.add(past.day.places)[1 + past.visits] for past in routes]
            days.append(PastDay(date, daisy_chain(stops), tuple(past.vehicle for past in routes)))
        return cls(addresses, tuple(days))
