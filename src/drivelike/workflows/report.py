"""One HTML page on a batch of plans: an rc-cli data folder, a plan table or a fleet's plan."""

import logging
from os import PathLike
from pathlib import Path
from typing import TypeAlias, TypeVar

from drivelike.domain.errors import InputError
from drivelike.domain.fleet_model import FleetModel
from drivelike.domain.settings import Settings
from drivelike.domain.snapshot import Snapshot
from drivelike.domain.workers import Workers
from drivelike.formats.challenge.layout import DataFolder
from drivelike.formats.files import publish
from drivelike.formats.snapshot import MANIFEST, load_model
from drivelike.report.content import Learned, Report
from drivelike.report.habits import zone_habits
from drivelike.report.page import Tiles, render
from drivelike.workflows.history import Data, open_history, open_plan
from drivelike.workflows.parallel import Pool
from drivelike.workflows.report_routes import folder_rows, table_rows

log = logging.getLogger(__name__)

Location: TypeAlias = str | PathLike[str]
Model = TypeVar("Model")

_FILE_NAME = "report.html"


def report(
    plans: Data,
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
    workers, path = workers or Pool(settings), Path(plans) if isinstance(plans, str | PathLike) else None
    if path and path.is_dir():
        if driven is not None:
            raise InputError(
                f"{path} is a data folder, whose driven routes are in model_score_inputs; drop --driven"
            )
        return report_folder(path, workers, model=model, out=out, tiles=tiles)

    from drivelike.formats.fleet.plan_reading import read_fleet_plan  # A data folder needs no pandas.

    title, page = (
        path.name if path else "Plan",
        _page_path(out, path.with_suffix(".html") if path else Path(_FILE_NAME)),
    )
    if days := read_fleet_plan(plans, settings.tables):
        from drivelike.workflows.report_fleet import fleet_report

        return _write(
            fleet_report(title, days, driven, _loaded(model, FleetModel), distances, settings), page, tiles
        )
    snapshot = _loaded(model, Snapshot)
    planned = open_plan(plans, settings, snapshot.pace if snapshot else None)
    if planned.pace is None:  # The plan's own arrival times tell at what pace it was made.
        planned = planned.learning_pace()
    rows = table_rows(planned, None if driven is None else open_history(driven, settings), workers)
    return _write(Report(title=title, rows=rows, learned=_learned(snapshot)), page, tiles)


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
    if isinstance(model, str | PathLike):
        return load_model(Path(model), kind)
    if model is None or isinstance(model, kind):
        return model
    raise InputError(f"these plans come from a {kind.__name__}, not from a {type(model).__name__}")


def _learned(snapshot: Snapshot | None) -> Learned | None:
    if snapshot is None:
        return None
    losses = {depot: own.losses for depot, own in sorted(snapshot.weights.items()) if own.losses}
    return Learned(method=snapshot.method, habits=zone_habits(snapshot), losses=losses)


def _write(content: Report, path: Path, tiles: Tiles | None) -> Path:
    publish({path: render(content, tiles)})
    log.info("Wrote %s. It holds your customers' locations, so share it with care.", path)
    if tiles:
        log.info("Its maps ask %s for street tiles, which tells that server where they are.", tiles.origin)
    return path
