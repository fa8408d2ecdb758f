"""Settings of the Markov model."""

from drivelike.domain.settings.group import Group


class MarkovSettings(Group, frozen=True):
    pass
