"""SIGKILL or a full disk, at any moment, leaves the earlier output or the new one."""

import hashlib
import json
import subprocess
import sys
from pathlib import Path

import pytest

from drivelike import fleet
from drivelike.io.challenge.layout import DataFolder
from drivelike.io.files import exclusive
from drivelike.model.storage import load

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs fork and resource limits")


def model_in(root):
    return len(load(DataFolder(root).model).history)


def proposals_in(root):
    data = DataFolder(root)
    proposals = data.proposals.read_bytes()
    if data.summary.exists():
        summary = json.loads(data.summary.read_bytes())
        assert summary["proposals_sha256"] == hashlib.sha256(proposals).hexdigest()
    return proposals


def fleet_model_in(root):
    return len(fleet.load(root / "fleet_outputs").history)


def table_in(root):
    return (root / "table_outputs" / "plan.csv").read_bytes()


TO_TABLE = "--out table_outputs/plan.csv"


@pytest.mark.parametrize(
    ("command", "output_in"),
    [
        ("build . --method shortest", model_in),
        ("update . --model model_build_outputs", model_in),
        ("apply .", proposals_in),
        (f"apply stops.csv --model model_build_outputs {TO_TABLE}", table_in),
        ("fleet build fleet_history.csv --model fleet_outputs --config quick.toml", fleet_model_in),
        (f"fleet plan fleet_stops.csv --model fleet_outputs --vehicles 2 --capacity 99 {TO_TABLE}", table_in),
    ],
    ids=["build", "update", "apply", "table", "fleet-build", "fleet-plan"],
)
def test_every_moment(next_batch, tmp_path, command, output_in):
    copies, script = tmp_path / "copies", Path(__file__).with_name("sabotage.py")
    (next_batch / "quick.toml").write_text('method = "shortest"')
    arguments = [sys.executable, script, next_batch, copies, *command.split(), "--jobs=1"]
    subprocess.run(arguments, check=True, stdout=subprocess.PIPE, timeout=300)

    earlier, new = output_in(next_batch), output_in(copies / "unharmed")
    assert earlier != new
    for fault in ("killed-[0-9]*", "killed-writing-*", "full-[0-9]*", "full-writing-*"):
        assert {output_in(copy) for copy in copies.glob(fault)} == {earlier, new}

    for copy in copies.glob("full-*"):
        complaint = (copy / "stderr").read_text()
        if complaint or output_in(copy) == earlier:
            assert complaint.startswith("drivelike: cannot write")
            assert complaint.count("\n") == 1

    for folder in copies.glob("*/*_outputs"):
        with exclusive(folder):  # The dead run's lock is gone, and the next run clears its drafts.
            assert not list(folder.glob(".*draft"))
