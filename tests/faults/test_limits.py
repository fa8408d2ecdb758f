"""Input past a limit is refused, by a process that has too little memory and time to take it in."""

import json
import subprocess
import sys

import pytest

from drivelike.errors import InputError
from drivelike.io.challenge.layout import DataFolder
from drivelike.io.challenge.records import MAX_MATRIX_BYTES, MAX_RECORD_BYTES
from drivelike.io.challenge.routes import read_new_routes
from drivelike.problem.day import MAX_DAY_STOPS, MAX_ROUTE_STOPS

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs resource limits")

CAPPED = """
import resource, sys
from drivelike.cli.main import main

resource.setrlimit(resource.RLIMIT_DATA, (500 * 2**20,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
sys.exit(main(sys.argv[1:]))
"""


def refusal(data, command):
    outputs = {path: path.read_bytes() for path in data.glob("*_outputs/[!.]*")}
    arguments = [sys.executable, "-c", CAPPED, *command.split(), "--jobs=1"]
    run = subprocess.run(arguments, cwd=data, capture_output=True, text=True, timeout=120)
    assert (run.returncode, run.stderr.count("\n")) == (1, 1), run.stderr
    assert {path: path.read_bytes() for path in outputs} == outputs
    return run.stderr


def test_too_many_stops(data):
    path = DataFolder(data).apply_input("route_data")
    routes = json.loads(path.read_text())
    route_id = list(routes)[-1]
    routes[route_id]["stops"] = {str(stop): {"lat": 52, "lng": 5} for stop in range(20 * MAX_ROUTE_STOPS)}
    path.write_text(json.dumps(routes))
    message = refusal(data, "apply .")
    assert route_id in message
    assert f"limit of {MAX_ROUTE_STOPS:,}" in message


@pytest.mark.parametrize(
    ("command", "limit"),
    [
        ("apply long.csv --model model_build_outputs", MAX_ROUTE_STOPS),
        ("fleet plan long.csv --model fleet_outputs --vehicles 3", MAX_DAY_STOPS),
    ],
    ids=["route", "fleet"],
)
def test_too_many_stops_in_a_table(data, command, limit):
    rows = (f"1,{stop},{45 + stop / 1e6},5" for stop in range(5 * limit))
    (data / "long.csv").write_text("\n".join(["route_id,stop_id,lat,lng", "1,depot,45,5", *rows]))
    assert f" {limit:,}" in refusal(data, f"{command} --out table_outputs/plan.csv")


def test_a_long_route_is_refused_before_any_other_is_planned(data):
    path = DataFolder(data).apply_input("route_data")
    routes = json.loads(path.read_text())
    routes["last"] = {"stops": {str(stop): {} for stop in range(MAX_ROUTE_STOPS + 1)}}
    path.write_text(json.dumps(routes))
    with pytest.raises(InputError, match="over the limit"):
        read_new_routes(DataFolder(data))


def test_nesting(data):
    DataFolder(data).build_input("package_data").write_text('{"route":' + "[" * 10**6 + "]" * 10**6 + "}")
    assert "package_data.json: it nests deeper than the limit" in refusal(data, "build . --method=shortest")


@pytest.mark.parametrize(
    ("name", "limit"), [("route_data", MAX_RECORD_BYTES), ("travel_times", MAX_MATRIX_BYTES)]
)
def test_the_size_of_one_record(data, name, limit):
    with DataFolder(data).apply_input(name).open("wb") as file:
        file.write(b'{"route": {"stop": "')
        file.seek(4 * limit)  # Leaves a hole, which takes no disk.
        file.write(b'"}}')
    assert f"{name}.json: the record at byte 8 is over the limit of {limit >> 20} MiB" in refusal(
        data, "apply ."
    )
