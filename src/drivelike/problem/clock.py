"""A day's clock runs evenly. The one on the wall may be put forward or back."""

from math import inf
from typing import NamedTuple
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from drivelike.arrays import Floats
from drivelike.errors import InputError


class ClockChange(NamedTuple):
    """How far the wall clock is ahead of the day's, before and after a moment on the day's."""

    at: float = inf
    before: float = 0.0
    after: float = 0.0

    def local[Seconds: (float, Floats)](self, seconds: Seconds) -> Seconds:
        return seconds + self.before + (self.after - self.before) * (seconds >= self.at)


NO_CHANGE = ClockChange()


def time_zone(timezone: str) -> ZoneInfo:
    try:
        return ZoneInfo(timezone)
    except (ZoneInfoNotFoundError, ValueError, OSError) as error:
        raise InputError(f"setting 'timezone': {timezone!r} is no name such as Europe/Paris") from error
