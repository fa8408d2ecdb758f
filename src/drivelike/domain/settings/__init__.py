"""Every setting, in the shape of the TOML file that holds them."""

from typing import Annotated, Literal, TypeAlias

from msgspec import Meta

from drivelike.domain.settings.context import ContextSettings
from drivelike.domain.settings.fleet import FleetSettings
from drivelike.domain.settings.group import Count, Group, NonNegative
from drivelike.domain.settings.inverse import InverseSettings
from drivelike.domain.settings.markov import MarkovSettings
from drivelike.domain.settings.roads import RoadSettings
from drivelike.domain.settings.tables import TableSettings

MethodName: TypeAlias = Literal["context", "inverse", "markov", "shortest"]
SolverName: TypeAlias = Literal["numba", "gurobi", "cp-sat", "ortools"]


class Settings(Group, frozen=True):
    method: MethodName = "context"
    solver: SolverName = "numba"
    seed: Annotated[int, Meta(ge=0, lt=2**31)] = 0
    jobs: Count | None = None
    """Worker processes; by default, as many as the CPU quota allows."""
    scheduler: str | None = None
    """The address of a Dask scheduler, to work on its cluster."""
    repair_windows: bool = True
    time_budget: NonNegative = 3.5 * 3600
    """Seconds that apply may take before it hurries; rc-cli kills it after four hours."""

    context: ContextSettings = ContextSettings()
    inverse: InverseSettings = InverseSettings()
    markov: MarkovSettings = MarkovSettings()
    fleet: FleetSettings = FleetSettings()
    tables: TableSettings = TableSettings()
    roads: RoadSettings = RoadSettings()
