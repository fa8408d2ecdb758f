"""Solving the rest of a tour whose beginning has been driven."""

import numpy as np

from drivelike.arrays import Ints, Matrix, Tour
from drivelike.solvers.tours import TourSolver

NOT_LEFT = np.zeros(1, np.int64)
"""What has been driven of a route that is still to be planned: the depot alone."""


def continued(tour: Ints, driven: Ints) -> Ints:
    """What has been driven, and then the tour's other stops in their order."""
    return np.append(driven, tour[~np.isin(tour, driven)])


def onward(
    solver: TourSolver,
    costs: Matrix,
    driven: Ints,
    start: Tour | None = None,
    weights: tuple[float, float] = (1, 1),
) -> Tour:
    """A cheap tour that begins with `driven`. The `weights` are those of the next leg and of the way home."""
    if len(driven) == 1:
        return solver.solve(costs, start).tour
    nodes = continued(np.arange(len(costs)) if start is None else start, driven)[len(driven) - 1 :]
    ahead = costs[np.ix_(nodes, nodes)].astype(np.float64)
    ahead[0] *= weights[0]
    ahead[1:, 0] = weights[1] * costs[nodes[1:], 0]
    return np.append(driven, nodes[solver.solve(ahead, np.arange(len(nodes))).tour[1:]])
