"""One HTML page on a batch of plans: an rc-cli data folder, a plan table or a fleet's plan."""

import logging
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias, TypeVar

from drivelike.domain.errors import InputError
from drivelike.domain.fleet_model import FleetModel
from drivelike.domain.settings import Settings
from drivelike.domain.snapshot import Snapshot
from drivelike.domain.workers import Workers
from drivelike.formats.challenge.layout import DataFolder
from drivelike.formats.files import publish
from drivelike.formats.snapshot import MANIFEST, as_model
from drivelike.report.content import Learned, Report
from drivelike.report.habits import zone_habits
from drivelike.report.page import Tiles, render
from drivelike.workflows.history import Data
from drivelike.workflows.parallel import Pool
from drivelike.workflows.report_routes import folder_rows, table_rows

if TYPE_CHECKING:
    from drivelike.workflows.plans import Plans

log = logging.getLogger(__name__)

Location: TypeAlias = str | PathLike[str]
Model = TypeVar("Model")

_FILE_NAME = "report.html"


def report(
    plans: "Plans | Data",
    out: Location | None = None,
    settings: Settings | None = None,
    *,
    driven: "Data | None" = None,
    model: Snapshot | FleetModel | Location | None = None,
    distances: "Data | None" = None,
    tiles: Tiles | None = None,
    workers: Workers | None = None,
) -> Path:
    """Write the page and return its path: by default in the data folder, or beside the plan.

    `driven` is a history table. `distances` is the table that a fleet's plan was made with.
    """
    settings = settings or Settings()
    workers = workers or Pool(settings)
    path = Path(plans) if isinstance(plans, str | PathLike) else None
    if path and path.is_dir():
        if driven is not None:
            raise InputError(f"{path} has its driven routes in model_score_inputs; leave out --driven")
        return report_folder(path, workers, model=model, out=out, tiles=tiles)

    # A data folder needs no pandas, which these import.
    from drivelike.formats.fleet.plan_reading import read_fleet_plan
    from drivelike.workflows.plans import Plans
    from drivelike.workflows.report_fleet import fleet_report

    table, title = plans.table if isinstance(plans, Plans) else plans, path.name if path else "Plan"
    # Not plan.html, which may be the drivers' printable sheets.
    page = _page_path(out, path.with_name(f"{path.stem}-{_FILE_NAME}") if path else Path(_FILE_NAME))
    if days := read_fleet_plan(table, settings.tables):
        content = fleet_report(title, days, driven, _loaded(model, FleetModel), distances, settings)
    else:
        snapshot = _loaded(model, Snapshot)
        rows = table_rows(table, driven, snapshot.pace if snapshot else None, settings, workers)
        content = Report(title=title, rows=rows, learned=_learned(snapshot))
    return _write(content, page, tiles)


def report_folder(
    root: Path,
    workers: Workers,
    *,
    model: Snapshot | FleetModel | Location | None = None,
    out: Location | None = None,
    tiles: Tiles | None = None,
) -> Path:
    data, page = DataFolder(root), _page_path(out, root / _FILE_NAME)
    snapshot = _loaded(model or (data.model if (data.model / MANIFEST).exists() else None), Snapshot)
    rows = folder_rows(data, workers)
    return _write(Report(title=root.resolve().name, rows=rows, learned=_learned(snapshot)), page, tiles)


def _page_path(out: Location | None, default: Path) -> Path:
    path = Path(out) if out else default
    if path.suffix.lower() not in (".html", ".htm"):  # Which also keeps it from replacing an input.
        raise InputError(f"a report is a web page, so cannot be {path}; end its name in .html")
    return path


def _loaded(model: Snapshot | FleetModel | Location | None, kind: type[Model]) -> Model | None:
    return None if model is None else as_model(model, kind)


def _learned(snapshot: Snapshot | None) -> Learned | None:
    if snapshot is None:
        return None
    losses = {depot: own.losses for depot, own in sorted(snapshot.weights.items()) if own.losses}
    if snapshot.context:
        losses = {"Networks": snapshot.context.losses, **losses}
    return Learned(method=snapshot.method, habits=zone_habits(snapshot), losses=losses)


def _write(content: Report, path: Path, tiles: Tiles | None) -> Path:
    publish({path: render(content, tiles)})
    log.info("Wrote %s. It holds your customers' locations, so share it with care.", path)
    if tiles:
        log.info("Its maps ask %s for street tiles, which tells that server where they are.", tiles.origin)
    return path
