"""Ordering a route by the habits between its stops, as a network for pairs of stops has learned them."""

from typing import NamedTuple

import numpy as np

from drivelike.arrays import Ints, Matrix, Tour
from drivelike.model.snapshot import StopNetwork
from drivelike.problem.route import Route
from drivelike.sequencing.base import SECONDS_PER_NAT, Proposal
from drivelike.sequencing.context.block import each, offsets_in
from drivelike.sequencing.context.network import Prediction, probability
from drivelike.sequencing.context.pair_network import answers
from drivelike.sequencing.context.rounds import MAX_STOPS, Matches, RoundsByDepot, pair_features
from drivelike.sequencing.onward import NOT_LEFT, onward
from drivelike.solvers.tours import TourSolver

GAP_COST, BACKWARDS_COST = 16.0, 2.0
"""In nats, for a leg whose ends the driver would put a whole route apart, or in the other order."""
NEXT_LEG_WEIGHT = 10.0
"""Under way, the leg from where the driver is is surer than those that a guess leads to."""


class ZoneView(NamedTuple):
    """What the networks for zones make of a route. The network for stops learns how far to trust it."""

    features: dict[str, Matrix]
    """Over the depot and the zones."""
    nodes: Ints
    """Each stop's zone."""
    order: Tour

    @classmethod
    def of(cls, prediction: Prediction, order: Tour, nodes: Ints) -> ZoneView:
        others = 1 - np.eye(len(order))
        chances = np.exp((prediction.successor + prediction.predecessor) / 2) * others
        features = {
            "same": 1 - others,
            "successor": chances,
            "log_successor": others * np.log(chances + 0.01) / 3,
        }
        features |= {"earlier": np.tanh(prediction.earlier / 2), "gap": others * probability(prediction.gap)}
        planned = offsets_in("plan", order, np.bincount(nodes) / len(nodes))
        return cls({**features, **planned.pairs}, nodes, order)

    def of_stops(self, stops: Ints) -> ZoneView:
        return self._replace(nodes=self.nodes[stops])

    def between_stops(self) -> dict[str, Matrix]:
        lifted = {f"zones.{name}": own[np.ix_(self.nodes, self.nodes)] for name, own in self.features.items()}
        size = np.log(np.bincount(self.nodes)[self.nodes])
        return lifted | each("zones.size", ("tail", "head"), np.broadcast_arrays(size[:, None], size))


class StopHabits:
    """Orders a route by the habits between its stops."""

    def __init__(self, network: StopNetwork, rounds: RoundsByDepot) -> None:
        self._network, self._rounds = network, rounds

    def matches(self, route: Route) -> Matches | None:
        """None unless they show habits."""
        matches = self._rounds.matches(route) if len(route.stops) <= MAX_STOPS else None
        return matches if matches and matches.show_habits else None

    def propose(
        self,
        route: Route,
        matches: Matches,
        view: ZoneView | None,
        solver: TourSolver,
        driven: Ints = NOT_LEFT,
    ) -> Proposal:
        """It needs no `view` if the model has no networks for zones."""
        features = pair_features(matches, route.coordinates, route.zones)
        arcs, earlier, gap = answers(self._network, features | (view.between_stops() if view else {}))
        earlier, gap = probability((earlier - earlier.T) / 2), probability((gap + gap.T) / 2)
        costs = -np.log(_balanced(probability(arcs)))
        backwards = BACKWARDS_COST * (len(driven) == 1)  # Under way, drivers go back for what they skipped.
        costs[1:, 1:] += (GAP_COST * gap + backwards * earlier.T)[1:, 1:]
        tour = onward(solver, costs, driven, weights=(NEXT_LEG_WEIGHT, 1))
        in_order = earlier[np.ix_(tour[1:], tour[1:])][np.triu_indices(len(tour) - 1, 1)]
        return Proposal(tour, float(in_order.mean()), costs=SECONDS_PER_NAT * costs)


def _balanced(chances: Matrix) -> Matrix:
    """So that each stop has one successor and one predecessor (Sinkhorn)."""
    chances = chances + 1e-9
    np.fill_diagonal(chances, 1e-30)
    for _ in range(20):
        chances /= chances.sum(axis=0)
        chances /= chances.sum(axis=1, keepdims=True)
    return chances
