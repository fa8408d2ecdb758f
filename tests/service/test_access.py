import socket

import httpx
import openrouteservice
import pytest
from openrouteservice.optimization import Job, Vehicle

from drivelike.cli.main import main
from drivelike.service.failures import as_failure
from drivelike.service.in_worker import attempt
from tests.service.conftest import TOKEN
from tests.service.problems import by_matrix


def post(service, headers=(), **options):
    """Without the token that the service's own client sends."""
    return httpx.post(service.url, json=by_matrix(), headers=headers, trust_env=False, timeout=60, **options)


def refusal(capsys, model, *options):
    assert main(["serve", "--model", str(model), *options]) == 1
    return capsys.readouterr().err


@pytest.mark.parametrize("token", ["", "  "])
def test_any_address_but_loopback_needs_a_token(firm_model, capsys, monkeypatch, token):
    monkeypatch.setenv("DRIVELIKE_TOKEN", token)
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: pytest.fail("it listened"))
    assert "needs a token" in refusal(capsys, firm_model, "--host", "0.0.0.0", "--port", "0")


def test_it_says_why_it_cannot_start(service, tmp_path, capsys):
    assert f"port {service.port} is in use" in refusal(capsys, service.model, "--port", str(service.port))
    assert "there is no port 70000" in refusal(capsys, service.model, "--port", "70000")
    assert "holds no model" in refusal(capsys, tmp_path, "--port", "0")


@pytest.mark.parametrize(
    "way",
    [
        {"headers": {"Authorization": f"Bearer {TOKEN}"}},
        {"headers": {"Authorization": TOKEN}},
        {"params": {"api_key": TOKEN}},
        {"auth": ("anyone", TOKEN)},
        {"headers": {"Authorization": TOKEN, "Host": "planner.example"}},
    ],
)
def test_the_token_opens_it(strict, way):
    assert post(strict, **way).status_code == 200


@pytest.mark.parametrize(
    "way",
    [
        {},
        {"headers": {"Authorization": f"Bearer {TOKEN}x"}},
        {"headers": {"Authorization": TOKEN[:-1]}},
        {"headers": {"Authorization": b"Basic \xe9"}},
        {"params": {"api_key": "é"}},
        {"auth": ("anyone", "")},
    ],
)
def test_nothing_else_does(strict, way):
    answer = post(strict, **way)
    assert (answer.status_code, answer.json()["code"]) == (401, 2)
    assert answer.headers["www-authenticate"].startswith("Basic")


def test_only_the_health_check_needs_none(strict):
    with httpx.Client(base_url=strict.url, trust_env=False) as client:
        statuses = [client.get(path).status_code for path in ("/health", "/", "/openapi.json", "/health/x")]
    assert statuses == [200, 401, 401, 401]


def test_openrouteservices_key_is_the_token(strict):
    client = openrouteservice.Client(key=TOKEN, base_url=strict.url)
    answer = client.optimization(
        [Job(1, location_index=1)], [Vehicle(1, start_index=0)], matrix=[[0, 5], [5, 0]]
    )
    assert answer["summary"]["duration"] == 5


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://other.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"},
        {"Host": "other.example", "Origin": "http://other.example", "Sec-Fetch-Site": "same-origin"},
        {"Host": "localhost.other.example"},
        {"Host": "[::1"},
    ],
)
def test_another_sites_page_is_turned_away(service, headers):
    answer = post(service, headers)
    assert (answer.status_code, answer.json()["code"]) == (403, 2)


def test_even_if_the_browser_remembers_the_token(strict):
    assert post(strict, {"Origin": "https://other.example"}, auth=("anyone", TOKEN)).status_code == 403


@pytest.mark.parametrize("kind", ["text/plain", "Text/Plain; x=application/json", "multipart/form-data", ""])
def test_what_a_form_could_post_is_refused(service, kind):
    answer = post(service, {"Content-Type": kind})
    assert answer.status_code == 415
    assert "application/json" in answer.json()["error"]


def test_no_browser_is_given_leave_to_call_across_sites(service):
    asking = {"Origin": "https://other.example", "Access-Control-Request-Method": "POST"}
    for answer in (service.client.options("/", headers=asking), service.client.options("/"), post(service)):
        assert not any(name.startswith("access-control") for name in answer.headers)
        assert answer.headers["x-frame-options"] == "DENY"


def test_our_own_page_and_ordinary_clients_get_through(service):
    for headers in (
        {"Origin": service.url},
        {"Origin": service.url, "Sec-Fetch-Site": "same-origin"},
        {"Host": f"LocalHost:{service.port}"},
        {"Host": "[::1]:3000"},
        {"Sec-Fetch-Mode": "cors", "Content-Type": "application/json; charset=utf-8"},  # Node's fetch.
    ):
        assert post(service, headers).status_code == 200
    link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    assert service.client.get("/", headers=link).status_code != 403


def test_the_log_holds_no_coordinates_and_no_token(strict):
    orders = [
        {"stop_id": "depot", "lat": 45.123456, "lng": 5.123456},
        {"lat": 145.123456, "lng": 5.123456, "window": "45.123456"},
        {"lat": 45.223456, "lng": 5.123456},
    ]
    located = {
        "vehicles": [{"id": 1, "start": [5.123456, 45.0]}],
        "jobs": [{"id": 1, "location": [5.1, 45.0]}],
    }
    answers = [
        strict.client.post("/plan", json={"orders": orders}),
        strict.client.post("/plan", json={"orders": [{"45.123456": 1}]}),
        strict.client.post("/", json=located),
        strict.client.get("/route/v1/driving/5.123456,45.123456", params={"api_key": TOKEN}),
    ]
    assert any("23456" in answer.text for answer in answers)
    assert "23456" not in strict.log.replace(strict.url, "")
    assert TOKEN not in strict.log


def test_an_internal_error_is_logged_by_where_it_happened_alone(caplog):
    def faulty(place):
        return {}[place]

    place = 45.123456
    told = [attempt(faulty, place).reported(), KeyError(place)]
    assert [as_failure(error)[0] for error in told] == [500, 500]
    assert "KeyError" in caplog.text
    assert "in faulty" in caplog.text
    assert "23456" not in caplog.text + str([as_failure(error) for error in told])
