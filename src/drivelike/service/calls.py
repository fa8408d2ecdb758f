"""The calls that other programs make. Bodies are read in the workers, so a large one holds up no other."""

from http import HTTPStatus

from litestar import Response, get, post
from msgspec import Struct

from drivelike.io.vroom.schema import Answer, Problem
from drivelike.service import tasks
from drivelike.service.in_worker import Outcome
from drivelike.service.schema import (
    Learned,
    Noted,
    Planned,
    PlanRequest,
    Replanned,
    ReplanRequest,
    RoutesRequest,
)
from drivelike.service.workers import Workers

MODEL_HEADER = "Drivelike-Model"


class Health(Struct):
    """The version of the model that is being served, the workers that are up, and the requests under way."""

    model: str
    workers: int
    requests: int


@get("/health", opt={"answers": Health})
async def health(workers: Workers) -> Response[Health]:
    """Whether any worker is up. It needs no token."""
    status = HTTPStatus.OK if workers.ready else HTTPStatus.SERVICE_UNAVAILABLE
    return Response(Health(workers.model.version, workers.ready, workers.requests), status_code=status)


@post(["/", "/vroom/v0", "/optimization"], opt={"takes": Problem, "answers": Answer})
async def solve(workers: Workers, body: bytes) -> Response[bytes]:
    """Plan a problem in VROOM's terms."""
    return _answer(await workers.run(tasks.solve, body))


@post("/plan", opt={"takes": PlanRequest, "answers": Planned})
async def plan(workers: Workers, body: bytes) -> Response[Planned]:
    """Plan orders or stops, as rows of a table."""
    return _answer(await workers.run(tasks.plan, body))


@post("/replan", opt={"takes": ReplanRequest, "answers": Replanned})
async def replan(workers: Workers, body: bytes) -> Response[Replanned]:
    """Change a plan, and leave the rest of it as it is."""
    return _answer(await workers.run(tasks.replan, body))


@post("/routes", opt={"takes": RoutesRequest, "answers": Learned})
async def add_routes(workers: Workers, body: bytes) -> Response[Learned]:
    """Add driven routes to the model. The answer comes once the new model serves."""
    response = _answer(await workers.change_model(tasks.add_routes, body, workers.folder))
    response.set_header(MODEL_HEADER, workers.model.version)
    return response


CALLS = (health, solve, plan, replan, add_routes)


def _answer[Value](outcome: Outcome[Value]) -> Response[Value]:
    if isinstance(value := outcome.value, Noted):
        value.notices = outcome.notices
    return Response(value, status_code=HTTPStatus.OK, headers={MODEL_HEADER: outcome.model})
