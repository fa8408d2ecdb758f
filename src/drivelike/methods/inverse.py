"""Per-depot zone weights by inverse optimization (van Beek 2022)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from drivelike.domain.arrays import Matrix, Tour
from drivelike.domain.history import PastRoute, by_depot
from drivelike.domain.route import Route
from drivelike.domain.snapshot import DepotWeights, Snapshot
from drivelike.domain.workers import Workers
from drivelike.domain.zone_times import ZoneTimes
from drivelike.learning.zone_weights import ZoneWeightLearner
from drivelike.methods.protocol import Lesson, Method, Planner, Proposal
from drivelike.planning.zone_route import order_stops
from drivelike.solvers import tour_solver
from drivelike.solvers.open_tours import free_tour
from drivelike.solvers.protocol import TourSolver, tour_cost


class Inverse(Method):
    def fit(self, blank: Snapshot, lessons: Sequence[Lesson], workers: Workers) -> Snapshot:
        # The largest depot goes first, so that no worker is left with it at the end.
        depots = dict(sorted(by_depot(blank.history).items(), key=lambda depot: -len(depot[1])))
        learner = ZoneWeightLearner(blank.inverse, self.settings)
        weights = list(workers.map(learner.fit, list(depots.values()), "Learning depots' zone weights"))
        return replace(blank, weights=dict(zip(depots, weights, strict=True)))

    def update(
        self, grown: Snapshot, added: Sequence[PastRoute], replaced: Sequence[PastRoute], workers: Workers
    ) -> Snapshot:
        learner, weights = ZoneWeightLearner(grown.inverse, self.settings), dict(grown.weights)
        history, outdated = by_depot(grown.history), by_depot(replaced)
        for depot, routes in by_depot(added).items():
            before = weights.get(depot, DepotWeights.untrained())
            weights[depot] = learner.update(before, history[depot], routes, outdated.get(depot, []))
        return replace(grown, weights=weights)

    def planner(self, snapshot: Snapshot) -> Planner:
        solver = tour_solver(self.settings.solver, self.settings.seed)
        return InversePlanner(snapshot.weights, snapshot.inverse.zone_penalty, solver)


@dataclass(frozen=True, eq=False)
class InversePlanner:
    weights: dict[str, DepotWeights]
    zone_penalty: float
    solver: TourSolver

    def propose(self, route: Route) -> Proposal:
        times = ZoneTimes.of(route)
        weights = self.weights.get(route.key.depot) or DepotWeights.untrained()
        theta = weights.costs(times.zoning)
        zone_order = _oriented(free_tour(self.solver, theta), theta, times)
        return Proposal(order_stops(self.solver, route.times, times.zoning, zone_order, self.zone_penalty))


def _oriented(zone_order: Tour, theta: Matrix, times: ZoneTimes) -> Tour:
    """Distances are symmetric, so where θ has learned nothing, take the quicker way round."""
    if abs((theta - theta.T)[zone_order[:-1], zone_order[1:]].sum()) > 1e-9:
        return zone_order
    return min(zone_order, zone_order[::-1], key=lambda order: tour_cost(times.mean, np.append(0, order + 1)))
