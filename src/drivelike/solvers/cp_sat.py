"""Exact tours from OR-Tools' CP-SAT, which needs no licence."""

from dataclasses import dataclass

import numpy as np
from ortools.sat.python import cp_model

from drivelike.arrays import Matrix, Tour
from drivelike.errors import SolverError
from drivelike.solvers.backend import Backend, all_arcs, cycles, successors, whole_numbers
from drivelike.solvers.protocol import Solution


@dataclass(frozen=True)
class CpSatSolver(Backend):
    seed: int = 0

    def search(self, costs: Matrix, start: Tour | None) -> Solution:
        tails, heads = all_arcs(len(costs))
        model = cp_model.CpModel()
        driven = [model.new_bool_var("") for _ in tails]
        model.add_circuit(list(zip(tails.tolist(), heads.tolist(), driven, strict=True)))
        model.minimize(cp_model.LinearExpr.weighted_sum(driven, whole_numbers(costs)[tails, heads].tolist()))
        if start is not None:
            for arc, in_start in zip(driven, (successors(start)[tails] == heads).tolist(), strict=True):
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
