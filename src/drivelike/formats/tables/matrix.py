"""A user's travel times between stop ids: one row for each pair, or a square."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from drivelike.domain.arrays import Floats, Ints, Matrix
from drivelike.domain.errors import InputError
from drivelike.domain.geography import metres_apart
from drivelike.domain.listed_route import ListedRoute
from drivelike.domain.pace import Pace
from drivelike.domain.settings.tables import TableSettings
from drivelike.formats.tables.durations import SECONDS_IN, durations
from drivelike.formats.tables.headers import plain
from drivelike.formats.tables.moments import dates
from drivelike.formats.tables.reading import TableSource, read_table
from drivelike.formats.tables.route_columns import DATE, DEPOT, FROM, ROUTE_ID, TO, TRAVEL_TIME
from drivelike.formats.tables.table import Table, as_series

log = logging.getLogger(__name__)

_COLUMNS = (FROM, TO, TRAVEL_TIME, replace(ROUTE_ID, required=False), DEPOT, DATE)
_DISTANCE_WORDS = ("km", "kilomet", "metre", "meter", "mile", "distance")


@dataclass(frozen=True, eq=False)
class Excerpt:
    """One route's part of the matrix. Call it for the travel times, which are NaN where none is given."""

    seconds: "pd.Series[float]"
    """By `origin * size + target`."""
    size: int
    nodes: Ints

    def __call__(self, _coordinates: Floats | None = None) -> Matrix:
        pairs = self.nodes[:, None] * self.size + self.nodes
        return self.seconds.reindex(pairs.ravel()).to_numpy(copy=True).reshape(pairs.shape)

    def __getstate__(self) -> dict[str, Any]:
        """A worker is sent this part alone."""
        size = len(self.nodes)
        return {"seconds": pd.Series(self().ravel()), "size": size, "nodes": np.arange(size)}


def read_matrix(source: TableSource, routes: Sequence[ListedRoute], settings: TableSettings) -> list[Excerpt]:
    """Columns for route, depot or date confine a row to those routes, for stop ids that recur."""
    if isinstance(source, pd.DataFrame) and set(source.index) == set(source.columns):
        source = source.rename_axis("stop_id")
    table = read_table(source, _COLUMNS, settings, "the matrix", holds_stops=False)
    if "to" not in table:
        table = _unfolded(table)
    elif "travel_time" not in table:
        raise InputError(f"{table.name} has no column for the travel time; call it 'seconds' or 'minutes'")
    for end in ("from", "to"):
        table.reject(table.text(end) == "", end, "is blank or missing; give the stop's id")
    table.log_unused()
    origins, targets, nodes = _numbered(table, routes)
    size = int(max(origins.max(), targets.max())) + 2
    places = np.full((size, 2), np.nan)
    for route, numbers in zip(routes, nodes, strict=True):
        places[numbers] = route.coordinates
    if all((numbers[1:] == size - 1).all() for numbers in nodes):
        raise InputError(
            f"{table.name} holds none of the stops. It needs the columns from, to and seconds, or else "
            "stop ids along the top and down the first column"
        )

    def evident_unit(bare: Floats) -> str | None:
        estimates = Pace().seconds_for(metres_apart(places[origins], places[targets]))
        ratios = (estimates / np.where(bare > 0, bare, np.nan))[estimates > 0]
        ratio = np.median(ratios[ratios > 0]) if (ratios > 0).any() else np.nan
        return next((unit for unit, size in SECONDS_IN.items() if size / 2 < ratio < size * 6), None)

    seconds = durations(table, "travel_time", evident_unit=evident_unit)
    by_pair = _by_pair(table, origins * size + targets, targets * size + origins, seconds)
    log.info("Travel times come from %s.", table.name)
    return [Excerpt(by_pair, size, numbers) for numbers in nodes]


def _unfolded(square: Table) -> Table:
    """A square as one row for each cell. Its corner may name the unit."""
    corner, *targets = map(str, square.frame.columns)
    if any(word in plain(corner) for word in _DISTANCE_WORDS):
        raise InputError(f"{square.name} holds {corner!r}, and travel times are needed")
    header = f"travel time, {corner}"
    cells = {
        "from": square.frame[corner].to_numpy(dtype=object).repeat(len(targets)),
        "to": np.tile(np.array(targets, dtype=object), len(square)),
        header: square.frame[targets].to_numpy(dtype=object).ravel(),
    }
    return replace(
        square,
        frame=pd.DataFrame({name: as_series(values) for name, values in cells.items()}),
        rows=square.rows.repeat(len(targets)),
        headers={"from": "from", "to": "to", "travel_time": header},
    )


def _numbered(table: Table, routes: Sequence[ListedRoute]) -> tuple[Ints, Ints, list[Ints]]:
    """A number for each row's two ends, and for each route's stops. Unknown stops share the last."""
    scopes = {
        "depot": table.text("depot"),
        "date": dates(table, "date").astype(object),
        "id": table.text("route_id"),
    }
    used = [
        field for field, column in zip(scopes, ("depot", "date", "route_id"), strict=True) if column in table
    ]
    ends = np.concatenate((table.text("from"), table.text("to")))
    codes, names = pd.MultiIndex.from_arrays(
        [*(np.tile(scopes[field], 2) for field in used), ends]
    ).factorize()
    number = {name: code for code, name in enumerate(names)}
    nodes = []
    for route in routes:
        scope = [getattr(route.key, field) for field in used]
        nodes.append(np.array([number.get((*scope, stop), len(names)) for stop in route.stops]))
    return codes[: len(table)], codes[len(table) :], nodes


def _by_pair(table: Table, pairs: Ints, backwards: Ints, seconds: Floats) -> "pd.Series[float]":
    """If no pair is given both ways, as in a triangle, each holds for both."""
    given = ~np.isnan(seconds) & (pairs != backwards)
    rows = pd.Series(seconds[given], pairs[given])
    known = rows[~rows.index.duplicated()]
    advice = "remove one, or add columns for route_id and date if stop ids recur"
    differs = given & (known.reindex(pairs).to_numpy() != seconds)
    table.reject(differs, "travel_time", f"differs from an earlier row for the same pair; {advice}")
    mirrored = pd.Series(known.to_numpy(), backwards[given][~rows.index.duplicated()])
    if mirrored.index.isin(known.index).any():
        return known
    log.info("%s gives each pair one way only, which is taken for both.", table.name)
    return pd.concat((known, mirrored))
