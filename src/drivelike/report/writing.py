"""One HTML page on a batch of plans: those of an rc-cli data folder, of `apply` or of `fleet plan`."""

import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import chain, islice
from os import PathLike
from pathlib import Path

import numpy as np

from drivelike.errors import InputError
from drivelike.evaluation.compare import counterparts
from drivelike.io.challenge.layout import DataFolder
from drivelike.io.challenge.results import read_sequences, read_summary
from drivelike.io.challenge.routes import read_new_routes
from drivelike.io.files import publish
from drivelike.io.plans import Plans
from drivelike.io.sources import Data, as_folder, open_history, open_plan, open_travel
from drivelike.model.snapshot import DepotWeights, Snapshot, StopWeights
from drivelike.model.storage import MANIFEST, Model, as_model
from drivelike.parallel.pool import Pool
from drivelike.problem.day import Travel
from drivelike.problem.history import PastRoute, in_counting_order
from drivelike.problem.plan import WITHOUT_A_ROUTE, StatedRoute
from drivelike.report.content import Learned, Report, Row
from drivelike.report.fleet import day_row
from drivelike.report.habits import stop_habits, zone_habits
from drivelike.report.page import Tiles, render
from drivelike.report.routes import FolderRoute, stated_row
from drivelike.settings import Settings
from drivelike.travel.pace import learn_pace, timed_legs
from drivelike.travel.roads import Roads

log = logging.getLogger(__name__)

_FILE_NAME = "report.html"


def write_report(
    plans: "Plans | Data",
    out: str | PathLike[str] | None = None,
    settings: Settings | None = None,
    *,
    driven: "Data | None" = None,
    model: Model | None = None,
    distances: "Data | None" = None,
    tiles: Tiles | None = None,
) -> Path:
    """Write a page with a table and maps of planned routes. It holds the customers' locations.

    Args:
        plans: From `plan`; or a plan's table, or a data folder that holds proposals.
        out: By default `report.html` in the data folder, or `NAME-report.html` beside the table.
        settings: How to read tables.
        driven: A history table, to show beside the plans.
        model: The model that planned them, to show what it learned.
        distances: The travel times or kilometres that the plans were made with.
        tiles: A street map to draw behind the routes.

    Returns:
        The page's path.

    Raises:
        InputError: If a file cannot be read, or `out` does not end in .html.
    """
    settings, folder = settings or Settings(), as_folder(plans)
    path = Path(plans) if isinstance(plans, str | PathLike) else None
    # Not plan.html, which may be the drivers' printable sheets.
    beside = (
        path.with_name(f"{path.stem}-{_FILE_NAME}") if path and not folder else (path or Path()) / _FILE_NAME
    )
    if (page := Path(out or beside)).suffix.lower() not in (".html", ".htm"):  # Nor can it then be an input.
        raise InputError(f"a report is a web page, so cannot be {page}; end its name in .html")
    if folder and driven is not None:
        raise InputError(f"{path} has its driven routes in model_score_inputs; leave out --driven")
    model = model or (folder.model if folder and (folder.model / MANIFEST).exists() else None)
    snapshot, title = None if model is None else as_model(model), path.resolve().name if path else "Plan"

    with Pool(settings) as pool:
        if folder:
            report = Report(title=title, rows=_folder_rows(folder, pool), learned=_learned(snapshot))
        else:
            table = plans.table if isinstance(plans, Plans) else plans
            report = _table_report(title, table, driven, snapshot, distances, settings, pool)
    publish({page: render(report, tiles)})
    log.info("Wrote %s. It holds your customers' locations, so share it with care.", page)
    if tiles:
        log.info("Its maps ask %s for street tiles, which tells that server where they are.", tiles.origin)
    return page


def _folder_rows(data: DataFolder, pool: Pool) -> list[Row]:
    """Every figure but the confidence is worked out afresh, since `scores.json` may be of other proposals."""
    routes = read_new_routes(data)
    if not data.proposals.exists():
        raise InputError(f"{data.proposals} is missing; run apply first")
    summary, proposals = read_summary(data), read_sequences(data.proposals, "proposed")
    confidence = {route_id: own.confidence for route_id, own in summary.routes.items()} if summary else {}
    answers = data.score_input("actual_sequences")
    actuals = read_sequences(answers, "actual") if answers.exists() else {}
    entries = [
        FolderRoute(route, proposals.get(route.id), actuals.get(route.id, ()), confidence.get(route.id))
        for route in routes
    ]
    return list(pool.map(FolderRoute.row, entries, "Drawing routes", batch=64))


def _table_report(
    title: str,
    table: Data,
    history: "Data | None",
    model: Snapshot | None,
    matrix: "Data | None",
    settings: Settings,
    pool: Pool,
) -> Report:
    territories = model.territories if model else ()
    stated, is_fleet = open_plan(table, settings, territories)
    routes = [own.route for own in stated]
    # Without a model, the plan's own arrival times tell at what pace it was made.
    pace = (model and model.pace) or learn_pace(timed_legs(routes))
    roads = Roads(settings, pace, open_travel(settings, [past.day for past in routes], matrix))

    # A fleet's vehicle is shown beside the route with which it shares most stops, whoever drove that.
    planned, driven = defaultdict(list), defaultdict(list)
    for own in sorted(
        stated,
        key=lambda own: (
            (own.route.key.chronologically()[:2], in_counting_order(own.route.key.id)) if is_fleet else ()
        ),
    ):
        planned[own.route.key._replace(id="") if is_fleet else own.route.key].append(own)
    for past in (
        open_history(history, settings, matrix, territories=territories).routes if history is not None else ()
    ):
        driven[past.key._replace(id="") if is_fleet else past.key].append(past.load())
    twins = {key: driven[other] for key, other in counterparts(planned, driven).items()}
    if driven and not twins:
        log.warning(
            "None of the planned routes is among the driven ones. Do their ids, dates and depots agree?"
        )

    entries = {key: _entries(own, twins.get(key, ()), is_fleet) for key, own in planned.items()}
    drawn = pool.map(partial(stated_row, roads), list(chain(*entries.values())), "Drawing routes", batch=64)
    rows, remaining = [], iter(list(drawn))
    for key in entries:
        vehicles = list(islice(remaining, len(entries[key])))
        rows += (
            [day_row(key, planned[key], twins.get(key, ()), vehicles), *vehicles] if is_fleet else vehicles
        )
    return Report(title=title, rows=rows, learned=_learned(model, is_fleet, roads.travel), is_fleet=is_fleet)


def _entries(
    planned: Sequence[StatedRoute], driven: Sequence[PastRoute], is_fleet: bool
) -> list[tuple[StatedRoute, list[str], list[str]]]:
    routes, visits = (
        [own for own in planned if own.route.key.id != WITHOUT_A_ROUTE],
        [past.stops for past in driven],
    )
    fleet, entries = [own.route.key.id for own in routes if is_fleet], []
    for own in routes:
        shared = [len(set(own.route.day.jobs.labels()).intersection(stops)) for stops in visits]
        entries.append(
            (own, visits[np.argmax(shared)] if any(shared) or (shared and not is_fleet) else [], fleet)
        )
    return entries


def _learned(model: Snapshot | None, is_fleet: bool = False, travel: Travel | None = None) -> Learned | None:
    if model is None:
        return None
    weights: Mapping[str, DepotWeights | StopWeights] = model.stop_weights if is_fleet else model.weights
    losses = {depot: weights[depot].losses for depot in sorted(weights) if weights[depot].losses}
    if is_fleet:
        return Learned(method=model.settings.fleet.method, habits=stop_habits(model, travel), losses=losses)
    networks = {"Networks": model.context.losses} if model.context else {}
    return Learned(method=model.method, habits=zone_habits(model), losses=networks | losses)
