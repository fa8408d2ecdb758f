"""A seeded city whose drivers have habits that travel times do not reveal.

A zone id such as `Elm/2/c` names a district, a street in it and a block on that street. Drivers snake
through a district street by street, in their depot's direction, and each depot has a few pairs of zones
that its drivers always serve back to back. Lower-rated routes stray from these habits.
"""

import datetime
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import count, product
from math import ceil
from string import ascii_uppercase

import numpy as np

from drivelike.arrays import Floats, Ints, Matrix, Tour
from drivelike.geography import EARTH_RADIUS_METRES, distances
from drivelike.problem.day import Day, RouteKey
from drivelike.problem.jobs import Jobs
from drivelike.problem.route import DrivenRoute, Rating, cleaned
from drivelike.problem.vehicles import Depot, Vehicle

FIRST_DAY = datetime.date(2025, 3, 17)
DEPARTURE = 8 * 3600.0

_CENTRE = np.array([52.0, 5.0])
_DISTRICTS = ("Ash", "Elm", "Fir", "Oak", "Yew", "Box", "Bay", "Fig")
_SIDE = 4
"""A district has this many streets, of this many blocks each."""
_BLOCK_METRES = 300.0
_METRES_PER_SECOND = 6.0
_RATINGS: tuple[Rating, ...] = ("High", "Medium", "Low")
_RATING_SHARES = (0.6, 0.33, 0.07)
_MEAN_SLIPS = {"High": 0.15, "Medium": 0.7, "Low": 4.0}


@dataclass(frozen=True, eq=False)
class _Territory:
    """A depot's zones, in the order of its drivers' habit. Places are (north, east) in metres."""

    name: str
    depot: Floats
    zones: tuple[str, ...]
    centres: Floats


@dataclass(frozen=True)
class City:
    """Each route depends on the seed, its depot, day and number alone, so more days only add routes."""

    depots: int = 2
    days: int = 21
    new_days: int = 3
    """They follow the `days` of the history."""
    routes_per_day: int = 3
    """For each depot."""
    zones_per_route: int = 12
    stops_per_zone: int = 5
    """On average."""
    unzoned_share: float = 0.02
    window_share: float = 0.05
    seed: int = 0

    def history(self) -> Iterator[DrivenRoute]:
        return self._routes(range(self.days))

    def new_routes(self) -> Iterator[DrivenRoute]:
        """All rated High, as in the challenge."""
        return self._routes(range(self.days, self.days + self.new_days), "High")

    def _routes(self, days: range, rating: Rating | None = None) -> Iterator[DrivenRoute]:
        for day, depot, number in product(days, range(self.depots), range(self.routes_per_day)):
            random = np.random.default_rng((self.seed, depot, day + 1, number))
            territory, date = self._territories[depot], FIRST_DAY + datetime.timedelta(day)
            key = RouteKey(territory.name, date, f"RouteID_{territory.name}-{date:%Y%m%d}-{number + 1}")
            drawn = _RATINGS[random.choice(len(_RATINGS), p=_RATING_SHARES)]
            yield self._drive(key, territory, rating or drawn, random)

    @cached_property
    def _territories(self) -> list[_Territory]:
        districts = max(2, ceil(4 * self.zones_per_route / _SIDE**2))
        return [
            _territory(depot, districts, np.random.default_rng((self.seed, depot)))
            for depot in range(self.depots)
        ]

    def _drive(
        self, key: RouteKey, territory: _Territory, rating: Rating, random: np.random.Generator
    ) -> DrivenRoute:
        zones = _days_zones(len(territory.zones), self.zones_per_route, rating, random)
        sizes = 1 + random.poisson(self.stops_per_zone - 1, len(zones))
        zone_of = np.repeat(zones, sizes)
        scatter = random.uniform(-0.5, 0.5, (len(zone_of), 2)) * _BLOCK_METRES
        places = np.vstack((territory.depot, territory.centres[zone_of] + scatter))
        times = _travel_times(places, random)
        tour = _serve_in_turn(sizes, places, times)
        service = np.append(0.0, random.gamma(4, 20, len(zone_of)).round())
        unzoned = random.random(len(zone_of)) < self.unzoned_share
        ids, coordinates = _stop_ids(len(places), random), _to_degrees(places)
        jobs = Jobs.from_columns(
            ids[1:],
            coordinates=coordinates[1:],
            zones=np.where(unzoned, "", np.array(territory.zones, object)[zone_of]),
            windows=DEPARTURE + _windows(tour, times, service, self.window_share, random)[1:],
            vehicles=np.full(len(zone_of), key.id, object),
        )
        depot = Depot.at(coordinates[0], key.depot, ids[0])
        day = Day(depot, jobs, [Vehicle(key.id, start=DEPARTURE)], key.date, waits=False)
        route = cleaned(day, times, None, service[1:]).route
        return DrivenRoute(route, route.tour_of(ids[stop] for stop in tour), rating)


def _territory(depot: int, districts: int, random: np.random.Generator) -> _Territory:
    snake = [
        (street, block if street % 2 == 0 else _SIDE - 1 - block)
        for street, block in product(range(_SIDE), repeat=2)
    ]
    origin = np.array([0.0, depot * 12_000.0])
    zones, centres = [], []
    for district in range(districts):
        lap, name = divmod(district, len(_DISTRICTS))
        zones += [f"{_DISTRICTS[name]}{lap or ''}/{street + 1}/{'abcd'[block]}" for street, block in snake]
        # Streets run any way on the map, so only the ids and the history give the sweep away.
        turned = (np.array(snake) - (_SIDE - 1) / 2)[:, random.permutation(2)] * random.choice((-1, 1), 2)
        corner = np.array([district // 2, (district + 1) // 2 % 2]) * (_SIDE + 0.5)
        centres.append(origin + (corner + turned) * _BLOCK_METRES)

    habit = list(range(len(zones)))[:: -1 if depot % 2 else 1]
    for first in random.choice(len(habit) - _SIDE, districts, replace=False):
        habit.insert(first + 1, habit.pop(first + random.integers(2, _SIDE + 1)))
    place = origin + np.array([-2500.0, random.uniform(-1500, 2500)])
    return _Territory(f"DEP{depot + 1}", place, tuple(zones[z] for z in habit), np.vstack(centres)[habit])


def _days_zones(available: int, wanted: int, rating: Rating, random: np.random.Generator) -> Ints:
    """A stretch of the habit, less the zones without parcels, and with the driver's slips."""
    stretch = wanted + wanted // 6
    zones = random.integers(available - stretch + 1) + np.sort(random.choice(stretch, wanted, replace=False))
    for slip in random.integers(wanted, size=random.poisson(_MEAN_SLIPS[rating])):
        zones[slip : slip + 3] = zones[slip : slip + 3][::-1]
    return zones


def _travel_times(places: Floats, random: np.random.Generator) -> Matrix:
    """Along a street grid, with detours that differ by direction."""
    metres = sum(abs(np.subtract.outer(axis, axis)) for axis in places.T)
    times: Matrix = metres / _METRES_PER_SECOND + random.uniform(5, 20, (len(places), len(places)))
    np.fill_diagonal(times, 0.0)
    return times.round(1)


def _serve_in_turn(sizes: Ints, places: Floats, times: Matrix) -> Tour:
    """Finish each zone by going to a near stop, keeping those that lie towards the next zone for last."""
    zones = np.split(np.arange(1, len(places)), np.cumsum(sizes)[:-1])
    tour = [0]
    for stops, following in zip(zones, [*zones[1:], np.array([0])], strict=True):
        onward = distances(places[stops], places[following].mean(axis=0, keepdims=True))[:, 0]
        reluctance = -0.7 * onward / _METRES_PER_SECOND
        for _ in stops:
            chosen = (times[tour[-1], stops] + reluctance).argmin()
            tour.append(stops[chosen])
            reluctance[chosen] = np.inf
    return np.array(tour)


def _windows(tour: Tour, times: Matrix, service: Floats, share: float, random: np.random.Generator) -> Floats:
    """Two hours on the half hour, which the driver meets with ten minutes or more to spare."""
    arrivals = np.cumsum(service[tour[:-1]] + times[tour[:-1], tour[1:]])
    promised = random.random(len(arrivals)) < share
    closes = np.ceil((arrivals + random.uniform(600, 3600, len(arrivals))) / 1800) * 1800
    windows = np.tile([-np.inf, np.inf], (len(tour), 1))
    windows[tour[1:][promised]] = closes[promised, None] - [7200, 0]
    return windows


def _stop_ids(stops: int, random: np.random.Generator) -> tuple[str, ...]:
    """Letters at random, as in the challenge."""
    width = next(width for width in count(2) if len(ascii_uppercase) ** width >= stops)
    numbers = random.choice(len(ascii_uppercase) ** width, stops, replace=False)
    letters = np.transpose(np.unravel_index(numbers, (len(ascii_uppercase),) * width))
    return tuple("".join(ascii_uppercase[letter] for letter in word) for word in letters.tolist())


def _to_degrees(places: Floats) -> Floats:
    radii = EARTH_RADIUS_METRES * np.array([1.0, np.cos(np.radians(_CENTRE[0]))])
    degrees: Floats = _CENTRE + np.degrees(places / radii)
    return degrees.round(6)
