import re

import msgspec
import pandas as pd
import pytest

import drivelike
from drivelike.io.files import exclusive
from drivelike.service import schema, tasks
from tests.service.problems import rows


def posted(service, path, **request):
    answer = service.client.post(path, json=request)
    assert answer.status_code == 200, answer.text
    return answer.json()


def by_vehicle(plan):
    table = pd.DataFrame(plan).rename(columns={"stop_id": "stop"}).query("sequence > 0")
    return table.groupby("vehicle")["stop"].agg(list).to_dict()


@pytest.fixture(scope="module")
def today(firm):
    return firm.driven(firm.days)


def test_orders_get_the_plan_of_fleet_plan(service, firm):
    orders, vehicles = firm.stops(), firm.vehicles()
    answer = posted(service, "/plan", orders=rows(orders), vehicles=rows(vehicles))
    table = drivelike.fleet.plan(service.model, orders, vehicles)
    assert by_vehicle(answer["plan"]) == by_vehicle(table)
    assert [row["arrival"] for row in answer["plan"]] == table["arrival"].tolist()
    assert "Travel times are estimated from coordinates, not measured on roads." in answer["notices"]


def test_stops_keep_their_vehicles_and_get_their_drivers_order(service, today):
    stops = today.drop(columns="sequence").sample(frac=1, random_state=0)
    assert by_vehicle(posted(service, "/plan", stops=rows(stops))["plan"]) == by_vehicle(today)


def test_an_order_that_does_not_fit_is_listed(service, firm):
    orders = rows(firm.stops())
    orders[3] |= {"skills": "crane", "stop_id": 2**60 + 1}
    answer = posted(service, "/plan", orders=orders, vehicles=rows(firm.vehicles()), capacity=99)
    (left,) = (own for own in answer["unassigned"] if "crane" in own["reason"])
    assert (left["stop"], left["date"]) == (str(2**60 + 1), orders[3]["date"])


@pytest.mark.parametrize("kind", ["orders", "stops"])
def test_a_plan_goes_back_and_forth_through_the_days_changes(service, firm, today, kind):
    given = rows(firm.stops() if kind == "orders" else today.drop(columns="sequence"))
    late, vehicles = rows(firm.stops())[-1], rows(firm.vehicles().assign(capacity=99))
    plan = posted(service, "/plan", **{kind: given[:-1]}, vehicles=vehicles)["plan"]
    routes = by_vehicle(plan)

    def replanned(**changes):
        answer = posted(service, "/replan", plan=plan, vehicles=vehicles, **changes)
        plan[:] = answer["plan"]
        return {(own["stop"], own["kind"], own["target"]) for own in answer["changes"]}

    gone, moved = routes["Van 1"][3], routes["Van 2"][3]
    assert replanned(add=[late], cancel=[gone]) == {
        (late["stop_id"], "added", "Van 3"),
        (gone, "cancelled", None),
    }
    assert by_vehicle(plan)["Van 2"] == routes["Van 2"]
    assert replanned(move=[{"stop": moved, "vehicle": "Van 3", "after": ""}]) == {(moved, "moved", "Van 3")}
    assert by_vehicle(plan)["Van 3"][0] == moved
    homeless = set(by_vehicle(plan)["Van 2"])
    assert {stop for stop, *_ in replanned(without=["Van 2"])} == homeless

    last = by_vehicle(plan)["Van 1"][-1]
    replanned(done=[{"vehicle": "Van 1", "stop_id": last, "arrival": "07:20"}], now="07:30")
    assert by_vehicle(plan)["Van 1"][0] == last


def test_every_key_is_a_column_that_is_read(service):
    shared = {"date": "2025-03-17", "depot": "Yard"}
    loads = {"weight": 1, "volume": 1, "pallets": 1, "parcels": 1, "demand": 1}
    rules = {"window": "08:00-18:00", "service_seconds": 90, "skills": "cold", "priority": 1, "zone": "A"}
    orders = [
        {"stop_id": "Yard", "type": "depot", "lat": 45, "lng": 5},
        {"stop_id": 1, "lat": 45.01, "lng": 5, "pin": "first", "required_vehicle": 7, **loads, **rules},
        {"stop_id": 2, "lat": 45.02, "lng": 5, "type": "pickup", "shipment": "S", **loads},
        {"stop_id": 3, "lat": 45.03, "lng": 5, "type": "dropoff", "shipment": "S", "address": "1 High St"},
    ]
    vehicle = {"vehicle": 7, "driver": "A", "shift_start": "08:00", "shift_end": "18:00", "skills": "cold"}
    vehicle |= {name: 50 for name in schema.Shift.__struct_fields__ if name.startswith(("capacity", "max"))}
    vehicle |= {"start_lat": 45, "start_lng": 5.01, "open_end": True, "trips": 2, "reload_minutes": 5}
    vehicle |= {"break_minutes": 30, "break_window": "12:00-13:00", "max_hours": 9}
    answer = posted(service, "/plan", orders=[own | shared for own in orders], vehicles=[vehicle | shared])
    assert by_vehicle(answer["plan"]) == {"7": ["1", "2", "3"]}
    assert not [notice for notice in answer["notices"] if "not used" in notice and "address" not in notice]


@pytest.mark.parametrize(
    ("path", "request_", "complaint"),
    [
        ("/plan", {}, "either 'orders'"),
        ("/plan", {"orders": [{}], "stops": [{}]}, "either 'orders'"),
        ("/plan", {"orders": []}, r"length >= 1 - at `\$.orders`"),
        ("/plan", {"orders": [{"lat": "north"}]}, r"at `\$.orders\[0\].lat`"),
        ("/plan", {"orders": [{"deadline": "12:00"}]}, "unknown field `deadline`"),
        ("/plan", {"orders": "orders.csv"}, "got `str`"),
        ("/plan", {"orders": [{}], "vehicles": "vehicles.csv"}, "got `str`"),
        ("/plan", {"orders": [{}], "osrm": "a server"}, "unknown field `osrm`"),
        ("/replan", {"plan": "plan.csv"}, "got `str`"),
        ("/replan", {"plan": [{"a": 1}], "done": "done.csv"}, "got `str`"),
        ("/replan", {"plan": [{"a": 1}], "out": "plan.csv"}, "unknown field `out`"),
        ("/replan", {"plan": [{str(key): 1 for key in range(201)}]}, "201 keys"),
        ("/routes", {"visits": "history.csv"}, "got `str`"),
        ("/routes", {"visits": [{"stop_id": 1}]}, "no column"),
    ],
)
def test_a_bad_request_is_told_why_and_names_no_path_or_server(service, path, request_, complaint):
    answer = service.client.post(path, json=request_)
    assert (answer.status_code, answer.json()["code"]) == (400, 2)
    assert re.search(complaint, answer.json()["error"])


def test_routes_are_not_added_while_another_run_writes(service, today):
    with exclusive(service.model):
        answer = service.client.post("/routes", json={"visits": rows(today)})
    assert answer.status_code == 409
    assert "another run is writing" in answer.json()["error"]


def test_keys_are_our_names_whatever_headers_the_model_remembers(firm, today, tmp_path):
    headers = {"stop": "zone", "lat": "Breedte", "lon": "Lengte"}
    columns = {"stop_id": "zone", "lat": "Breedte", "lng": "Lengte"}
    tables = drivelike.TableSettings(columns=columns, decimal=",", ignore=("skills",))
    settings = drivelike.Settings(method="markov", jobs=1, tables=tables)
    drivelike.save(drivelike.fit(firm.history().rename(columns=headers), settings), tmp_path)
    planner = drivelike.Planner(tmp_path, drivelike.Settings(jobs=1))

    orders = rows(firm.stops().assign(zone="A", demand=1.125))
    orders[1]["skills"] = "crane"
    planned = tasks.plan(planner, msgspec.json.encode({"orders": orders, "capacity": 20}))
    assert [own.stop for own in planned.unassigned] == [orders[1]["stop_id"]]
    assert {row["demand"] for row in planned.plan if row["sequence"]} == {1.125}

    tasks.add_routes(planner, msgspec.json.encode({"visits": rows(today.assign(zone="A"))}), tmp_path)
    model = drivelike.load(tmp_path)
    assert set(model.history[-1].day.jobs.ids) <= set(today["stop"])
    assert model.settings.tables.columns == columns


def test_openapi_describes_every_call_with_schemas_that_it_holds(service):
    answer = service.client.get("/openapi.json")
    paths, schemas = answer.json()["paths"], answer.json()["components"]["schemas"]
    assert {"/", "/vroom/v0", "/plan", "/replan", "/routes", "/health"} <= paths.keys()
    assert set(re.findall(r'"#/components/schemas/([^"]+)"', answer.text)) == schemas.keys()
    request = paths["/replan"]["post"]["requestBody"]["content"]["application/json"]["schema"]
    assert schemas[request["$ref"].rpartition("/")[2]]["required"] == ["plan"]
