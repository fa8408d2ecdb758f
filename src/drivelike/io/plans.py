"""A batch of plans, in memory until the user writes it."""

import logging
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from drivelike.io.files import publish_together
from drivelike.problem.plan import DayPlan, Plan

if TYPE_CHECKING:
    import pandas as pd

    from drivelike.io.tables.plans import PlanTable
    from drivelike.io.vroom.schema import Answer

log = logging.getLogger(__name__)

ANSWER_SUFFIX = ".json"


@dataclass(frozen=True, eq=False)
class Plans:
    """The plans for a table or a data folder, by date, depot and id."""

    days: list[DayPlan] = field(repr=False)
    lines: PlanTable | None = field(default=None, repr=False)
    """The input's rows, if it was a table."""
    inputs: tuple[object, ...] = field(default=(), repr=False)
    """What must not be overwritten."""
    answer: Answer | None = field(default=None, repr=False)
    """VROOM's, if the input was one of its problems."""

    @cached_property
    def routes(self) -> list[Plan]:
        """One for each vehicle that goes out, and each of its trips."""
        return [route for day in self.days for route in day.routes]

    @cached_property
    def table(self) -> pd.DataFrame:
        """The stops in driving order, as the commands write them."""
        import pandas as pd

        if self.lines:
            return self.lines.frame()
        rows = []
        for plan in self.routes:
            totals = round(plan.hours, 2), round(plan.km, 3)
            for step, stop in enumerate(plan.stops):
                rows.append((*plan.key, stop, step, plan.confidence, plan.notes.get(stop, ""), *totals))
        stop_columns = ["depot", "date", "route_id", "stop_id", "sequence", "confidence", "flag"]
        return pd.DataFrame(rows, columns=[*stop_columns, "route_hours", "route_km"])

    def write(self, *files: str | PathLike[str]) -> None:
        """Write each file in the format that its name ends in. None is replaced until all are on disk.

        Raises:
            InputError: If a name has no known ending, or is that of an input.
            OutputError: If a file cannot be written.
        """
        from drivelike.io.exports import EXPORTS
        from drivelike.io.tables.itineraries import itineraries
        from drivelike.io.tables.writing import TABLE_SUFFIXES, check_outputs, table_bytes

        paths, lines = list(map(Path, files)), self.lines
        exports = dict(EXPORTS if lines else {})
        if self.answer:
            exports[ANSWER_SUFFIX] = lambda _: msgspec.json.encode(self.answer)
        check_outputs(paths, self.inputs, (*TABLE_SUFFIXES, *exports))
        exported = {path: export for path in paths if (export := exports.get(path.suffix.lower()))}
        calls = itineraries(lines) if lines and exported else []
        like = lines.listing.table if lines else None
        tables = {path: table_bytes(self.table, path, like) for path in paths if path not in exported}
        publish_together(tables | {path: export(calls) for path, export in exported.items()})
        log.info("Wrote %s.", ", ".join(map(str, paths)))
