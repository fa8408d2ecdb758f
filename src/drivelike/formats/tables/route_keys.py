"""Which route each row belongs to. A route is its depot, date and id, since ids recur."""

import numpy as np
import pandas as pd

from drivelike.domain.arrays import Bools, Floats
from drivelike.formats.tables.headers import name_key
from drivelike.formats.tables.moments import Moments, dates, day_numbers
from drivelike.formats.tables.spelling import EPOCH
from drivelike.formats.tables.table import Faults, Table, Texts, as_series
from drivelike.formats.tables.windows import source_of

ASK_FOR_DATES = "add a column 'date', or give the day with --date 2025-03-17 (tables.date)"
_REST_SECONDS = 8 * 3600
"""A gap this long lies between two days' routes rather than within a night's."""


def route_keys(table: Table, times: dict[str, Moments], faults: Faults) -> pd.DataFrame:
    """For each row: `id`, `depot`, `day`, and the number of its `route`, which is -1 if it has none."""
    route_id, depot = table.text("route_id"), _depot_names(table)
    table.reject(route_id == "", "route_id", "is blank; give every row its route", faults)
    keys = pd.DataFrame({"id": as_series(route_id), "depot": as_series(depot)})
    keys["day"] = _days(table, keys, times, faults)
    keys["depot"] = keys["depot"].where(depot != "")
    strays = route_id == ""
    for field, other, column in (("depot", "day", "depot"), ("day", "depot", "date")):
        torn = _fill_in(keys, field, other) & ~strays
        table.reject(torn, column, f"is blank, and routes of this id differ in {column}; fill it in", faults)
        strays |= torn
    keys["depot"] = keys["depot"].fillna("")
    routes = keys.groupby(["day", "depot", "id"], dropna=False).ngroup()
    return keys.assign(route=np.where(strays, -1, routes))


def _depot_names(table: Table) -> Texts:
    """Each in its commonest spelling, so that a slip in typing does not split a route."""
    codes, names = table.distinct("depot")
    rarest_first = sorted(zip(np.bincount(codes).tolist(), names, strict=True))
    usual = {name_key(name): name for _, name in rarest_first}
    return np.array([usual[name_key(name)] for name in names], dtype=object)[codes]


def _fill_in(keys: pd.DataFrame, field: str, other: str) -> Bools:
    """What only some of a route's rows repeat holds for all. Returns the rows that could go two ways."""
    if keys[field].isna().all() or keys[field].notna().all():
        return np.zeros(len(keys), dtype=np.bool_)
    for by in (["id", other], ["id"]):
        values = keys.groupby(by, dropna=False)[field]
        choices = values.transform("nunique")
        keys[field] = keys[field].fillna(values.transform("first").where(choices == 1))
    return (keys[field].isna() & (choices > 1)).to_numpy()


def _days(table: Table, keys: pd.DataFrame, times: dict[str, Moments], faults: Faults) -> Floats:
    if "date" in table:
        return day_numbers(dates(table, "date", faults))
    if table.settings.date:
        return np.full(len(table), float((table.settings.date - EPOCH).days))
    driving = [column for column in ("departure", "arrival") if not np.isnan(times[column].days).all()]
    column = max(driving or times, key=lambda name: np.count_nonzero(~np.isnan(times[name].days)))
    stamps = times[column]
    rows = keys.assign(day=stamps.days, stamp=stamps.since(0)).dropna().sort_values(["depot", "id", "stamp"])
    same_id = (rows[["depot", "id"]] == rows[["depot", "id"]].shift()).all(axis=1)
    rested = rows["stamp"].diff() > _REST_SECONDS
    if not driving and (torn := rested & same_id & (rows["day"].diff() > 0)).any():
        problem = f"is on a later day than other windows of its route; {ASK_FOR_DATES}"
        raise table.error(torn.index[torn][0], source_of(table, column), problem)
    return rows["day"].where(rested | ~same_id).ffill().reindex(keys.index).to_numpy()
