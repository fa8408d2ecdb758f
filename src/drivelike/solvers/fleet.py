"""Fleet routing by PyVRP's iterated local search."""

import warnings
from dataclasses import dataclass
from itertools import count
from math import inf
from time import monotonic
from typing import Any

import numpy as np
import pyvrp
from pyvrp.exceptions import PenaltyBoundWarning
from pyvrp.search import OPERATORS, LocalSearch

from drivelike.arrays import Arcs, Floats, Matrix
from drivelike.errors import SolverError
from drivelike.problem.routing import FleetProblem, Routing, routing_arcs, unchain
from drivelike.solvers.fleet_integers import DEAREST_ARC, IntegerProblem, integer_costs

_NEIGHBOURS = 25
_PATIENCE = 10
"""How many times its iterations the search may take while it has no feasible routing."""

# PyVRP's own penalties and memory suit costs near 1,000 and runs of many thousand iterations.
_PENALTIES = pyvrp.PenaltyParams(solutions_between_updates=25, min_penalty=0, max_penalty=10 * DEAREST_ARC)
_FIRST_PENALTY = 0.3 * DEAREST_ARC
"""For an overload of one average stop, or for ten minutes' lateness."""
_LATE_ACCEPTANCE = 20
_MOST_PROFILE_ARCS = 2 * 10**7  # Each type of vehicle with costs of its own takes two more matrices.


class NoRoutingError(SolverError):
    def __init__(self, attempt: Routing) -> None:
        super().__init__("the search found no routing that keeps every constraint")
        self.attempt = attempt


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
    most_stops: int | None = None
    """For each vehicle."""

    def solve(self, costs: Matrix, start: Routing | None = None) -> Routing:
        return self.shortlist(costs, 1, start)[0]

    def cheapest_arcs(self, costs: Matrix, observed: Arcs) -> Arcs:
        """`observed` is a feasible routing's arcs, in the order of the vehicles."""
        return routing_arcs(self.solve(costs, unchain(np.append(observed[:, 0], 0))))

    def shortlist(self, costs: Matrix, length: int, start: Routing | None = None) -> list[Routing]:
        """The cheapest feasible routings that the search met, the best first.

        `start` may break constraints and lack stops.
        """
        if len(costs) == 1:
            return [(np.arange(0),) * len(self.problem.vehicles)]
        if (gaps := self.problem.route.gaps) is not None:
            costs = costs + 3 * np.ptp(costs) * gaps  # Dearer than any change that avoids the leg.
        instance = _Instance(self, costs)
        finds = _Finds(length, self.problem.fewest_routes)
        last = self._search(instance, start, finds)
        routings = list(map(instance.routing, finds.cheapest()))
        # PyVRP returns an infeasible solution as readily as a feasible one.
        if not (routings and self.problem.allows(routings[0])):
            raise NoRoutingError(instance.routing(last))
        return routings

    def _search(self, instance: "_Instance", start: Routing | None, finds: "_Finds") -> pyvrp.Solution:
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
        iterations = count()

        def done(best_cost: int) -> bool:
            allowed = self.iterations * (1 if finds.solutions else _PATIENCE)
            return next(iterations) >= allowed or monotonic() >= self.deadline

        parameters = pyvrp.IteratedLocalSearchParams(
            history_length=_LATE_ACCEPTANCE, callbacks=finds, exhaustive_on_best=False
        )
        with warnings.catch_warnings(action="ignore", category=PenaltyBoundWarning):
            pyvrp.IteratedLocalSearch(data, penalties, improve, first, parameters).run(done, False)
        return finds.latest or first


class _Instance:
    """A problem in PyVRP's terms, where clients count from 0 and like vehicles form one type."""

    def __init__(self, solver: FleetSolver, costs: Matrix) -> None:
        problem, misfits, self.neighbours = solver.problem, solver.misfits, _neighbours(costs)
        whole, arcs = IntegerProblem.of(problem, solver.most_stops), integer_costs(costs)
        apart = solver.tells_vehicles_apart and len(whole.vehicles) * arcs.size <= _MOST_PROFILE_ARCS
        fleet = [(vehicle, number * apart) for number, vehicle in enumerate(whole.vehicles)]
        kinds = list(dict.fromkeys(fleet))
        self._types = list(map(kinds.index, fleet))
        profiles = [arcs]
        if misfits is not None and len(kinds) > 1 and len(kinds) * arcs.size <= _MOST_PROFILE_ARCS:
            by_kind = (misfits[np.equal(self._types, kind)].min(axis=0) for kind in range(len(kinds)))
            profiles = [arcs + np.rint(DEAREST_ARC * own).astype(np.int64) for own in by_kind]
        for own in profiles:
            # PyVRP has no least number of vehicles. With this surcharge it always pays to split a route.
            own[1:, 1:] += problem.use_all * ((2 + (len(profiles) > 1)) * DEAREST_ARC + 1)
            np.fill_diagonal(own, 0)
        self.mean_demands = whole.demands[1:].mean(axis=0).clip(min=1.0)
        stops = zip(whole.demands.tolist(), whole.service.tolist(), whole.windows.tolist(), strict=True)
        clients = [
            pyvrp.Client(node, demand, service_duration=service, tw_early=opens, tw_late=closes)
            for node, (demand, service, (opens, closes)) in enumerate(stops)
            if node
        ]
        types = []
        for number, (kind, _) in enumerate(kinds):
            terms: dict[str, Any] = {
                "tw_early": kind.start,
                "tw_late": kind.end,
                "profile": number % len(profiles),
            }
            types.append(pyvrp.VehicleType(self._types.count(number), list(kind.capacity), **terms))
        locations = [pyvrp.Location(0, 0)] * len(arcs)  # The search reads only the matrices.
        travel = [whole.travel] * len(profiles)
        self.data = pyvrp.ProblemData(locations, clients, [pyvrp.Depot(0)], types, profiles, travel)

    def solution(self, routing: Routing) -> pyvrp.Solution:
        driven = [(route - 1, kind) for route, kind in zip(routing, self._types, strict=True) if len(route)]
        routes = [pyvrp.Route(self.data, clients.tolist(), kind) for clients, kind in driven]
        return pyvrp.Solution(self.data, routes)

    def routing(self, solution: pyvrp.Solution) -> Routing:
        by_type: list[list[list[int]]] = [[] for _ in self._types]
        for route in solution.routes():
            by_type[route.vehicle_type()].append([visit.idx + 1 for visit in route if visit.is_client()])
        return tuple(np.array(by_type[kind].pop() if by_type[kind] else [], np.int64) for kind in self._types)


def _neighbours(costs: Matrix) -> dict[pyvrp.Activity, list[pyvrp.Activity]]:
    """The stops that are cheapest to visit just before or after each. Several times quicker than PyVRP's."""
    between = costs[1:, 1:].astype(np.float32)
    between = np.minimum(between, between.T)
    np.fill_diagonal(between, np.inf)
    kept = min(_NEIGHBOURS, len(between) - 1)
    nearest = between.argpartition(kept, axis=1)[:, :kept]
    order = np.lexsort((nearest, np.take_along_axis(between, nearest, axis=1)))
    clients = [pyvrp.Activity(pyvrp.ActivityType.CLIENT, client) for client in range(len(between))]
    ranked = np.take_along_axis(nearest, order, axis=1).tolist()
    return {client: [clients[other] for other in own] for client, own in zip(clients, ranked, strict=True)}


class _Finds(pyvrp.IteratedLocalSearchCallbacks):
    """Keeps the cheapest feasible solutions that a search passes."""

    def __init__(self, length: int, fewest_routes: int) -> None:
        self._length, self._fewest_routes = length, fewest_routes
        self.solutions: dict[pyvrp.Solution, int] = {}
        self.latest: pyvrp.Solution | None = None

    def on_iteration(
        self,
        current: pyvrp.Solution,
        candidate: pyvrp.Solution,
        best: pyvrp.Solution,
        cost_evaluator: pyvrp.CostEvaluator,
    ) -> None:
        self.latest = current
        self.consider(candidate)

    def on_best(self, best: pyvrp.Solution) -> None:
        self.consider(best)

    def consider(self, *solutions: pyvrp.Solution) -> None:
        for solution in solutions:
            if solution.is_feasible() and solution.num_routes() >= self._fewest_routes:
                self.solutions[solution] = solution.distance()
        if len(self.solutions) > 2 * self._length:
            self.solutions = {solution: self.solutions[solution] for solution in self.cheapest()}

    def cheapest(self) -> list[pyvrp.Solution]:
        return sorted(self.solutions, key=self.solutions.__getitem__)[: self._length]
