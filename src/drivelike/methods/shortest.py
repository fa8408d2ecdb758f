"""The baseline: the quickest tour, whatever drivers do."""

from dataclasses import dataclass

from drivelike.domain.route import Route
from drivelike.domain.snapshot import Snapshot
from drivelike.methods.protocol import Method, Planner, Proposal
from drivelike.solvers import tour_solver
from drivelike.solvers.protocol import TourSolver


class Shortest(Method):
    def planner(self, snapshot: Snapshot) -> Planner:
        return ShortestPlanner(tour_solver(self.settings.solver, self.settings.seed))


@dataclass(frozen=True)
class ShortestPlanner:
    solver: TourSolver

    def propose(self, route: Route) -> Proposal:
        return Proposal(self.solver.solve(route.times).tour)
