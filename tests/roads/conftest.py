"""Routing servers on loopback: a stand-in for OSRM, and a real Valhalla."""

import json
import os
import socket
import subprocess
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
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
        snapped = {
            end: [{"distance": max(0, abs(lat - 52) - 1) * 111e3} for _, lat in ends[end]] for end in ends
        }
        return self.answer(200, {"code": "Ok", "durations": durations, **snapped})

    @staticmethod
    def seconds(origin, target):
        east, north = target - origin
        return None if (origin[0] > 6) != (target[0] > 6) else 1e4 * (abs(east) + abs(north) + max(east, 0))

    def answer(self, status, body):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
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


@pytest.fixture(scope="session")
def valhalla():
    """The address of a server for the grid in street_map.py."""
    if not (python := os.environ.get("VALHALLA_PYTHON")):
        pytest.skip("needs VALHALLA_PYTHON: a Python with pyvalhalla and osmium, as .ci/run makes one")

    def run(*command):
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout

    programs = Path(run(python, "-c", "import valhalla; print(valhalla.PYVALHALLA_DIR)").strip()) / "bin"
    with socket.create_server(("127.0.0.1", 0)) as placeholder:
        port = placeholder.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:  # Shorter than pytest's, as socket paths must be.
        config = json.loads(
            run(Path(python).with_name("valhalla_build_config"), "--mjolnir-tile-dir", folder)
        )
        config["httpd"]["service"] |= {
            "listen": f"tcp://127.0.0.1:{port}",
            "loopback": f"ipc://{folder}/loopback",
            "interrupt": f"ipc://{folder}/interrupt",
        }
        for stage in ("loki", "thor", "odin", "meili"):
            config[stage]["service"]["proxy"] = f"ipc://{folder}/{stage}"
        del config["statsd"]
        Path(folder, "config.json").write_text(json.dumps(config))
        run(python, Path(__file__).with_name("street_map.py"), f"{folder}/map.osm.pbf")
        run(
            programs / "valhalla_build_tiles",
            "-j",
            "1",
            "-c",
            f"{folder}/config.json",
            f"{folder}/map.osm.pbf",
        )
        command = [programs / "valhalla_service", f"{folder}/config.json", "1"]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
            try:
                _wait_for(server, port)
                yield f"http://127.0.0.1:{port}"
            finally:
                server.kill()


def _wait_for(server, port):
    for _ in range(600):
        assert server.poll() is None, "Valhalla stopped"
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.05)
    pytest.fail("Valhalla did not start")
