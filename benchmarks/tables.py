"""What tables cost: building, planning and writing, as multiples of what pandas takes on the same file.

python benchmarks/tables.py [--routes 3000] [--stops 150] [--method inverse]
"""

import argparse
import logging
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from common import CACHE, DRIVELIKE, measure, print_table

import drivelike

ROUTES_A_DAY = 100
STOPS_IN_A_ZONE = 7


def history(routes: int, stops: int) -> pd.DataFrame:
    """Random walks from five depots, with every column that a history may have."""
    random = np.random.default_rng(0)
    route, step = np.divmod(np.arange(routes * (stops + 1)), stops + 1)
    day, van = np.divmod(route, ROUTES_A_DAY)
    walks = random.normal(0, 0.001, (routes, stops + 1, 2)).cumsum(axis=1).reshape(-1, 2)
    areas = random.uniform(-0.1, 0.1, (ROUTES_A_DAY, 2))
    places = (
        np.outer(van % 5, (0, 0.5)) + np.array([52, 5]) + np.where(step[:, None] > 0, areas[van] + walks, 0)
    )
    dates = np.datetime64("2025-03-01") + day
    seconds = 8 * 3600 + step * 150 + (step > 0) * random.integers(1200, 1300, len(step))
    promised = (random.random(len(step)) < 0.05) & (step > 0)
    return pd.DataFrame(
        {
            "route_id": van,
            "depot": np.char.add("D", (van % 5).astype(str)),
            "date": dates,
            "stop_id": np.char.add("S", random.permutation(len(step)).astype(str)),
            "type": np.where(step, "stop", "depot"),
            "lat": places[:, 0].round(6),
            "lng": places[:, 1].round(6),
            "zone": [f"{a}-{b}" for a, b in zip(van, step // STOPS_IN_A_ZONE, strict=True)],
            "window_start": np.where(promised, "08:00", ""),
            "window_end": np.where(promised, "18:00", ""),
            "service_seconds": random.integers(30, 180, len(step)),
            "departure": "08:00",
            "sequence": step,
            "arrival": dates + seconds.astype("timedelta64[s]"),
        }
    )


def seconds_for(job) -> float:
    started = time.perf_counter()
    job()
    return time.perf_counter() - started


def run(routes: int, stops: int, method: str) -> None:
    folder = CACHE / "tables" / f"{routes}x{stops}"
    folder.mkdir(parents=True, exist_ok=True)
    driven, new, model = folder / "history.csv", folder / "stops.csv", folder / "model"
    rows = history(routes, stops)
    rows.to_csv(driven, index=False)
    rows.drop(columns=["sequence", "arrival"]).to_csv(new, index=False)
    print(f"{routes:,} routes of {stops} stops, {driven.stat().st_size / 1e6:.1f} MB, method {method}\n")

    def command(*words: str | Path) -> float:
        return measure(*words).wall_seconds

    floor = command(sys.executable, "-c", f"import pandas; pandas.read_csv({str(driven)!r})")
    commands = {
        "python: import pandas, read_csv": floor,
        "drivelike build": command(*DRIVELIKE, "build", driven, "--model", model, "--method", method),
        "drivelike apply": command(*DRIVELIKE, "apply", new, "--model", model, "--out", folder / "plan.csv"),
    }
    report("Whole process", commands, floor)

    loaded, plans = drivelike.load(model), []
    drivelike.plan(loaded, rows.head(stops + 1))  # Imports and kernels, which a running program has.
    floor = min(seconds_for(lambda: pd.read_csv(driven)) for _ in range(3))
    calls = {
        "pandas.read_csv": floor,
        "drivelike.plan": seconds_for(lambda: plans.append(drivelike.plan(loaded, new))),
    }
    report("In a running program", calls, floor)

    table, rows = plans[0].table, []
    peers = {"csv": table.to_csv, "parquet": table.to_parquet, "xlsx": table.to_excel}
    for suffix in (*peers, "geojson", "gpx", "html"):
        ours, peer = (
            seconds_for(partial(plans[0].write, folder / f"plan.{suffix}")),
            peers.get(suffix, table.to_csv),
        )
        theirs = seconds_for(partial(peer, folder / f"peer.{suffix}"))
        rows.append((f".{suffix}", f"{ours:.3f}", f"{ours / theirs:.1f} × {peer.__name__}"))
    print_table(("Writing", "Seconds", "Over pandas"), rows)


def report(title: str, seconds: dict[str, float], floor: float) -> None:
    rows = [(name, f"{taken:.3f}", f"{taken / floor:.1f}") for name, taken in seconds.items()]
    print_table((title, "Seconds", "× read_csv"), rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--routes", type=int, nargs="+", default=[1, 3000])
    parser.add_argument("--stops", type=int, default=150)
    parser.add_argument("--method", default="inverse")
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    for count in arguments.routes:
        run(count, arguments.stops, arguments.method)
