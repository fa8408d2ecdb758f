"""A day's rules, from the dispatcher's tables to the plan's."""

import io
import json

import pandas as pd
import pytest

import drivelike
from drivelike import InputError, Settings, fleet
from drivelike.synthetic.fleet import Firm

QUICK = Settings(method="markov", jobs=1, fleet=fleet.FleetSettings(iterations=60, use_all=False))
MODEL = fleet.build(Firm(vans=2, stops_per_van=4, days=3).history(), settings=QUICK)


def table(text):
    return pd.read_csv(io.StringIO(text.replace(" | ", "\n")), dtype=str)


def orders(**columns):
    stops = {"date": "2025-04-07", "stop": list("abcd"), "lat": [45.01, 45.02, 45.03, 45.04], "lng": 5.0}
    return pd.DataFrame(stops | columns)


def planned(stops, vehicles, **more):
    return fleet.plan(MODEL, stops, table(vehicles), settings=QUICK, **more)


def routes(plan):
    return plan.query("sequence > 0").groupby("vehicle")["stop"].agg(" ".join).to_dict()


def test_skills_and_priorities_decide_who_takes_what_and_what_is_left():
    stops = orders(skills=["Cold", "cold; LIFT", "", "crane"], priority=["", "", "high", ""])
    plan = planned(stops, 'vehicle,skills,max_stops | Fridge,"lift, cold",2 | Bike,,1').set_index("stop")
    assert plan["vehicle"][list("abc")].tolist() == ["Fridge", "Fridge", "Bike"]
    assert plan["note"]["d"] == "needs the skills crane, and no vehicle of its depot has them; give one crane"
    assert routes(planned(orders(priority=[1, 5, 2, 0]), "vehicle,max_stops | Bike,1")) == {"Bike": "b"}


def test_one_doors_orders_go_apart_only_if_no_van_has_all_their_skills():
    stops = orders(lat=45.01, address="1 Mill Lane", skills=["cold", "lift", "", ""])
    together = planned(stops, 'vehicle,skills | A,cold | B,"cold,lift"').query("sequence > 0")
    assert set(together["vehicle"]) == {"B"}
    apart = planned(stops, "vehicle,skills | A,cold | B,lift").set_index("stop")
    assert apart["vehicle"][["a", "b"]].tolist() == ["A", "B"]


def test_shipments_hold_in_both_commands_and_show_on_the_sheets(tmp_path):
    stops = orders(
        type=["dropoff", "", "", "Pickup"], shipment=["T1", "ref 7", "ref 7", "t1"], weight=[5, 1, 1, 5]
    )
    shared = planned(stops, "vehicle,capacity | Van,6", out=tmp_path / "sheets.html")
    applied = drivelike.plan(MODEL, stops.assign(vehicle="Van"), QUICK, capacity=6).table
    for plan in (shared, applied):
        assert plan["stop"].tolist().index("d") < plan["stop"].tolist().index("a")
        assert (plan["aboard"].max() <= 6, plan["load"].max(), set(plan["flag"])) == (True, 7, {""})
    assert (tmp_path / "sheets.html").read_text("utf-8").count("Pick up") == 1
    torn = drivelike.plan(MODEL, stops.assign(vehicle=list("AABB")), QUICK).table.set_index("stop")
    assert "on different routes" in torn["flag"]["a"]


def test_a_night_shift_chooses_among_windows_on_either_side_of_midnight():
    stops = orders(window=["20:00-20:30, 01:00-02:00", "", "", ""])
    plan = planned(stops, "vehicle,departure | Van,22:00").set_index("stop")
    assert plan["note"]["a"] == "" and plan["back"]["a"] > "25:00:00"


def test_a_break_is_in_the_table_and_on_the_sheet(tmp_path):
    van = "vehicle,shift_start,break_minutes,break_window | Van,08:00,30,10:00-10:30"
    stops = orders(service_minutes=50)
    applied = drivelike.plan(MODEL, stops.assign(vehicle="Van"), QUICK, vehicles=table(van)).table
    for plan in (planned(stops, van, out=tmp_path / "sheets.html"), applied):
        (row,) = plan.dropna(subset="break_minutes").itertuples()
        assert row.break_minutes == 30 and "10:00:00" <= str(row.break_at)[-8:] <= "10:30:00"
    assert "<b>Break</b> of 30 minutes from 10:" in (tmp_path / "sheets.html").read_text("utf-8")


def test_own_ends_reach_the_table_and_the_map_and_the_plan_reads_back(tmp_path):
    van = "vehicle,start_lat,start_lng,end_lat,end_lng | Van,45.05,5,45.001,5"
    plan = planned(orders(), van, out=[tmp_path / "map.geojson", tmp_path / "plan.csv"])
    assert plan["stop"].tolist() == ["Van start", *"dcba"] and plan["lat"][0] == 45.05
    line = json.loads((tmp_path / "map.geojson").read_text())["features"][0]["geometry"]["coordinates"]
    assert (line[0], line[-1]) == ([5, 45.05], [5, 45.001])
    assert drivelike.update(MODEL, tmp_path / "plan.csv", QUICK).history[-1].stops == list("dcba")
    assert planned(orders(), "vehicle,open_end | Van,yes")["route_km"][0] == pytest.approx(4.45, abs=0.01)


def test_vehicles_with_starts_of_their_own_need_no_depot():
    plan = planned(orders(lng=20.0), "vehicle,start_lat,start_lng | A,45,20 | B,45.05,20")
    assert plan["vehicle"].notna().all() and plan.groupby("vehicle")["route_km"].first().sum() < 9


def test_a_row_of_type_end_is_where_the_route_ends():
    stops = orders(type=["", "end", "", ""])
    for plan in (
        planned(stops, "vehicle | Van"),
        drivelike.plan(MODEL, stops.assign(vehicle="Van"), QUICK).table,
    ):
        assert plan["stop"].iloc[-1] == "b" and plan["route_km"][0] == plan["km"].iloc[-1]


@pytest.mark.parametrize(
    "van",
    [
        "vehicle,capacity,trips,reload_minutes | Van,2,2,60",
        "vehicle,capacity,shift_start,shift_end | Van,2,08:00,08:45 | van,2,09:30,12:00",
    ],
    ids=["a reload", "a split shift"],
)
def test_a_van_goes_out_twice_and_history_learns_both_trips(van, tmp_path):
    plan = planned(orders(demand=1), van, out=tmp_path / "plan.csv")
    assert plan["sequence"].tolist() == list(range(6)) and plan["load"].tolist() == [0, 1, 2] * 2
    assert plan["stop"][3] == "depot" and plan["arrival"][3] >= "09:15:00"
    learned = drivelike.update(MODEL, tmp_path / "plan.csv", QUICK).history[-2:]
    assert [past.key.id for past in learned] == ["Van", "Van (trip 2)"]


def test_the_vans_of_new_depots_help_each_other_out():
    depots = table("stop,type,depot,lat,lng | N,depot,North,46.05,7 | S,depot,South,45.8,7").assign(
        date="2025-04-07"
    )
    stops = pd.concat([depots, orders(lat=[46.01, 46.02, 46.03, 46.04], lng=7.0)])
    named = fleet.build(Firm(days=2).history().assign(depot="Old"), settings=QUICK)
    plan = fleet.plan(named, stops, table("vehicle,depot,max_stops | A,North,3 | B,South,3"), settings=QUICK)
    assert "a" in routes(plan)["B"] and plan["vehicle"].notna().all()
    assert plan.query("sequence == 0")[["stop", "depot"]].to_numpy().tolist() == [
        ["N", "North"],
        ["S", "South"],
    ]


def test_a_break_in_history_is_no_stop_and_costs_no_route():
    history = Firm(vans=1, stops_per_van=6, days=3).history().assign(type="")
    lunch = history[history["sequence"] == 3].assign(stop="Lunch", type="break", sequence=3.5)
    model = drivelike.fit(pd.concat([history, lunch]), QUICK)
    assert [len(past.stops) for past in model.history] == [6, 6, 6]


def test_a_plan_on_which_nothing_fits_is_still_written(tmp_path):
    files = [tmp_path / f"plan.{suffix}" for suffix in ("csv", "xlsx", "html", "gpx", "geojson")]
    plan = planned(orders(skills="crane"), "vehicle | Van", out=files)
    assert plan["stop"].tolist() == list("abcd") and plan["vehicle"].isna().all()
    assert all(file.stat().st_size for file in files)
    assert drivelike.write_report(files[0], model=MODEL).stat().st_size


@pytest.mark.parametrize(
    ("vehicles", "message"),
    [
        ("vehicle,trips | Van,1.5", "not a whole number"),
        ("vehicle,max_km | Van,0", "nothing to do"),
        ("vehicle,max_km (miles) | Van,20", "in miles"),
        ('vehicle,break_minutes | Van,"15, 30"', "several lengths"),
        ("vehicle,start_lat,start_lng | Van,5,45", "km from every order"),
        ("vehicle,start_lat | Van,45", "only one of the columns"),
        ("vehicle,start_lat,start_lng | Van,45,", "give both"),
        ("vehicle,break_window | Van,12:00-13:00", "has no length"),
        ("vehicle,open_end,end_lat,end_lng | Van,yes,45,5", "contradicts"),
        ("vehicle,shift_start,shift_end | Van,08:00,12:00 | Van,11:00,15:00", "do not overlap"),
    ],
)
def test_rules_that_make_no_sense_name_their_cell(vehicles, message):
    with pytest.raises(InputError, match=message):
        planned(orders(), vehicles)


def test_a_home_start_in_a_plan_does_not_become_a_depot(tmp_path):
    planned(orders(), "vehicle,start_lat,start_lng | Van 1,45.05,5", out=tmp_path / "plan.csv")
    assert len(drivelike.update(MODEL, tmp_path / "plan.csv", QUICK).territories) == 1


def test_a_fleets_plan_keeps_its_pickups_when_it_is_ordered_again():
    plan = planned(orders(type=["", "", "pickup", "pickup"], weight=4), "vehicle,capacity | Van,8")
    assert set(drivelike.plan(MODEL, plan, QUICK, capacity=8).table["flag"]) == {""}


def test_the_vehicles_rules_may_go_by_other_headers():
    named = Settings(jobs=1, tables=drivelike.TableSettings(columns={"max_stops": "Drops"}))
    assert (
        fleet.plan(MODEL, orders(), table("vehicle,Drops | Van,3"), settings=named)["vehicle"].isna().sum()
        == 1
    )


def test_a_route_waits_for_the_depot_to_open():
    stops = table("vehicle,stop,lat,lng,window | Van,depot,45,5,09:00-18:00 | Van,a,45.01,5,")
    plan = drivelike.plan(MODEL, stops, QUICK, vehicles=table("vehicle,shift_start | Van,08:00"))
    assert plan.routes[0].departure == 9 * 3600


def test_known_vans_that_may_stay_home_can_take_a_shipment():
    stops = Firm(vans=2, stops_per_van=4, days=3).stops().drop(columns="demand").reset_index(drop=True)
    stops.loc[1:2, ["type", "shipment"]] = [["pickup", "S"], ["dropoff", "S"]]
    assert planned(stops, "vehicle,skills | Van 1,cold | Van 2,")["vehicle"].notna().all()


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"Priority (1=highest)": [1, 2, 2, 2]}, "the other way round"),
        ({"priority": ["P1", "P2", "", ""]}, "is no priority"),
        ({"Refrigerated": ["yes", "", "", ""]}, "looks like skills"),
        (
            {"type": ["pickup", "", "", ""], "shipment": ["S", "S", "", ""], "demand": [8, 4, 1, 1]},
            "another load",
        ),
    ],
)
def test_orders_that_could_be_misread_get_a_message(columns, message):
    with pytest.raises(InputError, match=message):
        planned(orders(**columns), "vehicle | Van", capacity=float("inf"))


def test_a_reference_that_pairs_each_pickup_with_a_stop_elsewhere_is_its_shipment(caplog):
    stops = orders(type=["dropoff", "pickup"] * 2, ref=["T1", "T1", "T2", "T2"], demand=5)
    with caplog.at_level("INFO"):
        assert routes(planned(stops, "vehicle,capacity | Van,5"))["Van"] in ("b a d c", "d c b a")
        assert "'ref' as shipment" in caplog.text and "go to the depot" not in caplog.text
        planned(stops.assign(ref=list("wxyz")), "vehicle,capacity | Van,10")
    assert "its pickups go to the depot" in caplog.text
