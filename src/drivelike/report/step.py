"""One state of a day on the live page: what it shows, what it costs, and the files to hand out."""

import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec import Struct, structs

from drivelike.io.exports import EXPORTS
from drivelike.io.plans import Plans
from drivelike.io.tables.itineraries import itineraries
from drivelike.io.tables.plans import PlanTable
from drivelike.io.tables.writing import table_bytes
from drivelike.notices import Notice
from drivelike.problem.day import Travel
from drivelike.problem.history import name_key
from drivelike.report.content import Report, Row
from drivelike.report.rows import by_day, day_row, own_times, row_of


class Cost(Struct):
    """Of the whole plan. A change costs the difference from the step before."""

    minutes: float
    km: float
    late: int
    unassigned: int


class Step(Struct):
    report: Report
    cost: Cost
    changes: Sequence[tuple[str, str]]
    """Each stop that a re-plan touched, and how."""
    notices: Sequence[Notice]
    columns: Sequence[str]
    """The user's other columns, for the form that adds an order."""
    suffix: str
    """That of the plan's table."""
    files: Mapping[str, bytes]
    """By suffix, compressed. They are made with the plan, so that no download can differ from the page."""


def step_of(
    plans: Plans, suffix: str, travel: Travel | str | None, notices: Sequence[Notice], with_idle: bool
) -> Step:
    """What the page needs of these plans. `suffix` is the format for their table.

    That table forgets idle vehicles, so offer them `with_idle` only if a file lists them.
    """
    lines = plans.lines
    assert lines
    routes = itineraries(lines)
    own_rows = list(map(row_of, routes))
    days = by_day([*own_rows, *_staying_behind(lines, own_rows, with_idle)])
    report = Report(
        title="Plan",
        rows=[row for key, members in days.items() for row in (day_row(key, members), *members)],
        times=own_times(travel),
        measures=routes[0].measures if routes else (),
        is_fleet=lines.is_fleet,
    )
    cost = Cost(
        minutes=60 * sum(day.hours for day in plans.days),
        km=sum(day.km for day in plans.days),
        late=sum(row.late or 0 for row in own_rows),
        unassigned=sum(row.stops or 0 for row in own_rows if row.kind == "unassigned"),
    )
    files = {suffix: table_bytes(plans.table, Path(f"plan{suffix}"), lines.listing.table)}
    files |= {ending: export(routes) for ending, export in EXPORTS.items()}
    details = dict.fromkeys(header for own in routes for call in own.stops[:1] for header in call.details)
    return Step(
        report,
        cost,
        changes=[(change.stop, change.kind) for day in plans.days for change in day.changes],
        notices=notices,
        columns=[header for header in details if header not in report.measures],
        suffix=suffix,
        files={ending: zlib.compress(content, level=3) for ending, content in files.items()},
    )


def _staying_behind(lines: PlanTable, out: Sequence[Row], with_idle: bool) -> list[Row]:
    rows, busy = {}, {(row.depot, row.date, row.vehicle) for row in out}
    for day, planned in zip(lines.listing.days, lines.days, strict=True):
        without = set(map(name_key, planned.without))
        idle = [own.route_id or own.name for own in day.vehicles] if with_idle else []
        for name in (*planned.without, *idle):
            if (key := (day.depot.name, day.date, name)) not in busy:
                row = Row(name=name, kind="idle", depot=day.depot.name, date=day.date, vehicle=name)
                rows[key] = structs.replace(row, kind="out") if name_key(name) in without else row
    return list(rows.values())
