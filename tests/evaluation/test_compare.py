import json

import pandas as pd
import pytest

from drivelike.cli.main import main
from drivelike.errors import InputError
from drivelike.evaluation.challenge import score_folder
from drivelike.evaluation.compare import compare
from drivelike.io.challenge.layout import DataFolder
from drivelike.io.challenge.writing import write_data_tree
from drivelike.settings import Settings
from drivelike.synthetic.city import City
from drivelike.synthetic.tables import history_table

SETTINGS = Settings(jobs=1)
ROUTES = list(City(new_days=2, zones_per_route=5, stops_per_zone=2).new_routes())
DRIVEN = {d.route.key.id: [d.route.stops[stop] for stop in d.tour] for d in ROUTES}
SWAPPED = {route: [depot, second, first, *rest] for route, (depot, first, second, *rest) in DRIVEN.items()}
FIRST = next(iter(DRIVEN))


def proposals(path, orders):
    content = {
        route: {"proposed": {stop: k for k, stop in enumerate(stops)}} for route, stops in orders.items()
    }
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(content))
    return path


def plan_table(orders):
    table = history_table(ROUTES).drop(columns=["arrival", "rating"])
    table["sequence"] = [
        orders[route].index(stop) for route, stop in table[["route_id", "stop_id"]].to_numpy()
    ]
    return table


def test_says_how_far_apart_two_files_are(tmp_path):
    a, b = (
        proposals(tmp_path / "a.json", DRIVEN),
        proposals(tmp_path / "b.json", DRIVEN | {FIRST: SWAPPED[FIRST]}),
    )
    comparison, legs = compare(a, b), len(DRIVEN[FIRST])
    first, *others = comparison.gaps.values()
    assert first == pytest.approx(((legs - 3) / legs, 2 / (legs - 1)))
    assert set(others) == {(1, 0)}
    assert "11 of 12 routes the same" in str(comparison) and FIRST in str(comparison)


def test_command_says_which_is_closer_by_the_challenges_score(tmp_path, capsys):
    write_data_tree(tmp_path, [], ROUTES)
    a = proposals(tmp_path / "model_apply_outputs" / "proposed_sequences.json", SWAPPED)
    assert (
        main(["compare", str(a), str(proposals(tmp_path / "b.json", DRIVEN)), "--data", str(tmp_path)]) == 0
    )
    printed = capsys.readouterr().out
    assert f"{score_folder(DataFolder(tmp_path)).submission_score:.4f}" in printed
    assert "B is 100% closer to the driven routes than A" in printed


def test_tables_and_json_mix(tmp_path):
    a, b = proposals(tmp_path / "a.json", DRIVEN), plan_table(SWAPPED)
    mixed = compare(a, b, history_table(ROUTES), SETTINGS)
    tables = compare(plan_table(DRIVEN).drop(columns=["date", "depot"]), b, history_table(ROUTES), SETTINGS)
    assert mixed == tables
    assert len(mixed.trials) == 12 and mixed.standings()["A"].score == 0 < mixed.standings()["B"].score


def test_routes_that_do_not_pair_are_counted_and_left_out(tmp_path, caplog):
    other = DRIVEN | {FIRST: DRIVEN[FIRST][:-1], "extra": ["D", "a"], "empty": []}
    assert (
        len(compare(proposals(tmp_path / "a.json", DRIVEN), proposals(tmp_path / "b.json", other)).gaps) == 11
    )
    assert "1 of A's routes and 2 of B's" in caplog.text and "route empty" in caplog.text
    with pytest.raises(InputError, match="no route in common"):
        compare(tmp_path / "a.json", proposals(tmp_path / "c.json", {"extra": ["D", "a"]}))


def test_an_id_that_recurs_is_not_guessed(tmp_path):
    table = plan_table(DRIVEN)
    with pytest.raises(InputError, match=r"could be .*2025-04-07.* or .*2025-05-01"):
        compare(proposals(tmp_path / "a.json", DRIVEN), pd.concat([table, table.assign(date="2025-05-01")]))
