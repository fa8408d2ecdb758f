"""What a request may say, and what it may not."""

import datetime
import json
import logging
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import drivelike
from drivelike import fleet, vroom
from drivelike.cli.main import main
from drivelike.errors import InputError, RouteError, RoutingError, TooLargeError
from drivelike.travel.pace import Pace

HOME = [5.0, 45.0]
PLACES = {
    "vehicles": [{"id": 1, "start": HOME, "end": HOME, "capacity": [2]}],
    "jobs": [{"id": number, "location": [5 + number / 100, 45.01], "delivery": [1]} for number in (1, 2)],
}
MATRIX = {
    "vehicles": [{"id": 1, "start_index": 0, "end_index": 0}],
    "jobs": [{"id": number, "location_index": number} for number in (1, 2)],
    "matrices": {"car": {"durations": [[0, 10, 50], [50, 0, 20], [30, 50, 0]]}},
}


def changed(problem, where, **keys):
    problem = deepcopy(problem)
    (problem[where][-1] if where else problem).update(keys)
    return problem


def served(answer):
    return [step["id"] for route in answer["routes"] for step in route["steps"] if step["type"] == "job"]


@pytest.mark.parametrize(
    ("problem", "said"),
    [
        (changed(PLACES, "jobs", id=1), "job 1 comes twice"),
        (changed(PLACES, "jobs", service_per_type={"van": 5}), "`service_per_type` is not supported"),
        (changed(PLACES, "jobs", service=1.5), r"jobs\[1\].service"),
        (changed(PLACES, "jobs", delivery=[1, 1]), "job 2 has an amount of 2 numbers"),
        (changed(PLACES, "jobs", delivery=[2**62]), "add up to more"),
        (changed(PLACES, "jobs", amount=[1]), "'amount', not both"),
        (changed(PLACES, "jobs", location=[45, 500]), "job 2 needs a 'location' on Earth"),
        (changed(PLACES, "jobs", location_index=1), "has no 'matrices'"),
        (changed(PLACES, "jobs", time_windows=[[5, 4]]), "ends before it starts"),
        (changed(PLACES, "vehicles", breaks=[{"id": 1, "max_load": [0]}]), "`max_load`"),
        (
            changed(PLACES, "vehicles", breaks=[{"id": 1, "service": 9}], time_window=[0, 8]),
            "'breaks' do not fit",
        ),
        (changed(PLACES, "vehicles", costs={"per_task_hour": 5}), "per_task_hour"),
        (changed(PLACES, "vehicles", profile="bike"), "'profile' 'bike'"),
        (changed(PLACES, "vehicles", start=None, end=None), "needs a 'start' or an 'end'"),
        (changed(PLACES, "vehicles", steps=[{"type": "job", "id": 3}]), "'steps' name job 3"),
        (changed(PLACES, "", options={"c": True}), "options.c"),
        (changed(PLACES, "", options={"osrm": "elsewhere"}), "`osrm`"),
        (changed(PLACES, "", jobs=[]), "needs 'jobs' or 'shipments'"),
        (changed(MATRIX, "jobs", location_index=3), "'location_index' below 3"),
        (changed(MATRIX, "vehicles", max_distance=5), "need 'distances'"),
        (changed(MATRIX, "vehicles", profile="truck"), "lacks the profile 'truck'"),
        (changed(MATRIX, "", matrices={"car": {"durations": [[0, 1], [1]]}}), "matrices.car.durations"),
        (changed(MATRIX, "", options={"g": True}), "options.g"),
        ([], "Expected `object`"),
    ],
)
def test_bad_input_is_refused_by_name(ask, problem, said):
    with pytest.raises(InputError, match=said):
        ask(problem)


@pytest.mark.parametrize("text", [b"", b"{", b"\xff", b'{"vehicles": [{"id": 1, "description": "\xff"}]}'])
def test_what_is_no_json_is_bad_input(planner, text):
    with pytest.raises(InputError):
        vroom.answer(planner, text)


def test_limits_and_a_failed_server_have_errors_of_their_own(ask, planner):
    class OffTheMap:
        def legs(self, places, key):
            raise RouteError("none of its stops is on the map")

    with pytest.raises(TooLargeError, match="too many tasks: 2"):
        ask(PLACES, max_places=1)
    with pytest.raises(RoutingError, match="on the map"):
        ask(PLACES, planner.with_travel(OffTheMap()))


def test_what_older_clients_send_works(ask, caplog):
    caplog.set_level(logging.DEBUG, "drivelike")
    ends = {"pickup": {"id": 1, "location_index": 1}, "delivery": {"id": 1, "location_index": 2}}
    problem = {
        "vehicles": [{"id": 0, "profile": "driving-car", "start_index": 0, "capacity": [1]}],
        "jobs": [{"id": 1, "location_index": 1, "amount": [1]}],
        "shipments": [ends | {"amount": None, "skills": None, "priority": None}],
        "matrix": MATRIX["matrices"]["car"]["durations"],
        "options": {"g": False},
    }
    summary = ask(problem)["summary"]
    assert (summary["cost"], summary["delivery"], summary["unassigned"]) == (30, [1], 0)
    assert not caplog.records


def test_geometry_runs_straight_from_step_to_step(ask):
    vehicle = {"id": 1, "start": [-120.2, 38.5], "end": [-126.453, 43.252]}
    problem = {
        "vehicles": [vehicle],
        "jobs": [{"id": 1, "location": [-120.95, 40.7]}],
        "options": {"g": True},
    }
    (route,) = ask(problem)["routes"]
    assert route["geometry"] == "_p~iF~ps|U_ulLnnqC_mqNvxq`@"
    assert route["distance"] == pytest.approx(789_000, rel=0.01)


def test_nothing_learned_changes_a_requests_own_times(ask, model):
    pace = Pace(service_seconds=300, parking_seconds=60, time_factor=2.0)
    settings = drivelike.Settings(fleet=fleet.FleetSettings(overload_percent=100, iterations=10))
    planner = drivelike.Planner(replace(model, pace=pace, travel="a matrix"), settings)
    answer = ask(changed(MATRIX, "vehicles", time_window=[0, 60]), planner)
    assert [step["arrival"] for step in answer["routes"][0]["steps"]] == [0, 10, 30, 60]
    assert ask(changed(PLACES, "vehicles", capacity=[1]), planner)["summary"]["unassigned"] == 1


@pytest.mark.parametrize(
    "asks", [{"delivery": [2]}, {"skills": [1]}, {"time_windows": [[0, 1]]}, {"pickup": [3]}], ids=str
)
def test_a_lone_vehicle_leaves_what_does_not_fit(ask, asks):
    problem = changed(PLACES, "jobs", **asks)
    problem["jobs"][0]["priority"] = 1
    answer = ask(problem)
    assert served(answer) == [1]
    assert [(own["id"], own["location"]) for own in answer["unassigned"]] == [(2, [5.02, 45.01])]


def test_a_stop_that_the_roads_do_not_reach_is_unassigned(ask, planner):
    class Island:
        def legs(self, places, key):
            is_off = places.coordinates[:, 1] == 5.02
            return drivelike.TravelMatrix(places.ids, np.where(is_off | is_off[:, None], np.nan, 9.5)).legs(
                places, key
            )

    answer = ask(PLACES, planner.with_travel(Island()))
    assert (served(answer), answer["summary"]["duration"], answer["summary"]["unassigned"]) == ([1], 20, 1)


@pytest.mark.parametrize(
    ("longitude", "start", "timezone", "date"),
    [
        (5.0, "2025-03-18 07:00+01:00", None, 18),
        (151.2, "2025-03-18 06:00+11:00", None, 18),
        (-118.3, "2025-03-18 21:00-07:00", None, 18),
        (-3.7, "2025-03-18 00:30+01:00", "Europe/Madrid", 18),
    ],
)
def test_stamps_give_the_depots_own_date(model, longitude, start, timezone, date):
    stamp = int(datetime.datetime.fromisoformat(start).timestamp())
    vehicle = {"id": 1, "start": [longitude, 40], "time_window": [stamp, stamp + 36_000]}
    job = {"id": 1, "location": [longitude, 40.01], "time_windows": [[stamp - 200_000, stamp + 9000]]}
    planner = drivelike.Planner(model, drivelike.Settings(tables=drivelike.TableSettings(timezone=timezone)))
    posed, plan = vroom.solve(planner, json.dumps({"vehicles": [vehicle], "jobs": [job]}).encode())
    assert posed.day.date == datetime.date(2025, 3, date) and not plan.unassigned


def test_a_file_is_planned_into_every_format(model, ask, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    drivelike.save(model, "model")
    problem = changed(PLACES, "jobs", description="=Bakery", delivery=[3])
    problem["vehicles"][0]["breaks"] = [{"id": 1, "service": 60}]
    Path("problem.json").write_text(json.dumps(problem))
    files = [f"plan.{end}" for end in ("json", "csv", "xlsx", "html", "gpx", "geojson")]
    command = ["fleet", "plan", "problem.json", "--model", "model"]
    assert main([*command, *(word for file in files for word in ("--out", file))]) == 3
    assert json.loads(Path("plan.json").read_text()) == ask(problem)
    assert pd.read_csv("plan.csv")["task"].dropna().tolist() == ["job 1", "job 2"]
    assert all("job 1" in Path(file).read_text() for file in files[3:])

    table = fleet.plan(model, "problem.json")
    assert table["stop"].tolist() == ["depot", "job 1", "=Bakery"]
    assert table["vehicle"].isna().tolist() == [False, False, True]
    with pytest.raises(InputError, match="its own vehicles"):
        fleet.plan(model, "problem.json", vehicles=2)
    with pytest.raises(InputError, match="also an input"):
        fleet.plan(model, "problem.json", out="problem.json")


def test_a_files_table_keeps_its_rules_for_a_replan(model, tmp_path):
    windows = [[9 * 3600, 10 * 3600], [15 * 3600, 16 * 3600]]
    problem = changed(changed(PLACES, "jobs", time_windows=windows, skills=[7]), "vehicles", skills=[7])
    (tmp_path / "problem.json").write_text(json.dumps(problem))
    fleet.plan(model, tmp_path / "problem.json", out=tmp_path / "plan.csv")
    table = drivelike.replan(model, tmp_path / "plan.csv", cancel=["job 1"]).table.set_index("stop")
    assert table.loc["job 2", ["arrival", "vehicle"]].tolist() == ["09:00:00", "#1"]
