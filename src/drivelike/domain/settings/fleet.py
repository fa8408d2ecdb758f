"""Settings of fleet models and plans."""

from typing import Literal, TypeAlias

from drivelike.domain.settings.group import Count, Group, NonNegative, Positive, Share

FleetMethod: TypeAlias = Literal["precedent", "markov", "inverse", "distance"]


class FleetSettings(Group, frozen=True):
    method: FleetMethod = "precedent"
    beta: Share | None = None
    """From 0, the fewest kilometres, to 1, the most like history. Each method has its own default."""
    nearby_km: NonNegative | None = None
    """How far a new address looks for a past stop; by default, twice the usual way to a neighbour."""

    depot_id: str | None = None
    """The depot's stop id, if the tables do not make it plain."""
    use_all: bool = True
    """Whether every vehicle goes out, rather than as many as suit."""
    overload_percent: NonNegative = 0.0
    speed_kmh: Positive = 25.0
    """Over the kilometres known, which are as the crow flies unless a distance table gives them."""

    iterations: Count | None = None
    """Of the search for one day; by default 1,000, and 10 more for each stop."""
    time_limit: Positive = 600.0
    """Seconds for one day."""

    inverse_days: Count = 7
    """How many of the latest days inverse optimization learns from."""
    inverse_epochs: Count = 10
    inverse_step: Positive = 1.0
    """η₁, in mean distances to a nearest neighbour."""
