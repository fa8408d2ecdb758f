"""Routes that would spoil a model, and are more likely a slip than the truth."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from math import inf, isnan

import numpy as np

from drivelike.errors import InputError
from drivelike.geography import metres_apart, nearest
from drivelike.model.snapshot import Snapshot
from drivelike.problem.history import History, PastRoute, name_key
from drivelike.problem.jobs import Jobs
from drivelike.problem.wording import counted

log = logging.getLogger(__name__)

_PAUSE_DAYS = 120
_DAYS_AFTER_A_PAUSE = 3
"""With fewer dates than this after such a pause, a mistyped year is likelier than a new season."""
_LEAST_KEPT = 2 / 3
"""Of a known route's stops, by its correction."""
_OTHER_REGION_METRES = 100_000.0
_SAME_DOOR_METRES = 25.0
_INSIST = "pass --force (force=True) if it is right"


def without_stray_dates(history: History, model: Snapshot | None = None) -> History:
    """One date far ahead would make all other days seem old."""
    known = {past.key.day for past in (model.history if model else ())}
    days = np.unique([day for day in (*known, *(past.key.day for past in history.routes)) if not isnan(day)])
    pauses = (1 + np.flatnonzero(np.diff(days) > _PAUSE_DAYS)).tolist()
    late = [own for own in pauses if len(days) - own < min(own, _DAYS_AFTER_A_PAUSE)]
    starts = [own for own in late if known.isdisjoint(days[own:])]
    if history.force or not starts:
        return history
    strays = [past.key for past in history.routes if past.key.day >= days[starts[0]]]
    gap = days[starts[0]] - days[starts[0] - 1]
    question = f"route {strays[0]} is dated {gap:,.0f} days after all others; correct its date, or {_INSIST}"
    if len(strays) == len(history.routes):
        raise InputError(question)
    log.warning("Skipped %s: %s.", counted(len(strays), "route"), question)
    return replace(history, routes=[past for past in history.routes if not past.key.day >= days[starts[0]]])


def refuse_accidents(model: Snapshot, added: Sequence[PastRoute]) -> None:
    """Raises `InputError` for a plan, a part or another route under a known id, or another region's."""
    known = {past.key: past for past in model.history}
    for new in (past for past in added if past.key in known):
        if new.is_forecast:
            raise InputError(
                f"this table is a plan, and would replace the known visits of route {new.key}; "
                f"give the visits as they were driven, or {_INSIST}"
            )
        old = known[new.key].day.jobs
        if (shared := _shared(old, new.day.jobs, by_id=bool(new.key.date))) >= _LEAST_KEPT * len(old):
            continue
        if new.key.date is None:
            raise InputError(
                f"route {new.key} has no date, and would replace a route of that id with other stops. "
                "Add a column 'date', or give the day with --date 2025-03-17 (tables.date)"
            )
        raise InputError(
            f"route {new.key} would replace the known one, but has only {shared} of its {len(old)} stops; "
            f"give the whole route, or {_INSIST}"
        )
    for name in {past.key.depot for past in added} & {own.depot.name for own in model.territories}:
        served = np.vstack([own.stops for own in model.territories if own.depot.name == name])
        places = np.array([past.day.jobs.coordinates[0] for past in added if past.key.depot == name])
        reach = max(_OTHER_REGION_METRES, 2 * np.fmax.reduce(metres_apart(served, served[0])))
        if reach < (metres := nearest(places, served)[1].min()) < inf:
            raise InputError(
                f"these routes lie {metres / 1000:,.0f} km from all that the model knows of their depot; is "
                f"it the right model? Name a new depot in a column 'depot', or {_INSIST}"
            )


def _shared(old: Jobs, new: Jobs, by_id: bool) -> int:
    """Without a date an id proves little, since many exports number each day's stops from 1."""
    metres = nearest(old.coordinates, new.coordinates)[1]
    ids = set(map(name_key, new.ids))
    named = np.array([name_key(stop) in ids for stop in old.ids]) & (by_id | np.isinf(metres))
    return int(np.count_nonzero((metres < _SAME_DOOR_METRES) | named))
