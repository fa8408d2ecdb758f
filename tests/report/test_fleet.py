"""Fleets' plans, from `fleet plan` to the page and to `compare`."""

import re

import numpy as np
import pandas as pd
import pytest

from drivelike import fleet
from drivelike.errors import InputError
from drivelike.evaluation.compare import compare
from drivelike.report.writing import write_report
from drivelike.settings import Settings

SETTINGS = Settings(jobs=1, method="markov")
FLAGGED_AMBER = "#c77700"
KM_NORTH = {"depot": 0, "n1": 1, "n2": 2, "n3": 3, "007": -1, "s2": -2, "s3": -3}
HABIT = {"Red": ["n1", "n3", "n2"], "Blue": ["007", "s2", "s3"]}


def driven(routes, dates=("2025-03-31",)):
    return pd.DataFrame(
        {"date": date, "vehicle": vehicle, "sequence": turn, "stop": stop}
        | {"lat": 52 + KM_NORTH[stop] / 111.195, "lon": 5.0, "demand": min(turn, 1)}
        for date in dates
        for vehicle, stops in routes.items()
        for turn, stop in enumerate(["depot", *stops])
    )


STOPS = driven(HABIT).drop(columns=["vehicle", "sequence"]).drop_duplicates()


@pytest.fixture(scope="module")
def model():
    return fleet.build(driven(HABIT, pd.date_range("2025-03-17", periods=4)), settings=SETTINGS)


@pytest.fixture(scope="module")
def plan(model):
    lost = pd.DataFrame([{"date": "2025-03-31", "stop": "lost", "demand": 0}])
    return fleet.plan(model, pd.concat([STOPS, lost]), 2, capacity=3, settings=SETTINGS)


def test_shows_the_day_and_each_vehicle_beside_what_was_driven(viewer, model, plan, tmp_path):
    plan.assign(note=np.where(plan["stop"] == "s2", "ring twice", plan["note"])).to_csv(
        tmp_path / "plan.csv", index=False
    )
    history = driven(HABIT | {"Red": ["n1", "n2", "n3"]})
    viewer.open(write_report(tmp_path / "plan.csv", driven=history, model=model))
    assert viewer.column("Route") == ["All vehicles", "1", "2"]
    assert viewer.column("km") == ["12.0", "6.0", "6.0"]
    assert viewer.column("Load") == ["6", "3", "3"]
    totals = r"Routes\s+2 7 stops.*Arc difference\s+38%\s+Route difference\s+0%.*12.0 km 100% of driven"
    assert re.search(totals, viewer.page.inner_text("#totals"), re.S)
    assert re.search(r"lost \d\s+Has no usable coordinates", viewer.page.inner_text("#stop-list"))
    assert re.search(r"n1\s+n3\s+n2\s+\+1 km\s+4 of 4", viewer.page.inner_text("#habits"))
    (ring,) = [ring[1:] for ring in viewer.painted("proposed")["rings"] if ring[0] == FLAGGED_AMBER]
    assert re.fullmatch(r"s2\n.*Ring twice", viewer.point_at("proposed", ring), re.S)

    viewer.page.locator("#routes tr[data-index]").nth(int(plan.set_index("stop")["vehicle"]["n1"])).click()
    viewer.page.locator("#proposed span", has_text="6.0 km").wait_for()
    northwards = [
        sorted(spots, key=lambda n: -spots[n][1]) for spots in map(viewer.spots, ("proposed", "driven"))
    ]
    assert northwards == [[1, 3, 2], [1, 2, 3]]


def test_a_plan_from_distances_alone_has_figures_but_no_map(viewer, model, tmp_path):
    pairs = [(a, b, 2 * abs(KM_NORTH[a] - KM_NORTH[b])) for a in KM_NORTH for b in KM_NORTH]
    roads = pd.DataFrame(pairs, columns=["from", "to", "km"])
    history = driven(HABIT, ["2025-03-24"]).drop(columns=["lat", "lon"])
    model = fleet.build(history, distances=roads, settings=SETTINGS)
    plan = fleet.plan(model, STOPS.drop(columns=["lat", "lon"]), 2, capacity=3, distances=roads)
    viewer.open(write_report(plan, tmp_path / "with.html", distances=roads))
    assert viewer.column("km") == ["24.0", "12.0", "12.0"]
    assert viewer.painted("proposed")["texts"][0][0] == "No stops to draw"
    viewer.open(write_report(plan, tmp_path / "without.html"))
    assert viewer.column("km") == ["24.0", "12.0", "12.0"]


def test_the_stops_that_did_not_fit_are_shown_flagged(viewer, model, tmp_path):
    stops = pd.concat([STOPS.assign(date="2025-03-30", demand=STOPS["demand"] * 2), STOPS])
    viewer.open(write_report(fleet.plan(model, stops, 2, capacity=3), tmp_path / "plan.html"))
    assert viewer.column("Flags") == ["4", "4", "", "", "", "", ""]
    assert re.match(r"Without a route · 4\s+\?\s+\w+\s+Does not fit", viewer.page.inner_text("#stop-list"))
    assert [text for text, *_ in viewer.painted("proposed")["texts"]].count("?") == 4


def test_compares_two_plans_with_each_other_and_with_the_driven(plan):
    ours = plan[plan["stop"] != "lost"]
    theirs = ours.assign(
        sequence=ours["sequence"].mask(ours["stop"] == "n2", 2).mask(ours["stop"] == "n3", 3)
    )
    comparison = compare(ours, theirs.iloc[::-1], driven(HABIT))
    assert comparison.between.tolist() == comparison.from_driven["B"].tolist() == [[37.5, 0]]
    assert "Arc difference: A 0.0%, B 37.5%, B less A +37.5" in str(comparison)
    with pytest.raises(InputError, match="no date in common"):
        compare(ours, ours.assign(date="2025-04-01"))
