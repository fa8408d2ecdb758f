"""A researcher's own method as an entrant in a backtest. It offers `fit`, and `arc_costs` or `sequence`."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from runpy import run_path
from typing import Protocol, TypeAlias, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from drivelike.domain.errors import InputError, RouteError
from drivelike.domain.route import NO_DEPOT, DrivenRoute, Route, Source
from drivelike.domain.settings import Settings
from drivelike.methods.protocol import Planner, Proposal
from drivelike.solvers import tour_solver
from drivelike.solvers.protocol import TourSolver


@runtime_checkable
class CostMethod(Protocol):
    def fit(self, history: Iterable[DrivenRoute]) -> object:
        """Learn from the routes before the held-out days. They stream past once, oldest first."""

    def arc_costs(self, route: Route) -> ArrayLike:
        """Entry [i, j] is the cost from `route.stops[i]` to `route.stops[j]`; infinite to avoid the arc."""


@runtime_checkable
class SequenceMethod(Protocol):
    def fit(self, history: Iterable[DrivenRoute]) -> object:
        """Learn from the routes before the held-out days. They stream past once, oldest first."""

    def sequence(self, route: Route) -> Iterable[str]:
        """Each of `route.stops` once, the depot first."""


OwnMethod: TypeAlias = CostMethod | SequenceMethod


def name_of(method: OwnMethod) -> str:
    """Also checks that it is a method, before any work is spent."""
    if isinstance(method, type) or not isinstance(method, OwnMethod):
        raise InputError(
            f"{method!r} is no method; give an object with the functions fit, and arc_costs or sequence"
        )
    return str(getattr(method, "name", type(method).__name__))


def import_method(address: str) -> OwnMethod:
    """From `file.py:Name` or `package.module:Name`, where Name is a method, or a class that makes one."""
    home, _, name = address.rpartition(":")
    if not (home and name):
        raise InputError(
            f"there is no method '{address}'; name a built-in one, or your own like mine.py:Mine"
        )
    if home.endswith(".py"):
        # Run, not imported: its classes then pickle whole, and reach workers that lack the file.
        found = run_path(home).get(name) if Path(home).is_file() else None
        if found is None:
            raise InputError(f"there is no file {home} that defines {name}")
    else:
        try:
            found = resolve_name(address)
        except (ImportError, AttributeError, ValueError) as error:
            raise InputError(f"cannot import the method {address}: {error}") from error
    return found() if isinstance(found, type) else found


def trained(method: OwnMethod, history: Sequence[Source[DrivenRoute]], settings: Settings) -> Planner:
    method.fit(_usable(history))
    if isinstance(method, SequenceMethod):
        return _SequencePlanner(method)
    return _CostPlanner(method, tour_solver(settings.solver, settings.seed))


def _usable(history: Sequence[Source[DrivenRoute]]) -> Iterator[DrivenRoute]:
    for source in history:
        with suppress(RouteError):
            yield source.load()


def _lent(route: Route) -> Route:
    """A copy, so that a method which writes to its arrays cannot change how anyone is judged."""
    return route.select(np.arange(len(route.stops)))


@dataclass(frozen=True)
class _SequencePlanner:
    method: SequenceMethod

    def propose(self, route: Route) -> Proposal:
        sequence = [stop for stop in self.method.sequence(_lent(route)) if stop != NO_DEPOT]
        try:
            return Proposal(route.tour_of(sequence))
        except RouteError as fault:
            raise InputError(f"method '{name_of(self.method)}', {fault}, by the ids in route.stops") from None


@dataclass(frozen=True)
class _CostPlanner:
    method: CostMethod
    solver: TourSolver

    def propose(self, route: Route) -> Proposal:
        costs, size = np.array(self.method.arc_costs(_lent(route)), dtype=np.float64), len(route.stops)
        where = f"method '{name_of(self.method)}', route {route.key}"
        if costs.shape != (size, size):
            raise InputError(f"{where}: its arc costs have the shape {costs.shape}, not {size, size}")
        np.fill_diagonal(costs, 0.0)
        if not (costs > -np.inf).all():
            raise InputError(f"{where}: some of its arc costs are NaN or minus infinity")
        finite = costs[np.isfinite(costs)]
        dearer_than_any_tour = finite.max() + size * np.ptp(finite) + 1
        return Proposal(self.solver.solve(np.minimum(costs, dearer_than_any_tour)).tour)
