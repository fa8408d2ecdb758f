"""Building and updating a model from any history, with the pace that its arrival times show."""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np

from drivelike.domain.errors import InputError, ModelError
from drivelike.domain.history import PastRoute
from drivelike.domain.pace import Pace
from drivelike.domain.settings import Settings
from drivelike.domain.snapshot import Snapshot
from drivelike.domain.workers import Workers
from drivelike.formats.files import exclusive
from drivelike.formats.snapshot import load_model, save_model
from drivelike.roads.pace import relearn_pace
from drivelike.workflows.build import build
from drivelike.workflows.history import Data, History, open_history
from drivelike.workflows.update import update

log = logging.getLogger(__name__)


def built(history: History, settings: Settings, workers: Workers) -> Snapshot:
    paced = history.learning_pace()
    _log_pace(paced.pace)
    return replace(build(paced.routes, settings, workers), pace=paced.pace)


def updated(model: Snapshot, history: History, settings: Settings, workers: Workers) -> Snapshot:
    """`model` itself if the history holds nothing new."""
    pace = relearn_pace(model.pace, history.timings.values())
    grown = update(model, history.timed_by(pace), settings, workers)
    _refuse_recurring_ids(model, grown)
    if pace is model.pace:
        return grown
    _log_pace(pace)
    return replace(grown, pace=pace)


def build_into(folder: Path, data: Data, settings: Settings, workers: Workers) -> None:
    history = open_history(data, settings)
    with exclusive(folder):
        model = built(history, settings, workers)
        save_model(model, folder)
    log.info("Learned '%s' from %d routes: %s", model.method, len(model.history), folder)


def update_in(folder: Path, data: Data, settings: Settings, workers: Workers) -> None:
    if not folder.is_dir():  # Taking the lock would make it.
        raise ModelError(f"{folder} holds no model; build one first")
    with exclusive(folder):
        before = load_model(folder, Snapshot)
        model = updated(before, open_history(data, settings, before), settings, workers)
        if model is not before:
            save_model(model, folder)
    log.info(
        "The model %s %d routes: %s",
        "still has" if model is before else "now has",
        len(model.history),
        folder,
    )


def _refuse_recurring_ids(before: Snapshot, after: Snapshot) -> None:
    """Without dates, today's route 1 would pass for a correction of yesterday's."""

    def places(past: PastRoute) -> set[tuple[float, ...]]:
        return set(map(tuple, np.round(past.zoning.coordinates, 4).tolist()))

    undated = {past.key: past for past in before.history if past.key.date is None}
    for new in after.history:
        old = undated.get(new.key, new)
        if old is not new and len(places(old) & places(new)) < len(places(old)) / 2:
            raise InputError(
                f"route {new.key} has no date, and would replace a route of that id with other stops. "
                "Add a column 'date', or give the day with --date 2025-03-17 (tables.date)"
            )


def _log_pace(pace: Pace | None) -> None:
    if pace and pace.at("") != Pace():
        log.info(
            "Arrival times show %.0f km/h on short legs and %.0f on long ones, as the crow flies, "
            "and %.1f minutes a stop.",
            pace.metres_per_second * 3.6,
            pace.far_metres_per_second * 3.6,
            (pace.service_seconds + pace.parking_seconds) / 60,
        )
