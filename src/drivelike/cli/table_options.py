"""Options for the commonest table settings."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from drivelike.cli.options import settings_from
from drivelike.domain.errors import InputError

if TYPE_CHECKING:
    from drivelike.domain.settings import Settings

TABLE_OR_FOLDER = "a table (CSV, Excel or Parquet) or an rc-cli data folder"

_TABLE_SETTINGS = {
    "day_first": "day_first",
    "sheet": "sheet",
    "depot_place": "depot",
    "departure": "departure",
    "table_date": "date",
}
"""By option. Commands with a --depot or --date of their own mean something else by it."""
_ROAD_SOURCES = ("matrix", "osrm", "valhalla")


def _add_reading_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("reading tables")
    group.add_argument(
        "--column",
        action="append",
        type=_mapping,
        metavar="NAME=HEADER",
        help="what a column is called, as in route_id=Tour; may repeat",
    )
    order = group.add_mutually_exclusive_group()
    order.add_argument("--day-first", action="store_const", const=True, help="03/04/2025 is in April")
    order.add_argument(
        "--month-first", action="store_const", const=False, dest="day_first", help="03/04/2025 is in March"
    )
    group.add_argument("--sheet", metavar="NAME", help="which sheet of a workbook")


def add_depot_options(parser: ArgumentParser) -> None:
    _add_reading_options(parser)
    group = parser.add_argument_group("where and when routes start, if a table does not say")
    group.add_argument(
        "--depot",
        type=_place,
        dest="depot_place",
        metavar="LAT,LNG",
        help="south of the equator, write it as --depot=-33.9,18.4",
    )
    group.add_argument("--departure", metavar="HH:MM", help="the time of day")


def add_table_options(parser: ArgumentParser) -> None:
    add_depot_options(parser)
    group = parser.add_argument_group("what a table lacks")
    group.add_argument("--date", dest="table_date", metavar="YYYY-MM-DD", help="the day of the routes")
    group.add_argument("--service-minutes", type=float, metavar="N", help="time at a stop (default: learned)")
    roads = parser.add_argument_group("a table's travel times (default: estimated from coordinates)")
    source = roads.add_mutually_exclusive_group()
    source.add_argument("--matrix", metavar="FILE", help="a table of travel times between stop ids")
    source.add_argument("--osrm", metavar="URL", help="an OSRM server, which is sent the coordinates")
    source.add_argument("--valhalla", metavar="URL", help="a Valhalla server, likewise")


def table_settings_from(arguments: Namespace) -> "Settings":
    from msgspec.structs import replace

    settings, given = settings_from(arguments), vars(arguments)
    tables = {
        name: given[option] for option, name in _TABLE_SETTINGS.items() if given.get(option) is not None
    }
    for_tables = tables or any(map(given.get, (*_ROAD_SOURCES, "column", "service_minutes")))
    if for_tables and (data := given.get("history") or given.get("stops")) and data.is_dir():
        raise InputError(
            f"{data} is a data folder, which has its own times; leave out the options for tables"
        )
    tables["columns"] = settings.tables.columns | dict(given.get("column") or ())
    roads: dict[str, Any] = {}
    if any(map(given.get, _ROAD_SOURCES)):  # One of them overrides any that the settings name.
        roads = {source: given[source] for source in _ROAD_SOURCES}
    if given.get("service_minutes") is not None:
        roads["service_seconds"] = 60 * given["service_minutes"]
    return replace(
        settings, tables=replace(settings.tables, **tables), roads=replace(settings.roads, **roads)
    )


def model_folder(data: Path, given: Path | None) -> Path:
    """An rc-cli data folder has a place for its model. A table has none."""
    from drivelike.formats.challenge.layout import DataFolder

    if not data.exists():
        raise InputError(f"{data} does not exist; give {TABLE_OR_FOLDER}")
    if not given and not data.is_dir():
        raise InputError("say which folder the model is kept in, as in --model model")
    return given or DataFolder(data).model


def _mapping(text: str) -> tuple[str, str]:
    name, _, header = text.partition("=")
    if not name or not header:
        raise ArgumentTypeError(f"{text!r} is not like route_id=Tour")
    return name.strip(), header


def _place(text: str) -> tuple[float, float]:
    try:
        latitude, longitude = map(float, text.split(","))
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is not like 52.3702,4.8952") from None
    return latitude, longitude
