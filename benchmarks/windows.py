"""Punctuality on full days of two-hour slots, beside PyVRP, and what windows cost in likeness.

python benchmarks/windows.py [full long overbooked rounds] [--seed N]

The search was tuned on the days of seed 0. The docs report seed 1.
"""

import sys
import time
import warnings
from argparse import ArgumentParser
from dataclasses import replace
from hashlib import sha256

import numpy as np
import pandas as pd
import pyvrp.stop
from common import CACHE, DRIVELIKE, SHARED, print_table
from habits import carrier, read, run

from drivelike.arrays import Matrix
from drivelike.evaluation.intervals import paired_difference
from drivelike.planner.ordering import order, repair_windows
from drivelike.problem.day import RouteKey
from drivelike.problem.route import Route
from drivelike.problem.schedule import schedule
from drivelike.problem.vehicles import Vehicle
from drivelike.solvers.compiled import CompiledSolver

HOUR = 3600.0
SLOT = 2 * HOUR
PYVRP_SECONDS = 2.0
SHAPES = ("even", "villages", "one-way grid", "river", "uneven legs")


def travel_times(shape: str, size: int, random: np.random.Generator) -> Matrix:
    """On any scale. The last three shapes are asymmetric, and the last breaks the triangle inequality."""
    places = random.random((size, 2))
    if shape == "villages":
        places = places[random.integers(random.integers(4, 12), size=size)] + random.normal(
            0, 0.04, (size, 2)
        )
    east, north = (places - places[:, None]).transpose(2, 0, 1)
    times = np.hypot(east, north)
    if shape == "one-way grid":
        against = np.sign(east) == random.choice([-1, 1], size)
        times = abs(east) + abs(north) + 0.1 * against
    if shape == "river":
        bank, to_bridge = places[:, 0] > 0.5, np.hypot(*(places - (0.5, random.random())).T)
        times = np.where(bank == bank[:, None], times, to_bridge + to_bridge[:, None]) + 0.5 * north.clip(0)
    if shape == "uneven legs":
        times *= random.lognormal(0, 0.25, times.shape)
    np.fill_diagonal(times, 0.0)
    return times


def full_day(seed: int, number: int, stops: tuple[int, int] = (120, 150), overbooked: float = 0.0) -> Route:
    """Slots are booked along a hidden order, which sweeps the area several times and never waits.

    The hidden order is a good one, so few others are punctual. Up to 3% is then added to the travel times,
    or `overbooked` if that is given, so some days have no punctual order.
    """
    random = np.random.default_rng([seed, number])
    size = 1 + random.integers(*stops, endpoint=True)
    times = travel_times(SHAPES[number % len(SHAPES)], size, random)
    hours, driving = random.choice([8, 10, 12]), random.uniform(0.35, 0.7)
    sweep = np.append(0, random.integers(random.integers(1, hours // 2, endpoint=True), size=size - 1))
    hidden = [0]
    for own in range(sweep.max() + 1):
        nodes = np.append(hidden[-1], 1 + np.flatnonzero(sweep[1:] == own))
        open_ended = times[np.ix_(nodes, nodes)] * (np.arange(len(nodes)) > 0)
        hidden += nodes[CompiledSolver(effort=0.3).solve(open_ended).tour[1:]].tolist()
    times *= hours * HOUR * driving / times[hidden[:-1], hidden[1:]].sum()
    service = np.append(0.0, random.lognormal(0, random.choice([0.0, 0.6]), size - 1))
    service *= hours * HOUR * (1 - driving) / service.sum()
    route = Route(
        RouteKey("depot", None, f"{seed}-{number}"),
        stops=tuple(map(str, range(size))),
        coordinates=np.full((size, 2), np.nan),
        zones=(None,) * size,
        seconds=np.floor(times),
        windows=np.tile([-np.inf, np.inf], (size, 1)),
        service=np.floor(service),
        demands=np.empty((size, 0)),
        measures=(),
        pins=np.full(size, "", object),
        vehicle=Vehicle("van"),
        waits=True,
        road_km=None,
    )
    arrivals = schedule(route, np.array(hidden)).arrivals[1:]
    opens = arrivals // SLOT * SLOT
    if random.random() < 0.5:  # A slot starts every hour, and not every other.
        opens = ((arrivals // HOUR - random.integers(2, size=size - 1)) * HOUR).clip(0, hours * HOUR - SLOT)
    route.windows[hidden[1:]] = opens[:, None] + (0, SLOT)
    return replace(route, seconds=np.floor(times * (1 + (overbooked or random.choice([0, 0, 0.015, 0.03])))))


def pyvrp_is_punctual(route: Route) -> bool:
    """With its default settings, in `PYVRP_SECONDS` of CPU time. Verdicts are kept between runs."""
    verdict = CACHE / "windows" / sha256(route.times.tobytes() + route.windows.tobytes()).hexdigest()
    if not verdict.exists():
        times = route.times.astype(np.int64)
        stops = zip(
            route.service[1:].astype(int).tolist(), route.windows[1:].astype(int).tolist(), strict=True
        )
        clients = [
            pyvrp.Client(node, service_duration=service, tw_early=opens, tw_late=closes)
            for node, (service, (opens, closes)) in enumerate(stops, 1)
        ]
        places, vans = [pyvrp.Location(0, 0)] * len(times), [pyvrp.VehicleType(1)]
        data = pyvrp.ProblemData(places, clients, [pyvrp.Depot(0)], vans, [times], [times])
        end = time.process_time() + PYVRP_SECONDS
        done = pyvrp.stop.MultipleCriteria([pyvrp.stop.FirstFeasible(), lambda _: time.process_time() > end])
        with warnings.catch_warnings(action="ignore"):
            found = pyvrp.solve(data, done, collect_stats=False)
        verdict.parent.mkdir(parents=True, exist_ok=True)
        verdict.write_text(str(found.is_feasible()))
    return verdict.read_text() == "True"


def repaired(routes: list[Route]) -> pd.DataFrame:
    """A row for each day. A quick tour that ignores the windows stands for the driver's order."""
    order(full_day(0, 0, (30, 30), overbooked=0.5), None, repair=True)  # Loads the kernels.
    rows = []
    for route in routes:
        learned, started = order(route, None, repair=False).tour, time.process_time()
        tour = repair_windows(route, learned)
        seconds, timing = time.process_time() - started, schedule(route, tour)
        kept = np.roll(tour, -1)[np.argsort(tour)] == np.roll(learned, -1)[np.argsort(learned)]
        rows.append((seconds, timing.late_stops, timing.lateness.sum() / 60, kept.mean()))
    return pd.DataFrame(rows, columns=["seconds", "late", "minutes", "legs"])


def punctuality(name: str, routes: list[Route]) -> None:
    days = repaired(routes).assign(pyvrp=list(map(pyvrp_is_punctual, routes)))
    groups = {shape: days[number :: len(SHAPES)] for number, shape in enumerate(SHAPES)} | {"All": days}
    rows = [
        (
            shape,
            len(own),
            (own.late == 0).sum(),
            own.pyvrp.sum(),
            (own.pyvrp & (own.late > 0)).sum(),
            f"{own.legs.mean():.3f}",
            f"{own.seconds.mean():.2f}",
            f"{own.seconds.max():.2f}",
        )
        for shape, own in groups.items()
    ]
    counts = "Days", "Punctual", "By PyVRP in 2 s", "By PyVRP alone"
    print_table((name, *counts, "Legs kept", "Mean CPU, s", "Most"), rows)


def full(seed: int) -> None:
    punctuality("120 to 150 stops", [full_day(seed, number) for number in range(100)])


def long(seed: int) -> None:
    punctuality("600 stops", [full_day(seed, number, (600, 600)) for number in range(10)])


def overbooked(seed: int) -> None:
    rows = []
    for share in (0.1, 0.3):
        days = repaired([full_day(seed, number, overbooked=share) for number in range(15)])
        late, minutes, seconds = days.late.mean(), days.minutes.sum() / days.late.sum(), days.seconds.mean()
        rows.append((f"{share:.0%}", f"{late:.1f}", f"{minutes:.0f}", f"{seconds:.2f}"))
    print_table(("Roads slower by", "Late stops a day", "Minutes late, each", "Mean CPU, s"), rows)


def with_windows(folder, minutes: int, seed: int) -> pd.DataFrame:
    """The new days' stops. A third have a window, with the real arrival anywhere in it."""
    random, keys = np.random.default_rng(seed), ["route_id", "stop_id"]
    stops = read(folder / "stops.csv").merge(read(folder / "driven.csv")[[*keys, "arrival"]], on=keys)
    arrivals = pd.to_datetime(stops.pop("arrival"), format="%H:%M:%S")
    opens = arrivals - pd.to_timedelta(random.uniform(0, minutes, len(stops)), unit="min")
    promised = (stops["type"] == "stop") & (random.random(len(stops)) < 1 / 3) & (minutes > 0)
    ends = {"window_start": opens, "window_end": opens + pd.Timedelta(minutes=minutes)}
    return stops.assign(
        **{name: own.dt.strftime("%H:%M:%S").where(promised, "") for name, own in ends.items()}
    )


def rounds(seed: int) -> None:
    from likeness import per_route

    folder, plans = carrier("rounds", seed), {}
    model, stops, out = folder / "drivelike", folder / "promised.csv", folder / "punctual.csv"
    if not model.exists():
        run(*DRIVELIKE, "build", folder / "history.csv", "--model", model)
    for minutes in (0, 120, 60, 30):
        with_windows(folder, minutes, seed).to_csv(stops, index=False)
        run(*DRIVELIKE, "apply", stops, "--model", model, "--out", out, "--jobs", 1)
        plans[f"{minutes} minutes" if minutes else "None"] = read(out)
    scored = per_route(read(folder / "history.csv"), read(folder / "driven.csv"), plans)
    legs, rows = scored.pivot(index="route_id", columns="plan", values="same_legs"), []
    for name, plan in plans.items():
        change = paired_difference(100 * legs[name].to_numpy(), 100 * legs["None"].to_numpy())
        late = (pd.to_numeric(plan["lateness_minutes"]) > 0).sum() if name != "None" else 0
        rows.append((name, f"{legs[name].mean():.3f}", f"{change:.1f}", late))
    print_table(("Windows on a third of the stops", "Same legs", "Change, points", "Late stops"), rows)


if __name__ == "__main__":
    tables = {table.__name__: table for table in (full, long, overbooked, rounds)}
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=list(tables))
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    sys.path.append(str(SHARED / "tools"))
    for name in arguments.tables:
        tables[name](arguments.seed)
