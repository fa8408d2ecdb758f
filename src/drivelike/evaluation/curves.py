"""The loss per epoch beside the in-sample and out-of-sample score: figures 5-2 and 5-3 of van Beek (2022)."""

import logging
from dataclasses import dataclass, replace
from io import BytesIO
from statistics import fmean

import numpy as np
from msgspec import structs

from drivelike.evaluation.trials import Judge
from drivelike.model.snapshot import Snapshot
from drivelike.model.sparse import ArcCosts
from drivelike.model.zones import worth_copying
from drivelike.parallel.pool import Pool
from drivelike.problem.history import PastRoutes
from drivelike.sequencing.inverse import Inverse
from drivelike.travel.roads import Roads

log = logging.getLogger(__name__)

CHECKPOINTS = (1, 2, 5, 10, 20, 50, 100, 200)
IN_SAMPLE_ROUTES = 300
CHART_SUFFIXES = (".png", ".svg", ".pdf")
_LOSS_COLOUR, _SCORE_COLOUR = "#8792a2", "#2459d6"


@dataclass(frozen=True)
class Curves:
    losses: tuple[float, ...]
    """From epoch 1, summed over the depots."""
    epochs: tuple[int, ...]
    """After which the scores were taken. At 0, θ is still the distance between zones."""
    in_sample: tuple[float, ...]
    out_of_sample: tuple[float, ...]

    def chart(self, suffix: str = ".png") -> bytes:
        from matplotlib.figure import Figure
        from matplotlib.ticker import MaxNLocator

        figure = Figure(figsize=(11, 4), layout="constrained")
        panels = {
            "In sample: days learned from": self.in_sample,
            "Out of sample: days held out": self.out_of_sample,
        }
        top = 1.08 * max(*self.in_sample, *self.out_of_sample) or 1.0
        for axes, (title, scores) in zip(figure.subplots(1, 2), panels.items(), strict=True):
            axes.plot(self.epochs, scores, color=_SCORE_COLOUR, marker="o", clip_on=False)
            axes.set(title=title, xlabel="Epoch", ylim=(0, top))
            axes.set_ylabel("Mean score", color=_SCORE_COLOUR)
            axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
            axes.grid(alpha=0.25)
            beside = axes.twinx()
            beside.plot(range(1, len(self.losses) + 1), self.losses, color=_LOSS_COLOUR)
            beside.set_ylabel("Sum of the training loss", color=_LOSS_COLOUR)
            beside.set_ylim(bottom=0)
        file = BytesIO()
        figure.savefig(file, format=suffix.lower().removeprefix("."), dpi=130)
        return file.getvalue()


def learning_curves(
    model: Snapshot,
    training: PastRoutes,
    held_out: PastRoutes,
    roads: Roads,
    pool: Pool,
) -> Curves:
    """Score a model of the method 'inverse', built on `training`, as it was after several epochs."""
    if not any(own.losses for own in model.weights.values()):
        log.warning("The history has no zones for 'inverse' to learn from, so its curves are flat.")
    untrained = {depot: replace(own, theta=ArcCosts.empty()) for depot, own in model.weights.items()}
    stages = {0: replace(model, weights=untrained)}
    # With the same seed, a shorter descent is the start of the longer one.
    for epoch in (epoch for epoch in CHECKPOINTS if epoch < model.inverse.epochs):
        shorter = structs.replace(model.settings, inverse=structs.replace(model.inverse, epochs=epoch))
        stages[epoch] = Inverse.fit(replace(model, settings=shorter), (), pool)
    stages[model.inverse.epochs] = model
    judge = Judge(roads, {str(epoch): Inverse(stage, roads.settings) for epoch, stage in stages.items()})

    def scores(routes: PastRoutes, label: str) -> tuple[float, ...]:
        trials = judge.trials([(route, {}) for route in routes], pool, label)
        return tuple(fmean(trial.outcomes[stage].score for trial in trials) for stage in judge.sequencers)

    learned_from = {past.key for past in worth_copying(model.zoned)}
    seen = [route for route in training if route.key in learned_from] or training
    sample = np.random.default_rng(roads.settings.seed).permutation(len(seen))[:IN_SAMPLE_ROUTES]
    losses = zip(*(own.losses for own in model.weights.values() if own.losses), strict=True)
    return Curves(
        losses=tuple(map(sum, losses)),
        epochs=tuple(stages),
        in_sample=scores([seen[index] for index in sample], "Scoring epochs in sample"),
        out_of_sample=scores(held_out, "Scoring epochs out of sample"),
    )
