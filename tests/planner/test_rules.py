"""A day's rules, against a checker and an exact solver that share no code with the planner."""

import numpy as np
import pandas as pd
import pytest

import drivelike
from drivelike import Break, Day, Depot, InputError, Job, Planner, Settings, Vehicle, fleet
from drivelike.planner.feasibility import pose
from drivelike.solvers.reinsertion import Reinsertion
from drivelike.solvers.reinsertion_kernels import _faults
from drivelike.synthetic.fleet import Firm
from drivelike.travel.roads import Roads
from tests.planner.random_days import HOUR, check, random_day

MODEL = drivelike.fit(Firm(days=3).history(), Settings(jobs=1, method="markov"))
YARD = Depot(45.0, 5.0)


def planner(model=MODEL, **search):
    return Planner(model, Settings(jobs=1, fleet=fleet.FleetSettings(**{"iterations": 100} | search)))


def line(*names, **fields):
    """A kilometre apart, going north from the yard."""
    return [Job(name, 45.0 + (k + 1) / 111.2, 5.0, **fields) for k, name in enumerate(names)]


def alone(jobs, **vehicle):
    """As a route that already has its vehicle, and as a fleet's day."""
    van = Vehicle("Van", **{"start": 8 * HOUR} | vehicle)
    return [
        planner().plan(Day(YARD, [job._replace(vehicle=lock) for job in jobs], [van])) for lock in ("Van", "")
    ]


@pytest.mark.parametrize("seed", range(60))
def test_each_stop_is_served_once_or_listed_and_no_rule_is_broken(seed):
    made = random_day(seed, (6, 20, 50)[seed % 3], 2 + seed % 3, (0.7, 1, 1.5, 2)[seed % 4])
    check(made, planner(use_all=seed % 5 == 0).plan(made[0]))


@pytest.mark.parametrize("seed", range(8))
def test_nor_when_history_orders_each_vehicle_again(seed):
    made = random_day(seed, 30, 3, 0.9)
    rows = [
        {
            "date": "2025-03-03",
            "vehicle": f"van {k % 3}",
            "stop": job.id,
            "lat": job.lat,
            "lng": job.lng,
            "sequence": k,
        }
        for k, job in enumerate(made[1])
    ]
    settings = Settings(
        jobs=1, method="markov", tables=drivelike.TableSettings(depot=made[0].depot.place.tolist())
    )
    knowing = planner(drivelike.fit(pd.DataFrame(rows), settings))
    knowing.assigner.keeps_regular_rounds = False
    check(made, knowing.plan(made[0]))


@pytest.mark.parametrize("seed", range(24))
def test_no_plan_serves_more_of_a_small_day(seed):
    pytest.importorskip("ortools")
    from tests.planner.most_served import most_served, worth

    made = random_day(seed, 7, 1 + seed % 2, (1.5, 2.5)[seed // 2 % 2])
    left = {job.id for job in planner(iterations=None, use_all=False).plan(made[0]).unassigned}
    assert worth(job for job in made[1] if job.id not in left) == most_served(made)


def kernel_accepts(search, stops, vehicle):
    state, fleet = search._state(), search._fleet
    nodes = [fleet.starts[vehicle], *search._nodes_in(stops), fleet.ends[vehicle]]
    state.trial[: len(nodes)] = nodes
    return not _faults(search._stops, fleet, state, vehicle, len(nodes), np.False_)


@pytest.mark.parametrize("seed", range(12))
def test_the_search_and_the_schedule_agree_on_what_is_feasible(seed):
    day = random_day(seed, 12, 3, 1.2)[0]
    problem, rng = pose(Roads(Settings()).timed(day), fleet.FleetSettings()), np.random.default_rng(seed)
    search, partners, verdicts = (
        Reinsertion(problem, problem.route.times),
        problem.route.stop_rules.partners,
        set(),
    )
    for vehicle in rng.integers(len(problem.vehicles), size=150).tolist():
        stops = rng.permutation(np.flatnonzero(partners == 0))[: rng.integers(1, 6)]
        stops = stops[stops > 0] if 0 in stops[[0, -1]] or problem.vehicles[vehicle].trips == 1 else stops
        if len(stops) and problem.allowed[vehicle, stops].all():
            verdicts.add(is_feasible := problem.suits(stops, vehicle))
            assert kernel_accepts(search, stops, vehicle) == is_feasible
    assert verdicts == {True, False}


def test_a_higher_priority_goes_before_any_number_of_lower_ones():
    jobs = [*line("a", "b", "c", demand=1), Job("urgent", 45.1, 5.0, demand=3, priority=1)]
    assert [job.id for job in alone(jobs, capacity=3)[1].unassigned] == ["a", "b", "c"]


def test_a_pickup_comes_before_its_dropoff_and_its_load_counts_once():
    near, far = line("near", "far", shipment="T1")
    for plan in alone([near, far._replace(pickup=True, demand=5)], capacity=5):
        (route,) = plan.routes
        assert (route.stops, route.aboard[:, 0].tolist(), route.faults) == (
            ("depot", "far", "near"),
            [0, 5, 0],
            (),
        )


def test_a_full_van_delivers_before_it_picks_up():
    first, second = line("collect", "deliver", demand=4)
    for plan in alone([first._replace(pickup=True), second], capacity=4):
        assert plan.routes[0].stops == ("depot", "deliver", "collect")


def test_a_stop_that_misses_its_first_window_waits_for_the_second():
    (job,) = line("a", window=[(6 * HOUR, 7 * HOUR), (9 * HOUR, 10 * HOUR)])
    for plan in alone([job], may_leave_later=False):
        timing = plan.routes[0].schedule
        assert (timing.arrivals[1] + timing.waits[1], timing.late_stops) == (pytest.approx(9 * HOUR), 0)


def test_lunch_is_at_noon_and_delays_what_follows():
    jobs, lunch = line(*"abcde", service=HOUR), [Break(1800, (11 * HOUR, 11.5 * HOUR))]
    for rested, hungry in zip(alone(jobs, breaks=lunch), alone(jobs), strict=True):
        ((_, start, seconds),) = rested.routes[0].schedule.rests
        assert 11 * HOUR <= start <= 11.5 * HOUR
        assert rested.routes[0].back - hungry.routes[0].back == pytest.approx(seconds, abs=400)


@pytest.mark.parametrize("end", [{"end_place": (45.04, 5.0)}, {"returns": False}])
def test_a_route_may_end_at_home_or_at_its_last_stop(end):
    for plan in alone(line(*"abc"), **end):
        assert plan.routes[0].stops == ("depot", "a", "b", "c")
        assert plan.km == pytest.approx(4.45 if "end_place" in end else 3.0, abs=0.01)


def test_a_van_that_is_too_small_reloads():
    for plan in alone(line(*"abcd", demand=1), capacity=2, trips=2, reload_seconds=600):
        first, second = plan.routes
        assert (second.key.id, second.departure - first.back) == ("Van (trip 2)", pytest.approx(600))
        assert not (plan.unassigned or first.faults or second.faults)


def test_a_route_keeps_its_stops_and_says_which_limit_it_breaks():
    route, day = alone(line(*"abc"), max_km=5)
    assert route.routes[0].faults == ("it has 6 km of at most 5",) and len(route.routes[0].stops) == 4
    assert [(job.id, job.reason.rpartition("; ")[2]) for job in day.unassigned] == [("c", "raise its max_km")]


def test_beta_trades_a_routes_likeness_for_kilometres():
    places, rows = (45, 5) + np.random.default_rng(0).random((21, 2)) / 20, range(21)
    route = pd.DataFrame({"stop": ["depot", *map(str, rows[1:])], "lat": places[:, 0], "lng": places[:, 1]})
    route = route.assign(vehicle="Van", zone=route["stop"], sequence=rows)
    history = pd.concat(route.assign(date=f"2025-03-{day:02}") for day in range(1, 6))
    model = drivelike.fit(history, Settings(jobs=1, method="markov"))
    each = (
        Settings(jobs=1, show_price=True, fleet=fleet.FleetSettings(beta=beta)) for beta in (None, 0.6, 0)
    )
    familiar, between, shortest = (drivelike.plan(model, route, own).days[0] for own in each)
    assert familiar.km > between.km > shortest.km == pytest.approx(familiar.shortest.km)


@pytest.mark.parametrize(
    ("jobs", "vehicles", "message"),
    [
        (
            [*line("a", "b", shipment="S"), Job("c", 45, 5.1, pickup=True, shipment="S")],
            [Vehicle("A")],
            "3 stops",
        ),
        (line("a"), [Vehicle("A", end=9), Vehicle("A", start=8)], "shifts that do not overlap"),
        (line("a"), [Vehicle("A", trips=0)], "limits above 0"),
        (line("a"), [Vehicle("A", breaks=[Break(60, (9, 8))])], "run backwards"),
    ],
)
def test_rules_that_make_no_sense_are_refused(jobs, vehicles, message):
    with pytest.raises(InputError, match=message):
        planner().plan(Day(YARD, jobs, vehicles))
