"""Changing a plan: what else moves, how long it takes, and what a quarter of a route tells of the rest.

python benchmarks/replan.py [changes rounds jilin amazon] [--seed N]
"""

import logging
import time
from argparse import ArgumentParser
from dataclasses import replace

import numpy as np
import pandas as pd
from common import CACHE, DRIVELIKE, fold, print_table
from habits import carrier, read, run

import drivelike
from drivelike.evaluation.intervals import paired_difference, paired_ratio
from drivelike.evaluation.metrics import route_score
from drivelike.io.challenge.layout import DataFolder
from drivelike.io.challenge.routes import read_answered_routes
from drivelike.problem.progress import Course, Progress

ONE_CORE = drivelike.Settings(jobs=1)


def planner_for(history, name):
    if not (model := CACHE / "replan" / name).exists():
        run(*DRIVELIKE, "build", history, "--model", model)
    return drivelike.Planner(model, ONE_CORE)


def timed(work):
    started = time.perf_counter()
    return work(), time.perf_counter() - started


def routes(table):
    return table[table["sequence"] > 0].groupby("vehicle")["stop"].agg(list).to_dict()


def changes(seed):
    """On each later day of regular rounds, from one table in memory to the next."""
    folder = carrier("rounds", seed)
    planner, vans = planner_for(folder / "history.csv", folder.name), read(folder / "vehicles.csv")
    results, rng, sizes = [], np.random.default_rng(seed), []
    for _, orders in read(folder / "orders.csv").groupby("date"):
        plan, _ = drivelike.fleet.plan(planner, orders[1:], vans), sizes.append(len(orders))
        before = routes(plan)
        van, stop = rng.choice(list(before)), orders["stop_id"].iloc[1]
        cases = {
            "An added order": ({"add": orders[:1]}, orders["stop_id"][:1], orders, vans),
            "A cancellation": ({"cancel": stop}, [stop], orders[2:], vans),
            "A van out": ({"without": van}, before[van], orders[1:], vans[vans["vehicle"] != van]),
        }
        for name, (change, meant, *day) in cases.items():
            ways = (
                lambda change=change, plan=plan: drivelike.replan(planner, plan, **change).table,
                lambda day=day: drivelike.fleet.plan(planner, *day),
            )
            ways[0]()
            for way, (table, seconds) in enumerate(map(timed, ways)):
                after, meant = routes(table), set(meant)
                others = sum(len({*own} - meant - {*after.get(key, ())}) for key, own in before.items())
                kept = (
                    [s for s in own if s not in meant] == [s for s in after.get(key, ()) if s not in meant]
                    for key, own in before.items()
                )
                results.append((name, way, others, list(kept).count(False), seconds))
    means = pd.DataFrame(results).groupby([0, 1]).agg({2: "mean", 3: "mean", 4: "median"}).unstack()
    header = ("Other stops moved", "Routes reordered", "Seconds")
    rows = [
        (name, *(f"{row[k, 0]:.2f} ({row[k, 1]:.2f})" for k in (2, 3, 4))) for name, row in means.iterrows()
    ]
    print_table((f"{min(sizes)} to {max(sizes)} stops: replan (fleet plan anew)", *header), rows)


def under_way(name, seed):
    """With a quarter of each route's visits given as --done."""
    folder = carrier(name, seed)
    planner, driven = planner_for(folder / "history.csv", folder.name), read(folder / "driven.csv")
    morning = drivelike.plan(planner, folder / "stops.csv").table
    visits = driven[driven["sequence"] > 0].sort_values("sequence")
    by_route = visits.groupby("route_id")
    turn, quarter = by_route.cumcount(), by_route["sequence"].transform("size") // 4
    later = drivelike.replan(planner, morning, done=visits[turn < quarter]).table
    ahead = visits[(turn >= quarter) & (quarter > 0)]

    def judged(plan):
        both = ahead.merge(plan.astype({"stop_id": str}), on=["route_id", "stop_id"], suffixes=("", "_plan"))
        real, planned, early, late = (
            pd.to_timedelta(both[column].astype(str).str[-8:])
            for column in ("arrival", "arrival_plan", "eta_from", "eta_to")
        )
        both = both.assign(off=(real - planned).abs().dt.total_seconds() / 60, held=real.between(early, late))
        first = [
            both.loc[both.groupby("route_id")[own].idxmin(), "stop_id"].to_numpy()
            for own in ("sequence", "sequence_plan")
        ]
        return [1.0 * (first[0] == first[1]), *both.groupby("route_id")[["off", "held"]].mean().to_numpy().T]

    measures = ("Next stop right", "Arrivals off, min", "In the 80% range")
    rows = [
        (title, f"{old.mean():.3f}", f"{new.mean():.3f}", f"{paired_ratio(new, old):.2f}")
        for title, old, new in zip(measures, judged(morning), judged(later), strict=True)
    ]
    print_table(
        (f"{name}, {ahead['route_id'].nunique()} routes", "Morning's plan", "Re-planned", "Ratio"), rows
    )


def amazon():
    """Fold 1's whole routes: the driven quarter, and then the rest by each plan."""
    planner, scores, nothing = planner_for(fold(1), "fold1"), [], np.arange(0)
    for source in read_answered_routes(DataFolder(fold(1))):
        driven, past = planner.roads.driven(source.load())
        # The jobs are in the driven order, which must not reach the planner.
        shuffled = np.random.default_rng(0).permutation(len(past.day.jobs))
        day, truth = replace(past.day, jobs=past.day.jobs[shuffled]), np.argsort(shuffled)
        morning, quarter = planner.plan(day).routes[0].jobs[1:], truth[: len(truth) // 4]
        course = Course(morning, departure=day.vehicles[0].start).after(
            quarter, np.full(len(quarter), np.nan)
        )
        progress = Progress(
            [replace(course, has_news=True)], np.full(len(truth), "", object), nothing, nothing
        )
        later, nodes = planner.replan(day, progress).routes[0].jobs[1:], driven.tour[1:][shuffled]
        scores.append(
            [
                route_score(driven.tour, np.append(0, nodes[own]), driven.route.times)
                for own in (course.jobs, later)
            ]
        )
    old, new = np.array(scores).T
    cells = (f"{paired_difference(own, 0 * own):.4f}" for own in (old, new))
    header = (f"Amazon fold 1, {len(old)} routes", "Morning's plan", "Re-planned", "Ratio")
    print_table(header, [("Score", *cells, f"{paired_ratio(new, old):.2f}")])


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["changes", "rounds", "jilin", "amazon"])
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    for part in arguments.parts:
        if part == "amazon":
            amazon()
        elif part == "changes":
            changes(arguments.seed)
        else:
            under_way(part, arguments.seed)
