"""A day to plan, seen from its depot's history."""

from functools import cached_property
from math import inf

import numpy as np

from drivelike.arrays import UNKNOWN, Floats, Ints, Matrix
from drivelike.assignment.areas import Areas, Crew, sightings
from drivelike.assignment.past_days import PastDays
from drivelike.geography import metres_to_neighbour, nearest
from drivelike.learning.transitions import Walk, usual_leg
from drivelike.model.snapshot import AreaHabits
from drivelike.problem.day import Places, Travel
from drivelike.problem.route import CleanedDay, Route


class Today:
    """A day to plan, seen from the history. A new address stands in for the nearest stop of each past day."""

    def __init__(
        self,
        day: CleanedDay,
        past: PastDays,
        habits: AreaHabits,
        travel: Travel | None,
        nearby_km: float | None,
    ) -> None:
        self.route, self.past, self.size = day.route, past, len(day.jobs)
        self.places, self._travel = day.day.places.select(day.jobs + 1), travel
        self.usual_leg, self.vehicles, self._habits = _usual_leg(day.route), day.day.vehicles, habits
        self._nearby_km = 2 * self.usual_leg if nearby_km is None else nearby_km

    @cached_property
    def km(self) -> Matrix:
        return self.route.km()

    @cached_property
    def numbers(self) -> Ints:
        """Each stop's address in the history, or `UNKNOWN`."""
        return self.past.addresses.locate(self.places)

    @cached_property
    def walks(self) -> list[Walk]:
        """One for each past day."""
        known, walks = self.past.addresses.places, []
        for past in self.past.days:
            visited = np.flatnonzero(np.bincount(past.chain))
            numbers = self.with_stand_ins(self.numbers, known, visited[1:])
            absent = int(np.isin(visited, numbers, invert=True).sum())
            walks.append(Walk(_mapped(past.chain, numbers, self.route), absent, past.date))
        return walks

    @cached_property
    def areas(self) -> Areas:
        """Over the stops, without the depot."""
        seen = sightings(self.past, self.past.days, self.numbers[1:], self.places.coordinates[1:])
        return Areas(seen, Crew.of(self.vehicles), self.route.key.date, self._habits)

    @cached_property
    def familiarity(self) -> Floats:
        """For each vehicle and node, from 0 to 1: how much the one's area holds the other."""
        return np.insert(self.areas.shares(self.size - 1), 0, 0.0, axis=1)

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


def _usual_leg(route: Route) -> float:
    """As the crow flies, each place's nearest neighbour is all that it takes of the matrix."""
    if route.road_km is None and route.is_located:
        return usual_leg(metres_to_neighbour(route.coordinates)[:, None] / 1000)
    return usual_leg(route.km())


def _mapped(chain: Ints, places: Ints, route: Route) -> Ints:
    """Replace each visit by today's stops that stand there: none, one, or several in a sensible order."""
    by_place = np.argsort(places, kind="stable")
    first = np.searchsorted(places[by_place], chain, side="left")
    counts = np.searchsorted(places[by_place], chain, side="right") - first
    visit = np.repeat(np.arange(len(chain)), counts.clip(min=1))
    offset = np.arange(len(visit)) - np.searchsorted(visit, visit)
    stops = np.where(counts[visit] > 0, by_place.take(first[visit] + offset, mode="clip"), UNKNOWN)

    present, shared = np.flatnonzero(counts), np.flatnonzero(counts[visit] > 1)
    turn, own = np.searchsorted(present, visit[shared]), stops[shared]
    before, after = (by_place[first[present.take(turn + step, mode="clip")]] for step in (-1, 1))
    stops[shared] = own[np.lexsort((route.km_of(before, own) - route.km_of(own, after), visit[shared]))]
    return stops
