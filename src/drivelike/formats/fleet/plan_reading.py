"""Reading back the table that `fleet plan` wrote."""

from dataclasses import replace

import numpy as np
import pandas as pd
from msgspec import structs

from drivelike.domain.errors import InputError
from drivelike.domain.fleet_places import Places
from drivelike.domain.geography import on_earth
from drivelike.domain.planned_day import PlannedDay
from drivelike.domain.settings.tables import TableSettings
from drivelike.formats.fleet.vehicles import in_counting_order
from drivelike.formats.tables.headers import LAT, LNG, Column
from drivelike.formats.tables.moments import dates, moments
from drivelike.formats.tables.numbers import coordinates, numbers
from drivelike.formats.tables.reading import TableSource, read_table
from drivelike.formats.tables.table import Table

_COLUMNS = (
    *(Column(name, required=True) for name in ("vehicle", "sequence", "stop", "load", "km", "note")),
    Column("date"),
    Column("arrival"),
    replace(LAT, aliases=(), required=False),
    replace(LNG, aliases=("lon",), required=False),
)


def read_fleet_plan(source: TableSource, settings: TableSettings) -> list[PlannedDay] | None:
    """None if it is not such a table, for another reader to take or refuse."""
    try:
        # The headers are ours, whatever the user's own tables call their columns.
        table = read_table(source, _COLUMNS, structs.replace(settings, columns={}), "the plan")
    except InputError:
        return None
    visits = _visits(table)
    return [_day(own) for _, own in visits.groupby("date", dropna=False)]


def _visits(table: Table) -> pd.DataFrame:
    """In each vehicle's order, with the rows of one visit as one."""
    places, turns = coordinates(table), numbers(table, "sequence")
    places[~on_earth(places)] = np.nan
    table.reject(
        np.isnan(turns) & (table.text("vehicle") != ""), "sequence", "is blank; give the visit its turn"
    )
    rows = pd.DataFrame(
        {name: table.text(name) for name in ("vehicle", "stop", "note")}
        | {"date": dates(table, "date"), "sequence": turns, "lat": places[:, 0], "lng": places[:, 1]}
        | {
            "load": numbers(table, "load"),
            "km": numbers(table, "km"),
            "arrival": moments(table, "arrival").clock,
        }
    )
    visits = rows.groupby(["date", "vehicle", "sequence", "stop"], dropna=False, sort=False)
    return visits.max().reset_index().sort_values("sequence", kind="stable")


def _day(visits: pd.DataFrame) -> PlannedDay:
    at_depot = visits["sequence"] == 0
    depot = visits[at_depot].head(1) if at_depot.any() else pd.DataFrame({"stop": [""]})
    rows = pd.concat([depot, visits[~at_depot]], ignore_index=True)
    stops = rows.iloc[1:]
    routes = dict(iter(stops[stops["vehicle"] != ""].groupby("vehicle")))
    vehicles = tuple(sorted(map(str, routes), key=in_counting_order))
    date = visits["date"].iloc[0]
    return PlannedDay(
        date=None if pd.isna(date) else date.date(),
        places=Places(tuple(rows["stop"]), rows[["lat", "lng"]].to_numpy()),
        arrivals=rows["arrival"].to_numpy(),
        notes={stop: note for stop, note in zip(stops["stop"], stops["note"], strict=True) if note},
        vehicles=vehicles,
        routing=tuple(routes[name].index.to_numpy() for name in vehicles),
        loads=np.array([routes[name]["load"].max() for name in vehicles]),
        km_to_last_stop=np.array([routes[name]["km"].max() for name in vehicles]),
    )
