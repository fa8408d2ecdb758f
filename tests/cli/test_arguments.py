import re

import pytest

from drivelike.cli.main import main


def test_the_version_needs_no_command(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["--version"])
    assert re.fullmatch(r"drivelike \d+\.\d+\S*\n", capsys.readouterr().out)


def test_plan_points_to_fleet_plan(capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["plan", "orders.csv", "--model", "model"])
    assert "use 'fleet plan'" in capsys.readouterr().err
