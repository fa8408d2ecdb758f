"""A depot's past days, and each of them mapped onto today's stops."""

import datetime
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from math import inf, nan
from typing import NamedTuple

import numpy as np

from drivelike.arrays import UNKNOWN, Floats, Ints, Matrix
from drivelike.geography import SAME_PLACE_METRES, metres_apart, nearest
from drivelike.learning.transitions import Walk, usual_leg
from drivelike.problem.day import Places, Travel
from drivelike.problem.history import PastRoute, name_key
from drivelike.problem.route import CleanedDay
from drivelike.problem.routing import daisy_chain


class PastDay(NamedTuple):
    date: datetime.date | None
    chain: Ints
    """The day's routes as one daisy chain of address numbers."""
    vehicles: tuple[str, ...]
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
        numbers = np.array([self._latest.get(name_key(stop), UNKNOWN) for stop in places.ids])
        numbers[metres_apart(self._coordinates[numbers], places.coordinates) > SAME_PLACE_METRES] = UNKNOWN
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
    def of(cls, history: Iterable[PastRoute]) -> "PastDays":
        addresses, days = Addresses(), []
        for date, group in groupby(history, lambda past: past.key.date):
            routes = list(group)
            stops = [addresses.add(past.day.places)[1 + past.visits] for past in routes]
            days.append(PastDay(date, daisy_chain(stops), tuple(past.vehicle.name for past in routes)))
        return cls(addresses, tuple(days))


class Today:
    """A day to plan, seen from the history. A new address stands in for the nearest stop of each past day."""

    def __init__(
        self, day: CleanedDay, past: PastDays, travel: Travel | None, nearby_km: float | None
    ) -> None:
        self.route, self.past, self.km = day.route, past, day.route.km()
        self.places, self._travel = day.day.places.select(day.jobs + 1), travel
        self.usual_leg = usual_leg(self.km)
        self._nearby_km = 2 * self.usual_leg if nearby_km is None else nearby_km

    @cached_property
    def numbers(self) -> Ints:
        """Each stop's address in the history, or `UNKNOWN`."""
        return self.past.addresses.locate(self.places)

    @cached_property
    def walks(self) -> list[Walk]:
        """One for each past day."""
        known, walks = self.past.addresses.places, []
        for past in self.past.days:
            visited = np.unique(past.chain)
            numbers = self.with_stand_ins(self.numbers, known, visited[1:])
            absent = int(np.isin(visited, numbers, invert=True).sum())
            walks.append(Walk(_mapped(past.chain, numbers, self.km), absent, past.date))
        return walks

    def with_stand_ins(self, numbers: Ints, known: Places, among: Ints) -> Ints:
        """`numbers`, with the nearest of these known addresses for each that is unknown, if that is near."""
        new, filled = np.flatnonzero(numbers == UNKNOWN), numbers.copy()
        if len(new) and len(among):
            found, km = self._nearest(self.places.select(new), known.select(among))
            filled[new] = np.where(km <= self._nearby_km, among[found], UNKNOWN)
        return filled

    def _nearest(self, new: Places, known: Places) -> tuple[Ints, Floats]:
        if self.route.is_located or self._travel is None:
            found, metres = nearest(new.coordinates, known.coordinates)
            return found, metres / 1000
        both = Places(np.append(new.ids, known.ids), np.vstack((new.coordinates, known.coordinates)))
        km = np.fmin(self._travel.legs(both, self.route.key).distances[: len(new.ids), len(new.ids) :], inf)
        return km.argmin(axis=1), km.min(axis=1)


def _mapped(chain: Ints, places: Ints, km: Matrix) -> Ints:
    """Replace each visit by today's stops that stand there: none, one, or several in a sensible order."""
    by_place = np.argsort(places, kind="stable")
    first = np.searchsorted(places[by_place], chain, side="left")
    counts = np.searchsorted(places[by_place], chain, side="right") - first
    visit = np.repeat(np.arange(len(chain)), counts.clip(min=1))
    offset = np.arange(len(visit)) - np.searchsorted(visit, visit)
    stops = np.where(counts[visit] > 0, by_place.take(first[visit] + offset, mode="clip"), UNKNOWN)

    present = np.flatnonzero(counts)
    turn = np.searchsorted(present, visit)
    before, after = (by_place[first[present.take(turn + step, mode="clip")]] for step in (-1, 1))
    return stops[np.lexsort((km[before, stops] - km[stops, after], visit))]
