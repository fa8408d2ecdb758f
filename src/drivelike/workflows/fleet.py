"""Building a fleet model from a planner's tables, and planning days with it."""

import datetime
import logging
from os import PathLike
from pathlib import Path

import pandas as pd

from drivelike.domain.fleet import routes_in
from drivelike.domain.fleet_day import FleetDay, FleetError, FleetPlan
from drivelike.domain.fleet_model import FleetModel
from drivelike.domain.settings import Settings
from drivelike.formats.files import exclusive, publish
from drivelike.formats.fleet.distances import read_distances
from drivelike.formats.fleet.history import read_history
from drivelike.formats.fleet.plan_table import plan_table
from drivelike.formats.fleet.stops import read_stops
from drivelike.formats.fleet.vehicles import read_roster
from drivelike.formats.snapshot import as_model, load_model, save_model
from drivelike.formats.tables.reading import TableSource
from drivelike.formats.tables.writing import check_outputs, table_bytes
from drivelike.methods.fleet.fitting import fit

log = logging.getLogger(__name__)


def build(
    history: TableSource,
    *,
    vehicles: TableSource | None = None,
    capacity: float | None = None,
    distances: TableSource | None = None,
    settings: Settings | None = None,
) -> FleetModel:
    """Learn from a table of past visits. Only the method 'inverse' makes use of capacities."""
    settings = settings or Settings()
    roster = read_roster(vehicles, capacity, settings.tables)
    days = read_history(history, roster, read_distances(distances, settings.tables), settings)
    model = fit(days, settings)
    routes, places = sum(len(day.vehicles) for day in model.days), len(model.places) - 1
    log.info(
        "Learned '%s' from %d days, %d routes and %d addresses.", model.method, len(days), routes, places
    )
    return model


def save(model: FleetModel, folder: str | PathLike[str]) -> None:
    with exclusive(Path(folder)):
        save_model(model, Path(folder))


def load(folder: str | PathLike[str]) -> FleetModel:
    return load_model(Path(folder), FleetModel)


def plan(
    model: FleetModel | str | PathLike[str],
    stops: TableSource,
    vehicles: int | TableSource,
    *,
    capacity: float | None = None,
    date: datetime.date | None = None,
    distances: TableSource | None = None,
    settings: Settings | None = None,
    out: str | PathLike[str] | None = None,
) -> pd.DataFrame:
    """Split each day's stops over a number or a table of vehicles, and write the result to `out` if given.

    Raises `FleetError` if no day can be planned. If only some cannot, their stops say why in `note`.
    """
    settings, outputs = settings or Settings(), [Path(out)] if out else []
    check_outputs(outputs, (stops, vehicles, distances))
    model = as_model(model, FleetModel)
    roster, known = read_roster(vehicles, capacity, settings.tables), model.places
    listed = read_stops(stops, date, roster, known, read_distances(distances, settings.tables), settings)
    plans = [_attempt(model, day.day, settings) for day in listed.days]
    if len(failures := [plan for plan in plans if isinstance(plan, FleetError)]) == len(plans):
        raise failures[0]
    for failure in failures:
        log.warning("Not planned: %s.", failure)
    table = plan_table(listed, plans)
    if len(noted := table[table["note"] != ""]):
        first = noted.iloc[0]
        log.warning("See the note on %d stops. The first, %s: %s.", len(noted), first["stop"], first["note"])
    publish({path: table_bytes(table, path, like=listed.rows.table) for path in outputs})
    return table


def _attempt(model: FleetModel, day: FleetDay, settings: Settings) -> FleetPlan | FleetError:
    from drivelike.methods.fleet.planning import plan_day  # Building needs no solver.

    if day.date is None:
        log.info("The stops have no date, so the weekday's habits play no part; --date gives one.")
    try:
        planned = plan_day(model, day, settings)
    except FleetError as error:
        return error
    new = int((model.places.locate(day.places)[1:] < 0).sum())
    counts = len(day.places) - 1, new, routes_in(planned.routing), len(day.vehicles), planned.km
    log.info("Planned %s: %d stops (%d new) on %d of %d vehicles, %.1f km.", day, *counts)
    return planned
