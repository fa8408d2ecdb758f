import json

import numpy as np
import pandas as pd
import pytest

from drivelike import backtest
from drivelike.cli.main import main
from drivelike.dispatch import apply_folder
from drivelike.errors import InputError
from drivelike.evaluation.challenge import score_folder
from drivelike.fitting.models import build_into
from drivelike.io.challenge.layout import DataFolder
from drivelike.io.challenge.writing import write_data_tree
from drivelike.io.sources import open_history
from drivelike.settings import InverseSettings, Settings
from drivelike.synthetic.city import City
from drivelike.synthetic.tables import history_table

SETTINGS = Settings(method="inverse", jobs=1, inverse=InverseSettings(epochs=6))
ROUTES = list(City(days=10, zones_per_route=8, stops_per_zone=2).history())
EARLIER, LATER = ROUTES[:48], ROUTES[48:]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    write_data_tree(root := tmp_path_factory.mktemp("data"), ROUTES, [])
    return root


@pytest.fixture
def table():
    return history_table(ROUTES[-24:])


@pytest.fixture(scope="module")
def result(folder):
    return backtest(folder, SETTINGS, methods=["inverse", "markov"], curves=True)


class Quickest:
    """Keeps all that it is shown."""

    def fit(self, history):
        self.history, self.asked = list(history), []

    def arc_costs(self, route):
        self.asked.append(route)
        return route.times


def test_scores_as_build_apply_and_score_do_on_the_same_split(result, tmp_path):
    write_data_tree(tmp_path, EARLIER, LATER)
    build_into(tmp_path / "model_build_outputs", open_history(tmp_path, SETTINGS), SETTINGS)
    apply_folder(DataFolder(tmp_path), SETTINGS)
    scores = {trial.key.id: trial.outcomes["inverse"].score for trial in result.trials}
    assert scores == pytest.approx(score_folder(DataFolder(tmp_path)).route_scores)
    assert result.held_out == (LATER[0].route.key.date, LATER[-1].route.key.date)


def test_answers_overall_and_per_depot(result):
    overall, depots = result.standings(), [result.standings(depot) for depot in ("DEP1", "DEP2")]
    assert list(overall) == ["inverse", "markov", "shortest", "drivers"]
    assert overall["inverse"].score == pytest.approx(np.mean([own["inverse"].score for own in depots]))
    assert overall["inverse"].score_ratio.high < 1
    assert overall["shortest"].drive_ratio.high < 1
    assert result.verdict.startswith("Yes")
    assert [line.split()[0] for line in str(result).splitlines() if "Routes" in line] == [
        "DEP1",
        "DEP2",
        "All",
    ]


def test_curves_run_from_the_untrained_to_the_tested_model(result, folder):
    curves = result.curves
    assert curves.epochs == (0, 1, 2, 5, 6)
    assert curves.out_of_sample[-1] == pytest.approx(result.standings()["inverse"].score)
    assert curves.in_sample[-1] < curves.in_sample[0]
    brief = Settings(jobs=1, inverse=InverseSettings(epochs=2))
    shorter = backtest(folder, brief, methods=["shortest"], curves=True).curves
    assert (shorter.losses, shorter.in_sample) == (curves.losses[:2], curves.in_sample[:3])


def test_nothing_of_a_held_out_day_reaches_a_method(table):
    table = table.drop(columns="service_seconds")
    last = (table["date"] == table["date"].max()) & (table["type"] == "stop")
    other = table.copy()
    other.loc[last, "sequence"] = 100 - table.loc[last, "sequence"]
    other.loc[last, "arrival"] = [
        f"{9 + turn % 100 // 6 - 12}:{turn % 6}0" for turn in other.loc[last, "sequence"]
    ]
    other.loc[last, "rating"] = "Low"
    spies = Quickest(), Quickest()
    scores = [
        backtest(history, SETTINGS, methods=[spy], days=1).standings()["Quickest"].score
        for history, spy in zip((table, other.sample(frac=1, random_state=0)), spies, strict=True)
    ]
    assert scores[0] != scores[1]
    assert [driven.route.key for driven in spies[0].history] == [
        driven.route.key for driven in ROUTES[-24:-6]
    ]
    for ours, theirs in zip(*([*(d.route for d in spy.history), *spy.asked] for spy in spies), strict=True):
        np.testing.assert_equal(vars(ours), vars(theirs))


def test_the_users_own_plan_is_an_entrant_where_it_is_given(table):
    table["planned_sequence"] = table["sequence"].where(~table["route_id"].str.endswith("-3"))
    result = backtest(table, SETTINGS, methods=["inverse"], days=2)
    planned = result.standings()["planned"]
    assert (planned.routes, planned.score, planned.shared_legs) == (8, 0, 1)
    assert result.verdict.startswith("No")
    assert "farther from the driven routes than your own planned order" in result.verdict


def test_own_costs_and_own_sequences(folder):
    answers = {d.route.key: [d.route.stops[stop] for stop in d.tour] for d in LATER}

    class Oracle:
        def fit(self, history):
            pass

        def sequence(self, route):
            route.times[:] = 0  # Must not touch the route by which everyone is judged.
            return answers[route.key]

    class OnlyTheDrivenArcs(Quickest):
        name = "arcs"

        def arc_costs(self, route):
            tour, costs = route.tour_of(answers[route.key]), np.full(route.times.shape, np.inf)
            costs[tour, np.roll(tour, -1)] = -1
            return costs

    standings = backtest(folder, SETTINGS, methods=[Oracle(), OnlyTheDrivenArcs(), Quickest()]).standings()
    assert len({repr(standings[name]) for name in ("Oracle", "arcs", "drivers")}) == 1  # They hold NaN.
    assert repr(standings["Quickest"]) == repr(standings["shortest"])
    assert standings["drivers"].drive_seconds > 0


def method(**functions):
    return type("Mine", (), {"fit": lambda self, history: None, **functions})()


@pytest.mark.parametrize(
    ("methods", "message"),
    [
        (
            [method(sequence=lambda self, route: route.stops[1:])],
            r"'Mine', route RouteID_DEP1.*every stop once",
        ),
        ([method(arc_costs=lambda self, route: route.times[1:])], r"'Mine', route RouteID_DEP1.*shape"),
        ([method(arc_costs=lambda self, route: route.times * np.nan)], "NaN"),
        ([method()], "is no method"),
        ([Quickest], "is no method"),
        ([Quickest(), Quickest()], "'Quickest' is taken"),
        (["invers"], "no method 'invers'"),
        (["absent.py:Mine"], "no file absent.py"),
        (["json:Mine"], "cannot import"),
    ],
)
def test_a_faulty_method_is_named(folder, methods, message):
    with pytest.raises(InputError, match=message):
        backtest(folder, SETTINGS, methods=methods)


def test_needs_dates_to_split_on(table):
    with pytest.raises(InputError, match="two dates or more"):
        backtest(table.drop(columns="date"), SETTINGS)
    for days in (0, 4):
        with pytest.raises(InputError, match="choose from 1 to 3"):
            backtest(table, SETTINGS, days=days)


def test_faulty_and_undated_routes_cost_only_themselves(tmp_path, caplog):
    write_data_tree(tmp_path, ROUTES[-12:], [])
    undated, unordered = (driven.route.key.id for driven in ROUTES[-2:])
    for name, route_id, field in (
        ("route_data", undated, "date_YYYY_MM_DD"),
        ("actual_sequences", unordered, "actual"),
    ):
        content = json.loads((path := tmp_path / "model_build_inputs" / f"{name}.json").read_text())
        del content[route_id][field]
        path.write_text(json.dumps(content))
    result = backtest(tmp_path, SETTINGS, methods=[spy := Quickest()])
    assert (len(spy.history), len(result.trials)) == (6, 4)
    assert undated in caplog.text and unordered in caplog.text
    assert result.verdict.startswith("Too early")


def test_command_runs_a_file_of_ones_own_on_workers_and_writes_both_files(folder, tmp_path, capsys):
    (tmp_path / "mine.py").write_text(
        "import numpy as np\n"
        "class Flat:\n"
        "    def fit(self, history): self.scale = len(list(history))\n"
        "    def arc_costs(self, route): return np.multiply(route.times, self.scale > 0)\n"
    )
    out, chart = tmp_path / "routes.csv", tmp_path / "curves.png"
    options = ["--method", f"{tmp_path}/mine.py:Flat", "--out", str(out), "--days", "6"]
    assert main(["backtest", str(folder), *options, "--jobs", "2"]) == 0
    scores = pd.read_csv(out).pivot(index="route_id", columns="method", values="score")
    assert len(scores) == 36 and scores["Flat"].equals(scores["shortest"])
    assert "Not shown" in capsys.readouterr().out

    write_data_tree(tmp_path, ROUTES[:12], [])
    assert (
        main(["backtest", str(tmp_path), "--method", "inverse", "--curves", str(chart), "--jobs", "1"]) == 0
    )
    assert chart.read_bytes().startswith(b"\x89PNG")
