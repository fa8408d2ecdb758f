"""The vehicles at a planner's disposal. Until a day is put together, NaN stands for what was not given."""

import datetime
from dataclasses import dataclass, field, replace
from math import inf, isnan, nan

import numpy as np

from drivelike.domain.arrays import Floats
from drivelike.domain.errors import InputError
from drivelike.domain.fleet import Vehicle
from drivelike.domain.fleet_day import MAX_VEHICLES
from drivelike.domain.settings.tables import TableSettings
from drivelike.formats.fleet.cells import amounts, check_local, reject_totals
from drivelike.formats.tables.fleet_columns import VEHICLES
from drivelike.formats.tables.headers import measure_in
from drivelike.formats.tables.moments import Dates, dates, day_numbers, moments
from drivelike.formats.tables.reading import TableSource, read_table
from drivelike.formats.tables.spelling import DAY
from drivelike.formats.tables.table import Faults, Table


@dataclass(frozen=True)
class Roster:
    capacity: float = nan
    """Of a vehicle that has none of its own."""
    by_date: dict[datetime.date | None, dict[str, Vehicle]] = field(default_factory=dict)
    """A vehicle without a date is there every day."""
    measure: str = ""
    """Of the capacities, if their header names one."""

    def check_measure(self, stops: Table) -> None:
        ours, theirs = _measure(stops, "capacity") or self.measure, _measure(stops, "demand")
        if ours and theirs and ours != theirs:
            raise InputError(
                f"{stops.name} gives demand in {theirs!r}, and capacity is in {ours!r}; give both in one unit"
            )

    def on(self, date: datetime.date | None) -> tuple[Vehicle, ...]:
        vehicles = self.by_date.get(None, {}) | self.by_date.get(date, {})
        return tuple(vehicles[name] for name in sorted(vehicles, key=in_counting_order))

    def completed(self, given: Vehicle, date: datetime.date | None) -> Vehicle:
        """What a history row leaves blank comes from the roster."""
        listed = self.by_date.get(date, {}).get(given.name) or self.by_date.get(None, {}).get(given.name)
        if self.by_date and not listed and isnan(self.capacity) and isnan(given.capacity):
            raise InputError(
                f"vehicle {given.name!r} drove on {date}, but is not among the vehicles; "
                "add it, or give --capacity for those that are not listed"
            )
        spare = (listed.capacity, listed.start, listed.end) if listed else (self.capacity, nan, nan)
        own = given.capacity, given.start, given.end
        return Vehicle(given.name, *np.where(np.isnan(own), spare, own).tolist())


def _measure(table: Table, column: str) -> str:
    return measure_in(table.headers.get(column, ""))


def in_counting_order(name: str) -> tuple[int, str]:
    """Van 9 comes before Van 10."""
    return len(name), name


def unlimited_if_blank(vehicle: Vehicle) -> Vehicle:
    return replace(vehicle, capacity=inf) if isnan(vehicle.capacity) else vehicle


def read_roster(source: int | TableSource | None, capacity: float | None, settings: TableSettings) -> Roster:
    """From a number of like vehicles, or from a table of them."""
    if capacity is not None and not capacity > 0:
        raise InputError(f"the capacity must be above 0, not {capacity}")
    default = nan if capacity is None else float(capacity)
    if source is None:
        return Roster(default)
    if isinstance(source, int | np.integer):
        if not 1 <= source <= MAX_VEHICLES:
            raise InputError(f"the number of vehicles must be from 1 to {MAX_VEHICLES:,}, not {source:,}")
        return Roster(
            default, {None: {str(k + 1): Vehicle(str(k + 1), default, nan, nan) for k in range(source)}}
        )

    table = read_table(source, VEHICLES, settings, "the vehicles", holds_stops=False)
    roster = Roster(default, measure=_measure(table, "capacity"))
    table.log_unused()
    days, names = dates(table, "date"), table.text("vehicle")
    reject_totals(table, "vehicle", amounts(table, "capacity"))
    table.reject(names == "", "vehicle", "is blank; give each vehicle a name")
    rows = zip(names, days.tolist(), equipment(table, days).tolist(), strict=True)
    for position, (name, date, own) in enumerate(rows):
        if name in (listed := roster.by_date.setdefault(date, {})):
            raise table.error(position, "vehicle", "is in the table twice; remove or rename one")
        listed[name] = Roster(default).completed(Vehicle(name, *own), date)
    return roster


def equipment(table: Table, days: Dates, faults: Faults | None = None) -> Floats:
    """Each row's capacity, shift start and shift end."""
    capacities = amounts(table, "capacity", faults)
    shift = {column: moments(table, column, faults) for column in ("shift_start", "shift_end")}
    check_local(table, shift)
    starts, ends = (edge.since(day_numbers(days)) for edge in shift.values())
    ends = np.where(starts - ends >= DAY / 3, ends + DAY, ends)  # A night shift, of up to 16 hours.
    table.reject(capacities == 0, "capacity", "holds nothing; correct it or remove the vehicle", faults)
    problem = "is not after the shift's start; correct it, or write 07:00 on the next day as 31:00"
    table.reject(ends <= starts, "shift_end", problem, faults)
    return np.column_stack((capacities, starts, ends))
