"""How zones' ids nest, and features from that: same parent, next in line, first or last of a group."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from drivelike.arrays import Bools, Floats, Matrix
from drivelike.model.zone_ids import LEVELS, IdPattern, IdScheme, ParsedIds, split_id
from drivelike.sequencing.context.block import Block, each, offsets_in
from drivelike.sequencing.context.travel import QUICK_SOLVER, log_seconds
from drivelike.sequencing.zones import ZoneTimes

_BREAK_SECONDS = 600.0
"""What the quick tour pays to leave a group of zones, at each level."""

_LEAST_EVIDENCE = 8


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
    shares = times.zoning.shares
    itself, comparable = np.eye(len(shares), dtype=np.bool_), ids.comparable
    block = Block({"comparable": comparable}, {"comparable": comparable.diagonal()})
    same_parent, breaks = comparable, np.zeros(itself.shape)
    for level in reversed(range(LEVELS)):
        rank = ids.ranks[:, level]
        step = comparable * (rank - rank[:, None])
        skips = same_parent & (abs(step) > 1)
        same_part = comparable & (step == 0)
        pairs = {
            "same": same_part,
            "next": step == 1,
            "step": np.sign(step) * np.log1p(abs(step)).clip(max=4),
        }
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
    leader = group.argmax(axis=1)
    least = np.full(group.shape, np.inf)
    np.minimum.at(least, (leader[:, None], leader), times.least)
    least = log_seconds(least[leader][:, leader])
    weights = group * (shares + 1e-9)
    weights /= weights.sum(axis=1, keepdims=True)
    apart = ~group
    apart[0] = apart[:, 0] = False
    mean = log_seconds(weights @ times.mean @ weights.T)
    return each(
        "groups", ("least", "over_least", "mean"), apart * [least, log_seconds(times.least) - least, mean]
    )
