"""A small network that says which near stops belong together. It stands in for the zones of a route."""

from collections.abc import Sequence
from typing import NamedTuple
from zlib import crc32

import numpy as np

from drivelike.arrays import Matrix, positions
from drivelike.model.snapshot import StopNetwork
from drivelike.model.zones import ZonedRoute
from drivelike.parallel.pool import Pool
from drivelike.problem.route import DrivenRoute, Route
from drivelike.sequencing.context.neighbours import Neighbours, likeness, log_gap
from drivelike.sequencing.context.network import probability
from drivelike.sequencing.context.pair_network import PairExamples, answers, fit_pair_network
from drivelike.sequencing.context.rounds import Rounds, RoundsByDepot
from drivelike.sequencing.context.stop_costs import perceived_costs
from drivelike.sequencing.context.stop_training import OtherDayRounds

GAP_COST, PERCEIVED_COST = 8.0, 0.01
"""In nats, for a leg whose ends the driver would put far apart, and for each second that it seems to take."""
_STRANGERS = np.array([-8.0, -4.0, 3.0])
"""The logits for stops that are not each other's neighbours."""
_TOGETHER_TURNS = 6
_WIDTH = 24
_TRAINING_ROUTES, _PAIRS_PER_ROUTE = 600, 600


class Closeness(NamedTuple):
    """What the network makes of a route."""

    apart: Matrix
    """Between the drop-offs, as distances to draw zones from."""
    costs: Matrix
    """Of each leg, in nats."""

    @classmethod
    def of(cls, route: Route, network: StopNetwork, rounds: RoundsByDepot) -> Closeness:
        perceived = perceived_costs(route)
        pairs = Neighbours.of(route, perceived)
        matches = rounds.matches(route) or Rounds((), {}).matches(route.coordinates[1:], route.key.day, "")
        size = len(route.stops) - 1
        logits = np.tile(_STRANGERS[:, None, None], (1, size, size))
        logits[:, pairs.tails, pairs.heads] = answers(network, pairs.with_history(matches))
        is_next, together, gap = probability(logits)
        np.fill_diagonal(together, 1.0)
        costs = PERCEIVED_COST * perceived
        costs[1:, 1:] += GAP_COST * gap - np.log(is_next + 1e-6)
        # Two stops that go with the same others go together, even if no past route had both.
        return cls(np.sqrt((1 - likeness(together**2)).clip(min=0.0)), costs)


def sampled_neighbours(driven: DrivenRoute) -> Neighbours:
    """A few pairs to learn from, most of them very near. Their stops are numbered in driven order."""
    route = driven.route
    pairs, rng = (
        Neighbours.of(route, perceived_costs(route)),
        np.random.default_rng(crc32(str(route.key).encode())),
    )
    chances = np.exp(-pairs.features["rank"])
    kept = rng.random(len(chances)) < _PAIRS_PER_ROUTE * chances / chances.sum()
    turns = (positions(driven.tour)[1:] - 1).astype(np.int16)
    features = {name: values[kept].astype(np.float16) for name, values in pairs.features.items()}
    return Neighbours(turns[pairs.tails[kept]], turns[pairs.heads[kept]], features)


def fit_neighbour_network(
    rounds: OtherDayRounds, samples: Sequence[tuple[ZonedRoute, Neighbours]], pool: Pool
) -> StopNetwork | None:
    """From the latest of these routes, each described by the other days. None if they are too few."""
    names, examples = tuple[str, ...](), []
    for past, pairs in samples[-_TRAINING_ROUTES:]:
        features = pairs.with_history(rounds.matches(past, past.zoning.coordinates))
        ahead, names = pairs.heads - pairs.tails, tuple(features)
        targets = ahead == 1, np.exp((1 - abs(ahead)) / _TOGETHER_TURNS), log_gap(ahead)
        columns = np.array(list(features.values()), np.float32)
        examples.append(PairExamples.of(columns, np.array(targets), np.ones((3, len(ahead)))))
    return fit_pair_network(names, examples, _WIDTH, rounds.model.settings.seed, pool)
