"""The commands on an export that needs settings, which only `build` is given."""

import shutil

import pandas as pd
import pytest

from drivelike.cli.main import main
from drivelike.synthetic.fleet import Firm

FIRM = Firm(vans=2, stops_per_van=4, days=3)
PLAN = "fleet plan orders.csv --model model --vehicles vehicles.csv --out plan.csv"


def run(command):
    return main([*command.split(), "--jobs", "1"])


def export(table, path):
    dates = pd.to_datetime(table["date"]).dt.strftime("%d/%m/%Y")
    table.assign(date=dates).rename(columns={"stop": "Account"}).to_csv(path, index=False)


@pytest.fixture(scope="module")
def planned(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder := tmp_path_factory.mktemp("planned"))
        export(FIRM.history(), "history.csv")
        export(FIRM.stops(), "orders.csv")
        export(FIRM.driven(FIRM.days), "driven.csv")
        FIRM.vehicles().to_csv("vehicles.csv", index=False)
        reading = "--column stop_id=Account --day-first --departure 07:30"
        assert run(f"build history.csv --model model --method markov {reading}") == 0
        assert run(PLAN) == 0
    return folder


@pytest.fixture(autouse=True)
def desk(planned, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(planned, tmp_path / "desk"))
    return tmp_path / "desk"


def test_a_report_reads_tables_as_the_model_remembers(desk):
    report = "report plan.csv --driven driven.csv --model model"
    assert run(f"{report} --out told.html --column stop_id=Account --day-first --departure 07:30") == 0
    assert run(f"{report} --out silent.html") == 0
    assert (desk / "silent.html").read_text() == (desk / "told.html").read_text()


def test_a_plan_replaces_driven_visits_only_if_the_user_insists(desk, capsys):
    assert run("update driven.csv --model model") == 0
    before = (desk / "model/model.json").read_text()
    assert run("update plan.csv --model model") == 1
    assert "is a plan, and would replace the known visits" in capsys.readouterr().err
    assert (desk / "model/model.json").read_text() == before
    assert run("update plan.csv --model model --force") == 0
    assert "2 corrected" in capsys.readouterr().out


def test_a_plan_is_history_for_a_new_day(capsys):
    for said in ("2 new", "2 already known"):
        assert run("update plan.csv --model model") == 0
        assert said in capsys.readouterr().out


def test_a_plan_whose_visits_are_all_done_corrects_a_known_day(capsys):
    assert run("update plan.csv --model model") == 0
    visits = pd.read_csv("plan.csv").query("sequence > 0")
    visits = visits.assign(arrival=[f"{9 + turn}:00" for turn in visits["sequence"]])
    visits[["vehicle", "stop", "arrival"]].to_csv("visits.csv", index=False)
    assert run("replan plan.csv --model model --done visits.csv --out over.csv") == 0
    assert run("update over.csv --model model") == 0
    assert "2 corrected" in capsys.readouterr().out


def test_only_the_users_own_tables_are_expected_to_have_their_headers(capsys):
    replan = "replan plan.csv --model model --out plan-2.csv"
    assert run(replan) == 0
    assert "has no header" not in capsys.readouterr().out
    FIRM.stops()[-1:].assign(stop="New", demand=0).to_csv("late.csv", index=False)
    assert run(f"{replan} --add late.csv") == 0
    assert "late.csv has no header 'Account'" in capsys.readouterr().out


def test_one_route_is_not_plural(capsys):
    assert run("fleet plan orders.csv --model model --vehicles 1 --capacity inf --out one.csv") == 0
    assert "Planned 1 route:" in capsys.readouterr().out
