"""Solvers that know cost matrices, and no zones or drivers."""

from drivelike.errors import needs_extra
from drivelike.settings import SolverName
from drivelike.solvers.compiled import CompiledSolver
from drivelike.solvers.tours import TourSolver


def tour_solver(name: SolverName, seed: int = 0, effort: float = 1.0) -> TourSolver:
    """`effort` scales the compiled search. The others run to their own end."""
    if name == "numba":
        return CompiledSolver(seed, effort)
    with needs_extra("gurobi" if name == "gurobi" else "ortools", f"the solver '{name}'"):
        from drivelike.solvers.gurobi import GurobiSolver
        from drivelike.solvers.or_tools import CpSatSolver, OrToolsSolver
    if name == "gurobi":
        return GurobiSolver(seed)
    return CpSatSolver(seed) if name == "cp-sat" else OrToolsSolver(seed)
