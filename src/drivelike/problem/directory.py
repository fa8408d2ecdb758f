"""The stops and drivers of a history, to recognise them in a day that comes without our ids."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from drivelike.arrays import Floats
from drivelike.geography import on_earth, to_metres, tree_of
from drivelike.problem.history import PastRoute, name_key
from drivelike.problem.vehicles import Depot

_SAME_DOOR_METRES, _NEAR_METRES = 15.0, 1000.0


class KnownStop(NamedTuple):
    id: str
    lat: float
    lng: float
    depot: Depot


class Directory:
    """Looks up a history's stops, depots and drivers. Of several places for one id, the latest counts."""

    def __init__(self, history: Sequence[PastRoute]) -> None:
        self._history = history

    @cached_property
    def depots(self) -> list[Depot]:
        """The history's depots, the latest first."""
        return list({str(past.day.depot): past.day.depot for past in reversed(self._history)}.values())

    def has_driver(self, name: str) -> bool:
        return name_key(name) in self._drivers

    def has_been_near(self, coordinates: Floats) -> bool:
        """Whether history has a stop near any of these places."""
        points = to_metres(coordinates[on_earth(coordinates)])
        return bool(np.isfinite(self._by_place[1].query(points, distance_upper_bound=_NEAR_METRES)[0]).any())

    def stops(self, names: Sequence[str], coordinates: Floats) -> list[KnownStop | None]:
        """Find each stop by its name where that is a known id, and otherwise by its place."""
        found = [self._by_id.get(name_key(name)) for name in names]
        wanted = [own for own in np.flatnonzero(on_earth(coordinates)).tolist() if not found[own]]
        if wanted:
            stops, tree = self._by_place
            nearest = tree.query(to_metres(coordinates[wanted]), distance_upper_bound=_SAME_DOOR_METRES)[1]
            for own, stop in zip(wanted, nearest.tolist(), strict=True):
                found[own] = stops[stop] if stop < len(stops) else None
        return found

    @cached_property
    def _drivers(self) -> set[str]:
        return {name_key(past.vehicle.driver) for past in self._history} - {""}

    @cached_property
    def _by_id(self) -> dict[str, KnownStop]:
        return {
            name_key(stop): KnownStop(stop, lat, lng, past.day.depot)
            for past in self._history
            for stop, (lat, lng) in zip(past.day.jobs.ids, past.day.jobs.coordinates.tolist(), strict=True)
            if name_key(stop)
        }

    @cached_property
    def _by_place(self) -> tuple[list[KnownStop], Any]:
        stops = [own for own in self._by_id.values() if np.isfinite(own.lat + own.lng)]
        return stops, tree_of(to_metres(np.array([(own.lat, own.lng) for own in stops]).reshape(-1, 2)))
