"""When each step of a planned route happens by VROOM's custom.

Our vehicles leave in time for their first stop. VROOM's leave as late as they can without being back any
later, and take every break, even one that falls before or after their work. The order, and the leg on which
each break lies, are the schedule's, so what kept the rules there keeps them here.
"""

from collections.abc import Sequence
from typing import NamedTuple

from drivelike.problem.jobs import Window

_TOLERANCE = 1e-3
"""Seconds that are no lateness."""


class Event(NamedTuple):
    """A step after the start."""

    leg: float
    """The driving to it. A break has none: it is on the way to the next step that has a place."""
    stay: float
    windows: Sequence[Window]
    """In order, and apart."""
    is_break: bool = False


class StepTime(NamedTuple):
    arrival: float
    begins: float
    driven: float
    """Since the step before."""


def step_times(events: Sequence[Event], earliest: float) -> list[StepTime]:
    """Time the start and each event, leaving as late as ends the route no later."""
    latest, to_go = _leaving_at(earliest, events)[-1].begins, 0.0
    for leg, stay, windows, is_break in reversed(events):
        latest -= stay if is_break else stay + to_go
        begins = min(latest, max(closes for opens, closes in windows if opens <= latest + _TOLERANCE))
        to_go = max(to_go - (latest - begins), 0.0) if is_break else leg
        latest = begins
    return _leaving_at(max(latest - to_go, earliest), events)


def _leaving_at(now: float, events: Sequence[Event]) -> list[StepTime]:
    """The times from this departure. A vehicle drives on while it waits for a break to be due."""
    found, driven = [StepTime(now, now, 0.0)], 0.0
    for step, event in enumerate(events):
        leg = next(own.leg for own in events[step:] if not own.is_break) - driven
        leg = min(_begins(now, event.windows) - now, leg) if event.is_break else leg
        begins = _begins(now + leg, event.windows)
        driven = driven + leg if event.is_break else 0.0
        found.append(StepTime(now + leg, begins, leg))
        now = begins + event.stay
    return found


def _begins(arrival: float, windows: Sequence[Window]) -> float:
    return next(max(arrival, opens) for opens, closes in windows if arrival <= closes + _TOLERANCE)
