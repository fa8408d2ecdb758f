"""The commands and their options. A `dest` that starts with a dot is the path of a setting."""

from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

_METHODS = ("context", "inverse", "markov", "shortest")
_FLEET_METHODS = ("precedent", "markov", "inverse", "distance")
_SOLVERS = ("numba", "gurobi", "cp-sat", "ortools")

TABLE_OR_FOLDER = "a table (CSV, Excel or Parquet) or an rc-cli data folder"
_HISTORY = "a table of past visits: date, vehicle, sequence or arrival, stop, lat, lon"
_VEHICLES = "a table of vehicles: vehicle, capacity, shift_start, shift_end"
_PLAN_FILES = ".csv, .tsv, .xlsx, .parquet, .geojson, .gpx, or .html to print; may repeat"

Options: TypeAlias = Callable[[ArgumentParser], None]


def parser() -> ArgumentParser:
    root = ArgumentParser(
        prog="drivelike", description="Learn from the routes that were driven, and plan new ones like them."
    )
    commands = root.add_subparsers(title="commands", metavar="COMMAND", required=True)

    add = _command(commands, "demo", "make up a depot, learn its habits, and plan its day", _method)
    where = "where to put it all (default: %(default)s)"
    add("folder", type=Path, nargs="?", default=Path("drivelike-demo"), metavar="DIR", help=where)

    add = _command(
        commands, "build", "learn a model from driven routes", _method, _solver, _cluster, _vehicles, _tables
    )
    add("data", type=Path, metavar="HISTORY", help=TABLE_OR_FOLDER)
    add("--model", type=Path, metavar="DIR", help="where to save the model")

    add = _command(
        commands, "apply", "order stops that have their routes", _solver, _cluster, _vehicles, _tables
    )
    add("data", type=Path, metavar="STOPS", help=TABLE_OR_FOLDER)
    add("--model", type=Path, metavar="DIR", help="the model to use")
    add("--out", type=Path, action="append", metavar="FILE", help=f"a table's plan: {_PLAN_FILES}")
    add(
        "--time-budget",
        dest=".time_budget",
        type=float,
        metavar="SECONDS",
        help="after this, give the rest a quick order",
    )

    summary = "share each day's orders out over several vehicles, as the planner would"
    fleet = commands.add_parser("fleet", help=summary, description=summary)
    _add_fleet_commands(fleet.add_subparsers(title="commands", metavar="COMMAND", required=True))

    add = _command(commands, "update", "add newly driven routes to a model", _solver, _vehicles, _tables)
    add("data", type=Path, metavar="MORE_HISTORY", help=TABLE_OR_FOLDER)
    add("--model", type=Path, metavar="DIR", help="the model to update")

    _add_evaluation_commands(commands)
    return root


def _add_fleet_commands(commands: Any) -> None:
    add = _command(
        commands, "build", "learn a model from a planner's history", _solver, _cluster, _vehicles, _tables
    )
    add("data", type=Path, metavar="HISTORY", help=_HISTORY)
    add("--model", type=Path, metavar="DIR", required=True, help="where to save the model")
    add("--method", dest=".fleet.method", choices=_FLEET_METHODS, help="default: precedent")

    add = _command(commands, "plan", "plan a table of orders", _search, _solver, _cluster, _capacity, _tables)
    add("data", type=Path, metavar="ORDERS", help="a table: date, stop, lat, lon, demand")
    add("--model", type=Path, metavar="DIR", required=True, help="from 'build' or 'fleet build'")
    add(
        "--vehicles",
        type=_number_or_path,
        metavar="N|TABLE",
        help=f"a number, or {_VEHICLES} (default: the latest day's)",
    )
    add("--out", type=Path, action="append", metavar="FILE", required=True, help=f"the plan: {_PLAN_FILES}")
    add(
        "--beta",
        dest=".fleet.beta",
        type=float,
        metavar="B",
        help="0: fewest kilometres; 1: most like history",
    )

    summary = "plan the latest days from earlier ones, and compare with the planner"
    add = _command(
        commands, "backtest", summary, _search, _solver, _cluster, _vehicles, _tables, run="fleet_backtest"
    )
    add("data", type=Path, metavar="HISTORY", help=_HISTORY)
    add("--days", type=int, default=20, metavar="N", help="how many to test (default: 20)")
    add("--method", dest="methods", action="append", metavar="METHOD", help=_or_your_own(_FLEET_METHODS))
    add("--beta", dest="betas", type=numbers, metavar="B,B,...", help="such as 0,0.5,0.9,1")
    add("--out", type=Path, metavar="TABLE", help="write each day's figures here")


def _add_evaluation_commands(commands: Any) -> None:
    add = _command(commands, "score", "score an rc-cli data folder's proposals as the challenge does")
    add("folder", type=Path, metavar="DATA", help="an rc-cli data folder")

    add = _command(
        commands, "backtest", "try the methods on the last days of a history", _solver, _cluster, _tables
    )
    add("data", type=Path, metavar="HISTORY", help=TABLE_OR_FOLDER)
    add(
        "--method",
        dest="methods",
        action="append",
        metavar="METHOD",
        help=f"{_or_your_own(_METHODS)} (default: all)",
    )
    add("--days", type=int, metavar="N", help="dates to hold out (default: a fifth, at most 14)")
    add("--out", type=Path, metavar="TABLE", help="write each route's results")
    add("--curves", type=Path, metavar="FILE.png", help="draw the loss and score per epoch of 'inverse'")

    add = _command(commands, "compare", "compare two plans for the same stops", _tables)
    for name in ("a", "b"):
        add(name, type=Path, metavar=name.upper(), help="proposed_sequences.json, or a plan table")
    add("--data", dest="driven", type=Path, metavar="DATA", help=f"the driven routes: {TABLE_OR_FOLDER}")

    add = _command(commands, "report", "write a web page with a table and maps of planned routes", _tables)
    add(
        "plans", type=Path, metavar="PLANS", help="an rc-cli data folder, or a table from apply or fleet plan"
    )
    add("--driven", type=Path, metavar="HISTORY", help="a table of the routes as driven")
    add("--model", type=Path, metavar="DIR", help="the model that planned them")
    add("--out", type=Path, metavar="FILE.html", help="default: in the data folder, or beside the table")
    streets = "show streets from OpenStreetMap, or a {z}/{x}/{y} address; it learns where the stops are"
    add("--tiles", nargs="?", const="", metavar="URL", help=streets)
    add("--tile-credit", metavar="TEXT", help="whom to credit for the streets")


def _command(
    commands: Any, name: str, summary: str, *shared: Options, run: str = ""
) -> Callable[..., object]:
    """Returns the way to add the command's own arguments."""
    command = commands.add_parser(name, help=summary, description=summary)
    command.set_defaults(command=run or name)
    for options in (*shared, _common):
        options(command)
    return command.add_argument


def _common(command: ArgumentParser) -> None:
    add = command.add_argument_group("common options").add_argument
    add("--config", type=Path, metavar="FILE.toml", help="settings; options override them")
    add("--jobs", dest=".jobs", type=int, metavar="N", help="worker processes (default: one per CPU)")
    add("--seed", dest=".seed", type=int, metavar="N", help="the same seed gives the same result")


def _method(command: ArgumentParser) -> None:
    command.add_argument("--method", dest=".method", choices=_METHODS, help="how to learn (default: context)")


def _solver(command: ArgumentParser) -> None:
    command.add_argument(
        "--solver", dest=".solver", choices=_SOLVERS, help="what finds tours (default: numba)"
    )


def _cluster(command: ArgumentParser) -> None:
    command.add_argument(
        "--scheduler", dest=".scheduler", metavar="ADDRESS", help="work on this Dask cluster"
    )


def _capacity(command: ArgumentParser) -> None:
    command.add_argument("--capacity", type=float, metavar="LOAD", help="of vehicles without their own")


def _vehicles(command: ArgumentParser) -> None:
    command.add_argument("--vehicles", type=Path, metavar="TABLE", help=_VEHICLES)
    _capacity(command)


def _search(command: ArgumentParser) -> None:
    add = command.add_argument_group("the search").add_argument
    add(
        "--at-most",
        dest=".fleet.use_all",
        action="store_const",
        const=False,
        help="vehicles may stay at the depot",
    )
    add(
        "--overload",
        dest=".fleet.overload_percent",
        type=float,
        metavar="PERCENT",
        help="allowed over capacity",
    )
    add(
        "--time-limit",
        dest=".fleet.time_limit",
        type=float,
        metavar="SECONDS",
        help="for each day (default: 600)",
    )


def _tables(command: ArgumentParser) -> None:
    reading = command.add_argument_group("reading tables")
    naming = "what a column is called, as in route_id=Tour; may repeat"
    reading.add_argument("--column", action="append", type=_mapping, metavar="NAME=HEADER", help=naming)
    add = partial(
        reading.add_mutually_exclusive_group().add_argument, dest=".tables.day_first", action="store_const"
    )
    add("--day-first", const=True, help="03/04/2025 is in April")
    add("--month-first", const=False, help="03/04/2025 is in March")
    reading.add_argument("--sheet", dest=".tables.sheet", metavar="NAME", help="which sheet of a workbook")

    lacking = command.add_argument_group("what a table lacks").add_argument
    south = "south of the equator, write it as --depot=-33.9,18.4"
    lacking("--depot", dest=".tables.depot", type=_place, metavar="LAT,LNG", help=south)
    lacking(
        "--depot-id", dest=".fleet.depot_id", metavar="ID", help="the depot's stop id, if it is not 'depot'"
    )
    lacking("--departure", dest=".tables.departure", metavar="HH:MM", help="the time of day")
    lacking("--date", dest=".tables.date", metavar="YYYY-MM-DD", help="the day of the stops")
    lacking(
        "--service-minutes",
        dest=".roads.service_seconds",
        type=minutes,
        metavar="N",
        help="at a stop (default: learned)",
    )

    roads = command.add_argument_group("a table's travel times (default: estimated from coordinates)")
    source = roads.add_mutually_exclusive_group().add_argument
    source(
        "--matrix",
        "--distances",
        dest=".roads.matrix",
        metavar="FILE",
        help="times or kilometres between stop ids",
    )
    source("--osrm", dest=".roads.osrm", metavar="URL", help="an OSRM server, which is sent the coordinates")
    source("--valhalla", dest=".roads.valhalla", metavar="URL", help="a Valhalla server, likewise")


def _or_your_own(methods: Sequence[str]) -> str:
    return f"{', '.join(methods)}, or your own as file.py:Name; may repeat"


# argparse puts these two names in its messages.
def numbers(text: str) -> list[float]:
    return [float(part) for part in text.split(",")]


def minutes(text: str) -> float:
    return 60 * float(text)


def _number_or_path(text: str) -> int | Path:
    return int(text) if text.isdecimal() else Path(text)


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
