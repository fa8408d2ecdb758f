"""What goes on inside a worker process, which holds one planner for all its life."""

import gc
import logging
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from typing import Any

from msgspec import structs

from drivelike.errors import DrivelikeError
from drivelike.model.storage import SavedModel
from drivelike.notices import collected
from drivelike.planner.planner import Planner
from drivelike.service.failures import Bug
from drivelike.service.tasks import SEARCH_SHARE
from drivelike.service.warming import warm_up
from drivelike.settings import Settings

_planner: Planner
_version: str


@dataclass(frozen=True)
class Outcome[Value]:
    """What a worker sends back for a task."""

    value: Value
    notices: list[str]
    """What the command would have printed. They may hold places, so they are for the client alone."""
    model: str
    """The version that answered."""


def take_up(saved: SavedModel, settings: Settings) -> None:
    """Make this process's planner, and warm it up."""
    global _planner, _version
    seconds = SEARCH_SHARE * settings.serve.time_limit
    fleet = structs.replace(settings.fleet, time_limit=min(settings.fleet.time_limit, seconds))
    budget = min(settings.time_budget, seconds)
    settings = structs.replace(settings, jobs=1, scheduler=None, time_budget=budget, fleet=fleet)
    model = saved.opened()
    _planner, _version = Planner(model, settings), saved.version
    warm_up(_planner, model)
    logging.getLogger("drivelike").setLevel(logging.INFO)
    gc.collect()
    gc.freeze()  # Otherwise a request now and then waits for a search of the whole model.


def perform[Value](task: Callable[..., Value], *arguments: Any) -> Outcome[Value]:
    """Run a task on a copy of the planner, so that no travel times stay behind for the next request."""
    with collected() as notices:
        value = task(copy(_planner), *arguments)
    return Outcome(value, [notice.text for notice in notices], _version)


def attempt[Value](function: Callable[..., Value], *arguments: Any) -> Value | DrivelikeError | Bug:
    """The function's value, or its failure in a form that is safe to send back."""
    try:
        return function(*arguments)
    except DrivelikeError as error:
        return error
    except Exception as error:
        return Bug.of(error)
