"""`drivelike serve` from a client's side: a warm route, a re-plan, eight clients at once, and tidy rounds.

python benchmarks/serve.py [route replan clients tidy] [--seed 1] [--seconds 60]
"""

import json
import shutil
import sys
import threading
import time
from argparse import ArgumentParser
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryDirectory

import numpy as np
import pandas as pd
import psutil
import vroom
from common import CACHE, DRIVELIKE, print_table
from habits import carrier, run

import drivelike
from drivelike.geography import metres_apart
from drivelike.model.storage import read_saved
from drivelike.vroom import answer

sys.path.append(str(Path(__file__).resolve().parents[1]))
from tests.service.problems import job_ids, legs_by_places, one_route, rows
from tests.service.running import running, until

JSON = {"Content-Type": "application/json"}
METRES_PER_SECOND = 30 / 3.6


def built(name, seed):
    if not ((folder := CACHE / "habits" / f"{name}-{seed}") / "drivelike").exists():
        carrier(name, seed)
        run(*DRIVELIKE, "build", folder / "history.csv", "--model", folder / "drivelike")
    return folder


def first_day(folder, table):
    table = pd.read_csv(folder / f"{table}.csv")
    return table[table["date"] == table["date"].min()]


def timed(work, repeats=30):
    """Its last result, and the median and the longest of its times."""
    times = []
    for _ in range(repeats):
        started, result = time.perf_counter(), work()
        times.append(1000 * (time.perf_counter() - started))
    return result, f"{np.median(times):.0f}", f"{max(times):.0f}"


def poster(service, path, request):
    body = json.dumps(request).encode()
    return lambda: service.client.post(path, content=body, headers=JSON).raise_for_status().json()


def long_route(folder, stops=150):
    """No van has as many on one day, so these are the stops that the busiest one has made most often."""
    history = pd.read_csv(folder / "history.csv").rename(columns={"lng": "lon"})
    own = history[history["vehicle"] == history["vehicle"].value_counts().idxmax()]
    usual = own.query("sequence > 0")["stop_id"].value_counts().index[:stops]
    return own.drop_duplicates("stop_id").set_index("stop_id").loc[["depot", *usual]]


def with_matrix(problem):
    places = [problem["vehicles"][0]["start"], *(job["location"] for job in problem["jobs"])]
    places = np.array(places)[:, ::-1]
    seconds = metres_apart(places[:, None], places[None]) / METRES_PER_SECOND
    return {
        "vehicles": [problem["vehicles"][0] | {"start_index": 0, "end_index": 0}],
        "jobs": [job | {"location_index": index} for index, job in enumerate(problem["jobs"], 1)],
        "matrices": {"car": {"durations": seconds.round().astype(int).tolist()}},
    }


def route(arguments):
    folder = built("rounds", arguments.seed)
    located = one_route(long_route(folder))
    problem, lines = with_matrix(located), []
    with running(folder / "drivelike") as service:
        for label, request in (("places alone", located), ("with a matrix", problem)):
            plan, *times = timed(poster(service, "/", request))
            lines.append((f"drivelike serve, {label}", len(job_ids(plan["routes"][0])), *times))
    with NamedTemporaryFile("w", suffix=".json") as file:
        file.write(json.dumps(problem))
        file.flush()
        for level in (0, 5):
            plan, *times = timed(lambda level=level: vroom.Input.from_json(file.name).solve(level, 2), 10)
            lines.append((f"pyvroom without HTTP, level {level}", len(plan.routes) - 2, *times))
    print_table(("One warm route", "Stops", "Median, ms", "Longest, ms"), lines)


def replan(arguments):
    folder = built("rounds", arguments.seed)
    days = pd.read_csv(folder / "orders.csv")
    orders = rows(days[days["date"] == days["date"].value_counts().idxmax()])
    vehicles = rows(pd.read_csv(folder / "vehicles.csv").query(f"date == '{orders[0]['date']}'"))
    with running(folder / "drivelike") as service:
        first, *times = timed(poster(service, "/plan", {"orders": orders[1:], "vehicles": vehicles}), 3)
        lines = [("The morning's plan", "", *times)]
        for label, change in (
            ("An order is added", {"add": orders[:1]}),
            ("One is cancelled", {"cancel": [orders[1]["stop_id"]]}),
            ("A van is out", {"without": [vehicles[0]["vehicle"]]}),
        ):
            plan, *times = timed(poster(service, "/replan", {"plan": first["plan"], **change}), 10)
            lines.append((label, len(plan["changes"]), *times))
    print_table((f"A day of {len(orders)} stops", "Stops changed", "Median, ms", "Longest, ms"), lines)


def megabytes(service):
    total = 0
    for process in (psutil.Process(service.process.pid), *service.workers):
        with suppress(psutil.NoSuchProcess):
            total += process.memory_info().rss
    return round(total / 1e6)


def clients(arguments):
    folder = built("rounds", arguments.seed)
    driven = first_day(folder, "driven")
    routes = [own.rename(columns={"lng": "lon"}) for _, own in driven.groupby("vehicle")]
    answers, ids, stop, lines, right = [], count(step=1000), threading.Event(), [], {}

    def note_right_answers():
        planner = drivelike.Planner(model)
        plans = (json.loads(answer(planner, json.dumps(one_route(own)).encode())) for own in routes)
        right[read_saved(model).version] = [job_ids(plan["routes"][0]) for plan in plans]

    def client(number):
        problem = one_route(routes[number])
        while not stop.is_set():
            first, started = next(ids), time.perf_counter()
            jobs = [job | {"id": job["id"] + first} for job in problem["jobs"]]
            reply = service.client.post("/", json=problem | {"jobs": jobs})
            order = [job - first for job in job_ids(reply.json()["routes"][0])] if reply.is_success else None
            answers.append(
                (number, reply.headers.get("drivelike-model"), order, time.perf_counter() - started)
            )

    def stretch(label, event=lambda: None):
        before, peak, end = len(answers), 0, time.monotonic() + arguments.seconds / 6
        done = threads.submit(event)
        while time.monotonic() < end or not done.done():
            peak = max(peak, megabytes(service))
            time.sleep(0.25)
        done.result()
        own = answers[before:]
        times = np.percentile([1000 * seconds for *_, seconds in own], (50, 99)).round().astype(int)
        lines.append(
            (label, len(own), sum(not order for _, _, order, _ in own), *times, peak, megabytes(service))
        )

    def update():
        driven.to_csv(Path(work, "driven.csv"), index=False)
        run(*DRIVELIKE, "update", Path(work, "driven.csv"), "--model", model)
        until(lambda: service.version == read_saved(model).version)

    with TemporaryDirectory() as work:
        model = shutil.copytree(folder / "drivelike", Path(work, "model"))
        note_right_answers()
        with running(model, workers=2) as service, ThreadPoolExecutor(9) as threads:
            running_clients = [threads.submit(client, number % len(routes)) for number in range(8)]
            try:
                stretch("At first")
                stretch("Later")
                stretch("A worker is killed", service.workers[0].kill)
                stretch("The model is updated", update)
                stretch("Later")
                stretch("At last")
            finally:
                stop.set()
            for own in running_clients:
                own.result()
        note_right_answers()
    print_table(("Eight clients", "Answers", "Lost", "Median, ms", "99%, ms", "Peak MB", "MB after"), lines)
    wrong = sum(order != right[version][number] for number, version, order, _ in answers if order)
    print(f"{wrong} of {len(answers):,} answers differ from what their model plans for that request.\n")


def tidy(arguments):
    folder = built("tidy", arguments.seed)
    with running(folder / "drivelike") as service:
        days = pd.read_csv(folder / "driven.csv").groupby("date")
        lines = [(date, f"{legs_by_places(service.url, driven):.3f}") for date, driven in days]
    print_table(("Tidy rounds, places alone", "Same legs"), lines)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (route, replan, clients, tidy)}
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--seconds", type=float, default=60, help="of the run with eight clients")
    arguments = parser.parse_args()
    for name in arguments.parts:
        parts[name](arguments)
