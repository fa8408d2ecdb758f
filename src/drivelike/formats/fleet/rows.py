"""Rows of stops, and how some of them make up a day. The history and the stops to plan share this."""

import datetime
from collections import defaultdict
from math import inf

import numpy as np
import pandas as pd

from drivelike.domain.arrays import Floats, Ints
from drivelike.domain.costs import UNKNOWN
from drivelike.domain.errors import InputError
from drivelike.domain.fleet import Vehicle
from drivelike.domain.fleet_day import MAX_STOPS, MAX_VEHICLES, FleetDay, SetAside
from drivelike.domain.fleet_places import SAME_PLACE_METRES, Distances, DistanceTable, Places
from drivelike.domain.geography import metres_apart, on_earth
from drivelike.formats.fleet.cells import amounts, check_local
from drivelike.formats.fleet.depot import Depot
from drivelike.formats.fleet.distances import check_pairs, reachable
from drivelike.formats.fleet.shifts import Shifts
from drivelike.formats.tables.moments import Dates, Moments, day_numbers
from drivelike.formats.tables.numbers import coordinates
from drivelike.formats.tables.route_keys import ASK_FOR_DATES
from drivelike.formats.tables.route_rows import read_service
from drivelike.formats.tables.table import Faults, Table
from drivelike.formats.tables.visits import visit_service
from drivelike.formats.tables.windows import around_departure, source_of, visit_numbers, window_ends, windows


def stop_coordinates(table: Table, distances: Distances, faults: Faults) -> Floats:
    if not isinstance(distances, DistanceTable) and not ("lat" in table and "lng" in table):
        raise InputError(f"{table.name} lacks a column for lat or lng; add both, or give --distances")
    places = coordinates(table, faults)
    places[~on_earth(places)] = np.nan
    return places


def _check_days(table: Table, ends: dict[str, Moments], dates: Dates) -> None:
    """Where the stops have no date, their windows count by the clock alone."""
    for column, moments in ends.items():
        later = np.isnat(dates).all() & (moments.days > np.fmin.reduce(moments.days))
        problem = f"is on a later day than other windows; {ASK_FOR_DATES}"
        table.reject(later, source_of(table, column), problem)


class StopRows:
    """Blank cells are NaN, and so are those that cannot be read, which are noted in `faults`."""

    def __init__(
        self, table: Table, dates: Dates, places: Floats, depot: Depot, distances: Distances, faults: Faults
    ) -> None:
        self.table, self.coordinates, self.depot, self.distances = table, places, depot, distances
        self.ids = table.text("stop_id")
        self.ids[self.ids == ""] = [f"row {row}" for row in table.rows[self.ids == ""]]
        self.demands = amounts(table, "demand", faults)
        check_local(table, ends := window_ends(table, faults))
        _check_days(table, ends, dates)
        self._windows = windows(table, ends, day_numbers(dates), faults)
        # Routes are not known yet, so no sum over one can show the unit.
        self._service = read_service(table, np.arange(len(table)), faults)
        self._shifts = Shifts(table, self._windows, self._service)
        self._id_ranks = pd.factorize(self.ids, sort=True)[0]
        self._usable, self._why_not = reachable(distances, Places(tuple(self.ids), places), depot.place)
        # A few such stops are set aside. When most are like that, the table is at fault.
        table.reject(~self._usable & ~depot.rows, "stop_id", f"{self._why_not}; add what is missing", {})

    def day(
        self, positions: Ints, date: datetime.date | None, vehicles: tuple[Vehicle, ...]
    ) -> tuple[FleetDay, Ints]:
        """The day, and each of these rows' node in it: `UNKNOWN` if it was set aside."""
        at_depot = self.depot.rows[positions]
        is_stop = ~at_depot & self._usable[positions]
        rows, nodes = positions[is_stop], np.where(at_depot, 0, UNKNOWN)
        vehicles = self._shifts.completed(vehicles, self._windows[positions[at_depot]])
        starts = [vehicle.start for vehicle in vehicles]
        promised = around_departure(self._windows[rows], min(starts), max(starts))
        first, nodes[is_stop] = self._merge(rows, promised)
        if len(first) > MAX_STOPS or len(vehicles) > MAX_VEHICLES:
            raise InputError(
                f"{self.table.name}, {date or 'the day'}: {len(first):,} stops and {len(vehicles):,} "
                f"vehicles; the limits are {MAX_STOPS:,} and {MAX_VEHICLES:,}, so split the area"
            )
        depot = self.depot.place
        places = Places(
            (*depot.ids, *self.ids[first]), np.vstack((depot.coordinates, self.coordinates[first]))
        )
        check_pairs(self.distances, places)

        def by_node(combine: np.ufunc, values: Floats, blank: float) -> Floats:
            combined = np.full(len(places), blank)
            combine.at(combined, nodes[is_stop], np.nan_to_num(values, nan=blank))
            return combined

        opens, closes = (
            by_node(np.maximum, promised[:, 0], 0.0),
            by_node(np.minimum, promised[:, 1], inf),
        )
        longest, total = (by_node(combine, self._service[rows], 0.0) for combine in (np.maximum, np.add))
        service = visit_service(by_node(np.minimum, self._service[rows], inf), longest, total)
        day = FleetDay(
            date,
            places,
            by_node(np.add, self.demands[rows], 0.0),
            vehicles,
            self.distances,
            windows=None if np.isnan(promised).all() else np.column_stack((opens, closes)),
            service=service if service.any() else None,
            set_aside=self._set_aside(positions[nodes == UNKNOWN]),
        )
        return day, nodes

    def _merge(self, rows: Ints, promised: Floats) -> tuple[Ints, Ints]:
        """A row for each stop, and each row's node. Rows with one id and place merge, if windows allow.

        Stops are sorted by place, so that the rows' order, which is often the driven one, cannot sway a plan.
        """
        names, places = self._id_ranks[rows], self.coordinates[rows]
        order = np.lexsort((*places.T, names))
        moved = metres_apart(places[order], places[np.roll(order, 1)]) > SAME_PLACE_METRES
        addresses = (np.cumsum((np.diff(names[order], prepend=-1) != 0) | moved) - 1)[np.argsort(order)]
        visits = addresses * len(rows) + visit_numbers(addresses, promised)
        order = np.lexsort((*places.T, visits))
        starts = np.diff(visits[order], prepend=-1) != 0
        leaders = order[starts]
        by_place = np.lexsort((names[leaders], *places[leaders].T))
        nodes = np.empty(len(rows), dtype=np.int64)
        nodes[order] = 1 + np.argsort(by_place)[np.cumsum(starts) - 1]
        return rows[leaders[by_place]], nodes

    def _set_aside(self, rows: Ints) -> dict[str, SetAside]:
        demands: defaultdict[str, float] = defaultdict(float)
        for name, demand in zip(self.ids[rows], np.nan_to_num(self.demands[rows]).tolist(), strict=True):
            demands[name] += demand
        return {name: SetAside(demand, self._why_not) for name, demand in demands.items()}
