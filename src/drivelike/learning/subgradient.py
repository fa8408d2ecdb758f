"""Inverse optimization: arc weights under which what people chose is the cheapest choice.

Stochastic subgradient descent on the suboptimality loss: Algorithm 1 and Appendix A of van Beek (2022).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from math import sqrt

import numpy as np
from numpy.random import Generator

from drivelike.arrays import Arcs, Floats, Ints, Matrix
from drivelike.model.sparse import ArcCosts, arc_keys
from drivelike.settings import InverseSettings
from drivelike.solvers.tours import ArcSolver

_LOSS_DIGITS = 7  # A tie, broken either way, is no loss.
_SMALLEST_WEIGHT = 1e-9  # An exponentiated step could never move a weight off zero.


@dataclass(frozen=True, eq=False)
class Observation:
    """One choice that a person made, and the problem that they made it in."""

    nodes: Ints
    """The numbers, shared between observations, of the nodes to visit. The other fields index into this."""
    observed: Arcs
    initial: Matrix
    """θ₁ over the nodes."""
    solver: ArcSolver


@dataclass(frozen=True, eq=False)
class Descent:
    theta: ArcCosts
    """The weights that moved from their initial value."""
    losses: tuple[float, ...]
    """Summed over each epoch."""


def descend(
    observations: Sequence[Observation], settings: InverseSettings, rng: Generator, steps_taken: int = 0
) -> Descent:
    """Learn θ ≥ 0. With `steps_taken`, carry on an earlier descent at the step size it had reached."""
    if not observations:
        return Descent(ArcCosts.empty(), ())
    keys, slots, initial = _share_weights(observations)
    weights = (_Exponentiated if settings.update == "exponentiated" else _Projected)(initial)
    start = weights.values.copy()
    chosen = [_arc_counts(observation.observed, len(observation.nodes)) for observation in observations]
    iterations, losses = count(steps_taken + 1), []
    for _ in range(settings.epochs):
        loss = 0.0
        for index in rng.permutation(len(observations)).tolist():
            observation, size = observations[index], len(observations[index].nodes)
            costs = weights.at(slots[index])
            if settings.margin:
                costs -= settings.margin * (1 - 2 * chosen[index].clip(max=1))
            rival = observation.solver.cheapest_arcs(costs.reshape(size, size), observation.observed)
            subgradient = chosen[index] - _arc_counts(rival, size)
            step = settings.first_step / sqrt(next(iterations))
            if len(moved := subgradient.nonzero()[0]):
                loss += round(float(costs[moved] @ subgradient[moved]), _LOSS_DIGITS)
                weights.step(slots[index][moved], step * subgradient[moved])
        losses.append(loss)
    learned = weights.values != start
    return Descent(ArcCosts(keys[learned], weights.values[learned]), tuple(losses))


def _share_weights(observations: Sequence[Observation]) -> tuple[Ints, list[Ints], Floats]:
    """One weight for each pair of nodes that meet in an observation, and where each finds its own."""
    pairs = [arc_keys(observation.nodes).ravel() for observation in observations]
    keys, first, slots = np.unique(np.concatenate(pairs), return_index=True, return_inverse=True)
    initial = np.concatenate([observation.initial.ravel() for observation in observations])[first]
    return keys, np.split(slots, np.cumsum([len(own) for own in pairs])[:-1]), initial


def _arc_counts(arcs: Arcs, size: int) -> Ints:
    return np.bincount(arcs[:, 0] * size + arcs[:, 1], minlength=size * size)


class _Projected:
    """Equations 4-6 and 4-8: step against the subgradient, then clip at zero."""

    def __init__(self, initial: Floats) -> None:
        self.values = initial

    def at(self, slots: Ints) -> Floats:
        return self.values[slots]

    def step(self, slots: Ints, steps: Floats) -> None:
        self.values[slots] = np.maximum(self.values[slots] - steps, 0.0)


class _Exponentiated:
    """Equation A-6, on the simplex of the initial weights' sum.

    Rescaling changes no tour, so it is applied on reading, and `values` stay comparable with the
    initial weights of arcs that no observation holds.
    """

    def __init__(self, initial: Floats) -> None:
        self.values = np.maximum(initial, _SMALLEST_WEIGHT)
        self._norm = self._sum = float(self.values.sum())

    def at(self, slots: Ints) -> Floats:
        return self.values[slots] * (self._norm / self._sum)

    def step(self, slots: Ints, steps: Floats) -> None:
        change = self.values[slots] * np.expm1(-steps)
        self.values[slots] += change
        self._sum += float(change.sum())
