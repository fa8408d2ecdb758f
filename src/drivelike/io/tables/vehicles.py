"""A dispatcher's vehicles and their loads. Until a day is put together, NaN means not given."""

import datetime
import logging
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import pairwise
from math import inf, isnan, nan
from typing import Any, NamedTuple

import numpy as np

from drivelike.arrays import Floats
from drivelike.errors import InputError
from drivelike.io.tables.columns import VEHICLES, Column, load_unit_in
from drivelike.io.tables.headers import with_recognised
from drivelike.io.tables.names import names_in
from drivelike.io.tables.numbers import amounts
from drivelike.io.tables.reading import TableSource, missing_column, read_table
from drivelike.io.tables.stamps import as_date
from drivelike.io.tables.table import Faults, Table
from drivelike.io.tables.times import first_given, read_times, shifts
from drivelike.io.tables.timestamps import day_numbers
from drivelike.io.tables.totals import without_totals
from drivelike.io.tables.vehicle_rules import read_vehicle_rules, with_breaks_placed
from drivelike.problem.day import MAX_VEHICLES
from drivelike.problem.history import in_counting_order, name_key
from drivelike.problem.vehicles import Break, Vehicle
from drivelike.settings import TableSettings

log = logging.getLogger(__name__)


class Listed(NamedTuple):
    vehicle: Vehicle
    """Its capacity is by the measures of the table that gave it, and lacks those that were blank."""
    depot: str = ""


@dataclass(frozen=True)
class Roster:
    """The vehicles that the user gave, as a table or as a number."""

    capacity: float | None = None
    """Of a vehicle that has none of its own."""
    by_date: dict[datetime.date | None, dict[str, list[Listed]]] = field(default_factory=dict)
    """Each one's shifts, by `name_key`. A vehicle without a date is there every day."""
    headers: Mapping[str, str] = field(default_factory=dict)
    """Of the capacities, by measure."""
    at_every_depot: bool = False
    """Whether it is only a number of vehicles, which each depot has."""
    table: Table | None = None

    @property
    def load_columns(self) -> list[Column]:
        """A table of stops may have one for each measure of the capacities."""
        return [Column(f"demand.{measure}", (measure,)) for measure in self.headers if measure]

    def on(self, date: datetime.date | None) -> list[Listed]:
        listed = self.by_date.get(None, {}) | self.by_date.get(date, {})
        return [shift for name in sorted(listed, key=in_counting_order) for shift in listed[name]]

    def named(self, name: str, date: datetime.date | None) -> Vehicle | None:
        """The vehicle of this name, for a route that is its own. The pause in a split shift is a break."""
        if not self.by_date:
            return None
        key = name_key(name)
        listed = self.by_date.get(date, {}).get(key) or self.by_date.get(None, {}).get(key)
        if not listed:
            return None
        shifts = [own.vehicle for own in listed]
        pauses = [Break(late.start - early.end, (early.end, early.end)) for early, late in pairwise(shifts)]
        breaks = [*pauses, *(own for shift in shifts for own in with_breaks_placed(shift).breaks)]
        if not pauses:
            return shifts[0]
        limits: dict[str, Any] = {
            name: sum(getattr(own, name) for own in shifts) for name in ("max_stops", "max_hours", "max_km")
        }
        limits["max_hours"] += sum(pause.seconds for pause in pauses) / 3600
        skills = frozenset(shifts[0].skills).intersection(*(own.skills for own in shifts))
        return replace(shifts[0], end=shifts[-1].end, breaks=breaks, skills=skills, **limits)

    def capacity_for(self, vehicle: Vehicle, stops: Table) -> dict[str, float]:
        if isinstance(vehicle.capacity, Mapping) and vehicle.capacity:
            return held_against(vehicle.capacity, self.headers, stops)
        if self.capacity == inf:
            return dict.fromkeys(stops.amounts("demand"), inf)
        return {} if self.capacity is None else held_against({"": self.capacity}, {}, stops)


def read_roster(source: int | TableSource | None, capacity: float | None, settings: TableSettings) -> Roster:
    """From a number of like vehicles, or from a table of them."""
    if capacity is not None and not capacity > 0:
        raise InputError(f"the capacity must be above 0, not {capacity}")
    if source is None:
        return Roster(capacity)
    if isinstance(source, int | np.integer):
        if not 1 <= source <= MAX_VEHICLES:
            raise InputError(f"the number of vehicles must be from 1 to {MAX_VEHICLES:,}, not {source:,}")
        numbered = {name: [Listed(Vehicle(name, {}, nan))] for name in map(str, range(1, source + 1))}
        return Roster(capacity, {None: numbered}, at_every_depot=True)
    table = with_recognised(
        read_table(source, VEHICLES, settings, "the vehicles", holds_stops=False), VEHICLES
    )
    name_column = "vehicle" if "vehicle" in table else "driver"
    if name_column not in table:
        raise missing_column(table.name, list(table.frame.columns), ["vehicle"])
    table = without_totals(table, name_column)
    table.log_unused()
    return Roster(
        capacity, _listed_by_date(table, name_column), table.amount_headers("capacity"), table=table
    )


def _listed_by_date(table: Table, name_column: str) -> dict[datetime.date | None, dict[str, list[Listed]]]:
    days = day_numbers(table, "date")
    names = table.text(name_column)
    capacities = read_capacities(table)
    table.reject(names == "", name_column, "is blank; give each vehicle a name")
    times = read_times(table)
    departures = times["departure"].since(days).tolist()
    hours = shifts(table, times, days).tolist()
    rules = read_vehicle_rules(table, days)
    drivers, depots = names_in(table, "driver"), names_in(table, "depot")
    by_date: dict[datetime.date | None, dict[str, list[Listed]]] = {}
    for row, (name, leaves, (start, end)) in enumerate(zip(names, departures, hours, strict=True)):
        shift = first_given(leaves, start), first_given(end, inf)
        others = by_date.setdefault(as_date(days[row]), {}).setdefault(name_key(name), [])
        if not all(own.vehicle.end <= shift[0] or shift[1] <= own.vehicle.start for own in others):
            problem = "is in the table twice; remove or rename one, or give them shifts that do not overlap"
            raise table.error(row, name_column, problem)
        capacity = given_capacity(table.amounts("capacity"), capacities[row])
        vehicle = Vehicle(
            name, capacity, *shift, driver=drivers[row], may_leave_later=isnan(leaves), **rules[row]
        )
        others.append(
            Listed(replace(vehicle, name=others[0].vehicle.name) if others else vehicle, depots[row])
        )
        others.sort(key=lambda own: own.vehicle.start)
    return by_date


def given_capacity(measures: Iterable[str], amounts: Floats) -> dict[str, float]:
    return {measure: own for measure, own in zip(measures, amounts.tolist(), strict=True) if not isnan(own)}


def read_capacities(table: Table, faults: Faults | None = None) -> Floats:
    capacities = read_amounts(table, "capacity", faults)
    columns = list(table.amounts("capacity").values())
    if columns:
        empty = (capacities == 0).all(axis=1)
        table.reject(empty, columns[0], "holds nothing; correct it or remove the vehicle", faults)
        capacities[empty] = nan
    return capacities


def read_amounts(table: Table, kind: str, faults: Faults | None = None) -> Floats:
    """A column for each of the table's measures of 'demand' or of 'capacity'; NaN where blank."""
    columns = [amounts(table, column, faults) for column in table.amounts(kind).values()]
    return np.array(columns).reshape(len(columns), len(table)).T


def held_against(capacity: Mapping[str, float], headers: Mapping[str, str], stops: Table) -> dict[str, float]:
    """A vehicle's capacity, which came under these headers, in the measures of the stops' demands.

    Measures pair by name. One that does not say what it measures pairs with the one that is left over.
    """
    demands = stops.amount_headers("demand")
    pairs = {measure: measure for measure in capacity if measure in demands}
    ours, theirs = ([measure for measure in side if measure not in pairs] for side in (capacity, demands))
    if len(ours) == len(theirs) == 1 and "" in (*ours, *theirs):
        pairs[ours[0]] = theirs[0]
    elif ours and theirs and (not pairs or "" in (*ours, *theirs)):
        loads = [demands[own] for own in theirs]
        limits = [headers.get(own, "capacity") for own in ours]
        raise InputError(
            f"{stops.name}: cannot tell whether to hold {' or '.join(map(repr, loads))} against "
            f"{' or '.join(map(repr, limits))}. Name them alike, as in 'weight' "
            "and 'capacity_weight', or say which counts with --column demand=HEADER"
        )
    for own, their in pairs.items():
        given, needed = load_unit_in(headers.get(own, "")), load_unit_in(demands[their])
        if given and needed and given != needed:
            units = f"demand in {needed!r} and capacity in {given!r}"
            raise InputError(f"{stops.name} gives {units}; give both in one unit")
    return {their: capacity[own] for own, their in pairs.items()}


def log_unheld(stops: Table, roster: Roster, vehicles: Iterable[Vehicle]) -> None:
    """Names the loads that no capacity limits although others do, and the capacities that no load meets."""
    held = {measure for own in vehicles if isinstance(own.capacity, Mapping) for measure in own.capacity}
    demands = stops.amount_headers("demand")
    limits = {**roster.headers, **stops.amount_headers("capacity")}
    for measure in sorted(demands.keys() - held - {""}) if held else ():
        notice = "%s: no vehicle has a capacity for %r, so it is not limited; add a column 'capacity_%s'."
        log.warning(notice, stops.name, demands[measure], measure)
    for measure in sorted(limits.keys() - held - {""}) if held and len(limits) > len(held) else ():
        notice = "%s: no load is held against the vehicles' %r; add a column %r."
        log.warning(notice, stops.name, limits[measure], measure)
