"""Coordinates and travel times are judged by the user's own history and matrix."""

import numpy as np
import pandas as pd
import pytest

import drivelike
from drivelike import InputError, Settings, fleet

QUICK = Settings(method="markov", jobs=1, fleet=fleet.FleetSettings(iterations=100))
TOWN = {"depot": (52.0, 5.0), "a": (52.01, 5.01), "b": (52.02, 5.02), "c": (52.02, 5.0), "d": (51.99, 4.98)}


def table(places, **columns):
    rows = [{"stop": stop, "lat": lat, "lng": lng} for stop, (lat, lng) in places.items()]
    return pd.DataFrame(rows).assign(**{"vehicle": "Van", "departure": "08:00", **columns})


def model_of(*days):
    history = [table(own, date=f"2025-03-0{k + 1}", sequence=range(len(own))) for k, own in enumerate(days)]
    return drivelike.fit(pd.concat(history), QUICK)


@pytest.fixture(scope="module")
def model():
    return model_of(TOWN, TOWN)


@pytest.fixture(params=["apply", "fleet plan"])
def plan(request, model):
    def plan(places, matrix=None, model=model):
        if request.param == "apply":
            return drivelike.plan(model, table(places), QUICK, matrix=matrix).table.set_index("stop")
        orders = table(places).drop(columns=["vehicle", "departure"])
        return fleet.plan(model, orders, 1, distances=matrix, settings=QUICK).set_index("stop")

    return plan


def flagged(plan):
    return plan.index[plan["flag"] != ""].tolist()


def matrix(places, changes=None, column="minutes"):
    pairs = {
        (a, b): 3 + 200 * np.hypot(*np.subtract(p, q))
        for a, p in places.items()
        for b, q in places.items()
        if a != b
    }
    pairs |= {pair: value for (a, b), value in (changes or {}).items() for pair in ((a, b), (b, a))}
    return pd.DataFrame([(*pair, value) for pair, value in pairs.items()], columns=["from", "to", column])


def test_a_stop_at_sea_is_flagged_and_delays_no_other(plan):
    planned = plan(TOWN | {"sea": (52.9, 3.9)})
    assert flagged(planned) == ["sea"] == [planned.index[-1]]
    assert "kilometres from the other stops" in planned.loc["sea", "flag"]
    assert planned["route_km"].iloc[0] < 12


def test_a_far_stop_is_believed_with_real_times_with_history_or_with_neighbours(plan):
    far = TOWN | {"far": (49.2, 5.0)}
    assert not flagged(plan(far, matrix(far)))
    assert not flagged(plan(far, model=model_of(far, far)))
    assert not flagged(plan(TOWN | {"x": (52.6, 5.0), "y": (52.61, 5.01)}))


def test_a_bad_geocode_on_one_past_day_is_not_learned():
    assert "sea" not in model_of(TOWN | {"sea": (52.9, 3.9)}, TOWN).history[0].stops


def test_a_route_across_the_date_line_is_ordered(plan):
    islands = {"depot": (-16.8, 179.98), "a": (-16.8, 179.99), "b": (-16.8, -179.99), "c": (-16.81, -179.98)}
    planned = plan(islands)
    assert not flagged(planned) and planned["route_km"].iloc[0] < 10


def test_a_day_far_from_the_models_depot_gets_a_message(plan):
    elsewhere = {stop: (lat - 7, lng) for stop, (lat, lng) in TOWN.items()}
    with pytest.raises(InputError, match="far beyond all that this depot has served"):
        plan({stop: place for stop, place in elsewhere.items() if stop != "depot"})
    assert not flagged(plan(elsewhere))


@pytest.mark.parametrize(
    ("no_way", "column"),
    [
        (np.nan, "minutes"),
        (0, "minutes"),
        (999, "minutes"),
        (2**31 - 1, "minutes"),
        (99999, "km"),
        (np.nan, "km"),
    ],
)
def test_a_missing_leg_costs_that_leg_only(plan, no_way, column):
    usual = plan(TOWN, matrix(TOWN, column=column)).index.tolist()
    planned = plan(TOWN, matrix(TOWN, {(usual[1], usual[2]): no_way}, column))
    order = planned.index.tolist()
    assert not flagged(planned) and planned["arrival"].notna().all()
    assert abs(order.index(usual[1]) - order.index(usual[2])) > 1
    assert planned["route_hours"].iloc[0] < 4


def test_a_leg_that_cannot_be_avoided_is_timed_by_the_way_round(plan):
    two = {stop: TOWN[stop] for stop in ("depot", "a", "b")}
    planned = plan(two, matrix(two, {("depot", "a"): 5, ("depot", "b"): 10, ("a", "b"): np.nan}))
    assert planned["route_hours"].iloc[0] == 0.5
    assert "timed by way of others" in planned["flag"].iloc[1]


def test_a_stop_without_any_way_is_flagged_and_the_rest_are_planned(plan):
    planned = plan(TOWN, matrix(TOWN, {(stop, "b"): np.nan for stop in TOWN if stop != "b"}))
    assert flagged(planned) == ["b"] == [planned.index[-1]]


def test_a_matrix_of_zeros_gets_a_message(plan):
    with pytest.raises(InputError, match="most of 'minutes' is 0"):
        plan(TOWN, matrix(TOWN).assign(minutes=0))


def test_a_matrix_finds_its_stops_whatever_their_case(plan):
    assert not flagged(plan(TOWN, matrix({stop.upper(): place for stop, place in TOWN.items()})))


def test_a_far_stop_that_history_has_on_two_days_is_learned():
    far = TOWN | {"isle": (52.9, 3.9)}
    assert "isle" in model_of(far, TOWN, far).history[0].stops
