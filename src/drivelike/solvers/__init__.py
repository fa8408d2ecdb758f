"""Solvers that know cost matrices, and no zones or drivers."""

from drivelike.errors import needs_extra
from drivelike.settings import SolverName
from drivelike.solvers.protocol import TourSolver


def tour_solver(name: SolverName, seed: int = 0, effort: float = 1.0) -> TourSolver:
    """`effort` scales the compiled search. The others run to their own end."""
    if name == "numba":
        from drivelike.solvers.compiled import CompiledSolver

        return CompiledSolver(seed, effort)
    with needs_extra("gurobi" if name == "gurobi" else "ortools", f"the solver '{name}'"):
        if name == "gurobi":
            from drivelike.solvers.gurobi import GurobiSolver

            return GurobiSolver(seed)
        if name == "cp-sat":
            from drivelike.solvers.cp_sat import CpSatSolver

            return CpSatSolver(seed)
        from drivelike.solvers.ortools_routing import OrToolsSolver

        return OrToolsSolver(seed)
