"""What each command calls. Each imports only what it needs, since imports are most of a short run."""

from argparse import Namespace
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec import structs

from drivelike.cli.arguments import TABLE_OR_FOLDER
from drivelike.errors import InputError, needs_extra
from drivelike.io.challenge.layout import DataFolder
from drivelike.parallel.pool import Pool
from drivelike.settings import Settings, read_settings

if TYPE_CHECKING:
    from drivelike.io.plans import Plans
    from drivelike.report.page import Tiles

_ROAD_SOURCES = ("matrix", "osrm", "valhalla")
UNASSIGNED = 3
"""The exit code of a plan that leaves stops out."""


def run(arguments: Namespace) -> int:
    """Run the command that the arguments name, and return its exit code."""
    settings = _settings(arguments)
    Pool.show_progress = True
    try:
        return _COMMANDS[arguments.command](arguments, settings) or 0
    finally:
        Pool.show_progress = False


def _settings(arguments: Namespace) -> Settings:
    """The settings of `--config`, with the options laid over them."""
    settings = read_settings(arguments.config) if arguments.config else Settings()
    given: dict[str, dict[str, Any]] = defaultdict(dict)
    for path, value in vars(arguments).items():
        if path.startswith(".") and value is not None:
            group, _, name = path[1:].rpartition(".")
            given[group][name] = value
    if columns := getattr(arguments, "column", None):
        given["tables"]["columns"] = settings.tables.columns | dict(columns)
    if given["roads"].keys() & _ROAD_SOURCES:  # One of them overrides any that the settings name.
        given["roads"] = dict.fromkeys(_ROAD_SOURCES) | given["roads"]

    for_tables = given["tables"] or given["roads"] or any(map(vars(arguments).get, ("vehicles", "capacity")))
    if for_tables and "data" in arguments and arguments.data.is_dir():
        raise InputError(f"{arguments.data} is a data folder, so leave out the options for tables")
    groups = {name: structs.replace(getattr(settings, name), **own) for name, own in given.items() if name}
    return structs.replace(settings, **given[""], **groups)


def _model_folder(arguments: Namespace) -> Path:
    """Where the model is kept: in `--model`, or else in its place in an rc-cli data folder."""
    if not arguments.data.exists():
        raise InputError(f"{arguments.data} does not exist; give {TABLE_OR_FOLDER}")
    if not arguments.model and not arguments.data.is_dir():
        raise InputError("say which folder the model is kept in, as in --model model")
    return arguments.model or DataFolder(arguments.data).model


def _vehicles(arguments: Namespace) -> dict[str, Any]:
    return {"vehicles": arguments.vehicles, "capacity": arguments.capacity}


def _exit_code(plans: Plans) -> int:
    return UNASSIGNED if any(day.unassigned for day in plans.days) else 0


def _tiles(arguments: Namespace) -> Tiles | None:
    from drivelike.report.page import Tiles

    if arguments.tiles is None:
        return None
    return Tiles(arguments.tiles or Tiles.url, arguments.tile_credit or Tiles.credit)


def _demo(arguments: Namespace, settings: Settings) -> None:
    from drivelike.demo import demo

    print(demo(arguments.folder, settings))


def _build(arguments: Namespace, settings: Settings) -> None:
    from drivelike.fitting.models import build_into
    from drivelike.io.sources import open_history

    folder = _model_folder(arguments)
    history = open_history(arguments.data, settings, **_vehicles(arguments))
    build_into(folder, replace(history, force=bool(arguments.force)), settings)


def _update(arguments: Namespace, settings: Settings) -> None:
    from drivelike.api import update
    from drivelike.fitting.models import change_in

    given = {"history": arguments.data, "settings": settings, "force": bool(arguments.force)}
    change_in(_model_folder(arguments), partial(update, **given, **_vehicles(arguments)))


def _forget(arguments: Namespace, settings: Settings) -> None:
    from drivelike.fitting.forgetting import forget
    from drivelike.fitting.models import change_in

    what = {"stops": arguments.stop or (), "routes": arguments.route or (), "before": arguments.before}
    change_in(arguments.model, partial(forget, **what, settings=settings))


def _apply(arguments: Namespace, settings: Settings) -> None:
    from drivelike.dispatch import apply_folder, plan_table

    model, stops = _model_folder(arguments), arguments.data
    if stops.is_dir():
        if arguments.out:
            raise InputError("--out is for tables; a data folder's plans go to its model_apply_outputs")
        apply_folder(DataFolder(stops), settings, model)
    elif not arguments.out:
        raise InputError("say where the plan should go, as in --out plan.csv")
    else:
        plan_table(model, stops, settings, out=arguments.out, **_vehicles(arguments))


def _fleet_plan(arguments: Namespace, settings: Settings) -> int:
    from drivelike.dispatch import plan_orders

    plans = plan_orders(arguments.model, arguments.data, settings, out=arguments.out, **_vehicles(arguments))
    return _exit_code(plans)


def _replan(arguments: Namespace, settings: Settings) -> int:
    from drivelike.replanning import replan

    plans = replan(
        arguments.model,
        arguments.data,
        settings,
        add=arguments.add,
        cancel=arguments.cancel or (),
        without=arguments.without or (),
        move=arguments.move or (),
        done=arguments.done,
        now=arguments.now,
        out=arguments.out,
        **_vehicles(arguments),
    )
    return _exit_code(plans)


def _costs(arguments: Namespace, settings: Settings) -> None:
    from drivelike.arc_costs import costs

    costs(arguments.model, arguments.data, settings, out=arguments.out, **_vehicles(arguments))


def _serve(arguments: Namespace, settings: Settings) -> None:
    with needs_extra("serve", "drivelike serve"):
        from drivelike.service.server import serve

    serve(arguments.model, settings, arguments.host, arguments.port, _tiles(arguments))


def _score(arguments: Namespace, settings: Settings) -> None:
    from drivelike.evaluation.challenge import score_folder

    scores = score_folder(DataFolder(arguments.folder))
    routes, valid = len(scores.route_scores), sum(scores.route_feasibility.values())
    print(
        f"Score {scores.submission_score:.5f} over {routes} routes, {valid} of them valid (lower is closer)."
    )


def _backtest(arguments: Namespace, settings: Settings) -> None:
    from drivelike.evaluation.backtest import backtest
    from drivelike.evaluation.curves import CHART_SUFFIXES
    from drivelike.io.files import publish
    from drivelike.io.tables.writing import check_outputs, table_bytes

    out, chart = arguments.out, arguments.curves
    if out:
        check_outputs([out], [arguments.data, settings.roads.matrix])
    if chart:
        check_outputs([chart], [], CHART_SUFFIXES)
    result = backtest(
        arguments.data, settings, methods=arguments.methods, days=arguments.days, curves=bool(chart)
    )
    print(f"\n{result}")
    files = {out: table_bytes(result.to_frame(), out)} if out else {}
    publish(files | ({chart: result.curves.chart(chart.suffix)} if result.curves else {}))


def _fleet_backtest(arguments: Namespace, settings: Settings) -> None:
    from drivelike.evaluation.fleet_backtest import backtest

    result = backtest(
        arguments.data,
        settings=settings,
        days=arguments.days,
        methods=arguments.methods or (),
        betas=arguments.betas or (),
        out=arguments.out,
        **_vehicles(arguments),
    )
    print(f"\n{result}")


def _compare(arguments: Namespace, settings: Settings) -> None:
    from drivelike.evaluation.compare import compare

    comparison = compare(arguments.a, arguments.b, arguments.driven, settings)
    print(f"A: {arguments.a}\nB: {arguments.b}\n{comparison}")


def _report(arguments: Namespace, settings: Settings) -> None:
    from drivelike.report.writing import write_report

    write_report(
        arguments.plans,
        arguments.out,
        settings,
        driven=arguments.driven,
        model=arguments.model,
        tiles=_tiles(arguments),
    )


_COMMANDS: dict[str, Callable[[Namespace, Settings], int | None]] = {
    "demo": _demo,
    "build": _build,
    "apply": _apply,
    "fleet build": _build,
    "fleet plan": _fleet_plan,
    "fleet backtest": _fleet_backtest,
    "replan": _replan,
    "costs": _costs,
    "serve": _serve,
    "update": _update,
    "forget": _forget,
    "score": _score,
    "backtest": _backtest,
    "compare": _compare,
    "report": _report,
}
