"""Format 1, as release 0.1 wrote it, and its migration to format 2. docs/snapshots.md describes both.

Nothing here may follow a change to the code: it names what the old files hold.
"""

import re
from collections import Counter
from math import inf, nan
from typing import Any

import numpy as np

from drivelike.arrays import Floats, Texts
from drivelike.model.schema import Tree
from drivelike.problem.day import RouteKey
from drivelike.problem.routing import unchain
from drivelike.problem.vehicles import NO_DEPOT


def _names(groups: str) -> list[str]:
    found = re.findall(r"(\S+):(\S+)", groups)
    return [f"{prefix}.{name}" for prefix, names in found for name in names.split(",")]


# What the networks read, in order. The files did not name their inputs.
PAIR_FEATURES = _names("""
    travel.log:least,mean,reach,line travel.over_row_best:least,mean,reach,line
    travel.over_column_best:least,mean,reach,line travel.nearness:least,mean,reach,line
    travel.one_way:least,mean travel:same_side,clockwise travel.quickest:next,next_but_one,later,gap
    ids:comparable ids.3:same,next,step,same_group ids.2:same,next,step,next_sibling,skips,same_group
    ids.2.groups:least,over_least,mean ids.1:same,next,step,next_sibling,skips,same_group
    ids.1.groups:least,over_least,mean ids.0:same,next,step,next_sibling,skips
    ids.tour:next,next_but_one,later,gap id_patterns.parents:earlier
    id_patterns.parity:adjacent,earlier,gap id_patterns.depot:adjacent,earlier,gap
    id_patterns.area:adjacent,earlier,gap id_patterns:adjacent,nearness
    id_patterns.round_trip:next,next_but_one,later,gap id_patterns.sweep:next,next_but_one,later,gap
    history_by_place.overlap:evidence,unblocked,later,next_zone,gap,ahead,same_zone
    history_by_place.closest:evidence,unblocked,later,next_zone,gap,ahead,same_zone
    history_by_place.recent:evidence,unblocked,later history_by_place.same_ids:evidence,unblocked,later
    history_by_id.same_ids:evidence,unblocked,later,next_zone,gap theta:moved,rank_moved
""")
NODE_FEATURES = _names("""
    travel.relative:out,home travel.seconds:out,home
    travel:is_depot,stops,one_stop,spread,remoteness,urgency,one,zones,way_out travel.quickest:progress
    ids:comparable ids.3:group_zones,group_share
    ids.2:first_sibling,last_sibling,odd,group_zones,group_share
    ids.1:first_sibling,last_sibling,odd,rank,lowest,highest,group_zones,group_share
    ids.0:first_sibling,last_sibling,odd,rank,lowest,highest ids.tour:progress
    id_patterns.round_trip:progress id_patterns.sweep:progress
""")

_SPEED = 25 / 3.6
"""In metres a second: that of every fleet, whose models had no pace."""


def migrated(kind: str, model: Tree) -> Tree:
    """The tree of a format 2 model that plans as this one did."""
    return {"Snapshot": _of_routes, "FleetModel": _of_fleet}[kind](model) | {"travel": None}


def _of_routes(model: Tree) -> Tree:
    """It kept neither stop ids, nor vehicles, nor the depots' places."""
    history, zonings = model["history"], [past["zoning"] for past in model["history"]]
    sizes = [len(zoning["zone_of"]) for zoning in zonings]
    routes = _routes([past["key"] for past in history], NO_DEPOT, np.full(2, nan))
    routes |= {"rating": [past["rating"] for past in history], "jobs": sizes, "visits": sizes}
    jobs = _jobs(np.full(sum(sizes), "", object), np.vstack([zoning["coordinates"] for zoning in zonings]))
    jobs["zones"] = np.concatenate([np.array(own["names"], object)[own["zone_of"]] for own in zonings])
    parts = {name: model.get(name) for name in ("weights", "context", "pace")}
    if context := parts["context"]:
        context.update(pair_features=PAIR_FEATURES, node_features=NODE_FEATURES)
    return {
        "settings": {name: model[name] for name in ("method", "inverse", "markov")},
        "routes": routes,
        "jobs": jobs,
        "visits": np.concatenate([np.arange(size) for size in sizes]),
        "parts": _parts(zones=_zones(zonings), **parts),
    }


def _of_fleet(model: Tree) -> Tree:
    """It kept one depot's days as daisy chains over numbered addresses, and nothing on the order of zones."""
    ids = np.array(model["places"]["ids"], object)
    coordinates = model["places"]["coordinates"]
    keys, vehicles, addresses, visits = [], [], [], []
    for day in model["days"]:
        trips = Counter[str]()
        for vehicle, stops in zip(day["vehicles"], unchain(day["chain"]), strict=True):
            trips[vehicle] += 1
            numbers = {address: number for number, address in enumerate(dict.fromkeys(stops.tolist()))}
            keys.append(RouteKey("", day["date"], vehicle).of_trip(trips[vehicle]))
            vehicles.append(vehicle)
            addresses.append(list(numbers))
            visits.append([numbers[address] for address in stops.tolist()])
    counts = {"jobs": list(map(len, addresses)), "visits": list(map(len, visits))}
    weights = model["places"] | {name: model[name] for name in ("theta", "losses")}
    return {
        "settings": {"method": "shortest", "markov": model["markov"], "fleet": {"method": model["method"]}},
        "routes": _routes(keys, ids[0], coordinates[0]) | counts | {"vehicle": vehicles},
        "jobs": _jobs(ids[np.concatenate(addresses)], coordinates[np.concatenate(addresses)]),
        "visits": np.concatenate(visits),
        "parts": _parts(
            zones=_zones([]),
            stop_weights={"": weights} if model["method"] == "inverse" else None,
            pace={"metres_per_second": _SPEED, "far_metres_per_second": _SPEED},
        ),
    }


def _routes(keys: list[Any], depot_id: str, place: Floats) -> Tree:
    (depots, dates, ids), count = zip(*keys, strict=True), len(keys)
    return {
        "depot": depots,
        "date": dates,
        "id": ids,
        "rating": [None] * count,
        "depot_id": [depot_id] * count,
        "depot_coordinates": np.tile(place, (count, 1)),
        "vehicle": ids,
        "driver": [""] * count,
        "shift": np.tile([nan, inf], (count, 1)),
        "capacities": np.empty((count, 0)),
    }


def _jobs(ids: Texts, coordinates: Floats) -> Tree:
    return {"ids": ids, "measures": [], "coordinates": coordinates}


def _zones(zonings: list[Tree]) -> Tree:
    return {
        "routes": np.arange(len(zonings)),
        "zones": [len(zoning["names"]) for zoning in zonings],
        "names": np.array([name for zoning in zonings for name in zoning["names"]], object),
        "zone_of": np.concatenate([np.empty(0, np.int16), *(zoning["zone_of"] for zoning in zonings)]),
    }


def _parts(**values: Tree | None) -> Tree:
    return {name: {"version": 1, "value": value} for name, value in values.items() if value}
