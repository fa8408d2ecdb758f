"""From rows to visits: several rows at one stop, such as one for each parcel, are one visit."""

from dataclasses import dataclass, fields

import numpy as np
import pandas as pd

from drivelike.domain.arrays import Bools, Floats, Ints, positions
from drivelike.domain.geography import metres_apart, on_earth
from drivelike.formats.tables.spelling import DAY
from drivelike.formats.tables.table import Texts, as_series, factorized
from drivelike.formats.tables.windows import visit_numbers

SAME_PLACE_METRES = 200.0
_SAME_DOOR_METRES = 10.0
DEPOT_ID = "depot"
"""For a depot that has no id of its own."""


@dataclass(frozen=True, eq=False)
class Visits:
    """Sorted by route and then by stop id, so that the order of the rows counts for nothing."""

    route: Ints
    row: Ints
    """The position of its first row in the table."""
    stop: Texts
    zone: Texts
    place: Floats
    is_depot: Bools
    window: Floats
    service: Floats
    departure: Floats
    arrival: Floats
    sequence: Floats
    planned_sequence: Floats
    pin: Floats
    rating: Floats
    confidence: Floats

    def __getitem__(self, which: slice | Ints | Bools) -> "Visits":
        return Visits(*(getattr(self, field.name)[which] for field in fields(self)))


def merge_rows(rows: pd.DataFrame) -> tuple[Visits, Texts]:
    """The visits, and the id of the stop that each row is part of."""
    place = rows[["lat", "lng"]].to_numpy(copy=True)
    place[~on_earth(place)] = np.nan
    route, stop = rows["route"].to_numpy(), rows["stop"].to_numpy(copy=True)
    stop[(stop == "") & rows["is_depot"].to_numpy()] = DEPOT_ID
    stop[stop == ""] = [_at(*where) for where in place[stop == ""].tolist()]

    groups = _told_apart(rows, stop, place)

    def least(column: str) -> Floats:
        return groups.reduce(np.fmin, rows[column].to_numpy())

    def most(column: str) -> Floats:
        return groups.reduce(np.fmax, rows[column].to_numpy())

    zone_codes, zones = pd.factorize(rows["zone"].to_numpy(), sort=True)
    total_service = groups.reduce(np.add, rows["service"].fillna(0).to_numpy())
    visits = Visits(
        route=route[groups.first_rows],
        row=groups.first_rows,
        stop=stop[groups.first_rows],
        zone=zones[groups.reduce(np.maximum, zone_codes).astype(np.int64)],
        place=(groups.reduce(np.fmin, place) + groups.reduce(np.fmax, place)) / 2,
        is_depot=most("is_depot").astype(np.bool_),
        window=np.column_stack((most("window_start"), least("window_end"))),
        service=visit_service(least("service"), most("service"), total_service),
        departure=least("departure"),
        arrival=least("arrival"),
        sequence=least("sequence"),
        planned_sequence=least("planned_sequence"),
        pin=most("pin"),
        rating=most("rating"),
        confidence=most("confidence"),
    )
    return visits, stop


def _told_apart(rows: pd.DataFrame, stop: Texts, place: Floats) -> "_Groups":
    """Changes the ids in `stop` of rows that share one, and cannot be one visit."""
    route, is_depot, pin = (rows[column].to_numpy() for column in ("route", "is_depot", "pin"))
    groups = _Groups(route, stop)

    # One id at two addresses, such as a customer's two shops, or a customer that has the depot's id.
    spread = metres_apart(groups.reduce(np.fmin, place), groups.reduce(np.fmax, place))[groups.of_row]
    like_the_depot = groups.reduce(np.maximum, is_depot)[groups.of_row] > is_depot
    reach = np.where(like_the_depot, _SAME_DOOR_METRES, SAME_PLACE_METRES)
    if (namesakes := (spread > reach) & (route >= 0)).any():
        stop[namesakes] += [f" {_at(*where)}" for where in place[namesakes].tolist()]
        groups = _Groups(route, stop)

    # One address at two times: its windows do not overlap, or it is pinned to both ends.
    visit = visit_numbers(groups.of_row, rows[["window_start", "window_end"]].to_numpy())
    visit += (pin > groups.reduce(np.fmin, np.where(pin, pin, np.nan))[groups.of_row]) & (visit == 0)
    if (again := (visit > 0) & (route >= 0) & ~is_depot).any():
        stop[again] += [f" (visit {number + 1})" for number in visit[again].tolist()]
        groups = _Groups(route, stop)
    return groups


def visit_service(shortest: Floats, longest: Floats, total: Floats) -> Floats:
    """The same time on every row is the stop's. Times that differ are its parcels'."""
    return np.where(shortest < longest, total, longest)


def over_midnight(arrivals: Floats) -> Floats:
    """Times of day start after their longest pause, which for a night's route is not the one at midnight."""
    times = np.sort(arrivals[~np.isnan(arrivals)])
    if len(times) < 2 or times[-1] >= DAY or (pauses := np.diff(times)).max() <= DAY / 2:
        return arrivals
    return arrivals + DAY * (arrivals <= times[pauses.argmax()])


def _at(latitude: float, longitude: float) -> str:
    return "(nowhere)" if np.isnan(latitude) else f"({latitude:.5f}, {longitude:.5f})"


class _Groups:
    def __init__(self, route: Ints, stop: Texts) -> None:
        codes, names = factorized(as_series(stop))
        ranks = positions(np.array(sorted(range(len(names)), key=names.__getitem__)))
        keys = route * len(names) + ranks[codes]
        self._order = np.argsort(keys, kind="stable")
        starts = np.diff(keys[self._order], prepend=keys.min() - 1) != 0
        self._starts = np.flatnonzero(starts)
        self.first_rows = self._order[self._starts]
        self.of_row = np.empty(len(keys), dtype=np.int64)
        self.of_row[self._order] = starts.cumsum() - 1

    def reduce(self, how: np.ufunc, values: Floats | Ints) -> Floats:
        return how.reduceat(values[self._order], self._starts)
