"""Seeded problems that mix all of VROOM's keys, and what VROOM itself says of them."""

import json
from datetime import timedelta
from itertools import pairwise

import numpy as np

HOUR = 3600


def random_problem(seed, tasks, vehicles):
    """Each feature comes in about half of all problems, so that every search gets its turn."""
    rng = np.random.default_rng(seed)
    size, zero = max(3 * tasks // 4, 4), int(rng.choice([0, 1_750_000_000]))
    has = dict(zip("abcdefghijklmn", rng.random(14) < 0.5, strict=True))

    def whole(low, high):
        return int(rng.integers(low, high))

    def sometimes(feature, **keys):
        return keys if has[feature] and rng.random() < 0.5 else {}

    def windows(first, last, count):
        edges = np.sort(rng.choice(np.arange(first, last, 900), 2 * count, replace=False))
        return (zero + edges + whole(0, 60)).reshape(-1, 2).tolist()

    def amount():
        return [whole(0, 6), whole(0, 3)]

    def task(number):
        return (
            {"id": number, "location_index": whole(0, size), "service": whole(0, 600)}
            | sometimes("a", setup=whole(0, 600))
            | sometimes("b", time_windows=windows(8 * HOUR, 17 * HOUR, whole(1, 3)))
            | sometimes("c", description=f"Task {number}")
        )

    def asks():
        return sometimes("d", skills=[whole(1, 3)]) | sometimes("e", priority=whole(0, 3))

    def vehicle(number):
        ends = {"start_index": whole(0, 2), "end_index": whole(0, 3)}
        ends.pop(rng.choice(["start_index", "end_index", "", ""]), None)
        profile = str(rng.choice(["car", "truck"])) if has["f"] else "car"
        costs = {"fixed": whole(0, 3000)}
        if "costs" not in matrices[profile]:
            costs |= {"per_hour": whole(1000, 5000), "per_km": whole(0, 100)}
        rests = [
            {"id": 1, "service": whole(0, 1800), "time_windows": windows(8 * HOUR, 13 * HOUR, whole(1, 3))},
            {"id": 2, "service": 600, "time_windows": windows(14 * HOUR, 17 * HOUR, 1), "description": "Tea"},
        ]
        return (
            {"id": number, "profile": profile, "capacity": [whole(2, 4) * tasks // vehicles] * 2, **ends}
            | {"time_window": [zero + whole(6 * HOUR, 8 * HOUR), zero + whole(17 * HOUR, 19 * HOUR)]}
            | {"skills": [1, 2][whole(0, 2) :]}
            | sometimes("g", speed_factor=round(rng.uniform(0.6, 1.5), 2))
            | sometimes("h", costs=costs)
            | sometimes("i", max_tasks=whole(0, 2 * tasks // vehicles))
            | sometimes("j", max_travel_time=whole(HOUR, 4 * HOUR))
            | sometimes("k", max_distance=whole(40_000, 150_000))
            | sometimes("c", description=f"Vehicle {number}")
            | sometimes("l", breaks=rests[: whole(1, 3)])
        )

    points = rng.uniform(0, 15_000, (size, 2))
    metres = np.linalg.norm(points[:, None] - points, axis=2)

    def square(factor):
        return (factor * metres * rng.uniform(1, 1.1, metres.shape)).astype(int).tolist()

    matrices = {"car": {"durations": square(0.12), "distances": square(1.2)}}
    matrices["truck"] = {"durations": square(0.15), "distances": square(1.3)} | sometimes(
        "h", costs=square(0.1)
    )
    pairs = tasks // 6 * has["m"]
    return {
        "vehicles": list(map(vehicle, range(vehicles))),
        "jobs": [
            task(number) | asks() | {"delivery": amount()} | sometimes("n", pickup=amount())
            for number in range(tasks - 2 * pairs)
        ],
        "shipments": [
            {"pickup": task(number), "delivery": task(number), "amount": amount(), **asks()}
            for number in range(pairs)
        ],
        "matrices": matrices,
    }


def _opened(problem):
    import vroom

    opened = vroom.Input()
    opened._from_json(json.dumps(problem), False)
    opened._distances = True
    return opened


def solved_by_vroom(problem):
    return _opened(problem).solve(exploration_level=5, nb_threads=1).to_dict()


def with_steps(problem, answer):
    """The problem with the answer's routes as its vehicles' `steps`."""
    routes = {route["vehicle"]: route["steps"] for route in answer["routes"]}

    def step(own):
        return {key: own[key] for key in ("type", "id") if key in own}

    vehicles = [own | {"steps": list(map(step, routes.get(own["id"], [])))} for own in problem["vehicles"]]
    return problem | {"vehicles": vehicles}


def timed_by_vroom(problem, answer):
    """With no time to search, VROOM answers with the routes that it starts from. It places breaks anew."""
    return _opened(with_steps(problem, answer)).solve(0, 1, timedelta(0)).to_dict()


def checked_by_vroom(problem, answer):
    """Its plan mode keeps breaks on their legs, chooses times of its own, and lists any broken rule."""
    return _opened(with_steps(problem, answer)).check().to_dict()


def check_times(problem, answer):
    """Each step starts in a window, and its fields add up as a client would add them."""
    tasks = {("job", own["id"]): own for own in problem["jobs"]}
    tasks |= {
        (end, own[end]["id"]): own[end] for own in problem["shipments"] for end in ("pickup", "delivery")
    }
    for route in answer["routes"]:
        vehicle, steps = problem["vehicles"][route["vehicle"]], route["steps"]
        asked = tasks | {("break", own["id"]): own for own in vehicle.get("breaks", ())}
        assert [own["id"] for own in steps if own["type"] == "break"] == [
            key[1] for key in asked if "break" in key
        ]
        assert (
            vehicle["time_window"][0]
            <= steps[0]["arrival"]
            <= steps[-1]["arrival"]
            <= vehicle["time_window"][1]
        )
        for last, step in pairwise(steps):
            stay = last["waiting_time"] + last["setup"] + last["service"]
            assert step["arrival"] == last["arrival"] + stay + step["duration"] - last["duration"]
            assert step["duration"] >= last["duration"] and step["waiting_time"] >= 0
            if windows := asked.get((step["type"], step.get("id")), {}).get("time_windows"):
                assert any(a <= step["arrival"] + step["waiting_time"] <= b for a, b in windows)
