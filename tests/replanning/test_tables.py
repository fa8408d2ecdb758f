"""Re-planning as a dispatcher does it: from one table to the next, in both layouts."""

import numpy as np
import pandas as pd
import pytest

import drivelike
from drivelike import InputError, Move, Planner, fleet, replan
from drivelike.cli.main import main
from tests.sample_routes import settings_for

TODAY, DEPOT = "2025-03-17", (52.0, 5.0)
ROUNDS = {van: [f"{van[0]}{k}" for k in (1, 5, 2, 6, 3, 7, 4, 8)] for van in ("North", "East", "West")}
"""Zigzags, which no search for short routes would find."""
PLACES = {
    stop: (
        52 + north * (1 + int(stop[1]) / 4) / 100 + int(stop[1]) % 2 / 500,
        5 + east * (1 + int(stop[1]) / 4) / 100,
    )
    for stops, (north, east) in zip(ROUNDS.values(), ((1, 0), (0, 1), (0, -1)), strict=True)
    for stop in stops
}
VANS = pd.DataFrame({"vehicle": list(ROUNDS), "capacity": 12, "shift_start": "08:00"})


def orders(*stops, **columns):
    places = np.array([PLACES.get(stop, (52.02, 5.001)) for stop in stops]).T.round(5)
    return pd.DataFrame(
        {"date": TODAY, "stop": stops, "lat": places[0], "lng": places[1], "demand": 1} | columns
    )


def driven(date):
    routes = []
    for van, stops in ROUNDS.items():
        depot = pd.DataFrame({"stop": ["depot"], "lat": DEPOT[0], "lng": DEPOT[1]})
        route = pd.concat([depot, orders(*stops)]).assign(date=date, vehicle=van, sequence=range(9))
        routes.append(route.assign(arrival=[f"{8 + k // 6:02}:{k % 6}0" for k in range(9)]))
    return pd.concat(routes, ignore_index=True)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    history = pd.concat(driven(f"2025-02-{day:02}") for day in range(1, 29))
    drivelike.save(
        drivelike.fit(history, settings_for("context")), folder := tmp_path_factory.mktemp("model")
    )
    return folder


@pytest.fixture(scope="module")
def planner(model):
    return Planner(model, settings_for("context"))


@pytest.fixture(scope="module", params=["fleet plan", "apply"])
def plan(request, planner):
    """Of all regulars but N6."""
    if request.param == "fleet plan":
        return fleet.plan(planner, orders(*(stop for stop in PLACES if stop != "N6")), VANS)
    stops = driven(TODAY).drop(columns=["sequence", "arrival"]).query("stop != 'N6'")
    return drivelike.plan(planner, stops, vehicles=VANS).table


def routes(table):
    table = getattr(table, "table", table)
    stops = table[table["stop"] != "depot"]
    return stops.groupby(stops["vehicle"].fillna(""), sort=False)["stop"].agg(list).to_dict()


def times(table, column="arrival"):
    return dict(zip(table["stop"], table[column].astype(str).str[-8:-3], strict=True))


def visits(van, **stamps):
    return pd.DataFrame({"vehicle": van, "stop": list(stamps), "arrival": list(stamps.values())})


def changes(plans):
    return {own.stop: str(own) for day in plans.days for own in day.changes}


def test_without_a_change_the_table_comes_back_as_it_was(planner, plan):
    pd.testing.assert_frame_equal(replan(planner, plan).table.astype(str), plan.astype(str))


def test_a_late_order_goes_where_its_driver_puts_it_and_nothing_else_moves(planner, plan):
    plans = replan(planner, plan, add=orders("N6"))
    assert routes(plans) == ROUNDS and changes(plans) == {"N6": "added to North"}
    assert plans.table.set_index("stop").loc["N6", "change"] == "added to North"


def test_a_cancellation_moves_nothing_and_no_reason_names_the_stop(planner, plan):
    plans = replan(planner, plan, cancel="e 5")
    assert routes(plans) == routes(plan) | {"East": ["E1", *ROUNDS["East"][2:]]}
    assert (
        changes(plans) == {"E5": "cancelled from East"} and not plans.table["reason"].str.contains("E5").any()
    )


def test_a_van_out_stays_out_and_the_capacities_are_remembered(planner, plan):
    plans = replan(planner, plan, without="west")
    assert set(changes(plans)) == set(ROUNDS["West"])
    for van, stops in routes(plans).items():
        assert [stop for stop in stops if stop[0] != "W"] == routes(plan)[van] and len(stops) <= 12
    fuller = replan(planner, plans, add=orders("N6", "X", demand=[1, 1]), vehicles=VANS)
    assert "West" not in routes(fuller) and len(routes(fuller)[""]) == 1
    freed = replan(planner, fuller, cancel="E1")
    assert "" not in routes(freed)


def test_a_spare_van_takes_over_the_round_of_one_that_is_out(planner, plan):
    plans = replan(planner, plan, without="West", vehicles=VANS.replace("West", "Hired"))
    assert routes(plans)["Hired"] == ROUNDS["West"]
    assert routes(replan(planner, plans)) == routes(plans)


def test_a_smaller_van_gives_up_no_more_than_it_must(planner, plan):
    plans = replan(planner, plan, vehicles=VANS.assign(capacity=[12, 6, 12]))
    assert [own.split(" to ")[0] for own in changes(plans).values()] == ["moved from East"] * 2


def test_a_move_is_obeyed_even_against_a_rule_and_is_not_undone(planner, plan):
    wishes = [
        Move("N1", "East", after="E2"),
        *(Move(stop, "East") for stop in ("W1", "W2", "W3")),
        Move("W4", "East", ""),
    ]
    plans = replan(planner, plan, move=wishes)
    east = routes(plans)["East"]
    assert east[0] == "W4" and east[east.index("E2") + 1] == "N1" and len(east) == 13
    assert plans.table["flag"].str.contains("carries 13 of 12").any()
    assert routes(replan(planner, plans, add=orders("N6")))["East"] == east


def test_the_rest_goes_on_from_the_last_visit_and_the_next_replan_knows_it(planner, plan):
    done = visits("East", E1="08:10", E5="08:35", E2="09:00")
    table = replan(planner, plan, done=done, now="09:02").table
    assert routes(table) == routes(plan) and list(table.query("done == 'yes'")["stop"]) == ["E1", "E5", "E2"]
    assert [times(table)[stop] for stop in ("E1", "E5", "E2")] == ["08:10", "08:35", "09:00"]
    assert "09:10" < times(table)["E6"] < "09:25" and times(table)["N1"] > "09:02"
    assert times(replan(planner, table).table) == times(table)
    later = replan(planner, table, done=visits("East", E6="09:20")).table
    assert list(later.query("done == 'yes'")["stop"]) == ["E1", "E5", "E2", "E6"]


def test_a_driver_who_strays_is_planned_on_from_there(planner, plan):
    east = routes(replan(planner, plan, done=visits("East", E6="08:15")))["East"]
    assert east[:2] == ["E6", "E3"] and sorted(east) == sorted(ROUNDS["East"])


def test_a_stop_that_another_driver_made_is_theirs(planner, plan):
    plans = replan(planner, plan, done=visits("North", N1="08:10", E1="08:30"))
    assert routes(plans)["North"][:2] == ["N1", "E1"] and "E1" not in routes(plans)["East"]


def test_goods_stay_aboard_a_van_that_breaks_down_until_they_are_handed_over(planner, plan):
    plans = replan(planner, plan, done=visits("East", E1="08:10"), without="East")
    assert routes(plans)["East"] == ["E1"] and sorted(routes(plans)[""]) == sorted(ROUNDS["East"][1:])
    assert plans.table["note"].str.contains("goods aboard East").sum() == 7
    later = replan(planner, plans, move=[("E5", "West")])
    assert "E5" in routes(later)["West"] and len(routes(later)[""]) == 6
    assert routes(replan(planner, later)) == routes(later)


def test_a_new_load_needs_the_depot_and_a_pickup_does_not(planner, plan):
    new = orders("N6", "P", type=["dropoff", "pickup"])
    plans = replan(planner, plan, add=new, now="08:05")
    assert (
        routes(plans)[""] == ["N6"]
        and "left the depot without its goods" in plans.days[0].unassigned[0].reason
    )
    again = replan(planner, plans, vehicles=VANS.assign(trips=2))
    (second,) = [own for own in again.routes if own.trip == 2]
    assert second.stops == ("depot", "N6")
    assert [own.stops for own in replan(planner, again).routes] == [own.stops for own in again.routes]
    assert again.table.query("stop == 'P'")["aboard"].item() >= 1


def test_a_late_van_goes_to_its_window_first(planner):
    today = orders(*ROUNDS["East"], window=[""] * 7 + ["08:00-10:00"])
    plan = fleet.plan(planner, today, VANS[1:2])
    plans = replan(planner, plan, done=visits("East", E1="09:15"), now="09:20")
    assert routes(plan)["East"][-1] == "E8" != routes(plans)["East"][-1] and not plans.routes[0].late_stops


@pytest.mark.parametrize(("stamp", "rests"), [("09:25", 0), ("08:50", 1)])
def test_a_pause_in_the_window_counts_as_the_break(planner, stamp, rests):
    vans = VANS[1:2].assign(break_minutes=30, break_window="08:30-09:00")
    plan = fleet.plan(planner, orders(*ROUNDS["East"]), vans)
    done = visits("East", E1="08:20", E5="08:30", E2="08:40", E6=stamp)
    assert len(replan(planner, plan, done=done).routes[0].schedule.rests) == rests


def test_every_rule_of_a_vehicle_outlasts_the_plans_file(planner, tmp_path):
    rules = {"skills": "cold, lift", "start_lat": 52.01, "start_lng": 5.01, "trips": 2, "reload_minutes": 7}
    rules |= {"break_minutes": 20, "break_window": "08:30-09:00", "max_km": 90, "max_hours": 9, "capacity": 7}
    shifts = pd.DataFrame(
        {"vehicle": "West", "capacity": 3, "shift_start": ["08:00", "13:00"], "shift_end": ["09:00", "15:00"]}
    )
    vans = pd.concat([VANS[1:2].assign(**rules), shifts])
    plan = fleet.plan(
        planner,
        orders(*ROUNDS["East"], *ROUNDS["West"], *ROUNDS["North"][:4]),
        vans,
        out=tmp_path / "plan.xlsx",
    )
    assert plan["vehicle_rules"].nunique() == 3
    pd.testing.assert_frame_equal(replan(planner, tmp_path / "plan.xlsx").table.astype(str), plan.astype(str))


def test_added_orders_take_the_plans_columns_and_punctuation(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    today = orders(
        *ROUNDS["East"], **{"Service (s)": 90, "from": "08:00", "until": "17:00", "address": "Lane 1"}
    )
    today = today.rename(columns={"demand": "weight", "from": "window_start", "until": "window_end"})
    today.to_csv("orders.csv", sep=";", decimal=",", index=False)
    late = "Customer,Coordinates,Weight,Time window,Service minutes,Address\n"
    late += 'N6,"52.025, 5.0",1.5,11:00-12:00,2.5,=Lane 2\n'
    (tmp_path / "late.csv").write_text(late)
    common = ["--model", str(model), "--jobs", "1", "--out"]
    assert main(["fleet", "plan", "orders.csv", "--vehicles", "1", "--capacity", "10", *common, "a.csv"]) == 0
    assert main(["replan", "a.csv", "--add", "late.csv", *common, "b.csv", "--out", "b.html"]) == 0
    assert main(["replan", "b.csv", *common, "c.csv"]) == 0
    added, again = (
        pd.read_csv(name, sep=";", dtype=str).set_index("stop").loc["N6"] for name in ("b.csv", "c.csv")
    )
    assert list(added[["lat", "demand", "window_start", "Service (s)", "address"]]) == [
        "52,025",
        "1,5",
        "11:00",
        "2,5 min",
        "'=Lane 2",
    ]
    assert again.equals(added)
    (tmp_path / "late.csv").write_text(late.replace("N6", "N7"))
    assert main(["replan", "b.csv", "--add", "late.csv", *common, "c.csv"]) == 3


def test_changes_apply_to_each_day_or_to_one(planner):
    plan = fleet.plan(planner, pd.concat([orders(*PLACES), orders(*PLACES, date="2025-03-18")]), VANS)
    assert len(replan(planner, plan, cancel="E1").table) == len(plan) - 2
    settings = settings_for("context", tables=drivelike.TableSettings(date=plan["date"].max()))
    table = replan(planner, plan, settings, cancel="E1", add=orders("X").drop(columns="date")).table
    assert table.query("stop in ('E1', 'X')")["date"].astype(str).tolist() == [TODAY, "2025-03-18"]
    with pytest.raises(InputError, match="several days"):
        replan(planner, plan, now="09:00")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"cancel": "E55"}, "no stop 'E55'; did you mean 'E5'"),
        ({"without": "South"}, "no vehicle 'South'; it has"),
        ({"add": orders("E1")}, "'E1' is in the plan already"),
        ({"add": orders("X", date="2025-03-20")}, "none of the plan's days"),
        ({"add": orders("X").drop(columns="demand")}, "needs the column 'demand'"),
        ({"add": orders("X", vehicle="South")}, "'South' is unknown"),
        ({"now": "half past"}, "no time of day"),
        ({"now": "2:30", "done": visits("East", E1="14:10")}, "24-hour clock"),
        ({"done": visits("East", Q="08:10")}, "'Q' is not in the plan"),
        ({"done": visits("South", E1="08:10")}, "'South' is unknown"),
        ({"done": visits("East", E1="08:10"), "cancel": "E1"}, "has been visited"),
        ({"move": [("E1", "West")], "without": "West"}, "has been taken out"),
        ({"move": [Move("E1", "West", "N1")]}, "none of the other stops of West"),
    ],
)
def test_a_change_that_makes_no_sense_is_named(planner, plan, change, message):
    with pytest.raises(InputError, match=message):
        replan(planner, plan, **change)


def test_a_plan_on_measured_times_is_not_changed_on_estimates(planner):
    ids = ["depot", "E1", "E5"]
    matrix = pd.DataFrame(
        [(a, b, 300) for a in ids for b in ids if a != b], columns=["from", "to", "seconds"]
    )
    plan = fleet.plan(planner, orders("E1", "E5"), VANS[1:2], distances=matrix)
    with pytest.raises(InputError, match="came from a matrix"):
        replan(planner, plan, cancel="E1")
    assert routes(replan(planner, plan, cancel="E1", matrix=matrix)) == {"East": ["E5"]}
    with pytest.raises(InputError, match="is not a plan"):
        replan(planner, driven(TODAY))


def test_the_cheapest_routes_under_the_written_costs_are_the_learned_ones(planner, model, tmp_path):
    from drivelike.solvers.compiled import CompiledSolver

    driven(TODAY).query("vehicle == 'East'").drop(columns=["sequence", "arrival"]).to_csv(
        tmp_path / "east.csv", index=False
    )
    assert (
        main(
            ["costs", str(tmp_path / "east.csv"), "--model", str(model), "--out", str(tmp_path / "costs.csv")]
        )
        == 0
    )
    costs = pd.read_csv(tmp_path / "costs.csv", index_col=0)
    assert (
        list(costs.index) == list(costs) == ["depot", *sorted(ROUNDS["East"])] and costs.min(axis=None) == 0
    )
    assert list(costs.index[CompiledSolver().solve(costs.to_numpy(float)).tour[1:]]) == ROUNDS["East"]
    shared = drivelike.costs(planner, orders(*PLACES), vehicles=VANS)
    assert shared.loc[ROUNDS["East"], ROUNDS["West"]].min(axis=None) > shared.loc[
        ROUNDS["East"], ROUNDS["East"]
    ].max(axis=None)
    two = drivelike.costs(planner, pd.concat([driven(TODAY), driven("2025-03-18")]).drop(columns="sequence"))
    assert two.index.names == ["date", "depot", "stop"] and two.shape == (50, 25)


def test_costs_name_a_bad_row_as_its_file_numbers_it(planner, tmp_path):
    table = orders("E1", "E5", "E2", demand=[1, 1, "many"]).to_csv(index=False)
    (path := tmp_path / "orders.csv").write_text(f"Monday's orders\n\n{table}")
    with pytest.raises(InputError, match=r"orders\.csv, row 6, column 'demand'"):
        drivelike.costs(planner, path, vehicles=VANS)


def test_times_that_go_by_route_carry_each_route_on_but_move_no_stop(planner):
    stops = driven(TODAY).drop(columns=["sequence", "arrival"]).assign(departure="08:00")
    pairs = stops[["vehicle", "stop"]].merge(stops[["vehicle", "stop"]], on="vehicle")
    matrix = pairs.set_axis(["route_id", "from", "to"], axis=1).query("`from` != to").assign(seconds=300)
    plan = drivelike.plan(planner, stops, matrix=matrix)
    assert routes(replan(planner, plan, matrix=matrix, done=visits("East", E1="08:20"))) == routes(plan)
    with pytest.raises(InputError, match="between all the routes' stops"):
        replan(planner, plan, matrix=matrix, without="East")


def test_a_day_without_vehicles_keeps_its_stops_until_one_comes(planner, plan):
    stranded = replan(planner, replan(planner, plan, without=list(ROUNDS)))
    assert len(routes(stranded)[""]) == 23
    hired = pd.DataFrame({"vehicle": ["Hired"], "capacity": 30, "shift_start": "09:00"})
    assert len(routes(replan(planner, stranded, vehicles=hired))["Hired"]) == 23


def test_the_order_of_a_plans_columns_does_not_count(planner, plan):
    turned = replan(planner, plan[plan.columns[::-1]]).table
    pd.testing.assert_frame_equal(turned[plan.columns].astype(str), plan.astype(str))
    assert len(turned.columns) == len(plan.columns)


def test_a_users_own_column_done_is_not_ours(planner):
    plan = fleet.plan(planner, orders(*ROUNDS["East"], done="by phone"), VANS[1:2])
    plans = replan(planner, plan, cancel="E1")
    assert plans.routes[0].done == 0 and set(plans.table["done"].dropna()) == {"by phone"}


@pytest.fixture(scope="module")
def two_trips(planner):
    """Its stops have no line for the depot, so nor has its reload."""
    stops, van = orders(*ROUNDS["East"], vehicle="East"), VANS[1:2].assign(capacity=4, trips=2)
    return drivelike.plan(planner, stops, vehicles=van)


def test_a_reload_without_a_line_is_kept(planner, two_trips):
    pd.testing.assert_frame_equal(replan(planner, two_trips).table.astype(str), two_trips.table.astype(str))


def test_a_driver_may_begin_with_the_second_trip(planner, two_trips):
    first, second = (own.stops for own in two_trips.routes)
    plans = replan(planner, two_trips, done=visits("East", **{second[1]: "08:15"}))
    assert [set(own.stops) for own in plans.routes] == [set(second), set(first)]
    assert not any(own.faults for own in plans.routes)


def test_skipped_failed_and_anothers_stops_are_listed(planner, plan):
    done = visits("East", E1="08:10", E5="08:20", E2="08:30", N1="08:50").assign(
        status=["OK", "Not home", "OK", "OK"]
    )
    plans = replan(planner, plan, done=done)
    assert (changes(plans)["E5"], changes(plans)["N1"]) == ("skipped on East", "moved from North to East")
    assert list(plans.table.query("done == 'yes'")["stop"]) == ["E1", "E2", "N1"]


def test_a_changed_order_that_is_aboard_stays_there(planner, plan):
    new = orders("E3", window="08:00-08:45")
    plans = replan(planner, plan, done=visits("East", E1="08:10"), now="08:15", cancel="E3", add=new)
    assert changes(plans)["E3"] == "changed on East" and routes(plans)["East"].count("E3") == 1
    assert times(plans.table)["E3"] <= "08:45" and not plans.days[0].unassigned


def test_a_late_window_does_not_hold_up_the_whole_round(planner, plan):
    table = replan(planner, plan, add=orders("N6", window="15:00-16:00")).table
    assert max(time for stop, time in times(table).items() if stop != "N6") < "10:00"


def test_a_plan_under_way_is_no_history(model, planner, plan):
    with pytest.raises(InputError, match="still under way"):
        drivelike.update(model, replan(planner, plan, done=visits("East", E1="08:10")).table)


@pytest.mark.parametrize("respell", [str.upper, str.title, lambda header: header.replace("_", " ")])
def test_a_plan_with_respelled_headers_is_changed_as_the_clean_one_is(planner, plan, respell, tmp_path):
    under_way = replan(planner, plan, done=visits("East", E1="08:20"), now="08:30").table
    under_way.to_csv(tmp_path / "clean.csv", index=False)
    under_way.rename(columns=respell).to_csv(tmp_path / "respelled.csv", index=False)
    clean, respelled = (
        replan(planner, tmp_path / name, add=orders("N6"), cancel="W4").table
        for name in ("clean.csv", "respelled.csv")
    )
    pd.testing.assert_frame_equal(respelled.rename(columns=str.lower), clean)


def test_an_order_s_own_column_does_not_become_the_plan_s_by_a_change_of_case(planner):
    plan = fleet.plan(planner, orders("N1", "E1", "W1", Done="yes"), VANS)
    assert "done" not in replan(planner, plan.rename(columns=str.upper), cancel="N1").table


def test_a_plan_with_headers_run_together_does_not_lose_its_rules_in_silence(planner, plan):
    with pytest.raises(InputError, match=r"headers have been changed|could be the demand column|not a plan"):
        replan(planner, plan.rename(columns=lambda header: header.replace("_", "")))


def test_a_visit_that_is_given_again_without_a_stamp_keeps_its_own(planner, plan):
    stamped = replan(planner, plan, done=visits("East", E1="08:20", E5="08:50"))
    table = replan(
        planner, stamped, done=pd.DataFrame({"stop": ["E1", "E5", "E2"], "sequence": [1, 2, 3]})
    ).table
    assert (times(table)["E1"], times(table)["E5"]) == ("08:20", "08:50") and times(table)["E2"] > "08:55"


def test_a_silent_van_stays_loaded_and_marks_outlast_the_next_replan(planner, plan):
    first = replan(planner, plan, now="09:00", move=[("E1", "West")])
    plans = replan(planner, first, add=orders("N6"))
    assert routes(plans)[""] == ["N6"]
    assert plans.table.set_index("stop").loc["E1", "change"] == "moved from East to West"


def test_a_night_shifts_windows_stay_ahead_of_it_without_a_line_for_the_depot(planner):
    stops = orders("E1", "E5", "E2", vehicle="East", window=["", "00:30-02:00", ""])
    plan = drivelike.plan(planner, stops, vehicles=VANS.assign(shift_start="23:30")).table
    pd.testing.assert_frame_equal(replan(planner, plan).table.astype(str), plan.astype(str))
    later = replan(planner, plan, done=visits("East", E1="23:45"), now="00:05")
    assert not later.routes[0].late_stops and later.routes[0].back > 24.5 * 3600


def test_late_orders_go_to_the_depot_that_delivers_nearest(planner):
    depots = pd.DataFrame({"date": TODAY, "stop": ["A", "B"], "lat": [52, 52.5], "lng": 5, "type": "depot"})
    today = pd.concat([depots, orders("E1", "E5", "E2", "E6", lat=[52, 52, 52.5, 52.5])])
    vans = VANS[:2].assign(depot=["A", "B"])
    plan = fleet.plan(planner, today.assign(depot=list("ABAABB")), vans)
    plans = replan(planner, plan, add=orders("X", "Y", lat=[52.01, 52.51]))
    assert changes(plans) == {"X": "added to North", "Y": "added to East"}
    with pytest.raises(InputError, match="another depot"):
        replan(planner, plan, move=[("E1", "East")])


def test_a_late_order_with_a_mistyped_place_sends_no_van_there(planner, plan):
    (left,) = replan(planner, plan, add=orders("X", lat=53.0)).days[0].unassigned
    assert "check its coordinates" in left.reason


def test_a_van_that_was_taken_as_loaded_stays_so_at_the_same_time_but_not_at_an_earlier_one(planner, plan):
    first = replan(planner, plan, now="09:00")
    assert routes(replan(planner, first, add=orders("N6"), now="09:00"))[""] == ["N6"]
    assert "" not in routes(replan(planner, first, add=orders("N6"), now="07:00"))


@pytest.mark.parametrize("done", [visits("East", E1="08:10"), None])
def test_a_cancelled_stops_goods_take_up_room_in_this_replan_and_the_next(planner, done):
    plan = fleet.plan(planner, orders(*ROUNDS["East"]), VANS[1:2].assign(capacity=8))
    change = {"done": done, "now": "08:30", "cancel": ["E3", "E7"]}
    cancelled = replan(planner, plan, **change)
    assert set(cancelled.table["still_aboard"]) == {"load=2"}
    for load in (6, 7):
        pickup = orders("P", type="pickup", demand=load)
        for plans in (replan(planner, plan, add=pickup, **change), replan(planner, cancelled, add=pickup)):
            assert routes(plans)["East"][-1] == ("P" if load == 6 else "E8") and not plans.routes[0].faults


def test_a_cancelled_stops_goods_come_off_at_the_depot(planner, two_trips):
    first, second = (own.stops for own in two_trips.routes)
    plans = replan(planner, two_trips, done=visits("East", **{first[1]: "08:15"}), cancel=first[2])
    assert [own.cancelled_load for own in plans.routes] == [{"": 1}, {}]
    stamps = {first[3]: "08:30", first[4]: "08:40", second[1]: "09:10"}
    assert "still_aboard" not in replan(planner, plans, done=visits("East", **stamps)).table


def test_an_order_that_is_cancelled_before_it_is_loaded_takes_no_room(planner, plan):
    assert "still_aboard" not in replan(planner, plan, cancel="E1", now="07:00").table


def test_a_table_with_only_its_header_means_nothing_yet(planner, plan, tmp_path):
    (done := tmp_path / "done.csv").write_text("vehicle,stop,arrival\n")
    (late := tmp_path / "late.csv").write_text("stop;lat;lng;demand\r\n;;;\r\n")
    expected = replan(planner, plan, now="09:00").table
    pd.testing.assert_frame_equal(replan(planner, plan, add=late, done=done, now="09:00").table, expected)
    late.write_text("N6,52.02,5.001,1\n")
    with pytest.raises(InputError, match="has no column for stop_id"):
        replan(planner, plan, add=late)


def test_the_time_counts_even_if_no_row_is_a_visit_yet(planner, plan):
    table = replan(planner, plan, done=visits("East", E1="", E5=""), now="09:00").table
    assert times(table)["E1"] > "09:00"
