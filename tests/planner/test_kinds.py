"""Vehicles with roads, speeds and costs of their own, and stops with setups and returns."""

from dataclasses import replace

import numpy as np
import pytest

import drivelike
from drivelike import ANYWHERE, Costs, Day, Depot, InputError, Job, TravelMatrix, Vehicle
from drivelike.fleet import FleetSettings
from drivelike.synthetic.fleet import DEPOT, Firm

IDS = ["depot", "a", "b"]
ROADS = TravelMatrix(IDS, 100 * (1 - np.eye(3)))


@pytest.fixture(scope="module")
def model():
    return drivelike.fit(Firm(days=8).history(), drivelike.Settings(jobs=1, method="markov"))


def plan(model, day, **fleet):
    settings = drivelike.Settings(fleet=FleetSettings(iterations=100, use_all=False, **fleet))
    return drivelike.Planner(model, settings).plan(day)


@pytest.mark.parametrize("locked", ["", "Truck"])
def test_a_vehicle_keeps_its_own_roads_and_speed(model, locked):
    truck = Vehicle("Truck", profile="heavy", speed_factor=0.5, start_place=ANYWHERE)
    jobs = [
        Job("a", service=0, setup=7, vehicle=locked),
        Job("b", window=(0, 10), service=0, setup=5, vehicle=locked),
    ]
    profiles = {"heavy": TravelMatrix(IDS, 150 * (1 - np.eye(3)))}
    (route,) = plan(model, Day(Depot(), jobs, [truck], travel=ROADS, profiles=profiles)).routes
    assert route.stops[1:] == ("b", "a")
    assert (*route.arrivals, route.back) == pytest.approx((0, 0, 305, 612), abs=1e-3)


def test_what_is_collected_comes_off_at_a_reload(model):
    jobs = [Job(stop, demand=1, collects=3) for stop in "ab"]
    routes = plan(model, Day(Depot(), jobs, [Vehicle("Van", capacity=4, trips=2)], travel=ROADS)).routes
    assert [route.aboard.ravel().tolist() for route in routes] == [[1, 3], [1, 3]]


def test_too_much_driving_is_named(model):
    day = Day(Depot(), [Job("a"), Job("b")], [Vehicle("Van", max_drive_hours=0.06)], travel=ROADS)
    (left,) = plan(model, day).unassigned
    assert "0.09 hours of driving of at most 0.06; raise its max_drive_hours" in left.reason


@pytest.mark.parametrize(
    ("fixed", "beta", "is_out"), [(600, None, True), (600, 0, False), (10**6, None, False)]
)
def test_costs_are_traded_against_habits(model, fixed, beta, is_out):
    stops = Firm().driven(14).query("stop != 'depot'")
    jobs = list(map(Job, stops.stop, stops.lat, stops.lon, strict=True))
    vans = [Vehicle(f"Van {number}", costs=Costs(fixed * (number == 4))) for number in range(1, 5)]
    result = plan(model, Day(Depot(*DEPOT), jobs, vans, stops.date.iloc[0]), beta=beta)
    assert any(route.vehicle.name == "Van 4" for route in result.routes) == is_out


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"profile": "bike"}, "the profile 'bike'"),
        ({"speed_factor": 0}, "a speed factor above 0"),
        ({"costs": Costs(-1)}, "costs of 0 or more"),
        ({"suggested": ["c"]}, "the job 'c'"),
    ],
)
def test_a_vehicle_that_makes_no_sense_is_refused(model, fields, said):
    with pytest.raises(InputError, match=said):
        plan(model, Day(Depot(), [Job("a")], [replace(Vehicle("Van"), **fields)], travel=ROADS))
