"""Likeness and arrival times on regular rounds and on Jilin's couriers, through the commands.

python benchmarks/habits.py [rounds tidy jilin] [--seed N] [--beside OTHER/bin/drivelike]
"""

import subprocess
import sys
from argparse import ArgumentParser

import numpy as np
import pandas as pd
from common import CACHE, DRIVELIKE, SHARED, print_table

from drivelike.evaluation.intervals import paired_difference

MEASURES = {"score": ".4f", "same_legs": ".3f", "kendall": ".3f", "minutes_off": ".1f", "right_van": ".3f"}


def carrier(name, seed):
    """A folder with history.csv, and driven.csv, stops.csv and maybe orders.csv for the later days."""
    folder = CACHE / "habits" / f"{name}-{seed}"
    if name != "jilin":
        tidy = ["--tidy"] * (name == "tidy")
        run(sys.executable, SHARED / "tools" / "make_rounds.py", folder, "--seed", seed, *tidy)
        return folder
    folder.mkdir(parents=True, exist_ok=True)
    for table in ("history.csv", "driven.csv"):
        (folder / table).write_bytes((SHARED / "data" / "jilin" / table).read_bytes())
    stops = read(folder / "driven.csv").drop(columns=["sequence", "arrival"])
    stops.sample(frac=1, random_state=seed).to_csv(folder / "stops.csv", index=False)
    return folder


def plans(label, command, folder):
    """By `apply`, and by `fleet plan` where there are orders. Release 0.1 needs a build for each."""
    model, out = ("--model", folder / label), folder / f"{label}.csv"
    run(*command, "build", folder / "history.csv", *model)
    run(*command, "apply", folder / "stops.csv", *model, "--out", out)
    yield f"{label}: apply", read(out)
    if (orders := folder / "orders.csv").exists():
        if command != DRIVELIKE:
            run(*command, "fleet", "build", folder / "history.csv", *model)
        run(*command, "fleet", "plan", orders, *model, "--vehicles", folder / "vehicles.csv", "--out", out)
        yield f"{label}: fleet plan", read(out).rename(columns={"stop": "stop_id"})


def by_route(name, plan, driven):
    """For each driven route. A plan is in any order over any vans, so this needs no more than ids."""

    def visits(table):
        table = table.sort_values("sequence")
        routes = table.groupby(["date", "vehicle" if "vehicle" in table else "route_id"])
        return table.assign(following=routes["stop_id"].shift(-1).fillna("depot"))

    keys = ["date", "stop_id"]
    both = visits(driven).query("sequence > 0").merge(visits(plan), on=keys, suffixes=("", "_plan"))
    clock = both[["arrival", "arrival_plan"]].apply(
        lambda own: pd.to_timedelta(own.str[-8:], errors="coerce")
    )
    figures = {"minutes_off": (clock["arrival"] - clock["arrival_plan"]).abs().dt.total_seconds() / 60}
    if "fleet" in name:
        figures["same_legs"] = both["following"] == both["following_plan"]
        figures["right_van"] = both["vehicle"] == both["vehicle_plan"]
    return pd.DataFrame(figures).groupby(both["route_id"]).mean()


def report(name, seed, commands):
    from likeness import per_route

    folder = carrier(name, seed)
    history, driven = read(folder / "history.csv"), read(folder / "driven.csv")
    made = dict(plan for label, command in commands.items() for plan in plans(label, command, folder))
    scored = per_route(history, driven, {label: plan for label, plan in made.items() if "apply" in label})
    results = {label: own.set_index("route_id") for label, own in scored.groupby("plan", sort=False)}
    del results["drivers"]
    for label, plan in made.items():
        results[label] = pd.concat([results.get(label), by_route(label, plan, driven)], axis="columns")

    def cell(table, measure):
        values = table[measure].dropna() if measure in table else []
        return f"{paired_difference(values, np.zeros(len(values))):{MEASURES[measure]}}"

    rows = [(label, *(cell(table, measure) for measure in MEASURES)) for label, table in results.items()]
    print_table((name, "Score", "Same legs", "Kendall's τ", "Arrivals off, min", "Right van"), rows)


def read(path):
    return pd.read_csv(path, dtype={"route_id": str, "stop_id": str, "depot": str}, keep_default_na=False)


def run(*command):
    subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("carriers", nargs="*", default=["rounds", "tidy", "jilin"])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--beside", metavar="COMMAND", help="another release's command")
    arguments = parser.parse_args()
    sys.path.append(str(SHARED / "tools"))
    releases = {"drivelike": DRIVELIKE} | ({"other": (arguments.beside,)} if arguments.beside else {})
    for name in arguments.carriers:
        report(name, arguments.seed, releases)
