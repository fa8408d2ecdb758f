"""Errors whose message is meant for the user."""

from collections.abc import Iterator
from contextlib import contextmanager


class DrivelikeError(Exception):
    """The root of every error that drivelike raises on purpose."""


class InputError(DrivelikeError):
    """A file, table or setting cannot be used. The message says where, why, and what to do."""


class EmptyTableError(InputError):
    """A table has a header with columns that we know, and no rows."""


class TooLargeError(InputError):
    """A problem has more places or vehicles than the limits allow."""


class RouteError(InputError):
    """One route cannot be used. The others can."""


class FleetError(InputError):
    """The vehicles cannot do one day's work. Other days may be fine."""


class ModelError(DrivelikeError):
    """A model is missing, damaged, or from a newer release."""


class OutputError(DrivelikeError):
    """A result could not be written. Earlier results are whole."""


class RoutingError(DrivelikeError):
    """The routing server is down, slow or misconfigured. Estimates never stand in for it unasked."""


class SolverError(DrivelikeError):
    """A solver found no feasible answer."""


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Wrap the import of an optional dependency, to say how to get it."""
    try:
        yield
    except ImportError as error:
        remedy = f"in drivelike's folder, run pip install '.[{extra}]'"
        raise DrivelikeError(f"{purpose} needs the '{extra}' extra: {remedy}") from error
