import datetime

import numpy as np
import pandas as pd
import pytest

import drivelike
from drivelike import fleet
from drivelike.geography import metres_apart
from drivelike.problem.schedule import Schedule
from drivelike.travel.ranges import ArrivalRanges
from tests.sample_routes import settings_for

SETTINGS = settings_for("markov", fleet=fleet.FleetSettings(iterations=50))
ANGLES = np.linspace(0, 5.5, 21)
PLACES = (52, 5) + np.column_stack((np.sin(ANGLES), np.cos(ANGLES))) / 50


def driven(days, noise=0.4):
    tables = []
    for day in days:
        seconds = (metres_apart(PLACES[:-1], PLACES[1:]) / 6 + 240) * np.random.default_rng(day).lognormal(
            0, noise, 20
        )
        start = pd.Timestamp("2025-01-01 08:00") + datetime.timedelta(day)
        stops = {"stop": ["depot", *(f"C{k}" for k in range(20))], "lat": PLACES[:, 0], "lng": PLACES[:, 1]}
        arrival = start + pd.to_timedelta(np.append(0, seconds.cumsum()).round(), "s")
        tables.append(pd.DataFrame({"date": start.date(), "vehicle": "Van", **stops, "arrival": arrival}))
    return pd.concat(tables, ignore_index=True)


def planned(model, days):
    plans = drivelike.plan(model, days.drop(columns="arrival").assign(departure="08:00"), SETTINGS)
    return plans, plans.table.merge(days, on=["date", "stop"], suffixes=("", "_real")).query("sequence > 0")


@pytest.fixture(scope="module")
def model():
    return drivelike.fit(driven(range(200)), SETTINGS)


def test_four_arrivals_in_five_are_in_their_range_which_widens_along_the_route(model):
    _, both = planned(model, driven(range(200, 300)))
    assert 0.7 < both["arrival_real"].between(both["eta_from"], both["eta_to"]).mean() < 0.9
    assert both["arrival"].between(both["eta_from"], both["eta_to"]).all()
    widths = (both["eta_to"] - both["eta_from"]).groupby(both["sequence"]).mean()
    assert 2 * widths[1] < widths[20] < pd.Timedelta(minutes=45)


def test_updates_widen_the_ranges_when_days_grow_less_regular(model):
    newer = model
    for first in (200, 230):
        newer = drivelike.update(newer, driven(range(first, first + 30), noise=0.8), SETTINGS)
    before, after = (np.ptp(planned(own, driven([300]))[0].routes[0].ranges[-1]) for own in (model, newer))
    assert after > 1.3 * before


def test_no_range_starts_before_its_window_and_none_is_given_without_stamps(model):
    day = driven([300])
    _, both = planned(model, day.assign(window_start=np.where(day["stop"] == "C9", "11:00", "")))
    assert both.set_index("stop")["eta_from"]["C9"].time() == datetime.time(11)
    unstamped = driven(range(9)).drop(columns="arrival").assign(sequence=lambda table: table.index % 21)
    assert "eta_from" not in planned(drivelike.fit(unstamped, SETTINGS), day)[0].table


def test_sheets_show_the_range_and_the_plan_reads_back_as_history(model, tmp_path):
    plans, both = planned(model, driven([300]))
    plans.write(tmp_path / "sheets.html", tmp_path / "plan.csv")
    last = both.iloc[-1]
    assert f"{last.eta_from:%H:%M}–{last.eta_to:%H:%M}" in (tmp_path / "sheets.html").read_text("utf-8")
    assert np.isinf(
        drivelike.update(model, tmp_path / "plan.csv", SETTINGS, force=True).history[-1].day.jobs.windows
    ).all()


def test_both_backtests_report_the_error_and_the_coverage():
    history = driven(range(60))
    for test in (
        drivelike.backtest(history, SETTINGS, methods=["markov"]),
        fleet.backtest(history, days=12, settings=SETTINGS),
    ):
        ours = test.standings()[test.method]
        assert 2 < ours.minutes_off < 12 and 0.6 < ours.in_range <= 1
        assert f"its 80% ranges hold {ours.in_range:.0%}" in test.verdict


def test_doubt_cannot_move_a_stop_beyond_the_ends_of_its_route():
    elapsed, rng = np.linspace(0, 7200, 20), np.random.default_rng(0)
    timing = Schedule(0.0, elapsed, 0 * elapsed, 0 * elapsed, 7200.0, 7200.0, 0.0, False, np.diff(elapsed))
    for at_stake in (0.0, 1.0):
        errors = [
            np.column_stack((elapsed, *np.full((2, 20), at_stake), rng.normal(0, 600, 20))) for _ in range(9)
        ]
        ranges = ArrivalRanges.fitted(errors)
        sure, unsure = (ranges.around(timing, confidence) for confidence in (1.0, 0.3))
        assert (unsure - sure).max() <= 7200 * at_stake
