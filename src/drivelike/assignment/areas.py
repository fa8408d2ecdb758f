"""Whose area each stop lies in, from who took it, or the stop nearest to it, on each past day.

The constants were chosen on the last six weeks of the Jilin history.
"""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from drivelike.arrays import UNKNOWN, Bools, Floats, Ints, Texts
from drivelike.assignment.past_days import PastDay, PastDays
from drivelike.assignment.precedents import likeness_weight
from drivelike.geography import nearest
from drivelike.model.snapshot import AreaHabits
from drivelike.problem.history import name_key
from drivelike.problem.vehicles import Vehicle

DAYS = 56
DOOR_METRES = 50.0
"""A past stop this far away counts half."""
_SAME_CREW_SIZE = 2.0
"""Areas are drawn differently when more or fewer vehicles are out."""
_SAME_NAME, _PASSES = 0.3, 2
_NO_SHARE = 1e-15
"""What rounding leaves of a vote that is taken back."""
_HELD_OUT_DAYS, _HELD_OUT_STOPS = 7, 200
_HALF_LIVES, _SAME_WEEKDAY = (2.0, 14.0), (1.0, 30.0)
"""To choose from. The first wins a tie."""


class Crew(NamedTuple):
    """The `name_key`s of the vehicles that go out on a day, and of their drivers."""

    vehicles: Texts
    drivers: Texts

    @classmethod
    def of(cls, vehicles: Sequence[Vehicle]) -> Crew:
        names = [(name_key(own.name), name_key(own.driver or own.name)) for own in vehicles]
        return cls(*np.array(names, object).T)

    def likeness(self, other: Crew, by_driver: bool) -> Floats:
        """For each of ours and each of theirs. The other kind of name counts where the first has no match."""
        first, second = (_are_same(self[kind], other[kind]) for kind in (int(by_driver), int(not by_driver)))
        second &= ~first.any(axis=1, keepdims=True) & ~first.any(axis=0)
        return (first | second).astype(float)


def _are_same(ours: Texts, theirs: Texts) -> Bools:
    """By numbers, since a large fleet has many pairs of names."""
    numbers = {name: number for number, name in enumerate(ours)}
    return np.equal.outer(*([numbers.get(name, UNKNOWN) for name in own] for own in (ours, theirs)))


class Sighting(NamedTuple):
    """One past day, as seen from today's stops."""

    date: datetime.date | None
    vehicles: tuple[Vehicle, ...]
    crew: Crew
    takers: Ints
    """For each stop, which of the vehicles came nearest."""
    nearness: Floats
    """1 for the stop itself."""
    similarity: float
    """The Jaccard index of its addresses and today's."""


def sightings(
    past: PastDays, days: Sequence[PastDay], numbers: Ints, coordinates: Floats, step: int = 1
) -> list[Sighting]:
    """Of every `step`th of the stops with these address numbers and places. The latest day comes first."""
    known, found = past.addresses.places.coordinates, []
    for day in days[: -DAYS - 1 : -1]:
        vehicles = {vehicle.name: vehicle for vehicle in day.vehicles}
        by_route = np.array([list(vehicles).index(vehicle.name) for vehicle in day.vehicles])
        is_stop = day.chain != 0
        visits, takers = day.chain[is_stop], by_route[np.cumsum(~is_stop)[is_stop] - 1]
        visit_of = np.full(len(known) + 1, UNKNOWN)
        visit_of[visits] = np.arange(len(visits))
        shared, closest = np.count_nonzero(visit_of[numbers] >= 0), visit_of[numbers[::step]]
        similarity = shared / (len(numbers) + np.count_nonzero(visit_of >= 0) - shared)
        absent, metres = closest == UNKNOWN, np.zeros(len(closest))
        closest[absent], metres[absent] = nearest(coordinates[::step][absent], known[visits])
        out, nearness = tuple(vehicles.values()), 1 / (1 + (metres / DOOR_METRES) ** 2)
        found.append(Sighting(day.date, out, Crew.of(out), takers[closest], nearness, min(similarity, 1.0)))
    return found


@dataclass(frozen=True, eq=False)
class Areas:
    """What a depot's past days say of who takes each of today's stops."""

    seen: Sequence[Sighting]
    crew: Crew
    date: datetime.date | None
    habits: AreaHabits

    @cached_property
    def namesakes(self) -> list[Floats]:
        """For each past day: which of its vehicles are which of today's, by name."""
        return [day.crew.likeness(self.crew, self.habits.by_driver) for day in self.seen]

    def shares(self, stops: int) -> Floats:
        """For each vehicle and stop, its share of the vote. All are 0 if history knows none of the crew.

        Each past route first counts for the vehicle of its name, and then for the one whose area it fits
        best. So a stand-in's days count for the regular, and a newcomer inherits from whoever is missing.
        """
        names = self.namesakes
        shares, rows = np.zeros((stops, len(self.crew.vehicles))), np.arange(stops)
        if not any(own.any() for own in names):
            return shares.T
        votes = np.array([self._weight(age, day) * day.nearness for age, day in enumerate(self.seen)])
        votes /= votes.sum(axis=0) + 1e-30

        def count(day: Sighting, own: Floats, routes: Ints, vehicles: Ints) -> None:
            """Give each of these routes' votes to the vehicle beside it."""
            while len(routes):  # A route whose name is that of several shifts takes a turn for each.
                firsts = np.unique(routes, return_index=True)[1]
                vehicle_of = np.full(len(day.vehicles), UNKNOWN)
                vehicle_of[routes[firsts]] = vehicles[firsts]
                takers = vehicle_of[day.takers]
                shares[rows, takers] += own * (takers != UNKNOWN)
                routes, vehicles = np.delete(routes, firsts), np.delete(vehicles, firsts)

        counted: list[tuple[Ints, ...]] = [np.nonzero(same) for same in names]
        for day, own, pairs in zip(self.seen, votes, counted, strict=True):
            count(day, own, *pairs)
        for _, (age, day) in product(range(_PASSES), enumerate(self.seen)):
            count(day, -votes[age], *counted[age])
            counted[age] = best_matching(_fit(day, votes[age], names[age], shares))
            count(day, votes[age], *counted[age])
        return np.ascontiguousarray(shares.T).round(12).clip(min=0.0)

    def _weight(self, age: int, day: Sighting) -> float:
        is_same_weekday = self.date and day.date and self.date.weekday() == day.date.weekday()
        weight = self.habits.same_weekday if is_same_weekday else 1.0
        weight *= _SAME_CREW_SIZE if len(day.vehicles) == len(self.crew.vehicles) else 1.0
        return float(weight * likeness_weight(day.similarity) * 0.5 ** (age / self.habits.half_life))


def _fit(day: Sighting, votes: Floats, namesakes: Floats, shares: Floats) -> Floats:
    """How well each of a day's routes lies in each vehicle's area. `shares` are by stop, and mostly 0."""
    totals, vehicles = np.bincount(day.takers, votes, len(day.vehicles)), shares.shape[1]
    stops, holders = np.divmod(np.flatnonzero(shares > _NO_SHARE), vehicles)
    pairs, agreed = day.takers[stops] * vehicles + holders, votes[stops] * shares[stops, holders]
    overlap = np.bincount(pairs, agreed, namesakes.size).reshape(namesakes.shape)
    return np.asarray(overlap + (_SAME_NAME * namesakes + 1e-3) * totals[:, None], float)


def learn_areas(past: PastDays) -> AreaHabits | None:
    """The way to count votes that best foretold the latest days. None if the crews' names do not recur."""
    trials, coordinates = [], past.addresses.places.coordinates
    for today in range(1, len(past.days))[-_HELD_OUT_DAYS:]:
        day, earlier = past.days[today], past.days[:today]
        crew = Crew.of(day.vehicles)
        if len(set(crew.vehicles)) > 1 and any(
            Crew.of(own.vehicles).likeness(crew, True).any() for own in earlier[-DAYS:]
        ):
            stops = np.unique(day.chain)[1:]
            step = -(-len(stops) // _HELD_OUT_STOPS)
            truth, *seen = sightings(past, (*earlier, day), stops, coordinates[stops], step)
            trials.append((truth, seen))
    if not trials:
        return None

    def judged(habits: AreaHabits) -> AreaHabits:
        right = []
        for truth, seen in trials:
            shares = Areas(seen, truth.crew, truth.date, habits).shares(len(truth.takers))
            right += ((shares.argmax(axis=0) == truth.takers) & shares.any(axis=0)).tolist()
        return replace(habits, accuracy=round(float(np.mean(right)), 3))

    has_drivers = any((truth.crew.drivers != truth.crew.vehicles).any() for truth, _ in trials)
    choices = product((False, True)[: 1 + has_drivers], _HALF_LIVES, _SAME_WEEKDAY)
    return max((judged(AreaHabits(*choice)) for choice in choices), key=lambda habits: habits.accuracy)


def best_matching(scores: Floats) -> tuple[Ints, Ints]:
    """The rows and the columns that pair off with the greatest total."""
    columns = scores.argmax(axis=1)
    if len(set(columns.tolist())) == len(columns):
        return np.arange(len(columns)), columns
    if len(scores) > scores.shape[1] == len(set((rows := scores.argmax(axis=0)).tolist())):
        return np.sort(rows), np.argsort(rows)
    from scipy.optimize import linear_sum_assignment  # Slower to import than a small day is to plan.

    return linear_sum_assignment(scores, maximize=True)
