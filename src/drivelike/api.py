"""Single routes from Python. Data may be a DataFrame, a table's file, or an rc-cli data folder."""

from os import PathLike
from pathlib import Path

from drivelike.domain.settings import Settings
from drivelike.domain.snapshot import Snapshot
from drivelike.formats.files import exclusive
from drivelike.formats.snapshot import as_model, load_model, save_model
from drivelike.workflows.history import Data, as_folder, open_history
from drivelike.workflows.likeness import Likeness, likeness
from drivelike.workflows.models import built, updated
from drivelike.workflows.parallel import Pool
from drivelike.workflows.plans import Plans, plan_folder
from drivelike.workflows.table_plans import plan_table


def fit(history: Data, settings: Settings | None = None, *, matrix: "Data | None" = None) -> Snapshot:
    """Learn from driven routes. `matrix` is a table of travel times between their stops."""
    settings = settings or Settings()
    return built(open_history(history, settings, matrix=matrix), settings, Pool(settings))


def update(
    model: Snapshot | str | PathLike[str],
    history: Data,
    settings: Settings | None = None,
    *,
    matrix: "Data | None" = None,
) -> Snapshot:
    """A model that knows these routes too. `model` is left as it is, and returned if they add nothing."""
    model, settings = as_model(model, Snapshot), settings or Settings()
    return updated(model, open_history(history, settings, model, matrix), settings, Pool(settings))


def plan(
    model: Snapshot | str | PathLike[str],
    stops: Data,
    settings: Settings | None = None,
    *,
    matrix: "Data | None" = None,
) -> Plans:
    """Order new routes' stops. Nothing is written until `Plans.write` is called."""
    model, settings = as_model(model, Snapshot), settings or Settings()
    if folder := as_folder(stops):
        return plan_folder(model, folder, settings, Pool(settings))
    return plan_table(model, stops, settings, Pool(settings), matrix)


def score(
    plans: "Plans | Data", driven: Data, settings: Settings | None = None, *, matrix: "Data | None" = None
) -> Likeness:
    """How far plans, or a plan's table, are from the routes as they were then driven."""
    settings = settings or Settings()
    return likeness(plans, driven, settings, Pool(settings), matrix)


def save(model: Snapshot, folder: str | PathLike[str]) -> None:
    """A model that is already there stays whole until the new one is."""
    with exclusive(Path(folder)):
        save_model(model, Path(folder))


def load(folder: str | PathLike[str]) -> Snapshot:
    return load_model(Path(folder), Snapshot)
