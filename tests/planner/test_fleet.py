import datetime
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

from drivelike import fleet
from drivelike.errors import InputError
from drivelike.report.habits import stop_habits
from drivelike.settings import Settings
from drivelike.synthetic.fleet import Firm

FIRM = Firm(vans=3, stops_per_van=6, days=15, window_share=0.3)
METHODS = ["precedent", "markov", "inverse", "distance"]
MONDAY = datetime.date(2025, 3, 3)
KM = 1 / 111.2
SQUARE = {"depot": (0, 0), "a": (5, 5), "b": (5, -5), "c": (-5, -5), "d": (-5, 5), "e": (6, 5), "f": (-6, -5)}
CROSSWISE = {"Ann": "acf", "Bob": "bde"}
"""Far longer than need be, so only history can explain it."""


def quick(**options):
    return Settings(
        jobs=1,
        method="markov",
        fleet=fleet.FleetSettings(**{"iterations": 100, "inverse_epochs": 4, **options}),
    )


def stops(names="abcdef", places=SQUARE, **columns):
    lat, lon = (1 + KM * np.array([places[name] for name in names])).T
    return pd.DataFrame({"stop": list(names), "lat": lat, "lon": lon, "demand": 1, **columns})


def history(*days):
    return pd.concat(
        stops(
            ["depot", *route],
            date=MONDAY + datetime.timedelta(k),
            vehicle=van,
            sequence=range(len(route) + 1),
        )
        for k, routes in enumerate(days)
        for van, route in routes.items()
    )


def routes(plan):
    return plan[plan["sequence"] > 0].groupby("vehicle")["stop"].sum().to_dict()


def plan(model, table, vehicles=("Ann", "Bob"), capacity=4, date=MONDAY, **options):
    roster = vehicles if isinstance(vehicles, pd.DataFrame) else pd.DataFrame({"vehicle": vehicles})
    return fleet.plan(model, table, roster, capacity=capacity, date=date, settings=quick(**options))


@pytest.fixture(scope="module")
def model():
    return fleet.build(history(*[CROSSWISE] * 4), settings=quick())


@pytest.mark.parametrize("method", METHODS[:3])
def test_a_habit_is_learned_and_each_driver_keeps_their_stops(method):
    learned = fleet.build(
        history(*[CROSSWISE] * 4), capacity=4, settings=quick(method=method, inverse_epochs=10)
    )
    assert routes(plan(learned, stops(), beta=1)) == CROSSWISE
    assert sorted(map(sorted, routes(plan(learned, stops(), beta=0)).values())) != sorted(
        map(sorted, CROSSWISE.values())
    )


def test_the_weekday_picks_the_habit():
    usual = {"Ann": "aed", "Bob": "bcf"}
    weekly = fleet.build(history(*([CROSSWISE] + [usual] * 6) * 2), settings=quick())
    assert routes(plan(weekly, stops(), date=MONDAY + datetime.timedelta(14))) == CROSSWISE
    assert routes(plan(weekly, stops(), date=MONDAY + datetime.timedelta(15))) == usual


@pytest.mark.parametrize("method", METHODS[:3])
def test_a_new_address_stands_in_for_a_nearby_past_stop(method):
    learned = fleet.build(
        history(*[CROSSWISE] * 4), capacity=4, settings=quick(method=method, inverse_epochs=10)
    )
    moved_in = stops("ABCDEF", {name.upper(): (y + 0.1, x) for name, (y, x) in SQUARE.items()})
    assert routes(plan(learned, moved_in, beta=1)) == {"Ann": "ACF", "Bob": "BDE"}


def test_a_new_neighbour_joins_the_route_and_a_remote_address_goes_by_distance(model):
    places = {**SQUARE, "n": (-5, 5.1), "r": (-40, -40)}
    planned = routes(plan(model, stops("abcdefnr", places), capacity=5))
    assert planned["Bob"] in ("bdne", "bnde")
    assert planned["Ann"] in ("acfr", "acrf")


def test_ids_that_name_other_places_are_matched_by_place(model):
    renamed = stops().assign(stop=list("cdabfe"))
    assert routes(plan(model, renamed)) == {"Ann": "cae", "Bob": "dbf"}


def test_plans_keep_to_capacity_unless_an_overload_is_allowed():
    learned = fleet.build(history(*[{"Ann": "acfb", "Bob": "de"}] * 3), settings=quick())
    assert plan(learned, stops(), capacity=3)["load"].max() == 3
    assert routes(plan(learned, stops(), capacity=3, overload_percent=34))["Ann"] == "acfb"


@pytest.mark.parametrize(
    ("demands", "left", "note", "notice"),
    [
        (
            [2, 2, 2, 2, 1, 1],
            1,
            "at best.* carries 6 of 4.*overload_percent",
            "need 10 and the vehicles carry 8",
        ),
        ([5, 1, 1, 0, 0, 0], 1, "even alone.* carries 5 of 4; split the order", ""),
        ([2.5, 2.5, 2.5, 0, 0, 0], 1, "at best.* carries 5 of 4.*add a vehicle", ""),
    ],
)
def test_what_the_fleet_cannot_carry_is_listed_with_the_numbers(model, demands, left, note, notice, caplog):
    with caplog.at_level("INFO"):
        planned = plan(model, stops(demand=demands))
    assert planned["vehicle"].isna().sum() == planned["note"].str.contains(note).sum() == left
    assert notice in caplog.text and "--" not in "".join(planned["note"])
    assert "overload_percent" not in note or "--overload" in caplog.text


def test_a_day_that_is_too_full_costs_no_other_day(model):
    planned = plan(
        model, pd.concat([stops(date="2025-04-07"), stops(date="2025-04-08", demand=3)]), date=None
    )
    fine, overfull = (rows for _, rows in planned.groupby("date"))
    assert routes(fine) == CROSSWISE
    assert sorted(overfull["stop"]) == sorted([*"abcdef", "depot", "depot"])
    assert overfull["vehicle"].isna().sum() == 4


def test_windows_shifts_and_service_times_are_kept(model):
    vans = pd.DataFrame(
        {"vehicle": ["Ann", "Bob"], "shift_start": ["13:00", "6:00"], "shift_end": ["18:00", "11:00"]}
    )
    table = stops(window=["07:00-08:00", "14:00-15:00", "02:00-03:00", "", "", ""], service="10 min")
    planned = plan(model, table, vans).set_index("stop")
    assert planned.loc["a", ["vehicle", "arrival"]].tolist() == ["Bob", "07:00:00"]
    assert planned.loc["b", "vehicle"] == "Ann"
    assert "14:00:00" <= planned.loc["b", "arrival"] <= "15:00:00"
    assert "even alone" in planned.loc["c", "note"] and pd.isna(planned.loc["c", "vehicle"])


@pytest.mark.parametrize("shift", [("", "07:00"), ("13:00", "17:00")], ids=["no start", "depot closed"])
def test_a_shift_that_ends_before_the_vehicle_can_leave_is_explained(model, shift):
    vans = pd.DataFrame([("Ann", "", ""), ("Bob", *shift)], columns=["vehicle", "shift_start", "shift_end"])
    with pytest.raises(fleet.FleetError, match="shift of vehicle Bob"):
        plan(model, stops(["depot", "a", "b"], window=["08:00-12:00", "", ""]), vans)


def test_windows_that_exclude_each_other_are_explained(model):
    planned = plan(model, stops("abc", window="09:00-09:05"))
    assert planned["note"].str.contains("minutes late.*widen that window, or add a vehicle").sum() == 1


def test_a_vehicle_that_can_carry_nothing_stays_with_a_notice(model, caplog):
    vans = pd.DataFrame({"vehicle": ["Ann", "Bike"], "capacity": [9, 0.5]})
    with caplog.at_level("INFO"):
        assert list(routes(plan(model, stops(), vans))) == ["Ann"]
    assert "no work that suits vehicle Bike" in caplog.text


@pytest.mark.parametrize("method", METHODS)
def test_a_saved_model_plans_as_before_whatever_the_order_of_the_rows(method, tmp_path):
    built = fleet.build(
        FIRM.history(), vehicles=FIRM.vehicles(), settings=quick(method=method, inverse_epochs=1)
    )
    fleet.save(built, tmp_path)
    before = fleet.plan(built, FIRM.stops(), FIRM.vehicles(), settings=quick())
    after = fleet.plan(fleet.load(tmp_path), FIRM.stops()[::-1], FIRM.vehicles()[::-1], settings=quick())
    pd.testing.assert_frame_equal(before, after)
    assert sorted(before["stop"][before["sequence"] > 0]) == sorted(FIRM.stops()["stop"][1:])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", METHODS)
def test_the_smallest_and_oddest_days_keep_every_stop(method):
    tiny = fleet.build(history({"Ann": "a"}), settings=quick(method=method))
    for table in (
        stops("a"),
        stops("ab", service="1 min"),
        stops(lat=1.0, lon=1.0),
        stops("a", lat=None, service="1 min"),
    ):
        planned = plan(tiny, table, ("Ann", "Bob", "Cy"), iterations=5)
        assert sorted(planned["stop"][planned["sequence"] > 0]) == sorted(table["stop"])


def test_a_large_day_starts_from_history_and_is_feasible():
    firm = Firm(vans=8, stops_per_van=30, days=8)
    vans = firm.vehicles().assign(capacity=70)
    planned = fleet.plan(
        fleet.build(firm.history(), settings=quick()), firm.stops(), vans, settings=quick(iterations=20)
    )
    both = planned[planned["sequence"] > 0].merge(firm.driven(firm.days), on="stop")
    assert len(both) == 240
    assert (both["vehicle_x"] == both["vehicle_y"]).mean() > 0.7
    assert planned["load"].max() <= 70


def test_the_backtest_trades_kilometres_for_likeness():
    result = fleet.backtest(FIRM.history(), days=3, betas=[0, 0.97], capacity=16, settings=quick())
    shortest, alike, distance = result.summary.itertuples()
    assert shortest.km == pytest.approx(distance.km, rel=0.02)
    assert alike.km > shortest.km
    assert alike.arc_difference < 0.7 * distance.arc_difference


def test_the_backtest_never_sees_the_day_that_it_plans():
    changed = history(CROSSWISE, CROSSWISE, {"Ann": "fca", "Bob": "edb"})
    assert fleet.backtest(changed, settings=quick()).days["arc_difference"][::2].tolist() == [0, 100]


def test_the_backtest_counts_overloads_revisits_and_days_beyond_the_fleet():
    days = history(CROSSWISE, {"Ann": "abcdef"}, {"Ann": "acfba", "Bob": "de"})
    result = fleet.backtest(days, capacity=4, settings=quick())
    assert len(result.left_out) == 1
    assert "overloads 2 of 5 routes, on 2 of 3 days: by 38% at the median and 50% at worst" in str(result)
    with pytest.raises(InputError, match="an earlier one"):
        fleet.backtest(history(CROSSWISE))


def test_the_strongest_habit_is_the_longest_detour(model):
    habit = stop_habits(model, None)[""][0]
    assert (habit.origin, habit.chosen, habit.nearest, habit.days, habit.share) == ("a", "c", "e", 4, 1)


def test_a_van_that_is_a_little_too_small_gives_up_a_stop_and_not_its_round():
    firm = Firm(vans=2, stops_per_van=15, days=7, new_share=0)
    today = firm.driven(firm.days).query("sequence > 0")
    vans = pd.DataFrame({"vehicle": ["Van 1", "Van 2"], "capacity": [today["demand"][:15].sum() - 1, 99]})
    planned = fleet.plan(
        fleet.build(firm.history(), settings=quick()), firm.stops(), vans, settings=quick(iterations=500)
    )
    both = planned.merge(today, on="stop")
    assert (both["vehicle_x"] == both["vehicle_y"]).mean() > 0.8


def test_the_backtest_has_intervals_lateness_a_verdict_and_own_methods():
    class Seen:
        def fit(self, history):
            self.legs = {leg for own in history for leg in pairwise(own.route.stops[k] for k in own.tour)}

        def arc_costs(self, route):
            return np.array([[(a, b) not in self.legs for b in route.stops] for a in route.stops])

    class Alphabetical(Seen):
        def sequence(self, route):
            return [route.stops[0], *sorted(route.stops[1:])]

    days = history(*[{"Ann": "fca", "Bob": "bde"}] * 10)
    result = fleet.backtest(days, methods=["precedent", Seen(), Alphabetical()], capacity=3, settings=quick())
    standings = result.standings()
    assert standings["precedent"].score == standings["Seen"].score == 0 < standings["distance"].score
    assert (standings["Alphabetical"].score, standings["Alphabetical"].route_difference) == (0.5, 0)
    assert standings["precedent"].score_ratio.high < 1 and standings["precedent"].late_stops == 0
    assert result.verdict.startswith("Yes")
    assert set(result.to_frame()["method"]) == {*standings}


def new_town(size=60):
    lat, lon = (1.3 + 8 * KM * np.random.default_rng(0).random((size, 2))).T
    return pd.DataFrame({"stop": [f"n{k}" for k in range(size)], "lat": lat, "lon": lon, "demand": 1})


def shares(plan):
    return plan[plan["sequence"] > 0].groupby("vehicle").size()


def test_with_nothing_to_go_by_the_work_is_shared_evenly(model):
    assert shares(plan(model, new_town(), tuple("ABCD"), capacity=99)).between(9, 17).all()
    assert shares(plan(model, new_town(), tuple("ABCD"), capacity=99, use_all=False)).tolist() == [60]


def test_what_a_small_van_has_no_room_for_is_shared_by_the_others(model):
    vans = pd.DataFrame({"vehicle": list("ABC"), "capacity": [4, 99, 99]})
    assert shares(plan(model, new_town(), vans, capacity=None)).max() <= 31


def test_constraints_come_before_even_shares(model):
    vans = pd.DataFrame({"vehicle": ["A", "B"], "shift_start": "04:00", "shift_end": ["23:00", "10:00"]})
    orders = new_town(12).assign(window=["04:00-09:00"] * 2 + ["12:00-20:00"] * 10)
    assert shares(plan(model, orders, vans, capacity=99))["A"] >= 10


def test_a_plan_names_the_drivers(model):
    vans = pd.DataFrame({"vehicle": ["Ann", "Bob"], "driver": ["A. Smith", "B. Jones"]})
    assert set(plan(model, stops(), vans)["driver"]) == {"A. Smith", "B. Jones"}
