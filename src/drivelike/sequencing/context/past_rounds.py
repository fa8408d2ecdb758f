"""Matches with the history of any depot, for a new route or for one of the history's own."""

import numpy as np

from drivelike.arrays import Floats, Ints
from drivelike.model.snapshot import Snapshot
from drivelike.model.zones import ZonedRoute, by_depot
from drivelike.problem.route import Route
from drivelike.sequencing.context.features import day_of
from drivelike.sequencing.context.rounds import Matches, Rounds
from drivelike.sequencing.context.stop_network import drivers_of


class PastRounds:
    """A depot is indexed when it is first asked for."""

    def __init__(self, model: Snapshot) -> None:
        self._history, self._drivers = by_depot(model.zoned), drivers_of(model)
        self._depots: dict[str, tuple[Rounds, Ints]] = {}

    def matches(self, route: Route) -> Matches:
        rounds, _ = self._depot(route.key.depot)
        return rounds.matches(route.coordinates[1:], route.key.day, route.vehicle.driver)

    def on_other_days(self, past: ZonedRoute, coordinates: Floats) -> Matches:
        """`coordinates` are the route's drop-offs, in any order."""
        rounds, days = self._depot(past.key.depot)
        return rounds.matches(coordinates, past.key.day, self._drivers[past.key], days == day_of(past))

    def _depot(self, depot: str) -> tuple[Rounds, Ints]:
        if depot not in self._depots:
            history = self._history.get(depot, [])
            self._depots[depot] = Rounds(history, self._drivers), np.array(list(map(day_of, history)))
        return self._depots[depot]
