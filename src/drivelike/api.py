"""Build, update and plan from Python. Data may be a DataFrame, a table's file or an rc-cli data folder."""

from dataclasses import replace

from drivelike.dispatch import plan_folder, plan_table
from drivelike.fitting.models import fit_model, update_model
from drivelike.io.plans import Plans
from drivelike.io.sources import Data, as_folder, open_history
from drivelike.model.snapshot import Snapshot
from drivelike.model.storage import Model, as_model
from drivelike.parallel.pool import Pool
from drivelike.planner.planner import Planner
from drivelike.settings import Settings


def fit(
    history: Data,
    settings: Settings | None = None,
    *,
    matrix: Data | None = None,
    vehicles: Data | None = None,
    capacity: float | None = None,
    force: bool = False,
) -> Snapshot:
    """Learn from driven routes, both who takes what and in which order.

    Args:
        history: A row for each visit.
        settings: The method, and how to read tables.
        matrix: Travel times or kilometres between the stops, in place of the settings' source.
        vehicles: Their capacities, shifts and drivers, where the history lacks them.
        capacity: Of a vehicle that has none of its own.
        force: Take routes that look like accidents, such as one dated a year after all others.

    Returns:
        A model that serves `plan`, `fleet.plan`, `Planner` and `update`.

    Raises:
        InputError: If a table cannot be read, or holds no usable route.
    """
    settings = settings or Settings()
    opened = open_history(history, settings, matrix, vehicles, capacity)
    with Pool(settings) as pool:
        return fit_model(replace(opened, force=force), settings, pool)


def update(
    model: Model,
    history: Data,
    settings: Settings | None = None,
    *,
    matrix: Data | None = None,
    vehicles: Data | None = None,
    capacity: float | None = None,
    force: bool = False,
) -> Snapshot:
    """Add routes to a model, or to the one in a folder. The other arguments are those of `fit`.

    Returns:
        A new model, or `model` itself if the routes add nothing. `model` is left as it is.

    Raises:
        InputError: As for `fit`, and for a plan or a part of a known route, or another model's routes.
        ModelError: If the folder holds no usable model.
    """
    model = as_model(model)
    settings = model.governing(settings or Settings())
    added = open_history(history, settings, matrix, vehicles, capacity, model.territories)
    with Pool(settings) as pool:
        return update_model(model, replace(added, force=force), settings, pool)


def plan(
    model: Model | Planner,
    stops: Data,
    settings: Settings | None = None,
    *,
    matrix: Data | None = None,
    vehicles: Data | None = None,
    capacity: float | None = None,
) -> Plans:
    """Order stops that already have their routes. The other arguments are those of `fit`.

    Args:
        model: A model or its folder; or, to index the history only once, a planner, which keeps its settings.
        stops: A row for each stop.

    Returns:
        The plans. Nothing is written until `Plans.write` is called.

    Raises:
        InputError: If a table cannot be read, or no route can be planned.
        ModelError: If the folder holds no usable model.
    """
    if folder := as_folder(stops):
        return plan_folder(model, folder, settings)
    return plan_table(model, stops, settings, matrix, vehicles, capacity)
