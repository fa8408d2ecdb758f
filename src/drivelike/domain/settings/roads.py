"""Settings of where travel times come from."""

from drivelike.domain.settings.group import Group


class RoadSettings(Group, frozen=True):
    pass
