"""One depot's θ, learned from the order in which its drivers took the zones (van Beek 2022, chapter 4)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from drivelike.domain.arrays import path_arcs
from drivelike.domain.costs import UNKNOWN, ArcCosts, arc_keys
from drivelike.domain.history import PastRoute, worth_copying
from drivelike.domain.settings import Settings
from drivelike.domain.settings.inverse import InverseSettings
from drivelike.domain.snapshot import DepotWeights
from drivelike.learning.subgradient import Descent, Example, descend
from drivelike.solvers import tour_solver
from drivelike.solvers.open_tours import FreeTours

FORWARD_EFFORT = 0.1
"""Any tour cheaper than the driver's gives a useful step, so the forward search can be short."""
UPDATE_EPOCHS = 5


@dataclass(frozen=True)
class ZoneWeightLearner:
    inverse: InverseSettings
    settings: Settings
    """For the solver and the seed."""

    def fit(self, history: Sequence[PastRoute]) -> DepotWeights:
        start = DepotWeights.untrained().covering(past.zoning for past in worth_copying(history))
        descent = self._descend(start, history, self.inverse)
        return DepotWeights(start.atlas, descent.theta, descent.losses)

    def update(
        self,
        weights: DepotWeights,
        history: Sequence[PastRoute],
        added: Sequence[PastRoute],
        replaced: Sequence[PastRoute],
    ) -> DepotWeights:
        """Carry on the descent over the added routes, so that the newest have the last word.

        What a replaced route taught is forgotten, and learned again from the routes that share its zones.
        """
        start = weights.covering(past.zoning for past in worth_copying(added))
        lessons = list(added)
        if replaced:
            located = [weights.atlas.locate(past.zoning) for past in replaced]
            kept = ~np.isin(start.theta.keys, np.concatenate([arc_keys(own).ravel() for own in located]))
            start = DepotWeights(start.atlas, ArcCosts(start.theta.keys[kept], start.theta.values[kept]), ())
            names = {name for past in replaced for name in past.zoning.names}
            lessons += [p for p in history if p not in added and len(names & set(p.zoning.names)) > 1]
        brief = replace(self.inverse, epochs=min(self.inverse.epochs, UPDATE_EPOCHS))
        descent = self._descend(start, lessons, brief, steps_taken=len(history) - len(added))
        return DepotWeights(
            start.atlas, start.theta.overlaid(descent.theta), weights.losses or descent.losses
        )

    def _descend(
        self, start: DepotWeights, routes: Sequence[PastRoute], inverse: InverseSettings, steps_taken: int = 0
    ) -> Descent:
        solver = FreeTours(tour_solver(self.settings.solver, self.settings.seed, FORWARD_EFFORT))
        examples = []
        for past in worth_copying(routes):
            zones = start.atlas.locate(past.zoning)
            known = np.flatnonzero(zones != UNKNOWN)
            if len(known) > 1:
                initial = start.costs_at(past.zoning, zones)[known][:, known]
                examples.append(Example(zones[known], path_arcs(np.arange(len(known))), initial, solver))
        return descend(examples, inverse, np.random.default_rng(self.settings.seed), steps_taken)
