"""Who takes what, where parcels never recur and couriers come and go."""

import datetime

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linear_sum_assignment

import drivelike
from drivelike import fleet
from drivelike.assignment.areas import best_matching
from tests.sample_routes import settings_for

SETTINGS = settings_for("shortest", fleet=fleet.FleetSettings(iterations=200))
DOORS = (52.0, 5.0) + np.random.default_rng(0).random((90, 2)) / 30
AREAS = np.arange(90) % 3
"""Mixed up, so that distance does not explain them."""
CREW = ("Ann", "Bob", "Cem")


def driven(day, drivers=CREW, vans=("Van 1", "Van 2", "Van 3")):
    doors, routes = np.random.default_rng(day).choice(90, 60, replace=False), []
    for area, (driver, van) in enumerate(zip(drivers, vans, strict=True)):
        own = doors[AREAS[doors] == area]
        lat, lng = np.vstack(((52.01, 5.01), DOORS[own])).T
        stops = {"stop": ["depot", *(f"P{day}-{door}" for door in own)], "lat": lat, "lng": lng}
        who = {"date": datetime.date(2025, 3, 3) + datetime.timedelta(day), "vehicle": van, "driver": driver}
        routes.append(pd.DataFrame(who | stops | {"sequence": range(len(lat))}))
    return pd.concat(routes, ignore_index=True)


def planned(history, day, capacity=60):
    model, orders = drivelike.fit(pd.concat(history), SETTINGS), day[day["sequence"] > 0]
    crew = day[["vehicle", "driver"]].drop_duplicates().assign(capacity=capacity).sort_values("driver")
    stops = orders[["date", "stop", "lat", "lng"]].assign(demand=1)
    return orders.merge(fleet.plan(model, stops, crew, settings=SETTINGS), on="stop", suffixes=("", "_plan"))


def wrong(both):
    return int((both["vehicle"] != both["vehicle_plan"]).sum())


def test_each_parcel_goes_to_whoever_serves_its_door():
    both = planned(map(driven, range(14)), driven(14))
    assert wrong(both) == 0
    assert both["reason"].str.match(r"with Van \d on (\d+) of \1 days?; ").mean() > 0.8


def test_a_newcomer_takes_over_from_whoever_is_missing():
    both = planned(map(driven, range(14)), driven(14, ("Ann", "Dee", "Cem"), ("Van 1", "Hired", "Van 3")))
    assert wrong(both) == 0
    assert both.query("vehicle == 'Hired'")["reason"].str.startswith("taken over from Van 2").all()


@pytest.mark.parametrize("stays", ["drivers", "vans"])
def test_history_shows_whether_an_area_goes_with_the_driver_or_the_van(stays):
    def day(number):
        return driven(number, **{"vans" if stays == "drivers" else "drivers": np.roll(list("XYZ"), number)})

    assert wrong(planned(map(day, range(14)), day(14))) == 0


def test_a_swap_of_areas_is_followed_within_days():
    def day(number):
        return driven(number, *(() if number < 25 else (("Bob", "Ann", "Cem"), ("Van 2", "Van 1", "Van 3"))))

    assert wrong(planned(map(day, range(29)), day(29))) == 0


def test_a_full_van_gives_up_no_more_than_it_must_and_says_so():
    day = driven(14)
    room = (day["vehicle"] == "Van 1").sum() - 1 - 3
    both = planned(map(driven, range(14)), day, capacity=[room, 40, 40])
    assert (
        wrong(both.query("vehicle == 'Van 1'"))
        == both["reason"].str.startswith("usually with Van 1").sum()
        == 3
    )


@pytest.mark.parametrize("shape", [(3, 3), (2, 5), (5, 2)])
def test_the_shortcuts_of_matching_agree_with_scipy(shape):
    for scores in np.random.default_rng(0).random((30, *shape)):
        assert np.array_equal(best_matching(scores), linear_sum_assignment(scores, maximize=True))
