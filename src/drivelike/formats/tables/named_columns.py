"""Catching slips in the setting `tables.columns`, which would let another header stand in unseen."""

import logging
from collections.abc import Sequence
from difflib import get_close_matches

from drivelike.domain.errors import InputError
from drivelike.formats.tables import fleet_columns, route_columns
from drivelike.formats.tables.headers import Column, match, named_for, plain
from drivelike.formats.tables.table import Table

log = logging.getLogger(__name__)

_EVERY_COLUMN = (
    *route_columns.HISTORY_COLUMNS,
    route_columns.FROM,
    route_columns.TO,
    route_columns.TRAVEL_TIME,
    *fleet_columns.HISTORY,
    *fleet_columns.DISTANCES,
)


def check_named_columns(table: Table, columns: Sequence[Column]) -> None:
    """One setting serves all of a run's tables, so a table may well lack a header that it names."""
    named, unused = table.settings.columns, {plain(header): header for header in table.unused}
    for name in named:
        if not any(column.goes_by(name) for column in _EVERY_COLUMN):
            known = ", ".join(column.name for column in columns)
            raise InputError(f"--column (tables.columns) names {name!r}; the columns are {known}")
    for name, header in named_for(columns, named).items():
        if match(list(table.frame.columns), [Column(header)], {}):
            continue
        if alike := get_close_matches(plain(header), unused, cutoff=0.8):
            raise InputError(
                f"{table.name} has no header {header!r} for {name}; is {unused[alike[0]]!r} meant?"
            )
        if used := table.headers.get(name):
            log.warning("%s has no header %r, so %r is its %s.", table.name, header, used, name)
