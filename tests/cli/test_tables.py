"""Build, apply and update, as a dispatcher types them."""

import shlex
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import drivelike
from drivelike.cli.main import main
from drivelike.io.challenge.writing import write_data_tree
from drivelike.io.files import exclusive
from drivelike.synthetic.city import City
from tests.sample_tables import history_table, stops_table

CITY = City(depots=1, days=3, new_days=1, routes_per_day=2, zones_per_route=4, stops_per_zone=2)


def run(command):
    return main([*shlex.split(command), "--jobs", "1"])


def files(folder):
    return {path: (path.stat().st_ino, path.read_bytes()) for path in Path(folder).rglob("[!.]*.*")}


@pytest.fixture(autouse=True)
def desk(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    history_table(CITY.history()).to_csv("history.csv", index=False)
    history_table(CITY.new_routes()).to_csv("today.csv", index=False)
    stops_table(CITY.new_routes()).to_csv("stops.csv", index=False)
    assert run("build history.csv --model model --method inverse") == 0


def test_apply_writes_every_output_and_says_that_times_are_estimates(capsys):
    assert run("apply stops.csv --model model --out plan.csv --out out/plan.gpx") == 0
    said = capsys.readouterr()
    assert "estimated from coordinates" in said.out
    assert not said.err
    assert len(pd.read_csv("plan.csv")) == len(pd.read_csv("stops.csv"))
    assert Path("out/plan.gpx").read_text().count("<rte>") == 2


def test_options_supply_what_a_bare_table_lacks_and_override_the_settings():
    Path("bare.csv").write_text("Rit;Klant;Y;X;Dag\n1;a;52,01;5,0;03/04/2025\n1;b;52,02;5,0;03/04/2025\n")
    Path("times.csv").write_text("from,to,minutes\ndepot,a,5\na,b,7\ndepot,b,20\n")
    Path("my.toml").write_text('[tables]\ndeparture = "6:00"\ncolumns = {lat = "Y", lng = "X", date = "Dag"}')
    columns = "--config my.toml --column route_id=Rit --column stop_id=Klant --day-first"
    lacking = "--depot 52,5 --departure 9:00 --matrix times.csv"
    assert run(f"apply bare.csv --model model --out plan.csv {columns} {lacking}") == 0
    assert pd.read_csv("plan.csv", sep=";").arrival[0][:10] == "2025-04-03"
    assert pd.read_csv("plan.csv", sep=";").arrival[0][11:] in ("09:05:00", "09:20:00")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("apply stops.csv --model model --out ./stops.csv", "would be overwritten"),
        ("apply stops.csv --model model --matrix today.csv --out today.csv", "would be overwritten"),
        ("apply stops.csv --model model --out plan.csv --out plan.doc", "end its name in"),
        ("apply stops.csv --model model", "--out plan.csv"),
        ("apply stops.csv --model elsewhere --out plan.csv", "holds no model"),
        ("apply stop.csv --model model --out plan.csv", "does not exist"),
        ("apply stops.csv --model model --out plan.csv --depot 152,5", "depot"),
        ("apply stops.csv --model model --out plan.csv --departure early", "no time of day"),
        ("build history.csv", "--model"),
        ("build stops.csv --model model", "in which order"),
        ("update today.csv --model elsewhere", "holds no model"),
    ],
)
def test_a_mistake_gets_one_clear_error_and_changes_nothing(command, message, capsys):
    before = files(".")
    assert run(command) == 1
    assert message in capsys.readouterr().err
    assert files(".") == before


def test_update_rewrites_the_model_only_if_it_changed_and_never_beside_another_run(capsys):
    with exclusive(Path("model")):
        assert run("update today.csv --model model") == 1
    assert "another run" in capsys.readouterr().err
    assert run("update today.csv --model model") == 0
    assert len(drivelike.load("model").history) == 8
    once = files("model")
    assert run("update today.csv --model model") == 0
    assert files("model") == once


def test_the_api_takes_a_data_folder_too():
    write_data_tree(Path("data"), CITY.history(), CITY.new_routes())
    settings = drivelike.Settings(method="inverse", jobs=1)
    plans = drivelike.plan(drivelike.fit("data", settings), "data", settings)
    assert len(plans.table) == len(pd.read_csv("stops.csv"))
    assert len(drivelike.score(plans, "data", settings).routes) == 2


def test_a_data_folder_needs_no_pandas_and_the_package_alone_no_numpy():
    write_data_tree(Path("data"), CITY.history(), CITY.new_routes())
    script = """
import sys, drivelike.cli.main as cli
assert "numpy" not in sys.modules
for command in ("build data --method inverse", "update data", "apply data"):
    assert cli.main([*command.split(), "--jobs", "1"]) == 0
assert "pandas" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_every_exported_name_exists():
    assert all(getattr(drivelike, name) for name in drivelike.__all__)


def test_an_option_for_tables_is_not_ignored_on_a_data_folder(tmp_path, capsys):
    assert main(["apply", str(tmp_path), "--matrix", "times.csv"]) == 1
    assert "leave out the options for tables" in capsys.readouterr().err


def test_a_fleets_plan_goes_to_several_outputs_and_needs_no_list_of_vehicles():
    orders = pd.read_csv("stops.csv").query("type == 'stop'")[["stop_id", "lat", "lng"]]
    orders.drop_duplicates("stop_id").to_csv("orders.csv", index=False)
    assert run("fleet plan orders.csv --model model --out plan.csv --out plan.gpx") == 0
    assert pd.read_csv("plan.csv").vehicle.nunique() == Path("plan.gpx").read_text().count("<rte>") == 2
