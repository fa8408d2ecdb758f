"""Demands and capacities, and which is held against which."""

import re
from collections.abc import Mapping

import numpy as np

from drivelike.arrays import Bools, Floats
from drivelike.errors import InputError
from drivelike.io.tables.headers import amount_in
from drivelike.io.tables.numbers import amounts
from drivelike.io.tables.table import Faults, Table

_TOTAL = re.compile(r"total|\bsum\b", re.IGNORECASE)


def read_amounts(table: Table, kind: str, faults: Faults | None = None) -> Floats:
    """A column for each of the table's measures of 'demand' or of 'capacity'; NaN where blank."""
    columns = [amounts(table, column, faults) for column in table.amounts(kind).values()]
    return np.array(columns).reshape(len(columns), len(table)).T


def capacity_headers(table: Table) -> dict[str, str]:
    return {measure: table.headers[column] for measure, column in table.amounts("capacity").items()}


def held_against(capacity: Mapping[str, float], headers: Mapping[str, str], stops: Table) -> dict[str, float]:
    """A vehicle's capacity, which came under these headers, in the measures of the stops' demands.

    Measures pair by name. One that does not say what it measures pairs with the one that is left over.
    """
    demands = {measure: stops.headers[column] for measure, column in stops.amounts("demand").items()}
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
            raise InputError(
                f"{stops.name} gives demand in {needed!r} and capacity in {given!r}; give both in one unit"
            )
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
