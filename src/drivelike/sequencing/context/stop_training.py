"""Training the network for stops, and letting held-out routes say whether it is worth having."""

from collections.abc import Callable, Sequence
from functools import partial
from statistics import fmean, median
from typing import NamedTuple, cast
from zlib import crc32

import numpy as np

from drivelike.arrays import Floats, Ints, Tour
from drivelike.model.snapshot import Snapshot, StopNetwork
from drivelike.model.zones import ZonedRoute, ZonedRoutes, Zoning, by_depot, day_of
from drivelike.parallel.pool import Pool
from drivelike.problem.route import Route
from drivelike.sequencing.context.block import nearness
from drivelike.sequencing.context.pair_network import PairExamples, fit_pair_network
from drivelike.sequencing.context.rounds import MAX_STOPS, SHORT_ROUTE, Matches, RoundsByDepot, pair_features
from drivelike.sequencing.context.stop_costs import perceived_costs
from drivelike.sequencing.context.stop_network import StopHabits, ZoneView
from drivelike.sequencing.zones import order_stops_strictly
from drivelike.solvers.compiled import CompiledSolver
from drivelike.travel.roads import Roads

LEAST_REGULAR = 1 / 3
"""The share of the history's routes that must show habits for the network to be worth training."""
_ALL_REGULAR = 0.9
_WIDTH = 48
_TRAINING_STOPS, _SAMPLED_ROUTES = 20_000, 30
_LIKELY = ("street.overlap.unblocked", "door.overlap.unblocked", "door.overlap.reverse.unblocked")
_RIVALS = 6
"""For each stop, this many of the nearest, of the likeliest and of all others are learned from."""
_HELD_OUT = 5
"""One route in so many."""
_SURE_ORDER = 0.95
"""With this share of pairs of stops in the driver's order, zones have nothing to add."""

type Viewed = tuple[ZonedRoute, ZoneView | None]


class _Trial(NamedTuple):
    """A held-out route, planned by the habits between its stops."""

    route: Route
    view: ZoneView | None
    turns: Ints
    """When each node was driven."""
    tour: Tour

    def share_in_order(self) -> float:
        planned = self.turns[self.tour[1:]]
        return float((planned[:, None] < planned)[np.triu_indices(len(planned), 1)].mean())

    def gain_over_zones(self) -> float:
        """How much less the plan deviates from the driven order than one that keeps to the zones."""
        route, view = self.route, cast(ZoneView, self.view)
        zoning = Zoning(("",) * (len(view.order) - 1), view.nodes[1:] - 1, route.coordinates[1:])
        by_zones = order_stops_strictly(CompiledSolver(), perceived_costs(route), zoning, view.order[1:] - 1)
        skipped = [abs(np.diff(self.turns[own[1:]])).sum() for own in (by_zones, self.tour)]
        return (skipped[0] - skipped[1]) / len(self.turns) ** 2


type Measure = Callable[[_Trial], float]


class OtherDayRounds:
    """Matches a route of the history with those of the other days, as if it were new."""

    def __init__(self, model: Snapshot) -> None:
        self.model, self.rounds = model, RoundsByDepot(model)
        self.routes, depots = {past.key: past for past in model.history}, by_depot(model.zoned)
        self._days = {depot: np.array(list(map(day_of, history))) for depot, history in depots.items()}

    def matches(self, past: ZonedRoute, coordinates: Floats) -> Matches:
        key, hidden = past.key, self._days[past.key.depot] == day_of(past)
        return self.rounds.of(key.depot).matches(
            coordinates, key.day, self.routes[key].vehicle.driver, hidden
        )


def latest_routes(history: ZonedRoutes) -> list[ZonedRoute]:
    """Those to learn from."""
    latest = [past for past in reversed(history) if 1 < len(past.zoning.zone_of) <= MAX_STOPS]
    stops = np.cumsum([len(past.zoning.zone_of) for past in latest])
    return latest[: np.searchsorted(stops, _TRAINING_STOPS) + 1]


def regular_share(other_days: OtherDayRounds) -> float:
    """Of the latest routes, about how many show habits between their stops."""
    latest, rng = latest_routes(other_days.model.zoned), np.random.default_rng(other_days.model.settings.seed)
    sample = [latest[own] for own in rng.permutation(len(latest))[:_SAMPLED_ROUTES]]
    return fmean([other_days.matches(past, past.zoning.coordinates).show_habits for past in sample] or [0])


def are_rounds(history: ZonedRoutes, regular: float) -> bool:
    """Whether nearly all routes are regular, and too long for that to mean only that their places recur."""
    return regular >= _ALL_REGULAR and median(len(past.zoning.zone_of) for past in history) > SHORT_ROUTE


def fit_stop_network(
    other_days: OtherDayRounds, viewed: Sequence[tuple[ZonedRoute, ZoneView]], pool: Pool
) -> StopNetwork | None:
    """From these routes, each described by the other days. None if zones serve this history better."""
    network, gains = _fit_and_check(other_days, viewed, _Trial.gain_over_zones, pool)
    # The networks for zones have seen these routes, so a tie speaks for the stops.
    return network if len(gains) and gains.mean() + gains.std() / np.sqrt(len(gains)) >= 0 else None


def fit_without_zones(other_days: OtherDayRounds, routes: ZonedRoutes, pool: Pool) -> StopNetwork | None:
    """Likewise, but one that does without the networks for zones. None unless it has no need of them."""
    network, shares = _fit_and_check(
        other_days, [(past, None) for past in routes], _Trial.share_in_order, pool
    )
    return network if len(shares) and shares.mean() >= _SURE_ORDER else None


def _fit_and_check(
    other_days: OtherDayRounds, viewed: Sequence[Viewed], measure: Measure, pool: Pool
) -> tuple[StopNetwork | None, Floats]:
    """A network, and the `measure` of its plan for each held-out route that shows habits."""
    if not (training := [own for row, own in enumerate(viewed) if row % _HELD_OUT]):
        return None, np.empty(0)
    model, describe = other_days.model, _OtherDays(other_days)
    names, examples = zip(*pool.map(describe.examples, training, "Describing stops", batch=64), strict=True)
    if not (network := fit_pair_network(names[0], examples, _WIDTH, model.settings.seed, pool)):
        return None, np.empty(0)
    habits, roads = StopHabits(network, other_days.rounds), Roads(model.settings, model.pace)
    check = partial(describe.measured, measure, habits, roads)
    return network, np.concatenate(list(pool.map(check, viewed[::_HELD_OUT], "Checking stops", batch=64)))


class _OtherDays:
    def __init__(self, other_days: OtherDayRounds) -> None:
        self._routes, self._seed = other_days.routes, other_days.model.settings.seed
        self.matches = other_days.matches

    def examples(self, viewed: Viewed) -> tuple[tuple[str, ...], PairExamples]:
        """Its stops are shuffled first, or ties between them would betray the answer."""
        past, view = viewed
        day, seed = self._routes[past.key].day, [self._seed, crc32(str(past.key).encode())]
        rng = np.random.default_rng(seed)
        turns = np.append(0, 1 + rng.permutation(len(day.jobs)))
        coordinates = np.vstack((day.depot.place, past.zoning.coordinates))[turns]
        coordinates[0] = np.where(np.isnan(coordinates[0]), coordinates[1:].mean(axis=0), coordinates[0])
        features = pair_features(
            self.matches(past, coordinates[1:]), coordinates, [None, *day.jobs.zones[turns[1:] - 1]]
        )
        features |= view.of_stops(turns).between_stops() if view else {}

        ahead, size = turns - turns[:, None], len(turns)
        is_next, others = ahead % size == 1, ~np.eye(size, dtype=np.bool_)
        likely = nearness(-np.sum([features[name] for name in _LIKELY], axis=0))
        rivals = others & (is_next | (np.maximum(features["nearness"], likely) >= 1 / _RIVALS))
        share = min(_RIVALS / size, 1.0)
        drawn = others & (rng.random(ahead.shape) < share)
        between_stops = drawn & (turns > 0) & (turns[:, None] > 0)
        pairs = np.flatnonzero(rivals | drawn)
        targets = np.array((is_next, ahead > 0, abs(ahead) / size))
        weights = np.array((np.where(rivals, 1.0, 1 / share), between_stops, between_stops))
        arrays = np.array(list(features.values()), np.float32), targets, weights
        columns = (own.reshape(len(own), -1).take(pairs, axis=1) for own in arrays)
        return tuple(features), PairExamples.of(*columns)

    def measured(self, measure: Measure, habits: StopHabits, roads: Roads, viewed: Viewed) -> list[float]:
        """Nothing for a route to which the habits do not apply."""
        past, view = viewed
        day = roads.timed(self._routes[past.key].day)
        route, turns = day.route, day.jobs + 1
        matches = self.matches(past, route.coordinates[1:])
        if len(turns) < 4 or day.set_aside or not matches.show_habits:
            return []
        view = view and view.of_stops(turns)
        tour = habits.propose(route, matches, view, CompiledSolver()).tour
        return [measure(_Trial(route, view, turns, tour))]
