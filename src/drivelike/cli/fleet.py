"""`drivelike fleet build`, `plan` and `backtest`."""

import datetime
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from drivelike.cli.options import Commands, add_command
from drivelike.cli.table_options import add_depot_options, table_settings_from

if TYPE_CHECKING:
    from drivelike.domain.settings import Settings

METHODS = ("precedent", "markov", "inverse", "distance")
_FLEET_OPTIONS = ("depot_id", "use_all", "overload_percent", "time_limit", "beta")
_HISTORY = "a table of past visits: date, vehicle, sequence, stop, lat, lon, demand"
_VEHICLES = "a table of vehicles: vehicle, capacity, shift_start, shift_end"


def register(commands: Commands) -> None:
    summary = "split each day's stops over several vehicles, as the planner would"
    actions = commands.add_parser("fleet", help=summary, description=summary).add_subparsers(
        title="commands", metavar="COMMAND", required=True
    )

    build = _add(actions, "build", "learn a fleet model from a planner's history")
    build.add_argument("history", type=Path, metavar="HISTORY", help=_HISTORY)
    build.add_argument("--model", type=Path, metavar="DIR", required=True, help="where to save the model")
    build.add_argument("--method", dest="fleet_method", choices=METHODS, help="default: precedent")
    build.add_argument("--vehicles", type=Path, metavar="TABLE", help=_VEHICLES)
    build.set_defaults(run=_build)

    plan = _add(actions, "plan", "plan a table of stops with a fleet model")
    plan.add_argument("stops", type=Path, metavar="STOPS", help="a table: date, stop, lat, lon, demand")
    plan.add_argument("--model", type=Path, metavar="DIR", required=True, help="from 'fleet build'")
    plan.add_argument("--vehicles", metavar="N|TABLE", required=True, help=f"a number, or {_VEHICLES}")
    plan.add_argument("--out", type=Path, metavar="TABLE", required=True, help="where to write the plan")
    plan.add_argument("--date", type=date, metavar="YYYY-MM-DD", help="for stops without one")
    plan.add_argument("--beta", type=float, metavar="B", help="0: fewest kilometres; 1: most like history")
    _add_search_options(plan)
    plan.set_defaults(run=_plan)

    test = _add(actions, "backtest", "plan the latest days from earlier ones, and compare with the planner")
    test.add_argument("history", type=Path, metavar="HISTORY", help=_HISTORY)
    test.add_argument("--days", type=int, default=20, metavar="N", help="how many to test (default: 20)")
    test.add_argument("--method", dest="methods", action="append", choices=METHODS, help="may be repeated")
    test.add_argument("--beta", dest="betas", type=numbers, metavar="B,B,...", help="such as 0,0.5,0.9,1")
    test.add_argument("--vehicles", type=Path, metavar="TABLE", help=_VEHICLES)
    test.add_argument("--out", type=Path, metavar="TABLE", help="write each day's figures here")
    _add_search_options(test)
    test.set_defaults(run=_backtest)


def _add(actions: Commands, name: str, summary: str) -> ArgumentParser:
    parser = add_command(actions, name, summary)
    parser.add_argument("--capacity", type=float, metavar="LOAD", help="of vehicles without their own")
    parser.add_argument("--distances", type=Path, metavar="TABLE", help="from, to, km and maybe minutes")
    parser.add_argument("--depot-id", metavar="ID", help="the depot's stop id, if it is not 'depot'")
    add_depot_options(parser)
    return parser


def _add_search_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--at-most", dest="use_all", action="store_false", default=None, help="vehicles may stay at the depot"
    )
    add("--overload", dest="overload_percent", type=float, metavar="PERCENT", help="allowed over capacity")
    add("--time-limit", type=float, metavar="SECONDS", help="for each day (default: 600)")


# argparse puts these two names in its messages.
def date(text: str) -> datetime.date:
    return datetime.date.fromisoformat(text)


def numbers(text: str) -> list[float]:
    return [float(part) for part in text.split(",")]


def _settings(arguments: Namespace) -> "Settings":
    from msgspec.structs import replace

    settings = table_settings_from(arguments)
    given = {name: getattr(arguments, name, None) for name in _FLEET_OPTIONS}
    given["method"] = getattr(arguments, "fleet_method", None)
    chosen = {name: value for name, value in given.items() if value is not None}
    return replace(settings, fleet=replace(settings.fleet, **chosen))


def _tables(arguments: Namespace) -> dict[str, Any]:
    return {
        "capacity": arguments.capacity,
        "distances": arguments.distances,
        "settings": _settings(arguments),
    }


def _build(arguments: Namespace) -> None:
    from drivelike.workflows.fleet import build, save

    save(build(arguments.history, vehicles=arguments.vehicles, **_tables(arguments)), arguments.model)
    print(f"Wrote {arguments.model}.")


def _plan(arguments: Namespace) -> None:
    from drivelike.workflows.fleet import load, plan

    vehicles = int(arguments.vehicles) if arguments.vehicles.isdecimal() else Path(arguments.vehicles)
    options = {"date": arguments.date, "out": arguments.out, **_tables(arguments)}
    plan(load(arguments.model), arguments.stops, vehicles, **options)
    print(f"Wrote {arguments.out}.")


def _backtest(arguments: Namespace) -> None:
    from drivelike.workflows.fleet_backtest import backtest
    from drivelike.workflows.parallel import Pool

    options = _tables(arguments)
    options |= {"days": arguments.days, "methods": arguments.methods or (), "betas": arguments.betas or ()}
    workers = Pool(options["settings"], progress=True)
    print(
        backtest(
            arguments.history, vehicles=arguments.vehicles, workers=workers, out=arguments.out, **options
        )
    )
