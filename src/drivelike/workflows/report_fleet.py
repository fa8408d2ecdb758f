"""The report on a fleet's plan."""

import logging
from collections.abc import Sequence

from drivelike.domain.fleet_model import FleetModel
from drivelike.domain.planned_day import PlannedDay
from drivelike.domain.settings import Settings
from drivelike.formats.fleet.distances import read_distances
from drivelike.formats.tables.reading import TableSource
from drivelike.methods.fleet.habits import strongest_habits
from drivelike.report.content import Learned, Report
from drivelike.report.fleet import fleet_rows
from drivelike.workflows.orders import driven_days

log = logging.getLogger(__name__)


def fleet_report(
    title: str,
    days: Sequence[PlannedDay],
    driven: TableSource | None,
    model: FleetModel | None,
    distances: TableSource | None,
    settings: Settings,
) -> Report:
    known = read_distances(distances, settings.tables)
    twins = driven_days(days, driven, known, settings)
    rows = [row for day, twin in zip(days, twins, strict=True) for row in fleet_rows(day, twin, known)]
    if any(row.km is None and row.load is not None and not row.is_total for row in rows):
        log.warning(
            "Kilometres are left out: the plan's are by other distances. Give those with --distances."
        )
    learned = None
    if model:
        habits = [] if model.method == "distance" else strongest_habits(model, distances=known)
        learned = Learned(
            method=model.method, habits={"": habits}, losses={"": model.losses} if model.losses else {}
        )
    return Report(title=title, rows=rows, learned=learned, is_fleet=True)
