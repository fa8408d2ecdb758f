"""The real command, in a process of its own."""

import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import msgspec
import psutil


@dataclass(frozen=True)
class Service:
    process: subprocess.Popen
    model: Path
    log_file: Path
    url: str
    client: httpx.Client

    @property
    def log(self):
        """Its stdout and its stderr."""
        return self.log_file.read_text()

    @property
    def port(self):
        return httpx.URL(self.url).port

    @property
    def version(self):
        return self.client.get("/health").json()["model"]

    @property
    def workers(self):
        found = []
        for child in psutil.Process(self.process.pid).children():
            with suppress(psutil.NoSuchProcess):
                found += [child] * ("--process-name" in child.cmdline())
        return found


@contextmanager
def running(model, *options, token="", **limits):
    """`drivelike serve` on a free port, once it is ready. `limits` are the settings under [serve]."""
    with TemporaryDirectory() as folder:
        config, log_file = Path(folder, "serve.toml"), Path(folder, "serve.log")
        config.write_bytes(b"[serve]\n" + lines({"workers": 1} | limits))
        command = [
            sys.executable,
            "-m",
            "drivelike",
            "serve",
            "--model",
            model,
            "--port=0",
            "--config",
            config,
        ]
        with log_file.open("w") as log:
            environment = os.environ | {"DRIVELIKE_TOKEN": token}
            process = subprocess.Popen(
                [*command, *options], stdout=log, stderr=log, env=environment, process_group=0
            )
        try:
            until(lambda: "http://" in log_file.read_text() or process.poll() is not None, seconds=600)
            address = re.search(r"http://\S+", log_file.read_text())
            assert address, log_file.read_text()
            headers = {"Authorization": f"Bearer {token}"} if token else {}
            with httpx.Client(base_url=address[0], headers=headers, timeout=120, trust_env=False) as client:
                yield Service(process, Path(model), log_file, address[0], client)
        finally:
            process.kill()
            process.wait()


def lines(settings):
    return b"".join(
        b"%s = %s\n" % (name.encode(), msgspec.json.encode(own)) for name, own in settings.items()
    )


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


@contextmanager
def paused(workers):
    """Meanwhile a request that reaches one of them stays there."""
    for worker in workers:
        worker.suspend()
    try:
        yield
    finally:
        for worker in workers:
            with suppress(psutil.NoSuchProcess):
                worker.resume()


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
