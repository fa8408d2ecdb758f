"""Zones, which a driver finishes one at a time: those of a route and of a depot, and how their ids nest."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from math import dist
from zlib import crc32

import numpy as np

from drivelike.arrays import UNKNOWN, Bools, Floats, Ints, Matrix, Tour, positions
from drivelike.geography import distances, to_metres
from drivelike.problem.day import Day, RouteKey
from drivelike.problem.history import PastRoute, name_key
from drivelike.problem.route import DrivenRoute, Rating

SAME_ZONE_METRES = 1500.0
"""An id that turns up farther from where history has it names another zone."""
HALF_LIFE_DAYS = 45
MAX_ZONES = 400
"""With more, the ids group too little to be worth their cubic cost, and zones are drawn instead."""
_MADE_UP_DAYS = 24

UNNAMED = ""
"""The name of a zone that was drawn from travel times."""
LEVELS = 4
"""Parts of an id that count, from the one that changes most often along a route."""

_TOKEN = re.compile(r"\d{1,9}|[^\W\d_]+")


@dataclass(frozen=True, eq=False)
class Zoning:
    """The zones of a route's drop-offs. Entry k of `zone_of` is that of the route's stop k + 1."""

    names: tuple[str, ...]
    zone_of: Ints
    coordinates: Floats

    @property
    def sizes(self) -> Ints:
        return np.bincount(self.zone_of, minlength=len(self.names))

    @property
    def nodes(self) -> Ints:
        """For each of the route's stops: 0 for the depot, else its zone's number plus one."""
        return np.concatenate(([0], self.zone_of + 1))

    @property
    def shares(self) -> Floats:
        """Each node's share of the drop-offs."""
        return np.concatenate(([0.0], self.sizes / len(self.zone_of)))

    @property
    def centres(self) -> Floats:
        sums = [np.bincount(self.zone_of, axis, len(self.names)) for axis in self.coordinates.T]
        return np.stack(sums, axis=1) / self.sizes[:, None]

    def select(self, kept: Bools) -> Zoning:
        """Over these drop-offs, without the zones that then have none."""
        zones, zone_of = np.unique(self.zone_of[kept], return_inverse=True)
        names = tuple(self.names[zone] for zone in zones)
        return Zoning(names, zone_of.astype(self.zone_of.dtype), self.coordinates[kept])

    def order_in(self, tour: Tour) -> Ints:
        """The zones as a tour visits them. One that it enters twice counts where its run is longest."""
        visited = self.zone_of[tour[1:] - 1]
        starts = np.flatnonzero(np.diff(visited, prepend=-1))
        longest_first = starts[np.argsort(-np.diff(starts, append=len(visited)), kind="stable")]
        _, longest = np.unique(visited[longest_first], return_index=True)
        return np.argsort(longest_first[longest])


@dataclass(frozen=True, eq=False)
class ZonedRoute:
    """A past route as the sequencers see it."""

    key: RouteKey
    rating: Rating | None
    zoning: Zoning
    """Its drop-offs are in driven order, and so are its zones."""

    @classmethod
    def of(cls, driven: DrivenRoute, zoning: Zoning) -> ZonedRoute:
        stops, zone_order = driven.tour[1:] - 1, zoning.order_in(driven.tour)
        names = tuple(zoning.names[zone] for zone in zone_order)
        zone_of = positions(zone_order)[zoning.zone_of[stops]].astype(np.int16)
        return cls(driven.route.key, driven.rating, Zoning(names, zone_of, zoning.coordinates[stops]))

    @property
    def weight(self) -> float:
        """How much its example counts beside a highly rated route's."""
        return {"Medium": 0.65, "Low": 0.35}.get(self.rating or "", 1.0)

    def same_as(self, other: ZonedRoute) -> bool:
        """Drawn zones do not count: they follow the travel times, which may have been estimated anew."""
        ours, theirs = ([past.zoning.names[zone] for zone in past.zoning.zone_of] for past in (self, other))
        same_stops = np.array_equal(self.zoning.coordinates, other.zoning.coordinates)
        return same_stops and (self.rating, ours) == (other.rating, theirs)


type ZonedRoutes = Sequence[ZonedRoute]


def latest_day(history: Iterable[ZonedRoute]) -> int:
    """The last date, as an ordinal; 0 if no route has one."""
    return max((past.key.date.toordinal() for past in history if past.key.date), default=0)


def day_of(past: ZonedRoute) -> int:
    """A route's date, as an ordinal. Routes without one are dealt into made-up days."""
    key = past.key
    return key.date.toordinal() if key.date else -1 - crc32(f"{key.depot} {key.id}".encode()) % _MADE_UP_DAYS


def faded(days: Floats | int) -> Floats:
    """What is left of a route's weight after this long."""
    return np.exp2(-np.asarray(days) / HALF_LIFE_DAYS)


def worth_copying(history: Iterable[ZonedRoute]) -> list[ZonedRoute]:
    return [past for past in history if past.rating != "Low"]


def by_depot[Keyed: (PastRoute, ZonedRoute)](history: Iterable[Keyed]) -> dict[str, list[Keyed]]:
    routes = defaultdict(list)
    for past in history:
        routes[past.key.depot].append(past)
    return dict(routes)


@dataclass(frozen=True, eq=False)
class Atlas:
    """A depot's zones, told apart by place as well as by id, since ids are reused for other places."""

    names: tuple[str, ...]
    centres: Floats

    @classmethod
    def of(cls, zonings: Iterable[Zoning]) -> Atlas:
        return cls((), np.empty((0, 2))).extended(zonings)

    def extended(self, zonings: Iterable[Zoning]) -> Atlas:
        """With the zones that are new, each centred on all its stops. Known zones stay as they are."""
        places = _Namesakes(self.names, self.centres)
        sums: dict[int, Floats] = defaultdict(lambda: np.zeros(3))
        for zoning in zonings:
            centres, sizes = zoning.centres, zoning.sizes[:, None]
            totals = np.hstack((centres * sizes, sizes))
            for name, point, total in zip(zoning.names, to_metres(centres).tolist(), totals, strict=True):
                if name != UNNAMED:
                    number = places.find(name, point)
                    sums[places.add(name, point) if number == UNKNOWN else number] += total
        new = [sums[number][:2] / sums[number][2] for number in range(len(self.names), len(places.names))]
        return Atlas(tuple(places.names), np.vstack((self.centres, *new)))

    def locate(self, zoning: Zoning) -> Ints:
        """Each zone's number, or `UNKNOWN` if its id is new or has moved."""
        points = to_metres(zoning.centres).tolist()
        return np.array(list(map(self._places.find, zoning.names, points, strict=True)), dtype=np.int64)

    def degrees_between(self, zoning: Zoning, numbers: Ints) -> Matrix:
        """Distances between centres, the atlas's where it has them, in degrees as the thesis has it."""
        centres, known = zoning.centres, numbers != UNKNOWN
        centres[known] = self.centres[numbers[known]]
        return distances(centres, centres)

    @cached_property
    def _places(self) -> _Namesakes:
        return _Namesakes(self.names, self.centres)


class _Namesakes:
    """Zones by id, for finding the nearest of those that share one."""

    def __init__(self, names: tuple[str, ...], centres: Floats) -> None:
        self.names: list[str] = []
        self._by_name: dict[str, list[tuple[list[float], int]]] = {}
        for name, point in zip(names, to_metres(centres).tolist(), strict=True):
            self.add(name, point)

    def add(self, name: str, point: list[float]) -> int:
        self._by_name.setdefault(name, []).append((point, len(self.names)))
        self.names.append(name)
        return len(self.names) - 1

    def find(self, name: str, point: list[float]) -> int:
        namesakes = [(dist(point, centre), number) for centre, number in self._by_name.get(name, ())]
        return min([*namesakes, (SAME_ZONE_METRES, UNKNOWN)])[1]


@dataclass(frozen=True)
class IdPattern:
    """Ids of one shape, such as letters, number, number, letters."""

    parts: tuple[int, ...]
    """Indices of the id's tokens, the most changeable first."""
    values: tuple[tuple[str, ...], ...]
    """For each of those parts, the tokens in use, ascending."""

    def ranks(self, tokens: Sequence[str]) -> list[float]:
        """Where each part falls among the values in use, so that a letter nobody uses leaves no gap."""
        ranks = [_rank(tokens[part], values) for part, values in zip(self.parts, self.values, strict=True)]
        return ranks + [0.0] * (LEVELS - len(ranks))


@dataclass(frozen=True, eq=False)
class ParsedIds:
    """Zone ids by their parts, after the depot's row. It and ids off every pattern relate to nothing."""

    shapes: Ints
    ranks: Floats
    """A column for each level, the zone's own part first and its widest parent's last."""
    comparable: Bools
    """Whether two ids follow the same pattern."""


@dataclass(frozen=True)
class IdScheme:
    """How a history's zone ids nest."""

    patterns: dict[str, IdPattern]
    """By shape."""

    def confined_to(self, history: Iterable[ZonedRoute]) -> IdScheme:
        """Without the parts of ids that these routes lack."""
        names = {name for past in history for name in past.zoning.names}
        used = {(shape, token) for shape, tokens in map(split_id, names) for token in tokens}

        def confined(shape: str, own: IdPattern) -> IdPattern:
            values = (tuple(token for token in part if (shape, token) in used) for part in own.values)
            return replace(own, values=tuple(values))

        return IdScheme({shape: confined(shape, own) for shape, own in self.patterns.items()})

    def parse(self, names: Sequence[str]) -> ParsedIds:
        known = {shape: number for number, shape in enumerate(self.patterns)}
        shapes, ranks = np.full(1 + len(names), -1), np.zeros((1 + len(names), LEVELS))
        for node, (shape, tokens) in enumerate(map(split_id, names), start=1):
            if shape in known:
                shapes[node], ranks[node] = known[shape], self.patterns[shape].ranks(tokens)
        return ParsedIds(shapes, ranks, comparable=(shapes == shapes[:, None]) & (shapes >= 0))


@lru_cache(maxsize=2**15)
def split_id(name: str) -> tuple[str, tuple[str, ...]]:
    """An id's shape, such as 'A9A', and its runs of letters and of digits."""
    tokens = tuple(_TOKEN.findall(name))
    return "".join("9" if token.isdecimal() else "A" for token in tokens), tokens


def _rank(token: str, values: Sequence[str]) -> float:
    if token.isdecimal():
        return float(token)
    place = bisect_left(values, token)
    return float(place) if values[place : place + 1] == (token,) else place - 0.5


class ZoneSpellings:
    """Gives zones the names that history has for them, whatever their case or spacing."""

    def __init__(self, history: Iterable[ZonedRoute]) -> None:
        self._names = {name for past in history for name in past.zoning.names}
        self._by_key = {name_key(name): name for name in sorted(self._names)}

    def applied_to(self, day: Day) -> Day:
        known = {own: self._by_key.get(name_key(own), own) for own in set(day.jobs.zones) - self._names}
        if all(given == name for given, name in known.items()):
            return day
        zones = np.array([known.get(own, own) for own in day.jobs.zones], object)
        return replace(day, jobs=replace(day.jobs, zones=zones))
