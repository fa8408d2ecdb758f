"""What can go wrong with a request, and how its client and the log are told."""

import logging
from http import HTTPStatus
from traceback import extract_tb
from typing import NamedTuple

import msgspec

from drivelike.errors import DrivelikeError, InputError, OutputError, RoutingError, TooLargeError

log = logging.getLogger(__name__)

INTERNAL, BAD_INPUT, ROUTING, TOO_LARGE = 1, 2, 3, 4


class Failure(msgspec.Struct):
    """Why there is no answer, in VROOM's form."""

    code: int
    """1: the service failed or is busy. 2: bad input. 3: the routing server failed. 4: too large."""
    error: str


class RefusedError(DrivelikeError):
    """The service itself turns a request away."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(status, message)
        self.status, self.message = status, message

    def __str__(self) -> str:
        return self.message


class Bug(NamedTuple):
    """An error that nobody raised on purpose, without its message, which may quote a request."""

    kind: str
    frames: str

    @classmethod
    def of(cls, error: BaseException) -> Bug:
        frames = extract_tb(error.__traceback__)
        lines = (f'\n  File "{frame.filename}", line {frame.lineno}, in {frame.name}' for frame in frames)
        return cls(type(error).__name__, "".join(lines))

    def reported(self) -> DrivelikeError:
        """Logs where it happened, and returns what to tell the client."""
        log.error("Internal error, %s:%s", self.kind, self.frames)
        return DrivelikeError(f"internal error ({self.kind}); the service's log says where")


def as_failure(error: Exception) -> tuple[int, Failure]:
    """The HTTP status and the body that tell a client of this error."""
    match error:
        case RefusedError():
            status, code = error.status, BAD_INPUT if error.status < 500 else INTERNAL
        case TooLargeError():
            status, code = HTTPStatus.REQUEST_ENTITY_TOO_LARGE, TOO_LARGE
        case RoutingError():
            status, code = HTTPStatus.INTERNAL_SERVER_ERROR, ROUTING
        case InputError():
            status, code = HTTPStatus.BAD_REQUEST, BAD_INPUT
        case OutputError():
            status, code = HTTPStatus.CONFLICT, INTERNAL
        case DrivelikeError():
            status, code = HTTPStatus.INTERNAL_SERVER_ERROR, INTERNAL
        case _:
            return as_failure(Bug.of(error).reported())
    return int(status), Failure(code, str(error))
