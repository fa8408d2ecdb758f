"""Features from how the zones' ids relate: same parent, next in line, first or last of a group."""

import numpy as np

from drivelike.domain.arrays import Bools, Floats
from drivelike.domain.id_scheme import LEVELS, ParsedIds
from drivelike.domain.zone_times import ZoneTimes
from drivelike.learning.features.block import Block, offsets_in
from drivelike.learning.features.travel import QUICK_SOLVER, log_seconds

_BREAK_SECONDS = 600.0
"""What the quick tour pays to leave a group of zones, at each level."""


def id_features(ids: ParsedIds, times: ZoneTimes) -> Block:
    shares = times.zoning.shares
    itself, comparable = np.eye(len(shares), dtype=np.bool_), ids.comparable
    block, same_parent, breaks = (
        Block([comparable], [comparable.diagonal()]),
        comparable,
        np.zeros(itself.shape),
    )
    for level in reversed(range(LEVELS)):
        rank = ids.ranks[:, level]
        step = comparable * (rank - rank[:, None])
        skips = same_parent & (abs(step) > 1)
        same_part = comparable & (step == 0)
        block += Block([same_part, step == 1, np.sign(step) * np.log1p(abs(step)).clip(max=4)])
        if level < LEVELS - 1:
            siblings = same_parent * step
            ends = [siblings.min(axis=1) == 0, siblings.max(axis=1) == 0]
            block += Block([siblings == 1, skips], [*ends, rank % 2 - 0.5])
            breaks += 0.5 * skips + 0.4 * (~same_parent & (step != 0) & (level < 2))
        if level < 2:
            block += Block([], [np.log1p(rank.clip(0, 50)) - 1, step.min(axis=1) == 0, step.max(axis=1) == 0])
        same_parent = same_parent & same_part
        if level:
            group = same_parent | itself
            breaks += ~group
            block += Block([same_parent], [np.log(group.sum(axis=1)) - 1, group @ shares])
            if level < LEVELS - 1:
                block += _between_groups(group, times, shares)
    by_the_ids = QUICK_SOLVER.solve(times.least + times.mean + _BREAK_SECONDS * breaks).tour
    return block + offsets_in(by_the_ids, shares)


def _between_groups(group: Bools, times: ZoneTimes, shares: Floats) -> Block:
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
    return Block([apart * least, apart * (log_seconds(times.least) - least), apart * mean])
