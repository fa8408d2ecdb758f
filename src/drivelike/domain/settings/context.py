"""Settings of the context method."""

from typing import Annotated, Literal, TypeAlias

from msgspec import Meta

from drivelike.domain.settings.group import Count, Group

FeatureGroup: TypeAlias = Literal[
    "travel", "ids", "id_patterns", "history_by_id", "history_by_place", "theta"
]


class ContextSettings(Group, frozen=True):
    networks: Count = 4
    """Trained apart, and averaged."""
    epochs: Count = 12
    width: Annotated[int, Meta(ge=4, le=512)] = 32
    blocks: Annotated[int, Meta(ge=0, le=9)] = 2
    without: tuple[FeatureGroup, ...] = ()
    """Features to train without, to see what they are worth."""
