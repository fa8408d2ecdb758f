"""A researcher's own method as an entrant in a backtest. It offers `fit`, and `arc_costs` or `sequence`."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name
from runpy import run_path
from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from drivelike.arrays import Matrix
from drivelike.assignment.methods import Assigner
from drivelike.assignment.precedents import WeightedDays
from drivelike.assignment.today import Today
from drivelike.errors import InputError, RouteError
from drivelike.evaluation.standings import DISTANCE, DRIVERS, PLANNED, SHORTEST
from drivelike.model.snapshot import Snapshot
from drivelike.planner.planner import Planner
from drivelike.problem.history import PastRoutes
from drivelike.problem.route import DrivenRoute, Route
from drivelike.problem.routing import FleetProblem
from drivelike.sequencing.base import Proposal, Sequencer
from drivelike.settings import Settings
from drivelike.solvers import tour_solver
from drivelike.travel.roads import Roads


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


type OwnMethod = CostMethod | SequenceMethod


def name_of(method: OwnMethod) -> str:
    """What standings call it. This also checks that it is a method, before any work is spent."""
    if isinstance(method, type) or not isinstance(method, CostMethod | SequenceMethod):
        raise InputError(
            f"{method!r} is no method; give an object with the functions fit, and arc_costs or sequence"
        )
    return str(getattr(method, "name", type(method).__name__))


def import_method(address: str) -> OwnMethod:
    """The method at `file.py:Name` or `package.module:Name`. Name may also be a class that makes one."""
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


def entrants_of(methods: Iterable[str | OwnMethod], built_in: Collection[str]) -> dict[str, str | OwnMethod]:
    """The methods by name. A text that names no built-in method is the address of the user's own."""
    entrants: dict[str, str | OwnMethod] = {}
    for method in [methods] if isinstance(methods, str) else methods:
        if isinstance(method, str) and method in built_in:
            entrants[method] = method
            continue
        own = import_method(method) if isinstance(method, str) else method
        if (name := name_of(own)) in (*entrants, *built_in, DRIVERS, PLANNED, SHORTEST, DISTANCE):
            raise InputError(f"the name '{name}' is taken; give your method another, in an attribute `name`")
        entrants[name] = own
    return entrants


def train(method: OwnMethod, history: PastRoutes, roads: Roads) -> None:
    def usable() -> Iterator[DrivenRoute]:
        for source in history:
            with suppress(RouteError):
                driven, _ = roads.driven(source.load())
                yield replace(driven, route=_copy_of(driven.route))

    method.fit(usable())


class OwnSequencer(Sequencer):
    def __init__(self, method: OwnMethod, settings: Settings) -> None:
        self._method, self.solver = method, tour_solver(settings.solver, settings.seed)

    def propose(self, route: Route) -> Proposal:
        if not isinstance(self._method, SequenceMethod):
            return Proposal(self.solver.solve(_arc_costs(self._method, route)).tour)
        sequence = list(self._method.sequence(_copy_of(route)))
        if sequence[:1] != [route.stops[0]] or sorted(sequence) != sorted(route.stops):
            raise InputError(
                f"method '{name_of(self._method)}', route {route.key}: its sequence must hold every stop "
                "once, the depot first, by the ids in route.stops"
            )
        return Proposal(route.tour_of(sequence))


class OwnAssigner(Assigner):
    def __init__(self, method: CostMethod, model: Snapshot, settings: Settings) -> None:
        super().__init__(model, settings)
        self._method = method

    def arc_costs(self, today: Today, days: WeightedDays) -> Matrix:
        return _arc_costs(self._method, today.route)

    def start(self, today: Today, days: WeightedDays, problem: FleetProblem) -> None:
        """None: history's routes would lend the method a likeness that is not its own."""


def _arc_costs(method: CostMethod, route: Route) -> Matrix:
    costs, size = np.array(method.arc_costs(_copy_of(route)), dtype=np.float64), len(route.stops)
    where = f"method '{name_of(method)}', route {route.key}"
    if costs.shape != (size, size):
        raise InputError(f"{where}: its arc costs have the shape {costs.shape}, not {size, size}")
    np.fill_diagonal(costs, 0.0)
    if not (costs > -np.inf).all():
        raise InputError(f"{where}: some of its arc costs are NaN or minus infinity")
    finite = costs[np.isfinite(costs)]
    dearer_than_any_tour = finite.max() + size * np.ptp(finite) + 1
    return np.minimum(costs, dearer_than_any_tour)


def _copy_of(route: Route) -> Route:
    """The route for a method, which then cannot change how anyone is judged. Times count from leaving."""
    own, start = route.select(np.arange(len(route.stops))), route.vehicle.start
    return replace(
        own, windows=own.windows - start, vehicle=replace(own.vehicle, start=0.0, end=own.vehicle.end - start)
    )


def install(method: OwnMethod, planner: Planner, model: Snapshot) -> None:
    """Train it, and let it order a fleet planner's vehicles or, with arc costs, plan the whole day."""
    train(method, model.history, planner.roads)
    if isinstance(method, SequenceMethod):
        planner.sequencer = OwnSequencer(method, planner.settings)
        planner.assigner.keeps_regular_rounds = False
    else:
        planner.assigner = OwnAssigner(method, model, planner.settings)
