"""Settings of fleet models and plans."""

from drivelike.domain.settings.group import Group


class FleetSettings(Group, frozen=True):
    pass
