"""Seeded days that mix all the rules, and a checker of plans that shares no code with the planner."""

from itertools import pairwise
from math import inf

import numpy as np

from drivelike import Break, Day, Depot, Job, TravelMatrix, Vehicle

HOUR = 3600
MEASURES = ("weight", "pallets")


def random_day(seed, tasks, vehicles, pressure=1.0, like_vroom=False):
    """Whole seconds and metres throughout. `like_vroom` leaves out the rules that VROOM lacks."""
    rng = np.random.default_rng(seed)

    def sometimes(chance):
        return rng.random() < chance

    def window(shortest, longest):
        opens = int(rng.integers(8 * HOUR, 16 * HOUR))
        return opens, opens + int(rng.integers(shortest * HOUR, longest * HOUR))

    ids = ["depot", "yard", *(f"home {k}" for k in range(vehicles)), *(f"job {k}" for k in range(tasks))]
    points = rng.uniform(-12, 12, (len(ids), 2)) * np.append(0.2, np.ones(len(ids) - 1))[:, None]
    km = np.ceil(1300 * np.linalg.norm(points[:, None] - points, axis=2)) / 1000
    climb = (points[:, 0] - points[:, None, 0]).clip(min=0)
    seconds = np.ceil(100 * km + 20 * climb)
    places = {name: (-30 + y / 111, 20 + x / 96) for name, (x, y) in zip(ids, points, strict=True)}
    each, jobs = tasks / vehicles, []
    stay = int(pressure * 4 * HOUR / max(each, 4))

    def job(**fields):
        name, kind = f"job {len(jobs)}", rng.random()
        windows = (
            [window(1, 3)]
            if kind < 0.3
            else [window(0.5, 1), window(0.5, 1)]
            if kind < 0.45
            else [(0, 24 * HOUR)]
        )
        if len(windows) > 1 and max(windows)[0] <= min(windows)[1]:
            windows = windows[:1]
        jobs.append(
            Job(
                name,
                *places[name],
                window=sorted(windows),
                service=int(rng.integers(stay // 2, stay)),
                **fields,
            )
        )

    while len(jobs) < tasks:
        asks = {
            "demand": {"weight": int(rng.integers(1, 20)), "pallets": int(rng.integers(3))},
            "skills": [skill for skill in ("cold", "lift") if sometimes(0.12)],
            "vehicle": f"van {rng.integers(vehicles)}" if sometimes(0.05) and vehicles > 1 else "",
            "priority": int(rng.integers(3)) * (seed % 2) * (not like_vroom),
        }
        if sometimes(0.12) and len(jobs) + 2 <= tasks:
            asks["shipment"] = f"S{len(jobs)}"
            job(**asks, pickup=True)
            job(**asks)
        else:
            job(**asks, pickup=sometimes(0.15))

    fleet = []
    for number in range(vehicles):
        start, trips = 8 * HOUR + int(rng.integers(3)) * 1800, 2 if sometimes(0.3) and not like_vroom else 1
        room, home = each / pressure / trips + 1, Depot(*places[f"home {number}"], id=f"home {number}")
        fields = {
            "capacity": {"weight": int(10 * room), "pallets": int(1.2 * room) + 1},
            "skills": [skill for skill in ("cold", "lift") if sometimes(0.6)],
            "start_place": home
            if sometimes(0.25)
            else Depot(*places["yard"], id="yard")
            if sometimes(0.25)
            else None,
            "end_place": home if sometimes(0.25) else None,
            "trips": trips,
            "reload_seconds": 600,
            "breaks": [Break(1800, (12 * HOUR - number * 600, 13 * HOUR))] * sometimes(0.5),
            "max_stops": int(each * 1.3) + 1 if sometimes(0.25) else inf,
            "max_km": int(60 + 12 * each**0.7) if sometimes(0.25) else inf,
            "max_hours": 7 if sometimes(0.25) and not like_vroom else inf,
        }
        fields["returns"] = bool(fields["end_place"]) or not sometimes(0.2)
        shifts = [(0, 4), (5, 9)] if sometimes(0.15) and not like_vroom else [(0, 9)]
        fleet += [
            Vehicle(f"van {number}", start=start + a * HOUR, end=start + b * HOUR, **fields)
            for a, b in shifts
        ]
    hours = (-inf, inf) if like_vroom else (8.25 * HOUR, 17 * HOUR)
    day = Day(Depot(*places["depot"]), jobs, fleet, travel=TravelMatrix(ids, seconds, km), hours=hours)
    return day, jobs, {name: number for number, name in enumerate(ids)}, seconds, km


def check(made, result):
    """Every job is served once or listed, and each route is possible as stated and keeps every rule."""
    day, jobs, index, seconds, km = made
    served = [stop for plan in result.routes for stop in plan.stops[1:]]
    assert sorted([*served, *(own.id for own in result.unassigned)]) == sorted(job.id for job in jobs)
    assert all(";" in own.reason and "search" not in own.reason for own in result.unassigned), (
        result.unassigned
    )
    by_id = {job.id: job for job in jobs}
    for vehicle in day.vehicles:
        if trips := [plan for plan in result.routes if plan.vehicle == vehicle]:
            _check_shift(
                day, vehicle, trips, by_id, lambda table, a, b: table[index[a], index[b]], seconds, km
            )


def _check_shift(day, vehicle, trips, jobs, leg, seconds, km):
    origin = vehicle.start_place.id if vehicle.start_place else "depot"
    destination = vehicle.end_place.id if vehicle.end_place else "depot" if vehicle.returns else None
    assert [plan.stops[0] for plan in trips] == [origin] + ["depot"] * (len(trips) - 1)
    now, driven, rests = vehicle.start, 0.0, []
    for plan, end in zip(trips, ["depot"] * (len(trips) - 1) + [destination], strict=True):
        assert plan.departure >= now - 1e-6 and (plan.stops[0] != "depot" or plan.departure >= day.hours[0])
        own, now = [jobs[stop] for stop in plan.stops[1:]], plan.departure
        _check_loads(vehicle, own)
        for step, (tail, head) in enumerate(pairwise([*plan.stops, end])):
            to_go, driven = (leg(seconds, tail, head), driven + leg(km, tail, head)) if head else (0, driven)
            for rest in (rest for rest in plan.schedule.rests if rest.step == step):
                assert rest.start >= now - 1e-6
                to_go, now = max(to_go - (rest.start - now), 0), rest.start + rest.seconds
                rests.append(rest)
            now += to_go
            if job := jobs.get(head):
                assert abs(plan.schedule.arrivals[step + 1] - now) < 1e-3
                assert set(job.skills) <= set(vehicle.skills) and job.vehicle in ("", vehicle.name)
                now = (
                    min(max(now, opens) for opens, closes in job.window if now <= closes + 1e-3) + job.service
                )
        assert abs(plan.back - now) < 1e-3 and (end != "depot" or now <= day.hours[1] + 1e-3)
        back, now = now, now + vehicle.reload_seconds
    assert back <= vehicle.end + 1e-3 and back - trips[0].departure <= vehicle.max_hours * HOUR + 1e-3
    assert len(trips) <= vehicle.trips and sum(len(plan.stops) - 1 for plan in trips) <= vehicle.max_stops
    assert driven <= vehicle.max_km + 1e-6 and abs(driven - sum(plan.km for plan in trips)) < 1e-6
    for length, (opens, closes) in vehicle.breaks:
        is_taken = any(opens <= rest.start <= closes + 1e-3 and rest.seconds == length for rest in rests)
        is_over = closes < vehicle.start or max(opens, vehicle.start) + length <= trips[0].departure + 1e-3
        assert is_taken or is_over or back <= closes + 1e-3


def _check_loads(vehicle, jobs):
    for shipment in {job.shipment for job in jobs} - {""}:
        assert [job.pickup for job in jobs if job.shipment == shipment] == [True, False]
    for measure in MEASURES:
        load = sum(job.demand[measure] for job in jobs if not job.pickup and not job.shipment)
        assert load <= vehicle.capacity[measure]
        for job in jobs:
            load += job.demand[measure] if job.pickup else -job.demand[measure]
            assert load <= vehicle.capacity[measure]
