"""Road times and distances from an OSRM or Valhalla server."""

import logging
import re
from dataclasses import dataclass, field
from http.client import responses
from itertools import product
from math import isqrt
from time import sleep
from typing import Any

import numpy as np

from drivelike.arrays import Floats, Ints
from drivelike.errors import RouteError, RoutingError, needs_extra
from drivelike.geography import metres_apart, on_earth
from drivelike.problem.day import Legs, Places, RouteKey
from drivelike.settings import RoadSettings

with needs_extra("roads", "A routing server"):
    import requests
    from routingpy import OSRM, Valhalla, exceptions

log = logging.getLogger(__name__)

# The codes in OSRM's refusals, then Valhalla's.
_TOO_BIG = re.compile(r'"TooBig"|"error_code": ?150\b')
_OFF_THE_MAP = re.compile(r'"NoSegment"|"NoTable"|"error_code": ?(154|170|171|442)\b')
_REQUEST_TOO_LONG = (413, 414)
_ATTEMPTS = 2
_ADVICE = {
    **dict.fromkeys((401, 403), "check the user and password in its address"),
    404: "check its address",
    429: "try later, or with fewer --jobs",
    **dict.fromkeys((502, 503, 504), "it is down or busy, so try later"),
}


class _TooBig(Exception):
    """The server takes fewer pairs of stops at once."""


class _OffTheMap(Exception):
    """Some stop is off the map, and the server does not say which."""


class _Refusal(Exception):
    def __init__(self, response: requests.Response) -> None:
        self.status, self.text = response.status_code, response.text
        asked = response.headers.get("Retry-After", "")
        self.pause = int(asked) if asked.isdecimal() else 1


def _raise_refusal(response: requests.Response, **_: object) -> None:
    """Raise on an error status before routingpy sees it, which would retry a 503 until it timed out."""
    if response.status_code != 200 and not response.is_redirect:
        raise _Refusal(response)


@dataclass
class RoutingServer:
    """A `Travel` that asks the server of the settings, a block of the matrix at a time."""

    settings: RoadSettings
    _side: int = field(init=False)
    """Of the largest block of the matrix that the server takes."""

    def __post_init__(self) -> None:
        self._side = isqrt(self.settings.max_pairs)
        if self.settings.osrm and self.settings.profile:  # No error, since a proxy may pick a server by it.
            log.warning(
                "OSRM ignores roads.profile = '%s': its times are for the vehicle that its map was extracted "
                "for, usually a car. Name a server that was made for yours, or use Valhalla.",
                self.settings.profile,
            )

    def __str__(self) -> str:
        """Without any password in the address."""
        address = re.sub(r"//[^/]*@", "//", self.settings.osrm or self.settings.valhalla or "")
        return f"the {'OSRM' if self.settings.osrm else 'Valhalla'} server at {address}"

    def legs(self, places: Places, key: RouteKey) -> Legs:
        located = np.flatnonzero(on_earth(places.coordinates))
        distinct, place_of = np.unique(places.coordinates[located], axis=0, return_inverse=True)
        legs = np.full((len(places.ids), len(places.ids), 2), np.nan)
        legs[np.ix_(located, located)] = self._among(distinct)[np.ix_(place_of, place_of)]
        seconds, metres = legs.transpose(2, 0, 1)
        return Legs(seconds, None if np.isnan(metres).all() else metres / 1000)

    def _among(self, places: Floats) -> Floats:
        """Seconds and metres, along a last axis."""
        if len(places) < 2:
            return np.zeros((len(places), len(places), 2))
        client = self._client()
        try:
            times = self._table(client, places, places)
        except _OffTheMap:
            times = np.full((len(places), len(places), 2), np.nan)
            mapped = self._on_the_map(client, places)
            try:
                times[np.ix_(mapped, mapped)] = self._table(client, places[mapped], places[mapped])
            except _OffTheMap as error:
                raise RouteError(f"{self} refuses its stops: {error}") from error
        if np.isnan(times).all():
            raise RouteError(f"none of its stops is on the map of {self}")
        return times

    def _on_the_map(self, client: Any, places: Floats) -> Ints:
        """Halve the stops until those that spoil a request are found."""

        def reached(origin: int, targets: Ints) -> list[int]:
            try:
                self._table(client, places[[origin]], places[targets])
            except _OffTheMap:
                halves = np.array_split(targets, 2) if len(targets) > 1 else []
                return [target for half in halves for target in reached(origin, half)]
            return targets.tolist()

        central_first = np.argsort(metres_apart(places, np.median(places, axis=0)))
        for origin in central_first.tolist():
            if reached(origin, np.array([origin])):
                return np.array(reached(origin, central_first))
        return np.empty(0, dtype=np.int64)

    def _table(self, client: Any, origins: Floats, targets: Floats) -> Floats:
        times, side = np.empty((len(origins), len(targets), 2)), self._side
        try:
            for top, left in product(range(0, len(origins), side), range(0, len(targets), side)):
                rows, columns = slice(top, top + side), slice(left, left + side)
                times[rows, columns] = self._block(client, origins[rows], targets[columns])
        except _TooBig as error:
            if side == 1:
                raise RoutingError(f"{self} refuses even one pair of stops: {error}") from error
            self._side = side // 2
            return self._table(client, origins, targets)
        return times

    def _block(self, client: Any, origins: Floats, targets: Floats, attempt: int = 1) -> Floats:
        try:
            return self._ask(client, origins, targets)
        except _Refusal as error:
            answer = " ".join(error.text.split())[:200]
            if error.status in _REQUEST_TOO_LONG or _TOO_BIG.search(answer):
                raise _TooBig(answer) from error
            if _OFF_THE_MAP.search(answer):
                raise _OffTheMap(answer) from error
            if attempt < _ATTEMPTS:
                sleep(min(error.pause, self.settings.timeout))
                return self._block(client, origins, targets, attempt + 1)
            advice = _ADVICE.get(error.status, "see its log")
            status = f"{error.status} {responses.get(error.status, '')}".strip()
            raise RoutingError(
                f"{self} answered {status}; {advice}. It said: {answer or 'nothing'}"
            ) from error
        except (exceptions.Timeout, requests.RequestException) as error:
            if attempt < _ATTEMPTS:
                return self._block(client, origins, targets, attempt + 1)
            if isinstance(error, exceptions.Timeout):
                waited = self.settings.timeout
                advice = "raise roads.timeout or lower roads.max_pairs"
                raise RoutingError(f"{self} gave no answer in {waited:g} s; {advice}") from error
            raise RoutingError(f"cannot reach {self}; check the address, and that it is running") from error
        except (exceptions.JSONParseError, KeyError, TypeError, ValueError, AttributeError) as error:
            raise RoutingError(f"{self} answered with no travel times; is it that kind of server?") from error

    def _ask(self, client: Any, origins: Floats, targets: Floats) -> Floats:
        """Make one request. Left alone, both servers move a stop to the nearest road, however far that is."""
        points, settings = np.vstack((origins, targets))[:, ::-1].tolist(), self.settings
        ends = {"sources": list(range(len(origins))), "destinations": list(range(len(origins), len(points)))}
        if settings.osrm:
            wanted = ["duration", "distance"]
            answer = client.matrix(points, settings.profile or "driving", annotations=wanted, **ends)
        else:
            waypoints = [Valhalla.Waypoint(own, search_cutoff=round(settings.snap_metres)) for own in points]
            answer = client.matrix(waypoints, settings.profile or "auto", **ends)
        times = np.array(answer.durations, dtype=float).reshape(len(origins), len(targets))
        metres = np.array(answer.distances or times * np.nan, dtype=float).reshape(times.shape)
        legs = np.stack((times, metres), axis=-1)
        if settings.osrm:
            for end, lines in (("sources", legs), ("destinations", legs.swapaxes(0, 1))):
                lines[[stop.get("distance", 0) > settings.snap_metres for stop in answer.raw[end]]] = np.nan
        return legs

    def _client(self) -> Any:
        """A new client. Each route gets one, since a connection does not pickle."""
        router, timeout = OSRM if self.settings.osrm else Valhalla, self.settings.timeout
        address = str(self.settings.osrm or self.settings.valhalla).rstrip("/")
        return router(address, timeout=timeout, hooks={"response": _raise_refusal})
