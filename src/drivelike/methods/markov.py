"""A Markov chain over each depot's zones (Canoy and Guns, CP 2019)."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from drivelike.domain.arrays import Ints
from drivelike.domain.atlas import Atlas
from drivelike.domain.costs import UNKNOWN
from drivelike.domain.geography import metres_between
from drivelike.domain.history import PastRoute, by_depot
from drivelike.domain.route import Route
from drivelike.domain.settings.markov import MarkovSettings
from drivelike.domain.snapshot import Snapshot
from drivelike.domain.zones import Zoning
from drivelike.learning.transitions import Walk, markov_costs, transition_counts
from drivelike.methods.protocol import Method, Planner, Proposal
from drivelike.planning.zone_route import order_stops
from drivelike.solvers import tour_solver
from drivelike.solvers.protocol import TourSolver


class Markov(Method):
    """Its weights depend on the route to plan, so the counting waits until then."""

    def planner(self, snapshot: Snapshot) -> Planner:
        depots = {depot: ZoneOrders.of(routes) for depot, routes in by_depot(snapshot.history).items()}
        solver = tour_solver(self.settings.solver, self.settings.seed)
        return MarkovPlanner(depots, snapshot.markov, snapshot.inverse.zone_penalty, solver)


@dataclass(frozen=True, eq=False)
class ZoneOrders:
    """One depot's past routes, oldest first."""

    atlas: Atlas
    dates: list[datetime.date | None]
    zones: Ints
    """The atlas's numbers in driven order, route after route."""
    starts: Ints

    @classmethod
    def of(cls, routes: Sequence[PastRoute]) -> "ZoneOrders":
        atlas = Atlas.of(past.zoning for past in routes)
        orders = [atlas.locate(past.zoning) for past in routes]
        starts = np.cumsum([0, *map(len, orders)])
        return cls(atlas, [past.key.date for past in routes], np.concatenate([starts[:0], *orders]), starts)

    def walks(self, zoning: Zoning) -> list[Walk]:
        """The routes that share a zone with this one, whose zone k is node k + 1."""
        node_of = np.full(len(self.atlas.names) + 1, UNKNOWN)
        node_of[self.atlas.locate(zoning)] = np.arange(1, len(zoning.names) + 1)
        node_of[UNKNOWN] = UNKNOWN
        nodes = node_of[self.zones]
        sharing = np.unique(np.searchsorted(self.starts, np.flatnonzero(nodes > 0), side="right") - 1)
        chains = {k: np.concatenate(([0], nodes[self.starts[k] : self.starts[k + 1]], [0])) for k in sharing}
        return [Walk(chain, int((chain == UNKNOWN).sum()), self.dates[k]) for k, chain in chains.items()]


@dataclass(frozen=True, eq=False)
class MarkovPlanner:
    depots: dict[str, ZoneOrders]
    markov: MarkovSettings
    zone_penalty: float
    solver: TourSolver

    def propose(self, route: Route) -> Proposal:
        zoning = Zoning.of(route)
        walks = (self.depots.get(route.key.depot) or ZoneOrders.of(())).walks(zoning)
        km = metres_between(np.vstack((route.coordinates[:1], zoning.centres))) / 1000
        counts = transition_counts(walks, len(km), route.key.date, self.markov)
        zone_order = self.solver.solve(markov_costs(counts, km, self.markov)).tour[1:] - 1
        return Proposal(order_stops(self.solver, route.times, zoning, zone_order, self.zone_penalty))
