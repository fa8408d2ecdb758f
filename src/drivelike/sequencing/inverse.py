"""Each depot's zone weights θ, by inverse optimization (van Beek 2022, chapter 4)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from msgspec import structs

from drivelike.arrays import UNKNOWN, Matrix, Tour, path_arcs
from drivelike.learning.subgradient import Descent, Observation, descend
from drivelike.model.snapshot import DepotWeights, Snapshot
from drivelike.model.sparse import ArcCosts, arc_keys
from drivelike.model.zones import ZonedRoutes, by_depot, worth_copying
from drivelike.parallel.pool import Pool
from drivelike.problem.route import Route
from drivelike.sequencing.base import Proposal, Sequencer, TrainingExample
from drivelike.sequencing.zones import ZoneTimes, order_stops, penalised_times
from drivelike.settings import InverseSettings, Settings
from drivelike.solvers import tour_solver
from drivelike.solvers.tours import FreeTours, free_tour, tour_cost

FORWARD_EFFORT = 0.1
"""Any tour cheaper than the driver's gives a useful step, so the forward search can be short."""
UPDATE_EPOCHS = 5


class Inverse(Sequencer):
    def __init__(self, model: Snapshot, settings: Settings) -> None:
        super().__init__(model, settings)
        self._weights, self._zone_penalty = model.weights, model.inverse.zone_penalty

    def propose(self, route: Route) -> Proposal:
        times = ZoneTimes.of(route)
        theta = (self._weights.get(route.key.depot) or DepotWeights.untrained()).costs(times.zoning)
        zone_order = _oriented(free_tour(self.solver, theta), theta, times)
        by_zones = route.times, times.zoning, zone_order, self._zone_penalty
        return Proposal(order_stops(self.solver, *by_zones), costs=penalised_times(*by_zones))

    @staticmethod
    def fit(model: Snapshot, examples: Sequence[TrainingExample], pool: Pool) -> Snapshot:
        # The largest depot goes first, so that no worker is left with it at the end.
        depots = dict(sorted(by_depot(model.zoned).items(), key=lambda depot: -len(depot[1])))
        learner = ZoneWeightLearner(model.settings)
        weights = pool.map(learner.fit, list(depots.values()), "Learning zone weights")
        return replace(model, weights=dict(zip(depots, weights, strict=True)))

    @staticmethod
    def update(model: Snapshot, added: ZonedRoutes, replaced: ZonedRoutes, settings: Settings) -> Snapshot:
        learner, weights = ZoneWeightLearner(model.governing(settings)), dict(model.weights)
        history, outdated = by_depot(model.zoned), by_depot(replaced)
        new = by_depot(added)
        for depot in {**new, **outdated}:
            before, gone = weights.pop(depot, DepotWeights.untrained()), outdated.get(depot, [])
            if routes := history.get(depot):
                weights[depot] = learner.update(before, routes, new.get(depot, []), gone)
                weights[depot] = weights[depot].confined_to(routes, gone) if gone else weights[depot]
        return replace(model, weights=weights)


def _oriented(zone_order: Tour, theta: Matrix, times: ZoneTimes) -> Tour:
    """Distances are symmetric, so where θ has learned nothing, take the quicker way round."""
    if abs((theta - theta.T)[zone_order[:-1], zone_order[1:]].sum()) > 1e-9:
        return zone_order
    return min(zone_order, zone_order[::-1], key=lambda order: tour_cost(times.mean, np.append(0, order + 1)))


@dataclass(frozen=True)
class ZoneWeightLearner:
    """Learns one depot's θ from the order in which its drivers took the zones."""

    settings: Settings

    def fit(self, history: ZonedRoutes) -> DepotWeights:
        start = DepotWeights.untrained().covering(past.zoning for past in worth_copying(history))
        descent = self._descend(start, history, self.settings.inverse)
        return DepotWeights(start.atlas, descent.theta, descent.losses)

    def update(
        self, weights: DepotWeights, history: ZonedRoutes, added: ZonedRoutes, replaced: ZonedRoutes
    ) -> DepotWeights:
        """Carry on the descent over the added routes, so that the newest have the last word.

        What a replaced route taught is forgotten, and learned again from the routes that share its zones.
        """
        start = weights.covering(past.zoning for past in worth_copying(added))
        routes, inverse = list(added), self.settings.inverse
        if replaced:
            located = [weights.atlas.locate(past.zoning) for past in replaced]
            kept = ~np.isin(start.theta.keys, np.concatenate([arc_keys(own).ravel() for own in located]))
            start = DepotWeights(start.atlas, ArcCosts(start.theta.keys[kept], start.theta.values[kept]), ())
            names = {name for past in replaced for name in past.zoning.names}
            routes += [p for p in history if p not in added and len(names & set(p.zoning.names)) > 1]
        brief = structs.replace(inverse, epochs=min(inverse.epochs, UPDATE_EPOCHS))
        descent = self._descend(start, routes, brief, steps_taken=len(history) - len(added))
        theta = start.theta.overlaid(descent.theta)
        return DepotWeights(start.atlas, theta, weights.losses or descent.losses)

    def _descend(
        self, start: DepotWeights, routes: ZonedRoutes, inverse: InverseSettings, steps_taken: int = 0
    ) -> Descent:
        solver = FreeTours(tour_solver(self.settings.solver, self.settings.seed, FORWARD_EFFORT))
        observations = []
        for past in worth_copying(routes):
            zones = start.atlas.locate(past.zoning)
            if len(known := np.flatnonzero(zones != UNKNOWN)) > 1:
                initial = start.costs_at(past.zoning, zones)[known][:, known]
                driven = path_arcs(np.arange(len(known)))
                observations.append(Observation(zones[known], driven, initial, solver))
        return descend(observations, inverse, np.random.default_rng(self.settings.seed), steps_taken)
