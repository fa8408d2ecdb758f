"""From driven routes to a model, and from a model and more routes to a newer one."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, count, takewhile
from pathlib import Path
from typing import TypeVar

from msgspec import structs

from drivelike.assignment.methods import ASSIGNERS
from drivelike.errors import InputError, ModelError, RouteError
from drivelike.io.files import exclusive
from drivelike.model.snapshot import Snapshot, learning_settings
from drivelike.model.storage import load, write_model
from drivelike.model.zones import ZonedRoute
from drivelike.parallel.pool import Pool
from drivelike.problem.day import RouteKey, Source
from drivelike.problem.history import History, PastRoute, known_name
from drivelike.sequencing import sequencer_named
from drivelike.sequencing.base import Sequencer, Shortest, TrainingExample
from drivelike.settings import Settings
from drivelike.travel.pace import Pace, learn_pace, relearn_pace, timed_legs
from drivelike.travel.roads import Roads

log = logging.getLogger(__name__)
Keyed = TypeVar("Keyed", PastRoute, ZonedRoute)


def fit_model(history: History, settings: Settings, pool: Pool) -> Snapshot:
    """Learn all that a model knows: the pace, the order of stops, and who takes what."""
    roads = Roads(settings, learn_pace(timed_legs(history.routes)), history.travel)
    sequencer = sequencer_named(settings.method)
    _log_pace(roads.pace)
    routes, examples = prepared(history, sequencer, roads, pool)
    zoned = tuple(example.zoned for example in examples)
    model = Snapshot(learning_settings(settings), tuple(routes), zoned, pace=roads.pace)
    if examples:
        model = sequencer.fit(model, examples, pool)
    else:
        model = replace(model, settings=structs.replace(model.settings, method="shortest"))
    return ASSIGNERS[settings.fleet.method].fit(model, {past.key.depot for past in routes}, roads)


def update_model(model: Snapshot, history: History, settings: Settings, pool: Pool) -> Snapshot:
    """A route that the model holds is replaced if it differs. If none differs, returns `model` itself."""
    history = _at_known_depots(history, model)
    roads = Roads(settings, relearn_pace(model.pace, timed_legs(history.routes)), history.travel)
    offered, examples = prepared(history, Shortest, roads, pool)  # An update needs no more than the zones.
    known = {past.key: past for past in model.history}
    added = [past for past in offered if past.key not in known or not past.same_as(known[past.key])]
    corrected = [known[past.key] for past in added if past.key in known]
    for past in added:
        _refuse_recurring_id(known.get(past.key), past)
    counts = len(added) - len(corrected), len(corrected), len(offered) - len(added)
    log.info("Routes: %d new, %d corrected, %d already known.", *counts)
    if not added and roads.pace is model.pace:
        return model
    if roads.pace is not model.pace:
        _log_pace(roads.pace)
    zoned = [example.zoned for example in examples]
    return with_routes(replace(model, pace=roads.pace), offered, zoned, roads)


def with_routes(
    model: Snapshot, routes: Sequence[PastRoute], zoned: Sequence[ZonedRoute], roads: Roads
) -> Snapshot:
    """The model with these routes, each in place of any earlier version and of that one's later trips."""
    known, zones = {past.key: past for past in model.history}, {past.key: past for past in model.zoned}
    given, fresh = {past.key for past in routes}, {past.key: past for past in zoned}
    later_trips = (takewhile(known.__contains__, map(key.of_trip, count(2))) for key in given)
    outdated = given | set(chain.from_iterable(later_trips))
    added = [past for past in zoned if past.key not in zones or not past.same_as(zones[past.key])]
    unchanged = fresh.keys() - {past.key for past in added}
    gone = sorted(outdated & zones.keys() - unchanged, key=RouteKey.chronologically)
    replaced = [zones.pop(key) for key in gone]
    history = [*(past for past in model.history if past.key not in outdated), *routes]
    model = replace(model, history=_oldest_first(history), zoned=_oldest_first([*zones.values(), *added]))
    if added or replaced:
        model = sequencer_named(model.method).update(model, added, replaced, roads.settings)
    return ASSIGNERS[model.settings.fleet.method].fit(model, {key.depot for key in given}, roads)


def prepared(
    history: History, sequencer: type[Sequencer], roads: Roads, pool: Pool
) -> tuple[list[PastRoute], list[TrainingExample]]:
    """The usable routes, oldest first, and what the sequencer keeps of those that have coordinates."""
    outcomes = list(pool.map(partial(prepare, sequencer, roads), history.routes, "Reading routes", batch=64))
    faults = [outcome for outcome in outcomes if isinstance(outcome, RouteError)]
    if len(faults) == len(outcomes):
        cause = f"; the first of {len(faults):,} faults is in {faults[0]}" if faults else ""
        raise InputError(f"the history holds no usable route{cause}")
    for fault in faults:
        log.warning("Skipped %s", fault)
    usable = [own for own in outcomes if isinstance(own, tuple)]
    usable.sort(key=lambda own: own[0].key.chronologically())
    return [past for past, _ in usable], [example for _, example in usable if example]


def prepare(
    sequencer: type[Sequencer], roads: Roads, source: Source[PastRoute]
) -> tuple[PastRoute, TrainingExample | None] | RouteError:
    """One route as a model keeps it, and as the sequencer does. A fault costs no other route."""
    try:
        driven, past = roads.driven(source.load())
    except RouteError as fault:
        return fault
    kept = replace(past, day=replace(past.day, travel=None), planned=None)
    return kept, sequencer.example(driven) if driven.route.is_located else None


def _oldest_first(routes: Sequence[Keyed]) -> tuple[Keyed, ...]:
    return tuple(sorted(routes, key=lambda past: past.key.chronologically()))


def _at_known_depots(history: History, model: Snapshot) -> History:
    def renamed(past: Source[PastRoute]) -> Source[PastRoute]:
        if not isinstance(past, PastRoute):
            return past
        depot = past.day.depot._replace(name=known_name(model.territories, past.day))
        return replace(past, day=replace(past.day, depot=depot))

    routes = list(map(renamed, history.routes))
    keys = [past.key for past in routes if isinstance(past, PastRoute)]
    # Otherwise only their depots' names tell some routes apart.
    return replace(history, routes=routes) if len(set(keys)) == len(keys) else history


def _refuse_recurring_id(old: PastRoute | None, new: PastRoute) -> None:
    """Without dates, today's route 1 would pass for a correction of yesterday's."""
    if old and old.key.date is None:
        before, now = ({*map(tuple, past.day.jobs.coordinates.round(4).tolist())} for past in (old, new))
        if len(before & now) < len(before) / 2:
            raise InputError(
                f"route {new.key} has no date, and would replace a route of that id with other stops. "
                "Add a column 'date', or give the day with --date 2025-03-17 (tables.date)"
            )


def _log_pace(pace: Pace | None) -> None:
    if pace and pace.at("") != Pace():
        speeds = 3.6 * pace.metres_per_second, 3.6 * pace.far_metres_per_second
        message = "Arrival times show %.0f km/h on short legs and %.0f on long ones, as the crow flies,"
        log.info(
            f"{message} and %.1f minutes a stop.", *speeds, (pace.service_seconds + pace.parking_seconds) / 60
        )


def build_into(folder: Path, history: History, settings: Settings) -> None:
    """Fit a model and save it. No other run can write to the folder meanwhile."""
    with exclusive(folder), Pool(settings) as pool:
        write_model(model := fit_model(history, settings, pool), folder)
    methods = model.method, model.settings.fleet.method
    log.info("Learned '%s' and '%s' from %d routes: %s", *methods, len(model.history), folder)


def update_in(folder: Path, open_for: Callable[[Snapshot], History], settings: Settings) -> None:
    """Update a saved model, likewise. `open_for` reads the history once the model's depots are known."""
    if not folder.is_dir():  # Taking the lock would make it.
        raise ModelError(f"{folder} holds no model; build one first")
    with exclusive(folder), Pool(settings) as pool:
        before = load(folder)
        if (model := update_model(before, open_for(before), settings, pool)) is not before:
            write_model(model, folder)
    state = "still" if model is before else "now"
    log.info("The model %s has %d routes: %s", state, len(model.history), folder)
