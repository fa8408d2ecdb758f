"""Apply on an rc-cli data folder."""

import logging
from pathlib import Path

from drivelike.domain.plan import Plan
from drivelike.domain.settings import Settings
from drivelike.domain.snapshot import Snapshot
from drivelike.domain.workers import Workers
from drivelike.formats.challenge.layout import DataFolder
from drivelike.formats.challenge.results import batch_digest, write_plans
from drivelike.formats.challenge.routes import read_new_routes
from drivelike.formats.files import exclusive
from drivelike.formats.snapshot import load_model
from drivelike.workflows.apply import apply, log_summary

log = logging.getLogger(__name__)


def apply_folder(root: Path, settings: Settings, workers: Workers, model: Path | None = None) -> list[Plan]:
    data = DataFolder(root)
    routes, batch = read_new_routes(data), batch_digest(data)
    snapshot = load_model(model or data.model, Snapshot)
    with exclusive(data.proposals.parent):
        plans = apply(snapshot, routes, settings, workers)
        write_plans(data, plans, batch)
    log_summary(plans)
    log.info("Wrote %s, and %s beside it.", data.proposals, data.summary.name)
    return plans
