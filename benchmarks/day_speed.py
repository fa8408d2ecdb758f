"""Time and memory of reading a table and of planning a day, against yardsticks taken in the same run.

python benchmarks/day_speed.py [ratios days growth] [--beside OTHER]

OTHER is a checkout of release 0.1, installed in its own .venv.
"""

import logging
import sys
import time
from argparse import ArgumentParser
from functools import cache
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd
from common import CACHE, DRIVELIKE, SHARED, measure, print_table
from tables import history as walks

import drivelike
from drivelike.geography import metres_apart, metres_between
from drivelike.io.sources import open_history
from drivelike.problem.routing import arc_difference, route_difference
from drivelike.synthetic.fleet import Firm
from drivelike.travel.stamps import learn_pace

FOLDER, GB = CACHE / "days", 1e9
LARGE = Firm(vans=60, stops_per_van=100)
FIRST_PLAN = "--time-limit", 1
"""Less than any large day needs, so the command ends with the first plan that it has."""


def cpu_seconds(job):
    started = time.process_time()
    job()
    return time.process_time() - started


def written(name, tables):
    (folder := FOLDER / name).mkdir(parents=True, exist_ok=True)
    for table, rows in tables.items():
        rows.to_csv(folder / f"{table}.csv", index=False)
    return folder


def planned(folder, *options, command=DRIVELIKE, model="model"):
    """The usage of `fleet plan` on a folder's stops and vehicles."""
    files = "--model", folder / model, "--vehicles", folder / "vehicles.csv", "--out", folder / "plan.csv"
    return measure(*command, "fleet", "plan", folder / "stops.csv", *files, *options)


@cache
def built(firm):
    tables = {name: getattr(firm, name)() for name in ("history", "stops", "vehicles")}
    folder = written(f"{firm.vans}x{firm.stops_per_van}-{firm.window_share}", tables)
    measure(*DRIVELIKE, "fleet", "build", folder / "history.csv", "--model", folder / "model")
    return folder


@cache
def rounds():
    """The first of the later days of regular rounds, and a model of the days before."""
    folder = FOLDER / "rounds"
    measure(sys.executable, SHARED / "tools" / "make_rounds.py", folder, "--seed", 1)
    measure(*DRIVELIKE, "build", folder / "history.csv", "--model", folder / "model")
    later = {"stops": "orders", "vehicles": "vehicles"}
    tables = {name: pd.read_csv(folder / f"{own}.csv") for name, own in later.items()}
    return written("rounds", {name: own[own["date"] == own["date"].min()] for name, own in tables.items()})


def by_vroom(folder):
    """CPU seconds at its quickest level, with the stops shared evenly and 30 km/h as the crow flies."""
    import vroom

    depot = pd.read_csv(folder / "history.csv").query("type == 'depot'").head(1)
    places = pd.concat([depot, pd.read_csv(folder / "stops.csv")])[["lat", "lng"]].to_numpy()
    problem, vans = vroom.Input(), len(pd.read_csv(folder / "vehicles.csv"))
    problem.set_durations_matrix("car", (metres_between(places) * 3.6 / 30).astype(np.uint32))
    room = [int(1.3 * len(places) / vans)]
    problem.add_vehicle([vroom.Vehicle(van, start=0, end=0, capacity=room) for van in range(vans)])
    problem.add_job([vroom.Job(stop, stop, delivery=[1]) for stop in range(1, len(places))])
    return cpu_seconds(lambda: problem.solve(exploration_level=0, nb_threads=1))


def reading(beside=None):
    """3,000 routes of 150 stops, from the file to past routes and their pace, in a running program."""
    file = written("walks", {"history": walks(3000, 150), "small": walks(1, 150)}) / "history.csv"

    def read(file):
        learn_pace(open_history(file, drivelike.Settings()).routes)

    read(file.with_stem("small"))  # The imports, which a running program has.
    floor = min(cpu_seconds(lambda: pd.read_csv(file)) for _ in range(5))
    return (min(cpu_seconds(lambda: read(file)) for _ in range(3)) / floor,)


def usual_day(beside=None):
    return (min(planned(rounds()).cpu_seconds for _ in range(3)) / by_vroom(rounds()),)


def large_day(beside):
    """The time to a first plan over that of release 0.1, and the peak GB under default settings."""
    folder, other = built(LARGE), ("env", "PYTHONPATH=", Path(beside) / ".venv" / "bin" / "drivelike")
    measure(*other, "fleet", "build", folder / "history.csv", "--model", folder / "other")
    ours, theirs = (
        median(planned(folder, *FIRST_PLAN, command=command, model=model).wall_seconds for _ in range(3))
        for command, model in ((DRIVELIKE, "model"), (other, "other"))
    )
    return ours / theirs, planned(folder).peak_bytes / GB


ROWS = {
    "`fleet plan` on a day of regular rounds, CPU over VROOM's quickest level": usual_day,
    "Reading a table, over `read_csv`": reading,
    "A day of 6,000 stops: first plan over release 0.1's; peak GB": large_day,
}
"""Each takes the checkout of release 0.1, and gives its row's figures as a tuple of numbers."""


def ratios(beside):
    rows = [(title, "; ".join(f"{figure:.3g}" for figure in row(beside))) for title, row in ROWS.items()]
    print_table(("Default settings", "Measured"), rows)


def days(beside):
    firms = {
        "32 stops, 4 vehicles, 200 past days": Firm(days=200),
        "600 stops, 6 vehicles, 21 past days": Firm(vans=6, stops_per_van=100),
        "6,000 stops, 60 vehicles, 21 past days": LARGE,
        "The same, one stop in five with a window": Firm(vans=60, stops_per_van=100, window_share=0.2),
    }
    header = "Day", "Plan (s)", "Plan (GB)", "Arc difference", "Route difference"
    print_table(header, [(name, *_day(firm)) for name, firm in firms.items()])


def _day(firm):
    usage = planned(folder := built(firm))
    plan, driven = pd.read_csv(folder / "plan.csv"), firm.driven(firm.days)
    _check_feasible(plan, firm)
    numbers = {stop: number for number, stop in enumerate(firm.stops()["stop"])}
    routings = [
        tuple(route["stop"].map(numbers).to_numpy()[1:] for _, route in table.groupby("vehicle"))
        for table in (plan, driven)
    ]
    differences = (f"{100 * metric(*routings):.1f}" for metric in (arc_difference, route_difference))
    return f"{usage.wall_seconds:.1f}", f"{usage.peak_bytes / GB:.2f}", *differences


def _check_feasible(plan, firm):
    stops, capacities = plan[plan["sequence"] > 0], firm.vehicles().set_index("vehicle")["capacity"]
    assert sorted(stops["stop"]) == sorted(firm.stops()["stop"][1:])
    assert (stops.groupby("vehicle")["demand"].sum()[capacities.index] <= capacities).all()
    if "window_end" in plan:
        promised = stops.dropna(subset="window_end")
        assert (promised["arrival"] <= promised["window_end"] + ":00").all()


def growth(beside):
    """Whole processes, so the imports are in both sizes. A route's matrix is a hundred times as large."""
    model, cases = rounds() / "model", {}
    for title, share in {"A route of 150 stops": 0.0, "The same, one in five with a window": 0.2}.items():
        cases[title] = [_applied(_route(stops, share), model) for stops in (150, 1500)]
    for title, stops in {"6 vans of 100 stops": 100, "30 vans of 10 stops": 10}.items():
        vans = int(title.split()[0])
        cases[title] = [planned(built(Firm(vans=own, stops_per_van=stops))) for own in (vans, 10 * vans)]
    learned = [_after(days) for days in (100, 1000)]
    for title, *sizes in zip(("`build`", "`fleet plan`", "`update`"), *learned, strict=True):
        cases[f"{title}, with 100 days of regular rounds"] = sizes
    rows = [
        (title, *(f"{own.cpu_seconds:.1f} s, {own.peak_bytes / GB:.2f} GB" for own in sizes))
        for title, sizes in cases.items()
    ]
    print_table(("CPU and peak memory", "As it is", "Ten times the stops, vans or days"), rows)


def _after(days):
    """Of a build from so many days, and then of the next day's plan and update."""
    folder = FOLDER / f"rounds-{days}"
    measure(sys.executable, SHARED / "tools" / "make_rounds.py", folder, "--days", days + 1, "--test-days", 1)
    (folder / "orders.csv").replace(folder / "stops.csv")
    model = "--model", folder / "model"
    build = measure(*DRIVELIKE, "build", folder / "history.csv", *model)
    return build, planned(folder), measure(*DRIVELIKE, "update", folder / "driven.csv", *model)


def _route(stops, window_share):
    """One that takes ten hours at 30 km/h in its driver's order, with two-hour windows around that."""
    rows = Firm(vans=1, stops_per_van=stops).driven(0).drop(columns=["sequence", "demand"])
    places = rows[["lat", "lon"]].to_numpy()
    hours = np.append(0, metres_apart(places[:-1], places[1:]).cumsum()) / 30_000
    rows[["lat", "lon"]] = places[0] + (places - places[0]) * 10 / hours[-1]
    promised = (np.random.default_rng(0).random(len(rows)) < window_share) & (hours > 0)
    for column, hour in {"window_start": 7.5, "window_end": 9.5}.items():
        clock = [f"{own:02}:00" for own in (hour + 10 * hours / hours[-1]).astype(int)]
        rows[column] = np.where(promised, clock, "")
    return written(
        f"route-{stops}-{window_share}", {"stops": rows.assign(departure="08:00", service_seconds=0)}
    )


def _applied(folder, model):
    return measure(*DRIVELIKE, "apply", folder / "stops.csv", "--model", model, "--out", folder / "plan.csv")


TABLES = {"ratios": ratios, "days": days, "growth": growth}

if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=list(TABLES))
    parser.add_argument("--beside", metavar="OTHER")
    arguments = parser.parse_args()
    if "ratios" in arguments.tables and not arguments.beside:
        parser.error("the ratios need --beside")
    logging.disable(logging.WARNING)
    for name in arguments.tables:
        TABLES[name](arguments.beside)
