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
