"""Plans as drivers and maps need them: sheets to print, GPX routes and GeoJSON."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from importlib.resources import files
from math import isfinite
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

import msgspec

from drivelike.io.scripts import script_source
from drivelike.problem.itinerary import Itinerary
from drivelike.problem.wording import tenths, time_and_day, time_of_day

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def sheets_bytes(itineraries: Iterable[Itinerary]) -> bytes:
    """The drivers' sheets, as one page. It needs no script, since a phone runs none in an attachment."""
    from jinja2 import Environment

    jinja = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    jinja.filters |= {
        "load": _load_in_words,
        "tenths": tenths,
        "clock": time_and_day,
        "source": script_source,
    }
    template = jinja.from_string(files(__package__).joinpath("sheets.html").read_text(encoding="utf-8"))
    return template.render(itineraries=list(itineraries)).encode()


def _load_in_words(load: Sequence[float], measures: Sequence[str], capacity: Sequence[float] = ()) -> str:
    """Such as `weight 40 of 900, pallets 2`. A single measure goes without its name."""
    words = []
    for number, (amount, measure) in enumerate(zip(load, measures, strict=False)):
        limit = f" of {capacity[number]:.10g}" if capacity and isfinite(capacity[number]) else ""
        name = f"{measure} " if len(measures) > 1 else ""
        words.append(f"{name}{amount:.10g}{limit}")
    return ", ".join(words)


def gpx_bytes(itineraries: Iterable[Itinerary]) -> bytes:
    """A GPX route for each itinerary. A point needs coordinates, so flagged stops go in its description."""
    root = Element("gpx", version="1.1", creator="drivelike", xmlns="http://www.topografix.com/GPX/1/1")
    for itinerary in itineraries:
        route = SubElement(root, "rte")
        _add_text(route, "name", str(itinerary.key))
        left_out = [f"{call.stop} ({call.flag})" for call in itinerary.calls if not call.destination]
        missing = "not on this route's map: " + ", ".join(left_out) if left_out else ""
        _add_text(route, "desc", itinerary.totals if itinerary.is_route else "", *itinerary.faults, missing)
        for call, (latitude, longitude) in itinerary.way:
            east = -180 if round(longitude, 6) == 180 else longitude  # GPX stops short of 180.
            point = SubElement(route, "rtept", lat=f"{latitude:.6f}", lon=f"{east:.6f}")
            name = f"{call.sequence}. {call.stop}" if call.sequence else call.stop
            _add_text(point, "name", f"{name} (done)" if call.is_done else name)
            notes = (
                call.arrival,
                "done" if call.is_done else "",
                "pickup" if call.is_pickup else "",
                call.window and f"window {call.window}",
                *call.details.values(),
                call.flag,
                call.rest and f"then a break of {call.rest}",
            )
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
    key = itinerary.key
    route: dict[str, Any] = {"route_id": key.id, "depot": key.depot or None, "date": key.date}
    route |= {"vehicle": itinerary.vehicle or None, "driver": itinerary.driver or None}
    line = [place[::-1] for _, place in itinerary.way]
    if len(line) > 1:
        totals = {
            "drive_minutes": round(itinerary.drive_seconds / 60, 1),
            "back": time_of_day(itinerary.back) or None,
            "hours": itinerary.hours,
            "km": itinerary.km,
            "confidence": itinerary.confidence,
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
            "flag": "; ".join(filter(None, (call.flag, *itinerary.faults))) or None,
            "reason": call.reason or None,
            **({"pickup": True} if call.is_pickup else {}),
            **({"done": True} if call.is_done else {}),
            **({"change": call.change} if call.change else {}),
            **({"break": call.rest} if call.rest else {}),
        }
        point = {"type": "Point", "coordinates": call.destination[::-1]} if call.destination else None
        yield _feature(point, {**call.details, **route, **about})


def _feature(geometry: dict[str, Any] | None, properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "Feature", "geometry": geometry, "properties": properties}


EXPORTS: dict[str, Callable[[Iterable[Itinerary]], bytes]] = {
    ".geojson": geojson_bytes,
    ".gpx": gpx_bytes,
    ".html": sheets_bytes,
}
