import datetime
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import drivelike
from drivelike import fleet
from drivelike.geography import EARTH_RADIUS_METRES
from drivelike.problem.day import Day, Depot, Jobs, Vehicle
from drivelike.problem.history import PastRoute
from drivelike.settings import RoadSettings
from drivelike.travel.pace import Pace
from drivelike.travel.stamps import LEGS_FOR_SPEEDS, learn_pace
from tests.sample_routes import settings_for

TRUTH = Pace(5.0, 14.0, 150.0)
SETTINGS = settings_for("shortest")


def route(day, metres, seconds, depot="A", ids=None):
    """Along the equator, so that each leg has exactly its length."""
    places = np.column_stack((np.zeros(len(metres)), 1 + np.degrees(np.cumsum(metres) / EARTH_RADIUS_METRES)))
    jobs = Jobs.from_columns(ids or [f"{day}.{stop}" for stop in range(len(metres))], coordinates=places)
    date = datetime.date(2025, 1, 1) + datetime.timedelta(day)
    work = Day(Depot(0.0, 1.0, depot), jobs, [Vehicle("Van")], date)
    return PastRoute(work, np.arange(len(metres)), np.cumsum(seconds))


def routes(days, pace=TRUTH, depot="A", legs=100, longest=9000):
    """With skewed service times, a lunch break and a stamp that is hours out."""
    for day in days:
        random = np.random.default_rng(day)
        metres = np.append(random.exponential(400, legs - 5), random.uniform(2000, longest, 5))
        seconds = pace.seconds_for(metres) + random.gamma(4, pace.service_seconds / 4, legs)
        seconds[random.choice(legs, 2, replace=False)] += 2400, 15000
        yield route(day, metres, seconds, depot)


def figures(pace):
    return pace.metres_per_second, pace.far_metres_per_second, pace.service_seconds


def test_breaks_and_bad_stamps_do_not_move_the_pace():
    assert figures(learn_pace(routes(range(30)))) == pytest.approx(figures(TRUTH), rel=0.06)


def test_long_legs_may_be_faster_still():
    truth, metres = replace(TRUTH, highway_metres_per_second=25.0), np.array([500.0, 5e3, 6e4])
    pace = learn_pace(routes(range(40), truth, longest=50_000))
    assert pace.seconds_for(metres) == pytest.approx(truth.seconds_for(metres), rel=0.06)


def test_each_depot_has_its_own_pace_and_a_new_one_gets_the_shared():
    town = Pace(2.0, 7.0, 60.0)
    pace = learn_pace([*routes(range(20)), *routes(range(20), town, "B")])
    assert figures(pace.at("B")) == pytest.approx(figures(town), rel=0.06)
    assert 2 < pace.at("new").metres_per_second < 5


def test_too_few_legs_leave_the_defaults():
    assert learn_pace([]) is None
    assert learn_pace(routes([0], legs=8)).at("A") == Pace()


def test_stamps_that_ignore_distance_leave_the_default_speeds():
    metres = np.random.default_rng(0).exponential(400, 100)
    pace = learn_pace([route(0, metres, np.full(100, 300.0))])
    assert figures(pace)[:2] == figures(Pace())[:2]
    assert 100 < pace.service_seconds < 300


def test_only_recent_days_count_towards_the_speeds():
    old, recent = routes(range(9), Pace(1.0, 1.0, 600.0)), list(routes(range(9, 10 + LEGS_FOR_SPEEDS // 100)))
    assert figures(learn_pace([*recent, *old])) == pytest.approx(figures(learn_pace(recent)), rel=1e-3)


def test_a_few_long_legs_that_were_driven_daily_are_timed_as_driven():
    metres, seconds = np.array([44e3, 44e3, 40e3]), np.array([2400, 3000, 2800])
    pace = learn_pace(route(day, metres, seconds, ids=list("ABC")) for day in range(5)).at("A")
    stays = np.array([0, pace.stays["a"], pace.stays["b"]])
    assert pace.seconds_for(metres) + stays == pytest.approx(seconds, abs=30)


@pytest.mark.parametrize("ids", [None, [str(stop) for stop in range(20)]], ids=["parcels", "customers"])
def test_a_door_has_its_own_time_whether_or_not_its_id_recurs(ids):
    random = np.random.default_rng(0)
    metres, stays = random.uniform(100, 900, 20), random.uniform(60, 1500, 20)
    days = [route(day, metres, metres / 5 + np.append(0, stays[:-1]), ids=ids) for day in range(8)]
    pace = learn_pace(days).at("A")
    at_door = pace.service_at(route(9, metres, metres, ids=ids).day.jobs)
    assert (at_door[:-1] + pace.seconds_for(metres[1:])) == pytest.approx(stays[:-1] + metres[1:] / 5, abs=5)


def test_an_id_that_names_another_address_each_day_has_no_time_of_its_own():
    ids, random = [str(stop) for stop in range(20)], np.random.default_rng(0)
    metres = random.uniform(1e3, 9e4, (8, 20))
    assert (
        not learn_pace(route(day, own, own / 20 + 99, ids=ids) for day, own in enumerate(metres))
        .at("A")
        .stays
    )


@pytest.fixture(scope="module")
def hopeful():
    """Five days on which each leg took half as long again as the matrix says, and each stop two minutes."""
    random, ids = np.random.default_rng(0), ["depot", *"ABCDEFGHIJ"]
    places, seconds, days = (52, 5) + random.random((11, 2)) / 20, random.uniform(100, 900, (11, 11)), []
    np.fill_diagonal(seconds, 0)
    for day in pd.date_range("2025-03-03", periods=5):
        tour = np.append(0, 1 + random.permutation(10))
        legs = 1.5 * seconds[tour[:-1], tour[1:]] + 120 * (tour[:-1] > 0)
        arrival = day + pd.to_timedelta(8 * 3600 + np.append(0, legs.cumsum()).round(), "s")
        stops = {"stop": np.array(ids)[tour], "lat": places[tour, 0], "lng": places[tour, 1]}
        days.append(pd.DataFrame({"date": day.date(), "vehicle": "Van", **stops, "arrival": arrival}))
    pairs = {"from": np.repeat(ids, 11), "to": np.tile(ids, 11), "seconds": seconds.ravel()}
    return pd.concat(days), pd.DataFrame(pairs)


def test_a_matrix_is_corrected_by_the_stamps_unless_the_user_says_otherwise(hopeful, tmp_path):
    history, matrix = hopeful
    drivelike.save(drivelike.fit(history, SETTINGS, matrix=matrix), tmp_path)
    model = drivelike.forget(tmp_path, stops="C")
    assert (model.pace.time_factor, model.pace.service_seconds) == pytest.approx((1.5, 120), rel=0.01)

    stops = history[:11].drop(columns="arrival").assign(departure="08:00")
    as_given = settings_for("shortest", roads=RoadSettings(time_factor=1))
    corrected, plain = (
        drivelike.plan(model, stops, own, matrix=matrix).routes[0] for own in (SETTINGS, as_given)
    )
    assert corrected.drive_seconds == pytest.approx(1.5 * plain.drive_seconds, rel=0.01)
    assert corrected.stops == plain.stops
    shared_out = fleet.plan(model, stops[1:].drop(columns="vehicle"), 1, distances=matrix, settings=SETTINGS)
    assert shared_out["route_hours"][0] > 1.4 * plain.drive_seconds / 3600
