"""A day's clock runs evenly. The one on the wall may be put forward or back."""

from math import inf
from typing import NamedTuple, TypeVar

from drivelike.arrays import Floats

Seconds = TypeVar("Seconds", float, Floats)


class ClockChange(NamedTuple):
    """How far the wall clock is ahead of the day's, before and after a moment on the day's."""

    at: float = inf
    before: float = 0.0
    after: float = 0.0

    def local(self, seconds: Seconds) -> Seconds:
        return seconds + self.before + (self.after - self.before) * (seconds >= self.at)


NO_CHANGE = ClockChange()
