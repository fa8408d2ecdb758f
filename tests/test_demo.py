import json
import re
from dataclasses import replace

import pytest

from drivelike.demo import demo
from drivelike.errors import OutputError
from drivelike.io.challenge.layout import FOLDERS, DataFolder
from drivelike.settings import FleetSettings, Settings
from drivelike.synthetic.city import City
from drivelike.synthetic.fleet import Firm

TINY = City(depots=1, days=1, new_days=1, routes_per_day=1, zones_per_route=3, stops_per_zone=2)
FEW = Firm(vans=2, stops_per_van=3, days=2)


def run(root, city=TINY, method="shortest", firm=FEW):
    return demo(root, Settings(method=method, jobs=1, fleet=FleetSettings(iterations=200)), city, firm)


def contents(root):
    return {path: path.read_bytes() for path in root.rglob("[!.]*") if path.is_file()}


def test_learning_finds_habits_and_the_day_goes_from_orders_to_sheets(tmp_path):
    told = run(tmp_path, City(depots=1, days=14), "inverse", firm=None)
    scores = {
        name: float(score) for name, score in re.findall(r"^(\w+)[a-z ]* (0\.\d{4})", told, re.MULTILINE)
    }
    assert scores["Drivers"] == 0 < scores["Learned"] < scores["Shortest"] / 2
    assert "<html" in (tmp_path / "report.html").read_text()
    official = json.loads(DataFolder(tmp_path).scores.read_text())["submission_score"]
    assert scores["Learned"] == pytest.approx(official, abs=1e-4)

    assert int(re.search(r"(\d+) of 48 orders", told)[1]) >= 40
    assert (tmp_path / "day" / "sheets.html").read_text().count("back at") == 4


def test_it_runs_in_an_empty_data_folder_and_again_over_its_own_work(tmp_path):
    for folder in FOLDERS:
        (tmp_path / folder).mkdir()
        (tmp_path / folder / ".gitkeep").touch()
    (tmp_path / "notes.txt").write_text("mine")
    run(tmp_path)
    first = contents(tmp_path)
    run(tmp_path, replace(TINY, seed=1))
    assert contents(tmp_path)[tmp_path / "stops.csv"] != first[tmp_path / "stops.csv"]
    assert (tmp_path / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize(
    ("name", "after_a_demo"),
    [
        ("model_build_inputs/route_data.json", False),
        ("model_build_outputs/model.json", False),
        ("report.html", False),
        ("model_apply_inputs/new_route_data.json", True),
        ("history.csv", True),
        ("day/sheets.html", False),
        ("day/orders.csv", True),
    ],
)
def test_it_never_replaces_a_users_file(tmp_path, name, after_a_demo):
    if after_a_demo:
        run(tmp_path)
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(OutputError, match="not the demo's own"):
        run(tmp_path)
    assert contents(tmp_path) == before
