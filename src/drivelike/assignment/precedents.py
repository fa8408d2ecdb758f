"""What the planner is likely to do today, judged by the past days that most resemble it.

The constants were chosen on the first 100 days of the data of Mandi et al. (CP 2021): the weights by
the Brier score of the arc probabilities, the rest by the arc and route difference of the plans.
"""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import nan

import numpy as np

from drivelike.arrays import UNKNOWN, Floats, Ints, Matrix
from drivelike.learning.transitions import Walk, known_arcs, log_nearness
from drivelike.problem.routing import Routing, unchain

SAME_WEEKDAY = 3.6
"""The k-th latest day on today's weekday counts this over k³. Any other, k days back, counts 1/k."""
UNLIKENESS_POWER = -1.6
UNLIKENESS_FLOOR = 0.03
"""About one stop in thirty, so that an identical day does not count infinitely."""
SKIPPED = 0.4
"""What an arc counts when the stops that came between its ends are absent today."""
NEARNESS = 0.02
"""What distance counts, next to the 1 of the weightiest day."""
CLOSEST = 6
"""How many days say which stops share a vehicle."""


def likeness_weight(similarity: float) -> float:
    """What a past day counts for having nearly today's stops."""
    return float((UNLIKENESS_FLOOR + 1 - similarity) ** UNLIKENESS_POWER)


@dataclass(frozen=True, eq=False)
class WeightedDays:
    size: int
    walks: Sequence[Walk]
    weights: Floats
    """The greatest is 1."""

    @classmethod
    def weigh(cls, walks: Sequence[Walk], size: int, today: datetime.date | None) -> WeightedDays:
        """There is one walk for each past day, oldest first."""
        recency = 1 / np.arange(len(walks), 0, -1)
        alike = np.flatnonzero([walk.on_weekday_of(today) for walk in walks])
        recency[alike] = SAME_WEEKDAY / np.arange(len(alike), 0, -1) ** 3
        weights = recency * np.array([likeness_weight(walk.similarity(size)) for walk in walks])
        return cls(size, walks, weights / weights.max(initial=0.0))

    @cached_property
    def knows_any(self) -> bool:
        """Whether any past day was at or near one of today's stops."""
        return any(len(walk.nodes) > 1 for walk in self.walks)

    def among(self, nodes: Ints) -> WeightedDays:
        """The same days, as if only these nodes were to be visited. The first is the depot."""
        numbers = np.full(self.size + 1, UNKNOWN)
        numbers[nodes] = np.arange(len(nodes))
        walks = [Walk(_without_gaps(numbers[walk.chain]), walk.absent, walk.date) for walk in self.walks]
        return WeightedDays(len(nodes), walks, self.weights)

    @cached_property
    def closest(self) -> tuple[list[Routing], Floats]:
        """The weightiest days' routes over today's stops, and each one's share of their weight."""
        chosen = np.argsort(-self.weights, kind="stable")[:CLOSEST]
        shares = self.weights[chosen] / self.weights[chosen].sum()
        return [unchain(self.walks[day].present) for day in chosen], shares

    def arc_chances(self, km: Matrix, unit: float) -> Matrix:
        """How likely each arc is to be driven: the mean of P(head | tail) and P(tail | head)."""
        votes = NEARNESS * np.exp(log_nearness(km, unit)) + 1e-9
        for walk, weight in zip(self.walks, self.weights, strict=True):
            votes[*known_arcs(walk.present).T] += SKIPPED * weight
            votes[*known_arcs(walk.chain).T] += (1 - SKIPPED) * weight
        onward, backward = 1 / votes.sum(axis=1), 1 / votes.sum(axis=0)
        # The depot has many successors and predecessors, so only the other end of its arcs can tell.
        shares = np.add.outer(onward, backward) / 2
        shares[0], shares[:, 0] = backward, onward
        return np.multiply(votes, shares, out=votes)

    def sharing_chances(self) -> Matrix:
        """How likely two stops are to share a vehicle, by the closest days that had both."""
        together, met = np.zeros((2, self.size, self.size), dtype=np.float32)
        for routing, share in zip(*self.closest, strict=True):
            for route in filter(len, routing):
                together[np.ix_(route, route)] += share
            present = np.bincount(np.concatenate(routing), minlength=self.size) > 0
            np.add(met, np.float32(share) * present, out=met, where=present[:, None])
        met += 1e-3
        return np.minimum(np.divide(together, met, out=met), 1)

    @cached_property
    def _turns(self) -> Floats:
        """For each of the closest days, when each stop came; NaN if it did not."""
        turns = np.full((len(self.closest[0]), self.size), nan)
        for own, routing in zip(turns, self.closest[0], strict=True):
            own[np.concatenate(routing)] = np.arange(sum(map(len, routing)))
        return turns

    def agreement(self, stops: Ints) -> float:
        """The share of the pairs of these stops that the closest days had in this order; 0.5 is a guess."""
        agreed, (earlier, later) = 0.5, stops[np.array(np.triu_indices(len(stops), 1))]
        for turns, share in zip(self._turns, self.closest[1], strict=True):
            agreed += share * np.nansum(np.sign(turns[later] - turns[earlier])) / max(2 * len(later), 1)
        return float(agreed)


def _without_gaps(chain: Ints) -> Ints:
    """Without the routes that have none of the stops, and with one `UNKNOWN` for each run of them."""
    is_known = chain != UNKNOWN
    chain = chain[is_known | np.append(True, is_known[:-1])]
    route = np.cumsum(chain == 0)
    is_kept = np.bincount(route, chain > 0)[route] > 0
    return np.append(chain[is_kept] if is_kept.any() else 0, 0)
