"""Fitting the networks, and ordering a route's zones and then its stops by what they predict."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import cast

import numpy as np

from drivelike.arrays import Floats, Ints, Matrix, Tour, positions
from drivelike.errors import ModelError
from drivelike.model.snapshot import ContextModel, Snapshot
from drivelike.model.zones import ZonedRoute, ZonedRoutes, by_depot, faded, latest_day
from drivelike.parallel.pool import Pool
from drivelike.problem.route import DrivenRoute, Route
from drivelike.sequencing.base import SECONDS_PER_NAT, Proposal, Sequencer, TrainingExample
from drivelike.sequencing.context.block import progress
from drivelike.sequencing.context.features import Features, Memory, OtherDays, day_of
from drivelike.sequencing.context.ids import count_patterns, learn_scheme
from drivelike.sequencing.context.neighbour_network import (
    Closeness,
    fit_neighbour_network,
    sampled_neighbours,
)
from drivelike.sequencing.context.neighbours import Neighbours, has_neighbourhoods
from drivelike.sequencing.context.network import Prediction, predict_mean, probability
from drivelike.sequencing.context.rounds import Matches, RoundsByDepot
from drivelike.sequencing.context.stop_costs import perceived_costs
from drivelike.sequencing.context.stop_network import StopHabits, ZoneView
from drivelike.sequencing.context.stop_training import (
    LEAST_REGULAR,
    OtherDayRounds,
    are_rounds,
    fit_stop_network,
    latest_routes,
    regular_share,
)
from drivelike.sequencing.context.training import Trainer
from drivelike.sequencing.context.travel import log_seconds
from drivelike.sequencing.context.ways import separate_rounds, spliced
from drivelike.sequencing.inverse import Inverse
from drivelike.sequencing.onward import NOT_LEFT, onward
from drivelike.sequencing.zones import (
    DrivenZones,
    ZoneTimes,
    drawn_zoning,
    order_stops_strictly,
    out_of_turn,
    with_borders,
    zone_by_zone,
)
from drivelike.settings import Settings
from drivelike.solvers.compiled import CompiledSolver

log = logging.getLogger(__name__)

OUTGROWN = 3
GAP_COST = 64.0
TIME_COST = 0.01
BORDER_GAP_COST, BACKWARDS_COST = 24.0, 4.0
ONWARD_SHARE = 0.3
"""What a leg's gap and time, and the way home, still count once a driver has left the expected order."""
OUT_OF_TURN_COST = 4.0
"""In longest legs, for one that leaves a zone out of turn."""
TRUSTED_ROUTES = 10
"""With fewer routes than this to learn from, travel time has more say than the networks."""


@dataclass(frozen=True, eq=False)
class _Example(TrainingExample):
    neighbours: Neighbours | None = None
    """Of a route without zones."""


class Context(Sequencer):
    def __init__(self, model: Snapshot, settings: Settings) -> None:
        super().__init__(model, settings)
        self._model = _context_of(model)
        weights, rounds = model.weights if self._model.reads_theta else None, RoundsByDepot(model)
        self._memory = Memory(self._model.scheme, self._model.id_counts, by_depot(model.zoned), weights)
        self._habits = model.stop_network and StopHabits(model.stop_network, rounds)
        self._neighbours = model.neighbour_network and (model.neighbour_network, rounds)

    def follows_stops(self, route: Route) -> bool:
        return bool(self._matches(route))

    def propose(self, route: Route) -> Proposal:
        """Stops from several rounds, as when a driver is off, are ordered round by round."""
        matches = self._matches(route)
        if not matches or len(rounds := separate_rounds(matches.strengths[:, :, 1:] > 0.5, route.times)) == 1:
            return self._propose(route, matches)
        tours, confidence = [], 0.0
        for nodes in (np.append(0, stops) for stops in rounds):
            part = route.select(nodes)
            own = self._propose(part, self._matches(part)) if len(nodes) > 2 else None
            tours.append(nodes[own.tour] if own else nodes)
            confidence += (((own and own.confidence) or 0.5) - 0.5) * (len(nodes) / len(route.stops)) ** 2
        return Proposal(spliced(tours, route.times, self.solver), min(0.5 + confidence, 1.0))

    def resume(self, route: Route, driven: Ints) -> Proposal:
        return self._propose(route, self._matches(route), driven)

    def _matches(self, route: Route) -> Matches | None:
        return self._habits.matches(route) if self._habits else None

    def _propose(self, route: Route, matches: Matches | None, driven: Ints = NOT_LEFT) -> Proposal:
        model, zoned, closeness = self._model, self._memory.with_past_zones(route), None
        if self._neighbours and not matches and has_neighbourhoods(zoned):
            closeness = Closeness.of(route, *self._neighbours)
        times = ZoneTimes.of(zoned, closeness and drawn_zoning(route, closeness.apart))
        features = self._memory.features(route.key, times).stacked(model.pair_features, model.node_features)
        prediction = predict_mean(model.networks, *features)
        order = self.solver.solve(_zone_costs(prediction, times, model.lessons)).tour
        if self._habits and matches:
            view = ZoneView.of(prediction, order, times.zoning.nodes)
            return self._habits.propose(route, matches, view, self.solver, driven)
        zoning = times.zoning
        if len(driven) > 1:
            order = self._zones_onward(prediction, times, zoning.nodes[driven])
        if closeness:
            costs = SECONDS_PER_NAT * with_borders(closeness.costs, zoning, _border_costs(prediction))
            tour = onward(self.solver, costs, driven, zone_by_zone(zoning, order[1:] - 1))
        else:
            costs = perceived_costs(route)
            tour = order_stops_strictly(self.solver, costs, zoning, order[1:] - 1, driven)
            costs += OUT_OF_TURN_COST * costs.max() * out_of_turn(zoning, order[1:] - 1)
        # Networks that have seen few routes know them by heart, and are surer than they should be.
        trust = model.lessons / (model.lessons + TRUSTED_ROUTES)
        return Proposal(
            tour, 0.5 + trust * (_confidence(prediction, order, zoning.shares) - 0.5), costs=costs
        )

    def _zones_onward(self, prediction: Prediction, times: ZoneTimes, visited: Ints) -> Tour:
        """The finished zones, the driver's present one, and the others. `visited` has each visit's zone."""
        sizes = np.bincount(times.zoning.nodes)
        is_finished = np.bincount(visited, minlength=len(sizes)) == sizes
        behind = [
            zone for zone in dict.fromkeys(visited.tolist()) if is_finished[zone] and zone != visited[-1]
        ]
        costs = _zone_costs(prediction, times, self._model.lessons, ONWARD_SHARE)
        return onward(self.solver, costs, np.array([*behind, visited[-1]]), weights=(1, ONWARD_SHARE))

    @staticmethod
    def example(driven: DrivenRoute) -> TrainingExample:
        times = ZoneTimes.of(driven.route)
        order = np.append(0, times.zoning.order_in(driven.tour) + 1)
        neighbours = sampled_neighbours(driven) if has_neighbourhoods(driven.route) else None
        return _Example(ZonedRoute.of(driven, times.zoning), DrivenZones(times, order), neighbours)

    @staticmethod
    def fit(model: Snapshot, examples: Sequence[TrainingExample], pool: Pool) -> Snapshot:
        history, settings, other_days = model.zoned, model.settings, OtherDayRounds(model)
        scheme, today = learn_scheme(past.zoning.names for past in history), latest_day(history)
        memory = Memory(scheme, count_patterns(history, scheme, today), by_depot(history))
        days = defaultdict(list)
        for example in examples:
            days[day_of(example.zoned)].append((example.zoned, cast(DrivenZones, example.measured)))
        routes = list(chain(*days.values()))
        trainer = Trainer.of([past for past, _ in routes], settings.context)
        regular = regular_share(other_days)
        rngs = np.random.default_rng(settings.seed).spawn(trainer.networks(are_rounds(history, regular)))
        with pool.keeping(OtherDays(memory, today).features, list(days.values()), "Describing days") as kept:
            trained = kept.map(trainer.train, rngs, "Training networks")
            networks, (_, names, losses) = tuple(own.parameters for own in trained), trained[0]
            context = ContextModel(scheme, memory.id_counts, networks, *names, losses, len(routes))
            rows = {past.key: (row, past, driven) for row, (past, driven) in enumerate(routes)}
            latest = latest_routes(history) if regular >= LEAST_REGULAR else []
            viewing = [rows[past.key] for past in latest]
            views = kept.map(partial(_zone_view, context), viewing, "Ordering zones", batch=256)
        stop_network = fit_stop_network(other_days, list(zip(latest, views, strict=True)), pool)
        unzoned = cast(Sequence[_Example], examples)
        samples = [(own.zoned, own.neighbours) for own in unzoned if own.neighbours]
        neighbour_network = fit_neighbour_network(other_days, samples, pool)
        return replace(model, context=context, stop_network=stop_network, neighbour_network=neighbour_network)

    @staticmethod
    def update(model: Snapshot, added: ZonedRoutes, replaced: ZonedRoutes, settings: Settings) -> Snapshot:
        """The networks stay: they read the new routes through their features."""
        context = _context_of(model)
        if len(model.zoned) > OUTGROWN * context.lessons:
            log.info("The networks learned from %d routes; a new build would learn more.", context.lessons)
        today, last_counted = latest_day(model.zoned), latest_day({*model.zoned, *replaced} - {*added})
        counts = context.id_counts * float(faded(today - last_counted if last_counted else 0))
        counts -= count_patterns(replaced, context.scheme, today)
        counts += count_patterns(added, context.scheme, today)
        if replaced and (scheme := context.scheme.confined_to(model.zoned)) != context.scheme:
            context, counts = replace(context, scheme=scheme), count_patterns(model.zoned, scheme, today)
        updated = Inverse.update(model, added, replaced, settings) if context.reads_theta else model
        return replace(updated, context=replace(context, id_counts=counts))


def _zone_costs(prediction: Prediction, times: ZoneTimes, lessons: int, share: float = 1.0) -> Matrix:
    """In nats: how surprising a leg is, how far apart the driver would put its ends, and its time."""
    surprise = -(prediction.successor + prediction.predecessor) / 2
    gaps = probability(prediction.gap)
    gaps[0] = gaps[:, 0] = 0.0
    seconds = times.least + times.reach + times.reach.T
    return (
        surprise
        + share * GAP_COST * gaps
        + share * TIME_COST * seconds
        + TRUSTED_ROUTES / lessons * log_seconds(seconds)
    )


def _border_costs(prediction: Prediction) -> Matrix:
    """The networks' say in a leg between two drawn zones, whose stops have costs of their own."""
    costs = BORDER_GAP_COST * probability(prediction.gap) + BACKWARDS_COST * probability(-prediction.earlier)
    costs[0] = costs[:, 0] = 0.0
    return costs - prediction.successor - prediction.predecessor


def _zone_view(
    context: ContextModel, described: Sequence[Features], route: tuple[int, ZonedRoute, DrivenZones]
) -> ZoneView:
    """Of the training route in this row, with its zones numbered by place again, as a new route's are."""
    row, past, driven = route
    features, by_place = described[row], positions(driven.order)
    pairs = features.pairs[np.ix_(by_place, by_place)].astype(np.float32)
    prediction = predict_mean(context.networks, pairs, features.nodes[by_place])
    order = CompiledSolver().solve(_zone_costs(prediction, driven.times, context.lessons)).tour
    return ZoneView.of(prediction, order, driven.order[past.zoning.nodes])


def _context_of(model: Snapshot) -> ContextModel:
    if model.context is None:
        raise ModelError("the model says that its method is 'context' but holds no network; build it again")
    return model.context


def _confidence(prediction: Prediction, order: Tour, shares: Floats) -> float:
    """The chance that two stops in different zones come in the same order as the driver's."""
    done = progress(order, shares)
    pairs = np.outer(shares, shares) * (done > done[:, None])
    return float((pairs * probability(prediction.earlier)).sum() / pairs.sum()) if pairs.any() else 1.0
