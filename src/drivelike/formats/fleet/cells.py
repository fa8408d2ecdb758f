"""Amounts and times, as several of a fleet's tables hold them. Blank cells give NaN."""

import re
from collections.abc import Mapping

import numpy as np

from drivelike.domain.arrays import Bools, Floats
from drivelike.formats.tables.moments import Moments
from drivelike.formats.tables.numbers import numbers
from drivelike.formats.tables.table import Faults, Table

MAX_AMOUNT = 1e12
_TOTAL = re.compile(r"total|\bsum\b", re.IGNORECASE)


def amounts(table: Table, column: str, faults: Faults | None = None) -> Floats:
    values = numbers(table, column, faults)
    bad = (values < 0) | (values > MAX_AMOUNT)
    table.reject(bad, column, f"is not an amount from 0 to {MAX_AMOUNT:,.0f}; correct it", faults)
    return np.where(bad, np.nan, values)


def reject_totals(table: Table, column: str, values: Floats, located: Bools | bool = False) -> None:
    """A spreadsheet's row of sums would pass for one very large stop or vehicle."""
    is_sum = np.isclose(values, np.nansum(values) / 2) & (values > 0) & np.logical_not(located)
    labelled = np.zeros(len(table), dtype=bool)
    labelled[is_sum] = [name == "" or _TOTAL.search(name) is not None for name in table.text(column)[is_sum]]
    table.reject(labelled, column, "is on a row that adds up the others; remove the row")


def check_local(table: Table, times: Mapping[str, Moments]) -> None:
    """Windows and shifts come from different tables, so both must be on the local clock."""
    for column, moments in times.items():
        table.reject(moments.in_utc, column, "is in UTC; give the local time, or set tables.timezone")
