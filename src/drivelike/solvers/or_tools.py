"""Tours from OR-Tools' two solvers."""

from dataclasses import dataclass

import numpy as np
from ortools.constraint_solver import pywrapcp, routing_enums_pb2
from ortools.sat.python import cp_model

from drivelike.arrays import Ints, Matrix, Tour
from drivelike.errors import SolverError
from drivelike.solvers.tours import Backend, Solution, all_arcs, arcs_in, cycles


@dataclass(frozen=True)
class CpSatSolver(Backend):
    """Exact, and needs no licence."""

    seed: int = 0

    def search(self, costs: Matrix, start: Tour | None) -> Solution:
        tails, heads = all_arcs(len(costs))
        model = cp_model.CpModel()
        driven = [model.new_bool_var("") for _ in tails]
        model.add_circuit(list(zip(tails.tolist(), heads.tolist(), driven, strict=True)))
        model.minimize(cp_model.LinearExpr.weighted_sum(driven, _whole_numbers(costs)[tails, heads].tolist()))
        if start is not None:
            for arc, in_start in zip(driven, arcs_in(start).tolist(), strict=True):
                model.add_hint(arc, in_start)

        solver = cp_model.CpSolver()
        solver.parameters.num_workers = 1
        solver.parameters.random_seed = self.seed
        solver.parameters.linearization_level = 2  # Below this there are no subtour cuts.
        solver.parameters.catch_sigint_signal = False  # It would swallow Ctrl-C, and end this solve only.
        if (status := solver.solve(model)) != cp_model.OPTIMAL:
            raise SolverError(f"CP-SAT ended with status {solver.status_name(status)}")
        chosen = np.array([solver.boolean_value(arc) for arc in driven])
        return Solution(cycles(heads[chosen])[0], optimal=True)


@dataclass(frozen=True)
class OrToolsSolver(Backend):
    """The routing library, searching to its first local optimum."""

    seed: int = 0

    def search(self, costs: Matrix, start: Tour | None) -> Solution:
        # With one vehicle based at node 0, a node's index is its number, and the return to 0 is one more.
        nodes = pywrapcp.RoutingIndexManager(len(costs), 1, 0)
        model = pywrapcp.RoutingModel(nodes)
        model.solver().ReSeed(self.seed)
        model.SetArcCostEvaluatorOfAllVehicles(model.RegisterTransitMatrix(_whole_numbers(costs).tolist()))

        search = pywrapcp.DefaultRoutingSearchParameters()
        search.first_solution_strategy = routing_enums_pb2.FirstSolutionStrategy.PATH_CHEAPEST_ARC
        search.local_search_metaheuristic = routing_enums_pb2.LocalSearchMetaheuristic.GREEDY_DESCENT
        search.lns_time_limit.FromSeconds(3600)  # At its default of 0.1 s, load could sway the tour.
        model.CloseModelWithParameters(search)  # Reading a start would close it with the defaults.

        first = None if start is None else model.ReadAssignmentFromRoutes([start[1:].tolist()], False)
        found = model.SolveFromAssignmentWithParameters(first, search)
        if found is None:
            raise SolverError(f"OR-Tools found no tour (status {model.status()})")
        tour = [0]
        while len(tour) < len(costs):
            tour.append(found.Value(model.NextVar(tour[-1])))
        return Solution(np.array(tour), optimal=False)


def _whole_numbers(costs: Matrix) -> Ints:
    """Nine digits of each cost: few enough that the sum over all arcs fits in 64 bits."""
    return (costs * 1e9).round().astype(np.int64)
