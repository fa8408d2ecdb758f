"""A table of past visits, as driven days."""

import datetime
import logging
from collections import defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd

from drivelike.domain.arrays import Bools, Floats, Ints
from drivelike.domain.errors import InputError
from drivelike.domain.fleet import Vehicle, unchain
from drivelike.domain.fleet_day import DrivenDay
from drivelike.domain.fleet_places import SAME_PLACE_METRES, Distances, Places
from drivelike.domain.geography import metres_apart
from drivelike.domain.settings import Settings
from drivelike.formats.fleet.depot import find_depot
from drivelike.formats.fleet.rows import StopRows, stop_coordinates
from drivelike.formats.fleet.vehicles import Roster, equipment, in_counting_order, unlimited_if_blank
from drivelike.formats.tables.fleet_columns import HISTORY
from drivelike.formats.tables.moments import Dates, dates, day_numbers, moments
from drivelike.formats.tables.numbers import numbers
from drivelike.formats.tables.reading import TableSource, read_table
from drivelike.formats.tables.table import Faults, Table

log = logging.getLogger(__name__)

_FAULTS_SHOWN = 10


def read_history(
    source: TableSource, roster: Roster, distances: Distances, settings: Settings
) -> list[DrivenDay]:
    """Oldest first. A vehicle that passes the depot starts another route. A faulty row costs its route."""
    table = read_table(source, HISTORY, settings.tables, "the history")
    table.log_unused()
    roster.check_measure(table)
    faults: Faults = {}
    days, names = dates(table, "date", faults), table.text("vehicle")
    places = _filled_in(table, stop_coordinates(table, distances, faults))
    turns = _turns(table, days, faults)
    routes = _routes(table, days, turns)
    depot = find_depot(table, places, settings, _common_start(table, routes, days, places), faults)
    _check_visits(table, routes, days, turns, ~depot.rows, faults)
    rows, own = StopRows(table, days, places, depot, distances, faults), equipment(table, days, faults)

    by_date: dict[datetime.date, dict[Vehicle, Ints]] = defaultdict(dict)
    for route in routes:
        if faults.keys().isdisjoint(route.tolist()) and not depot.rows[route].all():
            date, given = (
                days[route[0]].item(),
                Vehicle(names[route[0]], *np.fmax.reduce(own[route]).tolist()),
            )
            by_date[date][unlimited_if_blank(roster.completed(given, date))] = route
    history = [driven for date in sorted(by_date) if (driven := _driven_day(rows, date, by_date[date]))]
    _report(table, faults, history)
    return history


def _turns(table: Table, days: Dates, faults: Faults) -> Floats:
    if "sequence" in table:
        return numbers(table, "sequence", faults)
    if "arrival" in table:
        return moments(table, "arrival", faults).since(day_numbers(days))
    raise InputError(f"{table.name} has no column for sequence or arrival; add one to give the visits' order")


def _routes(table: Table, days: Dates, turns: Floats) -> list[Ints]:
    """The positions of each date's and vehicle's rows, in driven order."""
    keys = np.stack((table.distinct("vehicle")[0], days.astype(np.int64)))
    order = np.lexsort((turns, *keys))
    return np.split(order, np.flatnonzero(np.diff(keys[:, order]).any(axis=0)) + 1)


def _check_visits(
    table: Table, routes: list[Ints], days: Dates, turns: Floats, is_stop: Bools, faults: Faults
) -> None:
    order = "sequence" if "sequence" in table else "arrival"
    blanks = {"date": np.isnat(days), "vehicle": table.text("vehicle") == "", order: np.isnan(turns)}
    for column, blank in blanks.items():
        table.reject(blank & is_stop, column, "is blank; fill it in on every row", faults)
    if order == "sequence":
        ids, tied = table.distinct("stop_id")[0], np.zeros(len(table), dtype=bool)
        for stops in (route[is_stop[route]] for route in routes):
            tied[stops[1:]] = (np.diff(turns[stops]) == 0) & (np.diff(ids[stops]) != 0)
        table.reject(tied, order, "is given to two stops of one vehicle and day; renumber them", faults)


def _filled_in(table: Table, places: Floats) -> Floats:
    """A blank place is where the same id is on other rows, if those agree."""
    if not np.isnan(places).any():
        return places
    by_id = pd.DataFrame(places).groupby(table.distinct("stop_id")[0])
    low, high = by_id.transform("min").to_numpy(), by_id.transform("max").to_numpy()
    return np.where(np.isnan(places) & (metres_apart(low, high) <= SAME_PLACE_METRES)[:, None], low, places)


def _common_start(table: Table, routes: list[Ints], days: Dates, places: Floats) -> Places | None:
    """A stop at which all routes start, several on a day, is the depot."""
    starts = np.array([route[0] for route in routes])
    ids, apart = set(table.text("stop_id")[starts]), metres_apart(places[starts], places[starts[0]])
    if len(ids) > 1 or (apart > SAME_PLACE_METRES).any() or len(np.unique(days[starts])) == len(starts):
        return None
    return Places((ids.pop(),), places[starts[:1]])


def _driven_day(rows: StopRows, date: datetime.date, routes: dict[Vehicle, Ints]) -> DrivenDay | None:
    vehicles = tuple(sorted(routes, key=lambda vehicle: in_counting_order(vehicle.name)))
    positions = [routes[vehicle] for vehicle in vehicles]
    day, nodes = rows.day(np.concatenate(positions), date, vehicles)
    trips = []
    for vehicle, own in zip(
        day.vehicles, np.split(nodes, np.cumsum(list(map(len, positions)))[:-1]), strict=True
    ):
        visits = own[own >= 0]
        chain = np.concatenate(([0], visits[np.diff(visits, prepend=0) != 0], [0]))
        trips += [(vehicle, trip) for trip in unchain(chain) if len(trip)]
    if not trips:
        return None
    drivers, routing = zip(*trips, strict=True)
    return DrivenDay(replace(day, vehicles=drivers), routing)


def _report(table: Table, faults: Faults, history: list[DrivenDay]) -> None:
    described = [faults[position] for position in sorted(faults)]
    if not history:
        raise InputError("; ".join([f"{table.name} holds no usable route", *described[:1]]))
    for fault in described[:_FAULTS_SHOWN]:
        log.warning("Skipped a route: %s, %s.", table.name, fault)
    if len(described) > _FAULTS_SHOWN:
        log.warning("Skipped the routes of %d more such rows.", len(described) - _FAULTS_SHOWN)
    days = [driven.day for driven in history]
    if aside := [f"{name} on {day} {stop.reason}" for day in days for name, stop in day.set_aside.items()]:
        log.warning("Left out %d visits. The first: %s.", len(aside), aside[0])
