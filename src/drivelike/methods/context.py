"""The default method: networks that read each pair of zones in the context of its route and history."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
from msgspec import structs

from drivelike.domain.arrays import Floats, Matrix, Tour
from drivelike.domain.errors import ModelError
from drivelike.domain.history import PastRoute, by_depot, faded, latest_day
from drivelike.domain.id_scheme import IdScheme
from drivelike.domain.route import DrivenRoute, Route
from drivelike.domain.snapshot import ContextModel, DepotWeights, Snapshot
from drivelike.domain.workers import Workers
from drivelike.domain.zone_times import DrivenZones, ZoneTimes
from drivelike.learning.features.block import progress
from drivelike.learning.features.id_patterns import count_patterns
from drivelike.learning.features.memory import Memory
from drivelike.learning.features.travel import log_seconds
from drivelike.learning.network import Prediction, consult
from drivelike.learning.own_day import FOLDS, OtherDays, by_day, day_of, folds_of
from drivelike.learning.training import train
from drivelike.learning.zone_weights import ZoneWeightLearner
from drivelike.methods.inverse import Inverse
from drivelike.methods.protocol import Lesson, Planner, Proposal
from drivelike.planning.stop_costs import felt_costs
from drivelike.planning.zone_route import order_stops_strictly
from drivelike.solvers import tour_solver
from drivelike.solvers.protocol import TourSolver

log = logging.getLogger(__name__)

OUTGROWN = 3
THETA_EPOCHS = 10
"""At most, since θ is learned four times over and is one feature among many."""
GAP_COST = 64.0
TIME_COST = 0.01
TRUSTED_LESSONS = 10
"""With fewer routes than this to learn from, travel time has more say than the networks."""


class Context(Inverse):
    def study(self, driven: DrivenRoute) -> Lesson:
        measured = DrivenZones.of(driven)
        return Lesson(PastRoute.of(driven, measured.times.zoning), measured)

    def fit(self, blank: Snapshot, lessons: Sequence[Lesson], workers: Workers) -> Snapshot:
        brief = structs.replace(blank.inverse, epochs=min(blank.inverse.epochs, THETA_EPOCHS))
        snapshot = replace(blank, inverse=brief)
        weights, *weights_without = self._cross_fit(snapshot, workers)
        scheme, today = IdScheme.of(past.zoning.names for past in blank.history), latest_day(blank.history)
        memory = Memory(
            scheme, count_patterns(blank.history, scheme, today), weights, by_depot(blank.history)
        )
        days = by_day([(lesson.past, lesson.measured) for lesson in lessons if lesson.measured])
        described = workers.map(OtherDays(memory, weights_without, today).features, days, "Describing days")
        features = chain.from_iterable(described)
        routes = [past for day in days for past, _ in day.routes]
        networks, losses = train(routes, features, self.settings.context, self.settings.seed, workers)
        model = ContextModel(scheme, memory.id_counts, networks, losses, len(routes))
        return replace(snapshot, weights=weights, context=model)

    def update(
        self, grown: Snapshot, added: Sequence[PastRoute], replaced: Sequence[PastRoute], workers: Workers
    ) -> Snapshot:
        """The networks stay: they read the new routes through their features."""
        model = _context_of(grown)
        if len(grown.history) > OUTGROWN * model.lessons:
            log.info("The networks learned from %d routes; a new build would learn more.", model.lessons)
        today, last_counted = latest_day(grown.history), latest_day({*grown.history, *replaced} - {*added})
        counts = model.id_counts * float(faded(today - last_counted if last_counted else 0))
        counts -= count_patterns(replaced, model.scheme, today)
        counts += count_patterns(added, model.scheme, today)
        return replace(
            super().update(grown, added, replaced, workers), context=replace(model, id_counts=counts)
        )

    def planner(self, snapshot: Snapshot) -> Planner:
        model = _context_of(snapshot)
        memory = Memory(model.scheme, model.id_counts, snapshot.weights, by_depot(snapshot.history))
        return ContextPlanner(model, memory, tour_solver(self.settings.solver, self.settings.seed))

    def _cross_fit(self, snapshot: Snapshot, workers: Workers) -> list[dict[str, DepotWeights]]:
        """Each depot's θ from all of the history, and then without each fold."""
        folds, depots = folds_of(snapshot.history), by_depot(snapshot.history)
        histories = [
            [past for past in routes if folds[day_of(past)] != left_out]
            for left_out in (None, *range(FOLDS))
            for routes in depots.values()
        ]
        learner = ZoneWeightLearner(snapshot.inverse, self.settings)
        fitted = iter(list(workers.map(learner.fit, histories, "Learning depots' zone weights")))
        return [{depot: next(fitted) for depot in depots} for _ in range(1 + FOLDS)]


def _context_of(snapshot: Snapshot) -> ContextModel:
    if snapshot.context is None:
        raise ModelError("the model says that its method is 'context' but holds no network; build it again")
    return snapshot.context


@dataclass(frozen=True, eq=False)
class ContextPlanner:
    model: ContextModel
    memory: Memory
    solver: TourSolver

    def propose(self, route: Route) -> Proposal:
        times = ZoneTimes.of(self.memory.with_past_zones(route))
        features, zoning = self.memory.features(route.key, times), times.zoning
        prediction = consult(self.model.networks, features.pairs, features.nodes)
        order = self.solver.solve(self._zone_costs(prediction, times)).tour
        tour = order_stops_strictly(self.solver, felt_costs(route), zoning, order[1:] - 1)
        # Networks that have seen few routes know them by heart, and are surer than they should be.
        trust = self.model.lessons / (self.model.lessons + TRUSTED_LESSONS)
        return Proposal(tour, 0.5 + trust * (_confidence(prediction, order, zoning.shares) - 0.5))

    def _zone_costs(self, prediction: Prediction, times: ZoneTimes) -> Matrix:
        """In nats: how surprising a leg is, how far apart the driver would put its ends, and its time."""
        surprise = -(prediction.successor + prediction.predecessor) / 2
        gaps = _probability(prediction.gap)
        gaps[0] = gaps[:, 0] = 0.0
        seconds = times.least + times.reach + times.reach.T
        doubt = TRUSTED_LESSONS / self.model.lessons
        return surprise + GAP_COST * gaps + TIME_COST * seconds + doubt * log_seconds(seconds)


def _confidence(prediction: Prediction, order: Tour, shares: Floats) -> float:
    """The chance that two stops in different zones come in the same order as the driver's."""
    done = progress(order, shares)
    pairs = np.outer(shares, shares) * (done > done[:, None])
    return float((pairs * _probability(prediction.earlier)).sum() / pairs.sum()) if pairs.any() else 1.0


def _probability(logits: Floats) -> Floats:
    return (1 + np.tanh(logits / 2)) / 2
