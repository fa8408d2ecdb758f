"""The protocol of Mandi et al. (CP 2021): each test day is planned from all earlier days.

The last line is JSON: each method's arc and route difference in percent, and its kilometres.
"""

import argparse
import json
import time
from functools import partial

import numpy as np
from common import print_table
from fleet_data import carriable, load, replay

from drivelike.evaluation.intervals import paired_difference
from drivelike.parallel.pool import Pool
from drivelike.settings import FleetSettings, MarkovSettings, Settings

THEIR_MARKOV = {"alpha": 0.1, "beta": 1, "weighting": "exponential-per-stop"}
METHODS = {
    "distance": ("distance", {}),
    "markov": ("markov", THEIR_MARKOV),
    "markov-weekday": ("markov", {**THEIR_MARKOV, "by_weekday": True}),
    "inverse": ("inverse", {}),
    "default": (FleetSettings().method, {}),
}


def main():
    options = parse_options()
    records = load()
    tests = [
        record
        for record in records
        if (record.number in options.test_days if options.test_days else record.test)
    ]
    kept = [record for record in tests if record.number and carriable(record.day)]
    print(f"{len(kept)} days; left out {len(tests) - len(kept)} with too much demand or no history.\n")
    if not kept:
        raise SystemExit("no day to test")

    results, seconds = {}, {}
    for name in options.methods:
        method, markov = METHODS[name]
        fleet = FleetSettings(method=method, beta=options.beta, overload_percent=options.overload)
        settings = Settings(
            seed=options.seed, jobs=options.jobs, fleet=fleet, markov=MarkovSettings(**markov)
        )
        started = time.perf_counter()
        with Pool(settings) as pool:
            results[name] = np.array(list(pool.map(partial(replay, records, settings), kept, name)))
        seconds[name] = (time.perf_counter() - started) / len(kept)

    rows = [
        (name, *(f"{x:.2f}" for x in days.mean(axis=0)), f"{seconds[name]:.2f}")
        for name, days in results.items()
    ]
    print_table(("Method", "Arc difference", "Route difference", "km", "Seconds a day"), rows)
    if (ours := results.get("default")) is not None and len(results) > 1:
        gaps = [
            (name, *(f"{paired_difference(ours[:, k], theirs[:, k]):.2f}" for k in (0, 1)))
            for name, theirs in results.items()
            if name != "default"
        ]
        print_table(
            ("Default minus", "Arc difference (95% interval)", "Route difference (95% interval)"), gaps
        )
    means = {name: days.mean(axis=0).round(2).tolist() for name, days in results.items()}
    print(
        json.dumps({name: dict(zip(("ad", "rd", "km"), mean, strict=True)) for name, mean in means.items()})
    )


def parse_options():
    def span(text):
        first, _, last = text.partition("-")
        return range(int(first), int(last or first) + 1)

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--test-days", type=span, metavar="A-B", help="default: the paper's 49")
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    parser.add_argument("--beta", type=float, help="default: each method's own")
    parser.add_argument("--overload", type=float, default=0.0, metavar="PERCENT")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=1)
    return parser.parse_args()


if __name__ == "__main__":
    main()
