"""Adding newly driven routes to a model, without the files that it was built from."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from drivelike.domain.route import DrivenRoute, Source
from drivelike.domain.settings import Settings
from drivelike.domain.snapshot import Snapshot
from drivelike.domain.workers import Workers
from drivelike.methods import method_named
from drivelike.methods.shortest import Shortest
from drivelike.workflows.build import study

log = logging.getLogger(__name__)


def update(
    snapshot: Snapshot, history: Sequence[Source[DrivenRoute]], settings: Settings, workers: Workers
) -> Snapshot:
    """A route that the model holds is replaced if it differs. If none differs, returns `snapshot` itself."""
    known = {past.key: past for past in snapshot.history}
    # An update needs only the order of the stops, which is all that the baseline studies.
    offered = [lesson.past for lesson in study(history, Shortest(settings), workers)]
    added = [past for past in offered if past.key not in known or not past.same_as(known[past.key])]
    replaced = [known[past.key] for past in added if past.key in known]
    counts = len(added) - len(replaced), len(replaced), len(offered) - len(added)
    log.info("Routes: %d new, %d corrected, %d already known.", *counts)
    if not added:
        return snapshot
    known |= {past.key: past for past in added}
    grown = replace(snapshot, history=tuple(sorted(known.values(), key=lambda p: p.key.chronologically())))
    return method_named(snapshot.method, settings).update(grown, added, replaced, workers)
