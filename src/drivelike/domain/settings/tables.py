"""Settings of how to read a user's tables."""

from drivelike.domain.settings.group import Group


class TableSettings(Group, frozen=True):
    pass
