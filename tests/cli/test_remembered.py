"""The commands on an export that needs settings, which only `build` is given."""

import shutil

import pandas as pd
import pytest

from drivelike.cli.main import main
from drivelike.synthetic.fleet import Firm

FIRM = Firm(vans=2, stops_per_van=4, days=3)
PLAN = "fleet plan orders.csv --model model --vehicles 2 --capacity inf --out plan.csv"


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
