"""What every solver of tours offers, and the reductions that work over any of them."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from drivelike.arrays import Arcs, Bools, Ints, Matrix, Tour, path_arcs, positions

_TIE_BREAK = 1e-9


@dataclass(frozen=True, eq=False)
class Solution:
    tour: Tour
    optimal: bool
    """Whether the solver proved it, rather than only found nothing better."""


class TourSolver(Protocol):
    def solve(self, costs: Matrix, start: Tour | None = None) -> Solution:
        """A cheap closed tour from node 0, never dearer than `start`.

        Costs are finite, of any sign and scale, and may be asymmetric. The diagonal is ignored.
        The same input gives the same tour.
        """


class ArcSolver(Protocol):
    """A routing problem with everything fixed but its costs: the forward problem of a learner."""

    def cheapest_arcs(self, costs: Matrix, observed: Arcs) -> Arcs:
        """The legs of a cheap solution. `observed` is what a person chose, and a place to start."""


def tour_cost(costs: Matrix, tour: Tour) -> float:
    return float(costs[tour[:-1], tour[1:]].sum() + (costs[tour[-1], tour[0]] if len(tour) > 1 else 0.0))


def open_tour(solver: TourSolver, costs: Matrix, start: Tour | None = None) -> Tour:
    """A cheap path from node 0 that may end anywhere, as a closed tour (van Beek 2022, section 3-2-3)."""
    free_return = costs.copy()
    free_return[:, 0] = 0.0
    return solver.solve(free_return, start).tour


def free_tour(solver: TourSolver, costs: Matrix, start: Tour | None = None) -> Tour:
    """A cheap path that may start and end anywhere: the open tour with unknown depot."""
    with_dummy = np.zeros((len(costs) + 1, len(costs) + 1))
    with_dummy[1:, 1:] = costs
    from_dummy = None if start is None else np.concatenate(([0], start + 1))
    return solver.solve(with_dummy, from_dummy).tour[1:] - 1


@dataclass(frozen=True)
class FreeTours:
    """`free_tour` as a learner's forward problem.

    It starts from the observed path, whose arcs come in order, so a heuristic never does worse than it.
    Ties go against that path: weights under which its reverse is as cheap have not yet explained it.
    """

    solver: TourSolver

    def cheapest_arcs(self, costs: Matrix, observed: Arcs) -> Arcs:
        tails, heads = observed.T
        path, handicapped = np.concatenate((tails[:1], heads)), costs.copy()
        handicapped[tails, heads] += _TIE_BREAK
        if (handicapped[heads, tails] - handicapped[tails, heads]).sum() < 0:
            path = path[::-1]
        return path_arcs(free_tour(self.solver, handicapped, path))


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


def all_arcs(nodes: int) -> tuple[Ints, ...]:
    """The tails and the heads."""
    return np.nonzero(~np.eye(nodes, dtype=bool))


def arcs_in(tour: Tour) -> Bools:
    """Which of `all_arcs` the tour drives."""
    tails, heads = all_arcs(len(tour))
    return np.roll(tour, -1)[positions(tour)][tails] == heads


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


@dataclass(frozen=True)
class Symmetrised(Backend):
    """Asymmetric tours from a solver of symmetric ones, by Jonker and Volgenant's transformation.

    Each node gets a twin. A tour arrives at the node, crosses to its twin, and leaves from there.
    """

    solver: TourSolver

    def search(self, costs: Matrix, start: Tour | None) -> Solution:
        nodes = len(costs)
        penalty = nodes + 1.0  # More than any tour costs.
        leaving = costs.copy()
        np.fill_diagonal(leaving, -penalty)
        barred = np.full_like(costs, penalty)
        doubled = np.block([[barred, leaving.T], [leaving, barred]])

        # Whatever is no dearer than a proper start is proper too, even if it comes from a heuristic.
        start = np.arange(nodes) if start is None else start
        found = self.solver.solve(doubled, np.column_stack((start, start + nodes)).ravel())
        forwards = found.tour if found.tour[1] == nodes else np.roll(found.tour[::-1], 1)
        return Solution(forwards[::2].copy(), found.optimal)
