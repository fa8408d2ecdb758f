"""Requests, made from the tables of a synthetic firm."""

import json

import openrouteservice
from openrouteservice.optimization import Job, Vehicle


def rows(table):
    table = table.rename(columns={"stop": "stop_id", "lon": "lng"})
    return json.loads(table.astype({"date": str} if "date" in table else {}).to_json(orient="records"))


def one_route(driven, first_id=0):
    """A route by its places alone, in no useful order. A job's id is `first_id` and its turn as driven."""
    depot, *places = driven[["lon", "lat"]].to_numpy().tolist()
    jobs = [{"id": first_id + turn, "location": place} for turn, place in enumerate(places)]
    jobs.sort(key=lambda job: job["location"])
    return {"vehicles": [{"id": first_id, "start": depot, "end": depot}], "jobs": jobs}


def job_ids(route):
    return [step["id"] for step in route["steps"] if step["type"] == "job"]


def same_legs(planned, driven):
    """The share of the driven legs that are planned, the depot's among them. Routes are lists of ids."""

    def legs(routes):
        return {leg for route in routes for leg in zip([None, *route], [*route, None], strict=True)}

    return len(legs(planned) & legs(driven)) / len(legs(driven))


def by_matrix(jobs=2, vehicles=1):
    """A problem that needs neither history nor a routing server."""
    durations = [[100 * abs(row - column) for column in range(jobs + 1)] for row in range(jobs + 1)]
    return {
        "vehicles": [{"id": number, "start_index": 0} for number in range(vehicles)],
        "jobs": [{"id": number, "location_index": number} for number in range(1, jobs + 1)],
        "matrices": {"car": {"durations": durations}},
    }


def legs_by_places(url, driven):
    """`same_legs` for one driven day, sent through openrouteservice's client without ids, names or order."""
    driven = driven.reset_index(drop=True).sort_values("sequence")
    depot, stops = driven[["lng", "lat"]].iloc[0].tolist(), driven.query("sequence > 0")
    routes = [list(own.index) for _, own in stops.groupby("vehicle")]
    jobs = [Job(stop.Index, [stop.lng, stop.lat]) for stop in stops.sort_values("lng").itertuples()]
    vehicles = [Vehicle(number, start=depot, end=depot) for number in range(len(routes))]
    answer = openrouteservice.Client(base_url=url).optimization(jobs, vehicles)
    return same_legs(map(job_ids, answer["routes"]), routes)
