"""Features from zones' ids: how they nest, and how pairs of the same pattern were driven, anywhere.

Planners number zones along their own sweep, so "part 3 then part 2, in an odd parent" is a habit that
carries over to zones and depots that history lacks.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any
from zlib import crc32

import numpy as np

from drivelike.arrays import Bools, Floats, Ints, Matrix
from drivelike.kernel import inlined, kernel
from drivelike.model.sparse import Counts
from drivelike.model.zones import LEVELS, IdPattern, IdScheme, ParsedIds, ZonedRoutes, faded, split_id
from drivelike.sequencing.context.block import Block, each, nearness, offsets_in
from drivelike.sequencing.context.travel import QUICK_SOLVER, log_seconds
from drivelike.sequencing.zones import ZoneTimes
from drivelike.solvers.tours import free_tour

_BREAK_SECONDS = 600.0
"""What the quick tour pays to leave a group of zones, at each level."""
_LEAST_EVIDENCE = 8
_VIEWS = ("anywhere", "parity", "depot", "area")
_OUTCOMES = 4
"""Met on one route; adjacent; earlier or later; log of the zones between."""
_PRIOR = np.array([0.04, 0.0, 1.7]).reshape(-1, 1, 1)
_PRIOR_WEIGHT = np.array([3.0, 10.0, 3.0]).reshape(-1, 1, 1)
_ROUTES_AT_ONCE = 100


def learn_scheme(zone_orders: Iterable[Sequence[str]]) -> IdScheme:
    """Drivers finish a parent zone before the next, so the higher a part of an id, the less it changes."""
    steps: Counter[str] = Counter()
    changes: dict[str, Counter[int]] = defaultdict(Counter)
    seen: dict[str, set[tuple[str, ...]]] = defaultdict(set)
    for names in zone_orders:
        for (shape, before), (next_shape, after) in pairwise(map(split_id, names)):
            if shape and shape == next_shape:
                steps[shape] += 1
                seen[shape] |= {before, after}
                changes[shape].update(part for part in range(len(before)) if before[part] != after[part])
    patterns = {}
    for shape in sorted(shape for shape, count in steps.items() if count >= _LEAST_EVIDENCE):
        parts = sorted(range(len(shape)), key=lambda part: (-changes[shape][part], -part))[:LEVELS]
        values = tuple(tuple(sorted({tokens[part] for tokens in seen[shape]})) for part in parts)
        patterns[shape] = IdPattern(tuple(parts), values)
    return IdScheme(patterns)


def id_features(ids: ParsedIds, times: ZoneTimes) -> Block:
    """Same parent, next in line, first or last of a group, and the like."""
    shares = times.zoning.shares
    itself, comparable = np.eye(len(shares), dtype=np.bool_), ids.comparable
    block = Block({"comparable": comparable}, {"comparable": comparable.diagonal()})
    same_parent, breaks = comparable, np.zeros(itself.shape)
    for level in reversed(range(LEVELS)):
        rank = ids.ranks[:, level]
        step = comparable * (rank - rank[:, None])
        skips = same_parent & (abs(step) > 1)
        same_part = comparable & (step == 0)
        log_step = np.sign(step) * np.log1p(abs(step)).clip(max=4)
        pairs = {"same": same_part, "next": step == 1, "step": log_step}
        nodes: dict[str, Any] = {}
        if level < LEVELS - 1:
            siblings = same_parent * step
            pairs |= {"next_sibling": siblings == 1, "skips": skips}
            nodes |= {"first_sibling": siblings.min(axis=1) == 0, "last_sibling": siblings.max(axis=1) == 0}
            nodes["odd"] = rank % 2 - 0.5
            breaks += 0.5 * skips + 0.4 * (~same_parent & (step != 0) & (level < 2))
        if level < 2:
            nodes["rank"] = np.log1p(rank.clip(0, 50)) - 1
            nodes |= {"lowest": step.min(axis=1) == 0, "highest": step.max(axis=1) == 0}
        same_parent = same_parent & same_part
        if level:
            group = same_parent | itself
            breaks += ~group
            pairs["same_group"] = same_parent
            nodes |= {"group_zones": np.log(group.sum(axis=1)) - 1, "group_share": group @ shares}
            if level < LEVELS - 1:
                pairs |= _between_groups(group, times, shares)
        block += Block(pairs, nodes).named(str(level))
    by_the_ids = QUICK_SOLVER.solve(times.least + times.mean + _BREAK_SECONDS * breaks).tour
    return block + offsets_in("tour", by_the_ids, shares)


def _between_groups(group: Bools, times: ZoneTimes, shares: Floats) -> dict[str, Matrix]:
    """How near the two zones' groups are, and whether this pair is where they come nearest."""
    least = log_seconds(_least_between(times.least.astype(np.float64), group.argmax(axis=1)))
    weights = group * (shares + 1e-9)
    weights /= weights.sum(axis=1, keepdims=True)
    apart = ~group
    apart[0] = apart[:, 0] = False
    over_least, mean = log_seconds(times.least) - least, log_seconds(weights @ times.mean @ weights.T)
    return each("groups", ("least", "over_least", "mean"), apart * [least, over_least, mean])


@kernel
def _least_between(seconds: Matrix, groups: Ints) -> Matrix:
    """For each two nodes, the least between any two of their groups."""
    least = np.full(seconds.shape, np.inf)
    for (tail, head), own in np.ndenumerate(seconds):
        least[groups[tail], groups[head]] = min(least[groups[tail], groups[head]], own)
    return least[groups][:, groups]


def count_patterns(history: ZonedRoutes, scheme: IdScheme, today: int) -> Counts:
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
    # With the outcomes along the first axis, so that each is a whole matrix.
    *views, of_parents = counts.at(_keys(ids, depot)).transpose(0, 3, 1, 2).copy() * ids.comparable
    estimate, pairs = _PRIOR, {"parents.earlier": 2 * of_parents[2] / (of_parents[0] + 30)}
    for view, totals in enumerate(views):
        # Each view is finer than the last, which serves as its prior.
        estimate = (totals[1:] + _PRIOR_WEIGHT * estimate) / (totals[0] + _PRIOR_WEIGHT)
        adjacent, earlier, gap = estimate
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
    return _hashed(ids.shapes, ids.ranks.astype(np.int64), crc32(depot.encode()))


@kernel
def _hashed(shapes: Ints, ranks: Ints, depot: int) -> Ints:
    keys = np.empty((5, len(ranks), len(ranks)), np.int64)
    for tail, (zone, parent, area, region) in enumerate(ranks):
        for head, (next_zone, next_parent, next_area, next_region) in enumerate(ranks):
            step = _mix(shapes[tail], (min(max(next_area - area, -2), 2), int(next_region != region)))
            parents = _mix(step, (parent, next_parent))
            zones = _mix(parents, (zone, next_zone))
            keys[0, tail, head], keys[1, tail, head] = zones, _mix(zones, (area % 2,))
            keys[2, tail, head], keys[3, tail, head] = (
                _mix(zones, (area % 2, depot)),
                _mix(zones, (depot, area)),
            )
            keys[4, tail, head] = _mix(parents, (depot, area))
    return keys


@inlined
def _mix(key: int, parts: tuple[int, ...]) -> int:
    """A 64-bit hash; it may overflow."""
    for part in parts:
        key = (key + 3) * 6364136223846793005 + part
    return key
