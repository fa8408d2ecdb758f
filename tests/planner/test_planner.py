"""The planner as a program calls it, and one model through every command."""

import datetime

import pandas as pd
import pytest

import drivelike
from drivelike import Day, Depot, InputError, Job, Planner, Settings, TravelMatrix, Vehicle, fleet
from drivelike.synthetic.fleet import Firm
from drivelike.synthetic.tables import stops_table
from tests.sample_routes import CITY, city_model, settings_for

FIRM = Firm(vans=2, stops_per_van=5, days=8)
QUICK = Settings(jobs=1, method="markov", fleet=fleet.FleetSettings(iterations=100))
YARD, HOUR = Depot(45.0, 5.0), 3600


@pytest.fixture(scope="module")
def planner():
    return Planner(drivelike.fit(FIRM.history(), QUICK), QUICK)


def jobs(count, **fields):
    return [Job(f"job {k}", 45.0 + k / 100, 5.01, **fields) for k in range(count)]


def test_a_plan_says_when_each_van_is_back_and_how_long_it_waits(planner):
    travel = TravelMatrix(
        ["depot", "a", "b"], [[0, 600, 900], [600, 0, 300], [900, 300, 0]], [[0, 6, 9], [6, 0, 3], [9, 3, 0]]
    )
    stops = [
        Job("a", 45.01, 5.0, window=(0, 8.5 * HOUR), service=60),
        Job("b", 45.02, 5.0, window=(9 * HOUR, 10 * HOUR), service=0),
    ]
    (route,) = planner.plan(Day(YARD, stops, [Vehicle("Van", start=8 * HOUR)], travel=travel)).routes
    assert route.stops == ("depot", "a", "b")
    assert (route.arrivals.tolist(), route.schedule.waits.tolist()) == ([0, 600, 960], [0, 0, 2640])
    assert (route.back, route.hours, route.km) == (9.25 * HOUR, 1.25, 18)
    assert route.totals == "back at 09:15, 1.25 hours and 18.0 km with the way home"


def test_locks_pins_and_every_measure_are_kept(planner):
    stops = [
        *jobs(4, demand={"kg": 1, "pallets": 1}),
        Job("locked", 45.0, 5.02, {"kg": 5}, vehicle="B", pin="first"),
    ]
    vehicles = [Vehicle("A", {"kg": 9, "pallets": 1}), Vehicle("B", {"kg": 9, "pallets": 9})]
    a, b = planner.plan(Day(YARD, stops, vehicles)).routes
    assert (len(a.stops), len(b.stops), b.stops[1]) == (2, 5, "locked")


def test_a_day_that_cannot_be_done_is_a_result_and_nothing_is_printed(planner, capsys, caplog):
    plan = planner.plan(Day(YARD, jobs(3, demand=2), [Vehicle("A", 2), Vehicle("B", 2)]))
    assert "2 short" in plan.notices[0] and "--" not in plan.unassigned[0].reason
    assert [job.id for job in plan.unassigned] == ["job 2"]
    assert capsys.readouterr() == ("", "") and not caplog.text


@pytest.mark.parametrize(
    ("stops", "vehicles", "message"),
    [
        (jobs(1), [], "one vehicle or more"),
        (jobs(1), [Vehicle("A"), Vehicle("a")], "a name of its own"),
        (jobs(1, vehicle="B"), [Vehicle("A")], "'job 0' is locked"),
        (jobs(1, demand=-1), [Vehicle("A")], "demand of 0 or more"),
        (jobs(1, window=(9, 8)), [Vehicle("A")], "ends before it starts"),
        (jobs(1, demand={"kg": 1}), [Vehicle("A", {"pallets": 1})], "in the jobs' measures"),
    ],
)
def test_a_day_that_makes_no_sense_is_refused(planner, stops, vehicles, message):
    with pytest.raises(InputError, match=message):
        planner.plan(Day(YARD, stops, vehicles))


def test_a_day_without_jobs_has_no_routes(planner):
    plan = planner.plan(Day(YARD, [], [Vehicle("A"), Vehicle("B")]))
    assert (plan.routes, plan.unassigned, plan.failure) == ((), (), "")


def test_one_planner_serves_tables_too(planner):
    model = fleet.build(FIRM.history(), settings=QUICK)
    by_model = fleet.plan(model, FIRM.stops(), FIRM.vehicles(), settings=QUICK)
    pd.testing.assert_frame_equal(fleet.plan(planner, FIRM.stops(), FIRM.vehicles()), by_model)
    routes = by_model[["date", "vehicle", "stop", "lat", "lon"]]
    assert drivelike.plan(planner, routes).table.equals(drivelike.plan(model, routes, QUICK).table)


def test_an_update_reaches_the_fleets_plan():
    history, today = FIRM.history(), FIRM.driven(FIRM.days)
    swapped = today.assign(vehicle=today["vehicle"].map({"Van 1": "Van 2", "Van 2": "Van 1"}))
    days = [swapped.assign(date=today["date"][0] + datetime.timedelta(7 * k)) for k in range(2)]
    model = drivelike.update(fleet.build(history, settings=QUICK), days[0], QUICK)
    orders = days[1].drop(columns=["vehicle", "sequence", "demand"]).drop_duplicates("stop")
    columns = ["vehicle", "stop"]
    assert (
        fleet.plan(model, orders, settings=QUICK)[columns].to_numpy().tolist()
        == swapped.sort_values(["vehicle", "sequence"])[columns].to_numpy().tolist()
    )


def test_a_van_with_new_addresses_is_ordered_as_apply_orders_it():
    model, settings, driven = city_model("inverse"), settings_for("inverse"), next(CITY.new_routes())
    stops = stops_table([driven.route]).drop(columns=["window_start", "window_end"])
    stops["stop_id"] = "new " + stops["stop_id"]
    shared_out = fleet.plan(model, stops.drop(columns="route_id"), 1, settings=settings)
    ordered = drivelike.plan(model, stops, settings).table
    assert shared_out["stop"].tolist() == ordered["stop_id"].tolist()


def test_nobody_waits_for_a_window_that_no_shift_can_meet(planner):
    stops = [
        Job("after", 45.01, 5.0, window=(14 * HOUR, 15 * HOUR)),
        Job("due", 45.03, 5.0, window=(0, 11 * HOUR), pin="last"),
    ]
    plan = planner.plan(Day(YARD, stops, [Vehicle("A", start=8 * HOUR, end=13 * HOUR)]))
    assert [(job.id, job.reason.rpartition("; ")[2]) for job in plan.unassigned] == [
        ("after", "lengthen the shift")
    ]
    assert plan.routes[0].back < 9 * HOUR


def test_none_is_a_blank_and_a_tuple_is_no_load(planner):
    blank = Job("a", 45.01, 5.0, demand=None, window=None, vehicle=None, pin=None)
    assert planner.plan(Day(YARD, [blank], [Vehicle("A")])).routes[0].stops == ("depot", "a")
    with pytest.raises(InputError, match="a number, or a mapping"):
        Day(YARD, jobs(1, demand=(1, 2)), [Vehicle("A")])
    with pytest.raises(InputError, match="measures by name"):
        planner.plan(Day(YARD, jobs(1), [Vehicle("A", (1, 2))]))


def test_a_day_on_which_nothing_fits_has_no_routes(planner):
    plan = planner.plan(Day(YARD, jobs(1, demand=9), [Vehicle("A", 2)]))
    assert not plan.routes and "carries 9 of 2" in plan.unassigned[0].reason
