"""What looks like a constraint is read, or the run says so."""

import logging

import pandas as pd
import pytest

import drivelike
from drivelike import InputError, Settings, TableSettings, fleet
from drivelike.io.tables.columns import HISTORY, ORDERS, STOPS
from drivelike.io.tables.days import Reading, read_days
from drivelike.io.tables.vehicles import read_roster
from drivelike.synthetic.fleet import Firm

QUICK = Settings(method="shortest", jobs=1, fleet=fleet.FleetSettings(iterations=30))
MODEL = fleet.build(Firm(vans=2, stops_per_van=4, days=3).history(), capacity=40, settings=QUICK)
HOUR = 3600


def stops(columns=None, **more):
    places = {"stop": list("abc"), "lat": 45.0, "lon": [5.01, 5.02, 5.03]}
    return pd.DataFrame(places | (columns or {}) | more)


def vans(columns=None):
    return pd.DataFrame({"vehicle": ["V1", "V2"]} | (columns or {}))


def read(table, layout=ORDERS, vehicles=2, capacity=None, **tables):
    settings = Settings(tables=TableSettings(depot=(45, 5), **tables))
    table = table if layout is ORDERS else table.assign(route="1", sequence=[1, 2, 3])
    roster = read_roster(vehicles, capacity, settings.tables)
    return read_days(table, layout, Reading(settings, roster=roster)).days[0]


@pytest.mark.parametrize("columns", [ORDERS, STOPS, HISTORY])
@pytest.mark.parametrize(
    "pair",
    [
        ("Time window from", "Time window to"),
        ("TIMEWINDOW_START", "TIMEWINDOW_STOP"),
        ("timeWindow1Start", "timeWindow1End"),
        ("Slot begins", "Slot ends"),
        ("deliver_after", "deliver_before"),
        ("Opening time", "Closing time"),
        ("Opening hours from", "Opening hours to"),
        ("No earlier than", "No later than"),
        ("Earliest start", "Latest start"),
    ],
)
def test_the_ends_of_a_window_are_told_by_their_words(pair, columns):
    day = read(stops(dict(zip(pair, ("09:00", "10:30"), strict=True))), columns)
    assert day.jobs.windows.tolist() == [[9 * HOUR, 10.5 * HOUR]] * 3


@pytest.mark.parametrize("header", ["time_windows", "Delivery slot", "TW", "Opening hours"])
def test_a_window_in_one_cell_is_too(header):
    assert read(stops({header: "09:00-10:00"})).jobs.windows[0].tolist() == [9 * HOUR, 10 * HOUR]


@pytest.mark.parametrize("pair", [("Start time", "End time"), ("Working hours from", "Working hours to")])
def test_a_shift_is_told_by_its_words(pair):
    van = read(stops(), vehicles=vans(dict(zip(pair, ("07:00", "15:00"), strict=True)))).vehicles[0]
    assert (van.start, van.end) == (7 * HOUR, 15 * HOUR)


@pytest.mark.parametrize("header", ["Load #1", "loadDemand1Value", "Gross wt (kg)", "Number of boxes"])
def test_a_load_is_told_by_its_words(header):
    assert read(stops({header: 2}), capacity=9).jobs.demands.sum() == 6


@pytest.mark.parametrize(
    ("header", "cell", "kind"),
    [
        ("Start time", "09:00", "a time window"),
        ("window_2_start", "14:00", "a time window"),
        ("Zeitfenster von", "09:00", "a time window"),
        ("Lieferzeit", "09:00-12:00", "a time window"),
        ("Delivery slot", "morning", "a time window"),
        ("Delivery time", "09:30", "a time window"),
        ("open", 8, "a time window"),
        ("Gewicht", 12, "a load"),
        ("Freight kg", "12,5", "a load"),
        ("max_ride_minutes", 30, "a limit"),
        ("Driver qualification", "cold", "skills"),
    ],
)
def test_a_constraint_that_is_not_read_stops_the_run_until_it_is_left_out(header, cell, kind):
    with pytest.raises(InputError, match=f"'{header}' looks like {kind}.*--ignore \"{header}\""):
        read(stops({header: cell}))
    assert len(read(stops({header: cell}), ignore=(header,)).jobs) == 3


@pytest.mark.parametrize(
    ("header", "cell"),
    [("Stop limit", 5), ("Lunch", 30), ("Shift", "08:00-16:00"), ("Nutzlast kg", 900)],
)
def test_so_does_one_of_the_vehicles_but_not_for_history(header, cell):
    with pytest.raises(InputError, match=f"the vehicles: column '{header}' looks like"):
        read(stops(), vehicles=vans({header: cell}))
    read(stops(), HISTORY, vans({header: cell}))


def test_harmless_headers_stop_nothing():
    harmless = {
        "Window cleaner": "yes",
        "slot_id": 7,
        "created_at": "2025-03-17 08:00",
        "Due date": "2025-03-17",
        "Ship to": "Smith",
        "Time": "09:13:27",
        "Sent from": "Lyon",
        "Delivered by": "Ann",
        "Unit price": 12.5,
        "Unit": 4,
        "Case number": 1234,
        "Amount due": 12.5,
        "Notes": "09:00-12:00 if possible",
        "window_2_end": "",
        "skills": "-",
    }
    for columns in (ORDERS, STOPS, HISTORY):
        assert len(read(stops(harmless), columns).jobs) == 3


def test_history_is_stopped_only_by_what_it_would_lose():
    read(stops({"start_time": "09:00", "end_time": "09:05", "Gewicht": 3}), HISTORY)
    with pytest.raises(InputError, match="'Gewicht' looks like a load"):
        read(stops(Gewicht=3), HISTORY, capacity=9)


def test_our_own_plans_are_read_again_without_a_question():
    orders, trucks = stops(weight=2, volume=1), vans({"capacity_weight": 9, "capacity_volume": 9})
    plan = fleet.plan(MODEL, orders, trucks, settings=QUICK)
    assert len(fleet.plan(MODEL, plan, trucks, settings=QUICK)) == len(plan)
    routes = drivelike.plan(MODEL, stops(route="1", load=2, capacity=9, departure="08:00"), QUICK).table
    assert (
        drivelike.plan(MODEL, routes, QUICK).table.iloc[:, routes.shape[1] :].filter(like="load").max().item()
        == 6
    )


def test_a_range_beside_its_two_ends_may_only_repeat_them():
    table = stops(
        window_start=["09:00", "09:00", ""], window_end=["10:00", "10:00", ""], window="09:00-10:00"
    )
    read(table[:2])
    with pytest.raises(InputError, match="'window' looks like"):
        read(table)


def test_a_load_beside_a_column_of_kilometres_is_a_load():
    assert read(stops(load=2, km=7), capacity=9).jobs.demands.sum() == 6


def test_units_agree_wherever_they_are_given():
    kilos = vans({"capacity_kg": 900})
    with pytest.raises(InputError, match="'kg' and 'lb'"):
        read(stops({"weight": 5, "Weight unit": "lbs"}), vehicles=kilos)
    with pytest.raises(InputError, match="demand in 't' and capacity in 'kg'"):
        read(stops(Masse_t=1), vehicles=kilos, columns={"demand": "Masse_t"})


@pytest.mark.parametrize(
    ("orders", "vehicles", "notice"),
    [
        ({"Priority class": [1, 2, 3]}, {}, "'Priority class' looks like a priority"),
        ({}, {"Home address": "1 Mill Lane"}, "--column start_lat=HEADER"),
        ({"weight": 1, "volume": 1}, {"capacity_weight": 9}, "no vehicle has a capacity for 'volume'"),
        (
            {"weight": 1},
            {"capacity_weight": 9, "max pallets": 2},
            "no load is held against the vehicles' 'max",
        ),
    ],
)
def test_a_wish_that_is_not_read_gets_a_notice_of_its_own(orders, vehicles, notice, caplog):
    with caplog.at_level(logging.WARNING):
        read(stops(orders), vehicles=vans(vehicles))
    assert notice in caplog.text


def test_a_stop_of_the_type_end_comes_last():
    table = stops(type=["", "End", ""], route="1")
    assert drivelike.plan(MODEL, table, QUICK).table.stop.iloc[-1] == "b"
    assert fleet.plan(MODEL, table, 1, settings=QUICK).stop.iloc[-1] == "b"


def test_a_required_vehicle_takes_its_stops():
    orders = stops(required_vehicle=["v2", "Ann", "V 2"])
    plan = fleet.plan(MODEL, orders, vans({"driver": ["Ann", "Bo"]}), settings=QUICK).query("sequence > 0")
    assert dict(zip(plan.stop, plan.vehicle, strict=True)) == {"a": "V2", "b": "V1", "c": "V2"}
    assert "stop" in fleet.plan(MODEL, stops(required_vehicle="V1"), vans()[:1], settings=QUICK)
    left = fleet.plan(MODEL, orders, vans(), settings=QUICK).query("vehicle.isna()")
    assert (
        left.stop.tolist() == ["b"] and left.note.str.contains(r"'Ann', which is none of.*\(V1, V2\)").all()
    )
    with pytest.raises(InputError, match="'Ann' is none of"):
        read(stops(required_vehicle="Ann"), vehicles=vans())
    routes = drivelike.plan(MODEL, orders.assign(vehicle="V2"), QUICK).table.set_index("stop")
    assert routes.flag.str.contains("not its route's vehicle").to_dict() == {
        "a": False,
        "b": True,
        "c": False,
    }


def test_a_number_of_vehicles_carries_what_the_models_did():
    assert "carries 45 of 40" in fleet.plan(MODEL, stops(demand=15), 1, settings=QUICK).note.iloc[-1]


@pytest.mark.parametrize(
    ("columns", "of_vans", "message"),
    [
        ({"Deliver from": ["1300", "0900", ""]}, {}, "looks like a time window"),
        ({"Order status": ["Open", "Cancelled", "Open"]}, {}, "says 'Cancelled' on some rows"),
        ({"Cancelled": ["no", "YES", "no"]}, {}, "says 'YES' on some rows"),
        ({"Van": ["V2", "", None]}, {}, 'required_vehicle="Van"'),
        ({}, {"Available": ["yes", "no"]}, "says 'no' on some rows"),
    ],
)
def test_what_the_dispatcher_has_decided_is_not_passed_over(columns, of_vans, message):
    with pytest.raises(InputError, match=message):
        read(stops(columns), vehicles=vans(of_vans))
    assert len(read(stops(columns), vehicles=vans(of_vans), ignore=(*columns, *of_vans)).jobs) == 3


def test_states_that_call_nothing_off_are_carried_through():
    columns = {"Status": ["Open", "New", ""], "Van": "V1", "Deliver to": "12 High St"}
    assert len(read(stops(columns), vehicles=vans({"Available": "yes"})).jobs) == 3


@pytest.mark.parametrize(
    ("windows", "is_clear"),
    [
        (["2:00-4:00", "9:00-11:00", "8:00-9:00"], False),
        (["02:00-04:00", "9:00-11:00", "8:00-9:00"], True),
        (["2:00-4:00", "9:00-11:00", "8:00-15:00"], True),
        (["2:00-4:00", "3:00-5:00", "4:00-7:00"], True),
    ],
)
def test_an_early_hour_is_taken_for_night_only_where_that_is_clear(windows, is_clear):
    assert (read(stops(window=windows)).jobs.windows[0, 0] == 2 * HOUR) == is_clear
    settings = Settings(method="shortest", jobs=1, tables=TableSettings(depot=(45, 5), departure="01:00"))
    flags = drivelike.plan(MODEL, stops(window=windows), settings).table["flag"]
    assert flags.str.contains("night or afternoon").any() != is_clear
