"""A dispatcher's vehicles and their loads. Until a day is put together, NaN means not given."""

import datetime
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from math import inf, isnan, nan
from typing import NamedTuple

import numpy as np

from drivelike.arrays import Bools, Floats
from drivelike.errors import InputError
from drivelike.io.tables.columns import VEHICLES, amount_in
from drivelike.io.tables.numbers import amounts
from drivelike.io.tables.reading import TableSource, missing_column, read_table
from drivelike.io.tables.table import Faults, Table
from drivelike.io.tables.times import as_date, day_numbers, first_given, read_times, shifts
from drivelike.problem.day import MAX_VEHICLES, Vehicle
from drivelike.problem.history import in_counting_order, name_key
from drivelike.settings import TableSettings

_TOTAL = re.compile(r"total|\bsum\b", re.IGNORECASE)


class Listed(NamedTuple):
    vehicle: Vehicle
    """Its capacity is by the measures of the table that gave it, and lacks those that were blank."""
    depot: str = ""


@dataclass(frozen=True)
class Roster:
    capacity: float | None = None
    """Of a vehicle that has none of its own."""
    by_date: dict[datetime.date | None, dict[str, Listed]] = field(default_factory=dict)
    """By `name_key`. A vehicle without a date is there every day."""
    headers: Mapping[str, str] = field(default_factory=dict)
    """Of the capacities, by measure."""
    at_every_depot: bool = False
    """Whether it is only a number of vehicles, which each depot has."""

    def on(self, date: datetime.date | None) -> list[Listed]:
        listed = self.by_date.get(None, {}) | self.by_date.get(date, {})
        return sorted(listed.values(), key=lambda own: in_counting_order(own.vehicle.name))

    def named(self, name: str, date: datetime.date | None) -> Vehicle | None:
        key = name_key(name)
        listed = self.by_date.get(date, {}).get(key) or self.by_date.get(None, {}).get(key)
        return listed.vehicle if listed else None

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
        numbered = {name: Listed(Vehicle(name, {}, nan)) for name in map(str, range(1, source + 1))}
        return Roster(capacity, {None: numbered}, at_every_depot=True)
    table = read_table(source, VEHICLES, settings, "the vehicles", holds_stops=False)
    table.log_unused()
    return Roster(capacity, _listed_by_date(table), table.amount_headers("capacity"))


def _listed_by_date(table: Table) -> dict[datetime.date | None, dict[str, Listed]]:
    name_column = "vehicle" if "vehicle" in table else "driver"
    if name_column not in table:
        raise missing_column(table.name, list(table.frame.columns), ["vehicle"])
    days, names, capacities = day_numbers(table, "date"), table.text(name_column), read_capacities(table)
    for own in capacities.T:
        reject_totals(table, name_column, own)
    table.reject(names == "", name_column, "is blank; give each vehicle a name")
    times = read_times(table)
    departures, hours = times["departure"].since(days).tolist(), shifts(table, times, days).tolist()
    drivers, depots = table.text("driver"), table.text("depot")
    by_date: dict[datetime.date | None, dict[str, Listed]] = {}
    for row, (name, leaves, (start, end)) in enumerate(zip(names, departures, hours, strict=True)):
        if name_key(name) in (listed := by_date.setdefault(as_date(days[row]), {})):
            raise table.error(row, name_column, "is in the table twice; remove or rename one")
        shift = first_given(leaves, start), first_given(end, inf)
        capacity = given_capacity(table.amounts("capacity"), capacities[row])
        vehicle = Vehicle(name, capacity, *shift, driver=drivers[row], may_leave_later=isnan(leaves))
        listed[name_key(name)] = Listed(vehicle, depots[row])
    return by_date


def given_capacity(measures: Iterable[str], amounts: Floats) -> dict[str, float]:
    return {measure: own for measure, own in zip(measures, amounts.tolist(), strict=True) if not isnan(own)}


def read_capacities(table: Table, faults: Faults | None = None) -> Floats:
    capacities, columns = read_amounts(table, "capacity", faults), list(table.amounts("capacity").values())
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
        loads, limits = [demands[own] for own in theirs], [headers.get(own, "capacity") for own in ours]
        raise InputError(
            f"{stops.name}: cannot tell whether to hold {' or '.join(map(repr, loads))} against "
            f"{' or '.join(map(repr, limits))}. Name them alike, as in 'weight' "
            "and 'capacity_weight', or say which counts with --column demand=HEADER"
        )
    for own, their in pairs.items():
        given, needed = _unit(headers.get(own, "")), _unit(demands[their])
        if given and needed and given != needed:
            units = f"demand in {needed!r} and capacity in {given!r}"
            raise InputError(f"{stops.name} gives {units}; give both in one unit")
    return {their: capacity[own] for own, their in pairs.items()}


def _unit(header: str) -> str:
    amount = amount_in(header) or amount_in("load " + header[header.find("(") :])
    return amount.unit if amount else ""


def reject_totals(table: Table, column: str, values: Floats, located: Bools | bool = False) -> None:
    """A spreadsheet's row of sums would pass for one very large stop or vehicle."""
    is_sum = np.isclose(values, np.nansum(values) / 2) & (values > 0) & np.logical_not(located)
    labelled = np.zeros(len(table), dtype=bool)
    labelled[is_sum] = [name == "" or _TOTAL.search(name) is not None for name in table.text(column)[is_sum]]
    table.reject(labelled, column, "is on a row that adds up the others; remove the row")
