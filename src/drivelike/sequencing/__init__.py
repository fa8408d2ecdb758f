"""In which order a driver takes a route's stops."""

from importlib import import_module
from typing import TYPE_CHECKING

from drivelike.settings import MethodName, Settings

if TYPE_CHECKING:  # They import Numba, which a process that only trains has no use for.
    from drivelike.model.snapshot import Snapshot
    from drivelike.sequencing.base import Sequencer


def sequencer_named(name: MethodName) -> type[Sequencer]:
    """Imports that method alone, so that a run pays for no other."""
    module = {"shortest": "base", "context": "context.method"}.get(name, name)
    return getattr(import_module(f"{__name__}.{module}"), name.capitalize())


def sequencer_of(model: Snapshot, settings: Settings) -> Sequencer:
    """A model whose routes have no coordinates has learned nothing about zones."""
    return sequencer_named(model.method if model.zoned else "shortest")(model, settings)
