import errno
import os
import re
from pathlib import Path

import pandas as pd
import pytest

from drivelike.cli.main import main
from drivelike.io.files import exclusive
from drivelike.synthetic.fleet import Firm

PLAN = "plan stops.csv --model model --vehicles vehicles.csv --out plan.csv"


def run(command):
    return main(["fleet", *command.split(), "--config", "quick.toml", "--jobs", "1"])


@pytest.fixture(autouse=True)
def planned(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    firm = Firm(vans=2, stops_per_van=5, days=4)
    for name in ("history", "stops", "vehicles"):
        getattr(firm, name)().to_csv(f"{name}.csv", index=False)
    Path("quick.toml").write_text("method = 'markov'\n[fleet]\niterations = 30\n")
    assert run("build history.csv --model model") == run(PLAN) == 0


def files():
    return {
        path: path.read_bytes() for path in Path().rglob("*") if path.is_file() and path.suffix != ".lock"
    }


def test_build_plan_and_backtest_keep_stderr_empty(capsys):
    assert len(pd.read_csv("plan.csv")) == 12
    assert run("backtest history.csv --days 2 --beta 0,1 --method markov --capacity 15 --out days.csv") == 0
    printed = capsys.readouterr()
    assert "Means over 2 days" in printed.out
    assert not printed.err
    assert pd.read_csv("days.csv")["beta"].tolist() == [0, 1, 0, 1]


def test_options_reach_the_plan():
    options = "--vehicles 5 --capacity 1 --overload 9900 --at-most --beta 0"
    assert run(f"plan stops.csv --model model --out p.csv {options}") == 0
    assert pd.read_csv("p.csv")["vehicle"].nunique() == 1


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("plan stops.csv --model model --vehicles vehicles.csv --out stops.csv", "also an input"),
        (PLAN.replace("model model", "model nowhere"), "holds no model"),
        (f"{PLAN} --beta 2", "beta"),
        ("build stops.csv --model model", "in which order the stops were driven"),
    ],
)
def test_a_refusal_is_one_line_and_changes_no_file(command, message, capsys):
    before = files()
    assert run(command) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert files() == before


@pytest.mark.parametrize("command", ["build history.csv --model model --method markov", f"{PLAN} --beta 0"])
def test_a_full_disk_leaves_the_earlier_output(command, monkeypatch, capsys):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    before = files()
    monkeypatch.setattr(os, "fsync", full)
    assert run(command) == 1
    assert "cannot write" in capsys.readouterr().err
    assert files() == before


def test_two_builds_cannot_share_a_folder(capsys):
    with exclusive(Path("model")):
        assert run("build history.csv --model model") == 1
    assert "another run" in capsys.readouterr().err


def test_a_plan_that_leaves_stops_out_is_written_in_full_and_exits_with_3(capsys):
    assert run("plan stops.csv --model model --vehicles 1 --capacity 5 --out part.csv --out part.html") == 3
    plan, said = pd.read_csv("part.csv"), capsys.readouterr()
    assert set(plan["stop"]) == {"depot", *pd.read_csv("stops.csv")["stop"]}
    assert plan["note"].notna().equals(plan["vehicle"].isna()) and plan["load"].max() <= 5
    assert "short" in said.out and not said.err


def test_the_price_of_likeness_is_given_on_request(capsys):
    assert run(f"{PLAN} --show-price") == run(f"{PLAN} --beta 0") == 0
    said = capsys.readouterr().out
    (shortest,), (familiar, least) = (
        re.findall(rf"{line}.* ([\d.]+) km", said) for line in ("The shortest", "Planned")
    )
    assert float(shortest) == float(least) < float(familiar)
