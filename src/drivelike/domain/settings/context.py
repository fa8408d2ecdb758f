"""Settings of the context method."""

from drivelike.domain.settings.group import Group


class ContextSettings(Group, frozen=True):
    pass
