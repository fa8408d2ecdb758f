"""Time and memory of whole commands, against yardsticks taken in the same run. Run it on an idle machine.

python benchmarks/speed.py --beside OTHER                 the table of targets
python benchmarks/speed.py --rows build apply             some of its rows
python benchmarks/speed.py challenge growth interfaces    other tables; the first needs 16 GB for json.load

OTHER is a checkout of release 0.1, installed in its own .venv.
"""

import datetime
import logging
import os
import shutil
import sys
from argparse import ArgumentParser, RawDescriptionHelpFormatter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import islice
from operator import le
from pathlib import Path
from statistics import median
from typing import NamedTuple

import day_speed
from common import CACHE, DRIVELIKE, SHARED, Usage, measure, print_table, split, workspace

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
EVERY_ROUTE = """import pathlib, sys
sys.path.insert(0, sys.argv[1])
from make_split import PACK, read_pack, write_tree
routes = list(read_pack(PACK, None))
write_tree(pathlib.Path(sys.argv[2]), routes, routes[::4][:600])
"""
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


@cache
def every_route() -> tuple[Path, Usage]:
    """All 2,648 real routes to learn from, and 600 of them to plan, with the usage of its build."""
    if not (data := CACHE / "every-route").exists():
        measure(sys.executable, "-c", EVERY_ROUTE, SHARED / "tools", draft := data.with_suffix(".draft"))
        draft.rename(data)
    return (folder := workspace(data, "context")), drivelike("build", folder)


def inputs_loaded(data: Path, phase: str) -> float:
    return json_load(*(data / f"model_{phase}_inputs").iterdir())


def amazon_build(beside: Path | None) -> tuple[float]:
    data, build = every_route()
    return (build.cpu_seconds / inputs_loaded(data, "build"),)


def amazon_apply(beside: Path | None) -> tuple[float]:
    data, _ = every_route()
    runs = [
        (drivelike("apply", data, "--jobs", "1").cpu_seconds, inputs_loaded(data, "apply")) for _ in range(5)
    ]
    return (median(ours / yardstick for ours, yardstick in runs),)


def peaks(beside: Path | None) -> tuple[float, ...]:
    data = workspace(split("challenge-size", "--challenge-size"), "context")
    return tuple(drivelike(command, data).peak_bytes / GB for command in ("build", "apply"))


def rounds_build(beside: Path) -> tuple[float]:
    """The quicker of two, since a release's first build of a history compiles its training steps."""
    history, other = (
        day_speed.rounds() / "history.csv",
        ("env", "PYTHONPATH=", beside / ".venv/bin/drivelike"),
    )
    ours, theirs = (
        min(measure(*command, "build", history, "--model", CACHE / name).cpu_seconds for _ in range(2))
        for command, name in ((DRIVELIKE, "rounds-model"), (other, "rounds-other"))
    )
    return (ours / theirs,)


class Target(NamedTuple):
    title: str
    figures: Callable[..., Sequence[float]]
    """Takes the checkout of release 0.1."""
    musts: Sequence[float]
    aims: Sequence[float]
    needs_other: bool = False

    def row(self, beside: Path | None) -> tuple[str, ...]:
        figures = self.figures(beside)
        is_aim, is_must = (all(map(le, figures, limits, strict=True)) for limits in (self.aims, self.musts))
        cells = ("; ".join(f"{figure:.3g}" for figure in own) for own in (figures, self.musts, self.aims))
        return self.title, *cells, "aim" if is_aim else "must" if is_must else "NO"


USUAL_DAY, READING, LARGE_DAY = day_speed.ROWS.items()
TARGETS = {
    "build": Target("`build` on 2,648 Amazon routes, CPU over `json.load`", amazon_build, [4], [2.5]),
    "apply": Target("`apply --jobs 1` on 600 routes, likewise", amazon_apply, [2], [1.1]),
    "memory": Target("Peak GB at the challenge's size: build; apply", peaks, [1.2, 0.6], [0.8, 0.4]),
    "rounds": Target("`build` on regular rounds, CPU over release 0.1's", rounds_build, [0.3], [0.15], True),
    "day": Target(*USUAL_DAY, [1 / 25], [1 / 50]),
    "reading": Target(*READING, [15], [8]),
    "large-day": Target(*LARGE_DAY, [0.4, 1], [0.2, 0.5], True),
}


def targets(rows: Sequence[str], beside: Path | None) -> None:
    header = "Whole process, default settings", "Result", "Must", "Aim", "Met"
    print_table(header, [TARGETS[name].row(beside) for name in rows])


def challenge() -> None:
    """The other commands and methods, at the challenge's size."""
    data = split("challenge-size", "--challenge-size")
    default, inverse = workspace(data, "context"), workspace(data, "inverse")
    history = read_past_routes(DataFolder(data))
    last_day = max(route.key.date for route in history)
    next_day = (renamed(as_driven(route), "next", days=1) for route in history if route.key.date == last_day)
    one_day = tree("one-day", next_day, [as_driven(history[0])])

    build_inputs, apply_inputs = inputs_loaded(data, "build"), inputs_loaded(data, "apply")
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
        ("`apply --jobs 1`, CPU over `json.load`", alone.cpu_seconds, apply_inputs),
        ("`build`, likewise", build.cpu_seconds, build_inputs),
        ("`build --method inverse`, likewise", build_inverse.cpu_seconds, build_inputs),
        ("`score`, likewise", score.cpu_seconds, score_inputs),
        ("Speed-up of apply on 2 cores", alone.wall_seconds, on_two.wall_seconds),
        ("Apply of one route, over importing NumPy and Numba", one_route, imports),
        ("`update` with a day, wall time over `build`", updates[0], build.wall_seconds),
        ("The same for `inverse`", updates[1], build_inverse.wall_seconds),
    ]
    cells = [(name, f"{own / other:.2f}", f"{own:.2f} s over {other:.2f} s") for name, own, other in rows]
    print_table(("At the challenge's size", "Result", "Measured"), cells)


def _update(day: Path, model: Path) -> float:
    copy = shutil.copytree(model, CACHE / "updated-model", dirs_exist_ok=True)
    return drivelike("update", day, "--model", copy).wall_seconds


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
    others = {"challenge": challenge, "growth": growth, "interfaces": interfaces}
    parser = ArgumentParser(description=__doc__, formatter_class=RawDescriptionHelpFormatter)
    parser.add_argument("tables", nargs="*", default=["targets"], help=f"any of targets, {', '.join(others)}")
    parser.add_argument("--rows", nargs="+", choices=TARGETS, default=list(TARGETS))
    parser.add_argument("--beside", metavar="OTHER", type=Path)
    arguments = parser.parse_args()
    needy = [name for name in arguments.rows if TARGETS[name].needs_other]
    if "targets" in arguments.tables and needy and not arguments.beside:
        parser.error(f"these rows need --beside: {', '.join(needy)}")
    tables = others | {"targets": partial(targets, arguments.rows, arguments.beside)}
    logging.disable(logging.WARNING)
    warm_up()
    for name in arguments.tables:
        tables[name]()


if __name__ == "__main__":
    main()
