"""What every solver offers."""

from dataclasses import dataclass
from typing import Protocol

from drivelike.arrays import Arcs, Matrix, Tour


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
