import json
from dataclasses import replace
from statistics import fmean

import pytest

from drivelike.domain.errors import OutputError
from drivelike.domain.settings import Settings
from drivelike.formats.challenge.layout import FOLDERS, DataFolder
from drivelike.synthetic.city import City
from drivelike.workflows.demo import demo
from drivelike.workflows.parallel import Pool

TINY = City(depots=1, days=1, new_days=1, routes_per_day=1, zones_per_route=3, stops_per_zone=2)


def run(root, city=TINY, method="shortest"):
    settings = Settings(method=method, jobs=1)
    return demo(root, city, settings, Pool(settings))


def contents(root):
    return {path: path.read_bytes() for path in root.rglob("[!.]*") if path.is_file()}


def test_learning_finds_habits_that_the_shortest_tour_misses(tmp_path):
    outcomes = run(tmp_path, City(depots=1, days=14), "inverse")
    scores = {name: fmean(route.score for route in routes) for name, routes in outcomes.items()}
    assert scores["Drivers"] == 0 < scores["Learned"] < scores["Shortest tour"] / 2
    assert "<html" in (tmp_path / "report.html").read_text()
    official = json.loads(DataFolder(tmp_path).scores.read_text())["submission_score"]
    assert scores["Learned"] == pytest.approx(official)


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
