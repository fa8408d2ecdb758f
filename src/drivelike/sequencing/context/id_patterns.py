"""Features from how pairs of ids of the same pattern were driven, anywhere.

Planners number zones along their own sweep, so "part 3 then part 2, in an odd parent" is a habit that
carries over to zones and depots that history lacks.
"""

from collections.abc import Sequence
from zlib import crc32

import numpy as np

from drivelike.arrays import Ints
from drivelike.model.sparse import Counts
from drivelike.model.zone_ids import IdScheme, ParsedIds
from drivelike.model.zones import ZonedRoute, faded
from drivelike.sequencing.context.block import Block, each, nearness, offsets_in
from drivelike.sequencing.context.travel import QUICK_SOLVER
from drivelike.sequencing.zones import ZoneTimes
from drivelike.solvers.open_tours import free_tour

_VIEWS = ("anywhere", "parity", "depot", "area")
_OUTCOMES = 4
"""Met on one route; adjacent; earlier or later; log of the zones between."""
_PRIOR = np.array([0.04, 0.0, 1.7])
_PRIOR_WEIGHT = np.array([3.0, 10.0, 3.0])
_ROUTES_AT_ONCE = 100


def count_patterns(history: Sequence[ZonedRoute], scheme: IdScheme, today: int) -> Counts:
    """Each route counts by its rating, and by its age on the day `today`, an ordinal."""
    counts = Counts.of(np.empty(0, np.int64), np.empty((0, _OUTCOMES)))
    for start in range(0, len(history), _ROUTES_AT_ONCE):
        keys, outcomes = [], []
        for past in history[start : start + _ROUTES_AT_ONCE]:
            ids = scheme.parse(past.zoning.names)
            tails, heads = np.nonzero(ids.comparable)
            ahead = heads - tails
            outcome = (np.ones(len(ahead)), ahead == 1, np.sign(ahead), np.log(abs(ahead).clip(1)))
            own = _keys(ids, past.key.depot)[:, tails, heads]
            weight = past.weight * faded(today - past.key.date.toordinal() if past.key.date else 0)
            keys.append(own.ravel())
            outcomes.append(np.tile(weight * np.stack(outcome, axis=1), (len(own), 1)))
        counts += Counts.of(np.concatenate(keys), np.concatenate(outcomes))
    return counts


def pattern_features(ids: ParsedIds, depot: str, counts: Counts, times: ZoneTimes) -> Block:
    *views, of_parents = counts.at(_keys(ids, depot)) * ids.comparable[..., None]
    estimate, pairs = _PRIOR, {"parents.earlier": 2 * of_parents[..., 2] / (of_parents[..., 0] + 30)}
    for view, totals in enumerate(views):
        # Each view is finer than the last, which serves as its prior.
        estimate = (totals[..., 1:] + _PRIOR_WEIGHT * estimate) / (totals[..., :1] + _PRIOR_WEIGHT)
        adjacent, earlier, gap = estimate.transpose(2, 0, 1)
        if view:
            estimates = np.log(adjacent + 0.002) / 2 + 2, 2 * earlier, gap - 1.5
            pairs |= each(_VIEWS[view], ("adjacent", "earlier", "gap"), estimates)

    habit, seconds = gap - np.log(adjacent + 0.004) / 2, times.least + times.mean
    habit[0] = habit[:, 0] = 0.0
    round_trip = QUICK_SOLVER.solve(habit + seconds / 500).tour
    sweep = np.concatenate(([0], 1 + free_tour(QUICK_SOLVER, (habit + seconds / 3000)[1:, 1:])))
    shares = times.zoning.shares
    tours = offsets_in("round_trip", round_trip, shares) + offsets_in("sweep", sweep, shares)
    return Block(pairs | {"adjacent": 2 * adjacent, "nearness": nearness(gap)}) + tours


def _keys(ids: ParsedIds, depot: str) -> Ints:
    """Each pair under four ever finer views, and under one of the zones' parents alone."""
    zone, parent, area, region = ids.ranks.astype(np.int64).T
    place = crc32(depot.encode())
    step = _mix(ids.shapes[:, None], (area - area[:, None]).clip(-2, 2), region != region[:, None])
    parents = _mix(step, parent[:, None], parent)
    zones, areas = _mix(parents, zone[:, None], zone), area[:, None]
    return np.stack(
        (
            zones,
            _mix(zones, areas % 2),
            _mix(zones, areas % 2, place),
            _mix(zones, place, areas),
            _mix(parents, place, areas),
        )
    )


def _mix(key: Ints, *parts: np.ndarray | int) -> Ints:
    """A 64-bit hash; it may overflow."""
    for part in parts:
        key = (key + 3) * 6364136223846793005 + part
    return key
