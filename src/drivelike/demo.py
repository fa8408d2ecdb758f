"""The whole job on made-up data: a depot's day from orders to sheets, and a city in the challenge's files."""

import logging
import shlex
from collections.abc import Collection, Sequence
from hashlib import file_digest, sha256
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

from drivelike.dispatch import apply_folder, plan_orders
from drivelike.errors import OutputError
from drivelike.evaluation.challenge import score_folder
from drivelike.evaluation.metrics import outcome
from drivelike.fitting.models import build_into
from drivelike.io.challenge.layout import FOLDERS, DataFolder
from drivelike.io.challenge.writing import write_data_tree
from drivelike.io.files import exclusive, publish
from drivelike.io.sources import open_history
from drivelike.io.tables.writing import table_bytes
from drivelike.problem.route import DrivenRoute
from drivelike.report.writing import write_report
from drivelike.settings import Settings
from drivelike.solvers import tour_solver
from drivelike.synthetic.city import City
from drivelike.synthetic.fleet import Firm
from drivelike.synthetic.tables import history_table, stops_table

log = logging.getLogger(__name__)

HISTORY, STOPS, REPORT = "history.csv", "stops.csv", "report.html"
DAY_FOLDER = "day"
_DAY_INPUTS = (HISTORY, "orders.csv", "vehicles.csv")
_DAY_PLANS = ("plan.csv", "sheets.html", "routes.gpx", "routes.geojson")
_RECEIPT = ".drivelike-demo"
"""The digests of the inputs that a demo wrote here. It replaces no others."""


def demo(root: Path, settings: Settings, city: City | None = None, firm: Firm | None = None) -> str:
    """Makes `root` an rc-cli data folder, with a depot's day inside it. Returns what to tell the user."""
    city = city or City(seed=settings.seed)
    firm = firm or Firm(stops_per_van=12, window_share=0.15, seed=settings.seed)
    history, new = list(city.history()), list(city.new_routes())
    inputs = _inputs(root, history, new, firm)
    with exclusive(root):
        digests = _claim(root, inputs) | {sha256(content).hexdigest() for content in inputs.values()}
        publish({root / _RECEIPT: "\n".join(sorted(digests)).encode(), **inputs})
        log.info("Made up a city whose drivers have habits: %d past routes, %d new.", len(history), len(new))
        routes = _order_routes(root, new, settings)
        log.info("\nMade up a depot with %d vans, %d past days and today's orders.", firm.vans, firm.days)
        return f"\n{routes}\n\n{_plan_day(root / DAY_FOLDER, firm, settings)}"


def _order_routes(root: Path, new: Sequence[DrivenRoute], settings: Settings) -> str:
    data, solver = DataFolder(root), tour_solver(settings.solver, settings.seed)
    build_into(data.model, open_history(root, settings), settings)
    days = apply_folder(data, settings)
    score_folder(data)
    write_report(root, settings=settings)
    orders = {
        "Drivers": [driven.tour for driven in new],
        "Learned": [driven.route.tour_of(day.routes[0].stops) for driven, day in zip(new, days, strict=True)],
        "Shortest tour": [solver.solve(driven.route.times).tour for driven in new],
    }
    lines = [f"{'The city':14} {'Score':>7} {'Hours driven':>13} {'Late stops':>11}"]
    for name, tours in orders.items():
        routes = [outcome(driven.route, tour, driven.tour) for driven, tour in zip(new, tours, strict=True)]
        score, hours = fmean(own.score for own in routes), sum(own.drive_seconds for own in routes) / 3600
        lines.append(f"{name:14} {score:7.4f} {hours:13.1f} {sum(own.late_stops for own in routes):11}")
    key = "The score is how far the new routes are from the drivers' own order: lower is closer."
    return "\n".join([*lines, key, f"Open {root / REPORT} to see them."])


def _plan_day(folder: Path, firm: Firm, settings: Settings) -> str:
    history, orders, vehicles, model = (folder / name for name in (*_DAY_INPUTS, "model"))
    build_into(model, open_history(history, settings), settings)
    plan, sheets, *_ = files = [folder / name for name in _DAY_PLANS]
    table = plan_orders(model, orders, settings, vehicles=vehicles, out=files).table
    driven = firm.driven(firm.days)
    report = write_report(plan, settings=settings, driven=driven, model=model)
    both = table[table["sequence"] > 0].merge(driven, on="stop")
    alike = both["vehicle_x"] == both["vehicle_y"]
    command = ["fleet", "plan", orders, "--model", model, "--vehicles", vehicles, "--out", sheets]
    return (
        f"The depot's day: {alike.sum()} of {len(alike)} orders are on their usual van.\n"
        f"Open {sheets} for the drivers' sheets, and {report} for maps. To plan it yourself:\n"
        f"  drivelike {shlex.join(map(str, command))}"
    )


def _inputs(root: Path, history: list[DrivenRoute], new: list[DrivenRoute], firm: Firm) -> dict[Path, bytes]:
    with TemporaryDirectory() as scratch:
        write_data_tree(Path(scratch), history, new)
        files = {root / path.relative_to(scratch): path.read_bytes() for path in Path(scratch).glob("*/*")}
    tables = {root / HISTORY: history_table(history), root / STOPS: stops_table(own.route for own in new)}
    for name, table in zip(_DAY_INPUTS, (firm.history(), firm.stops(), firm.vehicles()), strict=True):
        tables[root / DAY_FOLDER / name] = table
    return files | {path: table_bytes(table, path) for path, table in tables.items()}


def _claim(root: Path, inputs: Collection[Path]) -> set[str]:
    """The digests on the folder's receipt. Raises if the demo would replace anything but its own work."""
    receipt = root / _RECEIPT
    digests = set(receipt.read_text().split()) if receipt.is_file() else set()
    in_folders = (path for folder in (*FOLDERS, DAY_FOLDER) for path in (root / folder).rglob("[!.]*"))
    for path in filter(Path.is_file, (*in_folders, *inputs, root / REPORT)):
        is_input = path in inputs or path.parent.name.endswith("_inputs")
        if not digests or (is_input and _digest(path) not in digests):
            raise OutputError(f"{path} is not the demo's own, so nothing was written; name another folder")
    return digests


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()
