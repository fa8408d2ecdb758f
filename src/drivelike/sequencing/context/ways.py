"""Telling past routes' ways apart: a round that has changed, and stops that belong to different rounds.

A network that saw neither in training would blend them into an order that nobody drives.
"""

import numpy as np

from drivelike.arrays import Bools, Floats, Ints, Matrix, Tour
from drivelike.solvers.tours import TourSolver

_COMPARABLE = 8
"""Stops that two routes must share for their orders to be compared."""
_NEW_DAYS, _OLD_DAYS = 2, 3
_LEAST_CHANGE = 0.015
"""The mean share of a route by which its stops have moved."""
_REGULAR_VISITS, _TOGETHER = 3, 0.15
"""Regulars are of one round if the rarer met the other on this share of its visits."""
_REGULAR_RATE, _REGULAR_SHARE = 0.25, 0.6
"""A regular has a call from so many of the routes that pass. Among few of them, never meeting is chance."""


def outdated(turns: Floats, seen: Bools, latest_first: Ints) -> Ints:
    """Those of these routes before a lasting change: the latest agree, and none before is like them."""
    if len(latest_first) < _NEW_DAYS + _OLD_DAYS:
        return latest_first[:0]
    both = seen[latest_first] & seen[latest_first[0]]
    counts, sides = both.sum(axis=1), (turns[latest_first], turns[latest_first[0]])
    ours, theirs = (np.where(both, own, np.inf).argsort(kind="stable").argsort() for own in sides)
    is_comparable = counts >= max(_COMPARABLE, counts[0] / 4)
    moved, routes = (
        (abs(ours - theirs).sum(axis=1) / counts.clip(min=1) ** 2)[is_comparable],
        latest_first[is_comparable],
    )
    margins = np.minimum.accumulate(moved[::-1])[::-1][1:] - 3 * np.maximum.accumulate(moved)[:-1]
    new = 1 + np.flatnonzero(margins > _LEAST_CHANGE)
    new = new[(new >= _NEW_DAYS) & (new <= len(routes) - _OLD_DAYS)]
    return latest_first[int(np.argmax(latest_first == routes[new[0]])) :] if len(new) else latest_first[:0]


def separate_rounds(sightings: Bools, times: Matrix) -> list[Ints]:
    """A route's drop-offs, in the groups that past routes never mixed.

    `sightings` say which past route called at which stop, and then which was in its street.
    """
    (seen, passed), visits = sightings, sightings[0].sum(axis=0)
    regulars = np.flatnonzero((visits >= _REGULAR_VISITS) & (visits >= _REGULAR_RATE * passed.sum(axis=0)))
    met = seen[:, regulars].T.astype(np.float32) @ seen[:, regulars].astype(np.float32)
    together = met > _TOGETHER * np.minimum.outer(visits[regulars], visits[regulars])
    groups = np.arange(len(regulars))
    while len(groups) and ((joined := np.where(together, groups, len(groups)).min(axis=1)) < groups).any():
        groups = joined
    if not groups.any() or len(regulars) < _REGULAR_SHARE * len(visits):
        return [np.arange(1, len(times))]
    apart = times[1:, 1 + regulars].astype(float)
    apart[regulars, np.arange(len(regulars))] = -1.0
    return [1 + np.flatnonzero(groups[apart.argmin(axis=1)] == group) for group in np.unique(groups)]


def spliced(tours: list[Tour], times: Matrix, solver: TourSolver) -> Tour:
    """One tour that drives each of these in its own order, and joins them where that is quickest."""
    start = np.concatenate([tours[0], *(tour[1:] for tour in tours[1:])])
    costs = times + times.max()
    for tour in tours:
        costs[tour[1:-1], tour[2:]] = 0.0
    return solver.solve(costs, start).tour
