"""Likeness and arrival times on every carrier: regular rounds, Jilin, Canoy's fleet and Amazon.

python benchmarks/habits.py [rounds tidy jilin canoy amazon] [--seed N] [--beside OTHER]

OTHER is a checkout of another release, installed in its own .venv.
"""

import subprocess
import sys
from argparse import ArgumentParser
from pathlib import Path

import numpy as np
import pandas as pd
from common import CACHE, DRIVELIKE, SHARED, print_table

from drivelike.evaluation.intervals import paired_difference, paired_ratio

PROTOCOLS = {
    "canoy": ("fleet.py", "--methods", "distance", "markov-weekday", "default"),
    "amazon": ("scores.py", "methods", "no_zones"),
}
MEASURES = {
    "score": ("Score", ".4f"),
    "same_legs": ("Same legs", ".3f"),
    "kendall": ("Kendall's τ", ".3f"),
    "minutes_off": ("Arrivals off, min", ".1f"),
    "in_range": ("In the 80% range", ".2f"),
    "wrong_van": ("Wrong van", ".3f"),
}


def carrier(name, seed):
    """A folder with history.csv, and the later days' driven.csv, stops.csv, orders.csv and vehicles.csv."""
    folder = CACHE / "habits" / f"{name}-{seed}"
    if name != "jilin":
        tidy = ["--tidy"] * (name == "tidy")
        run(sys.executable, SHARED / "tools" / "make_rounds.py", folder, "--seed", seed, *tidy)
        return folder
    folder.mkdir(parents=True, exist_ok=True)
    for table in ("history.csv", "driven.csv"):
        (folder / table).write_bytes((SHARED / "data" / "jilin" / table).read_bytes())
    driven = read(folder / "driven.csv")
    # The source has no departures, so each route is given the time of its first delivery.
    first = driven.query("sequence == 1").set_index("route_id")["arrival"].str[-8:]
    stops = driven.assign(departure=driven["route_id"].map(first)).sample(frac=1, random_state=seed)
    tables = {
        "stops": stops.drop(columns=["sequence", "arrival"]),
        "orders": stops.query("sequence > 0")[["date", "depot", "stop_id", "lat", "lng", "zone"]],
        "vehicles": driven[["date", "depot"]].assign(vehicle=driven["driver"]).drop_duplicates(),
    }
    for table, rows in tables.items():
        rows.to_csv(folder / f"{table}.csv", index=False)
    return folder


def plans(label, command, folder):
    """By `apply` and by `fleet plan`. Release 0.1 needs a build for each."""
    model, out = ("--model", folder / label), folder / f"{label}.csv"
    run(*command, "build", folder / "history.csv", *model)
    run(*command, "apply", folder / "stops.csv", *model, "--out", out)
    yield f"{label}: apply", read(out)
    if command == DRIVELIKE:
        yield f"{label}: fleet plan", fleet_plan(command, model, folder)
        if "jilin" in folder.name:
            yield f"{label}: fleet plan, updated daily", pd.concat(updated_daily(model, folder))
    else:
        yield f"{label}: fleet plan", pd.concat(by_depot(command, model, folder))


def fleet_plan(command, model, folder, which="date == date"):
    orders, vehicles, out = (folder / f"part-{name}.csv" for name in ("orders", "vehicles", "plan"))
    for part in (orders, vehicles):
        table = read(folder / part.name.removeprefix("part-")).query(which)
        table.drop(columns=["depot"] * (command != DRIVELIKE), errors="ignore").to_csv(part, index=False)
    run(*command, "fleet", "plan", orders, *model, "--vehicles", vehicles, "--out", out)
    return read(out).rename(columns={"stop": "stop_id"})


def updated_daily(model, folder):
    for date, driven in read(folder / "driven.csv").groupby("date"):
        yield fleet_plan(DRIVELIKE, model, folder, f"date == '{date}'")
        driven.to_csv(folder / "part-driven.csv", index=False)
        run(*DRIVELIKE, "update", folder / "part-driven.csv", *model)


def by_depot(command, model, folder):
    """A fleet model of release 0.1 has one depot, and names each route by its vehicle."""
    depots = read(folder / "history.csv").groupby("depot")
    for depot, history in depots:
        if "vehicle" not in history:
            history = history.assign(vehicle=history["driver"]).sort_values(["date", "route_id", "sequence"])
            history = history.drop(columns=["route_id", "driver", "arrival"])
            history["sequence"] = history.groupby(["date", "vehicle"]).cumcount()
        history.to_csv(folder / "part-history.csv", index=False)
        run(*command, "fleet", "build", folder / "part-history.csv", *model)
        yield fleet_plan(command, model, folder, f"depot == '{depot}'" if len(depots) > 1 else "date == date")


def by_route(name, plan, driven):
    """For each driven route. A plan is in any order over any vans, so this needs no more than ids."""

    def visits(table):
        table = table.sort_values("sequence")
        routes = table.groupby(["date", "route_id" if "route_id" in table else "vehicle"])
        return table.assign(following=routes["stop_id"].shift(-1).fillna("depot"))

    def clock(column):
        return pd.to_timedelta(both[column].str[-8:], errors="coerce").dt.total_seconds() / 60

    keys, has_vans = ["date", "stop_id"], "vehicle" in driven
    both = visits(driven).query("sequence > 0").merge(visits(plan), on=keys, suffixes=("", "_plan"))
    figures = {}
    if has_vans or "apply" in name:  # A courier's day has several trips, and a fleet's plan for it has one.
        figures["minutes_off"] = (clock("arrival") - clock("arrival_plan")).abs()
        if "eta_from" in both:
            figures["in_range"] = clock("arrival").between(clock("eta_from"), clock("eta_to"))
        if "fleet" in name:
            figures["same_legs"] = both["following"] == both["following_plan"]
    if "fleet" in name:
        figures["wrong_van"] = both["vehicle"] != both["vehicle_plan" if has_vans else "driver"]
    return pd.DataFrame(figures).assign(stops=1).groupby(both["route_id"]).sum()


def report(name, seed, commands):
    from likeness import per_route

    folder = carrier(name, seed)
    history, driven = read(folder / "history.csv"), read(folder / "driven.csv")
    made = dict(plan for label, command in commands.items() for plan in plans(label, command, folder))
    scored = per_route(history, driven, {label: plan for label, plan in made.items() if "apply" in label})
    results = {label: own.set_index("route_id") for label, own in scored.groupby("plan", sort=False)}
    totals = {label: by_route(label, plan, driven) for label, plan in made.items()}

    def cell(label, measure):
        """A mean over stops where there are `totals`, and otherwise over routes."""
        if measure in (table := totals.get(label, {})):
            return f"{paired_ratio(table[measure], table['stops']):{MEASURES[measure][1]}}"
        if measure in (table := results.get(label, {})):
            return f"{paired_difference(table[measure], np.zeros(len(table))):{MEASURES[measure][1]}}"
        return "–"

    rows = [
        (label, *(cell(label, measure) for measure in MEASURES)) for label in ("shortest", "follow", *made)
    ]
    print_table((name, *(title for title, _ in MEASURES.values())), rows)


def by_protocol(name, label, python, benchmarks):
    """These carriers have published rivals, so each release runs its own script for their protocol."""
    script, *options = PROTOCOLS[name]
    print(f"{name}, {label}:", flush=True)
    subprocess.run([python, benchmarks / script, *options], check=True)


def read(path):
    return pd.read_csv(path, dtype={"route_id": str, "stop_id": str, "depot": str}, keep_default_na=False)


def run(*command):
    subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("carriers", nargs="*", default=["rounds", "tidy", "jilin", *PROTOCOLS])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--beside", type=Path, metavar="OTHER")
    arguments = parser.parse_args()
    sys.path.append(str(SHARED / "tools"))
    other = arguments.beside and arguments.beside / ".venv" / "bin"
    for name in arguments.carriers:
        if name in PROTOCOLS:
            by_protocol(name, "drivelike", sys.executable, Path(__file__).parent)
            if other:
                by_protocol(name, "other", other / "python", arguments.beside / "benchmarks")
        else:
            report(
                name,
                arguments.seed,
                {"drivelike": DRIVELIKE} | ({"other": (other / "drivelike",)} if other else {}),
            )
