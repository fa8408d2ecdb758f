"""Stale outputs, two runs at once, and the time budget."""

import json
import time
from pathlib import Path

import pytest

from drivelike.domain.errors import InputError, OutputError
from drivelike.domain.settings import Settings
from drivelike.domain.snapshot import Snapshot
from drivelike.formats.challenge.layout import DataFolder
from drivelike.formats.snapshot import load_model
from drivelike.workflows.challenge import apply_folder
from drivelike.workflows.models import build_into
from drivelike.workflows.parallel import Pool
from drivelike.workflows.score import score_folder

SETTINGS = Settings(method="shortest", jobs=1)
POOL = Pool(SETTINGS)


def build_folder(root, settings, workers):
    build_into(DataFolder(root).model, root, settings, workers)
    return load_model(DataFolder(root).model, Snapshot)


class Meanwhile:
    """Workers that let something else happen after each item."""

    def __init__(self, event):
        self.event = event

    def map(self, task, items, label, batch=1):
        for item in items:
            yield task(item)
            self.event()


def test_yesterdays_proposals_are_not_scored_as_todays(next_batch):
    with pytest.raises(InputError, match="earlier batch"):
        score_folder(next_batch)
    apply_folder(next_batch, SETTINGS, POOL)
    assert all(score_folder(next_batch).route_feasibility.values())


def test_yesterdays_proposals_show_even_without_their_summary(next_batch, caplog):
    DataFolder(next_batch).summary.unlink()
    assert not any(score_folder(next_batch).route_feasibility.values())
    assert "earlier batch" in caplog.text


@pytest.mark.parametrize("run", [build_folder, apply_folder])
def test_a_second_run_on_the_folder_is_refused_and_the_first_goes_on(next_batch, run):
    refusals = []

    def second_run():
        with pytest.raises(OutputError, match="another run") as refusal:
            run(next_batch, SETTINGS, POOL)
        refusals.append(refusal)

    assert run(next_batch, SETTINGS, Meanwhile(second_run))
    assert refusals


def test_inputs_that_are_replaced_during_a_run_are_not_mixed(data):
    folder = DataFolder(data)
    earlier, times = folder.proposals.read_bytes(), folder.apply_input("travel_times")
    with pytest.raises(InputError, match=r"new_travel_times\.json changed"):
        apply_folder(data, SETTINGS, Meanwhile(lambda: times.write_bytes(b" " + times.read_bytes())))
    assert folder.proposals.read_bytes() == earlier


def test_a_model_that_is_replaced_while_it_loads_still_loads(data, monkeypatch):
    read_bytes = Path.read_bytes

    def read_after_a_build(path):
        if path.suffix == ".npz":
            monkeypatch.undo()
            build_folder(data, SETTINGS, POOL)
        return read_bytes(path)

    monkeypatch.setattr(Path, "read_bytes", read_after_a_build)
    assert load_model(DataFolder(data).model, Snapshot).method == "shortest"


def test_once_the_budget_is_spent_the_rest_get_a_valid_order_and_are_counted(data, monkeypatch, caplog):
    four_hours_on = time.time() + 4 * 3600
    plans = apply_folder(
        data, SETTINGS, Meanwhile(lambda: monkeypatch.setattr(time, "time", lambda: four_hours_on))
    )
    assert [plan.hurried for plan in plans] == [False, True, True]
    assert json.loads(DataFolder(data).summary.read_bytes())["hurried_routes"] == 2
    assert "time budget ran out: 2 routes" in caplog.text
    assert all(score_folder(data).route_feasibility.values())
