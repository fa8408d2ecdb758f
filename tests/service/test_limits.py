import json
import socket
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack

import pytest

from drivelike import Planner
from drivelike.service import tasks
from drivelike.settings import FleetSettings, ServeSettings, Settings
from tests.service.conftest import TOKEN
from tests.service.problems import by_matrix, rows
from tests.service.running import has_ended, paused, until

BODY = json.dumps(by_matrix()).encode()


def begun(service, sent, length=None):
    """A connection on which a request has got this far."""
    connection = socket.create_connection(("127.0.0.1", service.port), timeout=60)
    head = f"POST / HTTP/1.1\r\nHost: localhost\r\nAuthorization: {TOKEN}\r\nContent-Type: application/json"
    connection.sendall(f"{head}\r\nContent-Length: {length or len(BODY)}\r\n\r\n".encode() + sent)
    return connection


def status(connection):
    return int(connection.recv(4096).split()[1])


def outcome(answer):
    return answer.status_code, answer.json()["code"]


@pytest.fixture(autouse=True)
def _left_ready(strict):
    yield
    until(lambda: strict.client.get("/health").is_success)


def test_too_many_places_or_vehicles_get_code_4(strict):
    assert outcome(strict.client.post("/", json=by_matrix(jobs=19, vehicles=3))) == (200, 0)
    for path, body in (
        ("/", by_matrix(jobs=21)),
        ("/", by_matrix(vehicles=4)),
        ("/plan", {"orders": [{}] * 21}),
        ("/plan", {"orders": [{}], "vehicles": [{"vehicle": name} for name in "ABCD"]}),
        ("/plan", {"stops": [{"vehicle": name} for name in "ABCD"]}),
        ("/replan", {"plan": [{"sequence": 1}] * 15, "add": [{}] * 6}),
    ):
        assert outcome(strict.client.post(path, json=body)) == (413, 4)


def test_a_large_body_is_refused_before_it_has_come(strict):
    with begun(strict, b"", length=10**9) as connection:
        assert status(connection) == 413
    for body in (b" " * 5_000_000, iter([b" " * 60_000] * 2)):
        answer = strict.client.post("/", content=body, headers={"Content-Type": "application/json"})
        assert outcome(answer) == (413, 4)
        assert "serve.max_megabytes" in answer.json()["error"]


def test_clients_that_trickle_hold_up_nobody(strict):
    with ExitStack() as stack:
        slow = [stack.enter_context(begun(strict, BODY[:10])) for _ in range(10)]
        assert outcome(strict.client.post("/", json=by_matrix())) == (200, 0)
        assert {status(connection) for connection in slow} == {408}


def test_many_large_bodies_at_once_do_not_fill_the_memory(strict):
    with ExitStack() as stack:
        large = [stack.enter_context(begun(strict, b" " * 99_000, length=99_001)) for _ in range(20)]
        assert 503 in {status(connection) for connection in large}
    assert outcome(strict.client.post("/", json=by_matrix())) == (200, 0)


def test_past_the_queue_it_refuses_while_the_rest_still_wait(strict):
    with ThreadPoolExecutor(3) as clients:
        with paused(strict.workers):
            answers = as_completed(
                clients.submit(strict.client.post, "/", json=by_matrix()) for _ in range(3)
            )
            refused = next(answers).result()
            assert strict.client.get("/health").is_success
        assert (outcome(refused), refused.headers["retry-after"]) == ((503, 1), "1")
        assert "serve.queue" in refused.json()["error"]
        assert [outcome(answer.result()) for answer in answers] == [(200, 0)] * 2


def test_a_client_that_hangs_up_gives_up_its_place_in_the_queue(strict):
    def until_requests(count):
        until(lambda: strict.client.get("/health").json()["requests"] == count)

    with ExitStack() as stack:
        with paused(workers := strict.workers):
            with begun(strict, BODY):
                until_requests(1)
                with begun(strict, BODY):
                    until_requests(2)
                until_requests(1)
            patient = stack.enter_context(begun(strict, BODY))
            until_requests(2)
        assert status(patient) == 200
    assert strict.workers == workers


def test_a_request_past_its_time_has_its_worker_replaced(strict):
    with paused(workers := strict.workers):
        answer = strict.client.post("/", json=by_matrix())
        until(lambda: has_ended(workers[0]))
    assert outcome(answer) == (500, 1)
    assert "serve.time_limit" in answer.json()["error"]
    until(lambda: strict.client.get("/health").is_success)
    assert outcome(strict.client.post("/", json=by_matrix())) == (200, 0)


def test_a_routing_server_that_is_down_gets_code_3(strict):
    problem = {"vehicles": [{"id": 1, "start": [5.0, 45.0]}], "jobs": [{"id": 1, "location": [5.01, 45.0]}]}
    assert outcome(strict.client.post("/", json=problem)) == (500, 3)


def test_the_search_is_told_the_time_limit_so_that_it_ends_with_a_plan(firm, firm_model, caplog):
    caplog.set_level("INFO", "drivelike")
    settings = Settings(
        jobs=1, fleet=FleetSettings(iterations=10**9, beta=0), serve=ServeSettings(time_limit=0.4)
    )
    orders = rows(firm.stops())
    body = json.dumps({"orders": orders, "capacity": 99}).encode()
    planned = tasks.plan(Planner(firm_model, settings), body)
    assert {row["stop"] for row in planned.plan if row["vehicle"]} == {order["stop_id"] for order in orders}
    assert any("ended at the time limit" in message for message in caplog.messages)
