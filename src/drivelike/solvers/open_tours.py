"""Tours that do not return, as closed ones that any solver takes (van Beek 2022, section 3-2-3)."""

from dataclasses import dataclass

import numpy as np

from drivelike.arrays import Arcs, Matrix, Tour, path_arcs
from drivelike.solvers.protocol import TourSolver

_TIE_BREAK = 1e-9


def open_tour(solver: TourSolver, costs: Matrix, start: Tour | None = None) -> Tour:
    """A cheap path from node 0 that may end anywhere."""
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
