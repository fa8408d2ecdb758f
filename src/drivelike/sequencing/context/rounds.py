"""Habits between stops: features of each pair of a route's stops, from past routes over the same places.

They need only coordinates, dates and drivers, so a model can learn them from the history that it holds.
"""

from collections.abc import Mapping, Sequence
from math import inf
from typing import Any, NamedTuple

import numpy as np

from drivelike.arrays import Bools, Floats, Ints, positions
from drivelike.geography import metres_between, to_metres
from drivelike.kernel import inlined, kernel
from drivelike.model.snapshot import Snapshot
from drivelike.model.zones import ZonedRoute, by_depot, faded
from drivelike.problem.day import RouteKey
from drivelike.problem.history import name_key
from drivelike.problem.route import Route
from drivelike.sequencing.context.block import each, nearness
from drivelike.sequencing.context.precedents import PlaceIndex
from drivelike.sequencing.context.ways import outdated

CONSULTED = 48
RADII = np.array([30.0, 250.0])
"""Metres within which a past stop is the same door, and the same street."""
MAX_STOPS = 400
"""On longer routes the pairs take too much memory, and zones serve."""
_WEIGHTINGS = ("overlap", "closest", "recent", "driver", "weekday")
_TALLIES = ("evidence", "unblocked", "next", "later", "gap")
_RECENT_DAYS = 3.0
_LEAST_STRENGTH = 0.02
SHORT_ROUTE, _SEEN_SHARE, _REGULAR_SHARE = 40, 0.3, 0.7
"""A short route has few stops to a zone, so a little evidence will do. A long one needs regulars."""
_OWN_ROUND = 0.3
"""A driver knows a round if one of their routes shares this much with it, next to anyone's best."""
_OUTDATED = 0.01
"""What a route counts once its round has changed."""
_OPPOSITE = -0.5
"""A past route that correlates less than this with the driver's own was driven the other way round."""


class Matches(NamedTuple):
    """Of a route's nodes, the depot first, with each consulted route."""

    turns: Floats
    """The place in that route of the nearest stop, from 1."""
    strengths: Floats
    """For each radius, how surely that stop is this one."""
    lengths: Floats
    weights: Floats
    """For each weighting, what each route counts."""
    routes: Ints
    """Their places in the depot's history, which is oldest first."""
    is_own: Bools
    """Whether they show the way to follow: the `driver`'s, since any lasting change."""
    driver: str
    """The route's own, or whoever usually drives these stops."""

    @property
    def show_habits(self) -> bool:
        """Whether these places recur enough for their past order to say more than their zones do."""
        visited = self.strengths[0, :, 1:] > 0.5
        visits, closest = visited.sum(axis=0), visited.mean(axis=1).max(initial=0.0)
        if len(visits) <= SHORT_ROUTE:
            return bool(np.mean(visits > 0) >= _SEEN_SHARE)
        return bool(max(np.mean(visits >= 3), closest) >= _REGULAR_SHARE)


class Rounds:
    """One depot's history, indexed by place."""

    def __init__(self, history: Sequence[ZonedRoute], drivers: Mapping[RouteKey, str]) -> None:
        self._places = [past.zoning.coordinates for past in history]
        self._index = PlaceIndex(self._places)
        self._weights = np.array([past.weight for past in history])
        self._days = np.array([past.key.day for past in history], float)
        self._names = [drivers[past.key] for past in history]
        self._drivers = np.array(list(map(name_key, self._names)), object)

    def matches(self, coordinates: Floats, day: float, driver: str, hidden: Bools | None = None) -> Matches:
        """`coordinates` are those of the drop-offs; `hidden` marks past routes to do without."""
        overlap = self._index.overlap(coordinates) * (True if hidden is None else ~hidden)
        routes = np.flatnonzero(overlap)
        age = np.nan_to_num(abs(self._days[routes] - day), nan=7.0)
        age -= age.min(initial=inf)
        is_own = (self._drivers[routes] == name_key(driver)) & bool(driver)
        best = np.argsort(-overlap[routes] * faded(age) * (1 + is_own), kind="stable")[:CONSULTED]
        routes, age, is_own = routes[best], age[best], is_own[best]

        past = [self._places[route] for route in routes]
        lengths = np.array(list(map(len, past)), np.int64)
        turns, squares = _nearest(
            to_metres(coordinates), to_metres(np.concatenate([np.empty((0, 2)), *past])), lengths
        )
        strengths = 1 / (1 + (squares / RADII[:, None, None] ** 2) ** 2)
        shared = strengths[:, :, 1:].mean(axis=(0, 2))
        weights, seen = self._weights[routes] * faded(age) * shared, strengths[0, :, 1:] > 0.5
        if not (shared[is_own] >= _OWN_ROUND * shared.max(initial=0.0)).any():
            driver = self._usual_driver(routes, weights * shared * np.exp(-age / 7))
            is_own = (self._drivers[routes] == name_key(driver)) & bool(driver)
        latest_first = np.argsort(age, kind="stable")
        if len(stale := outdated(turns[:, 1:], seen, latest_first[is_own[latest_first] | (not driver)])):
            is_current = age < age[stale[0]]
            weights, is_own = (
                weights * np.where(is_current, 1, _OUTDATED),
                is_current & (is_own | (not driver)),
            )
        closest = weights * (shared / shared.max(initial=1e-9)) ** 6
        same_weekday = (self._days[routes] - day) % 7 == 0
        own = weights * is_own * (1 + 2 * np.exp(-age / _RECENT_DAYS))
        by_weighting = np.array(
            [weights, closest, weights * np.exp(-age / _RECENT_DAYS), own, weights * same_weekday]
        )
        matches = Matches(turns, strengths, lengths.astype(float), by_weighting, routes, is_own, driver)
        return _aligned(matches, own) if own.any() else matches

    def _usual_driver(self, routes: Ints, weights: Floats) -> str:
        """Whose way a stand-in takes over, since a blend of two drivers' ways is nobody's."""
        keys, firsts, numbers = np.unique(self._drivers[routes], return_index=True, return_inverse=True)
        return self._names[routes[firsts[np.bincount(numbers, weights).argmax()]]] if len(keys) else ""


class RoundsByDepot:
    """A model's history. Each depot's is indexed when it is first needed."""

    def __init__(self, model: Snapshot) -> None:
        self._history, self._rounds = by_depot(model.zoned), dict[str, Rounds]()
        self._drivers = {past.key: past.vehicle.driver for past in model.history}

    def of(self, depot: str) -> Rounds:
        if depot not in self._rounds:
            self._rounds[depot] = Rounds(self._history[depot], self._drivers)
        return self._rounds[depot]

    def matches(self, route: Route, stops: Ints | slice = slice(1, None)) -> Matches | None:
        """Of these drop-offs. None for a depot without history."""
        if route.key.depot not in self._history:
            return None
        return self.of(route.key.depot).matches(route.coordinates[stops], route.key.day, route.vehicle.driver)


def _aligned(matches: Matches, own: Floats) -> Matches:
    """With the routes that ran against this driver's way turned round: they still show what adjoins."""
    strengths, lengths = matches.strengths[0, :, 1:], matches.lengths[:, None]
    progress = (matches.turns[:, 1:] - 0.5) / lengths - 0.5
    usual = own @ (strengths * progress) / (own @ strengths + 1e-3)
    norms = np.sqrt((strengths * progress**2).sum(axis=1) * (strengths @ usual**2)) + 0.05
    opposite = ((strengths * progress) @ usual / norms < _OPPOSITE) & (own == 0)
    turns = matches.turns.copy()
    turns[opposite, 1:] = (lengths + 1 - turns[:, 1:])[opposite]
    return matches._replace(turns=turns)


def pair_features(matches: Matches, coordinates: Floats, zones: Sequence[str | None]) -> dict[str, Floats]:
    """By name, each with an entry for every ordered pair of nodes. The arguments start at the depot."""
    size, features = len(coordinates), dict[str, Any]()
    for radius, strengths in zip(("door", "street"), matches.strengths, strict=True):
        tallies = _tally(matches.turns, strengths, matches.lengths, matches.weights)
        tallies[:, 1:] /= tallies[:, :1] + np.float32(0.1)
        tallies[:, 0] = np.log1p(2 * tallies[:, 0])
        for weighting, own in zip(_WEIGHTINGS, tallies, strict=True):
            features |= each(f"{radius}.{weighting}", _TALLIES, own)
            features |= each(f"{radius}.{weighting}.reverse", _TALLIES[1:3], own[1:3].mT)
    metres, is_depot = metres_between(coordinates), np.arange(size) == 0
    ranks, numbers = nearness(metres), np.unique([zone or "" for zone in zones], return_inverse=True)[1]
    known = np.log1p(2 * matches.weights[0] @ matches.strengths[0])
    from_depot = (metres[0] - metres[0, 1:].mean()) / (metres[0, 1:].std() + 50) * ~is_depot
    features |= {"metres": np.log(metres + 10) / 2 - 3, "nearness": ranks, "reverse_nearness": ranks.T}
    features["same_zone"] = (numbers == numbers[:, None]) & np.array(zones, np.bool_)
    features["stops"] = np.full(metres.shape, np.log(size / 40))
    for name, values in {"known": known, "is_depot": is_depot, "from_depot": from_depot.clip(-3, 3)}.items():
        features |= each(name, ("tail", "head"), np.broadcast_arrays(values[:, None], values))
    return features | _consensus(features)


def _consensus(features: Mapping[str, Floats]) -> dict[str, Floats]:
    """Where each pair stands in the order that all the pairs' votes add up to."""
    door, street = (
        features[f"{radius}.overlap.later"] + features[f"{radius}.driver.later"]
        for radius in ("door", "street")
    )
    before = np.tanh(3 * (door + 0.3 * street))[1:].sum(axis=0)
    before[0] = -len(before)
    ahead, places = before - before[:, None], positions(np.argsort(before, kind="stable"))
    steps = (places - places[:, None]) % len(places)
    close = {"near": np.exp(-abs(ahead) / 6) * np.sign(ahead), "gap": abs(ahead) / len(places)}
    named = {"next": steps == 1, "next_but_one": steps == 2, "previous": steps.T == 1, **close}
    return {f"consensus.{name}": values for name, values in named.items()}


@kernel
def _nearest(ours: Floats, past: Floats, lengths: Ints) -> tuple[Floats, Floats]:
    """For each past route and node, its nearest stop's turn and squared distance. The depot is at 0."""
    turns, squares = np.zeros((2, len(lengths), len(ours) + 1))
    (x, y, z), first = ours.T.copy(), 0
    for route, length in enumerate(lengths):
        nearest, least = turns[route, 1:], squares[route, 1:]
        least[:] = np.inf
        for turn in range(length):
            past_x, past_y, past_z = past[first + turn]
            for stop in range(len(x)):
                square = (past_x - x[stop]) ** 2 + (past_y - y[stop]) ** 2 + (past_z - z[stop]) ** 2
                nearest[stop] = turn + 1 if square < least[stop] else nearest[stop]
                least[stop] = min(square, least[stop])
        first += length
    return turns, squares


@kernel
def _tally(turns: Floats, strengths: Floats, lengths: Floats, weights: Floats) -> Floats:
    """The weighted sums of the `_TALLIES`, by weighting, tally, tail and head."""
    routes, nodes = turns.shape
    sums = np.zeros((len(weights), 5, nodes, nodes), np.float32)
    strengths = np.where(strengths > _LEAST_STRENGTH, strengths, 0.0)
    orders = [np.argsort(own) for own in turns]
    seen, own = np.empty((5, nodes), np.float32), np.empty((len(weights), 5 * nodes), np.float32)
    for tail in range(nodes):
        own[:] = 0.0
        for route in range(routes):
            if not strengths[route, tail]:
                continue
            _seen_from(tail, turns[route], strengths[route], orders[route], lengths[route], seen)
            row = seen.ravel()
            for weighting in range(len(weights)):
                weight, total = np.float32(weights[weighting, route] * strengths[route, tail]), own[weighting]
                for place in range(len(row) if weight else 0):
                    total[place] += weight * row[place]
        sums[:, :, tail] = own.reshape(len(weights), 5, nodes)
    return sums


@inlined
def _seen_from(tail: int, turns: Floats, strengths: Floats, order: Ints, length: float, seen: Floats) -> None:
    """One past route's `_TALLIES` for each head, by its strength. As a head, the depot comes last."""
    start = turns[tail]
    for head in range(len(turns)):
        ahead, strength = (turns[head] if head else length + 1) - start, strengths[head] * (head != tail)
        seen[0, head], seen[1, head] = strength, strength * (ahead == 0)
        seen[2, head], seen[3, head] = strength * (ahead == 1), strength * ((ahead > 0) - (ahead < 0))
        seen[4, head] = strength * abs(ahead) / length
    unblocked = beyond = 1.0  # How surely none of our other stops came in between.
    latest = start
    for head in order:
        if turns[head] > start:
            unblocked, latest = beyond if turns[head] > latest else unblocked, turns[head]
            if unblocked < 1e-6:
                return
            seen[1, head] = unblocked * strengths[head]
            beyond *= 1 - strengths[head]
    seen[1, 0] = beyond * (tail > 0)
