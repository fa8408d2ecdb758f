"""A route's stops, grouped into the zones that a driver finishes one at a time."""

from dataclasses import dataclass

import numpy as np

from drivelike.domain.arrays import Floats, Ints, Matrix, Tour
from drivelike.domain.route import Route

UNNAMED = ""
"""The name of a zone that was drawn from travel times."""

MAX_ZONES = 400
"""With more, the ids group too little to be worth their cubic cost, and zones are drawn instead."""

DRAWN_ZONES = 28


@dataclass(frozen=True, eq=False)
class Zoning:
    """Covers the drop-offs only: entry k of `zone_of` is the route's stop k + 1."""

    names: tuple[str, ...]
    zone_of: Ints
    coordinates: Floats

    @classmethod
    def of(cls, route: Route) -> "Zoning":
        """A stop without a zone takes its nearest neighbour's; a route without any gets drawn ones."""
        zones, times = route.zones[1:], route.times[1:, 1:]
        numbers = {name: number for number, name in enumerate(dict.fromkeys(filter(None, zones)))}
        if not 0 < len(numbers) <= MAX_ZONES:
            zone_of = _draw_zones(times)
            return cls((UNNAMED,) * (zone_of.max(initial=-1) + 1), zone_of, route.coordinates[1:])
        zone_of = np.array([numbers.get(zone or UNNAMED, -1) for zone in zones])
        blank, named = np.flatnonzero(zone_of < 0), np.flatnonzero(zone_of >= 0)
        there_and_back = times[blank][:, named] + times[:, blank][named].T
        zone_of[blank] = zone_of[named[there_and_back.argmin(axis=1)]]
        return cls(tuple(numbers), zone_of, route.coordinates[1:])

    @property
    def sizes(self) -> Ints:
        return np.bincount(self.zone_of, minlength=len(self.names))

    @property
    def nodes(self) -> Ints:
        """For each of the route's stops: 0 for the depot, else its zone's number plus one."""
        return np.concatenate(([0], self.zone_of + 1))

    @property
    def shares(self) -> Floats:
        """Each node's share of the drop-offs."""
        return np.concatenate(([0.0], self.sizes / len(self.zone_of)))

    @property
    def centres(self) -> Floats:
        sums = [np.bincount(self.zone_of, axis, len(self.names)) for axis in self.coordinates.T]
        return np.stack(sums, axis=1) / self.sizes[:, None]

    def order_in(self, tour: Tour) -> Ints:
        """The zones as a tour visits them. One that it enters twice counts where its run is longest."""
        visited = self.zone_of[tour[1:] - 1]
        starts = np.flatnonzero(np.diff(visited, prepend=-1))
        longest_first = starts[np.argsort(-np.diff(starts, append=len(visited)), kind="stable")]
        _, longest = np.unique(visited[longest_first], return_index=True)
        return np.argsort(longest_first[longest])


def _draw_zones(times: Matrix) -> Ints:
    if len(times) <= DRAWN_ZONES:
        return np.arange(len(times))
    from scipy.cluster.hierarchy import fcluster, linkage  # Slow to import, and seldom needed.

    tree = linkage((times + times.T)[np.triu_indices(len(times), 1)], "ward")
    labels: Ints = fcluster(tree, DRAWN_ZONES, "maxclust").astype(np.int64) - 1
    return labels
