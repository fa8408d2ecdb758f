"""What is one route, one visit and one place."""

import logging

import numpy as np
import pandas as pd
import pytest

import drivelike
from drivelike import InputError, Settings, TableSettings, fleet
from drivelike.io.tables.columns import HISTORY, ORDERS, STOPS
from drivelike.io.tables.days import Reading, read_days
from drivelike.io.tables.vehicles import read_roster
from drivelike.synthetic.fleet import Firm

QUICK = Settings(method="shortest", jobs=1, fleet=fleet.FleetSettings(iterations=30))
MODEL = fleet.build(Firm(vans=2, stops_per_van=4, days=3).history(), settings=QUICK)


def table(lon, **columns):
    return pd.DataFrame({"route": "1", "lat": 45.0, "lon": lon} | columns)


def read(stops, layout=STOPS, vehicles=None, capacity=None, has_matrix=False, **tables):
    settings = Settings(tables=TableSettings(**{"depot": (45, 5)} | tables))
    roster = read_roster(vehicles, capacity, settings.tables)
    return read_days(stops, layout, Reading(settings, roster=roster, has_matrix=has_matrix))


def jobs(*arguments, **options):
    return read(*arguments, **options).days[0].jobs


PARCELS = table(
    [5.01, 5.01, 5.01, 5.01, 5.02],
    order_id=["P3", "P1", "P2", "P4", "P5"],
    address=["1 Mill St", "1 MILL ST.", "1 Mill St", "3 Mill St", "1 Mill St"],
    demand=2,
    service_minutes=[10, 10, 12, 10, 10],
)


@pytest.mark.parametrize("columns", [STOPS, ORDERS, HISTORY])
def test_parcels_for_one_door_are_one_visit_with_its_time_once(columns, caplog):
    with caplog.at_level(logging.INFO):
        found = jobs(PARCELS, columns, 2, 20)
    assert found.ids.tolist() == ["P1", "P4", "P5"]
    assert (found.service.tolist(), found.demands[0, 0]) == ([720, 600, 600], 6)
    assert "3 rows into 1, such as rows 0, 1, 2 at 'P1', of 12 minutes" in caplog.text


def test_every_parcel_is_in_the_plan_and_one_van_takes_a_doors():
    plan = fleet.plan(MODEL, PARCELS, 3, capacity=6, settings=QUICK).query("sequence > 0").set_index("stop")
    assert sorted(plan.index) == sorted(PARCELS.order_id)
    assert len(plan.loc[["P1", "P2", "P3"], ["vehicle", "sequence"]].drop_duplicates()) == 1


def test_a_doors_orders_are_apart_where_they_would_not_fit_together():
    assert jobs(PARCELS, ORDERS, 3, 4).demands.ravel().tolist() == [4, 2, 2, 2]
    pairs = table(np.repeat([5.01, 5.02, 5.03], 2), order_id=list("abcdef"), demand=3)
    assert (len(jobs(pairs, ORDERS, 2, 9)), len(jobs(pairs, ORDERS, 2, 12))) == (6, 3)


def test_stops_that_only_share_a_place_share_a_van_and_keep_their_times():
    alike = table([5.01, 5.01], stop=["a", "b"], service_minutes=5)
    assert (len(jobs(alike)), len(jobs(alike, ORDERS, 2, has_matrix=True))) == (2, 2)
    assert jobs(alike, ORDERS, 2).service.tolist() == [600]
    assert jobs(alike.rename(columns={"stop": "customer"}).assign(address="Mall")).service.tolist() == [600]


def test_a_door_that_requires_two_vehicles_gets_both():
    orders = table([5.01] * 3, order_id=list("abc"), required_vehicle=["1", "2", ""])
    assert jobs(orders, ORDERS, 2).vehicles.tolist() == ["1", "2"]


@pytest.mark.parametrize(
    ("lon", "address", "count"),
    [(5.0102, ["North St 1", "North St 9"], 2), (5.012, "", 2), (5.0102, "", 1), (5.012, "North St 1", 1)],
)
def test_a_customers_two_addresses_are_two_stops(lon, address, count):
    assert len(jobs(table([5.01, lon], customer="Spar", address=address))) == count


@pytest.mark.parametrize("placeholder", ["-", "n/a", "TBD", "?"])
def test_a_placeholder_is_no_id(placeholder):
    stops = table([5.01, 5.0101, None, None], stop=placeholder)
    assert len(jobs(stops)) == 4
    assert set(fleet.plan(MODEL, stops[:2], 1, settings=QUICK).stop[1:]) == {placeholder}


def test_case_and_spacing_make_no_other_stop_zone_or_route():
    stops = table([5.01, 5.01, 5.02], stop=["Shop 1", "SHOP1", "b"], zone=["z 1", "Z1", "Z1"])
    (day,) = read(stops.assign(route=["R1", "r 1", "R1"], driver=["Ann", "ann", "Ann"])).days
    assert (len(day.jobs), set(day.jobs.zones), day.vehicles[0].driver) == (2, {"Z1"}, "Ann")
    assert jobs(table([5.01, 5.02], stop=["aB", "Ab"])).ids.tolist() == ["Ab", "aB"]


def test_trips_are_routes_of_their_own():
    stops = table([5.01, 5.02, 5.03], stop=list("abc"), trip=[1, 1, 2])
    assert [day.key.id for day in read(stops).days] == ["1 (trip 1)", "1 (trip 2)"]
    assert len(read(stops.drop(columns="route").assign(vehicle=list("ABA"))).days) == 3


@pytest.mark.parametrize(
    "total",
    [
        {"route": "Total", "stop": 2},
        {"stop": "Grand total:", "demand": 99},
        {"route": "1 Total", "demand": 5},
        {"stop": "Totaal maandag", "demand": 5},
        {"stop": "Yhteensä", "demand": 5},
        {"demand": 5},
        {"date": "Total", "lat": 90.0, "lon": 10.03, "demand": 5},
    ],
)
@pytest.mark.parametrize("columns", [STOPS, ORDERS])
def test_a_row_of_totals_is_left_out(total, columns, caplog):
    stops = table([5.01, 5.02], stop=["a", "b"], demand=[2, 3], date="2025-03-17")
    listing = read(pd.concat([stops, pd.DataFrame([total])]), columns, 1, 9)
    assert (len(listing.table), len(listing.days)) == (2, 1)
    assert "rows of totals are left out: 2" in caplog.text


def test_so_is_one_in_which_even_the_coordinates_are_added_up():
    stops = table([5.01, 5.02], stop=["a", "b"], demand=[2, 3])
    total = stops[["lat", "lon", "demand"]].sum().to_frame().T.assign(stop="Total")
    assert len(jobs(pd.concat([stops, total]))) == 2


@pytest.mark.parametrize("name", ["c", "Total Valence"])
def test_a_stop_without_a_place_is_no_row_of_totals(name):
    assert len(jobs(table([5.01, 5.02, None], stop=["a", "b", name], demand=[2, 3, 4 + (name == "c")]))) == 3


@pytest.mark.parametrize(("name", "count"), [("Summe", 2), ("", 2), ("Fleet total", 2), ("Truck", 3)])
def test_a_row_of_totals_is_no_vehicle(name, count, caplog):
    vehicles = pd.DataFrame({"vehicle": ["V1", "V2", name], "capacity": [3, 3, 6]})
    assert len(read_roster(vehicles, None, TableSettings()).on(None)) == count
    assert "of totals" in caplog.text


def test_one_drivers_list_is_one_route_and_needs_no_ids():
    stops = pd.DataFrame({"lat": 45.0, "dst_lng": [5.02, 5.1, 5.01], "is_depot": ["", "TRUE", "0"]})
    plans = drivelike.plan(MODEL, stops, QUICK)
    assert plans.table.sequence.tolist() == [0, 1, 2]
    assert plans.table.dst_lng[0] == 5.1
    assert len(drivelike.fit(plans.table, QUICK).history) == 1


def test_a_list_with_a_column_that_may_name_its_routes_is_not_one_route():
    stops = table([5.01, 5.02], stop=["a", "b"]).drop(columns="route")
    with pytest.raises(InputError, match="no column for route_id"):
        read(stops.assign(**{"Van used": ["A", "B"]}))


@pytest.mark.parametrize(
    ("header", "named"), [("location", {}), ("GPS", {}), ("Waypoint", {}), ("Wo", {"lat": "Wo", "lng": "Wo"})]
)
def test_one_cell_may_hold_both_coordinates(header, named):
    stops = pd.DataFrame({"name": ["a", "b"], header: ["45.010, 5.012", "45.02, 5.03"]})
    assert jobs(stops, ORDERS, 1, columns=named).coordinates.tolist() == [[45.01, 5.012], [45.02, 5.03]]
