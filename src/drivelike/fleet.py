"""Plan a whole fleet as its planner would. Every table may be a file or a DataFrame.

Example:
    model = fleet.build("history.csv")
    plan = fleet.plan(model, "orders.csv", vehicles=4, capacity=20)
"""

import datetime
from collections.abc import Iterable
from os import PathLike
from pathlib import Path

import pandas as pd
from msgspec import structs

from drivelike.api import fit
from drivelike.dispatch import default_settings, plan_orders
from drivelike.errors import FleetError
from drivelike.evaluation.fleet_backtest import backtest
from drivelike.io.sources import Data
from drivelike.model.snapshot import Snapshot
from drivelike.model.storage import Model, load, save
from drivelike.planner.planner import Planner
from drivelike.settings import FleetSettings, MarkovSettings, Settings

__all__ = ["FleetError", "FleetSettings", "MarkovSettings", "backtest", "build", "load", "plan", "save"]


def build(
    history: Data,
    *,
    vehicles: Data | None = None,
    capacity: float | None = None,
    distances: Data | None = None,
    settings: Settings | None = None,
) -> Snapshot:
    """Learn from a fleet's history. This is `drivelike.fit`, which calls `distances` its `matrix`."""
    return fit(history, settings, matrix=distances, vehicles=vehicles, capacity=capacity)


def plan(
    model: Model | Planner,
    stops: Data,
    vehicles: int | Data | None = None,
    *,
    capacity: float | None = None,
    date: datetime.date | None = None,
    distances: Data | None = None,
    settings: Settings | None = None,
    out: str | PathLike[str] | Iterable[str | PathLike[str]] = (),
) -> pd.DataFrame:
    """Share each day's orders out over the vehicles, and order each vehicle as its driver would.

    Args:
        model: A model or its folder; or a planner, which keeps its settings.
        stops: A row for each order; or a `.json` file with a problem of VROOM's, which holds its vehicles.
        vehicles: A number for each depot, or a table. By default, those of the depot's latest day.
        capacity: Of a vehicle that has none of its own.
        date: Of orders that have none.
        distances: Travel times or kilometres between the stops, in place of the settings' source.
        settings: How to search, and how to read tables.
        out: One file or several to write, in any of the formats of `Plans.write`. For a problem of
            VROOM's, a `.json` file gets its answer.

    Returns:
        The plan's table. Stops that do not fit have no `vehicle`, and say why in `note`.

    Raises:
        FleetError: If no day makes sense, as when its shifts end before the depot opens.
        InputError: If a table cannot be read.
    """
    if date:
        given = settings or default_settings(model)
        settings = structs.replace(given, tables=structs.replace(given.tables, date=date))
    files = [Path(out)] if isinstance(out, str | PathLike) else list(map(Path, out or ()))
    return plan_orders(model, stops, settings, distances, vehicles, capacity, files).table
