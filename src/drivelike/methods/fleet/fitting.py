"""From driven days to a fleet model."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from drivelike.domain.fleet import daisy_chain
from drivelike.domain.fleet_day import DrivenDay
from drivelike.domain.fleet_model import FleetModel, PastDay
from drivelike.domain.fleet_places import gather
from drivelike.domain.settings import Settings


def fit(history: Sequence[DrivenDay], settings: Settings) -> FleetModel:
    """The days come oldest first. Most methods weigh them by the day to plan, and only remember them now."""
    places, numbers = gather(driven.day.places for driven in history)
    days = tuple(
        PastDay(
            driven.day.date,
            own[daisy_chain(driven.routing)].astype(np.int32),
            tuple(v.name for v, route in zip(driven.day.vehicles, driven.routing, strict=True) if len(route)),
        )
        for driven, own in zip(history, numbers, strict=True)
    )
    model = FleetModel(settings.fleet.method, places, days, settings.markov)
    if model.method != "inverse":
        return model
    from drivelike.learning.fleet_weights import learn_weights

    descent = learn_weights(history, numbers, settings)
    return replace(model, theta=descent.theta, losses=descent.losses)
