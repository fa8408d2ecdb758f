"""The learned cost of each leg as a matrix, for those who keep a solver of their own."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from drivelike.dispatch import as_planner, default_settings, on_roads, reading_for
from drivelike.errors import InputError
from drivelike.io.files import publish
from drivelike.io.sources import Data
from drivelike.io.tables.columns import ORDERS, STOPS
from drivelike.io.tables.days import read_days
from drivelike.io.tables.reading import read_table
from drivelike.io.tables.writing import check_outputs, table_bytes
from drivelike.model.storage import Model
from drivelike.planner.planner import Planner
from drivelike.problem.day import Day
from drivelike.problem.history import in_counting_order
from drivelike.settings import Settings

log = logging.getLogger(__name__)

_MOST_CELLS = 30_000_000


def costs(
    model: Model | Planner,
    stops: Data,
    settings: Settings | None = None,
    *,
    matrix: Data | None = None,
    vehicles: int | Data | None = None,
    capacity: float | None = None,
    out: Path | None = None,
) -> pd.DataFrame:
    """What each leg costs in its driver's eyes. The cheapest routes under these costs are the learned ones.

    Args:
        model: A model or its folder; or a planner.
        stops: A row for each stop. Those without routes are one route, unless `vehicles` share them out.
        settings: How to read tables.
        matrix: Travel times or kilometres between the stops, in place of the settings' source.
        vehicles: A number or a table, as for `fleet.plan`.
        capacity: Of a vehicle that has none of its own.
        out: A table to write.

    Returns:
        Whole numbers from 0, with a row for the stop that a leg leaves, and a column for the one that it
        reaches. Both go by id, the depot first. Several days or depots have their rows one below the other,
        under an index that starts with `date` and `depot`.

    Raises:
        InputError: If a table cannot be read, or has too many stops.
    """
    settings = settings or default_settings(model)
    check_outputs([out] if out else [], (stops, vehicles, matrix, settings.roads.matrix))
    planner = as_planner(model, settings)
    reading = reading_for(planner, settings, matrix, vehicles, capacity)
    given = read_table(stops, [*STOPS, *reading.roster.load_columns], reading.settings.tables, "the stops")
    listing = read_days(given, STOPS if given.route_column or vehicles is None else ORDERS, reading)
    planner = on_roads(planner, reading, listing.days, matrix)
    if sum(len(own.jobs) for own in listing.days) * listing.rows["stop"].nunique() > _MOST_CELLS:
        raise InputError(f"{listing.table.name} has too many stops for one matrix; give one route or one day")
    depots = defaultdict(list)
    for day in listing.days:
        depots[day.date, day.depot.name].append(day)
    parts = {key: _matrix(planner, own) for key, own in depots.items()}
    if len(parts) > 1:
        table = pd.concat(parts, names=["date", "depot"]).astype("Int64")
    else:
        (table,) = parts.values()
    if out:
        publish({out: table_bytes(table.reset_index(allow_duplicates=True), out)})
        log.info("Wrote %s.", out)
    return table


def _matrix(planner: Planner, days: Sequence[Day]) -> pd.DataFrame:
    stops, legs = planner.leg_costs(days)
    by_id = [0, *sorted(range(1, len(stops)), key=lambda node: in_counting_order(stops[node]))]
    table = pd.DataFrame(legs.round().astype(np.int64), pd.Index(stops, name="stop"), list(stops))
    return table.iloc[by_id, by_id]
