"""How inverse optimization's score moves, epoch by epoch, on the days learned from and the days held out."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

import numpy as np
from msgspec import structs

from drivelike.domain.costs import ArcCosts
from drivelike.domain.history import worth_copying
from drivelike.domain.route import DrivenRoute, Source
from drivelike.domain.settings import Settings
from drivelike.domain.snapshot import Snapshot
from drivelike.domain.workers import Workers
from drivelike.methods.inverse import Inverse
from drivelike.report.curves import Curves
from drivelike.workflows.apply import Dispatcher
from drivelike.workflows.backtest_trials import run_trials

log = logging.getLogger(__name__)

CHECKPOINTS = (1, 2, 5, 10, 20, 50, 100, 200)
IN_SAMPLE_ROUTES = 300


def learning_curves(
    snapshot: Snapshot,
    training: Sequence[Source[DrivenRoute]],
    held_out: Sequence[Source[DrivenRoute]],
    settings: Settings,
    workers: Workers,
) -> Curves:
    """`snapshot` is the method 'inverse', built on `training`."""
    if not any(own.losses for own in snapshot.weights.values()):
        log.warning("The history has no zones for 'inverse' to learn from, so its curves are flat.")
    method, last = Inverse(settings), snapshot.inverse.epochs
    untrained = {depot: replace(own, theta=ArcCosts.empty()) for depot, own in snapshot.weights.items()}
    stages = {0: replace(snapshot, weights=untrained)}
    # With the same seed, a shorter descent is the start of the longer one.
    for epoch in (epoch for epoch in CHECKPOINTS if epoch < last):
        shorter = replace(snapshot, inverse=structs.replace(snapshot.inverse, epochs=epoch))
        stages[epoch] = method.fit(shorter, (), workers)
    stages[last] = snapshot
    dispatchers = {
        str(epoch): Dispatcher(method.planner(stage), settings.repair_windows)
        for epoch, stage in stages.items()
    }

    def scores(routes: Sequence[Source[DrivenRoute]], label: str) -> tuple[float, ...]:
        trials = run_trials([(route, {}) for route in routes], dispatchers, workers, label)
        return tuple(fmean(trial.outcomes[stage].score for trial in trials) for stage in dispatchers)

    learned_from = {past.key for past in worth_copying(snapshot.history)}
    seen = [route for route in training if route.key in learned_from] or training
    sample = np.random.default_rng(settings.seed).permutation(len(seen))[:IN_SAMPLE_ROUTES]
    losses = zip(*(own.losses for own in snapshot.weights.values() if own.losses), strict=True)
    return Curves(
        losses=tuple(map(sum, losses)),
        epochs=tuple(stages),
        in_sample=scores([seen[index] for index in sample], "Scoring epochs in sample"),
        out_of_sample=scores(held_out, "Scoring epochs out of sample"),
    )
