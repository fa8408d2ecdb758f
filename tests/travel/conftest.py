"""Routing servers on loopback: a stand-in for OSRM that can be made to fail, and the real two."""

import json
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import numpy as np
import pytest


class OsrmTable(BaseHTTPRequestHandler):
    """OSRM's table service. Roads lie between latitudes 51 and 53, and none crosses longitude 6."""

    def do_GET(self):
        self.server.requests += 1
        if self.server.mishaps:
            return self.server.mishaps.pop(0)(self)
        url = urlsplit(self.path)
        _, service, version, _profile, pairs = url.path.split("/")
        assert (service, version) == ("table", "v1")
        points = np.array([pair.split(",") for pair in pairs.split(";")], dtype=float)
        query = parse_qs(url.query)
        ends = {end: points[list(map(int, query[end][0].split(";")))] for end in ("sources", "destinations")}
        if len(ends["sources"]) * len(ends["destinations"]) > self.server.max_table_size**2:
            return self.answer(400, {"code": "TooBig", "message": "Too many table coordinates"})
        durations = [[self.seconds(a, b) for b in ends["destinations"]] for a in ends["sources"]]
        distances = [[seconds and 10 * seconds for seconds in row] for row in durations]
        snapped = {
            end: [{"distance": max(0, abs(lat - 52) - 1) * 111e3} for _, lat in ends[end]] for end in ends
        }
        return self.answer(200, {"code": "Ok", "durations": durations, "distances": distances, **snapped})

    def do_POST(self):
        """As Valhalla is asked. Only mishaps answer it."""
        self.rfile.read(int(self.headers["Content-Length"]))
        self.do_GET()

    @staticmethod
    def seconds(origin, target):
        east, north = target - origin
        return None if (origin[0] > 6) != (target[0] > 6) else 1e4 * (abs(east) + abs(north) + max(east, 0))

    def answer(self, status, body, headers=(("Content-Type", "application/json"), ("Retry-After", "0"))):
        self.send_response(status)
        for header in headers:
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def osrm():
    with ThreadingHTTPServer(("127.0.0.1", 0), OsrmTable) as server:
        server.address = f"http://127.0.0.1:{server.server_port}"
        server.requests, server.mishaps, server.max_table_size = 0, [], 100
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="session", params=["osrm", "valhalla"])
def real_server(request):
    """The setting that names a server for the grid in street_map.py."""
    if not all(map(find_spec, ("osmium", "osrm", "valhalla"))):
        pytest.skip("needs the dependency group routing-servers")
    with socket.create_server(("127.0.0.1", 0)) as placeholder:
        port = placeholder.getsockname()[1]
    prepare = _osrm_command if request.param == "osrm" else _valhalla_command
    with tempfile.TemporaryDirectory() as folder:  # Shorter than pytest's, as socket paths must be.
        _run(sys.executable, Path(__file__).with_name("street_map.py"), f"{folder}/map.osm.pbf")
        with _serving(prepare(folder, port), port):
            yield {request.param: f"http://127.0.0.1:{port}"}


def _osrm_command(folder, port):
    home = _home_of("osrm")
    _run(home / "bin/osrm-extract", "-p", home / "share/profiles/car.lua", f"{folder}/map.osm.pbf")
    _run(home / "bin/osrm-contract", f"{folder}/map.osrm")
    options = "--ip", "127.0.0.1", "--port", str(port), "--max-table-size", "50"
    return [home / "bin/osrm-routed", *options, f"{folder}/map.osrm"]


def _valhalla_command(folder, port):
    programs, path = _home_of("valhalla") / "bin", Path(folder, "config.json")
    config = json.loads(
        _run(Path(sys.executable).with_name("valhalla_build_config"), "--mjolnir-tile-dir", folder)
    )
    config["httpd"]["service"] |= {
        "listen": f"tcp://127.0.0.1:{port}",
        "loopback": f"ipc://{folder}/loopback",
        "interrupt": f"ipc://{folder}/interrupt",
    }
    for stage in ("loki", "thor", "odin", "meili"):
        config[stage]["service"]["proxy"] = f"ipc://{folder}/{stage}"
    del config["statsd"]
    path.write_text(json.dumps(config))
    _run(programs / "valhalla_build_tiles", "-j", "1", "-c", path, f"{folder}/map.osm.pbf")
    return [programs / "valhalla_service", path, "1"]


def _home_of(package):
    return Path(find_spec(package).origin).parent


def _run(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


@contextmanager
def _serving(command, port):
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            _wait_for(server, port)
            yield
        finally:
            server.kill()


def _wait_for(server, port):
    for _ in range(600):
        assert server.poll() is None, "the server stopped"
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.05)
    pytest.fail("the server did not start")
