"""Optimal fleet routings from CP-SAT, to check the search against. Practical up to a dozen stops."""

from itertools import permutations

import numpy as np
from ortools.sat.python import cp_model

from drivelike.arrays import Ints, Matrix
from drivelike.errors import SolverError
from drivelike.problem.routing import FleetProblem, Routing
from drivelike.solvers.fleet_integers import IntegerProblem, integer_costs
from drivelike.solvers.tours import cycles


def optimal_routing(problem: FleetProblem, costs: Matrix) -> Routing:
    """Each vehicle drives one circuit, in which the nodes that it skips loop on themselves."""
    whole, arc_costs = IntegerProblem.of(problem), integer_costs(costs)
    nodes, model = range(len(costs)), cp_model.CpModel()
    begins = [model.new_int_var(opens, closes, "") for ((opens, closes),) in whole.windows]
    circuits = [{(i, j): model.new_bool_var("") for i in nodes for j in nodes} for _ in whole.vehicles]
    for vehicle, arcs in zip(whole.vehicles, circuits, strict=True):
        model.add_circuit([(i, j, driven) for (i, j), driven in arcs.items()])
        for demands, capacity in zip(whole.demands.T.tolist(), vehicle.capacity, strict=True):
            model.add(sum(demands[i] * (1 - arcs[i, i]) for i in nodes) <= capacity)
        for i in nodes[1:]:
            model.add_implication(arcs[0, 0], arcs[i, i])
        for i, j in permutations(nodes if whole.travel.any() else (), 2):
            leaves = begins[i] + int(whole.service[i]) if i else vehicle.start
            due = begins[j] if j else vehicle.end
            model.add(leaves + int(whole.travel[0, i, j]) <= due).only_enforce_if(arcs[i, j])
    for i in nodes[1:]:
        model.add_exactly_one(~arcs[i, i] for arcs in circuits)
    model.add(sum(1 - arcs[0, 0] for arcs in circuits) >= problem.fewest_routes)
    model.minimize(sum(int(arc_costs[arc]) * driven for arcs in circuits for arc, driven in arcs.items()))

    solver = cp_model.CpSolver()
    solver.parameters.num_workers = 1
    solver.parameters.catch_sigint_signal = False
    if (status := solver.solve(model)) != cp_model.OPTIMAL:
        raise SolverError(f"CP-SAT ended with status {solver.status_name(status)}")

    def route(arcs: dict[tuple[int, int], cp_model.IntVar]) -> Ints:
        return cycles(np.array([j for (_, j), driven in arcs.items() if solver.value(driven)]))[0][1:]

    return tuple(map(route, circuits))
