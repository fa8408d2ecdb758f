"""From a route's stops to its zones, and from an order of zones back to an order of stops."""

from dataclasses import dataclass, replace

import numpy as np

from drivelike.arrays import Floats, Ints, Matrix, Tour, positions
from drivelike.kernel import kernel
from drivelike.model.zones import MAX_ZONES, UNNAMED, Zoning
from drivelike.problem.route import Route
from drivelike.sequencing.onward import NOT_LEFT, continued
from drivelike.solvers.groups import path_through
from drivelike.solvers.tours import TourSolver, open_tour

DRAWN_ZONES = 28


def zoning_of(route: Route) -> Zoning:
    """A stop without a zone takes its nearest neighbour's; a route without any gets drawn ones."""
    zones, times = route.zones[1:], route.times[1:, 1:]
    numbers = {name: number for number, name in enumerate(dict.fromkeys(filter(None, zones)))}
    if not 0 < len(numbers) <= MAX_ZONES:
        return drawn_zoning(route, times)
    zone_of = np.array([numbers.get(zone or UNNAMED, -1) for zone in zones])
    blank, named = np.flatnonzero(zone_of < 0), np.flatnonzero(zone_of >= 0)
    there_and_back = times[blank][:, named] + times[:, blank][named].T
    zone_of[blank] = zone_of[named[there_and_back.argmin(axis=1)]]
    return Zoning(tuple(numbers), zone_of, route.coordinates[1:])


def drawn_zoning(route: Route, apart: Matrix) -> Zoning:
    """Ward's clusters, given how far apart the drop-offs are."""
    zone_of = _draw_zones(apart)
    return Zoning((UNNAMED,) * (zone_of.max(initial=-1) + 1), zone_of, route.coordinates[1:])


def _draw_zones(times: Matrix) -> Ints:
    if len(times) <= DRAWN_ZONES:
        return np.arange(len(times))
    from scipy.cluster.hierarchy import fcluster, linkage  # Slow to import, and seldom needed.

    tree = linkage((times + times.T)[np.triu_indices(len(times), 1)], "ward")
    return fcluster(tree, DRAWN_ZONES, "maxclust").astype(np.int64) - 1


@dataclass(frozen=True, eq=False)
class ZoneTimes:
    """Over the depot and the zones: what is worth keeping of a route's matrix."""

    zoning: Zoning
    least: Matrix
    mean: Matrix
    reach: Matrix
    """The mean, over one zone's stops, of the least time to the other zone."""
    deadlines: Floats
    """Seconds after departure."""
    depot: Floats
    """Its coordinates."""

    @classmethod
    def of(cls, route: Route, zoning: Zoning | None = None) -> ZoneTimes:
        zoning = zoning or zoning_of(route)
        deadlines = np.full(len(zoning.names) + 1, np.inf)
        np.minimum.at(deadlines, zoning.nodes, route.windows[:, 1])
        return cls(
            zoning,
            *_between_zones(np.ascontiguousarray(route.times, np.float64), zoning.nodes.astype(np.int64)),
            deadlines=deadlines - route.vehicle.start,
            depot=route.coordinates[0].copy(),
        )

    def compact(self) -> ZoneTimes:
        """In half the memory, for a whole history."""
        least, mean, reach = np.array((self.least, self.mean, self.reach), np.float32)
        zoning = replace(self.zoning, zone_of=self.zoning.zone_of.astype(np.int16))
        return replace(self, zoning=zoning, least=least, mean=mean, reach=reach)


@kernel
def _between_zones(times: Matrix, zone_of: Ints) -> tuple[Matrix, Matrix, Matrix]:
    """The `least`, `mean` and `reach` of `ZoneTimes`."""
    sizes = np.bincount(zone_of)
    least, (mean, reach) = np.full((len(sizes), len(sizes)), np.inf), np.zeros((2, len(sizes), len(sizes)))
    to_zone = np.empty(len(sizes))
    for tail, own in enumerate(zone_of):
        to_zone[:] = np.inf
        for head, other in enumerate(zone_of):
            to_zone[other] = min(to_zone[other], times[tail, head])
            mean[own, other] += times[tail, head]
        for other, seconds in enumerate(to_zone):
            least[own, other] = min(least[own, other], seconds)
            reach[own, other] += seconds / sizes[own]
    return least, mean / np.outer(sizes, sizes), reach


@dataclass(frozen=True, eq=False)
class DrivenZones:
    times: ZoneTimes
    """Its zones are numbered by place, as a new route's are, or ties would betray the answer."""
    order: Tour
    """The depot and the zones as they were driven."""


def penalised_times(times: Matrix, zoning: Zoning, zone_order: Ints, penalty: float) -> Matrix:
    """Equation 4-11 of van Beek (2022). The depot's own travel times are left out."""
    costs = times.copy()
    costs[0] = costs[:, 0] = 0.0
    return costs + out_of_turn(zoning, zone_order, penalty)


def order_stops(solver: TourSolver, times: Matrix, zoning: Zoning, zone_order: Ints, penalty: float) -> Tour:
    """The thesis's way: an open tour over the penalised times."""
    costs = penalised_times(times, zoning, zone_order, penalty)
    return open_tour(solver, costs, zone_by_zone(zoning, zone_order))


def order_stops_strictly(
    solver: TourSolver, costs: Matrix, zoning: Zoning, zone_order: Ints, driven: Ints = NOT_LEFT
) -> Tour:
    """The round trip from the depot that finishes each zone before the next."""
    ahead = continued(zone_by_zone(zoning, zone_order), driven)[len(driven) :]
    zones = np.split(ahead, 1 + np.flatnonzero(np.diff(zoning.nodes[ahead]))) if len(ahead) else []
    return np.append(driven, path_through(solver, costs, int(driven[-1]), zones))


def with_borders(costs: Matrix, zoning: Zoning, zone_costs: Matrix) -> Matrix:
    """Costs under which a tour may leave a zone unfinished, since each leg between zones only has a price."""
    between_zones = zone_costs * (1 - np.eye(len(zone_costs)))
    return costs + between_zones[np.ix_(zoning.nodes, zoning.nodes)]


def zone_by_zone(zoning: Zoning, zone_order: Ints) -> Tour:
    """A tour to start a search from."""
    return np.argsort(_turns(zoning, zone_order), kind="stable")


def _turns(zoning: Zoning, zone_order: Ints) -> Ints:
    """For each stop, its zone's place in the order. The depot comes first, as a zone of its own."""
    return np.concatenate(([0], 1 + positions(zone_order)[zoning.zone_of]))


def out_of_turn(zoning: Zoning, zone_order: Ints, penalty: float) -> Matrix:
    """Nothing for a leg within a zone, half the penalty for one into the next zone, and all for any other."""
    turns, each = _turns(zoning, zone_order), np.arange(len(zone_order) + 1)
    between_zones = np.minimum((each - each[:, None]) % len(each), 2) / 2 * penalty
    return between_zones.take(turns, axis=1).take(turns, axis=0)
