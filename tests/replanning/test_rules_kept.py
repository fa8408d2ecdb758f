"""Seeded days with every rule, changed at random. The checker shares no code with the planner."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

from drivelike import Day, Depot, Job, Planner, Vehicle, fleet
from drivelike.problem.progress import Course, Progress, displaced
from tests.planner.random_days import HOUR, check, random_day
from tests.sample_routes import city_model, settings_for

NONE = np.arange(0)


@pytest.fixture(scope="module")
def planner():
    return Planner(
        city_model("shortest"),
        settings_for("shortest", fleet=fleet.FleetSettings(iterations=100, use_all=False)),
    )


def handed_out(planner, seed, late_share=0.15):
    """A day, and the courses of a plan for all but some late orders."""
    day, jobs, *matrices = random_day(seed, 30, 4, pressure=0.7)
    vehicles = list({own.name: own for own in day.vehicles}.values())
    day, partners = replace(day, vehicles=vehicles), day.jobs.partners()
    is_late = np.random.default_rng(seed).random(len(jobs)) < late_share
    early = np.flatnonzero(~(is_late | (is_late[partners] & (partners >= 0))))
    plan, courses = planner.plan(replace(day, jobs=day.jobs[early])), []
    for vehicle in vehicles:
        trips = [own for own in plan.routes if own.vehicle.name == vehicle.name]
        walk = np.append(early, -1)[np.concatenate([NONE, *(own.jobs for own in trips)])[1:]]
        courses.append(Course(walk, departure=trips[0].departure if trips else np.nan))
    stamps = {
        early[job]: time
        for own in plan.routes
        for job, time in zip(own.jobs[1:], own.schedule.arrivals[1:], strict=True)
    }
    waiting = early[[own.job for own in plan.unassigned]]
    return (day, jobs, *matrices), Progress(courses, np.full(len(jobs), "", object), waiting, NONE), stamps


def walks(day, plan):
    trips = [[own.jobs for own in plan.routes if own.vehicle.name == van.name] for van in day.vehicles]
    return [np.concatenate([NONE, *own])[1:] for own in trips]


@pytest.mark.parametrize("seed", range(16))
def test_late_orders_and_a_van_out_keep_every_rule_and_each_change_is_listed(planner, seed):
    made, progress, _ = handed_out(planner, seed)
    day, courses = made[0], list(progress.courses)
    courses[0] = replace(courses[0], is_out=bool(seed % 2))
    plan = planner.replan(day, replace(progress, courses=courses))
    check(made, plan)
    listed = [own.job for own in plan.changes]
    for course, walk in zip(courses, walks(day, plan), strict=True):
        assert [job for job in course.stops if job not in listed] == [
            job for job in walk if job not in [-1, *listed]
        ]
        assert not (course.is_out and len(walk))
    dropped = [
        own.job for own in plan.changes if own.kind == "unassigned" and own.source != "van 0" and own.source
    ]
    assert not dropped or day.jobs.priorities.any()


def under_way(planner, seed):
    """Such a day, driven as planned up to some hour."""
    (day, *_), progress, stamps = handed_out(planner, seed)
    now, courses = (10 + seed % 4) * HOUR, []
    for course in progress.courses:
        visits = np.array([job for job in course.stops if stamps[job] <= now], int)
        courses.append(
            replace(course.after(visits, np.array([stamps[job] for job in visits])), has_news=True)
        )
    return day, replace(progress, courses=courses, now=now), stamps


@pytest.mark.parametrize("seed", [*range(14), 23, 167])
def test_under_way_the_past_stays_and_so_do_the_goods(planner, seed):
    day, progress, stamps = under_way(planner, seed)
    now, courses = progress.now, progress.courses
    plan = planner.replan(day, progress)
    served = np.concatenate([own.jobs[1:] for own in plan.routes])
    assert sorted([*served, *(own.job for own in plan.unassigned)]) == list(range(len(day.jobs)))
    arrivals = {
        job: time for own in plan.routes for job, time in zip(own.jobs, own.schedule.arrivals, strict=True)
    }
    from_depot = ~day.jobs.pickups & (day.jobs.partners() < 0)
    for course, walk in zip(courses, walks(day, plan), strict=True):
        done = len(course.arrivals)
        assert list(walk[:done]) == list(course.behind)
        assert all(arrivals[job] == pytest.approx(stamps[job]) for job in walk[:done] if job >= 0)
        assert all(arrivals[job] >= now - 1e-6 for job in walk[done:] if job >= 0)
        if course.has_left(now):
            trips = (own[done:][np.cumsum(own[done:] < 0) == 0] for own in (course.jobs, walk))
            assert len({frozenset(own[from_depot[own]]) for own in trips}) == 1
    assert not any(own.schedule.overloaded for own in plan.routes)


@pytest.mark.parametrize("seed", range(0, 48, 4))
def test_cancelled_goods_that_stay_aboard_overload_no_vehicle(planner, seed):
    day, progress, _ = under_way(planner, seed)
    jobs, from_depot = day.jobs, ~day.jobs.pickups & (day.jobs.partners() < 0)
    cancelled = [own.trip_ahead[from_depot[own.trip_ahead]][1:] for own in progress.courses]
    plan = planner.replan(day, replace(progress, cancelled=np.concatenate(cancelled)))
    for van, course, walk, gone in zip(
        day.vehicles, progress.courses, walks(day, plan), cancelled, strict=True
    ):
        trip = walk[(np.cumsum(walk < 0) == course.trip) & (walk >= 0)]
        if course.has_left(progress.now) and len(trip):
            loads = jobs.demands[[*gone, *trip[from_depot[trip]]]].sum(axis=0)
            changes = np.where(jobs.pickups[trip, None], 1, -1) * jobs.demands[trip]
            assert (loads + changes.cumsum(axis=0) <= van.limits(jobs.measures) + 1e-6).all()
    assert not any(own.schedule.overloaded for own in plan.routes)


def test_a_full_van_makes_room_with_the_fewest_moves(planner):
    """Only van A has a lift, and it must give up 4 for the new order: one stop of 4, not two of 2."""
    loads = [2, 2, 4, 1, 1, 3]
    jobs = [Job(f"s{k}", 52 + k / 200, 5.0 + k // 5 / 20, load) for k, load in enumerate(loads)]
    jobs.append(Job("new", 52.01, 5.001, 4, skills=["lift"]))
    day = Day(Depot(52, 5.02), jobs, [Vehicle("A", 10, skills=["lift"]), Vehicle("B", 10)])
    progress = Progress([Course(np.arange(5)), Course(np.array([5]))], np.full(7, "", object), NONE, NONE)
    changes = {own.stop: str(own) for own in planner.replan(day, progress).changes}
    assert changes == {"new": "added to A", "s2": "moved from A to B"}


def test_a_window_reorders_one_stop_rather_than_turn_the_route_round(planner):
    jobs = [Job(f"s{k}", 52 + k / 100, 5.0, service=600) for k in range(1, 7)]
    jobs[4] = jobs[4]._replace(window=(0, 5400))
    jobs.append(Job("new", 52.011, 5.0, window=(0, 900), service=1500))
    day = Day(Depot(52, 5.0), jobs, [Vehicle("A")])
    plan = planner.replan(day, Progress([Course(np.arange(6))], np.full(7, "", object), NONE, NONE))
    assert not plan.unassigned and not plan.routes[0].late_stops
    assert sorted(own.kind for own in plan.changes)[:2] == ["added", "reordered"] and len(plan.changes) <= 3


@pytest.mark.parametrize("seed", range(20))
def test_no_fewer_stops_account_for_a_new_order(seed):
    after = np.random.default_rng(seed).permutation(7)
    rising = (
        own for size in range(7, 0, -1) for own in combinations(after, size) if list(own) == sorted(own)
    )
    assert len(displaced([np.arange(7)], [after])) == 7 - len(next(rising))
