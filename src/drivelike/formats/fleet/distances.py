"""A table of distances between stop ids, for when the crow's are not good enough."""

import numpy as np
import pandas as pd

from drivelike.domain.arrays import Bools, Floats, Matrix
from drivelike.domain.errors import InputError
from drivelike.domain.fleet_day import MAX_STOPS
from drivelike.domain.fleet_places import CrowFlies, Distances, DistanceTable, Places
from drivelike.domain.settings.tables import TableSettings
from drivelike.formats.fleet.cells import amounts
from drivelike.formats.tables.durations import durations
from drivelike.formats.tables.fleet_columns import DISTANCES
from drivelike.formats.tables.reading import TableSource, read_table

_LONGEST_KM = 20_000


def read_distances(source: TableSource | None, settings: TableSettings) -> Distances:
    """A pair that is given one way only is taken to be as far the other way."""
    if source is None:
        return CrowFlies()
    table = read_table(source, DISTANCES, settings, "the distances", holds_stops=False)
    table.log_unused()
    ends, ids = pd.factorize(np.concatenate((table.text("from"), table.text("to"))))
    if len(ids) > MAX_STOPS + 1:
        raise InputError(
            f"{table.name}: {len(ids):,} stops are over the limit of {MAX_STOPS:,}; use coordinates"
        )
    origins, targets = ends.reshape(2, -1)

    def square(values: Floats, column: str) -> Matrix:
        table.reject(
            np.isnan(values) & (origins != targets), column, "is blank; fill it in or remove the row"
        )
        matrix = np.full((len(ids) + 1,) * 2, np.nan)
        matrix[origins, targets] = values
        differs = (matrix[origins, targets] != values) & (origins != targets)
        table.reject(differs, column, "differs from a later row for the same pair; remove one")
        np.fill_diagonal(matrix[:-1, :-1], 0.0)
        return np.where(np.isnan(matrix), matrix.T, matrix)

    km = amounts(table, "km")
    table.reject(km > _LONGEST_KM, "km", "is too far for a road; give kilometres")
    seconds = square(durations(table, "travel_time"), "travel_time") if "travel_time" in table else None
    return DistanceTable({name: number for number, name in enumerate(ids)}, square(km, "km"), seconds)


def reachable(distances: Distances, places: Places, depot: Places) -> tuple[Bools, str]:
    """Which places are a known way from the depot, and what to say of the others."""
    by_table = isinstance(distances, DistanceTable)
    lack = "has no distance in the table of distances" if by_table else "has no usable coordinates"
    if np.isnan(distances.km(depot)).any():
        raise InputError(f"the depot {depot.ids[0]!r} {lack}; add what is missing")
    known = distances.nearest(places, depot)[1] if by_table else places.coordinates[:, 0]
    return np.isfinite(known), lack


def check_pairs(distances: Distances, places: Places) -> None:
    if isinstance(distances, DistanceTable) and len(gaps := np.argwhere(np.isnan(distances.km(places)))):
        origin, target = (places.ids[stop] for stop in gaps[0])
        raise InputError(f"the distances lack the way between {origin!r} and {target!r}; add a row for it")
