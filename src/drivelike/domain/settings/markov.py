"""Settings of the Markov model, for zones and for fleets."""

from typing import Annotated, Literal, TypeAlias

from msgspec import Meta

from drivelike.domain.settings.group import Group, Positive, Share

Weighting: TypeAlias = Literal[
    "uniform",
    "time",
    "time-squared",
    "exponential",
    "exponential-per-stop",
    "similarity",
    "similarity-squared",
]


class MarkovSettings(Group, frozen=True):
    alpha: Positive = 0.01
    """Laplace smoothing: what every transition counts before any is seen."""
    beta: Share = 0.5
    """The weight of learned probabilities. The rest goes to those from distance."""
    weighting: Weighting = "similarity-squared"
    by_weekday: bool = False
    """Whether only past days on the same weekday count."""
    decay: Annotated[float, Meta(gt=0, lt=1)] = 0.3
    """In the exponential weightings, what a day or visit counts relative to the next."""
    distance_unit_km: Positive | None = None
    """In the softmax of negative distance; by default, the mean distance to a nearest neighbour."""
