"""Plans as drivers and maps need them: sheets to print, GPX routes and GeoJSON."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files
from math import isnan
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, SubElement, tostring

import msgspec

from drivelike.arrays import UNKNOWN
from drivelike.io.tables.plans import PlanTable, clock
from drivelike.io.tables.table import as_text
from drivelike.problem.day import Day, RouteKey
from drivelike.problem.plan import WITHOUT_A_ROUTE, Plan

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


class Call(NamedTuple):
    """One visit. Times of day are text, and blank where unknown."""

    sequence: int | None
    """0 is the depot. None if the stop has no place in the order."""
    stop: str
    place: tuple[float, float] | None
    """Latitude and longitude."""
    flag: str
    details: Mapping[str, str]
    """What the user's other columns say, such as an address."""
    arrival: str = ""
    window: str = ""
    wait_minutes: float = 0
    lateness_minutes: float = 0
    eta: str = ""
    """The range that the arrival can be promised in."""
    reason: str = ""


@dataclass(frozen=True)
class Itinerary:
    key: RouteKey
    calls: list[Call]
    plan: Plan | None
    """None for the stops that are on no route."""

    @property
    def back(self) -> str:
        return clock(self.plan.clock.local(self.plan.back))[:5] if self.plan else ""

    @property
    def driven_calls(self) -> list[tuple[Call, tuple[float, float]]]:
        """The calls that can be navigated to, with their places, ending with the return to the depot."""
        calls = [(call, call.place) for call in self.calls if call.place and call.sequence is not None]
        if len(calls) > 1 and calls[0][0].sequence == 0:
            calls.append((calls[0][0]._replace(arrival=self.back), calls[0][1]))
        return calls


def itineraries(table: PlanTable) -> list[Itinerary]:
    """One for each plan, and one for the stops that are on none."""
    given, lines = table.listing.table, table.lines
    shown = [*given.unused, *given.amount_headers("demand").values()]
    others = {header: [*map(as_text, given.frame[header].tolist()), ""] for header in shown}
    rows, flags = lines["row"].tolist(), lines["flag"].tolist()
    lines_of: dict[int, list[int]] = defaultdict(list)
    for line, visit in enumerate(lines["visit"].tolist()):
        lines_of[visit].append(line)

    def said(own: Sequence[int]) -> tuple[str, dict[str, str]]:
        details = {header: _joined([cells[rows[line]] for line in own]) for header, cells in others.items()}
        return _joined([flags[line] for line in own]), details

    visits: Iterator[Any] = table.visits.fillna({"wait_minutes": 0, "lateness_minutes": 0}).itertuples()
    results = []
    for plan in table.plans:
        calls, unordered = [], plan.flags
        for stop, visit in zip(plan.stops, visits, strict=False):
            sequence, name, (lat, lng), window = _stop_of(table.listing.days[visit.day], visit)
            # A flagged stop has no place, since its coordinates may be what is wrong with it.
            place = None if stop in unordered or isnan(lat) else (lat, lng)
            flag, details = said(lines_of[visit.Index])
            timing = clock(visit.arrival)[:5], window, visit.wait_minutes, visit.lateness_minutes
            eta = _window(visit.eta_from, visit.eta_to)
            calls.append(Call(sequence, name, place, flag, details, *timing, eta, visit.reason))
        results.append(Itinerary(plan.key, calls, plan))
    ids, unplanned = given.text("stop_id"), [line for line in lines_of[UNKNOWN] if flags[line]]
    if left := [Call(None, ids[rows[line]], None, *said([line])) for line in unplanned]:
        results.append(Itinerary(RouteKey("", None, WITHOUT_A_ROUTE), left, None))
    return results


def _stop_of(day: Day, visit: Any) -> tuple[int, str, list[float], str]:
    """Its sequence, id, coordinates and window."""
    if (job := visit.job) < 0:
        return 0, day.depot.id, day.depot.place.tolist(), ""
    window = _window(*day.clock.local(day.jobs.windows[job]).tolist())
    return visit.sequence, day.jobs.ids[job], day.jobs.coordinates[job].tolist(), window


def _window(opens: float, closes: float) -> str:
    start, end = clock(opens)[:5], clock(closes)[:5]
    return f"{start}–{end}" if start and end else f"from {start}" if start else f"by {end}" if end else ""


def _joined(cells: Sequence[str]) -> str:
    return cells[0] if len(cells) == 1 else "; ".join(dict.fromkeys(filter(None, cells)))


def sheets_bytes(itineraries: Iterable[Itinerary]) -> bytes:
    from jinja2 import Template

    source = files(__package__).joinpath("sheets.html").read_text(encoding="utf-8")
    template = Template(source, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    return template.render(itineraries=itineraries).encode()


def gpx_bytes(itineraries: Iterable[Itinerary]) -> bytes:
    """A point needs coordinates, so flagged stops are named in their route's description."""
    root = Element("gpx", version="1.1", creator="drivelike", xmlns="http://www.topografix.com/GPX/1/1")
    for itinerary in itineraries:
        route = SubElement(root, "rte")
        _add_text(route, "name", str(itinerary.key))
        left_out = [f"{call.stop} ({call.flag})" for call in itinerary.calls if not call.place]
        missing = "not on this route's map: " + ", ".join(left_out) if left_out else ""
        totals = itinerary.plan.totals if itinerary.plan else ""
        _add_text(route, "desc", totals, missing)
        for call, (latitude, longitude) in itinerary.driven_calls:
            east = -180 if round(longitude, 6) == 180 else longitude  # GPX stops short of 180.
            point = SubElement(route, "rtept", lat=f"{latitude:.6f}", lon=f"{east:.6f}")
            _add_text(point, "name", f"{call.sequence}. {call.stop}" if call.sequence else call.stop)
            notes = (call.arrival, call.window and f"window {call.window}", *call.details.values(), call.flag)
            _add_text(point, "desc", *notes)
    return tostring(root, encoding="utf-8", xml_declaration=True)


def _add_text(parent: Element, tag: str, *parts: str) -> None:
    if text := "; ".join(filter(None, parts)):
        SubElement(parent, tag).text = _NOT_IN_XML.sub(" ", text)


def geojson_bytes(itineraries: Iterable[Itinerary]) -> bytes:
    """RFC 7946: a line for each route, and a point for each stop."""
    features = [feature for itinerary in itineraries for feature in _features(itinerary)]
    return msgspec.json.encode({"type": "FeatureCollection", "features": features})


def _features(itinerary: Itinerary) -> Iterator[dict[str, Any]]:
    key, plan = itinerary.key, itinerary.plan
    route: dict[str, Any] = {"route_id": key.id, "depot": key.depot or None, "date": key.date}
    route |= {"vehicle": plan and plan.vehicle.name, "driver": (plan and plan.vehicle.driver) or None}
    line = [place[::-1] for _, place in itinerary.driven_calls]
    if plan and len(line) > 1:
        totals = {
            "drive_minutes": round(plan.drive_seconds / 60, 1),
            "back": itinerary.back or None,
            "hours": round(plan.hours, 2),
            "km": round(plan.km, 3),
            "confidence": plan.confidence,
        }
        yield _feature({"type": "LineString", "coordinates": line}, route | totals)
    for call in itinerary.calls:
        about = {
            "stop_id": call.stop,
            "sequence": call.sequence,
            "arrival": call.arrival or None,
            "eta": call.eta or None,
            "window": call.window or None,
            "wait_minutes": call.wait_minutes,
            "lateness_minutes": call.lateness_minutes,
            "flag": call.flag or None,
            "reason": call.reason or None,
        }
        point = {"type": "Point", "coordinates": call.place[::-1]} if call.place else None
        yield _feature(point, {**call.details, **route, **about})


def _feature(geometry: dict[str, Any] | None, properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "Feature", "geometry": geometry, "properties": properties}


EXPORTS: dict[str, Callable[[Iterable[Itinerary]], bytes]] = {
    ".geojson": geojson_bytes,
    ".gpx": gpx_bytes,
    ".html": sheets_bytes,
}
