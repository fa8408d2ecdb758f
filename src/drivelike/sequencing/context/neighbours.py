"""Features of near pairs of stops, on a route without zones: do drivers take the two together?"""

from typing import NamedTuple

import numpy as np

from drivelike.arrays import Floats, Ints, Matrix
from drivelike.geography import metres_between
from drivelike.kernel import kernel
from drivelike.problem.route import Route
from drivelike.sequencing.context.block import each
from drivelike.sequencing.context.rounds import MAX_STOPS, Matches
from drivelike.sequencing.context.travel import log_seconds
from drivelike.sequencing.zones import DRAWN_ZONES

NEIGHBOURS = 24
"""Each stop is paired with this many of its nearest."""
_NEAREST = 8
_FAR_TURNS = 40
_TALLIES = ("evidence", "gap", "beside", "onwards")


def has_neighbourhoods(route: Route) -> bool:
    """Whether its zones must be drawn, and hold more than a stop each."""
    return DRAWN_ZONES < len(route.stops) - 1 <= MAX_STOPS and not any(route.zones[1:])


class Neighbours(NamedTuple):
    """Ordered pairs of a route's drop-offs, which are numbered from 0."""

    tails: Ints
    heads: Ints
    features: dict[str, Floats]
    """From the route's own travel times and shape."""

    @classmethod
    def of(cls, route: Route, perceived: Matrix) -> Neighbours:
        times, places, costs = route.times[1:, 1:], route.coordinates[1:], perceived[1:, 1:]
        both_ways = costs + costs.T
        np.fill_diagonal(both_ways, -1.0)
        by_cost = both_ways.argsort(kind="stable")
        ranks = np.empty(by_cost.shape, np.float32)
        np.put_along_axis(ranks, by_cost, np.arange(len(ranks)), axis=1)
        nearest = by_cost[:, 1 : NEIGHBOURS + 1]
        tails, heads = np.arange(len(nearest)).repeat(nearest.shape[1]), nearest.ravel()
        remoteness = times.mean(axis=0) + times.mean(axis=1) + 10
        stops = {
            "sparseness": log_seconds(np.take_along_axis(both_ways, nearest[:, :_NEAREST], 1).mean(axis=1)),
            "remoteness": 3 * np.log(remoteness / remoteness.mean()),
        }
        features = {
            "seconds": log_seconds(times[tails, heads]),
            "reverse_seconds": log_seconds(times[heads, tails]),
            "perceived": log_seconds(costs[tails, heads]),
            "metres": log_seconds(metres_between(places)[tails, heads]),
            "rank": np.log1p(ranks[tails, heads]) - 2.5,
            "reverse_rank": np.log1p(ranks[heads, tails]) - 2.5,
            "shared_neighbours": 2 * likeness(np.exp(-ranks / 6))[tails, heads],
        }
        for name, values in stops.items():
            features |= each(name, ("tail", "head"), (values[tails], values[heads]))
        return cls(tails, heads, features)

    def with_history(self, matches: Matches) -> dict[str, Floats]:
        """The features, and those of how past routes took the same two doors and the same two streets."""
        features, weights, turns = dict(self.features), 3 * matches.weights[0], matches.turns.astype(np.int64)
        tails, heads = (ends.astype(np.int64) + 1 for ends in (self.tails, self.heads))
        for radius, strengths in zip(("door", "street"), matches.strengths, strict=True):
            evidence, *sums = _tally(tails, heads, turns, strengths, weights, _SEEN).T
            means = (2 * own / (evidence + 0.05) for own in sums)
            features |= each(radius, _TALLIES, (np.log1p(10 * evidence), *means))
            # Routes tend to end at a zone's border, so two stops that were seldom on one route lie across it.
            visits = weights @ strengths**2
            visits = visits[tails] + visits[heads]
            features[f"{radius}.visits"] = np.log1p(5 * visits)
            features[f"{radius}.parted"] = 2 * (visits - 2 * evidence) / (visits + 0.1)
        return features


def likeness(ties: Matrix) -> Matrix:
    """For each two stops, how far they are tied to the same others: a cosine, from 0 to 1."""
    rows = ties + ties.T
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    return rows @ rows.T


def log_gap(ahead: Ints) -> Floats:
    """From 0 to 1, for two stops this many turns apart."""
    return np.log1p(abs(ahead).clip(max=_FAR_TURNS) / 3) / np.log1p(_FAR_TURNS / 3)


_AHEAD = np.arange(-_FAR_TURNS, _FAR_TURNS + 1)
_SEEN = np.column_stack(
    (
        np.ones(len(_AHEAD)),
        2.5 * log_gap(_AHEAD) - 1.5,
        np.exp(-abs(_AHEAD) / 2),
        np.sign(_AHEAD) * np.exp(-abs(_AHEAD) / 6),
    )
)
"""The `_TALLIES` of one past route, by how many turns the head came after the tail."""


@kernel
def _tally(tails: Ints, heads: Ints, turns: Ints, strengths: Floats, weights: Floats, seen: Floats) -> Floats:
    """For each pair of nodes, the weighted sum over past routes of the row of `seen` for their turns."""
    sums, far = np.zeros((len(tails), seen.shape[1])), len(seen) // 2
    for route, own in enumerate(strengths):
        for pair in range(len(tails)):
            tail, head = tails[pair], heads[pair]
            weight = weights[route] * own[tail] * own[head]
            if weight > 1e-3:
                row = far + max(-far, min(far, turns[route, head] - turns[route, tail]))
                for tally in range(seen.shape[1]):
                    sums[pair, tally] += weight * seen[row, tally]
    return sums
