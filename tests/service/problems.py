"""Requests, made from the tables of a synthetic firm."""

import json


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
