"""From history to a snapshot, and from a snapshot to stop orders."""

from importlib import import_module

from drivelike.domain.settings import MethodName, Settings
from drivelike.methods.protocol import Method


def method_named(name: MethodName, settings: Settings) -> Method:
    """Imports that method alone, so that a run pays for no other."""
    method: type[Method] = getattr(import_module(f"{__name__}.{name}"), name.capitalize())
    return method(settings)
