"""A table of stops to plan, as days."""

import datetime
from dataclasses import dataclass
from math import inf, isnan

import numpy as np

from drivelike.domain.arrays import Bools, Floats, Ints
from drivelike.domain.errors import InputError
from drivelike.domain.fleet import Vehicle
from drivelike.domain.fleet_day import FleetDay
from drivelike.domain.fleet_places import Distances, Places
from drivelike.domain.settings import Settings
from drivelike.formats.fleet.cells import amounts, reject_totals
from drivelike.formats.fleet.depot import find_depot
from drivelike.formats.fleet.rows import StopRows, stop_coordinates
from drivelike.formats.fleet.vehicles import Roster, unlimited_if_blank
from drivelike.formats.tables.fleet_columns import STOPS
from drivelike.formats.tables.moments import Dates, dates
from drivelike.formats.tables.reading import TableSource, read_table
from drivelike.formats.tables.strays import look_astray, look_swapped
from drivelike.formats.tables.table import Faults, Table


@dataclass(frozen=True, eq=False)
class ListedDay:
    day: FleetDay
    positions: Ints
    """Its rows in the table."""
    nodes: Ints
    """Each of those rows' stop; negative if it was set aside."""


@dataclass(frozen=True, eq=False)
class StopList:
    rows: StopRows
    days: list[ListedDay]
    notes: Faults
    """What was wrong with a row, or was assumed about it."""


def read_stops(
    source: TableSource,
    date: datetime.date | None,
    roster: Roster,
    known: Places,
    distances: Distances,
    settings: Settings,
) -> StopList:
    """`date` is for rows without one, and `known` holds the depot and the addresses of the history."""
    table = read_table(source, STOPS, settings.tables, "the stops")
    table.log_unused()
    roster.check_measure(table)
    notes: Faults = {}
    places = stop_coordinates(table, distances, notes)
    swapped = look_swapped(places, known.coordinates[0])
    table.reject(swapped, "lat", "is far from the history: latitude and longitude look swapped", notes)
    places[swapped] = np.nan
    depot = find_depot(table, places, settings, known.select(np.arange(1)))
    astray = look_astray(places, depot.place.coordinates[0]) & ~depot.rows
    table.reject(astray, "stop_id", "is hundreds of kilometres from the others; check its coordinates", notes)
    places[astray] = np.nan
    days = _dates(table, date or settings.tables.date, ~depot.rows)

    # A plan that guessed at a load could overload a vehicle, so a demand must be readable.
    reject_totals(table, "stop_id", demands := amounts(table, "demand"), located=~np.isnan(places[:, 0]))
    for position in np.flatnonzero(np.isnan(demands) & ~depot.rows & ("demand" in table)):
        notes[int(position)] = "has no demand; counted as 0"
    rows = StopRows(table, days, places, depot, distances, notes)

    listed = []
    for day in np.unique(days[~depot.rows]):
        positions = np.flatnonzero((days == day) | np.isnat(days))
        vehicles = _vehicles(table, roster, day.item(), rows.demands[positions])
        work, nodes = rows.day(positions, day.item(), vehicles)
        listed.append(ListedDay(work, positions, nodes))
    if not listed:
        raise InputError(f"{table.name} holds the depot and no stops")
    return StopList(rows, listed, notes)


def _dates(table: Table, given: datetime.date | None, is_stop: Bools) -> Dates:
    days = dates(table, "date")
    found = np.unique(days[~np.isnat(days)])
    if given is not None:
        table.reject(
            ~np.isnat(days) & (days != np.datetime64(given)), "date", f"is not {given}; leave out --date"
        )
        return np.full_like(days, given)
    if len(found) == 1:
        return np.full_like(days, found[0])
    table.reject(
        np.isnat(days) & is_stop & (len(found) > 1), "date", "is blank; say on which day the stop is due"
    )
    return days


def _vehicles(
    table: Table, roster: Roster, date: datetime.date | None, demands: Floats
) -> tuple[Vehicle, ...]:
    if not (vehicles := roster.on(date)):
        raise InputError(
            f"no vehicle is listed for {date or 'stops without a date'}; add some to the vehicles"
        )
    if "demand" not in table and any(vehicle.capacity < inf for vehicle in vehicles):
        raise InputError(
            f"the vehicles have capacities, but {table.name} has no column for demand; add one, "
            "or say which it is with the setting tables.columns.demand"
        )
    for vehicle in vehicles:
        if isnan(vehicle.capacity) and (demands > 0).any():
            raise InputError(
                f"{table.name} gives demands, but vehicle {vehicle.name} has no capacity; give one in the "
                "vehicles' table or with --capacity, which takes 'inf' for no limit"
            )
    return tuple(map(unlimited_if_blank, vehicles))
