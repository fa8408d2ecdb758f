"""Two plans for a fleet's days: how far apart they are, and which is closer to what was driven."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from drivelike.domain.arrays import Floats
from drivelike.domain.errors import InputError
from drivelike.domain.planned_day import PlannedDay
from drivelike.domain.settings import Settings
from drivelike.formats.fleet.distances import read_distances
from drivelike.formats.tables.reading import TableSource
from drivelike.metrics.intervals import paired_difference
from drivelike.metrics.planned_day import differences
from drivelike.workflows.orders import driven_days

_MEASURES = ("Arc difference", "Route difference")


@dataclass(frozen=True, eq=False)
class FleetComparison:
    """Each array has a row of arc and route difference, in percent, for each day."""

    between: Floats
    """Of B from A."""
    from_driven: Mapping[str, Floats]
    """Of "A" and of "B", on the days whose driven routes are known. Empty if there are none."""

    def __str__(self) -> str:
        arcs, routes = self.between.mean(axis=0)
        lines = [
            f"Days in both: {len(self.between)}. B lacks {arcs:.1f}% of A's legs, "
            f"and has {routes:.1f}% of the stops on another route."
        ]
        if self.from_driven:
            a, b = self.from_driven["A"], self.from_driven["B"]
            lines.append(f"Days also driven: {len(a)}. Lower is closer; brackets are paired 95% intervals.")
            for measure, ours, theirs in zip(_MEASURES, a.T, b.T, strict=True):
                change = paired_difference(theirs, ours)
                lines.append(
                    f"{measure}: A {ours.mean():.1f}%, B {theirs.mean():.1f}%, B less A {change:+z.1f}"
                )
        return "\n".join(lines)


def compare_fleets(
    a: Sequence[PlannedDay],
    b: Sequence[PlannedDay],
    driven: TableSource | None,
    distances: TableSource | None,
    settings: Settings,
) -> FleetComparison:
    by_date = {day.date: day for day in b}
    if not (both := [day for day in a if day.date in by_date]):
        raise InputError("A and B have no date in common; are they of different batches?")
    plans = {"A": both, "B": [by_date[day.date] for day in both]}
    between = [
        differences(theirs, ours.places, ours.routing) for ours, theirs in zip(*plans.values(), strict=True)
    ]
    twins = driven_days(both, driven, read_distances(distances, settings.tables), settings)
    from_driven = {
        name: 100
        * np.array(
            [
                differences(day, twin.day.places, twin.routing)
                for day, twin in zip(days, twins, strict=True)
                if twin
            ]
        )
        for name, days in plans.items()
    }
    return FleetComparison(100 * np.array(between), from_driven if any(twins) else {})
