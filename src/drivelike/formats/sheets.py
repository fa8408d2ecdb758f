"""Plans as a page to print, with a sheet for each driver."""

from collections.abc import Iterable
from importlib.resources import files

from drivelike.domain.itinerary import Itinerary


def sheets_bytes(itineraries: Iterable[Itinerary]) -> bytes:
    from jinja2 import Template

    source = files(__package__).joinpath("sheets.html").read_text(encoding="utf-8")
    template = Template(source, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    return template.render(itineraries=itineraries).encode()
