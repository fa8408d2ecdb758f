import logging
import sys

import numpy as np
import pytest

from drivelike.solvers import gurobi

gurobipy = pytest.importorskip("gurobipy")


@pytest.fixture(autouse=True)
def fresh_process(caplog):
    caplog.set_level(logging.INFO)
    gurobi._environment.cache_clear()
    gurobi._hand_over.cache_clear()
    yield
    gurobi._environment.cache_clear()


def solves_a_ring_of(nodes):
    found = gurobi.GurobiSolver().solve(1 - np.roll(np.eye(nodes), 1, axis=1))
    return found.optimal and found.tour.tolist() == list(range(nodes))


def test_cp_sat_takes_over_without_gurobipy_and_says_so_once(monkeypatch, caplog):
    monkeypatch.setitem(sys.modules, "gurobipy", None)
    assert solves_a_ring_of(5)
    assert solves_a_ring_of(6)
    assert caplog.messages == ["gurobipy is not installed, so CP-SAT takes over."]


@pytest.mark.parametrize("licence", [None, "TYPE=NODE\nEXPIRATION=2020-01-01\n"], ids=["missing", "unusable"])
def test_cp_sat_takes_over_without_a_licence(licence, tmp_path, monkeypatch, caplog, capfd):
    if licence:
        (tmp_path / "gurobi.lic").write_text(licence)
    monkeypatch.setenv("GRB_LICENSE_FILE", str(tmp_path / "gurobi.lic"))
    assert solves_a_ring_of(5)
    assert "Gurobi did not start" in caplog.text
    assert capfd.readouterr() == ("", "")


def test_problems_past_the_free_licence_are_solved_too():
    assert solves_a_ring_of(50)
