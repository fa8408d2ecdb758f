"""Tours from OR-Tools' routing library, searched to their first local optimum."""

from dataclasses import dataclass

import numpy as np
from ortools.constraint_solver import pywrapcp, routing_enums_pb2

from drivelike.arrays import Matrix, Tour
from drivelike.errors import SolverError
from drivelike.solvers.backend import Backend, whole_numbers
from drivelike.solvers.protocol import Solution


@dataclass(frozen=True)
class OrToolsSolver(Backend):
    seed: int = 0

    def search(self, costs: Matrix, start: Tour | None) -> Solution:
        # With one vehicle based at node 0, a node's index is its number, and the return to 0 is one more.
        nodes = pywrapcp.RoutingIndexManager(len(costs), 1, 0)
        model = pywrapcp.RoutingModel(nodes)
        model.solver().ReSeed(self.seed)
        model.SetArcCostEvaluatorOfAllVehicles(model.RegisterTransitMatrix(whole_numbers(costs).tolist()))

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
