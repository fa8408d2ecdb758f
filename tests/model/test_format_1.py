"""Models that release 0.1 saved, each with the plan that it made. Never make them again."""

from pathlib import Path

import pandas as pd
import pytest

import drivelike
from drivelike import fleet

SAVED = Path(__file__).with_name("format_1")


@pytest.mark.parametrize("method", ["context", "inverse", "markov", "shortest"])
def test_a_model_of_routes_plans_as_it_did(method):
    before = pd.read_csv(SAVED / method / "plan.csv", parse_dates=["arrival"], keep_default_na=False)
    now = drivelike.plan(SAVED / method, SAVED / "stops.csv").table
    assert now.stop_id.tolist() == before.stop_id.tolist()
    assert now.arrival.tolist() == before.arrival.tolist()


@pytest.mark.parametrize("method", ["precedent", "markov", "inverse", "distance"])
def test_a_model_of_a_fleet_plans_as_it_did(method):
    before = pd.read_csv(SAVED / f"fleet-{method}" / "plan.csv")
    now = fleet.plan(SAVED / f"fleet-{method}", SAVED / "orders.csv", SAVED / "vehicles.csv")
    assert now[["vehicle", "stop"]].to_numpy().tolist() == before[["vehicle", "stop"]].to_numpy().tolist()


@pytest.mark.parametrize("name", ["context", "inverse", "fleet-precedent", "fleet-inverse"])
def test_it_is_saved_again_whole_and_serves_every_command(name, tmp_path):
    old = drivelike.load(SAVED / name)
    drivelike.save(old, tmp_path)
    assert drivelike.plan(tmp_path, SAVED / "stops.csv").table.equals(
        drivelike.plan(old, SAVED / "stops.csv").table
    )

    updated = drivelike.update(tmp_path, SAVED / "last-day.csv", force=True)
    assert {past.key for past in updated.history} >= {past.key for past in old.history}
    assert any(past.day.jobs.ids.all() for past in updated.history)
    orders = pd.read_csv(SAVED / "stops.csv").drop(columns="route_id")
    plan = fleet.plan(
        updated, orders, 2, settings=drivelike.Settings(jobs=1, fleet=fleet.FleetSettings(iterations=50))
    )
    assert (plan["sequence"] > 0).sum() == (orders["type"] == "stop").sum()
