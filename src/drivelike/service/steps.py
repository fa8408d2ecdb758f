"""What a worker does for the dispatcher's page: plan a day, or change a plan.

The browser keeps each step, and sends the plan's table back with the next change. The server keeps nothing.
"""

import datetime
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal

import msgspec
import pandas as pd
from msgspec import Meta, Struct, structs

from drivelike.dispatch import plan_table
from drivelike.errors import DrivelikeError, EmptyTableError
from drivelike.io.plans import Plans
from drivelike.io.tables.amendments import Move
from drivelike.io.tables.columns import HISTORY, PLAN, named_for
from drivelike.io.tables.handed_out import is_plan
from drivelike.io.tables.reading import TableSource, read_table
from drivelike.io.tables.table import Table
from drivelike.io.tables.vehicles import Roster, read_roster
from drivelike.io.tables.workbooks import WORKBOOKS
from drivelike.notices import collected
from drivelike.planner.planner import Planner
from drivelike.replanning import replan
from drivelike.report.step import step_of
from drivelike.service.tasks import check_size, decoded
from drivelike.service.uploads import Upload, Uploads
from drivelike.service.wording import in_page_terms
from drivelike.settings import Settings

Kind = Literal["orders", "stops", "plan"]
Cells = list[dict[str, str]]
"""Rows that were typed in, by our names for the columns."""
_PLACE = ("stop_id", "lat", "lng", "coordinates")


class StepRequest(Struct, forbid_unknown_fields=True):
    """A table, and what to change if it is a plan. The changes are those of `replan`."""

    table: Upload
    kind: Kind | None = None
    """By default, its columns tell."""
    vehicles: Upload | None = None
    matrix: Upload | None = None
    date: datetime.date | None = None
    """Of rows that have none; or the day of the plan that is to change."""
    departure: str | None = None
    capacity: Annotated[float, Meta(gt=0)] | None = None
    add: Upload | Cells | None = None
    cancel: list[str] = []
    without: list[str] = []
    move: list[Move] = []
    done: Upload | Cells | None = None
    now: str | None = None


def take_step(planner: Planner, body: bytes, folder: Path) -> bytes:
    """Plan or re-plan as the request asks, and give the `Step` as JSON. `folder` is for its files."""
    asked, uploads = decoded(body, StepRequest), Uploads(folder)

    def reworded(message: str) -> str:
        return uploads.in_their_names(in_page_terms(message))

    try:
        with collected() as logged:
            plans = _planned(planner, asked, uploads)
    except DrivelikeError as error:
        raise type(error)(reworded(str(error))) from None
    notices = dict.fromkeys(own._replace(text=reworded(own.text)) for own in logged)
    suffix = ".xlsx" if asked.table.suffix in WORKBOOKS else asked.table.suffix
    travel = asked.matrix.name if asked.matrix else planner.roads.travel
    return msgspec.json.encode(step_of(plans, suffix, travel, list(notices), asked.vehicles is not None))


def _planned(planner: Planner, asked: StepRequest, uploads: Uploads) -> Plans:
    given = {name: own for name in ("date", "departure") if (own := getattr(asked, name))}
    settings = structs.replace(planner.settings, tables=structs.replace(planner.settings.tables, **given))

    def source(own: Upload | Cells | None) -> Path | pd.DataFrame | None:
        return uploads.saved(own) if isinstance(own, Upload) else _typed(own, settings) if own else None

    path = uploads.saved(asked.table)
    vehicles, matrix, add, done = map(source, (asked.vehicles, asked.matrix, asked.add, asked.done))
    # A plan's table has one sheet, whichever the settings name in the user's own workbooks.
    for_plan = structs.replace(settings, tables=structs.replace(settings.tables, sheet=None))
    roster = read_roster(vehicles, None, settings.tables)
    table = read_table(
        path, [*PLAN, *roster.load_columns], (for_plan if asked.kind == "plan" else settings).tables
    )
    _check_limits(table, add, roster, settings)
    if (kind := asked.kind or _kind(table)) != "plan":
        return plan_table(
            planner, table, settings, matrix, vehicles, asked.capacity, are_orders=kind == "orders"
        )
    changes = {name: getattr(asked, name) for name in ("cancel", "without", "move", "now", "capacity")}
    return replan(planner, table, for_plan, add=add, done=done, vehicles=vehicles, matrix=matrix, **changes)


def _check_limits(table: Table, add: TableSource | None, roster: Roster, settings: Settings) -> None:
    tables = [table]
    if add is not None:
        with suppress(EmptyTableError):
            tables.append(read_table(add, PLAN, settings.tables, "the stops"))
    places = {place for own in tables for place in zip(*map(own.text, _PLACE), strict=True)}
    vehicles = set[str]().union(*roster.by_date.values()) or set(table.text(table.route_column)) - {""}
    check_size(len(places) - 1, len(vehicles), settings.serve)  # One place is the depot.


def _typed(rows: Cells, settings: Settings) -> pd.DataFrame:
    """Typed rows as a table, under the headers that the settings expect of the user's."""
    return pd.DataFrame(rows, dtype=object).rename(columns=named_for(HISTORY, settings.tables.columns))


def _kind(table: Table) -> Kind:
    if is_plan(table):
        return "plan"
    # A vehicle beside only a few orders is no route for the others.
    return "stops" if table.route_column and (table.text(table.route_column) != "").mean() > 0.5 else "orders"
