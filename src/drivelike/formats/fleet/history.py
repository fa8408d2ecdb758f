"""A table of past visits, as driven days."""

import datetime
import logging
from dataclasses import replace
from math import inf, isnan

import numpy as np
import pandas as pd

from drivelike.domain.arrays import Bools, Floats, Ints
from drivelike.domain.errors import InputError
from drivelike.domain.fleet import Vehicle, unchain
from drivelike.domain.fleet_day import DrivenDay
from drivelike.domain.fleet_places import Distances, Places
from drivelike.domain.settings import Settings
from drivelike.formats.fleet.columns import HISTORY
from drivelike.formats.fleet.depot import find_depot
from drivelike.formats.fleet.rows import StopRows, stop_coordinates
from drivelike.formats.fleet.vehicles import Roster, equipment, in_counting_order
from drivelike.formats.tables.moments import Dates, dates, moments
from drivelike.formats.tables.numbers import numbers
from drivelike.formats.tables.reading import TableSource, read_table
from drivelike.formats.tables.table import Faults, Table, Texts

log = logging.getLogger(__name__)

_FAULTS_SHOWN = 10


def read_history(
    source: TableSource, roster: Roster, distances: Distances, settings: Settings
) -> list[DrivenDay]:
    """Oldest first. A vehicle that passes the depot starts another route. Blank capacities are infinite."""
    table = read_table(source, HISTORY, settings.tables, "the history")
    table.log_unused()
    faults: Faults = {}
    days, names = dates(table, "date", faults), table.text("vehicle")
    places = _filled_in(table, stop_coordinates(table, distances, faults))
    turns = _turns(table, days, faults)
    routes = _routes(days, names, turns)
    depot = find_depot(table, places, settings, _common_start(table, routes, places))

    table.reject(np.isnat(days) & ~depot.rows, "date", "is blank; give each row its date", faults)
    table.reject((names == "") & ~depot.rows, "vehicle", "is blank; give each row its vehicle", faults)
    order = "sequence" if "sequence" in table else "arrival"
    table.reject(np.isnan(turns) & ~depot.rows, order, "is blank; give each visit its turn", faults)
    if order == "sequence":
        table.reject(
            _repeated(routes, turns, depot.rows), order, "comes twice on its route; renumber it", faults
        )
    rows, specifications = (
        StopRows.read(table, days, places, depot, distances, faults),
        equipment(table, days),
    )

    by_date: dict[datetime.date, list[tuple[Vehicle, Ints]]] = {}
    sound = _without(faults, len(table))
    for route in routes:
        if sound[route].all() and not depot.rows[route].all():
            date, given = days[route[0]].item(), np.fmax.reduce(specifications[route]).tolist()
            vehicle = roster.completed(Vehicle(names[route[0]], *given), date)
            by_date.setdefault(date, []).append((vehicle, route))
    history = [driven for date in sorted(by_date) if (driven := _driven_day(rows, date, by_date[date]))]
    _report(table, faults, history)
    return history


def _turns(table: Table, days: Dates, faults: Faults) -> Floats:
    if "sequence" in table:
        return numbers(table, "sequence", faults)
    if "arrival" in table:
        return moments(table, "arrival", faults).since(days.astype(np.int64).astype(float))
    raise InputError(
        f"{table.name} has no column for sequence or arrival; add one, to say in which order it went"
    )


def _routes(days: Dates, names: Texts, turns: Floats) -> list[Ints]:
    """The positions of each date's and vehicle's rows, in driven order."""
    date_codes, vehicle_codes = days.astype(np.int64), pd.factorize(names)[0]
    order = np.lexsort((turns, vehicle_codes, date_codes))
    changes = (np.diff(date_codes[order]) != 0) | (np.diff(vehicle_codes[order]) != 0)
    return np.split(order, np.flatnonzero(changes) + 1)


def _repeated(routes: list[Ints], turns: Floats, at_depot: Bools) -> Bools:
    repeated = np.zeros(len(turns), dtype=bool)
    for stops in (route[~at_depot[route]] for route in routes):
        repeated[stops[1:]] = np.diff(turns[stops]) == 0
    return repeated


def _without(faults: Faults, length: int) -> Bools:
    return ~np.isin(np.arange(length), list(faults))


def _filled_in(table: Table, places: Floats) -> Floats:
    """A blank place is where the same id is on other rows, if those agree."""
    if not np.isnan(places).any():
        return places
    by_id = pd.DataFrame(places).groupby(table.text("stop_id"))
    low, high = by_id.transform("min").to_numpy(), by_id.transform("max").to_numpy()
    return np.where(np.isnan(places) & (high - low < 1e-3).all(axis=1, keepdims=True), low, places)


def _common_start(table: Table, routes: list[Ints], places: Floats) -> Places | None:
    """A stop at which all routes start, several on a day, is the depot."""
    ids, starts = table.text("stop_id"), np.array([route[0] for route in routes])
    several_a_day = len(starts) > len(set(table.text("date")[starts]))
    if (
        several_a_day
        and len(set(ids[starts])) == 1
        and np.ptp(np.nan_to_num(places[starts]), axis=0).max() < 1e-3
    ):
        return Places((ids[starts[0]],), places[starts[:1]])
    return None


def _driven_day(rows: StopRows, date: datetime.date, routes: list[tuple[Vehicle, Ints]]) -> DrivenDay | None:
    routes = sorted(routes, key=lambda pair: in_counting_order(pair[0].name))
    vehicles = tuple(replace(v, capacity=inf) if isnan(v.capacity) else v for v, _ in routes)
    day, nodes = rows.day(np.concatenate([route for _, route in routes]), date, vehicles)
    trips = []
    for vehicle, visits in zip(
        day.vehicles, np.split(nodes, np.cumsum([len(r) for _, r in routes])), strict=False
    ):
        visits = visits[visits >= 0]
        chain = np.concatenate(([0], visits[np.diff(visits, prepend=0) != 0], [0]))
        trips += [(vehicle, trip) for trip in unchain(chain) if len(trip)]
    if not trips:
        return None
    return DrivenDay(replace(day, vehicles=tuple(v for v, _ in trips)), tuple(trip for _, trip in trips))


def _report(table: Table, faults: Faults, history: list[DrivenDay]) -> None:
    described = [faults[position] for position in sorted(faults)]
    if not history:
        raise InputError(
            f"{table.name} holds no usable route" + "".join(f"; {fault}" for fault in described[:1])
        )
    for fault in described[:_FAULTS_SHOWN]:
        log.warning("Skipped the route of %s, %s", table.name, fault)
    if len(described) > _FAULTS_SHOWN:
        log.warning("Skipped the routes of %d more such rows.", len(described) - _FAULTS_SHOWN)
    if aside := [(driven.day, name) for driven in history for name in driven.day.set_aside]:
        day, name = aside[0]
        log.warning(
            "Left out %d visits, such as to %s on %s, which %s.",
            len(aside),
            name,
            day,
            day.set_aside[name].reason,
        )
