"""Training the network for stops, and letting held-out routes say whether it is worth having."""

from collections.abc import Callable, Sequence
from zlib import crc32

import numpy as np

from drivelike.arrays import Floats
from drivelike.model.snapshot import Snapshot, StopNetwork
from drivelike.model.zones import ZonedRoute, Zoning, by_depot
from drivelike.parallel.pool import Pool
from drivelike.sequencing.context.block import nearness
from drivelike.sequencing.context.features import day_of
from drivelike.sequencing.context.network import PairExamples, Parameters
from drivelike.sequencing.context.rounds import MAX_STOPS, Matches, RoundsByDepot, pair_features
from drivelike.sequencing.context.stop_costs import perceived_costs
from drivelike.sequencing.context.stop_network import StopHabits, ZoneView
from drivelike.sequencing.zones import order_stops_strictly
from drivelike.solvers.compiled import CompiledSolver
from drivelike.travel.roads import Roads

_LEAST_USE = 1 / 3
"""The share of the history's routes that must show habits for the network to be worth training."""
_WIDTH = 48
_TRAINING_STOPS, _SAMPLED_ROUTES = 20_000, 30
_LIKELY = ("street.overlap.unblocked", "door.overlap.unblocked", "door.overlap.reverse.unblocked")
_RIVALS = 6
"""For each stop, this many of the nearest, of the likeliest and of all others are learned from."""
_STEPS, _BATCH, _PASSES, _LEAST_EXAMPLES = 2500, 512, 30, 2000

_HELD_OUT = 5
"""One route in so many."""


def fit_stop_network(
    model: Snapshot, view: Callable[[ZonedRoute], ZoneView], pool: Pool
) -> StopNetwork | None:
    """From the latest routes, each described by the other days. None if zones serve this history better."""
    rng, describe = np.random.default_rng(model.settings.seed), _OtherDays(model)
    latest = [past for past in reversed(model.zoned) if 1 < len(past.zoning.zone_of) <= MAX_STOPS]
    stops = np.cumsum([len(past.zoning.zone_of) for past in latest])
    latest = latest[: np.searchsorted(stops, _TRAINING_STOPS) + 1]
    sample = [latest[own] for own in rng.permutation(len(latest))[:_SAMPLED_ROUTES]]
    shown = [describe.matches(past, past.zoning.coordinates).show_habits for past in sample]
    if not sample or np.mean(shown) < _LEAST_USE:
        return None
    viewed = [(past, view(past)) for past in latest]
    held_out, viewed = viewed[::_HELD_OUT], [own for row, own in enumerate(viewed) if row % _HELD_OUT]
    described = list(pool.map(describe.examples, viewed, "Describing stops", batch=32))
    names, examples = described[0][0] if described else (), [own for _, own in described]
    if not (network := fit_pair_network(names, examples, _WIDTH, rng)):
        return None
    habits, roads = StopHabits(network, model), Roads(model.settings, model.pace)
    gains = np.concatenate([describe.gain(own, habits, roads) for own in held_out])
    # The networks for zones have seen these routes, so a tie speaks for the stops.
    return network if len(gains) and gains.mean() + gains.std() / np.sqrt(len(gains)) >= 0 else None


def fit_pair_network(
    names: tuple[str, ...], examples: Sequence[PairExamples], width: int, rng: np.random.Generator
) -> StopNetwork | None:
    """None if the examples are too few."""
    if sum(len(own.targets) for own in examples) < _LEAST_EXAMPLES:
        return None
    from drivelike.sequencing.context.gradient_steps import fit_pairs

    pairs = PairExamples(*map(np.concatenate, zip(*examples, strict=True)))
    steps = min(_STEPS, _PASSES * len(pairs.targets) // _BATCH)
    drawn = rng.integers(len(pairs.targets), size=(steps, _BATCH))
    batches = (PairExamples(*(own[rows] for own in pairs)) for rows in drawn)
    return StopNetwork(fit_pairs(_untrained(len(names), width, rng), batches, steps), names)


class OtherDayRounds:
    """Matches a route of the history with those of the other days, as if it were new."""

    def __init__(self, model: Snapshot) -> None:
        self._drivers = {past.key: past.vehicle.driver for past in model.history}
        depots, self._rounds = by_depot(model.zoned), RoundsByDepot(model)
        self._days = {depot: np.array(list(map(day_of, history))) for depot, history in depots.items()}

    def matches(self, past: ZonedRoute, coordinates: Floats) -> Matches:
        key, hidden = past.key, self._days[past.key.depot] == day_of(past)
        return self._rounds.of(key.depot).matches(coordinates, key.day, self._drivers[key], hidden)


class _OtherDays:
    def __init__(self, model: Snapshot) -> None:
        self._routes, self._seed = {past.key: past for past in model.history}, model.settings.seed
        self.matches = OtherDayRounds(model).matches

    def examples(self, viewed: tuple[ZonedRoute, ZoneView]) -> tuple[tuple[str, ...], PairExamples]:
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
        features |= view._replace(nodes=view.nodes[turns]).between_stops()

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

    def gain(self, viewed: tuple[ZonedRoute, ZoneView], habits: StopHabits, roads: Roads) -> list[float]:
        """How much less the stops' habits deviate from the driven order than zones do, if they apply."""
        past, view = viewed
        day = roads.timed(self._routes[past.key].day)
        route, turns = day.route, day.jobs + 1
        matches = self.matches(past, route.coordinates[1:])
        if len(turns) < 4 or day.set_aside or not matches.show_habits:
            return []
        view, solver = view._replace(nodes=view.nodes[turns]), CompiledSolver()
        zoning = Zoning(("",) * (len(view.order) - 1), view.nodes[1:] - 1, route.coordinates[1:])
        by_zones = order_stops_strictly(solver, perceived_costs(route), zoning, view.order[1:] - 1)
        by_stops = habits.propose(route, matches, view, solver).tour
        skipped = [abs(np.diff(turns[tour[1:]])).sum() for tour in (by_zones, by_stops)]
        return [(skipped[0] - skipped[1]) / len(turns) ** 2]


def _untrained(inputs: int, width: int, rng: np.random.Generator) -> Parameters:
    parameters = {}
    for name, shape in {"first": (inputs, width), "second": (width, width), "heads": (width, 3)}.items():
        parameters[name] = (rng.standard_normal(shape) / np.sqrt(shape[0])).astype(np.float32)
        parameters[f"{name}_bias"] = np.zeros(shape[1], np.float32)
    return parameters
