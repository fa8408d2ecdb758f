"""One HTML page on a batch of plans: those of an rc-cli data folder, of `apply` or of `fleet plan`."""

import logging
from dataclasses import replace
from os import PathLike
from pathlib import Path
from urllib.parse import quote

from msgspec import structs

from drivelike.errors import InputError
from drivelike.io.files import publish
from drivelike.io.plans import Plans
from drivelike.io.sources import Data, as_folder, open_history, open_travel
from drivelike.model.snapshot import Snapshot, with_reading
from drivelike.model.storage import MANIFEST, Model, as_model
from drivelike.problem.day import Travel
from drivelike.report.content import Report
from drivelike.report.habits import learned_by
from drivelike.report.page import Tiles, render
from drivelike.report.routes import FOLDER_TIMES, folder_rows
from drivelike.report.tables import table_rows
from drivelike.settings import Settings
from drivelike.travel.roads import Roads
from drivelike.travel.stamps import learn_pace

log = logging.getLogger(__name__)

_FILE_NAME = "report.html"


def write_report(
    plans: Plans | Data,
    out: str | PathLike[str] | None = None,
    settings: Settings | None = None,
    *,
    driven: Data | None = None,
    model: Model | None = None,
    distances: Data | None = None,
    tiles: Tiles | None = None,
) -> Path:
    """Write a page with a table and maps of planned routes. It holds the customers' locations.

    Args:
        plans: From `plan`; or a plan's table, or a data folder that holds proposals.
        out: By default `report.html` in the data folder, or `NAME-report.html` beside the table.
        settings: How to read tables.
        driven: A history table, to show beside the plans.
        model: The model that planned them, to show what it learned. It remembers how to read tables.
        distances: The travel times or kilometres that the plans were made with.
        tiles: A street map to draw behind the routes.

    Returns:
        The page's path.

    Raises:
        InputError: If a file cannot be read, or `out` does not end in .html.
    """
    settings, folder = settings or Settings(), as_folder(plans)
    path = Path(plans) if isinstance(plans, str | PathLike) else None
    page = Path(out) if out else (path or Path()) / _FILE_NAME
    if path and not (out or folder):  # Not plan.html, which may be the drivers' printable sheets.
        page = path.with_name(f"{path.stem}-{_FILE_NAME}")
    if page.suffix.lower() not in (".html", ".htm"):  # Nor can it then be an input.
        raise InputError(f"a report is a web page, so cannot be {page}; end its name in .html")
    if folder and driven is not None:
        raise InputError(f"{path} has its driven routes in model_score_inputs; leave out --driven")
    model = model or (folder.model if folder and (folder.model / MANIFEST).exists() else None)
    snapshot, title = None if model is None else as_model(model), path.resolve().name if path else "Plan"

    travel = None
    if folder:
        report = Report(title=title, rows=folder_rows(folder, settings), times=FOLDER_TIMES)
    else:
        report, travel = _on_table(title, plans, driven, snapshot, distances, settings)
    learned = learned_by(snapshot, report.is_fleet, travel) if snapshot else None
    publish({page: render(structs.replace(report, learned=learned), tiles)})
    log.info("Wrote %s. It holds your customers' locations, so share it with care.", page)
    if tiles:
        log.info("Its maps ask %s for street tiles, which tells that server where they are.", tiles.origin)
        if tiles.needs_referer:
            log.info(
                "That server's policy bars pages that are opened as files. For streets, run 'python -m "
                "http.server --bind 127.0.0.1' in the page's folder, and open http://127.0.0.1:8000/%s.",
                quote(page.name),
            )
    return page


def _on_table(
    title: str,
    plans: Plans | Data,
    driven: Data | None,
    model: Snapshot | None,
    distances: Data | None,
    settings: Settings,
) -> tuple[Report, Travel | None]:
    from drivelike.io.tables.columns import PLAN  # A data folder needs no pandas, which these import.
    from drivelike.io.tables.days import Reading, is_fleet_plan, read_days
    from drivelike.io.tables.history import past_routes
    from drivelike.io.tables.stated import stated_itineraries, stated_times

    settings = with_reading(settings, model.settings) if model else settings
    territories = model.territories if model else ()
    table = plans.table if isinstance(plans, Plans) else plans
    listing = read_days(table, PLAN, Reading(settings, territories))
    itineraries, routes = stated_itineraries(listing), past_routes(listing)
    travel = open_travel(settings, listing.days, distances)
    # Without a model, the plan's own arrival times tell at what pace it was made.
    roads = model.roads(settings, travel) if model else Roads(settings, travel=travel)
    roads = roads if roads.pace else replace(roads, pace=learn_pace(routes))
    history = []
    if driven is not None:
        history = [
            own.load() for own in open_history(driven, settings, distances, territories=territories).routes
        ]
    is_fleet = is_fleet_plan(listing.table)
    rows, times = table_rows(itineraries, routes, history, roads, is_fleet, stated_times(listing.table))
    measures = itineraries[0].measures
    return Report(title=title, rows=rows, times=times, measures=measures, is_fleet=is_fleet), travel
