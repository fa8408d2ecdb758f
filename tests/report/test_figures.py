"""The page, the table and the sheets state the same figures, and the page makes a day easy to check."""

import re

import numpy as np
import pandas as pd
import pytest

from drivelike.io.tables.columns import PLAN
from drivelike.io.tables.days import Reading, read_days
from drivelike.io.tables.itineraries import itineraries
from drivelike.io.tables.stated import stated_itineraries
from drivelike.problem.wording import time_and_day
from drivelike.report.writing import write_report
from tests.report.plans import ADDRESS, QUICK, applied, model, orders, shared_out, table, under_way

WINDOWS = ["08:00-09:00", "", "soonish", "08:00-08:30, 12:00-13:00", "", "", "", ""]
LOST = [45.01, 45.02, 45.03, 45.015, 45.025, None, 44.99, 44.98]
PLANS = {
    "fleet": lambda: shared_out(
        orders(8, weight=[1.5] * 7 + [99], window=WINDOWS, lat=LOST, address=ADDRESS, km="theirs"),
        "vehicle,driver,capacity_weight,shift_start | A,Ana,9,07:30 | B,Bo,9,08:00",
    ),
    "trips and a break": lambda: shared_out(
        orders(8, weight=2, volume=0.25, service_minutes=40),
        "vehicle,capacity_weight,capacity_volume,trips,break_minutes,shift_start | A,6,9,3,30,08:00",
    ),
    "pickups and an open end": lambda: shared_out(
        orders(4, type=["pickup", "", "", ""], demand=2), "vehicle,capacity,open_end | A,9,yes"
    ),
    "from home to home": lambda: shared_out(
        orders(6, demand=2),
        "vehicle,capacity,trips,start_lat,start_lng,end_lat,end_lng | A,6,2,45.1,5,45,5.1",
    ),
    "under way": under_way,
    "routes": lambda: applied(
        orders(
            8,
            route=[*"AAABBBB", ""],
            departure="08:00",
            window=WINDOWS,
            lat=LOST,
            reason="theirs",
            back="door",
        )
    ),
    "a night": lambda: applied(
        orders(5, route="N", departure="23:30", service_minutes=20).drop(columns="date")
    ),
    "no departure": lambda: applied(orders(4, route="A")),
    "two orders for a stop": lambda: applied(
        pd.concat([orders(3, route="A", departure="08:00", demand=k, order=f"o{k}") for k in (1, 2)])
    ),
    "trips that the planner adds": lambda: applied(
        orders(6, route="A", departure="08:00", demand=2), vehicles=table("vehicle,capacity,trips | A,6,2")
    ),
}


def comparable(routes):
    """Field by field, without what a table does not hold."""
    for route in routes:
        yield from (route.key, route.vehicle, route.driver, route.home, route.confidence, route.faults)
        yield from (route.capacity, route.trip, route.as_of)
        yield from map(str, (time_and_day(route.leaves), time_and_day(route.back), route.hours, route.km))
        for call in route.calls:
            details = [text for header, text in call.details.items() if text and header not in route.measures]
            yield from call._replace(km=str(call.km), details=details)._asdict().items()


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
@pytest.mark.parametrize("name", PLANS)
def test_a_plans_table_reads_back_as_what_its_sheets_were_made_from(name, suffix, tmp_path):
    (plans := PLANS[name]()).write(path := tmp_path / f"plan{suffix}")
    read = stated_itineraries(read_days(path, PLAN, Reading(QUICK, model().territories)))
    assert list(comparable(read)) == list(comparable(itineraries(plans.lines)))


@pytest.fixture(scope="module")
def day(tmp_path_factory):
    """Fifteen vans, on a date with a 3 in it."""
    folder = tmp_path_factory.mktemp("day")
    stops = orders(
        60, date="2025-03-31", demand=1.5, address=[f"{k} Mill Lane" for k in range(60)], window=""
    )
    stops.loc[7, "demand"], stops.loc[9, "window"], stops.loc[11, "window"] = 99, "soonish", "08:00-11:00"
    vans = pd.DataFrame(
        {"vehicle": [f"Van {k}" for k in range(1, 16)], "capacity": 6, "shift_start": "07:45"}
    )
    (plans := shared_out(stops, vans)).write(folder / "plan.csv", folder / "sheets.html")
    write_report(folder / "plan.csv", settings=QUICK, model=model())
    return folder, plans.table


def test_each_vans_figures_are_those_of_the_table_and_of_the_sheets(viewer, day):
    folder, plan = day
    vans = plan.groupby("vehicle", sort=False)
    stated = {
        "Route": list(vans.groups),
        "Leaves": vans["arrival"].first().str[:5].tolist(),
        "Back": vans["back"].first().str[:5].tolist(),
        "Hours": [f"{hours:.2f}" for hours in vans["route_hours"].first()],
        "km": [f"{km + 1e-6:.1f}" for km in vans["route_km"].first()],
        "Load": [f"{load:g}" for load in vans["load"].last()],
    }
    viewer.open(folder / "plan-report.html")
    assert {label: viewer.column(label)[2:] for label in stated} == stated
    assert viewer.column("km")[0] == f"{vans['route_km'].first().sum():.1f}"
    assert "estimated from coordinates" in viewer.page.inner_text("#times")

    viewer.choose("Van 2")
    own = plan[plan["vehicle"] == "Van 2"]
    home = own["route_km"].iloc[0] - own["km"].max()
    assert f"the way home is {home:.1f} km" in viewer.page.inner_text("#stop-list")
    assert "include the way home" in viewer.page.inner_text("#routes")

    viewer.page.goto((folder / "sheets.html").as_uri())
    index = [line.split("\t") for line in viewer.page.locator("nav tbody tr").all_inner_texts()[:15]]
    assert [cells[2:] for cells in index] == np.transpose(list(stated.values())[1:]).tolist()


def test_stops_are_listed_in_order_after_those_that_need_a_look(viewer, day):
    folder, plan = day
    viewer.open(folder / "plan-report.html")
    assert viewer.column("Route")[:2] == ["All vehicles", "Without a route"]
    assert viewer.listed()[:2] == ["s7", "s9"]
    timed = plan.set_index("stop").loc["s11"]
    viewer.choose(timed["vehicle"])
    own = plan[(plan["vehicle"] == timed["vehicle"]) & (plan["sequence"] > 0)]
    assert viewer.listed()[-len(own) :] == own["stop"].tolist()
    line = viewer.page.locator(".stop", has_text="11 Mill Lane").inner_text().lower()
    promised = f"{timed['eta_from'][:5]}–{timed['eta_to'][:5]}"
    assert all(
        part.lower() in line
        for part in (timed["arrival"][:5], promised, "08:00–11:00", "1.5", timed["reason"])
    )


def test_a_stop_is_found_by_its_address_and_shown_on_the_map(viewer, day):
    viewer.open(day[0] / "plan-report.html").page.fill("#stop-search", "mill lane 42")
    assert viewer.listed() == ["s42"]
    for _ in range(4):
        viewer.page.click("#zoom-in")
    viewer.page.click(".stop")
    assert "42 Mill Lane" in viewer.page.inner_text("#chosen")
    box = viewer.page.locator("#proposed canvas").bounding_box()
    ((x, y),) = [ring[1:] for ring in viewer.painted("proposed")["rings"] if ring[0] == "#18212f"]
    assert 0 < x < box["width"] and 0 < y < box["height"]


def test_a_search_finds_one_van_and_each_van_has_a_mark_of_its_own(viewer, day):
    page = viewer.open(day[0] / "plan-report.html").page
    marks = page.locator("#routes .mark").evaluate_all("(all) => all.map((mark) => mark.innerHTML)")
    assert len(set(marks)) == len(marks) == 15
    for search, found in {"Van 3": ["Van 3"], "van 1 2025-03": ["Van 1"], "Van 31": []}.items():
        page.fill("#search", search)
        assert viewer.column("Route") == found


def test_every_flag_of_a_plan_is_shown_and_an_untimed_stop_has_no_time(viewer, tmp_path):
    stops = orders(4, route=[*"AAA", ""], departure="08:00", window=["soonish", "", "", ""])
    stops = pd.concat([table("date,route,stop,type,lat,lng | 2025-04-07,A,D,depot,45,5"), stops])
    known = ["D", "s0", "s1"]
    matrix = pd.DataFrame(
        [(a, b, 5 * (a != b)) for a in known for b in known], columns=["from", "to", "minutes"]
    )
    applied(stops, matrix=matrix).write(tmp_path / "plan.csv")
    text = viewer.open(write_report(tmp_path / "plan.csv", settings=QUICK)).page.inner_text("#stop-list")
    assert re.search(r"s3\s+Row.*give every row its route", text)
    assert re.search(r"s0 A\s+Row .*'soonish' is not a", text)
    assert re.search(r"s2 A\s+.*travel times", text)
    assert viewer.listed(".arrival b")[-3:] == ["08:05", "08:12", ""]
    assert "from a matrix" in viewer.page.inner_text("#times")


def test_a_long_list_grows_as_it_is_scrolled_and_reaches_any_stop(viewer, tmp_path):
    stops = orders(600, route=np.arange(600) // 30, departure="08:00", sequence=np.arange(600) % 30 + 1)
    page = viewer.open(write_report(stops, tmp_path / "plan.html", QUICK, model=model())).page
    assert len(viewer.listed()) < 100
    page.locator("#stop-list").evaluate("(list) => list.scrollTo(0, list.scrollHeight)")
    page.locator(".stop", has_text="s100").wait_for()
    page.locator("#proposed canvas").press("p")
    assert page.inner_text(".stop[aria-current] .about b") == "s599"
    assert len(viewer.listed()) < 100
