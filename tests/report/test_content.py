"""What the page is given. How it shows that is tested beside this."""

import json
import re
import shutil
import zlib
from base64 import b64decode

import pandas as pd
import pytest

import drivelike
from drivelike.cli.main import main
from drivelike.errors import InputError
from drivelike.evaluation.challenge import score_folder
from drivelike.io.challenge.layout import DataFolder
from drivelike.io.challenge.writing import write_data_tree
from drivelike.report.tables import OTHER_TIMES
from drivelike.report.writing import write_report
from drivelike.settings import Settings
from drivelike.synthetic.city import City
from drivelike.synthetic.tables import history_table, stops_table

SETTINGS = Settings(jobs=1)
CITY = City(depots=1, days=8, new_days=1, zones_per_route=8, stops_per_zone=2, window_share=0.3)
NEW = list(CITY.new_routes())
IDS = [driven.route.key.id for driven in NEW]


def run(*words):
    assert main([*map(str, words), "--jobs", "1"]) == 0


def content(path):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', path.read_text())[1])["report"]


def routes(path):
    return [row for row in content(path)["rows"] if "kind" not in row]


def order(row, side):
    drawing = json.loads(zlib.decompress(b64decode(row["drawing"])))
    return [stop["id"] for stop in (drawing["stops"] if side == "proposed" else drawing["driven"][0])]


def edit(path, change):
    change(loaded := json.loads(path.read_text()))
    path.write_text(json.dumps(loaded))


@pytest.fixture(scope="module")
def planned(tmp_path_factory):
    write_data_tree(root := tmp_path_factory.mktemp("data"), CITY.history(), NEW)
    run("build", root, "--method", "inverse")
    run("apply", root)
    return root


@pytest.fixture
def data(planned, tmp_path):
    return DataFolder(shutil.copytree(planned, tmp_path / "data"))


def test_a_folders_figures_are_those_of_apply_and_score(data):
    scores = score_folder(data).route_scores
    edit(data.scores, lambda stale: stale.update(route_scores=dict.fromkeys(IDS, 9)))
    edit(data.summary, lambda summary: summary["routes"][IDS[0]].update(confidence=0.25))
    run("report", data.root)
    page, summary = content(data.root / "report.html"), json.loads(data.summary.read_text())["routes"]
    assert {row["name"]: row["score"] for row in page["rows"]} == pytest.approx(scores)
    for row, driven in zip(page["rows"], NEW, strict=True):
        own = summary[row["name"]]
        assert (row["late"], row.get("confidence")) == (len(own["late_stops"]), own["confidence"])
        assert row["seconds"] == pytest.approx(own["drive_seconds"], abs=1)
        assert order(row, "driven") == [driven.route.stops[stop] for stop in driven.tour[1:]]
    assert len(page["learned"]["losses"]["DEP1"]) == 50 and page["learned"]["habits"]["DEP1"]


def test_needs_neither_actual_sequences_nor_a_model(data):
    shutil.rmtree(data.model)
    data.score_input("actual_sequences").unlink()
    page = content(write_report(data.root, settings=SETTINGS))
    assert "learned" not in page
    assert [("score" in row, len(order(row, "proposed"))) for row in page["rows"]] == [
        (False, len(driven.tour) - 1) for driven in NEW
    ]


def test_a_faulty_route_is_listed_with_its_fault(data):
    edit(data.proposals, lambda proposals: proposals[IDS[0]]["proposed"].popitem())
    edit(data.score_input("actual_sequences"), lambda actuals: actuals[IDS[1]].clear())
    first, second, third = content(write_report(data.root, settings=SETTINGS))["rows"]
    assert "no proposal" in first["faults"][0] and "drawing" not in first
    assert "actual sequence" in second["faults"][0] and "score" not in second
    assert "faults" not in third and "score" in third


def test_refusals_leave_the_earlier_report_and_the_inputs_whole(data):
    before = write_report(data.root, settings=SETTINGS).read_bytes()
    with pytest.raises(InputError, match=r"end its name in \.html"):
        write_report(data.root, data.proposals)
    edit(data.apply_input("route_data"), lambda routes: routes.pop(IDS[0]))
    with pytest.raises(InputError, match="earlier batch"):
        write_report(data.root)
    data.proposals.unlink()
    with pytest.raises(InputError, match="run apply first"):
        write_report(data.root)
    assert (data.root / "report.html").read_bytes() == before


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    """A plan in which some stops are late, and one has no place."""
    root, stops = tmp_path_factory.mktemp("tables"), stops_table(driven.route for driven in NEW)
    stops.loc[1:6, ["window_start", "window_end"]] = "08:00", "08:18"
    stops.loc[7, ["lat", "lng"]] = None
    stops.to_csv(root / "stops.csv", index=False)
    history_table(CITY.history()).to_csv(root / "history.csv", index=False)
    run("build", root / "history.csv", "--model", root / "model", "--method", "markov")
    run("apply", root / "stops.csv", "--model", root / "model", "--out", root / "plan.csv")
    return root


@pytest.mark.parametrize("with_model", [True, False])
def test_a_plan_table_shows_the_plans_own_order_and_late_stops(tables, with_model):
    run("report", tables / "plan.csv", *("--model", tables / "model") * with_model)
    rows, plan = (
        routes(tables / "plan-report.html"),
        pd.read_csv(tables / "plan.csv", keep_default_na=False),
    )
    late = pd.to_numeric(plan["lateness_minutes"]).gt(0).groupby(plan["route_id"]).sum()
    assert [row["late"] for row in rows] == late.tolist() and late.any()
    flagged = plan["flag"].ne("").groupby(plan["route_id"]).sum()
    assert [row.get("flagged", 0) for row in rows] == flagged.tolist() and flagged.any()
    own = plan[plan["route_id"] == IDS[1]].sort_values("sequence")
    assert order(rows[1], "proposed") == own["stop_id"].tolist()[1:]
    assert not any("faults" in row for row in rows)


def test_figures_by_other_times_than_the_plans_are_flagged(tables, tmp_path, capsys):
    (tmp_path / "slow.toml").write_text("[fleet]\nspeed_kmh = 5")
    model, slow = ("--model", tables / "model"), ("--config", tmp_path / "slow.toml")
    run("apply", tables / "stops.csv", "--out", tmp_path / "plan.csv", *model, *slow)
    for options, is_flagged in ((slow, False), ((), True)):
        run("report", tmp_path / "plan.csv", "--driven", tmp_path / "plan.csv", *model, *options)
        page = content(tmp_path / "plan-report.html")
        assert [OTHER_TIMES in row.get("faults", ()) for row in page["rows"]] == [is_flagged] * 3
        assert ("does not say what they rest on" in page["times"]) == is_flagged
        assert "estimated from coordinates" in page["times"]
        assert ("do not give the arrivals of 3" in capsys.readouterr().out) == is_flagged


def test_takes_the_objects_of_the_python_api(tables, tmp_path):
    model = drivelike.load(tables / "model")
    plans = drivelike.plan(model, tables / "stops.csv")
    from_files = write_report(tables / "plan.csv", tmp_path / "files.html", SETTINGS, model=tables / "model")
    from_objects = drivelike.write_report(plans, tmp_path / "objects.html", SETTINGS, model=model)
    assert content(from_objects) == content(from_files) | {"title": "Plan"}
    assert "3 of 3 routes the same" in str(drivelike.compare(plans, tables / "plan.csv"))


def test_late_stops_are_the_plans_even_by_travel_times_that_the_report_lacks(tmp_path):
    plan = history_table(NEW)
    plan.loc[2, ["arrival", "window_start", "window_end"]] = "11:05", "08:00", "11:00"
    rows = routes(write_report(plan, tmp_path / "plan.html", SETTINGS))
    assert [row["late"] for row in rows] == [1, 0, 0]


def test_a_route_driven_with_other_stops_is_scored_on_those_in_both(tmp_path):
    plan = history_table(NEW)
    driven = plan[plan["route_id"] != IDS[2]].drop(index=3).drop(columns="depot")
    driven.loc[5, "stop_id"] = "unplanned"
    first, second, third = content(write_report(plan, tmp_path / "plan.html", SETTINGS, driven=driven))[
        "rows"
    ]
    assert first["faults"] == ["stops planned but not driven: 2; driven but not planned, so not shown: 1"]
    assert (first["score"], first["sharedLegs"], second["score"]) == (0, 1, 0)
    assert "faults" not in second and "score" not in third
