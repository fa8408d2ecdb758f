"""A plan as its table states it."""

from collections.abc import Mapping
from dataclasses import dataclass

from drivelike.problem.history import PastRoute
from drivelike.problem.plan import WITHOUT_A_ROUTE


@dataclass(frozen=True, eq=False)
class StatedRoute:
    """A route as a plan's table states it. Its figures may rest on travel times that we lack."""

    route: PastRoute
    """As if it had been driven."""
    notes: Mapping[str, str]
    faults: tuple[str, ...]
    confidence: float | None
    km: float | None
    has_breaks: bool = False

    @property
    def has_vehicle(self) -> bool:
        return self.route.key.id != WITHOUT_A_ROUTE
