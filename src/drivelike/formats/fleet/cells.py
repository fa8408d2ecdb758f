"""Amounts and times, as several of a fleet's tables hold them. Blank cells give NaN."""

from collections.abc import Mapping

import numpy as np

from drivelike.domain.arrays import Floats
from drivelike.formats.tables.moments import Dates, Moments
from drivelike.formats.tables.numbers import numbers
from drivelike.formats.tables.table import Faults, Table

MAX_AMOUNT = 1e12


def amounts(table: Table, column: str, faults: Faults | None = None) -> Floats:
    values = numbers(table, column, faults)
    bad = (values < 0) | (values > MAX_AMOUNT)
    table.reject(bad, column, f"is not an amount from 0 to {MAX_AMOUNT:,.0f}; correct it", faults)
    return np.where(bad, np.nan, values)


def day_numbers(dates: Dates) -> Floats:
    return (dates - np.datetime64(0, "D")) / np.timedelta64(1, "D")


def check_local(table: Table, times: Mapping[str, Moments]) -> None:
    """Windows and shifts come from different tables, so both must be on the local clock."""
    for column, moments in times.items():
        table.reject(moments.in_utc, column, "is in UTC; give the local time, or set tables.timezone")
