"""A small network that reads one pair of stops at a time: its training, and the costs that it gives."""

from dataclasses import replace
from zlib import crc32

import numpy as np

from drivelike.arrays import Matrix
from drivelike.model.snapshot import Snapshot, StopNetwork
from drivelike.model.zones import ZonedRoute, by_depot
from drivelike.parallel.pool import Pool
from drivelike.problem.day import RouteKey
from drivelike.problem.route import Route
from drivelike.sequencing.base import Proposal
from drivelike.sequencing.context.block import nearness
from drivelike.sequencing.context.features import day_of
from drivelike.sequencing.context.network import PairExamples, Parameters, answers, probability
from drivelike.sequencing.context.rounds import MAX_STOPS, Matches, Rounds, pair_features
from drivelike.solvers.tours import TourSolver

GAP_COST, BACKWARDS_COST = 16.0, 2.0
"""In nats, for a leg whose ends the driver would put a whole route apart, or in the other order."""
_LEAST_USE = 1 / 3
"""The share of the history's routes that must show habits for the network to be worth training."""
_WIDTH = 48
_TRAINING_STOPS, _SAMPLED_ROUTES = 20_000, 30
_LIKELY = ("street.overlap.unblocked", "door.overlap.unblocked", "door.overlap.reverse.unblocked")
_RIVALS = 6
"""For each stop, this many of the nearest, of the likeliest and of all others are learned from."""
_STEPS, _BATCH, _PASSES, _LEAST_EXAMPLES = 2500, 512, 30, 2000


class StopHabits:
    """Orders a route by the habits between its stops."""

    def __init__(self, network: StopNetwork, model: Snapshot) -> None:
        self._network, self._history, self._drivers = network, by_depot(model.zoned), drivers_of(model)
        self._rounds: dict[str, Rounds] = {}

    def matches(self, route: Route) -> Matches | None:
        """None unless they show habits."""
        if len(route.stops) > MAX_STOPS or (depot := route.key.depot) not in self._history:
            return None
        if depot not in self._rounds:
            self._rounds[depot] = Rounds(self._history[depot], self._drivers)
        matches = self._rounds[depot].matches(route.coordinates[1:], route.key.day, route.vehicle.driver)
        return matches if matches.show_habits else None

    def propose(self, route: Route, matches: Matches, solver: TourSolver) -> Proposal:
        features = pair_features(matches, route.coordinates, route.zones)
        stacked = np.array([features[name] for name in self._network.features], np.float32)
        logits = answers(self._network.parameters, stacked.reshape(len(stacked), -1).T)
        arcs, earlier, gap = logits.T.reshape(3, *stacked.shape[1:]).astype(np.float64)
        earlier, gap = probability((earlier - earlier.T) / 2), probability((gap + gap.T) / 2)
        costs = -np.log(_balanced(probability(arcs)))
        costs[1:, 1:] += (GAP_COST * gap + BACKWARDS_COST * earlier.T)[1:, 1:]
        tour = solver.solve(costs).tour
        in_order = earlier[np.ix_(tour[1:], tour[1:])][np.triu_indices(len(tour) - 1, 1)]
        return Proposal(tour, float(in_order.mean()))


def _balanced(chances: Matrix) -> Matrix:
    """So that each stop has one successor and one predecessor (Sinkhorn)."""
    chances = chances + 1e-9
    np.fill_diagonal(chances, 1e-30)
    for _ in range(20):
        chances /= chances.sum(axis=0)
        chances /= chances.sum(axis=1, keepdims=True)
    return chances


def fit_stop_network(model: Snapshot, pool: Pool) -> StopNetwork | None:
    """From the latest routes, each described by the other days. None if its places seldom recur."""
    rng, describe = np.random.default_rng(model.settings.seed), _OtherDays(model)
    latest = [past for past in reversed(model.zoned) if 1 < len(past.zoning.zone_of) <= MAX_STOPS]
    stops = np.cumsum([len(past.zoning.zone_of) for past in latest])
    latest = latest[: np.searchsorted(stops, _TRAINING_STOPS) + 1]
    sample = [latest[own] for own in rng.permutation(len(latest))[:_SAMPLED_ROUTES]]
    if not sample or np.mean([describe.matches(past).show_habits for past in sample]) < _LEAST_USE:
        return None
    from drivelike.sequencing.context.gradient_steps import fit_pairs

    names, described = zip(*pool.map(describe.examples, latest, "Describing stops", batch=32), strict=True)
    examples = PairExamples(*map(np.concatenate, zip(*described, strict=True)))
    if len(examples.targets) < _LEAST_EXAMPLES:
        return None
    steps = min(_STEPS, _PASSES * len(examples.targets) // _BATCH)
    drawn = rng.integers(len(examples.targets), size=(steps, _BATCH))
    batches = (PairExamples(*(own[rows] for own in examples)) for rows in drawn)
    return StopNetwork(fit_pairs(_untrained(len(names[0]), rng), batches, steps), names[0])


class _OtherDays:
    def __init__(self, model: Snapshot) -> None:
        self._routes, self._seed = {past.key: past for past in model.history}, model.settings.seed
        depots, drivers = by_depot(model.zoned), drivers_of(model)
        self._rounds = {depot: Rounds(history, drivers) for depot, history in depots.items()}
        self._days = {depot: np.array(list(map(day_of, history))) for depot, history in depots.items()}

    def matches(self, past: ZonedRoute) -> Matches:
        key, hidden = past.key, self._days[past.key.depot] == day_of(past)
        driver = self._routes[key].vehicle.driver
        return self._rounds[key.depot].matches(past.zoning.coordinates, key.day, driver, hidden)

    def examples(self, past: ZonedRoute) -> tuple[tuple[str, ...], PairExamples]:
        """Its stops are shuffled first, or ties between them would betray the answer."""
        day, seed = self._routes[past.key].day, [self._seed, crc32(str(past.key).encode())]
        rng = np.random.default_rng(seed)
        turns = np.append(0, 1 + rng.permutation(len(day.jobs)))
        coordinates = np.vstack((day.depot.place, past.zoning.coordinates))[turns]
        shuffled = replace(past, zoning=replace(past.zoning, coordinates=coordinates[1:]))
        coordinates[0] = np.where(np.isnan(coordinates[0]), coordinates[1:].mean(axis=0), coordinates[0])
        features = pair_features(self.matches(shuffled), coordinates, [None, *day.jobs.zones[turns[1:] - 1]])

        ahead, size = turns - turns[:, None], len(turns)
        is_next, others = ahead % size == 1, ~np.eye(size, dtype=np.bool_)
        likely = nearness(-np.sum([features[name] for name in _LIKELY], axis=0))
        rivals = others & (is_next | (np.maximum(features["nearness"], likely) >= 1 / _RIVALS))
        share = min(_RIVALS / size, 1.0)
        drawn = others & (rng.random(ahead.shape) < share)
        chosen = rivals | drawn
        between_stops = drawn & (turns > 0) & (turns[:, None] > 0)
        targets = np.stack((is_next, ahead > 0, abs(ahead) / size), axis=-1)[chosen]
        weights = np.stack((np.where(rivals, 1.0, 1 / share), between_stops), axis=-1)[chosen]
        rows = np.array([values[chosen] for values in features.values()], np.float16).T
        return tuple(features), PairExamples(rows, targets.astype(np.float32), weights.astype(np.float32))


def drivers_of(model: Snapshot) -> dict[RouteKey, str]:
    return {past.key: past.vehicle.driver for past in model.history}


def _untrained(inputs: int, rng: np.random.Generator) -> Parameters:
    parameters = {}
    for name, shape in {"first": (inputs, _WIDTH), "second": (_WIDTH, _WIDTH), "heads": (_WIDTH, 3)}.items():
        parameters[name] = (rng.standard_normal(shape) / np.sqrt(shape[0])).astype(np.float32)
        parameters[f"{name}_bias"] = np.zeros(shape[1], np.float32)
    return parameters
