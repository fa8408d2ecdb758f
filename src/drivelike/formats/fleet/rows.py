"""Rows of stops, and how some of them make up a day. The history and the stops to plan share this."""

import datetime
import logging
from dataclasses import dataclass, replace
from functools import cached_property
from math import inf, isnan

import numpy as np
import pandas as pd

from drivelike.domain.arrays import Bools, Floats, Ints
from drivelike.domain.costs import UNKNOWN
from drivelike.domain.errors import InputError
from drivelike.domain.fleet import Vehicle
from drivelike.domain.fleet_day import MAX_STOPS, MAX_VEHICLES, FleetDay, SetAside
from drivelike.domain.fleet_places import SAME_PLACE_METRES, Distances, DistanceTable, Places
from drivelike.domain.geography import metres_apart, on_earth
from drivelike.formats.fleet.cells import amounts, periods
from drivelike.formats.fleet.depot import Depot
from drivelike.formats.tables.durations import durations
from drivelike.formats.tables.moments import Dates
from drivelike.formats.tables.numbers import coordinates
from drivelike.formats.tables.route_rows import default_departure
from drivelike.formats.tables.table import Faults, Table, Texts

log = logging.getLogger(__name__)

_USUAL_DEPARTURE = 8 * 3600.0


def stop_ids(table: Table) -> Texts:
    """A row without one is a stop of its own."""
    ids = table.text("stop_id")
    ids[ids == ""] = [f"row {row}" for row in table.rows[ids == ""]]
    return ids


def stop_coordinates(table: Table, distances: Distances, faults: Faults) -> Floats:
    if not isinstance(distances, DistanceTable) and not ("lat" in table and "lng" in table):
        raise InputError(
            f"{table.name} has no columns for lat and lng; add them, or give a table of --distances"
        )
    places = coordinates(table, faults)
    places[~on_earth(places)] = np.nan
    return places


@dataclass(frozen=True, eq=False)
class StopRows:
    table: Table
    distances: Distances
    depot: Depot
    ids: Texts
    coordinates: Floats
    demands: Floats
    windows: Floats
    service: Floats
    """NaN where blank."""

    @classmethod
    def read(
        cls, table: Table, dates: Dates, places: Floats, depot: Depot, distances: Distances, faults: Faults
    ) -> "StopRows":
        """A demand, window or service time that cannot be read is noted in `faults`."""
        work = amounts(table, "demand", faults), periods(table, "window", dates, faults)
        service = durations(table, "service_time", faults)
        rows = cls(table, distances, depot, stop_ids(table), places, *work, service)
        rows._check_depot()
        return rows

    def day(
        self, positions: Ints, date: datetime.date | None, vehicles: tuple[Vehicle, ...]
    ) -> tuple[FleetDay, Ints]:
        """The day, and each of these rows' node in it: `UNKNOWN` if it was set aside.

        Rows with the same id and place are one stop, with all their demand. Stops are sorted by place, so
        that the order of the rows, which is often the driven order, cannot sway a plan.
        """
        nodes = np.where(self.depot.rows[positions], 0, UNKNOWN)
        aside: dict[str, SetAside] = {}
        is_stop = (nodes != 0) & self._usable[positions]
        for position in positions[(nodes != 0) & ~is_stop].tolist():
            earlier = aside.get(self.ids[position], SetAside(0.0, self._why_unusable))
            aside[self.ids[position]] = replace(earlier, demand=earlier.demand + self._demands[position])
        rows = positions[is_stop]
        first, nodes[is_stop] = self._merge(rows)
        self._check_size(date, len(first), len(vehicles))

        def combined(combine: np.ufunc, values: Floats, blank: float) -> Floats:
            result = np.full(len(first) + 1, blank)
            combine.at(result, nodes[is_stop], np.where(np.isnan(values[rows]), blank, values[rows]))
            return result

        depot = self.depot.place
        places = Places(
            (*depot.ids, *self.ids[first]), np.vstack((depot.coordinates, self.coordinates[first]))
        )
        self._check_pairs(places)
        opens, closes = self.windows.T
        windows = np.column_stack((combined(np.maximum, opens, 0.0), combined(np.minimum, closes, inf)))
        service, has_windows = combined(np.maximum, self.service, 0.0), not np.isnan(self.windows[rows]).all()
        timing = windows if has_windows else None, service if service.any() else None
        demands, staffed = combined(np.add, self.demands, 0.0), self._with_shifts(vehicles, positions)
        return FleetDay(date, places, demands, staffed, self.distances, *timing, aside), nodes

    def _merge(self, rows: Ints) -> tuple[Ints, Ints]:
        """A row for each stop, by place, and each row's node."""
        names, places = self._id_ranks[rows], self.coordinates[rows]
        by_id = np.lexsort((*places.T, names))
        steps = metres_apart(places[by_id], places[np.roll(by_id, 1)])
        starts = (np.diff(names[by_id], prepend=-1) != 0) | (steps > SAME_PLACE_METRES)
        by_place = np.lexsort((names[by_id[starts]], *places[by_id[starts]].T))
        nodes = np.empty(len(rows), dtype=np.int64)
        nodes[by_id] = 1 + np.argsort(by_place)[np.cumsum(starts) - 1]
        return rows[by_id[starts][by_place]], nodes

    def _with_shifts(self, vehicles: tuple[Vehicle, ...], positions: Ints) -> tuple[Vehicle, ...]:
        """Fill in blank shifts, and keep all within the window on the depot's row."""
        hours = self.windows[positions[self.depot.rows[positions]]]
        opens, closes = np.fmax.reduce(hours[:, 0], initial=0), np.fmin.reduce(hours[:, 1], initial=inf)
        shifts = [(max(opens, v.start), min(closes, v.end)) for v in vehicles]  # NaN loses both comparisons.
        timed = self._timed or any(start > 0 or end < inf for start, end in shifts)
        return tuple(
            replace(v, start=self._departure if timed and isnan(v.start) and not opens else start, end=end)
            for v, (start, end) in zip(vehicles, shifts, strict=True)
        )

    @cached_property
    def _departure(self) -> float:
        if not isnan(given := default_departure(self.table)):
            return given
        earliest = np.fmin.reduce(self.windows[self.windows > 0], initial=inf)
        seconds = float(np.clip(earliest - 3600, 0, _USUAL_DEPARTURE))
        log.info(
            "Shifts without a start begin at %02d:%02d; --departure changes that.", *divmod(seconds // 60, 60)
        )
        return seconds

    @cached_property
    def _timed(self) -> bool:
        times = ~np.isnan(self.windows).all(axis=1) | (self.service > 0)
        return self.table.settings.departure is not None or bool(times.any())

    @cached_property
    def _id_ranks(self) -> Ints:
        return pd.factorize(self.ids, sort=True)[0]

    @cached_property
    def _demands(self) -> Floats:
        return np.nan_to_num(self.demands)

    @cached_property
    def _usable(self) -> Bools:
        if isinstance(self.distances, DistanceTable):
            every_row = Places(tuple(self.ids), self.coordinates)
            return np.isfinite(self.distances.nearest(every_row, self.depot.place)[1])
        return ~np.isnan(self.coordinates[:, 0])

    @property
    def _why_unusable(self) -> str:
        by_table = isinstance(self.distances, DistanceTable)
        return "has no distance to the depot" if by_table else "has no usable coordinates"

    def _check_depot(self) -> None:
        if np.isnan(self.distances.km(self.depot.place)).any():
            lack = (
                "is not in the distances"
                if isinstance(self.distances, DistanceTable)
                else "has no coordinates"
            )
            raise InputError(f"{self.table.name}: the depot {self.depot.place.ids[0]!r} {lack}; add it")

    def _check_size(self, date: datetime.date | None, stops: int, vehicles: int) -> None:
        if stops > MAX_STOPS or vehicles > MAX_VEHICLES:
            raise InputError(
                f"{self.table.name}, {date or 'the day'}: {stops:,} stops and {vehicles:,} vehicles are over "
                f"the limits of {MAX_STOPS:,} and {MAX_VEHICLES:,}; split the area"
            )

    def _check_pairs(self, places: Places) -> None:
        if isinstance(self.distances, DistanceTable):
            for origin, target in np.argwhere(np.isnan(self.distances.km(places)))[:1]:
                pair = f"{places.ids[origin]!r} and {places.ids[target]!r}"
                raise InputError(f"the distances lack the way between {pair}; add a row for it")
