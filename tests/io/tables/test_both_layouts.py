"""What plans of routes and of fleets have in common: outputs, depots, measures, trips and totals."""

import json
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import drivelike
from drivelike import InputError, Settings, fleet

SETTINGS = Settings(method="shortest", jobs=1, fleet=fleet.FleetSettings(iterations=30))


def line(ids, **columns):
    """Stops along a parallel, 700 m apart. Those called D are the depot, at its west end."""
    is_depot = np.array(list(ids)) == "D"
    kinds, lng = np.where(is_depot, "depot", "stop"), np.where(is_depot, 5, 5 + np.arange(len(ids)) / 100)
    return pd.DataFrame(
        {"stop": list(ids), "type": kinds, "lat": 52.0, "lng": lng, "date": "2025-03-17"} | columns
    )


def two_towns(**columns):
    return pd.concat((line("Dab", depot="North", **columns), line("Dcd", depot="South", lat=51.5, **columns)))


def plan(orders, vehicles=1, model=None, **options):
    return fleet.plan(model or MODEL, orders, vehicles, settings=SETTINGS, **options)


def shares(result):
    return result.query("sequence > 0").groupby("vehicle").stop.agg(set).to_dict()


def legs(ids, **columns):
    return pd.DataFrame([{"from": a, "to": b} | columns for a in ids for b in ids if a < b])


MODEL = drivelike.fit(line("Dab", vehicle="1", sequence=range(3)), SETTINGS)


def test_a_fleets_plan_is_written_in_every_format_at_once(tmp_path):
    files = [tmp_path / f"plan.{suffix}" for suffix in ("csv", "xlsx", "html", "gpx", "geojson")]
    result = plan(line("Dabcd", demand=[0, 1, 1, 1, 1], remark="gate 7"), 2, capacity=2, out=files)
    csv, xlsx, html, gpx, geojson = files
    assert (
        pd.read_csv(csv).stop.tolist()
        == pd.read_excel(xlsx, engine="openpyxl").stop.tolist()
        == result.stop.tolist()
    )
    assert (html.read_text("utf-8").count("<section"), html.read_text("utf-8").count("gate 7")) == (2, 4)
    assert [len(route.findall("{*}rtept")) for route in ElementTree.parse(gpx).getroot()] == [4, 4]
    features = [feature["properties"] for feature in json.loads(geojson.read_text())["features"]]
    stops = [(own["vehicle"], own["stop_id"]) for own in features if "stop_id" in own]
    assert stops == list(zip(result.vehicle, result.stop, strict=True))
    assert [own["km"] for own in features if "km" in own] == result.query("sequence == 0").route_km.tolist()


def test_an_unassigned_order_is_on_the_sheets(tmp_path):
    plan(line("Dabc", demand=[0, 3, 3, 2], lat=[52, 52, 52, None]), 2, capacity=4, out=tmp_path / "plan.html")
    assert "no vehicle has room" in (tmp_path / "plan.html").read_text("utf-8").split("Without a route")[-1]


@pytest.mark.parametrize("layout", ["routes", "fleet"])
def test_a_plan_gives_waits_the_return_and_totals_by_its_matrix(layout):
    stops = line("Dab", pin=["", "first", ""], window_start=["", "", "08:30"]).drop(columns="date")
    matrix, van = legs("Dab", minutes=6, km=2), pd.DataFrame({"vehicle": ["V"], "departure": "08:00"})
    if layout == "fleet":
        result = plan(stops, van, distances=matrix)
    else:
        result = drivelike.plan(MODEL, stops.assign(vehicle="V"), SETTINGS, matrix=matrix, vehicles=van).table
    assert result.arrival.tolist() == ["08:00:00", "08:06:00", "08:12:00"]
    assert (result.wait_minutes.tolist(), result.km.tolist()) == ([0, 0, 18], [0, 2, 4])
    totals = result[["back", "route_hours", "route_km"]].drop_duplicates()
    assert totals.to_numpy().tolist() == [["08:36:00", 0.6, 6]]


def test_each_depot_sends_its_own_vehicles():
    vans = pd.DataFrame({"vehicle": ["N", "S"], "depot": ["north", "South"]})
    assert shares(plan(two_towns(), vans)) == {"N": {"a", "b"}, "S": {"c", "d"}}
    with pytest.raises(InputError, match="give the vehicles a column 'depot'"):
        plan(two_towns(), vans.drop(columns="depot"))


def test_history_knows_the_depots_and_vehicles_that_the_orders_leave_out():
    model = drivelike.fit(two_towns(sequence=range(3)).assign(vehicle=list("NNNSSS")), SETTINGS)
    orders = two_towns().query("type == 'stop'").drop(columns="depot")
    assert shares(plan(orders, None, model)) == {"N": {"a", "b"}, "S": {"c", "d"}}


def test_every_measure_of_load_is_held_to_its_capacity():
    orders = line("Dab", weight=[0, 900, 10], volume=[0, 1, 8])
    vans = pd.DataFrame({"vehicle": ["heavy", "roomy"], "max_weight": [1000, 50], "max_volume": [2, 9]})
    result = plan(orders, vans)
    assert shares(result) == {"heavy": {"a"}, "roomy": {"b"}}
    assert result.query("sequence > 0")[["load", "load_volume"]].to_numpy().tolist() == [[900, 1], [10, 8]]


def test_a_depot_row_in_mid_route_starts_a_second_trip():
    plans = drivelike.plan(MODEL, line("DabDc", vehicle="V", departure="08:00"), SETTINGS)
    first, second = plans.routes
    assert (set(first.stops), set(second.stops)) == ({"D", "a", "b"}, {"D", "c"})
    assert second.departure == pytest.approx(first.back)
    assert plans.table.sequence.tolist() == [0, 1, 2, 3, 4]
    assert [past.key for past in drivelike.fit(plans.table, SETTINGS).history] == [first.key, second.key]


def test_a_plans_route_hours_are_not_taken_for_its_route_ids():
    result = drivelike.plan(MODEL, line("Dab", vehicle="V"), SETTINGS).table
    assert drivelike.plan(MODEL, result, SETTINGS).routes[0].key.id == "V"


def test_a_fleets_plan_for_several_depots_reads_back_as_history(tmp_path):
    result = plan(two_towns(weight=[0, 5, 7]), capacity=20, out=tmp_path / "plan.csv")
    history = drivelike.fit(tmp_path / "plan.csv", SETTINGS).history
    driven = result.query("sequence > 0").groupby("depot").stop.agg(list).to_dict()
    assert {past.key.depot: past.stops for past in history} == driven
    assert [past.day.jobs.demands.sum() for past in history] == [12, 12]
