"""The report and the live page, each as one HTML file that needs no other."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files

import msgspec
from jinja2 import Environment, FunctionLoader, StrictUndefined

from drivelike.errors import InputError
from drivelike.io.scripts import script_source
from drivelike.report.content import Report

_SCRIPTS = (
    "text",
    "marks",
    "table",
    "filters",
    "totals",
    "camera",
    "painter",
    "scene",
    "maps",
    "stops",
    "detail",
    "view",
)
"""Joined into one module, in this order."""
_LIVE_SCRIPTS = ("journal", "server", "prices", "desk", "forms", "dragging", "main")


@dataclass(frozen=True)
class Tiles:
    """A street map behind the routes. Its server learns where the customers on screen live."""

    url: str = "https://tile.openstreetmap.org/{z}/{x}/{y}.png"
    credit: str = "© OpenStreetMap contributors"

    def __post_init__(self) -> None:
        if not (self.origin and all(f"{{{axis}}}" in self.url for axis in "zxy")):
            raise InputError(f"'{self.url}' is no address of map tiles; give one like {Tiles.url}")

    @property
    def origin(self) -> str:
        found = re.match(r"https?://[\w.-]+(:\d+)?(?=/)", self.url)
        return found[0] if found else ""

    @property
    def needs_referer(self) -> bool:
        """OpenStreetMap's policy demands one, and a page that is opened as a file sends none."""
        return bool(re.search(r"[/.](openstreetmap|osm)\.org(:\d+)?$", self.origin.lower()))


def render(report: Report, tiles: Tiles | None = None) -> bytes:
    return _page("page.html", (*_SCRIPTS, "model", "report"), report, tiles)


def render_live(tiles: Tiles | None = None) -> bytes:
    """The page that gets its plans from the server that it came from."""
    return _page("live/page.html", (*_SCRIPTS, *(f"live/{name}" for name in _LIVE_SCRIPTS)), None, tiles)


def _page(template: str, scripts: Sequence[str], report: Report | None, tiles: Tiles | None) -> bytes:
    script = "\n".join(_asset(f"{name}.js") for name in scripts)
    # The browser itself refuses any other script, and any request but for tiles or to its own server.
    server = "'none'" if report else "'self'"
    policy = (
        f"default-src 'none'; style-src 'unsafe-inline'; script-src {script_source(script)}; "
        f"img-src data: {tiles.origin if tiles else ''}; connect-src {server}"
    )
    layer = tiles and {"url": tiles.url, "needsReferer": tiles.needs_referer}
    # Without a "<", no user's text can end the element that holds it.
    content = msgspec.json.encode({"report": report, "tiles": layer}).decode().replace("<", r"\u003c")
    jinja = Environment(loader=FunctionLoader(_asset), autoescape=True, undefined=StrictUndefined)
    parts = {"policy": policy, "content": content, "script": script}
    return jinja.get_template(template).render(parts, report=report, tiles=tiles).encode()


def _asset(name: str) -> str:
    return (files(__package__) / "assets" / name).read_text(encoding="utf-8")
