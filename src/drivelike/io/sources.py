"""Opening whatever the user gives as data: an rc-cli data folder, a table's file, or a DataFrame.

Tables need pandas, which is slow to import, so their readers are imported when there is one.
"""

import logging
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from drivelike.io.challenge.layout import DataFolder
from drivelike.io.challenge.routes import read_past_routes
from drivelike.problem.day import Day, Travel
from drivelike.problem.history import History, Territory
from drivelike.settings import Settings

if TYPE_CHECKING:
    from pandas import DataFrame

log = logging.getLogger(__name__)

type Data = str | PathLike[str] | DataFrame
"""An rc-cli data folder, a table's file, or a table."""


def as_folder(data: object) -> DataFolder | None:
    return DataFolder(Path(data)) if isinstance(data, str | PathLike) and Path(data).is_dir() else None


def open_history(
    data: Data,
    settings: Settings,
    matrix: Data | None = None,
    vehicles: Data | None = None,
    capacity: float | None = None,
    territories: Sequence[Territory] = (),
) -> History:
    """Driven routes. `territories` are those of the model that they are for."""
    if folder := as_folder(data):
        return History(read_past_routes(folder))
    from drivelike.io.tables.days import Reading
    from drivelike.io.tables.history import read_history
    from drivelike.io.tables.vehicles import read_roster

    roster = read_roster(vehicles, capacity, settings.tables)
    routes = read_history(data, Reading(settings, territories, roster, has_matrix(settings, matrix)))
    return History(routes, announced(open_travel(settings, [past.day for past in routes], matrix)))


def has_matrix(settings: Settings, matrix: Data | None) -> bool:
    return matrix is not None or settings.roads.matrix is not None


def open_travel(settings: Settings, days: Sequence[Day], matrix: Data | None = None) -> Travel | None:
    """From `matrix`, or else from what the settings name. None leaves the times to be estimated."""
    if (table := settings.roads.matrix if matrix is None else matrix) is not None:
        from drivelike.io.tables.matrix import read_matrix

        return read_matrix(table, days, settings.tables)
    if settings.roads.osrm or settings.roads.valhalla:
        from drivelike.travel.server import RoutingServer

        return RoutingServer(settings.roads)
    return None


def announced(travel: Travel | None) -> Travel | None:
    if travel:
        log.info("Travel times come from %s.", travel)
    else:
        log.info("Travel times are estimated from coordinates, not measured on roads.")
    return travel
