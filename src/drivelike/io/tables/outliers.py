"""Coordinates that are in range, and plainly wrong."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from math import nan

import numpy as np

from drivelike.arrays import Bools, Floats
from drivelike.errors import InputError
from drivelike.geography import metres_apart, nearest
from drivelike.problem.day import Day
from drivelike.problem.history import Territory, name_key

_OUT_OF_REACH_METRES = 1_500_000.0
_FAR_METRES = 300_000.0
_NEAR_DEGREES = 1.5
_LANDMARKS = 100

MISPLACED_DEPOT = (
    "the depot is far from the stops: latitude and longitude look swapped or mistyped, for it or for them"
)
SWAPPED = "its stops are far from all that the model knows: latitude and longitude look swapped"
_FAR_OFF = "is hundreds of kilometres from the other stops; check its coordinates"


def _look_far_off(places: Floats, centre: Floats) -> Bools:
    """Far beyond the rest, as after a lost sign or a slipped decimal mark."""
    apart = metres_apart(places, centre)
    usual = np.median(apart[apart >= 0]) if (apart >= 0).any() else 0.0
    return apart > np.clip(20 * usual, _FAR_METRES, _OUT_OF_REACH_METRES)


def _look_swapped(places: Floats, centre: Floats) -> Bools:
    """Far from where they should be, and near it with latitude and longitude exchanged."""
    apart, exchanged = metres_apart(places, centre), metres_apart(places[..., ::-1], centre)
    return (apart > _FAR_METRES) & (exchanged < np.minimum(apart / 3, _FAR_METRES))


def _are_close_together(places: Floats) -> bool:
    """A quick way to know that none of them looks swapped or far off."""
    spans = np.fmax.reduce(places, initial=-np.inf) - np.fmin.reduce(places, initial=np.inf)
    return bool((spans < _NEAR_DEGREES).all())


def without_outliers(day: Day) -> Day:
    """With a fault on each job that lies far beyond the rest."""
    places, home = day.jobs.coordinates, day.depot.place
    if _are_close_together(everywhere := np.vstack((home, places))):
        return day
    centre, faults = np.nanmedian(everywhere, axis=0), day.jobs.faults.copy()
    if np.mean((metres_apart(places, home) > _OUT_OF_REACH_METRES) | _look_swapped(places, home)) > 0.5:
        day = replace(day, depot=day.depot._replace(lat=nan, lng=nan)).with_fault(MISPLACED_DEPOT)
    if not _are_close_together(places):
        faults[_look_far_off(places, centre)] = _FAR_OFF
        faults[_look_swapped(places, centre)] = "has latitude and longitude swapped"
    return replace(day, jobs=replace(day.jobs, faults=faults))


def swapped_days(days: Sequence[Day], territories: Sequence[Territory]) -> Bools:
    """Coordinates that are swapped and still in range show only beside the places that a model knows."""
    samples = [own.stops[:: 1 + len(own.stops) // _LANDMARKS] for own in territories]
    landmarks = np.vstack([np.full(2, nan), *samples])
    places = np.array([_a_place_in(day.jobs.coordinates) for day in days])
    (_, as_given), (found, exchanged) = nearest(places, landmarks), nearest(places[:, ::-1], landmarks)
    return _look_swapped(places, landmarks[found]) & (exchanged < as_given)


def _a_place_in(coordinates: Floats) -> Floats:
    located = coordinates[~np.isnan(coordinates[:, 0])]
    return located[len(located) // 2] if len(located) else np.full(2, nan)


log = logging.getLogger(__name__)


def plausible(name: str, days: list[Day], territories: Sequence[Territory], has_matrix: bool) -> list[Day]:
    """A few days with misplaced coordinates are flagged. More are the table's fault."""
    swapped = swapped_days(days, territories)
    if swapped.mean() > 0.5:
        raise InputError(f"{name}: {SWAPPED}; exchange the two headers")
    days = [day.with_fault(SWAPPED) if own else day for day, own in zip(days, swapped, strict=True)]
    days = list(map(without_outliers, days))
    if len(misplaced := [day for day in days if MISPLACED_DEPOT in day.faults]) > len(days) / 2:
        raise InputError(f"{name}, {misplaced[0].key}: {MISPLACED_DEPOT}")
    known = {"", *(name_key(own.depot.name) for own in territories)}
    new = sorted({day.depot.name for day in days if name_key(day.depot.name) not in known})
    if any(known) and new:
        log.warning("The model has no history of the depots %s.", ", ".join(map(repr, new)))
    return days
