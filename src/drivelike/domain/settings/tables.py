"""Settings of how to read a user's tables."""

import datetime
from typing import Annotated, Literal, TypeAlias

from msgspec import Meta, field

from drivelike.domain.settings.group import Group

DurationUnit: TypeAlias = Literal["seconds", "minutes", "hours"]
Place: TypeAlias = tuple[Annotated[float, Meta(ge=-90, le=90)], Annotated[float, Meta(ge=-180, le=180)]]
"""Latitude and longitude."""


class TableSettings(Group, frozen=True):
    columns: dict[str, str] = field(default_factory=dict)
    """From our name for a column to the header that it has in the user's tables."""
    depot: Place | None = None
    """For routes without a depot row."""
    depots: dict[str, Place] = field(default_factory=dict)
    """The same, by the name in the `depot` column."""
    departure: str | None = None
    """A time of day, for routes without one."""
    date: datetime.date | None = None
    """For a table without dates."""

    day_first: bool | None = None
    decimal: Literal[".", ","] | None = None
    duration_unit: DurationUnit | None = None
    timezone: str | None = None
    """Each of these four is asked for only when a table can be read in two ways."""
    sheet: str | None = None
    encoding: str = "utf-8-sig"
