"""The commands and their options. A `dest` that starts with a dot is the path of a setting."""

import datetime
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NoReturn, Self

from drivelike import __version__

# These repeat `settings`, so that `--help` need not import it. A test holds them together.
_METHODS = ("context", "inverse", "markov", "shortest")
_FLEET_METHODS = ("precedent", "markov", "inverse", "distance")
_SOLVERS = ("numba", "gurobi", "cp-sat", "ortools")

TABLE_OR_FOLDER = "a table (CSV, Excel or Parquet) or an rc-cli data folder"
_HISTORY = "a table of past visits: date, vehicle, sequence or arrival, stop, lat, lon"
_VEHICLES = "a table of vehicles: vehicle, capacity, shift_start, shift_end"
_PLAN_FILES = ".csv, .tsv, .xlsx, .parquet, .geojson, .gpx, or .html to print; may repeat"
_OR_YOUR_OWN = "or your own as file.py:Name; may repeat"
_STREETS = "show streets from OpenStreetMap, or a {z}/{x}/{y} address; it learns where the stops are"


class _Command:
    """A parser, or a group of its options, that takes each as it reads in the usage: `--out FILE`."""

    def __init__(self, parser: Any) -> None:
        self.parser = parser

    @classmethod
    def named(cls, commands: Any, name: str, summary: str, *shared: Callable[[_Command], None]) -> Self:
        command = cls(commands.add_parser(name, help=summary, description=summary))
        command.parser.set_defaults(command=command.parser.prog.partition(" ")[2])
        for options in (*shared, _common):
            options(command)
        return command

    def __call__(self, usage: str, help: str, dest: str = "", type: Any = Path, **details: Any) -> None:
        *names, metavar = usage.split()
        details |= {"dest": dest} if dest else {}
        self.parser.add_argument(*names, metavar=metavar, help=help, type=type, **details)

    def switch(self, name: str, help: str, dest: str, value: bool) -> None:
        self.parser.add_argument(name, help=help, dest=dest, action="store_const", const=value)

    def group(self, title: str) -> _Command:
        return _Command(self.parser.add_argument_group(title))

    def one_of(self) -> _Command:
        return _Command(self.parser.add_mutually_exclusive_group())


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        if "COMMAND: invalid choice: 'plan'" in message:
            message = "use 'fleet plan' to share orders out, or 'apply' for stops that have their routes"
        super().error(message)


def parser() -> ArgumentParser:
    purpose = "Learn from the routes that were driven, and plan new ones like them."
    root = _Parser(prog="drivelike", description=purpose)
    root.add_argument("--version", action="version", version=f"drivelike {__version__}")
    commands = _subcommands(root)
    command = partial(_Command.named, commands)

    add = command("demo", "make up a depot, learn its habits, and plan its day", _method)
    add("folder DIR", "where to put it all (default: %(default)s)", nargs="?", default=Path("drivelike-demo"))

    add = command("build", "learn a model from driven routes", _method, _learning)
    add("data HISTORY", TABLE_OR_FOLDER)
    add("--model DIR", "where to save the model")

    add = command("apply", "order stops that have their routes", _price, _solving, _vehicles, _tables)
    add("data STOPS", TABLE_OR_FOLDER)
    add("--model DIR", "the model to use")
    add("--out FILE", f"a table's plan: {_PLAN_FILES}", action="append")
    add("--time-budget SECONDS", "after this, give the rest a quick order", ".time_budget", float)

    summary = "share each day's orders out over vehicles, as the planner would"
    _add_fleet_commands(_subcommands(commands.add_parser("fleet", help=summary, description=summary)))

    add = command("replan", "change a plan, and leave the rest of it as it is", _changes, _tables)
    add("data PLAN", "a table from apply, fleet plan or replan")
    add("--model DIR", "the model to use", required=True)
    add("--out FILE", f"the new plan: {_PLAN_FILES}", action="append", required=True)
    add("--vehicles TABLE", "vehicles to add, or with other rules than the plan states")
    _capacity(add)

    add = command("costs", "write the learned cost of each leg, for a solver of your own", _tables)
    add("data STOPS", "a table of stops; without routes or --vehicles, each day's are one route")
    add("--vehicles N|TABLE", f"to share the stops out over: a number, or {_VEHICLES}", type=_number_or_path)
    _capacity(add)
    add("--model DIR", "the model to use", required=True)
    add("--out FILE", "the matrix: .csv, .tsv, .xlsx or .parquet", required=True)

    add = command("serve", "answer VROOM's calls, and show the dispatcher's page", _streets, _tables)
    add("--model DIR", "the model to use; changes to it are picked up", required=True)
    add("--port PORT", "default: %(default)s", type=int, default=3000)
    add(
        "--host ADDRESS",
        "default: %(default)s; any other needs DRIVELIKE_TOKEN",
        type=str,
        default="127.0.0.1",
    )

    add = command("update", "add newly driven routes to a model", _learning)
    add("data MORE_HISTORY", TABLE_OR_FOLDER)
    add("--model DIR", "the model to update")

    add = command("forget", "remove a customer, a route or old days from a model")
    add("--model DIR", "the model to change", required=True)
    add("--stop ID", "from every route; may repeat", type=str, action="append")
    add("--route ID", "from every day, or from --date alone; may repeat", type=str, action="append")
    add("--date YYYY-MM-DD", "the day of --route", ".tables.date", str)
    add("--before YYYY-MM-DD", "the routes of earlier dates", type=date)

    add = command("score", "score an rc-cli data folder's proposals as the challenge does")
    add("folder DATA", "an rc-cli data folder")

    add = command("backtest", "try the methods on the last days of a history", _solving, _tables)
    add("data HISTORY", TABLE_OR_FOLDER)
    add("--method METHOD", f"{', '.join(_METHODS)}, {_OR_YOUR_OWN}", "methods", str, action="append")
    add("--days N", "dates to hold out (default: a fifth, at most 14)", type=int)
    add("--out TABLE", "write each route's results")
    add("--curves FILE.png", "draw the loss and score per epoch of 'inverse'")

    add = command("compare", "compare two plans for the same stops", _tables)
    add("a A", "proposed_sequences.json, or a plan table")
    add("b B", "likewise")
    add("--data DATA", f"the driven routes: {TABLE_OR_FOLDER}", "driven")

    add = command("report", "write a web page with a table and maps of planned routes", _streets, _tables)
    add("plans PLANS", "an rc-cli data folder, or a table from apply or fleet plan")
    add("--driven HISTORY", "a table of the routes as driven")
    add("--model DIR", "the model that planned them")
    add("--out FILE.html", "default: in the data folder, or beside the table")
    return root


def _add_fleet_commands(commands: Any) -> None:
    command = partial(_Command.named, commands)
    add = command("build", "learn a model from a planner's history", _learning)
    add("data HISTORY", _HISTORY)
    add("--model DIR", "where to save the model", required=True)
    add("--method METHOD", "%(choices)s (default: precedent)", ".fleet.method", str, choices=_FLEET_METHODS)

    add = command("plan", "plan a table of orders", _price, _search, _solving, _tables)
    add("data ORDERS", "a table: date, stop, lat, lon, demand")
    add("--model DIR", "from 'build' or 'fleet build'", required=True)
    add("--vehicles N|TABLE", f"a number, or {_VEHICLES} (default: the latest day's)", type=_number_or_path)
    _capacity(add)
    add("--out FILE", f"the plan: {_PLAN_FILES}", action="append", required=True)

    add = command("backtest", "plan the latest days from earlier ones", _search, _solving, _vehicles, _tables)
    add("data HISTORY", _HISTORY)
    add("--days N", "how many to test (default: 20)", type=int, default=20)
    add("--method METHOD", f"{', '.join(_FLEET_METHODS)}, {_OR_YOUR_OWN}", "methods", str, action="append")
    add("--beta B,B,...", "such as 0,0.5,0.9,1", "betas", numbers)
    add("--out TABLE", "write each day's figures here")


def _subcommands(parser: ArgumentParser) -> Any:
    return parser.add_subparsers(title="commands", metavar="COMMAND", required=True)


def _common(command: _Command) -> None:
    add = command.group("common options")
    add("--config FILE.toml", "settings; options override them")
    add("--jobs N", "worker processes (default: one per CPU)", ".jobs", int)
    add("--seed N", "the same seed gives the same result", ".seed", int)


def _method(add: _Command) -> None:
    add("--method METHOD", "how to learn: %(choices)s (default: context)", ".method", str, choices=_METHODS)


def _solving(add: _Command) -> None:
    add("--solver SOLVER", "what finds tours: %(choices)s (default: numba)", ".solver", str, choices=_SOLVERS)
    add("--scheduler ADDRESS", "work on this Dask cluster", ".scheduler", str)


def _capacity(add: _Command) -> None:
    add("--capacity LOAD", "of vehicles without their own", type=float)


def _vehicles(add: _Command) -> None:
    add("--vehicles TABLE", _VEHICLES)
    _capacity(add)


def _learning(add: _Command) -> None:
    add.switch("--force", "take routes that look like accidents, such as a date far ahead", "force", True)
    for options in (_solving, _vehicles, _tables):
        options(add)


def _streets(add: _Command) -> None:
    add("--tiles URL", _STREETS, type=str, nargs="?", const="")
    add("--tile-credit TEXT", "whom to credit for the streets", type=str)


def _changes(command: _Command) -> None:
    add = command.group("what has changed (on each of the plan's days, or on --date alone)")
    add("--add ORDERS", "a table of orders to add")
    add("--cancel STOP", "may repeat", type=str, action="append")
    add("--without VEHICLE", "take it out; may repeat", type=str, action="append")
    add("--move STOP=VEHICLE", "even if a stop is then late; may repeat", type=_move, action="append")
    add("--done VISITS", "a table like history, of the visits made so far")
    add("--now HH:MM", "the time of day", type=str)


def _price(command: _Command) -> None:
    add = command.group("the price of likeness")
    add("--beta B", "0: fewest kilometres; 1: most like history", ".fleet.beta", float)
    add.switch("--show-price", "also give the shortest plan's hours and kilometres", ".show_price", True)


def _search(command: _Command) -> None:
    add = command.group("the search")
    add.switch("--at-most", "vehicles may stay at the depot", ".fleet.use_all", False)
    add("--overload PERCENT", "allowed over capacity", ".fleet.overload_percent", float)
    add("--time-limit SECONDS", "for each day (default: 600)", ".fleet.time_limit", float)


def _tables(command: _Command) -> None:
    add = command.group("reading tables")
    add("--column NAME=HEADER", "such as route_id=Tour; may repeat", type=_mapping, action="append")
    add("--ignore HEADER", "a column not to read; may repeat", ".tables.ignore", str, action="append")
    add("--sheet NAME", "which sheet of a workbook", ".tables.sheet", str)
    add = add.one_of()
    add.switch("--day-first", "03/04/2025 is in April", ".tables.day_first", True)
    add.switch("--month-first", "03/04/2025 is in March", ".tables.day_first", False)

    add = command.group("what a table lacks")
    add("--depot LAT,LNG", "south of the equator, write it as --depot=-33.9,18.4", ".tables.depot", _place)
    add("--depot-id ID", "the depot's stop id, if it is not 'depot'", ".fleet.depot_id", str)
    add("--departure HH:MM", "the time of day", ".tables.departure", str)
    add("--date YYYY-MM-DD", "the day of the stops", ".tables.date", str)
    add("--service-minutes N", "time at a stop (default: learned)", ".roads.service_seconds", minutes)

    add = command.group("a table's travel times (default: estimated from coordinates)").one_of()
    add("--matrix --distances FILE", "times or kilometres between stop ids", ".roads.matrix", str)
    add("--osrm URL", "an OSRM server, which is sent the coordinates", ".roads.osrm", str)
    add("--valhalla URL", "a Valhalla server, likewise", ".roads.valhalla", str)


# argparse puts these names in its messages.
def numbers(text: str) -> list[float]:
    return [float(part) for part in text.split(",")]


def date(text: str) -> datetime.date:
    return datetime.date.fromisoformat(text)


def minutes(text: str) -> float:
    return 60 * float(text)


def _number_or_path(text: str) -> int | Path:
    return int(text) if text.isdecimal() else Path(text)


def _mapping(text: str, example: str = "route_id=Tour") -> tuple[str, str]:
    name, _, value = text.partition("=")
    if not name or not value:
        raise ArgumentTypeError(f"{text!r} is not like {example}")
    return name.strip(), value


_move = partial(_mapping, example="'C17=Van 2'")


def _place(text: str) -> tuple[float, float]:
    try:
        latitude, longitude = map(float, text.split(","))
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is not like 52.3702,4.8952") from None
    return latitude, longitude
