"""The dispatcher's page, and the one call that it makes."""

from http import HTTPStatus
from pathlib import Path
from tempfile import TemporaryDirectory

from litestar import MediaType, Response, get, post

from drivelike.report.page import Tiles, render_live
from drivelike.service.steps import take_step
from drivelike.service.workers import Workers


@get("/", media_type=MediaType.HTML)
async def page(tiles: Tiles | None) -> bytes:
    return render_live(tiles)


@post("/page/step")
async def step(workers: Workers, body: bytes) -> Response[bytes]:
    # The folder is made here, since a worker that passes its time limit could not remove it.
    with TemporaryDirectory(prefix="drivelike-", ignore_cleanup_errors=True) as folder:
        outcome = await workers.run(take_step, body, Path(folder))
    return Response(outcome.value, status_code=HTTPStatus.OK, media_type=MediaType.JSON)


PAGE = (page, step)
