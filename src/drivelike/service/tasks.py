"""What a worker does for each call, from the request's body to the answer.

Rows become DataFrames, which go the way of any table. No text from a request stands where a path could.
"""

from codecs import BOM_UTF8
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pandas as pd
from msgspec import structs

from drivelike import replanning, vroom
from drivelike.api import update
from drivelike.dispatch import plan_table
from drivelike.errors import InputError, TooLargeError
from drivelike.fitting.models import change_in
from drivelike.io.plans import Plans
from drivelike.io.tables import amendments
from drivelike.model.snapshot import Snapshot
from drivelike.planner.planner import Planner
from drivelike.service.schema import (
    Changed,
    Learned,
    LeftOut,
    Move,
    Planned,
    PlanRequest,
    PlanRow,
    Replanned,
    ReplanRequest,
    RoutesRequest,
    Stop,
)
from drivelike.settings import ServeSettings, Settings

SEARCH_SHARE = 0.75
"""Of a request's time limit. The search then ends with its best plan, well before the worker is killed."""
_MAX_KEYS = 200


def solve(planner: Planner, body: bytes) -> bytes:
    limits = planner.settings.serve
    return vroom.answer(planner, body, max_places=limits.max_places, max_vehicles=limits.max_vehicles)


def plan(planner: Planner, body: bytes) -> Planned:
    asked = decoded(body, PlanRequest)
    if not (rows := asked.orders or asked.stops) or (asked.orders and asked.stops):
        raise InputError("give either 'orders', which have no vehicles yet, or 'stops', which have theirs")
    check_size(len(rows), len(asked.vehicles or _routes(asked.stops)), planner.settings.serve)
    days = {(row.date, row.depot) for row in rows if row.type != "depot"}
    planner, vehicles = _for_rows(planner, max(len(days), 1)), _table(asked.vehicles)
    plans = plan_table(
        planner, _table(rows), None, vehicles=vehicles, capacity=asked.capacity, are_orders=bool(asked.orders)
    )
    return Planned(_rows(plans.table), _left_out(plans))


def replan(planner: Planner, body: bytes) -> Replanned:
    asked = decoded(body, ReplanRequest)
    if (keys := len(set[str]().union(*asked.plan))) > _MAX_KEYS:
        raise InputError(f"the plan's rows have {keys:,} keys between them, over the limit of {_MAX_KEYS}")
    departures = sum(row.get("sequence") == 0 for row in asked.plan)
    places = max(len(asked.plan) - departures, departures) + len(asked.add)
    vehicles = asked.vehicles or {row.get("vehicle") for row in asked.plan} - {None, ""}
    check_size(places, len(vehicles), planner.settings.serve)
    plans = replanning.replan(
        _for_rows(planner),
        _table(asked.plan),
        vehicles=_table(asked.vehicles),
        capacity=asked.capacity,
        add=_table(asked.add),
        cancel=list(map(str, asked.cancel)),
        without=list(map(str, asked.without)),
        move=list(map(_move, asked.move)),
        done=_table(asked.done),
        now=asked.now,
    )
    changes = [
        Changed(day.key.date, day.key.depot, own.stop, own.kind, own.source or None, own.target or None)
        for day in plans.days
        for own in day.changes
    ]
    return Replanned(_rows(plans.table), _left_out(plans), changes)


def add_routes(planner: Planner, body: bytes, folder: Path) -> Learned:
    """Add routes to the model that the folder holds now, which may be newer than the planner's."""
    asked, learned = decoded(body, RoutesRequest), Learned(0)
    visits, vehicles = _table(asked.visits), _table(asked.vehicles)

    def updated(model: Snapshot) -> Snapshot:
        remembered = model.settings.tables.columns
        settings = _with_columns(planner.settings, {name: name for name in remembered if name in visits})
        model = update(model, visits, settings, vehicles=vehicles, capacity=asked.capacity, force=asked.force)
        learned.routes = len(model.history)
        return model

    change_in(folder, updated)
    return learned


def _for_rows(planner: Planner, days: int = 1) -> Planner:
    """The planner for a request's rows, whose keys are our own names. Its days share the time to search."""
    settings = _with_columns(planner.settings, {})
    seconds = min(settings.fleet.time_limit, SEARCH_SHARE * settings.serve.time_limit / days)
    fleet = structs.replace(settings.fleet, time_limit=seconds)
    return planner.with_settings(structs.replace(settings, fleet=fleet))


def _with_columns(settings: Settings, columns: dict[str, str]) -> Settings:
    return structs.replace(settings, tables=structs.replace(settings.tables, columns=columns, ignore=()))


def decoded[Request](body: bytes, kind: type[Request]) -> Request:
    try:
        return msgspec.json.decode(body.removeprefix(BOM_UTF8), type=kind)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise InputError(f"the request cannot be read: {error}") from error


def _move(asked: Move) -> amendments.Move:
    after = None if asked.after is None else str(asked.after)
    return amendments.Move(str(asked.stop), str(asked.vehicle), after)


def _routes(stops: Sequence[Stop] | None) -> set[object]:
    return {stop.vehicle or stop.driver or stop.route_id for stop in stops or ()}


def check_size(places: int, vehicles: int, limits: ServeSettings) -> None:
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
    keys, cells = list(table.columns), np.where(table.notna(), table.to_numpy(object), np.array(None))
    rows = msgspec.to_builtins(cells.tolist(), enc_hook=_plain)
    return [dict(zip(keys, row, strict=True)) for row in rows]


def _plain(cell: object) -> object:
    return cell.item() if isinstance(cell, np.generic) else str(cell)


def _left_out(plans: Plans) -> list[LeftOut]:
    return [
        LeftOut(day.key.date, day.key.depot, own.id, own.reason)
        for day in plans.days
        for own in day.unassigned
    ]
