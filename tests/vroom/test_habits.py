"""A request gets the routes that its drivers would take, whatever it leaves unsaid."""

import os
import subprocess
import sys
from itertools import pairwise

import pandas as pd
import pytest

import drivelike
from drivelike.geography import metres_between
from drivelike.settings import ContextSettings
from drivelike.synthetic.fleet import Firm


def problem_of(day, vehicles):
    """With places alone, in no telling order. `day` has the rows of routes as they were driven."""
    home, stops = day[["lng", "lat"]].iloc[0].tolist(), day[day.stop_id != "depot"].sort_values("lat")
    stops = stops.drop_duplicates("stop_id")
    return stops.stop_id.tolist(), {
        "vehicles": [{"id": number, "start": home, "end": home} for number in range(vehicles)],
        "jobs": [
            {"id": number, "location": own}
            for number, own in enumerate(stops[["lng", "lat"]].values.tolist())
        ],
    }


def routes_of(answer, ids):
    return {own["vehicle"]: [ids[step["id"]] for step in own["steps"][1:-1]] for own in answer["routes"]}


def shift_on(date):
    return [int(pd.Timestamp(date).timestamp()) + hour * 3600 for hour in (7, 19)]


def legs(routes):
    return {leg for stops in routes for leg in pairwise(["depot", *stops, "depot"])}


def driven_routes(day):
    return day[day.stop_id != "depot"].groupby("vehicle").stop_id.agg(list)


def test_places_alone_get_the_driven_legs(shared, ask, tmp_path):
    tool = shared / "tools/make_rounds.py"
    make = [sys.executable, tool, tmp_path, "--tidy", "--vans=3", "--days=12"]
    subprocess.run(make, check=True, env=os.environ | {"PYTHONSAFEPATH": ""})
    settings = drivelike.Settings(jobs=1, context=ContextSettings(networks=1, epochs=1, width=8, blocks=1))
    planner = drivelike.Planner(drivelike.fit(tmp_path / "history.csv", settings), settings)
    driven = pd.read_csv(tmp_path / "driven.csv")
    day = driven[driven.date == driven.date[0]]
    for parts in ([day], [route for _, route in day.groupby("vehicle")]):
        posed = (problem_of(own, own.vehicle.nunique()) for own in parts)
        ours = legs(
            stops for ids, problem in posed for stops in routes_of(ask(problem, planner), ids).values()
        )
        assert len(ours & (theirs := legs(driven_routes(day)))) >= 0.9 * len(theirs)


@pytest.mark.parametrize("day", [10, 11])
@pytest.mark.parametrize("places", ["coordinates", "a matrix and ids"])
def test_each_van_gets_its_area_of_that_weekday(ask, day, places):
    driven = Firm(new_share=0).driven(day).rename(columns={"stop": "stop_id", "lon": "lng"})
    (ids, problem), names = problem_of(driven, 5), ["Spare", "van 3", "Van 1", "VAN4", "Van 2"]
    for vehicle, name in zip(problem["vehicles"], names, strict=True):
        vehicle |= {"description": name, "time_window": shift_on(driven.date[0])}
    if places != "coordinates":
        points = [problem["vehicles"][0]["start"], *(job["location"] for job in problem["jobs"])]
        problem["matrix"] = (metres_between(pd.DataFrame(points).values[:, ::-1]) // 8).astype(int).tolist()
        problem["jobs"] = [
            {"id": k, "location_index": k + 1, "description": stop} for k, stop in enumerate(ids)
        ]
        for vehicle in problem["vehicles"]:
            vehicle |= {"start": None, "end": None, "start_index": 0, "end_index": 0}
    ours, theirs = routes_of(ask(problem), ids), driven_routes(driven)
    assert set(ours) == {1, 2, 3, 4}
    right = sum(len({*stops} & {*theirs[f"Van {names[van][-1]}"]}) for van, stops in ours.items())
    assert right >= 0.85 * len(ids)


def test_nameless_vehicles_keep_the_rounds_apart(ask):
    driven = Firm(new_share=0).driven(14).rename(columns={"stop": "stop_id", "lon": "lng"})
    ids, problem = problem_of(driven, 6)
    for vehicle in problem["vehicles"]:
        vehicle["time_window"] = shift_on(driven.date[0])
    ours = routes_of(ask(problem), ids).values()
    assert len(ours) == 4
    together = sum(max(len({*stops} & {*own}) for own in driven_routes(driven)) for stops in ours)
    assert together >= 0.85 * len(ids)
