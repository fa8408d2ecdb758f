"""A plan as a driver or a map needs it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from drivelike.domain.route import RouteKey


class Call(NamedTuple):
    """One visit. Times of day are text, and blank where unknown."""

    sequence: int | None
    """0 is the depot. None if the stop has no place in the order."""
    stop: str
    place: tuple[float, float] | None
    """Latitude and longitude."""
    arrival: str
    window: str
    lateness_minutes: float
    flag: str
    details: Mapping[str, str]
    """What the user's other columns say, such as an address."""


@dataclass(frozen=True)
class Itinerary:
    key: RouteKey
    calls: list[Call]
    drive_seconds: float
    confidence: float | None

    @property
    def driven_calls(self) -> list[tuple[Call, tuple[float, float]]]:
        """The calls that can be navigated to, with their places, ending with the return to the depot."""
        calls = [(call, call.place) for call in self.calls if call.place and call.sequence is not None]
        if len(calls) > 1 and calls[0][0].sequence == 0:
            calls.append((calls[0][0]._replace(arrival=""), calls[0][1]))
        return calls
