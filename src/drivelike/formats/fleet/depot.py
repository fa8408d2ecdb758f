"""Finding the depot among a table's rows."""

from dataclasses import dataclass

import numpy as np

from drivelike.domain.arrays import Bools, Floats
from drivelike.domain.errors import InputError
from drivelike.domain.fleet_places import SAME_PLACE_METRES, Places
from drivelike.domain.geography import metres_apart
from drivelike.domain.settings import Settings
from drivelike.formats.tables.depots import marked_as_depot
from drivelike.formats.tables.table import Faults, Table
from drivelike.formats.tables.visits import DEPOT_ID

_SLIPS = 0.15
"""The share of the depot's rows that may be elsewhere by mistake."""


@dataclass(frozen=True, eq=False)
class Depot:
    place: Places
    rows: Bools


def find_depot(
    table: Table,
    coordinates: Floats,
    settings: Settings,
    fallback: Places | None,
    faults: Faults | None = None,
) -> Depot:
    """Its rows are those with its id, or with an id or type that says so.

    The user's word on its place comes first, then the rows', then the fallback's.
    """
    ids, known_id = table.text("stop_id"), settings.fleet.depot_id or (fallback and fallback.ids[0])
    rows = (ids == known_id) | marked_as_depot(table, coordinates, fallback.coordinates if fallback else ())
    if not (rows.any() or fallback or settings.tables.depot):
        raise InputError(
            f"{table.name}: no row is the depot{f' {known_id!r}' if known_id else ''}; add a row whose stop "
            "is 'depot', name its id with --depot-id ID, or give its place with --depot LAT,LNG"
        )
    located = rows & ~np.isnan(coordinates[:, 0])
    place = np.median(coordinates[located], axis=0) if located.any() else np.full(2, np.nan)
    elsewhere = located & (metres_apart(coordinates, place) > SAME_PLACE_METRES) & (not settings.tables.depot)
    problem = "is a second depot; correct its place, or keep each depot's rows in a table of their own"
    table.reject(elsewhere, "stop_id", problem, faults if elsewhere.sum() <= _SLIPS * located.sum() else None)
    if fallback and not located.any():
        place = fallback.coordinates[0]
    name = min(filter(None, ids[rows]), default=known_id or DEPOT_ID)
    return Depot(Places((name,), np.array([settings.tables.depot or place])), rows)
