"""Amounts and periods, as several of a fleet's tables hold them. Blank cells give NaN."""

import numpy as np

from drivelike.domain.arrays import Floats
from drivelike.formats.tables.moments import Dates, moments
from drivelike.formats.tables.numbers import numbers
from drivelike.formats.tables.spelling import DAY
from drivelike.formats.tables.table import Faults, Table

MAX_AMOUNT = 1e12


def amounts(table: Table, column: str, faults: Faults | None = None) -> Floats:
    values = numbers(table, column, faults)
    bad = (values < 0) | (values > MAX_AMOUNT)
    table.reject(bad, column, f"is not an amount from 0 to {MAX_AMOUNT:,.0f}; correct it", faults)
    return np.where(bad, np.nan, values)


def periods(table: Table, name: str, dates: Dates, faults: Faults | None = None) -> Floats:
    """`name`_start and `name`_end, in seconds after midnight. 22:00 to 06:00 ends the next day."""
    days, edges = (dates - np.datetime64(0, "D")) / np.timedelta64(1, "D"), []
    for column in (f"{name}_start", f"{name}_end"):
        read = moments(table, column, faults)
        table.reject(read.in_utc, column, "is in UTC; give the local time, or set tables.timezone")
        edges.append(read.since(days))
    starts, ends = edges
    return np.column_stack((starts, np.where(starts - ends >= DAY / 2, ends + DAY, ends)))
