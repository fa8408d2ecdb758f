"""Exact tours from Gurobi: an assignment problem, with subtours cut off as they appear."""

import logging
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from drivelike.arrays import Matrix, Tour
from drivelike.errors import SolverError
from drivelike.solvers.or_tools import CpSatSolver
from drivelike.solvers.tours import Backend, Solution, all_arcs, arcs_in, cycles

if TYPE_CHECKING:
    import gurobipy

_SCALE = 1e6
"""Gurobi's tolerances are absolute, about 1e-6, so costs must be large for small differences to count."""
_MAX_SEED = 2_000_000_000
_PARAMETERS = {
    "OutputFlag": 0,
    "Threads": 1,
    "LazyConstraints": 1,
    "MIPGap": 0,  # The default, 0.01%, would pass off near misses as optimal.
    # These three know nothing of subtours, and more than double the time of a zone problem.
    "Presolve": 0,
    "Heuristics": 0,
    "Cuts": 0,
}


@dataclass(frozen=True)
class GurobiSolver(Backend):
    """CP-SAT, which is exact too, takes over where Gurobi or its licence falls short."""

    seed: int = 0

    def search(self, costs: Matrix, start: Tour | None) -> Solution:
        environment = _environment()
        if environment is not None and (tour := _optimum(environment, costs, start, self.seed)) is not None:
            return Solution(tour, optimal=True)
        return CpSatSolver(self.seed).search(costs, start)


@cache
def _environment() -> gurobipy.Env | None:
    """One for the process, since each checks out a licence."""
    try:
        import gurobipy

        return gurobipy.Env(params=_PARAMETERS)
    except ImportError:
        _hand_over("gurobipy is not installed")
    except gurobipy.GurobiError as error:  # Each kind of licence has its own error codes.
        _hand_over(f"Gurobi did not start ({error})")
    return None


def _optimum(environment: gurobipy.Env, costs: Matrix, start: Tour | None, seed: int) -> Tour | None:
    from gurobipy import GRB, GurobiError, LinExpr, Model

    tails, heads = all_arcs(len(costs))
    with Model(env=environment) as model:
        model.Params.Seed = seed % _MAX_SEED
        arcs = model.addMVar(len(tails), vtype=GRB.BINARY, obj=_SCALE * costs[tails, heads])
        driven = arcs.tolist()
        grid = np.empty(costs.shape, dtype=object)
        grid[tails, heads] = driven

        def count(block: np.ndarray[Any, Any]) -> LinExpr:
            among = [arc for arc in block.flat if arc is not None]
            return LinExpr([1.0] * len(among), among)

        for side in (*grid, *grid.T):
            model.addLConstr(count(side), GRB.EQUAL, 1)
        if start is not None:
            arcs.setAttr("Start", arcs_in(start).astype(float))

        def cut_subtours(model: Model, where: int) -> None:
            if where != GRB.Callback.MIPSOL:
                return
            subtours = cycles(heads[np.array(model.cbGetSolution(driven)) > 0.5])
            for nodes in subtours if len(subtours) > 1 else ():
                model.cbLazy(count(grid[np.ix_(nodes, nodes)]) <= len(nodes) - 1)

        try:
            model.optimize(cut_subtours)
        except GurobiError as error:
            if error.errno not in (GRB.Error.SIZE_LIMIT_EXCEEDED, GRB.Error.NO_LICENSE):
                raise SolverError(f"Gurobi failed: {error}") from error
            _hand_over("Gurobi's licence does not cover every problem")
            return None
        if model.Status == GRB.INTERRUPTED:  # Gurobi catches Ctrl-C itself.
            raise KeyboardInterrupt
        # It also swallows a callback's errors, which would leave subtours in.
        if model.Status != GRB.OPTIMAL or len(tours := cycles(heads[arcs.X > 0.5])) > 1:
            raise SolverError(f"Gurobi ended without an optimal tour (status {model.Status})")
        return tours[0]


@cache
def _hand_over(reason: str) -> None:
    logging.getLogger(__name__).info("%s, so CP-SAT takes over.", reason)
