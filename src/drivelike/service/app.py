"""The application: its routes, and what they can ask for.

A handler gets the workers by having a parameter `workers`, and the map's tiles by one named `tiles`. It may
raise any `DrivelikeError`. It is behind the gate, so it need not check access or a request's size.
"""

from typing import Any

from litestar import Litestar, Request, Response
from litestar.di import Provide
from litestar.exceptions import HTTPException

from drivelike.report.page import Tiles
from drivelike.service.calls import CALLS
from drivelike.service.failures import RefusedError, as_failure
from drivelike.service.openapi import openapi
from drivelike.service.page import PAGE
from drivelike.service.workers import Workers


def application(workers: Workers, tiles: Tiles | None) -> Litestar:
    return Litestar(
        [*CALLS, openapi, *PAGE],
        dependencies={"workers": _constant(workers), "tiles": _constant(tiles)},
        exception_handlers={Exception: _failed},
        openapi_config=None,
        logging_config=None,
        request_max_body_size=None,
        debug=False,
    )


def _constant(value: object) -> Provide:
    return Provide(lambda: value, sync_to_thread=False)


def _failed(_: Request[Any, Any, Any], error: Exception) -> Response[Any]:
    if isinstance(error, HTTPException) and error.status_code < 500:
        error = RefusedError(error.status_code, error.detail)
    status, failure = as_failure(error)
    return Response(failure, status_code=status)
