"""A Markov chain over each depot's zones (Canoy and Guns, CP 2019)."""

import numpy as np

from drivelike.arrays import UNKNOWN
from drivelike.geography import metres_between
from drivelike.learning.transitions import Walk, markov_costs, transition_counts
from drivelike.model.snapshot import Snapshot
from drivelike.model.zones import Atlas, ZonedRoutes, Zoning, by_depot
from drivelike.problem.route import Route
from drivelike.sequencing.base import Proposal, Sequencer
from drivelike.sequencing.zones import order_stops, penalised_times, zoning_of
from drivelike.settings import Settings


class Markov(Sequencer):
    """Its weights depend on the route to plan, so the counting waits until then."""

    def __init__(self, model: Snapshot, settings: Settings) -> None:
        super().__init__(model, settings)
        self._depots = {depot: _ZoneOrders(routes) for depot, routes in by_depot(model.zoned).items()}
        self._markov, self._zone_penalty = model.markov, model.inverse.zone_penalty

    def propose(self, route: Route) -> Proposal:
        zoning = zoning_of(route)
        walks = (self._depots.get(route.key.depot) or _ZoneOrders(())).walks(zoning)
        km = metres_between(np.vstack((route.coordinates[:1], zoning.centres))) / 1000
        counts = transition_counts(walks, len(km), route.key.date, self._markov)
        zone_order = self.solver.solve(markov_costs(counts, km, self._markov)).tour[1:] - 1
        by_zones = route.times, zoning, zone_order, self._zone_penalty
        return Proposal(order_stops(self.solver, *by_zones), costs=penalised_times(*by_zones))


class _ZoneOrders:
    """One depot's past routes, oldest first: the atlas's numbers in driven order, route after route."""

    def __init__(self, routes: ZonedRoutes) -> None:
        self.atlas, self.dates = Atlas.of(past.zoning for past in routes), [past.key.date for past in routes]
        orders = [self.atlas.locate(past.zoning) for past in routes]
        self.starts = np.cumsum([0, *map(len, orders)])
        self.zones = np.concatenate([self.starts[:0], *orders])

    def walks(self, zoning: Zoning) -> list[Walk]:
        """The routes that share a zone with this one, whose zone k is node k + 1."""
        node_of = np.full(len(self.atlas.names) + 1, UNKNOWN)
        node_of[self.atlas.locate(zoning)] = np.arange(1, len(zoning.names) + 1)
        node_of[UNKNOWN] = UNKNOWN
        nodes = node_of[self.zones]
        sharing = np.unique(np.searchsorted(self.starts, np.flatnonzero(nodes > 0), side="right") - 1)
        chains = {k: np.concatenate(([0], nodes[self.starts[k] : self.starts[k + 1]], [0])) for k in sharing}
        return [Walk(chain, int((chain == UNKNOWN).sum()), self.dates[k]) for k, chain in chains.items()]
