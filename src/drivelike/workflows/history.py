"""Driven routes, from wherever the user keeps them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from drivelike.domain.pace import Pace, TimedLegs
from drivelike.domain.route import DrivenRoute, RouteKey, Source
from drivelike.domain.settings import Settings
from drivelike.domain.snapshot import Snapshot
from drivelike.formats.challenge.layout import DataFolder
from drivelike.formats.challenge.routes import read_history
from drivelike.roads.pace import learn_pace

if TYPE_CHECKING:
    from pandas import DataFrame

Data: TypeAlias = "str | PathLike[str] | DataFrame"
"""An rc-cli data folder, a table's file, or a table."""


@dataclass(frozen=True, eq=False)
class History:
    timed_by: Callable[[Pace | None], Sequence[Source[DrivenRoute]]]
    """The routes, with a pace to stand in for the travel and service times that they lack."""
    timings: Mapping[RouteKey, TimedLegs] = field(default_factory=dict)
    planned: Mapping[RouteKey, tuple[str, ...]] = field(default_factory=dict)
    """The user's own planned orders, for `Route.tour_of`."""
    arrivals: Mapping[RouteKey, Mapping[str, float]] = field(default_factory=dict)
    """Seconds after departure, for the drop-offs that have a time."""
    confidence: Mapping[RouteKey, float] = field(default_factory=dict)
    pace: Pace | None = None

    @property
    def routes(self) -> list[Source[DrivenRoute]]:
        return list(self.timed_by(self.pace))

    def learning_pace(self, keys: Iterable[RouteKey] | None = None) -> "History":
        """All the routes, at the pace of these alone, so that a held-out day teaches nothing."""
        chosen = self.timings if keys is None else keys
        return replace(self, pace=learn_pace(self.timings[key] for key in chosen if key in self.timings))


def as_folder(data: Data) -> Path | None:
    return Path(data) if isinstance(data, str | PathLike) and Path(data).is_dir() else None


def open_history(
    data: Data, settings: Settings, model: Snapshot | None = None, matrix: "Data | None" = None
) -> History:
    """A table's depots take the names that they have in `model`. `matrix` overrides the settings' roads."""
    if folder := as_folder(data):
        routes = read_history(DataFolder(folder))
        return History(lambda _: routes)
    from drivelike.workflows.table_routes import open_driven  # A folder has no need of pandas.

    return open_driven(data, settings, model, matrix)


def open_plan(plan: Data, settings: Settings, pace: Pace | None = None) -> History:
    """A table that apply wrote, as if it had been driven. The model's pace gives the plan's own times."""
    from drivelike.workflows.table_routes import open_driven

    return replace(open_driven(plan, settings, is_plan=True), pace=pace)
