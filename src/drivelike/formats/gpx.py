"""Plans as GPX 1.1 routes, for navigation devices."""

import re
from collections.abc import Iterable
from xml.etree.ElementTree import Element, SubElement, tostring

from drivelike.domain.itinerary import Itinerary

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def gpx_bytes(itineraries: Iterable[Itinerary]) -> bytes:
    """A point needs coordinates, so flagged stops are named in their route's description."""
    root = Element("gpx", version="1.1", creator="drivelike", xmlns="http://www.topografix.com/GPX/1/1")
    for itinerary in itineraries:
        route = SubElement(root, "rte")
        _add_text(route, "name", str(itinerary.key))
        left_out = [f"{call.stop} ({call.flag})" for call in itinerary.calls if not call.place]
        _add_text(route, "desc", "Not on this route's map: " + ", ".join(left_out) if left_out else "")
        for call, (latitude, longitude) in itinerary.driven_calls:
            point = SubElement(route, "rtept", lat=f"{latitude:.6f}", lon=f"{longitude:.6f}")
            _add_text(point, "name", f"{call.sequence}. {call.stop}" if call.sequence else call.stop)
            notes = (call.arrival, call.window and f"window {call.window}", *call.details.values(), call.flag)
            _add_text(point, "desc", "; ".join(filter(None, notes)))
    return tostring(root, encoding="utf-8", xml_declaration=True)


def _add_text(parent: Element, tag: str, text: str) -> None:
    if text:
        SubElement(parent, tag).text = _NOT_IN_XML.sub(" ", text)
