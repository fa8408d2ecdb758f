"""Removing customers, routes or old days from everything that a model stores."""

import datetime
import logging
import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from drivelike.arrays import Bools
from drivelike.errors import InputError
from drivelike.fitting.models import with_routes
from drivelike.model.snapshot import Snapshot
from drivelike.model.storage import Model, as_model
from drivelike.problem.day import RouteKey
from drivelike.problem.history import PastRoute, name_key
from drivelike.problem.wording import counted
from drivelike.settings import Settings

log = logging.getLogger(__name__)


def forget(
    model: Model,
    *,
    stops: str | Iterable[str] = (),
    routes: str | Iterable[str] = (),
    before: datetime.date | None = None,
    settings: Settings | None = None,
) -> Snapshot:
    """A model without these. The networks of the method 'context' keep their weights until the next build.

    Args:
        model: A model or its folder, which is left as it is.
        stops: Stop ids, which go from every route.
        routes: Route ids, which go from every day; or from `settings.tables.date` alone, if that is set.
        before: The routes of earlier dates go.

    Raises:
        InputError: If the model holds no stop or route with one of these ids, or nothing would remain.
    """
    model, settings = as_model(model), settings or Settings()
    stop_keys, route_keys = _name_keys(stops), _name_keys(routes)
    if not (stop_keys or route_keys or before):
        raise InputError("say what to forget, with --stop ID, --route ID or --before DATE")
    if stop_keys and settings.tables.date:
        raise InputError("a stop is forgotten on all days at once; leave out --date (tables.date) to do that")
    removed, shortened, found = set(), {}, set()
    for past in model.history:
        ids, date = list(map(name_key, past.day.jobs.ids)), past.key.date
        names = {name_key(past.key.id), name_key(re.sub(r" \(trip \d+\)$", "", past.key.id))}
        names = names & route_keys.keys() if settings.tables.date in (None, date) else set()
        found |= {("route", own) for own in names} | {("stop", own) for own in stop_keys.keys() & ids}
        gone = np.array([own in stop_keys for own in ids])
        if names or gone.all() or (before and date and date < before):
            removed.add(past.key)
        elif gone.any():
            shortened[past.key] = past, gone
    for kind, keys in (("route", route_keys), ("stop", stop_keys)):
        if missing := [name for key, name in keys.items() if (kind, key) not in found]:
            raise InputError(f"the model holds no {kind} {missing[0]!r}, so nothing was forgotten")
    if len(removed) == len(model.history):
        raise InputError("that is all that the model holds; delete its folder instead")
    whole = [counted(len(removed), "route")] if removed else []
    parts = [f"stops on {counted(len(shortened), 'other' if removed else 'route')}"] if shortened else []
    log.info("Forgot %s.", ", and ".join(whole + parts) or "nothing")
    return _without(model, removed, shortened, settings) if removed or shortened else model


def _name_keys(ids: str | Iterable[str]) -> dict[str, str]:
    """Each id as it was given, by its key."""
    return {key: name for name in ([ids] if isinstance(ids, str) else ids) if (key := name_key(name))}


def _without(
    model: Snapshot,
    removed: set[RouteKey],
    shortened: dict[RouteKey, tuple[PastRoute, Bools]],
    settings: Settings,
) -> Snapshot:
    routes = [past.select(~gone) for past, gone in shortened.values()]
    affected = (own for own in model.zoned if own.key in shortened)
    zoned = [replace(own, zoning=own.zoning.select(~shortened[own.key][1])) for own in affected]
    return with_routes(model, routes, zoned, model.roads(settings), removed)
