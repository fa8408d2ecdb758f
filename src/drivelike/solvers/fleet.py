"""Fleet routing by PyVRP's iterated local search, and by reinsertion for what that leaves undone."""

import warnings
from dataclasses import dataclass
from math import inf
from time import monotonic

import numpy as np
import pyvrp
from pyvrp.exceptions import PenaltyBoundWarning
from pyvrp.search import OPERATORS, LocalSearch

from drivelike.arrays import Arcs, Floats, Matrix
from drivelike.problem.routing import FleetProblem, Routing, routing_arcs, unchain
from drivelike.solvers.fleet_instance import Instance, can_express
from drivelike.solvers.fleet_integers import DEAREST_ARC
from drivelike.solvers.reinsertion import HOT, WARM, Reinsertion

_EXTENSION, _HEAD_START = 1.5, 0.2
"""How many times its iterations PyVRP takes while it has no feasible routing; and if there is none."""
_REINSERTIONS, _WARM_REINSERTIONS = 7, 1
"""For each of the iterations; the second where history gives a start."""

# PyVRP's own penalties and memory suit costs near 1,000 and runs of many thousand iterations.
_PENALTIES = pyvrp.PenaltyParams(solutions_between_updates=25, min_penalty=0, max_penalty=10 * DEAREST_ARC)
_FIRST_PENALTY = 0.3 * DEAREST_ARC
"""For an overload of one average stop, or for ten minutes' lateness."""
_LATE_ACCEPTANCE = 20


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
        routing = start or idle
        if can_express(problem) and problem.within_reach[1:].any():
            instance = Instance(problem, costs, self.misfits, self.tells_vehicles_apart)
            # Whoever chooses among several does not know what the vehicles cost.
            finds = _Finds(1 if problem.is_priced else length, problem.fewest_routes)
            last = self._search(instance, start, finds)
            routing, *others = map(instance.routing, finds.cheapest() or [last])
            # PyVRP returns an infeasible solution as readily as a feasible one.
            if problem.allows(routing):
                return [routing, *others]
        routing = start if start and problem.suggested else routing  # So that no fewer stops are served.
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

    def _reinsertion(self, costs: Matrix) -> Reinsertion:
        misfits = None if self.misfits is None else self.misfits * np.ptp(costs)
        return Reinsertion(self.problem, costs, misfits)

    def _search(self, instance: Instance, start: Routing | None, finds: "_Finds") -> pyvrp.Solution:
        """What `pyvrp.solve` does, but with penalties on our scale and a clock that is already running."""
        data, rng = instance.data, pyvrp.RandomNumberGenerator(self.seed)
        improve = LocalSearch(data, rng, instance.neighbours)
        for operator in OPERATORS:
            if operator.supports(data):
                improve.add_operator(operator(data))
        first_penalties = (_FIRST_PENALTY / instance.mean_demands).tolist(), _FIRST_PENALTY / 600, 0.0
        penalties = pyvrp.PenaltyManager(first_penalties, _PENALTIES)

        given = pyvrp.Solution.make_random(data, rng) if start is None else instance.solution(start)
        first = improve(given, penalties.max_cost_evaluator(), exhaustive=True)
        finds.consider(given, first)
        may_fit = self.problem.may_fit()

        def done(best_cost: int) -> bool:
            allowed = self.iterations * (1 if finds.solutions else _EXTENSION if may_fit else _HEAD_START)
            is_settled = finds.solutions and finds.iterations - finds.improved_at >= self.patience
            return bool(is_settled) or finds.iterations >= allowed or monotonic() >= self.deadline

        parameters = pyvrp.IteratedLocalSearchParams(
            history_length=_LATE_ACCEPTANCE, callbacks=finds, exhaustive_on_best=False
        )
        with warnings.catch_warnings(action="ignore", category=PenaltyBoundWarning):
            pyvrp.IteratedLocalSearch(data, penalties, improve, first, parameters).run(done, False)
        return finds.latest or first


class _Finds(pyvrp.IteratedLocalSearchCallbacks):
    """Keeps the cheapest feasible solutions that a search passes."""

    def __init__(self, length: int, fewest_routes: int) -> None:
        self._length, self._fewest_routes = length, fewest_routes
        self.solutions: dict[pyvrp.Solution, int] = {}
        self.latest: pyvrp.Solution | None = None
        self.iterations = self.improved_at = 0

    def on_iteration(
        self,
        current: pyvrp.Solution,
        candidate: pyvrp.Solution,
        best: pyvrp.Solution,
        cost_evaluator: pyvrp.CostEvaluator,
    ) -> None:
        self.latest, self.iterations = current, self.iterations + 1
        self.consider(candidate)

    def on_best(self, best: pyvrp.Solution) -> None:
        self.improved_at = self.iterations
        self.consider(best)

    def consider(self, *solutions: pyvrp.Solution) -> None:
        for solution in solutions:
            if solution.is_feasible() and solution.num_routes() >= self._fewest_routes:
                self.solutions[solution] = solution.distance()
        if len(self.solutions) > 2 * self._length:
            self.solutions = {solution: self.solutions[solution] for solution in self.cheapest()}

    def cheapest(self) -> list[pyvrp.Solution]:
        return sorted(self.solutions, key=self.solutions.__getitem__)[: self._length]
