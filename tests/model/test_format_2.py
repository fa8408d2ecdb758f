"""What a model keeps of its history, and the layout of its file."""

import json
import shutil
from hashlib import sha256
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import drivelike
from drivelike import Settings
from drivelike.errors import ModelError
from drivelike.sequencing.context.block import Block
from drivelike.sequencing.context.features import Memory

SAVED = Path(__file__).with_name("format_2")
DAY = pd.DataFrame(
    {
        "date": "2025-03-17",
        "depot": "North",
        "route_id": "7",
        "vehicle": "Van 1",
        "driver": "Kim",
        "capacity_weight": 90,
        "stop_id": ["depot", "007", "b", "007"],
        "lat": [52.0, 52.01, 52.02, 52.01],
        "lng": 5.0,
        "zone": ["", "A", "B", "A"],
        "weight": [0, 5, 7, 0],
        "window": ["", "08:00-10:00", "", "08:00-10:00"],
        "arrival": ["08:00", "08:10", "08:20", "08:30"],
    }
)


def test_the_driven_days_come_back_as_they_were_given(tmp_path):
    secret = drivelike.RoadSettings(service_seconds=77)
    drivelike.save(drivelike.fit(DAY, Settings(method="markov", jobs=1, seed=3, roads=secret)), tmp_path)
    model = drivelike.load(tmp_path)
    (past,) = model.history
    jobs, vehicle = past.day.jobs, past.vehicle
    assert (str(past.key), past.day.depot) == ("7 (North, 2025-03-17)", (52.0, 5.0, "North", "depot"))
    assert (vehicle.name, vehicle.driver, vehicle.capacity, vehicle.start) == (
        "Van 1",
        "Kim",
        {"weight": 90},
        8 * 3600,
    )
    assert (past.stops, jobs.zones.tolist(), jobs.demands.tolist()) == (
        ["007", "b", "007"],
        ["A", "B"],
        [[5], [7]],
    )
    assert (jobs.windows / 3600).tolist() == [[8, 10], [-np.inf, np.inf]]
    assert (past.arrivals / 60).tolist() == [490, 500]
    assert (model.method, model.settings.seed, model.settings.jobs) == ("markov", 3, None)


def test_a_saved_model_of_every_part_plans_as_it_did():
    """Never make these files again: they pin the names in the format."""
    model, tables = drivelike.load(SAVED), SAVED.with_name("format_1")
    assert model.weights and model.context and model.stop_network and model.stop_weights
    assert model.pace.at("Yard").stays and model.ranges.sides
    before = pd.read_csv(SAVED / "plan.csv", parse_dates=["arrival"], keep_default_na=False)
    now = drivelike.plan(model, tables / "stops.csv").table
    assert (now.stop_id.tolist(), now.arrival.tolist()) == (before.stop_id.tolist(), before.arrival.tolist())


def test_a_feature_that_a_network_never_read_has_no_weight(monkeypatch):
    model, stops = drivelike.load(SAVED), SAVED.with_name("format_1") / "stops.csv"
    before, features = drivelike.plan(model, stops).table, Memory.features

    def with_another(self, key, times):
        noise = np.random.default_rng(0).normal(size=times.least.shape)
        return Block({"later.noise": noise}, {"later.noise": noise[0]}) + features(self, key, times)

    monkeypatch.setattr(Memory, "features", with_another)
    pd.testing.assert_frame_equal(drivelike.plan(model, stops).table, before)


def test_a_part_from_a_later_release_is_refused_and_not_dropped(tmp_path):
    manifest = json.loads((shutil.copytree(SAVED, tmp_path / "model") / "model.json").read_text())
    manifest["model"]["parts"]["pace"]["version"] += 1
    manifest["model_sha256"] = sha256(json.dumps(manifest["model"]).encode()).hexdigest()
    (tmp_path / "model" / "model.json").write_text(json.dumps(manifest))
    with pytest.raises(ModelError, match=r"'pace' of version 2.*upgrade"):
        drivelike.load(tmp_path / "model")
