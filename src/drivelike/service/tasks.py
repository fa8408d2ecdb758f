"""What a worker does for each call, from the request's body to the answer.

Rows become DataFrames, which go the way of any table. No text from a request stands where a path could.
"""

from collections.abc import Sequence
from copy import copy
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import pandas as pd
from msgspec import structs

from drivelike import vroom
from drivelike.api import update
from drivelike.dispatch import plan_table
from drivelike.errors import InputError, TooLargeError
from drivelike.fitting.models import change_in
from drivelike.io.plans import Plans
from drivelike.model.snapshot import Snapshot
from drivelike.planner.planner import Planner
from drivelike.service.schema import Learned, LeftOut, Planned, PlanRequest, PlanRow, RoutesRequest, Stop
from drivelike.settings import ServeSettings, Settings

Request = TypeVar("Request")


def solve(planner: Planner, body: bytes) -> bytes:
    limits = planner.settings.serve
    return vroom.answer(planner, body, max_places=limits.max_places, max_vehicles=limits.max_vehicles)


def plan(planner: Planner, body: bytes) -> Planned:
    asked = _decoded(body, PlanRequest)
    if not (rows := asked.orders or asked.stops) or (asked.orders and asked.stops):
        raise InputError("give either 'orders', which have no vehicles yet, or 'stops', which have theirs")
    _check_size(len(rows), len(asked.vehicles or _routes(asked.stops)), planner.settings.serve)
    given = {"vehicles": _table(asked.vehicles), "capacity": asked.capacity, "are_orders": bool(asked.orders)}
    planner, days = (
        _reading_keys(planner),
        len({(row.date, row.depot) for row in rows if row.type != "depot"}),
    )
    fleet = planner.settings.fleet  # Its time limit is for each day, and ours for them all.
    fleet = structs.replace(fleet, time_limit=fleet.time_limit / max(days, 1))
    planner.settings = structs.replace(planner.settings, fleet=fleet)
    return _planned(plan_table(planner, _table(rows), None, **given))


def add_routes(planner: Planner, body: bytes, folder: Path) -> Learned:
    """To the model that the folder holds now, which may be newer than the planner's."""
    asked, learned = _decoded(body, RoutesRequest), Learned(0)
    given = {"vehicles": _table(asked.vehicles), "capacity": asked.capacity, "force": asked.force}

    def updated(model: Snapshot) -> Snapshot:
        visits, remembered = _table(asked.visits), model.settings.tables.columns
        settings = _with_columns(planner.settings, {name: name for name in remembered if name in visits})
        model = update(model, visits, settings, **given)
        learned.routes = len(model.history)
        return model

    change_in(folder, updated)
    return learned


def _reading_keys(planner: Planner) -> Planner:
    """A row's keys are our own names, whatever the headers of the user's files are."""
    planner = copy(planner)
    planner.settings = _with_columns(planner.settings, {})
    return planner


def _with_columns(settings: Settings, columns: dict[str, str]) -> Settings:
    return structs.replace(settings, tables=structs.replace(settings.tables, columns=columns, ignore=()))


def _decoded(body: bytes, kind: type[Request]) -> Request:
    try:
        return msgspec.json.decode(body, type=kind)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise InputError(f"the request cannot be read: {error}") from error


def _routes(stops: Sequence[Stop] | None) -> set[object]:
    return {stop.vehicle or stop.driver or stop.route_id for stop in stops or ()}


def _check_size(places: int, vehicles: int, limits: ServeSettings) -> None:
    for name, count, limit in (
        ("places", places, limits.max_places),
        ("vehicles", vehicles, limits.max_vehicles),
    ):
        if count > limit:
            raise TooLargeError(f"{count:,} {name} are over the limit of {limit:,} (serve.max_{name})")


def _table(rows: Sequence[object] | None) -> Any:
    """A DataFrame, or None for no rows."""
    return pd.DataFrame(msgspec.to_builtins(list(rows)), dtype=object) if rows else None


def _rows(table: pd.DataFrame) -> list[PlanRow]:
    cells = table.astype(object).where(table.notna(), None)
    return msgspec.to_builtins(cells.to_dict("records"), enc_hook=str)


def _planned(plans: Plans) -> Planned:
    left = [
        LeftOut(day.key.date, day.key.depot, own.id, own.reason)
        for day in plans.days
        for own in day.unassigned
    ]
    return Planned(_rows(plans.table), left)
