"""Days that mix all of VROOM's rules, with no history to go by, beside VROOM at its best level.

python benchmarks/rules.py [--tasks 50 100 200 500] [--seeds 3] [--first-seed 100]
"""

import json
import sys
import time
from argparse import ArgumentParser
from math import inf
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import vroom
from common import CACHE, print_table

import drivelike
from drivelike.synthetic.fleet import Firm

sys.path.append(str(Path(__file__).resolve().parents[1]))
from tests.planner.random_days import MEASURES, check, random_day

SETTINGS = drivelike.Settings(jobs=1, method="markov", fleet=drivelike.fleet.FleetSettings(use_all=False))


def as_vroom(made):
    day, jobs, index, seconds, km = made
    numbers = {
        name: number for number, name in enumerate(("cold", "lift", *(own.name for own in day.vehicles)))
    }

    def step(job):
        place = index[job.id]
        return {"id": place, "location_index": place, "service": job.service, "time_windows": job.window}

    def needs(job):
        return {"skills": [numbers[name] for name in (*job.skills, job.vehicle) if name]}

    def amount(load):
        return [load[measure] for measure in MEASURES]

    def vehicle(number, own):
        ends = {"start_index": index[own.start_place.id] if own.start_place else 0}
        ends |= {"end_index": index[own.end_place.id] if own.end_place else 0} if own.returns else {}
        limits = {"max_tasks": own.max_stops, "max_distance": 1000 * own.max_km}
        return {
            "id": number,
            "capacity": amount(own.capacity),
            "skills": [numbers[name] for name in (*own.skills, own.name)],
            "time_window": [own.start, own.end],
            "breaks": [
                {"id": 1, "service": length, "time_windows": [window]} for length, window in own.breaks
            ],
            **ends,
            **{name: limit for name, limit in limits.items() if limit < inf},
        }

    pairs = [(job, jobs[number + 1]) for number, job in enumerate(jobs) if job.shipment and job.pickup]
    return {
        "vehicles": [vehicle(*numbered) for numbered in enumerate(day.vehicles)],
        "jobs": [
            step(job) | needs(job) | {"pickup" if job.pickup else "delivery": amount(job.demand)}
            for job in jobs
            if not job.shipment
        ],
        "shipments": [
            needs(a) | {"amount": amount(a.demand), "pickup": step(a), "delivery": step(b)} for a, b in pairs
        ],
        "matrices": {
            "car": {
                "durations": seconds.astype(int).tolist(),
                "distances": np.rint(1000 * km).astype(int).tolist(),
            }
        },
    }


def by_vroom(made):
    """Unassigned tasks, seconds of driving, and CPU seconds."""
    with TemporaryDirectory() as folder:
        (path := Path(folder) / "day.json").write_text(json.dumps(as_vroom(made)))
        problem, started = vroom.Input.from_json(path), time.process_time()
    summary = problem.solve(exploration_level=5, nb_threads=1).summary
    return summary.unassigned, summary.duration, time.process_time() - started


def by_us(planner, made):
    started = time.process_time()
    result = planner.plan(made[0])
    seconds = time.process_time() - started
    check(made, result)
    return len(result.unassigned), sum(route.drive_seconds for route in result.routes), seconds


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", type=int, nargs="+", default=[50, 100, 200, 500])
    parser.add_argument("--seeds", type=int, default=4)
    parser.add_argument("--first-seed", type=int, default=100)
    parser.add_argument("--remember", action="store_true", help="reuse VROOM's results from an earlier run")
    options = parser.parse_args()
    planner, rows = drivelike.Planner(drivelike.fit(Firm(days=3).history(), SETTINGS), SETTINGS), []
    by_us(planner, random_day(0, 20, 2, 2.0))  # Loads the kernels.
    (CACHE / "rules").mkdir(parents=True, exist_ok=True)
    for tasks in options.tasks:
        results = []
        for seed in range(options.first_seed, options.first_seed + options.seeds):
            made = random_day(seed, tasks, 2 + tasks // 25, (0.6, 0.8, 1.0, 1.3)[seed % 4], like_vroom=True)
            if not (options.remember and (CACHE / "rules" / f"{tasks}-{seed}.json").exists()):
                (CACHE / "rules" / f"{tasks}-{seed}.json").write_text(json.dumps(by_vroom(made)))
            results.append(
                (by_us(planner, made), json.loads((CACHE / "rules" / f"{tasks}-{seed}.json").read_text()))
            )
            print(tasks, seed, np.round(results[-1], 2).tolist(), file=sys.stderr, flush=True)
        ours, theirs = np.array(results).transpose(1, 2, 0)
        ratios = (
            f"{ours[k].sum() / theirs[k].sum():.3f} ({(ours[k] / theirs[k]).max():.3f})" for k in (1, 2)
        )
        left = f"{ours[0].sum():.0f}, {theirs[0].sum():.0f} ({(ours[0] > theirs[0]).sum()})"
        rows.append((tasks, left, *ratios, f"{ours[2].mean():.2f}, {theirs[2].mean():.2f}"))
    titles = "Unassigned: ours, VROOM's (days with more)", "Driving over VROOM's (worst day)", "CPU likewise"
    print_table(("Tasks", *titles, "CPU seconds a day"), rows)


if __name__ == "__main__":
    main()
