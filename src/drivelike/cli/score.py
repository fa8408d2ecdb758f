"""`drivelike score`."""

from drivelike.cli.options import Commands


def register(commands: Commands) -> None:
    pass
