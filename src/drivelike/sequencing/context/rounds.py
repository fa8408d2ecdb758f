"""Habits between stops: features of each pair of a route's stops, from past routes over the same places.

They need only coordinates, dates and drivers, so a model can learn them from the history that it holds.
"""

from collections.abc import Mapping, Sequence
from math import inf
from typing import Any, NamedTuple

import numpy as np

from drivelike.arrays import Bools, Floats, Ints, positions
from drivelike.geography import metres_between, to_metres
from drivelike.kernel import kernel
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
        self._index = PlaceIndex([past.zoning.coordinates for past in history])
        self._points = [to_metres(past.zoning.coordinates) for past in history]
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

        past = [self._points[route] for route in routes]
        lengths = np.array(list(map(len, past)), np.int64)
        turns, metres = _nearest(to_metres(coordinates), np.vstack([np.empty((0, 3)), *past]), lengths)
        strengths = 1 / (1 + (metres / RADII[:, None, None]) ** 4)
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
        tallies = np.ascontiguousarray(tallies.transpose(3, 2, 0, 1))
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
    """For each past route and node, the turn of its nearest stop and the metres to it. The depot is at 0."""
    turns, metres = np.zeros((len(lengths), len(ours) + 1)), np.zeros((len(lengths), len(ours) + 1))
    first = 0
    for route, length in enumerate(lengths):
        for stop, (x, y, z) in enumerate(ours):
            least = np.inf
            for turn in range(length):
                other = past[first + turn]
                square = (other[0] - x) ** 2 + (other[1] - y) ** 2 + (other[2] - z) ** 2
                if square < least:
                    least, turns[route, stop + 1] = square, turn + 1
            metres[route, stop + 1] = np.sqrt(least)
        first += length
    return turns, metres


@kernel
def _tally(turns: Floats, strengths: Floats, lengths: Floats, weights: Floats) -> Floats:
    """For each pair, the weighted sums of the `_TALLIES`, by tally and then by weighting."""
    nodes = turns.shape[1]
    sums = np.zeros((nodes, nodes, 5, len(weights)), np.float32)
    for route in range(len(turns)):
        order = np.argsort(turns[route], kind="mergesort")
        order = np.append(order[strengths[route][order] > 0.02], 0)  # The depot comes at both ends.
        turn, strength = turns[route][order], strengths[route][order]
        turn[-1] = lengths[route] + 1
        for early in range(len(order) - 1):
            unblocked = beyond = 1.0  # How surely none of our other stops came in between.
            for late in range(early + 1, len(order) - (early == 0)):
                tail, head, apart = order[early], order[late], turn[late] - turn[early]
                unblocked = beyond if turn[late] > turn[late - 1] else unblocked
                beyond *= 1 - strength[late] * (apart > 0)
                both, gap = strength[early] * strength[late], apart / lengths[route]
                for weighting in range(len(weights)):
                    weight = weights[weighting, route] * both
                    for tally, seen in enumerate(
                        (1.0, unblocked, 1.0 * (apart == 1), 1.0 * (apart > 0), gap)
                    ):
                        sums[tail, head, tally, weighting] += weight * seen
                    if tail and head:
                        for tally, seen in enumerate((1.0, 1.0 * (apart == 0), 0.0, -1.0 * (apart > 0), gap)):
                            sums[head, tail, tally, weighting] += weight * seen
    return sums
