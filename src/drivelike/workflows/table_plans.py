"""From a model and a table of stops to a plan, and to its files."""

import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from drivelike.domain.errors import InputError
from drivelike.domain.itinerary import Itinerary
from drivelike.domain.settings import Settings
from drivelike.domain.snapshot import Snapshot
from drivelike.domain.workers import Workers
from drivelike.formats.geojson import geojson_bytes
from drivelike.formats.gpx import gpx_bytes
from drivelike.formats.sheets import sheets_bytes
from drivelike.formats.snapshot import load_model
from drivelike.formats.tables.itineraries import itineraries
from drivelike.formats.tables.plans import plan_frame, plan_rows
from drivelike.formats.tables.reading import TableSource
from drivelike.formats.tables.route_columns import STOP_COLUMNS
from drivelike.formats.tables.routes import RouteTable, read_routes
from drivelike.formats.tables.writing import TABLE_SUFFIXES, check_outputs, table_bytes
from drivelike.workflows.apply import apply, log_summary
from drivelike.workflows.known_depots import at_known_depots
from drivelike.workflows.plans import Plans
from drivelike.workflows.table_routes import TableRoutes

log = logging.getLogger(__name__)

_WRITERS: dict[str, Callable[[Iterable[Itinerary]], bytes]] = {
    ".geojson": geojson_bytes,
    ".gpx": gpx_bytes,
    ".html": sheets_bytes,
}
_SUFFIXES = (*TABLE_SUFFIXES, *_WRITERS)


@dataclass(frozen=True, eq=False)
class _TablePlans(Plans):
    """Its routes are by date, depot and id."""

    _listing: RouteTable = field(repr=False)
    _inputs: tuple[object, ...] = field(repr=False)

    @cached_property
    def table(self) -> pd.DataFrame:
        """The input's rows in driving order, with sequence, arrival, lateness, confidence and flag."""
        return plan_frame(self._listing, self._rows)

    def _content(self, path: Path) -> bytes:
        check_outputs([path], self._inputs, _SUFFIXES)
        if writer := _WRITERS.get(path.suffix.lower()):
            return writer(self._itineraries)
        return table_bytes(self.table, path, like=self._listing.table)

    @cached_property
    def _rows(self) -> pd.DataFrame:
        return plan_rows(self._listing, self.routes)

    @cached_property
    def _itineraries(self) -> list[Itinerary]:
        return itineraries(self._listing, self.routes, self._rows)


def apply_table(
    stops: Path, model: Path, outputs: Sequence[Path], settings: Settings, workers: Workers
) -> None:
    check_outputs(outputs, (stops, settings.roads.matrix), _SUFFIXES)
    plan_table(load_model(model, Snapshot), stops, settings, workers).write(*outputs)


def plan_table(
    model: Snapshot,
    stops: TableSource,
    settings: Settings,
    workers: Workers,
    matrix: TableSource | None = None,
) -> Plans:
    listing = _with_departures(read_routes(stops, STOP_COLUMNS, settings.tables))
    routes = TableRoutes(at_known_depots(listing, model).routes, settings, matrix).timed_by(model.pace)
    if not any(source.pace.service_seconds for source in routes) and "service_time" not in listing.table:
        log.info("Stops are taken to need no time. For true arrivals, add service_time or --service-minutes.")
    planned = apply(model, routes, settings, workers)
    plans = [replace(plan, key=route.key) for plan, route in zip(planned, listing.routes, strict=True)]
    if not any(plan.stops for plan in plans):
        raise InputError(f"{listing.table.name}: no route could be planned; see {plans[0].faults[0]}")
    listing.log_faults()
    log_summary(plans)
    return _TablePlans(plans, listing, (stops, matrix, settings.roads.matrix))


def _with_departures(listing: RouteTable) -> RouteTable:
    """A window means nothing without a departure. Refuse the table, or flag the few routes that lack one."""
    lacking, routes = listing.windows_without_departure(), list(listing.routes)
    if all(np.isnan(route.departure) for route in routes):
        remedy = "add a column 'departure', or give it with --departure 08:00 (tables.departure)"
        if lacking:
            raise InputError(f"{listing.table.name} has time windows but no departure time; {remedy}")
        log.info("For arrival times, the departure time is needed: %s.", remedy)
    for number in lacking:
        routes[number] = routes[number].with_fault("it has no departure time, so its windows were not used")
    return replace(listing, routes=routes)
