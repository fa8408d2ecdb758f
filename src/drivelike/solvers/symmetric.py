"""Asymmetric tours from a solver of symmetric ones, by Jonker and Volgenant's transformation."""

from dataclasses import dataclass

import numpy as np

from drivelike.arrays import Matrix, Tour
from drivelike.solvers.backend import Backend
from drivelike.solvers.protocol import Solution, TourSolver


@dataclass(frozen=True)
class Symmetrised(Backend):
    """Each node gets a twin. A tour arrives at the node, crosses to its twin, and leaves from there."""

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
