"""A user's travel times or distances between stop ids: one row for each pair, or a square."""

import re
from collections.abc import Sequence
from dataclasses import replace
from math import nan

import numpy as np
import pandas as pd

from drivelike.arrays import UNKNOWN, Floats, Texts, find_sorted
from drivelike.errors import InputError
from drivelike.geography import metres_apart
from drivelike.io.tables.columns import MATRIX, plain
from drivelike.io.tables.numbers import SECONDS_IN, amounts, durations
from drivelike.io.tables.reading import TableSource, read_table
from drivelike.io.tables.table import Table, as_series
from drivelike.io.tables.timestamps import day_numbers
from drivelike.problem.day import Day
from drivelike.problem.history import name_key
from drivelike.settings import TableSettings
from drivelike.travel.matrix import PairTable
from drivelike.travel.pace import Pace

_SCOPES = {"depot": "depot", "date": "date", "id": "route_id"}
"""For each field of a route's key, the column that confines a row to it."""
_LONGEST_KM = 20_000
_OTHER_DISTANCES = ("metre", "meter", "mile", "distance")


def read_matrix(source: TableSource, days: Sequence[Day], settings: TableSettings) -> PairTable:
    """Read the travel times or distances between these days' stops.

    A pair that is given one way only holds for both. The days show the unit of times that name none.
    """
    table = _table_of_pairs(source, settings)
    scopes = {
        "depot": table.parsed("depot", name_key, object),
        "date": day_numbers(table, "date").astype("datetime64[D]").astype(object),
        "id": table.text("route_id"),
    }
    scope = tuple(part for part, column in _SCOPES.items() if column in table)
    ends = [*(np.tile(scopes[part], 2) for part in scope), _both_ends(table)]
    codes, names = pd.MultiIndex.from_arrays(ends).factorize()
    origins, targets = codes.reshape(2, -1)
    there, back = origins * len(names) + targets, targets * len(names) + origins
    matrix = PairTable(table.name, scope, {name: code for code, name in enumerate(names)}, there, None, None)
    places = _places(matrix, days)
    metres = metres_apart(places[origins], places[targets])

    def evident_unit(bare: Floats) -> str | None:
        estimates = Pace().seconds_for(metres)
        ratios = (estimates / np.where(bare > 0, bare, nan))[estimates > 0]
        ratio = np.median(ratios[ratios > 0]) if (ratios > 0).any() else nan
        return next((unit for unit, size in SECONDS_IN.items() if size / 2 < ratio < size * 6), None)

    seconds = durations(table, "travel_time", evident_unit=evident_unit)
    km = amounts(table, "km")
    apart = metres / 1000
    for column, values in (("travel_time", seconds), ("km", km)):
        legs = values[(origins != targets) & (values >= 0)]
        distant = values[(apart > 1) & (values >= 0)]
        if (len(legs) and not legs.any()) or np.count_nonzero(distant) < len(distant) / 2:
            raise InputError(
                f"{table.name}: most of {table.headers[column]!r} is 0; work the matrix out again"
            )
    if np.count_nonzero(km > np.fmin(_LONGEST_KM, 500 * apart.clip(min=1))) > np.count_nonzero(km > 0) / 2:
        table.reject(km == np.nanmax(km), "km", "is too far for a road; give kilometres")
    # A blank says that there is no way, but in a triangle it only leaves the pair to its mirror image.
    given = ~np.isnan(np.fmax(seconds, km)) & (origins != targets)
    is_triangle = not np.isin(back[given], there[given]).any()
    counted = np.append(given | (not is_triangle), given)
    pairs, first = np.unique(np.append(np.append(there, back)[counted], -1), return_index=True)

    def by_pair(column: str, by_row: Floats) -> Floats | None:
        if column not in table:
            return None
        values = np.append(np.tile(by_row, 2)[counted], nan)[first]
        differs = given & (abs(values[find_sorted(pairs, there)[0]] - by_row) > 0)
        advice = "remove one, or add columns for route_id and date if stop ids recur"
        table.reject(differs, column, f"differs from an earlier row for the same pair; {advice}")
        return values

    return replace(matrix, pairs=pairs, seconds=by_pair("travel_time", seconds), km=by_pair("km", km))


def _both_ends(table: Table) -> Texts:
    """The origins, then the targets. Where the two columns spell an id differently, the first holds."""
    origins, targets = (set(table.distinct(end)[1]) for end in ("from", "to"))
    spellings = {name_key(name): name for name in sorted(origins - targets)}
    respelled = {name: spellings.get(name_key(name), name) for name in targets - origins}
    return np.append(table.text("from"), table.parsed("to", lambda name: respelled.get(name, name), object))


def _table_of_pairs(source: TableSource, settings: TableSettings) -> Table:
    if isinstance(source, pd.DataFrame) and set(source.index) == set(source.columns):
        source = source.rename_axis(str(source.index.name or "stop_id"))
    table = read_table(source, MATRIX, settings, "the matrix", holds_stops=False)
    if "to" not in table:
        table = _unfolded(table)
    elif "travel_time" not in table and "km" not in table:
        advice = "call it 'seconds', 'minutes' or 'km'"
        raise InputError(f"{table.name} has no column for the time or distance; {advice}")
    for end in ("from", "to"):
        table.reject(table.text(end) == "", end, "is blank or missing; give the stop's id")
    table.log_unused()
    return table


def _places(matrix: PairTable, days: Sequence[Day]) -> Floats:
    """The coordinates of its nodes, as far as the days have them. A last row takes those that it lacks."""
    places, known = np.full((len(matrix.numbers) + 1, 2), nan), False
    for day in days:
        nodes = matrix.nodes(day.places.ids, day.key)
        places[nodes], known = day.places.coordinates, known or (nodes[1:] != UNKNOWN).any()
    if not known:
        raise InputError(
            f"{matrix.name} holds none of the stops. It needs the columns from, to and seconds, or else "
            "stop ids along the top and down the first column"
        )
    return places


def _unfolded(square: Table) -> Table:
    """A square as one row for each cell. Its corner may name the unit."""
    corner, *targets = map(str, square.frame.columns)
    column = "km" if re.search("km|kilomet", plain(corner)) else "travel_time"
    if column != "km" and any(word in plain(corner) for word in _OTHER_DISTANCES):
        raise InputError(f"{square.name} holds {corner!r}, and travel times or kilometres are needed")
    header = f"{column}, {corner}"
    cells = {
        "from": square.frame[corner].to_numpy(dtype=object).repeat(len(targets)),
        "to": np.tile(np.array(targets, dtype=object), len(square)),
        header: square.frame[targets].to_numpy(dtype=object).ravel(),
    }
    frame = pd.DataFrame({name: as_series(values) for name, values in cells.items()})
    headers = {"from": "from", "to": "to", column: header}
    return replace(square, frame=frame, rows=square.rows.repeat(len(targets)), headers=headers)
