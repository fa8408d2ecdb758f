"""A first-order Markov chain over stops or zones, as arc costs (Canoy and Guns, CP 2019)."""

import datetime
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from drivelike.arrays import UNKNOWN, Arcs, Floats, Ints, Matrix, path_arcs
from drivelike.settings import MarkovSettings


@dataclass(frozen=True, eq=False)
class Walk:
    """A past day's or route's daisy chain, mapped onto today's nodes."""

    chain: Ints
    """From the depot, node 0, and back to it. `UNKNOWN` stands for a stop that today lacks."""
    absent: int
    """How many different such stops it has."""
    date: datetime.date | None

    @property
    def present(self) -> Ints:
        """The chain without the visits that have no node today."""
        return self.chain[self.chain != UNKNOWN]

    @cached_property
    def nodes(self) -> Ints:
        return np.flatnonzero(np.bincount(self.present))

    def similarity(self, size: int) -> float:
        """The Jaccard index of its nodes and today's."""
        return len(self.nodes) / (size + self.absent)

    def on_weekday_of(self, date: datetime.date | None) -> bool:
        return self.date is not None and date is not None and self.date.weekday() == date.weekday()


def transition_counts(
    walks: Sequence[Walk], size: int, today: datetime.date | None, settings: MarkovSettings
) -> Matrix:
    """F = Σ wₜ Aᵗ, where Aᵗ marks the arcs of walk t. The walks come oldest first."""
    if settings.by_weekday and today:
        walks = [walk for walk in walks if walk.on_weekday_of(today)]
    counts = np.zeros((size, size))
    for walk, weights in zip(walks[::-1], _weights(walks[::-1], size, settings), strict=True):
        tails, heads = known_arcs(walk.chain).T
        counts[tails, heads] += weights[tails]  # An arc that a day repeats counts once.
    return counts


def known_arcs(chain: Ints) -> Arcs:
    arcs = path_arcs(chain)
    return arcs[(arcs != UNKNOWN).all(axis=1) & (arcs[:, 0] != arcs[:, 1])]


def _weights(newest_first: Sequence[Walk], size: int, settings: MarkovSettings) -> Iterator[Floats]:
    """For each walk, the weight of the arcs out of each node."""
    ordinals = [-(walk.date or datetime.date.min).toordinal() for walk in newest_first]
    ages = np.unique(ordinals, return_inverse=True)[1]  # Days without routes do not count.
    later_visits = np.zeros(size)
    span, decay = ages.max(initial=0) + 1, settings.decay
    power = 2 if settings.weighting.endswith("squared") else 1
    for walk, age in zip(newest_first, ages, strict=True):
        match settings.weighting:
            case "uniform":
                yield np.ones(size)
            case "time" | "time-squared":
                yield np.full(size, (1 - age / span) ** power)
            case "similarity" | "similarity-squared":
                yield np.full(size, walk.similarity(size) ** power)
            case "exponential":
                yield np.full(size, (1 - decay) * decay**age)
            case "exponential-per-stop":
                yield (1 - decay) * decay**later_visits
                later_visits[walk.nodes] += 1


def markov_costs(counts: Matrix, km: Matrix, settings: MarkovSettings) -> Matrix:
    """−log(β t + (1 − β) d), for learned probabilities t and probabilities d from distance.

    A node that history never left for one of today's has only d to go by.
    """
    by_distance = log_nearness(km, settings.distance_unit_km or usual_leg(km))
    totals = counts.sum(axis=1, keepdims=True)
    learned = np.log((counts + settings.alpha) / (totals + settings.alpha * max(len(km) - 1, 1)))
    beta = np.where(totals > 0, settings.beta, 0.0)
    with np.errstate(divide="ignore"):  # In logarithms, since a far stop's d is too small for a float.
        learned += np.log(beta)
        by_distance += np.log1p(-beta)
    costs = -np.logaddexp(learned, by_distance, out=learned)
    np.fill_diagonal(costs, 0.0)
    return costs


def log_nearness(km: Matrix, unit: float) -> Matrix:
    """The logarithm of each row's softmax of negative distance, over the other nodes."""
    logits = km / -unit
    np.fill_diagonal(logits, -np.inf if len(km) > 1 else 0.0)
    logits -= logits.max(axis=1, keepdims=True)
    logits -= np.log(np.exp(logits).sum(axis=1, keepdims=True))
    return logits


def usual_leg(km: Matrix) -> float:
    """The mean distance from a stop to the nearest other place: a unit that suits a city or a county."""
    nearest = km[1:].min(axis=1, where=km[1:] > 0, initial=np.inf)
    nearest = nearest[np.isfinite(nearest)]
    # One stop that was geocoded to another country must not set the unit.
    return float(nearest.clip(max=10 * np.median(nearest)).mean()) if len(nearest) else 1.0
