"""Time and memory of whole commands, against yardsticks taken in the same run. Run it on an idle machine.

python benchmarks/speed.py                  every table: about twenty-five minutes, and 16 GB for json.load
python benchmarks/speed.py growth
"""

import datetime
import os
import shutil
import sys
from argparse import ArgumentParser
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
from common import CACHE, DRIVELIKE, Usage, measure, print_table, split, workspace

from drivelike.io.challenge.layout import DataFolder
from drivelike.io.challenge.routes import read_past_routes
from drivelike.io.challenge.writing import write_data_tree
from drivelike.problem.day import Source
from drivelike.problem.history import PastRoute
from drivelike.problem.route import DrivenRoute
from drivelike.settings import Settings
from drivelike.synthetic.city import City
from drivelike.synthetic.tables import history_table, stops_table
from drivelike.travel.roads import Roads

ROOT = Path(__file__).resolve().parents[1]
GB = 1e9
LOAD = "import json, sys\nfor name in sys.argv[1:]:\n    with open(name) as file: json.load(file)"
OPEN = """import sys, drivelike
data, model = sys.argv[1:]
if data.endswith(".csv"):
    import pandas
    data = pandas.read_csv(data, dtype=str, keep_default_na=False)
"""
FIT = OPEN + "drivelike.save(drivelike.fit(data), model)"
PLAN = OPEN + "drivelike.plan(drivelike.load(model), data).table"


def drivelike(*words: str | Path) -> Usage:
    return measure(*DRIVELIKE, *words)


def json_load(*files: Path) -> float:
    return measure(sys.executable, "-c", LOAD, *files).cpu_seconds


def quickest(*command: str | Path) -> float:
    return min(measure(*command).wall_seconds for _ in range(5))


def tree(name: str, history: Iterable[DrivenRoute], new: Iterable[DrivenRoute]) -> Path:
    if not (root := CACHE / name).exists():
        write_data_tree(root, history, new)
    return root


def renamed(driven: DrivenRoute, suffix: str, days: int = 0) -> DrivenRoute:
    key = driven.route.key
    later = key._replace(id=f"{key.id}-{suffix}", date=key.date + datetime.timedelta(days))
    return replace(driven, route=replace(driven.route, key=later))


def as_driven(source: Source[PastRoute]) -> DrivenRoute:
    return Roads(Settings()).driven(source.load())[0]


def one_depot() -> list[DrivenRoute]:
    history = read_past_routes(DataFolder(split("DLA8", "--stations", "DLA8")))
    return [as_driven(route) for route in islice(history, 100)]


def warm_up() -> None:
    """So that no figure includes compiling, as none would in the image."""
    small = workspace(split("small", "--fold", "1", "--stations", "DBO1,DSE2"), "warm")
    for command in ("build", "apply", "score"):
        drivelike(command, small)
    measure(sys.executable, ROOT / "scripts" / "warm_caches.py", DataFolder(small).model)


def targets() -> None:
    data = split("challenge-size", "--challenge-size")
    default, inverse = workspace(data, "context"), workspace(data, "inverse")
    history = read_past_routes(DataFolder(data))
    last_day = max(route.key.date for route in history)
    next_day = (renamed(as_driven(route), "next", days=1) for route in history if route.key.date == last_day)
    one_day = tree("one-day", next_day, [as_driven(history[0])])

    build_inputs = json_load(*(data / "model_build_inputs").iterdir())
    apply_inputs = json_load(*(data / "model_apply_inputs").iterdir())
    build, build_inverse = drivelike("build", default), drivelike("build", inverse, "--method", "inverse")
    alone, on_two = (drivelike("apply", default, "--jobs", jobs) for jobs in ("1", "2"))
    folder = DataFolder(default)
    score_inputs = json_load(
        folder.apply_input("travel_times"), folder.proposals, *(data / "model_score_inputs").iterdir()
    )
    score = drivelike("score", default)
    one_route = quickest(*DRIVELIKE, "apply", one_day, "--model", folder.model)
    imports = quickest(sys.executable, "-c", "import numpy, numba")
    updates = [_update(one_day, DataFolder(root).model) for root in (default, inverse)]

    rows = [
        ("`apply --jobs 1`, CPU over `json.load`", alone.cpu_seconds, "s", apply_inputs, 5, 2),
        ("`build`, likewise", build.cpu_seconds, "s", build_inputs, 40, 10),
        ("`build --method inverse`, likewise", build_inverse.cpu_seconds, "s", build_inputs, 3, 1),
        ("`score`, likewise", score.cpu_seconds, "s", score_inputs, 1, 0.3),
        ("Peak memory of build, GB", build.peak_bytes / GB, "GB", 1, 2.5, 1),
        ("Peak memory of apply, GB", on_two.peak_bytes / GB, "GB", 1, 1, 0.5),
        ("Speed-up of apply on 2 cores", alone.wall_seconds, "s", on_two.wall_seconds, 1.7, 1.9),
        ("Apply of one route, over importing NumPy and Numba", one_route, "s", imports, 6, 3),
        ("`update` with a day, wall time over `build`", updates[0], "s", build.wall_seconds, 0.1, 0.05),
        ("The same for `inverse`", updates[1], "s", build_inverse.wall_seconds, 0.1, 0.05),
    ]
    print_table(
        ("At the challenge's size", "Result", "Must", "Aim", "Met", "Measured"), [_row(*row) for row in rows]
    )


def _update(day: Path, model: Path) -> float:
    copy = shutil.copytree(model, CACHE / "updated-model", dirs_exist_ok=True)
    return drivelike("update", day, "--model", copy).wall_seconds


def _row(
    name: str, measured: float, unit: str, yardstick: float, must: float, aim: float
) -> tuple[object, ...]:
    result, sense = measured / yardstick, np.sign(must - aim)
    met = "aim" if sense * result <= sense * aim else "must" if sense * result <= sense * must else "NO"
    return name, f"{result:.2f}", must, aim, met, f"{measured:.2f} s over {yardstick:.2f} s" * (unit == "s")


def growth() -> None:
    """Each job at a usual size and at ten times that, on one core."""
    depot = one_depot()
    trees = [
        tree(
            f"times-{copies}",
            (renamed(driven, str(copy), days=21 * copy) for copy in range(copies) for driven in depot),
            (
                renamed(driven, f"new-{copy}", days=21 * copies)
                for copy in range(3 * copies)
                for driven in depot
            ),
        )
        for copies in (1, 10)
    ]
    cities = [
        City(depots=1, new_days=1, routes_per_day=1, zones_per_route=zones, stops_per_zone=8)
        for zones in (25, 250)
    ]
    long_routes = [tree(f"zones-{city.zones_per_route}", (), city.new_routes()) for city in cities]
    models = [DataFolder(root).model for root in trees]
    jobs = {
        "`build`, 100 routes of one depot": [("build", root) for root in trees],
        "`apply`, 300 routes": [("apply", root, "--model", models[0]) for root in trees],
        "`apply`, 300 routes, from a history of 100": [
            ("apply", trees[0], "--model", model) for model in models
        ],
        "`apply`, one route of 200 stops": [("apply", root, "--model", models[0]) for root in long_routes],
    }
    rows = []
    for name, commands in jobs.items():
        usages = [drivelike(*command, "--jobs", "1") for command in commands]
        rows.append(
            (name, *(f"{usage.cpu_seconds:.1f} s, {usage.peak_bytes / GB:.2f} GB" for usage in usages))
        )
    print_table(("CPU time and memory", "As named", "With ten times the last number"), rows)


def interfaces() -> None:
    """The same routes through each way in, with default settings."""
    depot, columns = one_depot(), []
    os.environ["PATH"] = os.pathsep.join((str(Path(sys.executable).parent), os.environ["PATH"]))
    for count in (1, 1000):
        new = [renamed(depot[number % len(depot)], f"new-{number}", days=21) for number in range(count)]
        data = tree(f"app-{count}/data", depot, new)
        app, model = data.parent, DataFolder(data).model
        history, stops, own_model = app / "history.csv", app / "stops.csv", app / "model"
        history_table(depot).to_csv(history, index=False)
        stops_table(driven.route for driven in new).to_csv(stops, index=False)
        scripts = [shutil.copy(ROOT / f"model_{phase}.sh", app) for phase in ("build", "apply")]
        python = (sys.executable, "-c")
        ways = {
            "Command, JSON": ((*DRIVELIKE, "build", data), (*DRIVELIKE, "apply", data)),
            "rc-cli's scripts": [("sh", script) for script in scripts],
            "Python, JSON": ((*python, FIT, data, model), (*python, PLAN, data, model)),
            "Command, CSV": (
                (*DRIVELIKE, "build", history, "--model", own_model),
                (*DRIVELIKE, "apply", stops, "--model", own_model, "--out", app / "plan.csv"),
            ),
            "Python, DataFrame": ((*python, FIT, history, own_model), (*python, PLAN, stops, own_model)),
        }
        if not columns:
            columns.append([measure(*build).wall_seconds for build, _ in ways.values()])
        else:
            for folder in (model, own_model):
                shutil.copytree(CACHE / "app-1" / folder.relative_to(app), folder, dirs_exist_ok=True)
        columns.append([measure(*apply).wall_seconds for _, apply in ways.values()])
    cells = [[f"{seconds:.1f} s ({seconds / column[0]:.2f})" for seconds in column] for column in columns]
    header = "Wall time, and over the first row's", "Learn from 100 routes", "Plan 1", "Plan 1,000"
    print_table(header, zip(ways, *cells, strict=True))


def main() -> None:
    tables = {"targets": targets, "growth": growth, "interfaces": interfaces}
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", help=f"any of {', '.join(tables)}")
    names = parser.parse_args().tables or tables
    warm_up()
    for name in names:
        tables[name]()


if __name__ == "__main__":
    main()
