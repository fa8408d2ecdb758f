"""The calls that other programs make."""

from http import HTTPStatus

import msgspec
from litestar import Response, get

from drivelike.service.workers import Workers


class Health(msgspec.Struct):
    model: str
    """The version that is being served."""
    workers: int


@get("/health")
async def health(workers: Workers) -> Response[Health]:
    """Whether any worker is ready. It needs no token."""
    status = HTTPStatus.OK if workers.ready else HTTPStatus.SERVICE_UNAVAILABLE
    return Response(Health(workers.model.version, workers.ready), status_code=status)


CALLS = (health,)
