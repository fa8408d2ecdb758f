"""PyVRP's iterated local search, and the cheapest solutions that it passes."""

import warnings
from collections.abc import Callable

import pyvrp
from pyvrp.exceptions import PenaltyBoundWarning
from pyvrp.search import OPERATORS, LocalSearch

from drivelike.problem.routing import Routing
from drivelike.solvers.fleet_instance import Instance
from drivelike.solvers.fleet_integers import DEAREST_ARC

# PyVRP's own penalties and memory suit costs near 1,000 and runs of many thousand iterations.
_PENALTIES = pyvrp.PenaltyParams(solutions_between_updates=25, min_penalty=0, max_penalty=10 * DEAREST_ARC)
_FIRST_PENALTY = 0.3 * DEAREST_ARC
"""For an overload of one average stop, or for ten minutes' lateness."""
_LATE_ACCEPTANCE = 20


class Finds(pyvrp.IteratedLocalSearchCallbacks):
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


def iterated_search(
    instance: Instance, start: Routing | None, finds: Finds, seed: int, is_done: Callable[[], bool]
) -> pyvrp.Solution:
    """What `pyvrp.solve` does, but with penalties on our scale and a clock that is already running."""
    data, rng = instance.data, pyvrp.RandomNumberGenerator(seed)
    improve = LocalSearch(data, rng, instance.neighbours)
    for operator in OPERATORS:
        if operator.supports(data):
            improve.add_operator(operator(data))
    first_penalties = (_FIRST_PENALTY / instance.mean_demands).tolist(), _FIRST_PENALTY / 600, 0.0
    penalties = pyvrp.PenaltyManager(first_penalties, _PENALTIES)

    given = pyvrp.Solution.make_random(data, rng) if start is None else instance.solution(start)
    first = improve(given, penalties.max_cost_evaluator(), exhaustive=True)
    finds.consider(given, first)

    parameters = pyvrp.IteratedLocalSearchParams(
        history_length=_LATE_ACCEPTANCE, callbacks=finds, exhaustive_on_best=False
    )
    search = pyvrp.IteratedLocalSearch(data, penalties, improve, first, parameters)
    with warnings.catch_warnings(action="ignore", category=PenaltyBoundWarning):
        search.run(lambda _: is_done(), False)
    return finds.latest or first
