import socket
import time

import numpy as np
import pandas as pd
import pytest

import drivelike
from drivelike import InputError, RoadSettings, Settings, fleet
from drivelike.errors import RouteError
from drivelike.problem.day import Places, RouteKey

pytest.importorskip("routingpy", reason="needs the roads extra")
from drivelike.errors import RoutingError
from drivelike.travel.server import RoutingServer

ON_THE_GRID = np.array([52.0, 5.0]) + np.random.default_rng(0).uniform(0.001, 0.021, (60, 2)).round(5)


def times(places, **settings):
    places = Places(np.arange(len(places)).astype(str), np.array(places))
    return RoutingServer(RoadSettings(**settings)).legs(places, RouteKey("", None, "1")).seconds


def table(places, route="1"):
    ids = ["depot", *map(str, range(1, len(places)))]
    return pd.DataFrame(places, columns=["lat", "lng"]).assign(route_id=route, stop_id=ids, departure="8:00")


def small_model():
    return drivelike.fit(
        table(ON_THE_GRID[:3]).assign(sequence=range(3)), Settings(method="shortest", jobs=1)
    )


def plan(stops, **roads):
    return drivelike.plan(small_model(), stops, Settings(jobs=1, roads=RoadSettings(**roads))).table


def test_nothing_leaves_the_machine_unless_a_server_is_named(monkeypatch):
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("a connection was opened"))
    assert len(plan(table(ON_THE_GRID[:5]))) == 5


@pytest.mark.parametrize(
    "settings", [{"osrm": ""}, {"osrm": "my-server"}, {"matrix": "a.csv", "valhalla": "x"}]
)
def test_a_server_must_be_named_in_full_and_alone(settings):
    with pytest.raises(InputError):
        RoadSettings(**settings)


def test_osrm_is_asked_for_less_until_it_answers(osrm):
    osrm.max_table_size = 20
    points = ON_THE_GRID[:, ::-1]
    expected = [[osrm.RequestHandlerClass.seconds(a, b) for b in points] for a in points]
    np.testing.assert_allclose(times(ON_THE_GRID, osrm=osrm.address), expected, atol=1e-6)
    assert osrm.requests == 2 + 5 * 5


def test_stops_that_osrm_cannot_reach_are_flagged_and_the_rest_are_ordered_as_usual(osrm):
    clean = plan(table(ON_THE_GRID[:8]), osrm=osrm.address)
    result = plan(table([*ON_THE_GRID[:8], (52.0, 6.1), (53.1, 5.0), (0, 0)]), osrm=osrm.address)
    pd.testing.assert_frame_equal(result.head(8), clean)
    assert result.flag.tail(3).str.contains("travel times|coordinates").all()


def test_a_route_off_the_map_costs_no_other(osrm):
    elsewhere = table(ON_THE_GRID[:4] + np.array([2, 0]), route="2")
    result = plan(pd.concat((table(ON_THE_GRID[:4]), elsewhere)), osrm=osrm.address)
    assert result.flag.str.contains("none of its stops is on the map").tolist() == [False] * 4 + [True] * 4
    with pytest.raises(InputError, match="no route could be planned"):
        plan(elsewhere, osrm=osrm.address)


def test_a_fleet_is_timed_and_measured_by_the_server(osrm):
    orders = (
        table([(52.0, 5.0), (52.0, 5.01), (52.0, 5.02)])
        .drop(columns="route_id")
        .assign(pin=["", "first", ""])
    )
    settings = Settings(
        jobs=1, fleet=fleet.FleetSettings(iterations=30), roads=RoadSettings(osrm=osrm.address)
    )
    result = fleet.plan(small_model(), orders, 1, settings=settings)
    assert result.arrival.tolist() == ["08:00:00", "08:03:20", "08:06:40"]
    assert result.km.tolist() == [0, 2, 4]
    assert (result.back[0], result.route_km[0]) == ("08:10:00", 6)


def hang(_):
    time.sleep(0.5)


def hang_up(_):
    pass


@pytest.mark.parametrize("mishap", [hang, hang_up])
def test_one_mishap_is_tried_again(osrm, mishap):
    osrm.mishaps = [mishap]
    assert np.isfinite(times(ON_THE_GRID[:3], osrm=osrm.address, timeout=0.3)).all()


@pytest.mark.parametrize(
    ("mishap", "message"),
    [
        (hang, r"no answer in 0.3 s; raise roads.timeout"),
        (hang_up, "cannot reach"),
        (lambda request: request.answer(500, "out of memory"), "500.*out of memory"),
        (lambda request: request.answer(400, {"code": "InvalidUrl"}), "InvalidUrl"),
        (lambda request: request.answer(200, {"hello": "world"}), "that kind of server"),
    ],
)
def test_a_failing_server_is_an_error_that_shows_no_password(osrm, mishap, message):
    osrm.mishaps = [mishap] * 2
    with pytest.raises(RoutingError, match=message) as error:
        times(ON_THE_GRID[:3], osrm=osrm.address.replace("//", "//me:secret@"), timeout=0.3)
    assert "secret" not in str(error.value)


@pytest.fixture
def pauses(monkeypatch):
    monkeypatch.setattr("drivelike.travel.server.sleep", (pauses := []).append)
    return pauses


@pytest.mark.parametrize("kind", ["osrm", "valhalla"])
@pytest.mark.parametrize("status", [401, 429, 502, 503])
def test_a_refusal_is_reported_with_its_status_after_two_tries(osrm, pauses, kind, status):
    osrm.mishaps = [lambda request: request.answer(status, "<h1>Sorry</h1>", headers=())] * 8
    with pytest.raises(RoutingError, match=f"answered {status} .*Sorry") as error:
        times(ON_THE_GRID[:3], **{kind: osrm.address})
    assert "timeout" not in str(error.value)
    assert (osrm.requests, pauses) == (2, [1])


@pytest.mark.parametrize(("asked", "pause"), [("7", 7), ("86400", 60), ("soon", 1)])
def test_a_busy_server_gets_the_pause_that_it_asks_for_within_the_timeout(osrm, pauses, asked, pause):
    osrm.mishaps = [lambda request: request.answer(429, "", headers=[("Retry-After", asked)])]
    assert np.isfinite(times(ON_THE_GRID[:3], osrm=osrm.address)).all()
    assert pauses == [pause]


def test_osrm_is_said_to_ignore_a_profile(osrm, caplog):
    plan(table(ON_THE_GRID[:3]), osrm=osrm.address)
    assert "roads.profile" not in caplog.text
    plan(table(ON_THE_GRID[:3]), osrm=osrm.address, profile="bicycle")
    assert caplog.text.count("OSRM ignores roads.profile = 'bicycle'") == 1


def test_a_real_server_knows_the_one_way_street(real_server):
    (_, east), (west, _) = times([(52.002, 5.002), (52.002, 5.01)], **real_server)
    assert east == pytest.approx(548 / (30 / 3.6), rel=0.3)  # OSRM keeps to four fifths of a limit.
    assert west > 1.5 * east


def test_a_real_server_is_asked_for_less_until_it_answers(real_server):
    matrix = times(ON_THE_GRID, max_pairs=10_000, **real_server)
    assert np.isfinite(matrix).all()
    np.testing.assert_allclose(matrix[50:, 50:], times(ON_THE_GRID[50:], **real_server), rtol=0.1, atol=2)


def test_stops_that_spoil_a_real_request_are_found_and_flagged(real_server):
    island, in_a_field, off_the_map, abroad = (52.06, 5.01), (52.01, 5.1), (53.0, 5.0), (40.0, 5.0)
    clean = plan(table(ON_THE_GRID[:12]), **real_server)
    result = plan(table([*ON_THE_GRID[:12], island, in_a_field, off_the_map, abroad]), **real_server)
    pd.testing.assert_frame_equal(result.head(12), clean)
    flags = result.set_index("stop_id").flag
    assert flags[["12", "13", "14", "15"]].str.contains("travel times").all()
    with pytest.raises(RouteError, match="none of its stops"):
        times([off_the_map, abroad], **real_server)
