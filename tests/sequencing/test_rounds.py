"""Habits between stops, the driver's own way, and each customer's time at the door."""

import datetime
from itertools import permutations

import numpy as np
import pandas as pd
import pytest

import drivelike
from drivelike import fleet
from drivelike.geography import metres_apart
from drivelike.report.writing import write_report
from drivelike.sequencing.context import pair_network, rounds
from drivelike.settings import ContextSettings
from tests.sample_routes import CITY, settings_for, train

SETTINGS = settings_for(
    "context",
    context=ContextSettings(networks=1, epochs=2, width=8, blocks=1),
    fleet=fleet.FleetSettings(iterations=100),
)
PLACES = (52.0, 5.0) + np.random.default_rng(0).random((71, 2)) / 30
ROUND = list(range(1, 46))
"""In no order that distance explains."""
MINUTES = np.random.default_rng(1).integers(1, 9, len(PLACES))
LONG_ROUND = list(range(1, len(PLACES)))
DEFAULTS = settings_for("context", context=ContextSettings())


def driven(day, order, driver="Ann"):
    stops, date = [0, *order], datetime.date(2025, 3, 3) + datetime.timedelta(day)
    legs = metres_apart(PLACES[stops[:-1]], PLACES[stops[1:]]) / 8 + 60 * MINUTES[stops[:-1]] * np.sign(
        stops[:-1]
    )
    return pd.DataFrame(
        {
            "date": date,
            "vehicle": "Van",
            "driver": driver,
            "stop": ["depot", *(f"C{own * 17 % 71}" for own in order)],
        }
        | {"lat": PLACES[stops, 0], "lng": PLACES[stops, 1], "sequence": range(len(stops))}
        | {
            "arrival": pd.Timestamp(date)
            + pd.to_timedelta(8 * 3600 + np.append(0, legs.cumsum()).round(), "s")
        }
    )


def some(day, order=ROUND):
    return [stop for stop in order if np.random.default_rng([day, stop]).random() < 0.75]


def planned(model, day):
    stops = day.drop(columns=["sequence", "arrival"]).assign(departure="08:00").sort_values("stop")
    return drivelike.plan(model, stops, SETTINGS).table


@pytest.fixture(scope="module")
def model():
    days = [
        driven(day, some(day)[::-1], "Bob") if day % 4 == 1 else driven(day, some(day)) for day in range(24)
    ]
    return drivelike.fit(pd.concat(days), SETTINGS)


@pytest.mark.parametrize(("driver", "way"), [("Ann", 1), ("bob", -1), ("A newcomer", 1)])
def test_each_driver_gets_the_round_their_own_way(model, driver, way):
    day = driven(30, some(30)[::way], driver)
    plan = planned(model, day)
    assert plan["stop"].tolist() == day["stop"].tolist()
    assert plan["confidence"][0] > 0.9


def test_a_fleets_van_is_ordered_for_its_driver_too(model, tmp_path):
    day = driven(30, some(30)[::-1], "Bob")
    drivelike.save(model, tmp_path)
    plan = fleet.plan(
        tmp_path, day[["date", "stop", "lat", "lng"]][1:], day[["vehicle", "driver"]][:1], settings=SETTINGS
    )
    assert plan["stop"].tolist() == day["stop"].tolist()


def test_each_customer_takes_its_own_time(model):
    day = driven(30, some(30))
    assert (planned(model, day)["arrival"] - day["arrival"]).abs().max() < pd.Timedelta(minutes=4)


def test_a_break_is_not_a_customers_time():
    days = [driven(day, ROUND) for day in range(5)]
    days[2].loc[8:, "arrival"] += pd.Timedelta(minutes=45)
    stays = drivelike.fit(pd.concat(days), settings_for("shortest")).pace.at("").stays
    assert stays[days[0]["stop"][7].lower()] == pytest.approx(60 * MINUTES[7], abs=75)


def test_a_forgotten_customers_time_goes_too(model):
    before, after = (own.pace.at("").stays for own in (model, drivelike.forget(model, stops="C17")))
    assert "c17" in before.keys() - after.keys()


def test_zones_carry_on_where_they_serve_better(monkeypatch):
    untrained = []
    monkeypatch.setattr(pair_network, "_gradient", lambda *_: untrained.append(True) or np.zeros(1))
    assert train(CITY.history(), settings_for("context")).stop_network is None
    assert untrained


@pytest.fixture(scope="module")
def by_default():
    return drivelike.fit(pd.concat(driven(day, some(day, LONG_ROUND)) for day in range(20)), DEFAULTS)


def test_rounds_that_repeat_need_no_networks_for_zones(by_default, tmp_path):
    drivelike.save(by_default, tmp_path)
    day = driven(30, some(30, LONG_ROUND))
    assert by_default.context.networks == ()
    assert planned(tmp_path, day)["stop"].tolist() == day["stop"].tolist()


def test_without_them_a_round_that_has_moved_next_door_still_follows_its_precedents(by_default):
    day = driven(30, some(30, LONG_ROUND))
    moved = day.assign(lat=day["lat"] + 0.0005 * (day["sequence"] > 0))
    steps = planned(by_default, moved)["stop"].map(dict(zip(day["stop"], day["sequence"], strict=True)))
    assert steps.reset_index().corr("kendall").iloc[0, 1] > 0.3


def test_without_them_a_new_area_gets_a_short_route_and_no_confidence(by_default):
    day = driven(30, LONG_ROUND)
    plan = planned(by_default, day.assign(lat=day["lat"] + 0.2 * (day["sequence"] > 0)))
    ours, drivers = (own[["lat", "lng"]].to_numpy()[1:] for own in (plan, day))
    assert metres_apart(ours[:-1], ours[1:]).sum() < 0.5 * metres_apart(drivers[:-1], drivers[1:]).sum()
    assert plan["confidence"][0] == 0.5


def test_places_that_recur_in_ever_new_orders_keep_the_networks_for_zones():
    days = (driven(day, np.random.default_rng(day).permutation(LONG_ROUND).tolist()) for day in range(10))
    settings = settings_for("context", context=ContextSettings(epochs=2, width=8, blocks=1))
    assert len(drivelike.fit(pd.concat(days), settings).context.networks) == 1


def test_the_gradient_for_pairs_is_the_one_that_jax_finds():
    from drivelike.sequencing.context.gradient_steps import jax, jnp, optax

    rng = np.random.default_rng(0)
    batch = pair_network.PairExamples.of(rng.normal(size=(5, 40)), *rng.random((2, 3, 40)))
    _, parameters = pair_network._untrained(5, 4, rng)

    def loss(own):
        first = jax.nn.relu(batch.features / 1024 @ own["first"] + own["first_bias"])
        second = first + jax.nn.relu(first @ own["second"] + own["second_bias"])
        logits = second @ own["heads"] + own["heads_bias"]
        return jnp.mean(optax.sigmoid_binary_cross_entropy(logits, batch.targets) * batch.weights)

    expected = np.concatenate([jax.grad(loss)(parameters)[name] for name in parameters], axis=None)
    np.testing.assert_allclose(pair_network._gradient(parameters, batch), expected, atol=1e-6)


def test_the_tallies_agree_with_a_slow_count():
    rng = np.random.default_rng(0)
    turns = np.array([np.append(0, rng.integers(1, 10, 6)) for _ in range(3)], float)
    strengths, weights = np.insert(rng.uniform(0.1, 1, (3, 6)), 0, 1, axis=1), rng.random((2, 3))
    sums = rounds._tally(turns, strengths, np.full(3, 9.0), weights)
    for tail, head in permutations(range(7), 2):
        end = turns[:, head] if head else np.full(3, 10.0)
        apart, between = end - turns[:, tail], (turns > turns[:, [tail]]) & (turns < end[:, None])
        unblocked = (apart >= 0) * np.prod(1 - strengths * between, axis=1)
        seen = np.array([np.ones(3), unblocked, apart == 1, np.sign(apart), abs(apart) / 9])
        expected = (seen * strengths[:, tail] * strengths[:, head]) @ weights.T
        np.testing.assert_allclose(sums[..., tail, head], expected.T, atol=1e-5)


@pytest.mark.parametrize("changed", [ROUND[30:] + ROUND[:30], ROUND[::-1]], ids=["a new start", "reversed"])
def test_a_changed_round_is_followed_after_three_updates_and_one_odd_day_is_not(model, changed):
    def tau(model, order):
        steps = {stop: step for step, stop in enumerate(driven(30, order)["stop"])}
        return planned(model, driven(30, order))["stop"].map(steps).reset_index().corr("kendall").iloc[0, 1]

    model = drivelike.update(model, driven(24, some(24, changed)), SETTINGS)
    assert tau(model, some(30)) > 0.95
    model = drivelike.update(model, pd.concat(driven(day, some(day, changed)) for day in (25, 26)), SETTINGS)
    assert tau(model, some(30, changed)) > 0.9


def test_stops_from_two_rounds_are_driven_round_by_round(model):
    def elsewhere(day):
        route = driven(day, some(day), "Cem").assign(vehicle="Other")
        is_stop = route["sequence"] > 0
        return route.assign(
            lat=route["lat"] + 0.1 * is_stop, stop=route["stop"].where(~is_stop, "X" + route["stop"])
        )

    model = drivelike.update(model, pd.concat(map(elsewhere, range(24))), SETTINGS)
    own, others = driven(30, some(30)), elsewhere(30)[1:]
    stops = planned(model, pd.concat([own, others]).assign(vehicle="Van", driver="Ann"))["stop"]
    is_other = stops.str.startswith("X")
    assert is_other.astype(int).diff().abs().sum() <= 2
    assert (stops[~is_other].tolist(), stops[is_other].tolist()) == (
        own["stop"].tolist(),
        others["stop"].tolist(),
    )


def test_a_stand_in_takes_one_drivers_way_and_not_a_blend(model):
    days = (driven(day, some(day)[::-1], "Bob") for day in range(24, 30))
    model, day = drivelike.update(model, pd.concat(days), SETTINGS), driven(30, some(30), "Temp")
    assert planned(model, day)["stop"].tolist()[1:] in (day["stop"].tolist()[1:], day["stop"].tolist()[:0:-1])


def test_a_reason_counts_the_drivers_own_days(model):
    order = some(30)[::-1]
    plan = planned(model, driven(30, order, "Bob"))
    days = [[stop for stop in some(day)[::-1] if stop in order] for day in range(1, 24, 4)]
    both = sum(order[4] in day and order[5] in day for day in days)
    assert plan["reason"][6] == f"after {plan['stop'][5]} on {both} of Bob's {both} days"


def test_a_report_times_a_plan_as_the_planner_did(model, tmp_path, caplog):
    write_report(planned(model, driven(30, some(30))), tmp_path / "report.html", SETTINGS, model=model)
    assert "do not give the arrivals" not in caplog.text
