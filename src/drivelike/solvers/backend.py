"""What the solvers from other libraries, and the reductions to them, have in common."""

from abc import ABC, abstractmethod

import numpy as np

from drivelike.arrays import Ints, Matrix, Tour
from drivelike.solvers.protocol import Solution, tour_cost


class Backend(ABC):
    """Keeps `TourSolver`'s promises, so that a subclass sees only ordinary problems."""

    def solve(self, costs: Matrix, start: Tour | None = None) -> Solution:
        if len(costs) <= 2:
            return Solution(np.arange(len(costs)), optimal=True)
        found = self.search(_reduced(costs), start)
        # Rounding can hide a small difference from the library.
        if start is not None and tour_cost(costs, start) <= tour_cost(costs, found.tour):
            return Solution(start, found.optimal)
        return found

    @abstractmethod
    def search(self, costs: Matrix, start: Tour | None) -> Solution:
        """There are three nodes or more, and the costs lie between 0 and 1."""


def _reduced(costs: Matrix) -> Matrix:
    """Every tour has as many legs, so shifting and scaling the costs keeps the tours' ranking."""
    legs = ~np.eye(len(costs), dtype=bool)
    shifted = np.where(legs, costs.astype(np.float64) - costs[legs].min(), 0.0)
    return shifted / (shifted.max() or 1.0)


def whole_numbers(costs: Matrix) -> Ints:
    """Nine digits of each cost: few enough that the sum over all arcs fits in 64 bits."""
    return (costs * 1e9).round().astype(np.int64)


def all_arcs(nodes: int) -> tuple[Ints, Ints]:
    """The tails and the heads."""
    tails, heads = np.nonzero(~np.eye(nodes, dtype=bool))
    return tails, heads


def successors(tour: Tour) -> Ints:
    following = np.empty_like(tour)
    following[tour] = np.roll(tour, -1)
    return following


def cycles(following: Ints) -> list[Tour]:
    """The closed tours that these successors form. The first starts at node 0."""
    unvisited, found = dict(enumerate(following.tolist())), []
    while unvisited:
        node, cycle = next(iter(unvisited)), []
        while node in unvisited:
            cycle.append(node)
            node = unvisited.pop(node)
        found.append(np.array(cycle))
    return found
