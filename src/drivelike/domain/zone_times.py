"""Travel times between a route's zones."""

from dataclasses import dataclass

import numpy as np

from drivelike.domain.arrays import Floats, Matrix, Tour
from drivelike.domain.route import DrivenRoute, Route
from drivelike.domain.zones import Zoning


@dataclass(frozen=True, eq=False)
class ZoneTimes:
    """Over the depot and the zones: what is worth keeping of a route's matrix."""

    zoning: Zoning
    least: Matrix
    mean: Matrix
    reach: Matrix
    """The mean, over one zone's stops, of the least time to the other zone."""
    deadlines: Floats
    depot: Floats
    """Its coordinates."""

    @classmethod
    def of(cls, route: Route) -> "ZoneTimes":
        zoning = Zoning.of(route)
        members, sizes = np.argsort(zoning.nodes, kind="stable"), np.bincount(zoning.nodes)
        starts, times = np.cumsum(sizes) - sizes, route.times[members][:, members]
        to_zone = np.minimum.reduceat(times, starts, axis=1)
        return cls(
            zoning,
            least=np.minimum.reduceat(to_zone, starts),
            mean=np.add.reduceat(np.add.reduceat(times, starts, axis=1), starts) / np.outer(sizes, sizes),
            reach=np.add.reduceat(to_zone, starts) / sizes[:, None],
            deadlines=np.minimum.reduceat(route.windows[members, 1], starts),
            depot=route.coordinates[0].copy(),
        )


@dataclass(frozen=True, eq=False)
class DrivenZones:
    times: ZoneTimes
    """Its zones are numbered by place, as a new route's are, or ties would betray the answer."""
    order: Tour
    """The depot and the zones as they were driven."""

    @classmethod
    def of(cls, driven: DrivenRoute) -> "DrivenZones":
        times = ZoneTimes.of(driven.route)
        return cls(times, np.append(0, times.zoning.order_in(driven.tour) + 1))
