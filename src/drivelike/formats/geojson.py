"""Plans as GeoJSON (RFC 7946): a line for each route, and a point for each stop."""

from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from drivelike.domain.itinerary import Itinerary


def geojson_bytes(itineraries: Iterable[Itinerary]) -> bytes:
    features = [feature for itinerary in itineraries for feature in _features(itinerary)]
    return msgspec.json.encode({"type": "FeatureCollection", "features": features})


def _features(itinerary: Itinerary) -> Iterator[dict[str, Any]]:
    key = itinerary.key
    route = {"route_id": key.id, "depot": key.depot or None, "date": key.date}
    line = [place[::-1] for _, place in itinerary.driven_calls]
    totals = {"drive_minutes": round(itinerary.drive_seconds / 60, 1), "confidence": itinerary.confidence}
    if len(line) > 1:
        yield _feature({"type": "LineString", "coordinates": line}, route | totals)
    for call in itinerary.calls:
        about = {
            "stop_id": call.stop,
            "sequence": call.sequence,
            "arrival": call.arrival or None,
            "window": call.window or None,
            "lateness_minutes": call.lateness_minutes,
            "flag": call.flag or None,
        }
        point = {"type": "Point", "coordinates": call.place[::-1]} if call.place else None
        yield _feature(point, {**call.details, **route, **about})


def _feature(geometry: dict[str, Any] | None, properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "Feature", "geometry": geometry, "properties": properties}
