import json
import os
import subprocess
import sys

import openrouteservice
import pandas as pd
import pytest
from openrouteservice.exceptions import ApiError
from openrouteservice.optimization import Job, Vehicle

import drivelike
from tests.service.conftest import BRIEF
from tests.service.problems import by_matrix, job_ids, legs_by_places, one_route
from tests.service.running import running


def test_openrouteservices_client_gets_the_drivers_legs_from_places_alone(service, firm):
    assert legs_by_places(service.url, firm.driven(firm.days).rename(columns={"lon": "lng"})) >= 0.9


def test_it_gets_the_legs_of_tidy_rounds(shared, tmp_path):
    make = [
        sys.executable,
        shared / "tools" / "make_rounds.py",
        tmp_path,
        "--tidy",
        "--test-days=1",
    ]
    subprocess.run(make, check=True, env=os.environ | {"PYTHONSAFEPATH": ""})
    drivelike.save(drivelike.fit(tmp_path / "history.csv", BRIEF), tmp_path / "model")
    with running(tmp_path / "model") as service:
        assert legs_by_places(service.url, pd.read_csv(tmp_path / "driven.csv")) >= 0.9


def test_vrooms_second_example_gets_its_answer(service, shared):
    problem, answer = (shared / "data" / "vroom" / f"example_2{end}.json" for end in ("", "_sol"))
    ours = service.client.post("/", json=json.loads(problem.read_text()))
    assert (ours.status_code, ours.json()) == (200, json.loads(answer.read_text()))


@pytest.mark.parametrize("path", ["/", "/vroom/v0", "/optimization"])
def test_each_path_answers_a_problem(service, path):
    answer = service.client.post(path, json=by_matrix(jobs=3))
    assert (answer.status_code, answer.headers["content-type"]) == (200, "application/json")
    assert answer.headers["drivelike-model"] == service.version
    assert job_ids(answer.json()["routes"][0]) == [1, 2, 3]


@pytest.mark.parametrize("body", [b"", b"{", b"[]", b"\xff\xfe", b'{"vehicles": 1}', b"[" * 100_000])
@pytest.mark.parametrize("path", ["/", "/plan", "/replan", "/routes"])
def test_a_bad_body_costs_one_answer_and_no_worker(service, path, body):
    workers = service.workers
    answer = service.client.post(path, content=body, headers={"Content-Type": "application/json"})
    assert (answer.status_code, answer.json()["code"]) == (400, 2)
    assert service.workers == workers


def test_the_client_is_told_of_two_jobs_with_one_id(service):
    client = openrouteservice.Client(base_url=service.url)
    with pytest.raises(ApiError) as refusal:
        client.optimization([Job(7, [5.0, 45.01]), Job(7, [5.01, 45.0])], [Vehicle(1, start=[5.0, 45.0])])
    assert (refusal.value.status, refusal.value.message["code"]) == (400, 2)
    assert "7" in refusal.value.message["error"]


def test_a_body_may_come_in_chunks(service, firm):
    problem = one_route(firm.driven(firm.days).query("vehicle == 'Van 1'"))
    body = json.dumps(problem).encode()
    chunks = (body[start : start + 50] for start in range(0, len(body), 50))
    answer = service.client.post("/", content=chunks, headers={"Content-Type": "application/json"})
    assert answer.json() == service.client.post("/", json=problem).json()
