"""Large days, which are planned a few vehicles at a time. Districts are made small here."""

import numpy as np
import pandas as pd
import pytest

import drivelike
from drivelike import fleet
from drivelike.assignment import districts, methods
from drivelike.geography import metres_apart, metres_between, metres_to_neighbour
from drivelike.problem import route
from drivelike.solvers.fleet import FleetSolver
from drivelike.synthetic.fleet import Firm
from drivelike.travel.pace import Pace
from tests.sample_routes import settings_for

FIRM = Firm(vans=8, stops_per_van=30, window_share=0.2)
SETTINGS = settings_for("shortest", fleet=fleet.FleetSettings(iterations=300))
STOPS, VEHICLES = FIRM.stops(), FIRM.vehicles().assign(capacity=1000)


@pytest.fixture(scope="module")
def planner():
    return drivelike.Planner(drivelike.fit(FIRM.history(), SETTINGS), SETTINGS)


@pytest.fixture
def searched(monkeypatch):
    """The number of vehicles in each search."""
    sizes, shortlist = [], FleetSolver.shortlist

    def counted(self, *arguments):
        sizes.append(len(self.problem.vehicles))
        return shortlist(self, *arguments)

    monkeypatch.setattr(FleetSolver, "shortlist", counted)
    for module in (districts, methods):
        monkeypatch.setattr(module, "DISTRICT_STOPS", 90)
    return sizes


def served(planner, stops=STOPS, vehicles=VEHICLES):
    plan = fleet.plan(planner, stops, vehicles)
    visits = plan[plan["sequence"].fillna(0) > 0].set_index("stop")
    assert visits.index.is_unique
    assert not visits["lateness_minutes"].any()
    assert (visits["load"] <= visits["vehicle"].map(vehicles.set_index("vehicle")["capacity"])).all()
    return visits


def test_windows_alone_need_no_search(planner, searched):
    assert len(served(planner)) == 240
    assert searched == []


def test_an_overloaded_van_is_relieved_by_its_neighbours_alone(planner, searched):
    usual = served(planner)["vehicle"]
    changed = served(planner, vehicles=VEHICLES.assign(capacity=[40, *[1000] * 7]))["vehicle"]
    assert len(changed) == 240
    assert searched == [2]
    assert set(usual[usual != changed[usual.index]]) == {"Van 1"}


def test_districts_grow_until_a_vehicle_with_the_skill_is_among_them(planner, searched):
    usual = served(planner)["vehicle"]
    far = usual.index[usual == "Van 5"][0]
    stops = STOPS.assign(skills=np.where(STOPS["stop"] == far, "lift", ""))
    visits = served(planner, stops, VEHICLES.assign(skills=["lift", *[""] * 7]))
    assert len(visits) == 240
    assert visits.loc[far, "vehicle"] == "Van 1"
    assert searched == [2, 4, 8]


def test_a_locked_stop_stays_on_its_vehicle_when_a_van_is_missing(planner, searched):
    locked = STOPS["stop"][STOPS["window_end"] == ""].iloc[-1]
    stops = STOPS.assign(required_vehicle=np.where(STOPS["stop"] == locked, "Van 2", ""))
    visits = served(planner, stops, VEHICLES[VEHICLES["vehicle"] != "Van 3"].assign(capacity=75))
    assert len(visits) == 240
    assert visits.loc[locked, "vehicle"] == "Van 2"


def test_a_spare_vehicle_gets_work(planner, searched):
    vehicles = VEHICLES.reindex(range(9), method="ffill").assign(vehicle=[*VEHICLES["vehicle"], "Spare"])
    assert served(planner, vehicles=vehicles)["vehicle"].nunique() == 9


@pytest.mark.parametrize("count", [1, 300, 1100])
def test_distances_by_tiles_and_by_tree_are_those_of_each_pair(count):
    places = np.random.default_rng(0).uniform((52, 5), (53, 6), (count, 2)).round(2)
    tails, heads = np.indices((count, count)).reshape(2, -1)
    metres = metres_apart(places[tails], places[heads]).reshape(count, count)
    assert (metres_between(places) == metres).all()
    assert metres_to_neighbour(places) == pytest.approx(np.where(metres > 0, metres, np.inf).min(axis=1))


def test_a_large_day_is_planned_alike_without_its_whole_matrix(planner, searched, monkeypatch):
    vehicles, tables = VEHICLES.assign(capacity=[40, *[1000] * 7]), []
    for large in (10_000, 100):
        monkeypatch.setattr(route, "_LARGE", large)
        tables.append(fleet.plan(planner, STOPS, vehicles))
        monkeypatch.delattr(route.CrowTimes, "matrix", raising=False)
    assert tables[0].equals(tables[1])


def test_estimates_for_some_legs_are_those_of_the_matrix_even_once_that_is_changed():
    times = route.CrowTimes(np.random.default_rng(0).uniform((52, 5), (53, 6), (9, 2)), Pace().seconds_for)
    nodes = np.array([0, 7, 3])
    before = times.between(nodes[:-1], nodes[1:]), times.among(nodes)
    assert (before[0] == times.matrix[[0, 7], [7, 3]]).all()
    assert (before[1] == times.matrix[np.ix_(nodes, nodes)]).all()
    times.matrix[0, 7] = 1.0
    assert times.between(nodes[:1], nodes[1:2]) == times.among(nodes)[0, 1] == 1.0


def test_an_order_that_no_vehicle_can_carry_does_not_bring_a_search_of_the_whole_day(planner, searched):
    stops = STOPS.assign(demand=STOPS["demand"].mask(STOPS["stop"] == STOPS["stop"].iloc[5], 99_999))
    assert len(served(planner, stops)) == 239
    assert set(searched) == {2}


def test_nor_does_a_vehicle_that_can_carry_no_order(planner, searched):
    spare = VEHICLES[:1].assign(vehicle="Spare", capacity=0.5)
    assert len(served(planner, vehicles=pd.concat([VEHICLES, spare]))) == 240
    assert searched == []
