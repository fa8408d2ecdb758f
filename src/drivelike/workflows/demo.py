"""The whole job on a synthetic city: generate, build, apply, score and report."""

import logging
from collections.abc import Sequence
from hashlib import file_digest, sha256
from pathlib import Path
from tempfile import TemporaryDirectory

from drivelike.domain.errors import OutputError
from drivelike.domain.route import DrivenRoute
from drivelike.domain.settings import Settings
from drivelike.domain.workers import Workers
from drivelike.formats.challenge.layout import FOLDERS, DataFolder
from drivelike.formats.challenge.writing import write_data_tree
from drivelike.formats.files import exclusive, publish
from drivelike.formats.tables.writing import table_bytes
from drivelike.metrics.outcome import Outcome, outcome
from drivelike.solvers import tour_solver
from drivelike.synthetic.city import DEPARTURE, City
from drivelike.synthetic.tables import history_table, stops_table
from drivelike.workflows.challenge import apply_folder
from drivelike.workflows.models import build_into
from drivelike.workflows.report import report_folder
from drivelike.workflows.score import score_folder

log = logging.getLogger(__name__)

HISTORY, STOPS, REPORT = "history.csv", "stops.csv", "report.html"
_RECEIPT = ".drivelike-demo"
"""The digests of the inputs that a demo wrote here. It replaces no others."""


def demo(root: Path, city: City, settings: Settings, workers: Workers) -> dict[str, list[Outcome]]:
    """Makes `root` an rc-cli data folder, with the same routes as tables. Returns how each order fares."""
    history, new = list(city.history()), list(city.new_routes())
    inputs = _inputs(root, history, new)
    with exclusive(root):
        digests = _claim(root) | {sha256(content).hexdigest() for content in inputs.values()}
        publish({root / _RECEIPT: "\n".join(sorted(digests)).encode(), **inputs})
        log.info("Made up a city whose drivers have habits: %d past routes, %d new.", len(history), len(new))
        build_into(DataFolder(root).model, root, settings, workers)
        plans = apply_folder(root, settings, workers)
        score_folder(root)
        report_folder(root, workers, out=root / REPORT)
    solver = tour_solver(settings.solver, settings.seed)
    orders = {
        "Drivers": [driven.tour for driven in new],
        "Learned": [driven.route.tour_of(plan.stops) for driven, plan in zip(new, plans, strict=True)],
        "Shortest tour": [solver.solve(driven.route.times).tour for driven in new],
    }
    return {
        name: [outcome(driven.route, tour, driven.tour) for driven, tour in zip(new, tours, strict=True)]
        for name, tours in orders.items()
    }


def _inputs(root: Path, history: Sequence[DrivenRoute], new: Sequence[DrivenRoute]) -> dict[Path, bytes]:
    with TemporaryDirectory() as scratch:
        write_data_tree(Path(scratch), history, new, DEPARTURE)
        files = {root / path.relative_to(scratch): path.read_bytes() for path in Path(scratch).glob("*/*")}
    tables = {root / HISTORY: history_table(history), root / STOPS: stops_table(d.route for d in new)}
    return files | {path: table_bytes(table, path) for path, table in tables.items()}


def _claim(root: Path) -> set[str]:
    """The digests on the folder's receipt. Raises if the demo would replace anything but its own work."""
    receipt = root / _RECEIPT
    digests = set(receipt.read_text().split()) if receipt.is_file() else set()
    in_folders = (path for folder in FOLDERS for path in (root / folder).glob("[!.]*"))
    for path in filter(Path.is_file, (*in_folders, root / HISTORY, root / STOPS, root / REPORT)):
        is_input = path.suffix == ".csv" or path.parent.name.endswith("_inputs")
        if not digests or (is_input and _digest(path) not in digests):
            raise OutputError(f"{path} is not the demo's own, so nothing was written; name another folder")
    return digests


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()
