"""The vehicles at a dispatcher's disposal. Until a day is put together, NaN stands for what was not given."""

import datetime
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from math import inf, isnan, nan
from typing import NamedTuple

import numpy as np

from drivelike.arrays import Floats
from drivelike.errors import InputError
from drivelike.io.tables.columns import VEHICLES
from drivelike.io.tables.loads import capacity_headers, held_against, read_amounts, reject_totals
from drivelike.io.tables.reading import TableSource, missing_column, read_table
from drivelike.io.tables.table import Faults, Table
from drivelike.io.tables.times import Timestamps, check_one_clock, dates, day_numbers, timestamps
from drivelike.problem.day import DAY, MAX_VEHICLES, Vehicle
from drivelike.problem.history import in_counting_order, name_key
from drivelike.settings import TableSettings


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

    def capacity_for(self, vehicle: Vehicle | None, stops: Table) -> dict[str, float]:
        if vehicle and isinstance(vehicle.capacity, Mapping) and vehicle.capacity:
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
    name_column = "vehicle" if "vehicle" in table else "driver"
    if name_column not in table:
        raise missing_column(table.name, list(table.frame.columns), ["vehicle"])
    roster, days, names = (
        Roster(capacity, headers=capacity_headers(table)),
        dates(table, "date"),
        table.text(name_column),
    )
    capacities = read_capacities(table)
    for own in capacities.T:
        reject_totals(table, name_column, own)
    table.reject(names == "", name_column, "is blank; give each vehicle a name")
    times = {column: timestamps(table, column) for column in ("departure", "shift_start", "shift_end")}
    check_one_clock(table, times, alone=False)
    departures, shifts = (
        times["departure"].since(day_numbers(days)),
        read_shifts(table, times, day_numbers(days)),
    )
    drivers, depots = table.text("driver"), table.text("depot")
    for row, (name, date) in enumerate(zip(names, days.tolist(), strict=True)):
        if name_key(name) in (listed := roster.by_date.setdefault(date, {})):
            raise table.error(row, name_column, "is in the table twice; remove or rename one")
        leaves, (start, end) = float(departures[row]), shifts[row].tolist()
        vehicle = Vehicle(
            name,
            given_capacity(roster.headers, capacities[row]),
            start=start if isnan(leaves) else leaves,
            end=inf if isnan(end) else end,
            driver=drivers[row],
            may_leave_later=isnan(leaves),
        )
        listed[name_key(name)] = Listed(vehicle, depots[row])
    return roster


def given_capacity(measures: Iterable[str], amounts: Floats) -> dict[str, float]:
    return {measure: own for measure, own in zip(measures, amounts.tolist(), strict=True) if not isnan(own)}


def read_capacities(table: Table, faults: Faults | None = None) -> Floats:
    capacities, columns = read_amounts(table, "capacity", faults), list(table.amounts("capacity").values())
    if columns:
        empty = (capacities == 0).all(axis=1)
        table.reject(empty, columns[0], "holds nothing; correct it or remove the vehicle", faults)
        capacities[empty] = nan
    return capacities


def read_shifts(
    table: Table, times: Mapping[str, Timestamps], days: Floats, faults: Faults | None = None
) -> Floats:
    """One (start, end) row each."""
    starts, ends = times["shift_start"].since(days), times["shift_end"].since(days)
    leaves = np.where(np.isnan(starts), times["departure"].since(days), starts)
    ends = np.where(leaves - ends >= DAY / 3, ends + DAY, ends)  # A night shift, of up to 16 hours.
    problem = "is not after the shift's start; correct it, or write 07:00 on the next day as 31:00"
    table.reject(ends <= starts, "shift_end", problem, faults)
    return np.column_stack((starts, np.where(ends <= starts, nan, ends)))
