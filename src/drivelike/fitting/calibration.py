"""Planning driven routes with a model that has not seen them, to learn how far off its arrivals are."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from drivelike.arrays import Floats
from drivelike.model.snapshot import Snapshot
from drivelike.parallel.pool import Pool
from drivelike.planner.ordering import order
from drivelike.problem.history import History, PastRoute
from drivelike.problem.schedule import schedule
from drivelike.sequencing import sequencer_named, sequencer_of
from drivelike.sequencing.base import Sequencer
from drivelike.settings import Settings
from drivelike.travel.ranges import ROUTES_KEPT, ROUTES_NEEDED, ArrivalRanges, arrival_errors, real_arrivals
from drivelike.travel.roads import Roads
from drivelike.travel.stamps import learn_pace

_HELD_OUT = 5
"""One route in so many, the latest."""
_MOST_HELD_OUT, _MOST_STOPS = 400, 5_000


def calibrated(
    model: Snapshot, offered: History, new: Sequence[PastRoute], settings: Settings, pool: Pool
) -> Snapshot:
    """With the errors on the latest of these routes, which the model holds, added to its arrival ranges."""
    if not (held_out := _held_out(model, new)):
        return model
    keys = {past.key for past in held_out}
    history = tuple(past for past in model.history if past.key not in keys)
    zoned, gone = ([past for past in model.zoned if (past.key in keys) == is_out] for is_out in (False, True))
    pace = learn_pace(history, model.pace.timings if model.pace else ())
    earlier = replace(model, history=history, zoned=tuple(zoned), pace=pace)
    earlier = sequencer_named(model.method).update(earlier, [], gone, settings)
    rehearsal = _Rehearsal(earlier.roads(settings, offered.travel), sequencer_of(earlier, settings))

    stops = sum(len(past.visits) for past in held_out)
    count = min(len(held_out), ROUTES_KEPT, max(len(held_out) * _MOST_STOPS // stops, 2 * ROUTES_NEEDED))
    sample = [held_out[row] for row in np.linspace(0, len(held_out) - 1, count).astype(int)]
    own_travel = {past.key: past.day.travel for past in offered.routes if isinstance(past, PastRoute)}
    sample = [replace(past, day=replace(past.day, travel=own_travel.get(past.key))) for past in sample]
    errors = list(pool.map(rehearsal.errors, sample, "Checking arrival times", batch=ROUTES_KEPT))
    known = model.ranges.errors if model.ranges else ()
    return replace(model, ranges=ArrivalRanges.fitted([*known, *errors]))


def _held_out(model: Snapshot, new: Sequence[PastRoute]) -> list[PastRoute]:
    """They leave the rest of the history something to go by, and none of their own days."""
    stamped, total = [past for past in new if past.is_stamped], sum(past.is_stamped for past in model.history)
    count = min(max(total // _HELD_OUT, min(2 * ROUTES_NEEDED, total // 2)), _MOST_HELD_OUT)
    if not (latest := stamped[max(len(stamped) - count, 0) :]):
        return []
    whole_days = [past for past in stamped if past.key.day >= latest[0].key.day]
    return whole_days if 0 < len(whole_days) < total else latest


@dataclass(frozen=True)
class _Rehearsal:
    roads: Roads
    sequencer: Sequencer

    def errors(self, past: PastRoute) -> Floats:
        driven, past = self.roads.driven(past)
        route = driven.route
        proposal = order(
            route, self.sequencer if route.is_located else None, self.roads.settings.repair_windows
        )
        real = real_arrivals(driven, past)[proposal.tour]
        return arrival_errors(schedule(route, proposal.tour), proposal.confidence, real)
