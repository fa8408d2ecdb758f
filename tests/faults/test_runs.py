"""Stale outputs, two runs at once, and the time budget."""

import json
import time
from pathlib import Path

import pytest

from drivelike.dispatch import apply_folder
from drivelike.errors import InputError, OutputError
from drivelike.evaluation.challenge import score_folder
from drivelike.fitting.models import build_into
from drivelike.io.challenge.layout import DataFolder
from drivelike.io.sources import open_history
from drivelike.model.storage import load
from drivelike.parallel.pool import Pool
from drivelike.settings import Settings

SETTINGS = Settings(method="shortest", jobs=1)


def build_folder(root, settings):
    build_into(DataFolder(root).model, open_history(root, settings), settings)
    return load(DataFolder(root).model)


def apply(root, settings):
    return apply_folder(DataFolder(root), settings)


@pytest.fixture
def meanwhile(monkeypatch):
    """Lets something else happen after each item of a run's work."""

    def schedule(event):
        def map_slowly(pool, task, items, label, batch=1):
            for item in items:
                yield task(item)
                event()

        monkeypatch.setattr(Pool, "map", map_slowly)

    return schedule


def test_yesterdays_proposals_are_not_scored_as_todays(next_batch):
    with pytest.raises(InputError, match="earlier batch"):
        score_folder(DataFolder(next_batch))
    apply_folder(DataFolder(next_batch), SETTINGS)
    assert all(score_folder(DataFolder(next_batch)).route_feasibility.values())


def test_yesterdays_proposals_show_even_without_their_summary(next_batch, caplog):
    DataFolder(next_batch).summary.unlink()
    assert not any(score_folder(DataFolder(next_batch)).route_feasibility.values())
    assert "earlier batch" in caplog.text


@pytest.mark.parametrize("run", [build_folder, apply])
def test_a_second_run_on_the_folder_is_refused_and_the_first_goes_on(next_batch, meanwhile, run):
    refusals = []

    def second_run():
        with pytest.raises(OutputError, match="another run") as refusal:
            run(next_batch, SETTINGS)
        refusals.append(refusal)

    meanwhile(second_run)
    assert run(next_batch, SETTINGS)
    assert refusals


def test_inputs_that_are_replaced_during_a_run_are_not_mixed(data, meanwhile):
    folder = DataFolder(data)
    earlier, times = folder.proposals.read_bytes(), folder.apply_input("travel_times")
    meanwhile(lambda: times.write_bytes(b" " + times.read_bytes()))
    with pytest.raises(InputError, match=r"new_travel_times\.json changed"):
        apply(data, SETTINGS)
    assert folder.proposals.read_bytes() == earlier


def test_a_model_that_is_replaced_while_it_loads_still_loads(data, monkeypatch):
    read_bytes = Path.read_bytes

    def read_after_a_build(path):
        if path.suffix == ".npz":
            monkeypatch.undo()
            build_folder(data, SETTINGS)
        return read_bytes(path)

    monkeypatch.setattr(Path, "read_bytes", read_after_a_build)
    assert load(DataFolder(data).model).method == "shortest"


def test_past_the_budget_the_rest_get_a_valid_order_and_are_counted(data, meanwhile, monkeypatch, caplog):
    four_hours_on = time.time() + 4 * 3600
    meanwhile(lambda: monkeypatch.setattr(time, "time", lambda: four_hours_on))
    assert [day.routes[0].hurried for day in apply(data, SETTINGS)] == [False, True, True]
    assert json.loads(DataFolder(data).summary.read_bytes())["hurried_routes"] == 2
    assert "time budget ran out: 2 routes" in caplog.text
    assert all(score_folder(DataFolder(data)).route_feasibility.values())
