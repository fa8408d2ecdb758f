"""Tables of routes, with one row for each stop."""

import datetime
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from drivelike.domain.arrays import Floats, Ints
from drivelike.domain.errors import InputError
from drivelike.domain.geography import metres_apart
from drivelike.domain.listed_route import ListedRoute
from drivelike.domain.route import NO_DEPOT, RouteKey, check_size
from drivelike.domain.settings.tables import TableSettings
from drivelike.formats.tables.depots import Depots, depot_rows
from drivelike.formats.tables.headers import Column
from drivelike.formats.tables.reading import TableSource, read_table
from drivelike.formats.tables.route_rows import FIRST, LAST, default_departure, read_rows
from drivelike.formats.tables.spelling import EPOCH
from drivelike.formats.tables.strays import OUT_OF_REACH_METRES, are_close_together, look_astray, look_swapped
from drivelike.formats.tables.table import Faults, Table, Texts
from drivelike.formats.tables.visits import SAME_PLACE_METRES, Visits, merge_rows, over_midnight
from drivelike.formats.tables.windows import around_departure

log = logging.getLogger(__name__)

_FAULTS_SHOWN = 10
_ASTRAY = "is hundreds of kilometres from the other stops; check its coordinates"
_SWAPPED = "has latitude and longitude swapped"


@dataclass(frozen=True, eq=False)
class RouteTable:
    table: Table
    routes: list[ListedRoute]
    """By date, depot and id."""
    visits: list[Visits]
    """For each route, those of its `stops` that are not the depot."""
    route_of_row: Ints
    """-1 for a row that belongs to no route."""
    stop_of_row: Texts
    faults: Faults

    def log_faults(self) -> None:
        for _, fault in sorted(self.faults.items())[:_FAULTS_SHOWN]:
            log.warning("%s, %s.", self.table.name, fault)
        if len(self.faults) > _FAULTS_SHOWN:
            log.warning("%s: %d rows in all have such a fault.", self.table.name, len(self.faults))

    def windows_without_departure(self) -> list[int]:
        """The routes whose windows cannot be used."""
        pairs = enumerate(zip(self.routes, self.visits, strict=True))
        return [
            k for k, (route, own) in pairs if np.isnan(route.departure) and not np.isnan(own.window).all()
        ]


def read_routes(source: TableSource, columns: Sequence[Column], settings: TableSettings) -> RouteTable:
    table, faults = read_table(source, columns, settings), Faults()
    table.log_unused()
    rows = read_rows(table, faults)
    # A depot row without a route is there for all of them.
    for row in rows.index[rows["is_depot"] & (rows["route"] < 0)]:
        faults.pop(row, None)
    visits, stop_of_row = merge_rows(rows)
    ids, names, days = (rows[column].to_numpy()[visits.row] for column in ("id", "depot", "day"))
    depots, departure = Depots(table, visits, names), default_departure(table)

    routes: list[ListedRoute] = []
    drop_offs, renamed = [], dict[tuple[int, str], str]()
    numbers, starts = np.unique(visits.route, return_index=True)
    for start, end in pairwise([*starts[numbers >= 0].tolist(), len(ids)]):
        date = None if np.isnan(days[start]) else EPOCH + datetime.timedelta(days[start])
        key = RouteKey(names[start], date, ids[start])
        check_size(key, end - start)
        route, served, aliases = _route(key, depots.visits[start:end], depots, departure)
        renamed |= {(len(routes), alias): route.stops[0] for alias in aliases}
        routes.append(route)
        drop_offs.append(served)
    if not routes:
        raise InputError(f"{table.name} holds no route: {next(iter(faults.values()), 'only depots')}")
    routes = _without_misplaced_depots(table, routes)
    route_of_row = np.searchsorted(numbers[numbers >= 0], rows["route"].to_numpy(), "right") - 1
    for row in np.flatnonzero(rows["is_depot"]).tolist():
        stop_of_row[row] = renamed.get((route_of_row[row], stop_of_row[row]), stop_of_row[row])
    return RouteTable(table, routes, drop_offs, route_of_row, stop_of_row, faults)


def _route(
    key: RouteKey, visits: Visits, depots: Depots, departure: float
) -> tuple[ListedRoute, Visits, list[str]]:
    """Also gives the other ids that its depot goes by, such as on a row for the return."""
    own, (depot, place) = depot_rows(visits), depots.named(key.depot)
    aliases, set_aside, faults = [], {}, []
    if len(own):
        depot, place = (
            visits.stop[own[0]],
            place if np.isnan(visits.place[own[0], 0]) else visits.place[own[0]],
        )
    for other in own[1:].tolist():
        if metres_apart(visits.place[other], place) > SAME_PLACE_METRES:
            set_aside[visits.stop[other]] = "is a second depot; to end there, make it a stop and pin it last"
        else:
            aliases.append(visits.stop[other])
    served = visits[~visits.is_depot]
    if depot == NO_DEPOT:
        faults.append("it has no depot")
    while depot in served.stop.tolist():
        depot += " (depot)"

    if not are_close_together(served.place):
        centre = np.nanmedian(np.vstack((place, served.place)), axis=0)
        swapped, astray = look_swapped(served.place, centre), look_astray(served.place, centre)
        set_aside |= dict.fromkeys(served.stop[astray], _ASTRAY)
        set_aside |= dict.fromkeys(served.stop[swapped], _SWAPPED)
        served = served[~(swapped | astray)]

    departure = _departure(visits, own, departure)
    pins = {end: served.stop[served.pin == pin].tolist() for end, pin in (("first", FIRST), ("last", LAST))}
    faults += [f"{len(stops)} stops are pinned {end}, so none is" for end, stops in pins.items() if stops[1:]]
    first, last = (stops[0] if len(stops) == 1 else None for stops in pins.values())
    route = ListedRoute(
        key,
        stops=(depot, *served.stop.tolist()),
        coordinates=np.vstack((place, served.place)),
        zones=(None, *(zone or None for zone in served.zone.tolist())),
        windows=_windows(served.window, departure),
        service=np.append(0.0, served.service),
        departure=departure,
        first=first,
        last=last,
        set_aside=set_aside,
        faults=tuple(faults),
    )
    return route, served, aliases


def _departure(visits: Visits, depots: Ints, default: float) -> float:
    """The depot row's, or the one that all rows share: where they differ, they are the stops' own."""
    given = np.unique(visits.departure[~np.isnan(visits.departure)])
    start = depots[:1]
    # A depot's only row, or its only time, may be the one for the return.
    turns = np.column_stack((visits.sequence, over_midnight(visits.arrival)))
    outward = start[~(turns[start] > np.fmin.reduce(turns)).any(axis=1)]
    options = [*visits.departure[start], *given[: len(given) == 1], *visits.arrival[outward], default]
    return next((float(time) for time in (*options, *visits.window[start, 0]) if not np.isnan(time)), np.nan)


def _windows(by_clock: Floats, departure: float) -> Floats:
    windows = np.vstack(([np.nan, np.nan], around_departure(by_clock, departure, departure) - departure))
    return np.where(np.isnan(windows), [-np.inf, np.inf], windows)


def _without_misplaced_depots(table: Table, routes: list[ListedRoute]) -> list[ListedRoute]:
    """A few such routes are planned as if their depot had no coordinates. More are the table's fault."""

    def is_misplaced(places: Floats) -> bool:
        if are_close_together(places):
            return False
        out_of_reach = metres_apart(places[1:], places[0]) > OUT_OF_REACH_METRES
        return (out_of_reach | look_swapped(places[1:], places[0])).mean() > 0.5

    problem = (
        "the depot is far from the stops: latitude and longitude look swapped or mistyped, for it or for them"
    )
    misplaced = [number for number, route in enumerate(routes) if is_misplaced(route.coordinates)]
    if len(misplaced) > len(routes) / 2:
        raise InputError(f"{table.name}, route {routes[misplaced[0]].key}: {problem}")
    for number in misplaced:
        routes[number].coordinates[0] = np.nan
        routes[number] = routes[number].with_fault(problem)
    return routes
