"""What each fleet method makes of a day: arc costs, and a way to choose among the cheapest routings."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from msgspec.structs import replace

from drivelike.domain.arrays import Matrix, positions
from drivelike.domain.fleet import Routing, first_visits, routing_cost
from drivelike.domain.fleet_day import FleetDay
from drivelike.domain.fleet_model import FleetModel
from drivelike.domain.settings.fleet import FleetSettings
from drivelike.learning.fleet_precedents import Precedents
from drivelike.learning.fleet_recall import nearest_places, recall
from drivelike.learning.transitions import Walk, markov_costs, transition_counts, usual_leg
from drivelike.metrics.fleet import route_difference
from drivelike.solvers.fleet import FleetSolver

PRECEDENT_BETA = 0.97
SHARING = 0.1
"""What an arc gains when its ends usually share a vehicle, next to the 1 of an arc that is always driven."""
MISPLACED = 0.4
"""What a stop on another route costs, next to the 1 of a missed arc."""
SHORTLIST = 100
_SHORTLISTED_STOPS = 20_000  # Over all its routings: on a larger day they hardly differ.
_LARGE_DAY = 200  # Stops. From here on, a search from a random start ends far from any habit.


@dataclass(frozen=True, eq=False)
class Preferences:
    model: FleetModel
    day: FleetDay
    km: Matrix
    settings: FleetSettings

    def best_routing(self, solver: FleetSolver) -> Routing:
        match self.model.method:
            case "precedent":
                return self._most_like_precedents(solver)
            case "markov":
                return solver.solve(self._markov_costs(), self._start)
            case "inverse":
                return solver.solve(self._inverse_costs(), self._start)
            case "distance":
                return solver.solve(self.km)

    @cached_property
    def precedents(self) -> Precedents:
        return Precedents.weigh(self._walks, len(self.km), self.day.date)

    def _most_like_precedents(self, solver: FleetSolver) -> Routing:
        """The routing with the least expected arc and route difference.

        The first is a sum over arcs, which the solver minimises. The second is not: sharing a vehicle
        stands in for it during the search, and then it is measured on the shortlist.
        """
        beta, size = self._beta(PRECEDENT_BETA), len(self.km)
        costs = 1 - self.precedents.arc_chances(self.km)
        costs -= SHARING * self.precedents.sharing_chances()
        costs *= beta
        costs += (1 - beta) / usual_leg(self.km) * self.km
        closest, shares = self.precedents.closest()

        def regret(routing: Routing) -> float:
            misplaced = shares @ [route_difference(routing, past) for past in closest]
            return routing_cost(costs, routing) + beta * MISPLACED * size * float(misplaced)

        length = int(np.clip(_SHORTLISTED_STOPS // size, 1, SHORTLIST))
        return min(solver.shortlist(costs, length, self._start), key=regret)

    def _markov_costs(self) -> Matrix:
        markov = replace(self.model.markov, beta=self._beta(self.model.markov.beta))
        counts = transition_counts(self._walks, len(self.km), self.day.date, markov)
        return markov_costs(counts, self.km, markov)

    def _inverse_costs(self) -> Matrix:
        theta = self.model.theta.among(nearest_places(self.model, self.day, self._nearby_km), self.km)
        return self.km + self._beta(1.0) * (theta - self.km)

    def _beta(self, default: float) -> float:
        return default if self.settings.beta is None else self.settings.beta

    @property
    def _start(self) -> Routing | None:
        """The closest day's heaviest routes, on today's largest vehicles."""
        if len(self.km) < _LARGE_DAY:
            return None
        closest = first_visits(self.precedents.closest()[0][0])
        routes = sorted(closest, key=lambda route: -self.day.demands[route].sum())
        ranks = positions(np.argsort([-vehicle.capacity for vehicle in self.day.vehicles], kind="stable"))
        return tuple(routes[rank] if rank < len(routes) else np.arange(0) for rank in ranks.tolist())

    @cached_property
    def _walks(self) -> list[Walk]:
        return recall(self.model, self.day, self.km, self._nearby_km)

    @property
    def _nearby_km(self) -> float:
        return 2 * usual_leg(self.km) if self.settings.nearby_km is None else self.settings.nearby_km
