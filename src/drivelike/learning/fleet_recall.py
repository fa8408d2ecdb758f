"""Past days, retold in today's stops. A new address stands where a nearby stop stood."""

import numpy as np

from drivelike.domain.arrays import Ints, Matrix
from drivelike.domain.costs import UNKNOWN
from drivelike.domain.fleet_day import FleetDay
from drivelike.domain.fleet_model import FleetModel
from drivelike.learning.transitions import Walk


def recall(model: FleetModel, day: FleetDay, km: Matrix, nearby_km: float) -> list[Walk]:
    """One walk for each past day."""
    numbers, walks = _numbers(model, day), []
    for past in model.days:
        visited = np.unique(past.chain)
        places = _with_stand_ins(model, day, numbers, visited[1:], nearby_km)
        absent = int(np.isin(visited, places, invert=True).sum())
        walks.append(Walk(_retold(past.chain, places, km), absent, past.date))
    return walks


def nearest_places(model: FleetModel, day: FleetDay, nearby_km: float) -> Ints:
    """Each stop's number in the model, else that of the nearest past stop, else `UNKNOWN`."""
    return _with_stand_ins(model, day, _numbers(model, day), np.arange(1, len(model.places)), nearby_km)


def _numbers(model: FleetModel, day: FleetDay) -> Ints:
    numbers = model.places.locate(day.places)
    numbers[numbers == 0] = UNKNOWN
    numbers[0] = 0
    return numbers


def _with_stand_ins(model: FleetModel, day: FleetDay, numbers: Ints, among: Ints, nearby_km: float) -> Ints:
    new, filled = np.flatnonzero(numbers == UNKNOWN), numbers.copy()
    if len(new) and len(among):
        nearest, km = day.distances.nearest(day.places.select(new), model.places.select(among))
        filled[new] = np.where(km <= nearby_km, among[nearest], UNKNOWN)
    return filled


def _retold(chain: Ints, places: Ints, km: Matrix) -> Ints:
    """Replace each visit by today's stops that stand there: none, one, or several in a sensible order."""
    by_place = np.argsort(places, kind="stable")
    first = np.searchsorted(places[by_place], chain, side="left")
    counts = np.searchsorted(places[by_place], chain, side="right") - first
    visit = np.repeat(np.arange(len(chain)), counts.clip(min=1))
    offset = np.arange(len(visit)) - np.searchsorted(visit, visit)
    stops = np.where(counts[visit] > 0, by_place.take(first[visit] + offset, mode="clip"), UNKNOWN)

    present = np.flatnonzero(counts)
    turn = np.searchsorted(present, visit)
    before, after = (by_place[first[present.take(turn + step, mode="clip")]] for step in (-1, 1))
    return stops[np.lexsort((km[before, stops] - km[stops, after], visit))]
