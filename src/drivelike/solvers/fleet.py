"""Fleet routing by PyVRP's iterated local search, and by reinsertion for what that leaves undone."""

from dataclasses import dataclass
from math import inf
from time import monotonic

import numpy as np

from drivelike.arrays import Arcs, Floats, Matrix
from drivelike.problem.routing import FleetProblem, Routing, routing_arcs, unchain
from drivelike.solvers.reinsertion import HOT, WARM, Reinsertion

_EXTENSION, _HEAD_START = 1.5, 0.2
"""How many times its iterations PyVRP takes while it has no feasible routing; and if there is none."""
_REINSERTIONS, _WARM_REINSERTIONS = 7, 1
"""For each of the iterations; the second where history gives a start."""


@dataclass(frozen=True)
class FleetSolver:
    """Costs are finite, of any sign and scale, and may be asymmetric. The diagonal is ignored."""

    problem: FleetProblem
    iterations: int
    seed: int = 0
    deadline: float = inf
    """On the clock of `time.monotonic`. A search that it cuts short cannot be repeated exactly."""
    misfits: Floats | None = None
    """What each stop costs more on each vehicle, as a share of the dearest arc, where vehicles differ."""
    tells_vehicles_apart: bool = False
    """Whether `misfits` also hold between vehicles of one capacity and shift, which slows the search."""
    patience: float = inf
    """The search also ends this many iterations after it last found a cheaper routing."""

    def solve(self, costs: Matrix, start: Routing | None = None) -> Routing:
        return self.shortlist(costs, 1, start)[0]

    def cheapest_arcs(self, costs: Matrix, observed: Arcs) -> Arcs:
        """`observed` is a feasible routing's arcs, in the order of the vehicles."""
        return routing_arcs(self.solve(costs, unchain(np.append(observed[:, 0], 0))))

    def shortlist(self, costs: Matrix, length: int, start: Routing | None = None) -> list[Routing]:
        """The cheapest routings that the search met, the best first. All keep every rule.

        Failing any with every stop, one with as many as can be. `start` may break rules and lack stops.
        """
        problem, is_warm, start = self.problem, start is not None, self.problem.as_suggested(start)
        idle = (np.arange(0),) * len(problem.vehicles)
        if len(costs) == 1:
            return [idle]
        found = self._by_pyvrp(costs, length, start)
        # PyVRP returns an infeasible solution as readily as a feasible one.
        if found and problem.allows(found[0]):
            return found
        # Suggested routes come first, so that no fewer stops are served.
        routing = found[0] if found and not problem.suggested else start or idle
        iterations = self.iterations * (_WARM_REINSERTIONS if is_warm else _REINSERTIONS)
        is_learned = not np.array_equal(costs, problem.route.times)
        search = self._reinsertion(costs)
        routing = search.solve(routing, iterations, WARM if is_warm else HOT, self.seed, self.deadline)
        if is_learned and problem.within_reach[problem.missing(routing)].any():
            # Habits must not cost an order, so see whether less driving makes room.
            quickest = Reinsertion(problem, problem.route.times)
            fuller = quickest.solve(routing, iterations, HOT, self.seed, self.deadline)
            if problem.left_out(fuller) < problem.left_out(routing):
                routing = search.solve(fuller, self.iterations, WARM, self.seed, self.deadline)
        return [routing]

    def mended(self, costs: Matrix, start: Routing) -> Routing:
        """A quick try to bring a routing within the rules."""
        return self._reinsertion(costs).solve(start, len(costs) // 2, WARM, self.seed, self.deadline)

    def _by_pyvrp(self, costs: Matrix, length: int, start: Routing | None) -> list[Routing]:
        """Empty if it cannot say the day's rules. Failing a feasible routing, the last one that it held."""
        from drivelike.solvers.fleet_instance import Instance, can_express  # Many days need no PyVRP.
        from drivelike.solvers.fleet_search import Finds, iterated_search

        problem = self.problem
        if not (can_express(problem) and problem.within_reach[1:].any()):
            return []
        instance = Instance(problem, costs, self.misfits, self.tells_vehicles_apart)
        # Whoever chooses among several does not know what the vehicles cost.
        finds = Finds(1 if problem.is_priced else length, problem.fewest_routes)
        while_infeasible = self.iterations * (_EXTENSION if problem.may_fit() else _HEAD_START)

        def is_done() -> bool:
            once_feasible = min(self.iterations, finds.improved_at + self.patience)
            most = once_feasible if finds.solutions else while_infeasible
            return finds.iterations >= most or monotonic() >= self.deadline

        last = iterated_search(instance, start, finds, self.seed, is_done)
        return list(map(instance.routing, finds.cheapest() or [last]))

    def _reinsertion(self, costs: Matrix) -> Reinsertion:
        misfits = None if self.misfits is None else self.misfits * np.ptp(costs)
        return Reinsertion(self.problem, costs, misfits)
