"""A proposed order of stops, with what a dispatcher wants to know about it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from drivelike.domain.arrays import Floats
from drivelike.domain.route import RouteKey


@dataclass(frozen=True, eq=False)
class Plan:
    key: RouteKey
    stops: tuple[str, ...]
    """Every stop once, the depot first. Flagged stops come at the end, before a pinned last stop."""
    arrivals: Floats
    """Seconds after departure, in the order of `stops`; NaN at a flagged stop."""
    lateness: Floats
    """Seconds after the window's end, in the order of `stops`; 0 when on time."""
    drive_seconds: float
    """From the depot and back to it."""
    confidence: float | None = None
    """From 0 to 1: how near the driver's own order the model expects to be. Not every method has one."""
    unmeetable: tuple[str, ...] = ()
    """Stops whose window no order could meet."""
    flags: Mapping[str, str] = field(default_factory=dict)
    """Stops that could not be ordered, each with the reason."""
    faults: tuple[str, ...] = ()
    """What was wrong with the route as a whole."""
    hurried: bool = False
    """Whether the time budget had run out, so that the order is a cheap one."""

    @property
    def late_stops(self) -> tuple[str, ...]:
        return tuple(stop for stop, seconds in zip(self.stops, self.lateness, strict=True) if seconds > 0)
