"""A table's routes, joined with their travel times."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace

from drivelike.domain.arrays import Floats, Matrix
from drivelike.domain.listed_route import ListedRoute
from drivelike.domain.pace import Pace
from drivelike.domain.settings import Settings
from drivelike.domain.snapshot import Snapshot
from drivelike.formats.tables.driven import read_drives
from drivelike.formats.tables.matrix import read_matrix
from drivelike.formats.tables.reading import TableSource
from drivelike.formats.tables.route_columns import HISTORY_COLUMNS, PLAN_COLUMNS
from drivelike.formats.tables.routes import read_routes
from drivelike.workflows.history import History
from drivelike.workflows.known_depots import at_known_depots
from drivelike.workflows.table_sources import DrivenTableRoute, TableRoute

log = logging.getLogger(__name__)


class TableRoutes:
    """Finds the travel times once, and gives the routes at any pace."""

    def __init__(
        self, routes: Sequence[ListedRoute], settings: Settings, matrix: TableSource | None = None
    ) -> None:
        self._routes, self._service = routes, settings.roads.service_seconds
        self._roads: Sequence[Callable[[Floats], Matrix] | None] = [None] * len(routes)
        matrix = settings.roads.matrix if matrix is None else matrix
        if matrix is not None:
            self._roads = read_matrix(matrix, routes, settings.tables)
        elif settings.roads.osrm or settings.roads.valhalla:
            from drivelike.roads.server import RoutingServer

            server = RoutingServer(settings.roads)
            log.info("Travel times come from %s.", server)
            self._roads = [server.travel_times] * len(routes)
        else:
            log.info("Travel times are estimated from coordinates, not measured on roads.")

    def timed_by(self, pace: Pace | None) -> list[TableRoute]:
        paces = {depot: (pace or Pace()).at(depot) for depot in {route.key.depot for route in self._routes}}
        if self._service is not None:
            paces = {depot: replace(own, service_seconds=self._service) for depot, own in paces.items()}
        pairs = zip(self._routes, self._roads, strict=True)
        return [TableRoute(route, paces[route.key.depot], roads) for route, roads in pairs]


def open_driven(
    table: TableSource,
    settings: Settings,
    model: Snapshot | None = None,
    matrix: TableSource | None = None,
    is_plan: bool = False,
) -> History:
    listing = read_routes(table, PLAN_COLUMNS if is_plan else HISTORY_COLUMNS, settings.tables)
    if model:
        listing = at_known_depots(listing, model)
    drives = dict(zip((route.key for route in listing.routes), read_drives(listing), strict=True))
    if unusable := listing.windows_without_departure():
        log.warning(
            "Routes whose time windows are not used, for want of a departure time: %d.", len(unusable)
        )
    routes = TableRoutes(listing.routes, settings, matrix)

    def timed_by(pace: Pace | None) -> list[DrivenTableRoute]:
        pairs = zip(routes.timed_by(pace), drives.values(), strict=True)
        return [
            DrivenTableRoute(source, drive.sequence, drive.rating, not is_plan) for source, drive in pairs
        ]

    return History(
        timed_by,
        timings={key: drive.timing for key, drive in drives.items()},
        planned={key: drive.planned for key, drive in drives.items() if drive.planned},
        arrivals={key: drive.arrivals for key, drive in drives.items()},
        confidence={key: drive.confidence for key, drive in drives.items() if drive.confidence is not None},
    )
