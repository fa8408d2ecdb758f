"""When each step of a planned route happens by VROOM's custom.

Our vehicles leave in time for their first stop. VROOM's leave as late as they can without being back any
later, and take every break, even one that falls before or after their work. The order, and the leg on which
each break lies, are the schedule's, so what kept the rules there keeps them here.
"""

from collections.abc import Sequence
from typing import NamedTuple

from drivelike.problem.jobs import Window

_EARLY = 1e-3
"""Seconds that are no lateness."""


class Event(NamedTuple):
    """A step after the start."""

    leg: float
    """The driving to it. A break has none: it is on the way to the next step that has a place."""
    stay: float
    windows: Sequence[Window]
    """In order, and apart."""
    is_break: bool = False


class Moment(NamedTuple):
    arrival: float
    begins: float
    driven: float
    """Since the step before."""


def moments(events: Sequence[Event], earliest: float) -> list[Moment]:
    """Of the start, and of each event."""
    latest, to_go = _leaving_at(earliest, events)[-1].begins, 0.0
    for leg, stay, windows, is_break in reversed(events):
        latest -= stay + to_go * (not is_break)
        begins = min(latest, max(closes for opens, closes in windows if opens <= latest + _EARLY))
        latest, to_go = begins, max(to_go - (latest - begins), 0.0) if is_break else leg
    return _leaving_at(max(latest - to_go, earliest), events)


def _leaving_at(now: float, events: Sequence[Event]) -> list[Moment]:
    """A vehicle drives on while it waits for a break to be due."""
    found, driven = [Moment(now, now, 0.0)], 0.0
    for step, event in enumerate(events):
        leg = next(own.leg for own in events[step:] if not own.is_break) - driven
        leg = min(_begins(now, event.windows) - now, leg) if event.is_break else leg
        begins, driven = _begins(now + leg, event.windows), (driven + leg) * event.is_break
        found.append(Moment(now + leg, begins, leg))
        now = begins + event.stay
    return found


def _begins(arrival: float, windows: Sequence[Window]) -> float:
    return next(max(arrival, opens) for opens, closes in windows if arrival <= closes + _EARLY)
