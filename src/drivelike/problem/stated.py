"""A plan as its table states it."""

from dataclasses import dataclass

from drivelike.problem.history import PastRoute
from drivelike.problem.plan import WITHOUT_A_ROUTE


@dataclass(frozen=True, eq=False)
class StatedRoute:
    """A route's order as a plan's table states it."""

    route: PastRoute
    """As if it had been driven."""

    @property
    def has_vehicle(self) -> bool:
        return self.route.key.id != WITHOUT_A_ROUTE
