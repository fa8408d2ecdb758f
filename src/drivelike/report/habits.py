"""The preferences of a model that most override the quickest way.

A model keeps no travel times, so the straight line between zones' centres stands in for them.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from heapq import nlargest
from math import dist

import numpy as np

from drivelike.domain.arrays import Floats, Ints
from drivelike.domain.atlas import Atlas
from drivelike.domain.costs import UNKNOWN, ArcCosts
from drivelike.domain.fleet_model import Habit
from drivelike.domain.geography import distances, to_metres
from drivelike.domain.history import PastRoute, by_depot, worth_copying
from drivelike.domain.snapshot import DepotWeights, Snapshot

HABITS_PER_DEPOT = 12
_LEAST_DETOUR_KM = 0.05


def zone_habits(snapshot: Snapshot) -> dict[str, list[Habit]]:
    """By depot, the strongest first. `days` counts routes, and `share` is of those with both zones."""
    if snapshot.method == "shortest":
        return {}
    depots = by_depot(worth_copying(snapshot.history))
    return {depot: _strongest(routes, snapshot.weights.get(depot)) for depot, routes in depots.items()}


def _strongest(routes: Sequence[PastRoute], weights: DepotWeights | None) -> list[Habit]:
    """Steps that drivers mostly take, past a nearer zone, ranked by the extra way that they add up to."""
    atlas = weights.atlas if weights else Atlas.of(past.zoning for past in routes)
    points = to_metres(atlas.centres) / 1000
    visitors: dict[int, set[int]] = defaultdict(set)
    passed: dict[tuple[int, int], list[int]] = defaultdict(list)
    for number, past in enumerate(routes):
        located = atlas.locate(past.zoning)
        zones = located[located != UNKNOWN]
        order = zones.tolist()
        for zone in order:
            visitors[zone].add(number)
        if len(order) > 1:
            rivals = _passed_over(zones, atlas.centres[zones], weights.theta if weights else None)
            for origin, chosen, rival in zip(order, order[1:], rivals.tolist(), strict=False):
                passed[origin, chosen].append(rival)

    strengths = {}
    for (origin, chosen), seen in passed.items():
        nearer = Counter(rival for rival in seen if rival != UNKNOWN)
        share = len(seen) / len(visitors[origin] & visitors[chosen])
        if nearer.total() > 1 and share >= 0.5:
            trio = origin, chosen, nearer.most_common(1)[0][0]
            km, nearest_km = (dist(points[origin], points[zone]) for zone in trio[1:])
            start, *ends = (atlas.names[zone] for zone in trio)
            habit = Habit(start, ends[0], ends[1], len(seen), share, km, nearest_km)
            strengths[habit] = nearer.total() * share * (km - nearest_km)
    return nlargest(HABITS_PER_DEPOT, strengths, key=strengths.__getitem__)


def _passed_over(zones: Ints, centres: Floats, theta: ArcCosts | None) -> Ints:
    """For each step of a driven order, the nearest zone still to do, if the driver went farther.

    Where the model has a θ, it must rank the driver's step first too. Other steps get `UNKNOWN`.
    """
    points, steps = to_metres(centres) / 1000, np.arange(len(zones) - 1)
    km = np.where(np.tri(len(zones), dtype=np.bool_), np.inf, distances(points, points))
    nearest = km[steps].argmin(axis=1)
    overrides = km[steps, steps + 1] > km[steps, nearest] + _LEAST_DETOUR_KM
    if theta:
        costs = theta.among(zones, distances(centres, centres))
        overrides &= costs[steps, steps + 1] < costs[steps, nearest]
    return np.where(overrides, zones[nearest], UNKNOWN)
