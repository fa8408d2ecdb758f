"""Coordinates that are in range, and implausible beside the day's other stops and the user's history."""

import datetime
import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from math import inf, nan
from typing import Any

import numpy as np

from drivelike.arrays import Bools, Floats, Texts
from drivelike.errors import InputError
from drivelike.geography import EARTH_RADIUS_METRES, metres_apart, metres_between, nearest, to_metres, tree_of
from drivelike.problem.day import Day
from drivelike.problem.history import Territory, name_key, same_place
from drivelike.problem.vehicles import NO_DEPOT

log = logging.getLogger(__name__)

_NEARBY_METRES = 25_000.0
"""Nothing this near is doubted, however compact the history is."""
_FAR_SPREADS = 10
"""A stop is far off at this many times the spread of the usual stops."""
_OUT_OF_REACH_METRES = 1_500_000.0
"""Of any depot, within a day."""
_SWAPPED_METRES = 300_000.0
_LANDMARKS = 100

_MISPLACED_DEPOT = (
    "the depot is far from the stops: latitude and longitude look swapped or mistyped, for it or for them"
)
_SWAPPED = "its stops are far from all that the model knows: latitude and longitude look swapped"
_ELSEWHERE = "its stops lie far beyond all that this depot has served; check them, or give their --depot"


def plausible(
    name: str, days: list[Day], territories: Sequence[Territory], has_times: bool, is_history: bool
) -> list[Day]:
    """Flag the days and stops with misplaced coordinates. If most days are so, refuse the table `name`.

    Where a matrix or a server gives the times, distance alone raises no doubt.
    """
    swapped = _swapped_days(days, territories)
    if swapped.mean() > 0.5:
        raise InputError(f"{name}: {_SWAPPED}; exchange the two headers")
    checked, other_days = [], _OtherDays(days if is_history else [])
    for day, is_swapped, is_small in zip(days, swapped, _are_small(days), strict=True):
        day = day.with_fault(_SWAPPED) if is_swapped else day
        if not (is_small or _is_compact(day)):
            day = _without_outliers(day, territories, other_days, has_times)
        checked.append(day)
    for fault in (_MISPLACED_DEPOT, _ELSEWHERE):
        if len(misplaced := [day for day in checked if fault in day.faults]) > len(days) / 2:
            raise InputError(f"{name}, {misplaced[0].key}: {fault}")
    known = {"", *(name_key(own.depot.name) for own in territories)}
    new = sorted({day.depot.name for day in days if name_key(day.depot.name) not in known})
    if any(known) and new:
        log.warning("The model has no history of the depots %s.", ", ".join(map(repr, new)))
    return checked


def _are_small(days: Sequence[Day]) -> Bools:
    """For all days at once, whether the box around their stops shows them to be compact."""
    places = [day.jobs.coordinates if len(day.jobs) else day.depot.place[None] for day in days]
    starts, joined = np.cumsum([0, *map(len, places[:-1])]), np.concatenate(places)
    low, high = np.fmin.reduceat(joined, starts), np.fmax.reduceat(joined, starts)
    across = np.hypot(*np.radians(high - low).T) * EARTH_RADIUS_METRES  # As wide as at the equator.
    way_out = metres_apart(np.array([day.depot[:2] for day in days]), low)
    return (across < _NEARBY_METRES) & (way_out + across < 2 * _NEARBY_METRES)


def _is_compact(day: Day) -> bool:
    """A quick way to know that nothing in it is doubtful."""
    places, middle = day.jobs.coordinates, _middle(day.jobs.coordinates)
    way_out = metres_apart(day.depot.place, middle)
    return not ((metres_apart(places, middle) > _NEARBY_METRES).any() or way_out > 2 * _NEARBY_METRES)


class _OtherDays:
    """Where a history's stops are. They are indexed once, if any stop is in doubt."""

    def __init__(self, days: Sequence[Day]) -> None:
        self._days = days

    def metres_from(self, places: Floats, date: datetime.date | None) -> Floats:
        """To the nearest stop of another date."""
        if not self._days:
            return np.full(len(places), inf)
        tree, dates = self._index
        metres, found = tree.query(to_metres(places), range(1, self._stops_on[date] + 2))
        return np.asarray(metres.min(axis=1, where=dates[found] != date, initial=inf))

    @cached_property
    def _index(self) -> tuple[Any, Texts]:
        places = np.concatenate([own.jobs.coordinates for own in self._days])
        dates = np.array([own.date for own in self._days], object).repeat(
            [len(own.jobs) for own in self._days]
        )
        located = ~np.isnan(places[:, 0])
        return tree_of(to_metres(places[located])), np.append(dates[located], [""])

    @cached_property
    def _stops_on(self) -> Counter[datetime.date | None]:
        return Counter(self._index[1].tolist())


def _without_outliers(day: Day, territories: Sequence[Territory], others: _OtherDays, has_times: bool) -> Day:
    places, home = day.jobs.coordinates, day.depot.place
    served = [
        own.stops for own in territories if own.depot.id != NO_DEPOT and same_place(day.depot, own.depot)
    ]
    past, way_out = np.vstack([np.empty((0, 2)), *served]), metres_apart(places, home)
    reach = np.fmax.reduce(metres_apart(past, home), initial=nan)
    if np.mean((way_out > _OUT_OF_REACH_METRES) | _look_swapped(places, home)) > 0.5:
        day = replace(day, depot=day.depot._replace(lat=nan, lng=nan)).with_fault(_MISPLACED_DEPOT)
    elif not has_times:  # A long haul is spread along its way, and another depot's day is not.
        usual = max(reach, _NEARBY_METRES / 2, _quantile(metres_apart(places, _middle(places)), 0.5))
        day = day.with_fault(_ELSEWHERE) if np.mean(way_out > _FAR_SPREADS * usual) > 0.5 else day

    centre, faults = _middle(np.vstack((home, places))), day.jobs.faults.copy()
    spread = max(
        _quantile(metres_apart(places, centre), 0.5), _quantile(metres_apart(past, _middle(past)), 0.9)
    )
    limit = _FAR_SPREADS * spread + 2 * np.nan_to_num(metres_apart(centre, day.depot.place))
    limit = np.clip(limit, _NEARBY_METRES, _OUT_OF_REACH_METRES)
    far = np.flatnonzero(metres_apart(places, centre) > limit)
    if len(far) and not has_times:
        metres = nearest(places[far], np.vstack([centre, *(own.stops for own in territories)]))[1]
        metres = np.minimum(metres, others.metres_from(places[far], day.date))
        # Addresses together are another town, unless very far. Failed geocodes share a spot.
        apart = metres_between(places[far])
        has_neighbour = ((apart > 0) & (apart < limit / 2)).any(axis=1)
        doubtful = metres > np.where(has_neighbour, min(_FAR_SPREADS * limit, _OUT_OF_REACH_METRES), limit)
        for job, km in zip(far[doubtful], metres[doubtful] / 1000, strict=True):
            faults[job] = (
                f"is {km:,.0f} kilometres from the other stops; check its coordinates, or give --matrix"
            )
    faults[_look_swapped(places, centre)] = "has latitude and longitude swapped"
    return replace(day, jobs=replace(day.jobs, faults=faults))


def _middle(places: Floats) -> Floats:
    """The one nearest to their median in space, which holds across the date line too. Blank if all are."""
    if not len(points := to_metres(located := places[~np.isnan(places[:, 0])])):
        return np.full(2, nan)
    median = np.partition(points, len(points) // 2, axis=0)[len(points) // 2]
    return located[((points - median) ** 2).sum(axis=1).argmin()]


def _quantile(values: Floats, share: float) -> float:
    known = values[~np.isnan(values)]
    return float(np.quantile(known, share, method="lower")) if len(known) else 0.0


def _look_swapped(places: Floats, centre: Floats) -> Bools:
    """Far from where they should be, and near it with latitude and longitude exchanged."""
    apart = metres_apart(places, centre)
    exchanged = metres_apart(places[..., ::-1], centre)
    return (apart > _SWAPPED_METRES) & (exchanged < np.minimum(apart / 3, _SWAPPED_METRES))


def _swapped_days(days: Sequence[Day], territories: Sequence[Territory]) -> Bools:
    """Coordinates that are swapped and still in range show only beside the places that a model knows."""
    if not territories:
        return np.zeros(len(days), np.bool_)
    landmarks = np.vstack([own.stops[:: 1 + len(own.stops) // _LANDMARKS] for own in territories])
    places = np.array([_middle(day.jobs.coordinates) for day in days])
    _, as_given = nearest(places, landmarks)
    found, exchanged = nearest(places[:, ::-1], landmarks)
    return _look_swapped(places, landmarks[found]) & (exchanged < as_given)
