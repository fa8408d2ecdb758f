"""From a table and its plans to what the maps and the drivers' sheets show."""

from collections import defaultdict
from collections.abc import Sequence
from math import isnan

import pandas as pd

from drivelike.domain.geography import on_earth
from drivelike.domain.itinerary import Call, Itinerary
from drivelike.domain.listed_route import ListedRoute
from drivelike.domain.plan import Plan
from drivelike.domain.route import NO_DEPOT, RouteKey
from drivelike.formats.tables.plans import clock
from drivelike.formats.tables.routes import RouteTable
from drivelike.formats.tables.table import as_text

_NO_ROUTE = RouteKey("", None, "Without a route")


def itineraries(listing: RouteTable, plans: Sequence[Plan], rows: pd.DataFrame) -> list[Itinerary]:
    """`rows` are from `plan_rows`. Those that belong to no route make an itinerary of their own."""
    table = listing.table
    others = {header: list(map(as_text, table.frame[header].tolist())) for header in table.unused}
    sequence, arrival, lateness, flag = (
        rows[column].sort_index().tolist() for column in ("sequence", "arrival", "lateness_minutes", "flag")
    )
    visits: dict[int, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for row, number in zip(rows.index.tolist(), rows["route"].tolist(), strict=True):
        visits[number][listing.stop_of_row[row]].append(row)

    def call(stop: str, own: list[int], place: tuple[float, float] | None, window: str) -> Call:
        row, details = own[0], {header: _joined(cells, own) for header, cells in others.items()}
        step = None if isnan(sequence[row]) else int(sequence[row])
        late = lateness[row] if lateness[row] > 0 else 0.0
        return Call(step, stop, place, clock(arrival[row])[:5], window, late, _joined(flag, own), details)

    results = []
    for number, (route, plan) in enumerate(zip(listing.routes, plans, strict=True)):
        known, depot = _places_and_windows(route, plan), route.stops[0]
        calls = [call(stop, own, *known.get(stop, (None, ""))) for stop, own in visits[number].items()]
        if depot not in (NO_DEPOT, *visits[number]):
            calls.insert(0, Call(0, depot, known[depot][0], clock(route.departure)[:5], "", 0.0, "", {}))
        results.append(Itinerary(route.key, calls, plan.drive_seconds, plan.confidence))
    if strays := [call(stop, own, None, "") for stop, own in visits[-1].items() if flag[own[0]]]:
        results.append(Itinerary(_NO_ROUTE, strays, 0.0, None))
    return results


def _places_and_windows(route: ListedRoute, plan: Plan) -> dict[str, tuple[tuple[float, float] | None, str]]:
    """A flagged stop has no place, since its coordinates may be what is wrong with it."""
    known = {}
    located, windows = on_earth(route.coordinates).tolist(), (route.windows + route.departure).tolist()
    for stop, (lat, lng), sound, window in zip(
        route.stops, route.coordinates.tolist(), located, windows, strict=True
    ):
        opens, closes = (clock(time)[:5] for time in window)
        text = f"{opens}–{closes}" if opens and closes else f"from {opens}" if opens else f"by {closes}"
        known[stop] = (
            (lat, lng) if sound and stop not in plan.flags else None,
            text if opens or closes else "",
        )
    return known


def _joined(cells: list[str], rows: list[int]) -> str:
    return (
        cells[rows[0]]
        if len(rows) == 1
        else "; ".join(dict.fromkeys(cells[row] for row in rows if cells[row]))
    )
