"""What is predicted of a route's zones, and what the legs between them then cost."""

import numpy as np

from drivelike.arrays import Floats, Matrix, Tour
from drivelike.model.snapshot import ContextModel
from drivelike.sequencing.context.block import Block, progress
from drivelike.sequencing.context.network import Prediction, predict_mean, probability
from drivelike.sequencing.context.travel import log_seconds
from drivelike.sequencing.zones import ZoneTimes

GAP_COST = 64.0
TIME_COST = 0.01
BORDER_GAP_COST, BACKWARDS_COST = 24.0, 4.0
TRUSTED_ROUTES = 10
"""With fewer routes than this to learn from, travel time has more say than the networks."""


def predicted(model: ContextModel, features: Block) -> Prediction:
    if model.networks:
        return predict_mean(model.networks, *features.stacked(model.pair_features, model.node_features))
    return _by_precedent(features)


def _by_precedent(features: Block) -> Prediction:
    """For a model without networks: as past routes went, and where there were none, as the quickest tour."""
    past, quickest = (features.among(own) for own in ("history_by_place.closest", "travel.quickest"))
    unknown = np.exp(-8 * past["evidence"])
    arcs = np.log(past["unblocked"] + unknown * features.pairs["travel.nearness.least"] ** 2 + 0.01)
    gap = (past["gap"] + unknown * quickest["gap"]).clip(0.01, 0.99)
    return Prediction(arcs, arcs, 3 * past["later"], np.log(gap / (1 - gap)))


def zone_costs(prediction: Prediction, times: ZoneTimes, lessons: int, share: float = 1.0) -> Matrix:
    """In nats: how surprising a leg is, how far apart the driver would put its ends, and its time."""
    surprise = -(prediction.successor + prediction.predecessor) / 2
    gaps = probability(prediction.gap)
    gaps[0] = gaps[:, 0] = 0.0
    seconds = times.least + times.reach + times.reach.T
    return (
        surprise
        + share * GAP_COST * gaps
        + share * TIME_COST * seconds
        + TRUSTED_ROUTES / lessons * log_seconds(seconds)
    )


def border_costs(prediction: Prediction) -> Matrix:
    """The networks' say in a leg between two drawn zones, whose stops have costs of their own."""
    costs = BORDER_GAP_COST * probability(prediction.gap) + BACKWARDS_COST * probability(-prediction.earlier)
    costs[0] = costs[:, 0] = 0.0
    return costs - prediction.successor - prediction.predecessor


def confidence(prediction: Prediction, order: Tour, shares: Floats, lessons: int) -> float:
    """The chance that two stops in different zones come in the same order as the driver's."""
    done = progress(order, shares)
    pairs = np.outer(shares, shares) * (done > done[:, None])
    chance = float((pairs * probability(prediction.earlier)).sum() / pairs.sum()) if pairs.any() else 1.0
    # Networks that have seen few routes know them by heart, and are surer than they should be.
    return 0.5 + lessons / (lessons + TRUSTED_ROUTES) * (chance - 0.5)
